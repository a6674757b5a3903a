# Records R's answers for test_against_r.py. Each case has its code in R, and then in Python.
source("tests/recording.R")
suppressMessages({library(AER); library(broom)})

fits <- list(
  over = list("mpg ~ wt + hp | hp + disp + drat", "mtcars"),
  exact = list("log(mpg) ~ wt | disp", "mtcars"),
  two = list("mpg ~ wt + hp + factor(am) | disp + cyl + carb + factor(am)", "mtcars"),
  dot = list("y ~ x + a * z | . - x + b + I(x + k)", "mixed"),
  gaps = list("Ozone ~ Wind + log(Day) | Temp + Solar.R + log(Day)", "airquality"),
  weighted = list("mpg ~ wt + hp | hp + disp + drat", "mtcars", weights = "gear")
)
everywhere <- c(
  "coef(fit)" = "coef(fit)",
  "vcov(fit)" = "vcov(fit)",
  "confint(fit)" = "confint(fit)",
  "head(resid(fit))" = "resid(fit).head(6)",
  "predict(fit, head(d, 4))" = "predict(fit, d.head(4))",
  "unclass(coeftest(fit, vcovHC, type = 'HC1'))" = "coeftest(fit, vcovHC, type='HC1')",
  "summary(fit, diagnostics = TRUE)$diagnostics" = "summary(fit, diagnostics=True).diagnostics",
  "summary(fit, sandwich, diagnostics = TRUE)$diagnostics" =
    "summary(fit, sandwich, diagnostics=True).diagnostics",
  "summary(fit, sandwich, Inf)$waldtest" = "summary(fit, sandwich, inf).waldtest",
  "glance(fit)" = "glance(fit)",
  "NeweyWest(fit)" = "NeweyWest(fit)",
  "vcovHAC(fit)" = "vcovHAC(fit)",
  "below_call(summary(fit, diagnostics = TRUE))" = "below_call(summary(fit, diagnostics=True))",
  "below_call(summary(fit, sandwich, Inf))" = "below_call(summary(fit, sandwich, inf))"
)
unweighted <- c(
  "head(hatvalues(fit))" = "hatvalues(fit).head(6)",
  "vcovHC(fit)" = "vcovHC(fit)",
  "vcovHC(fit, 'HC4')" = "vcovHC(fit, 'HC4')",
  "summary(fit, vcovHC, diagnostics = TRUE)$diagnostics" =
    "summary(fit, vcovHC, diagnostics=True).diagnostics"
)
once <- c(
  "below_call(fit)" = "below_call(fit)",
  "vcovCL(fit, ~ carb)" = "vcovCL(fit, '~ carb')",
  "vcovCL(fit, ~ carb, 'HC2')" = "vcovCL(fit, '~ carb', 'HC2')",
  "coefci(fit, vcov. = vcovCL, cluster = ~ carb)" = "coefci(fit, vcov=vcovCL, cluster='carb')",
  "printed(waldtest(fit, 'hp', vcov = sandwich))" = "waldtest(fit, 'hp', vcov=sandwich)",
  "printed(waldtest(fit, 'wt', test = 'F'))" = "waldtest(fit, 'wt', test='F')",
  "printed(waldtest(fit))" = "waldtest(fit)",
  "vif(fit)" = "vif(fit)",
  "glance(fit, diagnostics = TRUE)" = "glance(fit, diagnostics=True)",
  "coef(update(fit, . ~ . + qsec))" = "coef(update(fit, '. ~ . + qsec'))",
  "coef(update(fit, . ~ . | . + qsec))" = "coef(update(fit, '. ~ . | . + qsec'))",
  "printed(linearHypothesis(fit, 'wt = hp'))" = "linearHypothesis(fit, 'wt = hp')",
  "printed(anova(fit, update(fit, . ~ . - hp | . - hp)))" =
    "anova(fit, update(fit, '. ~ . - hp | . - hp'))",
  "printed(anova(update(fit, . ~ . - hp), fit, test = 'Chisq', vcov = sandwich))" =
    "anova(update(fit, '. ~ . - hp'), fit, test='Chisq', vcov=sandwich)"
)

# R breaks a long call in its own way.
below_call <- function(x) sub("(?s)^.*?\n\n", "", printed(x), perl = TRUE)

answers <- list()
for (name in names(fits)) {
  spec <- fits[[name]]
  d <- get(spec[[2]])
  weights <- if (!is.null(spec$weights)) as.name(spec$weights)
  fit <- eval(bquote(ivreg(.(as.formula(spec[[1]])), data = d, weights = .(weights))))
  cases <- c(everywhere, if (is.null(weights)) unweighted, if (name == "over") once)
  for (code in names(cases)) {
    value <- suppressWarnings(eval(str2lang(code)))
    answers[[length(answers) + 1]] <- list(
      formula = spec[[1]], data = spec[[2]], weights = spec$weights, code = cases[[code]],
      answer = if (is.character(value)) value else numbers(value))
  }
}
write_answers(answers, "tests/models/instrumental/answers.jsonl")
