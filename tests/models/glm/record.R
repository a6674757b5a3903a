# Records R's answers for generalized linear models. Run it from the repository's root.
source("tests/recording.R")
suppressMessages({library(MASS); library(car); library(lmtest); library(sandwich); library(broom)})

# Each case is Python's call, which these rules turn into R's.
as_r <- function(call) {
  call <- gsub('(\\(|weights=|subset=|offset=)"([^"]*~[^"]*|(?<==")[^"]*)"', "\\1\\2", call, perl = TRUE)
  call <- gsub("\\[(.*?)\\]", "c(\\1)", sub('"mu\\^0.25"', "power(0.25)", call), perl = TRUE)
  str2lang(gsub('"(na.exclude)"', "\\1", gsub("_", ".", call)))
}

with_links <- function(formula, family, data, links) {
  sprintf('glm("%s", %s("%s"), %s)', formula, family, links, data)
}
brief <- c(
  with_links("case ~ induced + age", "binomial", "infert", c("probit", "cauchit", "cloglog")),
  'glm("case ~ induced", binomial("log"), infert, start=[-1, 0])',
  with_links("breaks ~ wool + tension", "poisson", "warpbreaks", c("sqrt", "identity")),
  with_links("mpg ~ wt + hp", "gaussian", "mtcars", c("log", "inverse")),
  with_links("mpg ~ wt + hp", "Gamma", "mtcars", c("inverse", "identity")),
  with_links("mpg ~ wt", "inverse_gaussian", "mtcars", c("1/mu^2", "inverse", "identity", "log")),
  sprintf('glm("carb ~ hp", quasi("log", "%s"), mtcars)', c("constant", "mu", "mu^2", "mu^3")),
  'glm("k ~ x", quasi("mu^0.25", "mu"), mixed)',
  'glm("I(w/3) ~ x", quasi("logit", "mu(1-mu)"), mixed)',
  'glm("I(w/3) ~ x", quasibinomial("probit"), mixed)',
  'glm("a ~ x", binomial, mixed)',
  'glm("a ~ x", binomial, mixed, subset="a != \'lo\'")',
  'glm("l ~ x", binomial, mixed, weights="z")',
  'glm("cbind(w, k) ~ x", binomial, mixed, weights="z")',
  'glm("I(ncases/(ncases + ncontrols)) ~ alcgp", binomial, esoph, weights="ncases + ncontrols")',
  'glm("k ~ x", Gamma("log"), mixed, weights="z")',
  'glm("k ~ x", inverse_gaussian("log"), mixed, weights="z")',
  'glm("breaks ~ wool * tension", poisson, warpbreaks)',
  'glm("carb ~ 0 + wt + offset(log(gear))", poisson, mtcars)',
  'glm("am ~ 0", binomial, mtcars)',
  'glm("am ~ 1", binomial, mtcars)',
  'glm("am ~ wt + I(2 * wt) + hp", binomial, mtcars)',
  'glm("am ~ wt", binomial, mtcars, start=[10, -3], epsilon=1e-3)',
  'glm("count ~ spray", negative_binomial(3, "sqrt"), InsectSprays)',
  'glm_nb("breaks ~ wool + offset(log(as.numeric(tension)))", warpbreaks, link="log")'
)
full <- c(
  'glm("case ~ education + induced * spontaneous", binomial, infert)',
  'glm("cbind(ncases, ncontrols) ~ agegp + tobgp", binomial("probit"), esoph)',
  'glm("k ~ x + a + gap", poisson, mixed, offset="log(z)", na_action="na.exclude")',
  'glm("breaks ~ wool + tension", quasipoisson, warpbreaks)',
  'glm("Ozone ~ Wind + Temp + Day", Gamma("log"), airquality)',
  'glm("mpg ~ wt + hp + drat", gaussian, mtcars, weights="gear")',
  'glm_nb("breaks ~ wool * tension", warpbreaks)'
)

