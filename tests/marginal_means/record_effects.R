# Record marginaleffects' answers. Each case is a fit and a call, in R's spelling and in Python's.
source("tests/recording.R")
suppressMessages({library(marginaleffects); library(splines); library(MASS); library(lme4)
                  library(nlme); library(plm); library(AER)})
options(marginaleffects_safe = FALSE)
d <- transform(mixed, b = factor(b), t = as.integer(z > 5), s = as.integer(x + gap %in% NA + k / 4 + y %% 3 > 7.6),
               n = as.integer(y %% 7), id = rep(1:20, each = 6), time = rep(1:6, 20))
fits <- list(
  lm = lm(y ~ x * a + log(z) * t + l, d),
  spline = lm(y ~ ns(x, 3) * l + poly(z, 2) + factor(k), d, weights = w + 1),
  logit = glm(s ~ x * t + a + I(x^2), binomial, d, epsilon = 1e-14),
  poisson = glm(n ~ x + a + offset(log(z)), poisson, d, epsilon = 1e-14),
  nb = glm.nb(n ~ x * l, d, epsilon = 1e-13, maxit = 100),
  rlm = rlm(y ~ x * a, d, acc = 1e-13, maxit = 200),
  ivreg = ivreg(y ~ log(z) + x | k + t + x, data = d),
  gls = gls(y ~ x * a, d, correlation = corAR1()),
  plm = plm(y ~ x * z, d, index = c("id", "time")),
  lmer = lmer(y ~ x * l + (1 | a), d),
  glmer = glmer(t ~ x + l + (1 | a), d, binomial),
  multinom = nnet::multinom(a ~ x * t + log(z), d, trace = FALSE, reltol = 1e-15, maxit = 1000),
  polr = polr(a ~ x * t + log(z), d, Hess = TRUE, method = "probit", control = list(reltol = 1e-15)),
  gam = mgcv::gam(n ~ s(x, k = 5, fx = TRUE) + l, poisson, d),
  nls = nls(y ~ b0 + b1 * x * t + z^b2, d, list(b0 = 1, b1 = 1, b2 = 0.5), control = list(tol = 1e-7)))
cases <- c(
  lapply(names(fits), function(fit) list(fit, "avg_slopes", list())),
  lapply(names(fits), function(fit) list(fit, "avg_comparisons", list())),
  lapply(setdiff(names(fits), "plm"), function(fit) list(fit, "avg_predictions", list())),
  list(
    list("lm", "avg_slopes", list(variables = c("x", "a"), by = c("l", "o"), conf_level = 0.9)),
    list("lm", "avg_slopes", list(variables = "z", df = 10)),
    list("lm", "avg_comparisons", list(variables = list(x = "sd", z = "iqr", a = "pairwise"))),
    list("lm", "avg_comparisons", list(variables = list(x = 2.5, z = c(2, 4), a = "sequential"))),
    list("lm", "avg_comparisons", list(variables = list(x = "2sd", z = "minmax", a = c("lo", "hi")))),
    list("lm", "avg_predictions", list(variables = "z")),
    list("polr", "avg_comparisons", list(variables = c("x", "t"), by = "l")),
    list("logit", "avg_slopes", list(wts = "w")),
    list("logit", "avg_slopes", list(vcov = "HC3")),
    list("logit", "avg_predictions", list(by = "a", wts = "w")),
    list("logit", "avg_predictions", list(variables = c("a", "t"))),
    list("logit", "avg_comparisons", list(comparison = "ratio")),
    list("logit", "avg_comparisons", list(comparison = "lnratio")),
    list("logit", "avg_comparisons", list(comparison = "lnor"))))
write_answers(lapply(cases, function(case) {
  found <- do.call(case[[2]], c(list(fits[[case[[1]]]]), case[[3]]))
  list(fit = case[[1]], call = case[[2]], options = case[[3]], printed = printed(found),
       table = lapply(as.data.frame(found), I))
}), "tests/marginal_means/effects.jsonl")
