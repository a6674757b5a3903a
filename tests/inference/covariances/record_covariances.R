# Records R's answers for test_covariances_against_r.py. Each case is in R, and then in Python.
source("tests/recording.R")
suppressMessages({library(sandwich); library(lmtest); library(fixest)})

fits <- list(
  plain = c("lm(y ~ x + z + a, d)", "lm('y ~ x + z + a', d)"),
  gaps = c("lm(y ~ x + gap, d, subset = z > 2)", "lm('y ~ x + gap', d, subset='z > 2')"),
  aliased = c("lm(y ~ x + I(2 * x) + z, d)", "lm('y ~ x + I(2 * x) + z', d)"),
  origin = c("lm(y ~ 0 + x + z, d)", "lm('y ~ 0 + x + z', d)"),
  mean = c("lm(I(y + 9 * sin((1:120) / 9)) ~ 1, d)", "lm('I(y + 9 * sin((1:120) / 9)) ~ 1', d)"),
  weighted = c("lm(y ~ x + z, d, weights = k)", "lm('y ~ x + z', d, weights='k')"),
  counts = c("glm(k ~ x + gap, quasipoisson, d, control = list(epsilon = 1e-15))",
             "glm('k ~ x + gap', 'quasipoisson', d, control={'epsilon': 1e-15})"),
  trials = c("glm(cbind(k, w) ~ x + z, binomial('probit'), d, control = list(epsilon = 1e-15))",
             "glm('cbind(k, w) ~ x + z', binomial('probit'), d, control={'epsilon': 1e-15})")
)
everywhere <- c(
  "sandwich(fit)" = "sandwich(fit)",
  "sandwich(fit, adjust = TRUE)" = "sandwich(fit, adjust=True)",
  "vcovCL(fit)" = "vcovCL(fit)",
  "vcovCL(fit, type = 'HC3', cadjust = FALSE)" = "vcovCL(fit, type='HC3', cadjust=False)",
  "vcovCL(fit, ~ k)" = "vcovCL(fit, 'k')",
  "vcovCL(fit, ~ b, 'HC0', cadjust = FALSE)" = "vcovCL(fit, d.b, 'HC0', cadjust=False)",
  "vcovCL(fit, ~ k + b, multi0 = TRUE, fix = TRUE)" = "vcovCL(fit, '~ k + b', multi0=True, fix=True)",
  "vcovCL(fit, ~ k + b + o, 'HC1', fix = TRUE)" = "vcovCL(fit, d[['k', 'b', 'o']], 'HC1', fix=True)",
  "NeweyWest(fit)" = "NeweyWest(fit)",
  "NeweyWest(fit, prewhite = FALSE)" = "NeweyWest(fit, prewhite=False)",
  "NeweyWest(fit, 40, prewhite = 2, adjust = TRUE)" = "NeweyWest(fit, 40, prewhite=2, adjust=True)",
  "vcovHAC(fit)" = "vcovHAC(fit)",
  "vcovHAC(fit, prewhite = TRUE, adjust = FALSE)" = "vcovHAC(fit, prewhite=True, adjust=False)",
  "vcovHAC(fit, weights = c(1, 0.5, 0.1))" = "vcovHAC(fit, weights=[1, 0.5, 0.1])"
)
unweighted <- c(
  "vcovCL(fit, ~ k, 'HC2')" = "vcovCL(fit, 'k', 'HC2')",
  "vcovCL(fit, ~ k + b, 'HC3', fix = TRUE)" = "vcovCL(fit, 'k + b', 'HC3', fix=True)"
)
# The last cases are the manual's recipes for fixest's errors.
once <- c(
  "NeweyWest(fit, order.by = ~ z, data = d)" = "NeweyWest(fit, order_by='~ z')",
  "vcovHAC(fit, d$k)" = "vcovHAC(fit, d.k)",
  "unclass(coeftest(fit, vcovCL, cluster = ~ k))" = "coeftest(fit, vcovCL, cluster='~ k')",
  "coefci(fit, vcov. = NeweyWest, lag = 2)" = "coefci(fit, vcov=NeweyWest, lag=2)",
  "waldtest(fit, 'a', vcov = vcovCL(fit, ~ k))" = "waldtest(fit, 'a', vcov=vcovCL, cluster='k')",
  "car::linearHypothesis(fit, 'x = z', vcov. = vcovCL(fit, ~ k))" =
    "linearHypothesis(fit, 'x = z', vcov=vcovCL(fit, 'k'))",
  "as.matrix(coeftable(feols(y ~ x + z + a, d, cluster = ~ k)))" =
    "coeftest(fit, vcovCL, cluster='k', df=7)",
  "se(feols(y ~ x + z + a, d, vcov = 'hetero'))" = "errors(vcovHC(fit, 'HC1'))",
  "se(feols(y ~ x, d, cluster = ~ k + b))" =
    "errors(vcovCL(lm('y ~ x', d), 'k + b', cadjust=False) * 4 / 3)",
  "se(feols(y ~ x | k, d, cluster = ~ k))" =
    "errors(vcovCL(lm('y ~ x + factor(k)', d), 'k', 'HC0') * 119 / (120 - 2))[['x']]",
  "se(feols(y ~ x + z + a, cbind(d, t = 1:120), vcov = NW(3) ~ t))" =
    "errors(NeweyWest(fit, 3, prewhite=False, adjust=True))",
  "se(feglm(k ~ x, d, 'poisson', cluster = ~ b, glm.tol = 1e-12))" =
    "errors(vcovCL(glm('k ~ x', 'poisson', d, control={'epsilon': 1e-12}), 'b', 'HC1'))",
  "unname(se(feols(y ~ 1 | x ~ z, d, cluster = ~ k)))" =
    "errors(vcovCL(ivreg('y ~ x | z', d), 'k', 'HC1'))"
)

d <- mixed
answers <- list()
for (name in names(fits)) {
  fit <- eval(str2lang(fits[[name]][1]))
  is_weighted <- name == "weighted" || inherits(fit, "glm")
  cases <- c(everywhere, if (!is_weighted) unweighted, if (name == "plain") once)
  for (code in names(cases))
    answers[[length(answers) + 1]] <- list(
      fit = fits[[name]][2], code = cases[[code]], answer = numbers(eval(str2lang(code))))
}
write_answers(answers, "tests/inference/covariances/covariances.jsonl")