# Python's spelling of each question, and R's.
without_call <- function(x) sub("(?s)^\\s*Call:.*?\n\n", "", printed(x), perl = TRUE)
few <- function(x) numbers(head(x, 6))
smaller <- function(f) update(f, paste(". ~ . -", tail(labels(terms(f)), 1)))
basic <- alist(
  "without_call(summary(f))" = without_call(summary(f)), "without_call(f)" = without_call(f),
  "summary(f).coefficients" = if (f$rank) numbers(coef(summary(f))),
  "[f.deviance, f.null_deviance, f.aic]" = numbers(c(f$deviance, f$null.deviance, f$aic)),
  "resid(f).head(6)" = few(resid(f)), "f.weights.head(6)" = few(weights(f, "working"))
)
more <- alist(
  "resid(f, 'pearson').head(6)" = few(resid(f, "pearson")),
  "resid(f, 'response').head(6)" = few(resid(f, "response")),
  "resid(f, 'partial').head(6)" = few(resid(f, "partial")),
  "f.residuals.head(6)" = few(resid(f, "working")),
  "predict(f, type='terms').head(6)" = few(predict(f, type = "terms")),
  "predict(f, d.head(4), 'response', True).se_fit" = few(predict(f, head(d, 4), "response", TRUE)$se.fit),
  "predict(f, d.head(4), se_fit=True).fit" = few(predict(f, head(d, 4))),
  "hatvalues(f).head(6)" = few(hatvalues(f)), "rstandard(f).head(6)" = few(rstandard(f)),
  "rstandard(f, 'pearson').head(6)" = few(rstandard(f, type = "pearson")),
  "rstudent(f).head(6)" = few(rstudent(f)), "cooks_distance(f).head(6)" = few(cooks.distance(f)),
  "dffits(f).head(6)" = few(unname(dffits(f))), "covratio(f).head(6)" = few(covratio(f)),
  "dfbetas(f).head(6)" = few(dfbetas(f)), "vcovHC(f)" = numbers(vcovHC(f)),
  "sandwich(f)" = numbers(sandwich(f)),
  "vcovCL(f, cluster=np.arange(nobs(f)) % 7)" = numbers(vcovCL(f, cluster = (seq_len(nobs(f)) - 1) %% 7)),
  "NeweyWest(f)" = numbers(NeweyWest(f)), "vcovHAC(f)" = numbers(vcovHAC(f)),
  "vif(f)" = numbers(suppressMessages(vif(f))), "coeftest(f)" = printed(coeftest(f)),
  "linearHypothesis(f, f.coef.index[1]).iloc[1, -2:]" =
    numbers(unlist(rev(rev(linearHypothesis(f, names(coef(f))[2])[2, ])[1:2]))),
  "confint_default(f)" = numbers(confint.default(f)),
  "confint(f, level=0.9)" = numbers(suppressMessages(confint(f, level = 0.9))),
  "glance(f)" = numbers(as.data.frame(glance(f))),
  "tidy(f, exponentiate=True).iloc[:, 1:]" = numbers(as.data.frame(tidy(f, exponentiate = TRUE)[-1])),
  "extractAIC(f, k=3)" = numbers(extractAIC(f, k = 3)),
  "anova(f)" = printed(anova(f)), "anova(smaller(f), f)" = printed(anova(smaller(f), f)),
  "drop1(f, test='LRT')" = printed(drop1(f, test = "LRT")),
  "drop1(f, test='Rao', k=3)" = printed(drop1(f, test = "Rao", k = 3)),
  "drop1(f, test='F', scale=2)" = printed(drop1(f, test = "F", scale = 2)),
  "add1(smaller(f), formula(f), test='Rao')" = printed(add1(smaller(f), formula(f), test = "Rao")),
  "add1(smaller(f), formula(f), test='F')" = printed(add1(smaller(f), formula(f), test = "F")),
  "output(step, f)" = if (!is.na(f$aic)) paste(capture.output(g <- step(f)), collapse = "\n")
)
not_for_nb <- alist(
  "anova(f, test='Rao')" = printed(anova(f, test = "Rao")),
  "anova(f, test='Cp')" = printed(anova(f, test = "Cp")),
  "anova(f, dispersion=2, test='F')" = printed(anova(f, dispersion = 2, test = "F")),
  "anova(f, dispersion=2)" = printed(anova(f, dispersion = 2)),
  "anova(f, smaller(f), test='Rao')" = printed(anova(f, smaller(f), test = "Rao")),
  "without_call(summary(f, dispersion=2))" = without_call(summary(f, dispersion = 2))
)
# These need the same rows in every model, and none left as NA.
needs_all_rows <- "smaller|step|vcov|sandwich|Newey|drop1|terms|partial"

answer <- function(call) {
  r_call <- as_r(call)
  f <- eval(r_call, globalenv())
  d <- eval(f$call$data)
  asked <- if (call %in% full) c(basic, more, if (!inherits(f, "negbin")) not_for_nb) else basic
  if (inherits(f$na.action, "exclude")) asked <- asked[!grepl(needs_all_rows, names(asked))]
  answers <- lapply(asked, eval, list(f = f, d = d))
  list(call = call, data = deparse(f$call$data), answers = Filter(Negate(is.null), answers))
}
write_answers(suppressWarnings(lapply(c(brief, full), answer)), "tests/models/glm/answers.jsonl")
