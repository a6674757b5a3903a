# Records R's answers for test_against_r.py, which asks the same questions of the same fits.
# Run from the repository's root: Rscript tests/inference/record.R
source("tests/recording.R")
suppressMessages({library(MASS); library(car); library(sandwich); library(lmtest); library(broom)})
options(warn = -1)

d <- mixed[1:28, ]
fits <- list(
  plain = lm(y ~ x + z + k, d),
  factors = lm(y ~ x * a + l, d),
  weighted = lm(y ~ x + a, d, weights = z),
  zero_weights = lm(y ~ x + z + l, d, weights = w),
  aliased = lm(y ~ x + I(2 * x) + z, d),
  offset = lm(y ~ x + l + offset(z/2), d),
  no_intercept = lm(y ~ 0 + a + x, d),
  intercept_only = lm(y ~ 1, d),
  omitted = lm(y ~ x + gap, d, subset = z > 2),
  excluded = lm(y ~ x + gap, d, na.action = na.exclude),
  leverage_one = lm(y ~ x + I(z == 2.03), d),
  few_df = lm(y ~ x + z, d, subset = 1:6))

both <- function(x) list(numbers(x), printed(x))
# A table's labels, and its columns of numbers.
table_of <- function(x) {
  x <- as.data.frame(x)
  list(numbers(x[vapply(x, is.numeric, NA)]), paste(c(x$term, x$Step, x$method), collapse = "|"))
}
stepped <- function(...) {
  trace <- capture.output(chosen <- step(fit, ...))
  c(table_of(chosen$anova), paste(trace, collapse = "\n"), list(numbers(coef(chosen))))
}
first <- function() names(coef(fit))[1]
last <- function() tail(names(coef(fit)), 1)
larger <- function() update(fit, . ~ . + o)
added <- function(x) numbers(as.data.frame(x)[setdiff(grep("^[.]", names(x), value = TRUE), ".rownames")])
ridge <- function(lambda) lm.ridge(formula(fit), d, lambda = lambda)

questions <- alist(
  anova = both(anova(fit)),
  anova_f = both(anova(fit, larger())),
  anova_chisq = both(anova(larger(), fit, test = "Chisq", scale = 2)),
  anova_cp = both(anova(fit, larger(), test = "Cp")),
  confint = numbers(confint(fit, level = 0.975)),
  vcov = numbers(vcov(fit)),
  scalars = numbers(c(sigma(fit), deviance(fit), nobs(fit), df.residual(fit), AIC(fit), BIC(fit),
                      extractAIC(fit), extractAIC(fit, 2, 3))),
  formula = deparse(formula(fit)),
  logLik = printed(logLik(fit)),
  vcovHC = numbers(vcovHC(fit)),
  hc_types = numbers(unname(do.call(cbind, lapply(c("HC0", "HC1", "HC2", "HC4", "HC4m", "HC5"),
                                                  function(type) diag(vcovHC(fit, type)))))),
  coeftest = numbers(coeftest(fit)[, , drop = FALSE]),
  coeftest_robust = printed(coeftest(fit, vcovHC(fit, "HC1"), df = Inf)),
  hypothesis = both(linearHypothesis(fit, paste(last(), "= 1.5"))),
  hypothesis_robust = both(linearHypothesis(fit, c(paste(first(), "= 2 *", last()), "x"),
                                            test = "Chisq", vcov. = vcovHC(fit, "HC0"))),
  bptest = list(printed(bptest(fit)), printed(bptest(fit, studentize = FALSE))),
  hatvalues = numbers(hatvalues(fit)),
  rstandard = numbers(rstandard(fit)),
  rstudent = numbers(rstudent(fit)),
  cooks_distance = numbers(cooks.distance(fit)),
  dffits = numbers(dffits(fit)),
  covratio = numbers(covratio(fit)),
  dfbeta = numbers(head(dfbeta(fit), 5)),
  dfbetas = numbers(head(dfbetas(fit), 5)),
  vif = numbers(vif(fit)),
  boxcox = numbers(boxcox(fit, plotit = FALSE, interp = TRUE)$y[seq(1, 100, 11)]),
  update = numbers(coef(update(fit, log(.) ~ . - x + k:l, subset = k > 1))),
  drop1 = both(drop1(fit, test = "F")),
  drop1_scope = both(drop1(fit, ~ x, test = "Chisq", k = 3)),
  add1 = both(add1(fit, ~ . + o * b, test = "Chisq")),
  add1_cp = both(add1(fit, c("o", "b"), test = "F", scale = 2)),
  step_backward = stepped(k = 4),
  step_forward = stepped(~ . + o + a * z, direction = "forward"),
  step_both = stepped(list(lower = ~ x, upper = ~ . + a * z), scale = 1),
  tidy = table_of(tidy(fit, conf.int = TRUE)),
  tidy_anova = table_of(tidy(anova(fit))),
  tidy_comparison = table_of(tidy(anova(fit, larger()))),
  tidy_coeftest = table_of(tidy(coeftest(fit), conf.int = TRUE, conf.level = 0.9)),
  tidy_hypothesis = table_of(tidy(linearHypothesis(fit, c("x = 1", first())))),
  glance = table_of(glance(fit)),
  augment = list(added(head(augment(fit), 4)),
                 paste(setdiff(names(augment(fit)), ".rownames"), collapse = "|")),
  augment_data = added(head(augment(fit, data = d), 4)),
  augment_new = added(augment(update(fit, log(.) ~ .), newdata = d[1:4, ], interval = "confidence",
                              se_fit = TRUE)),
  lm_ridge = list(printed(ridge(2)), printed(ridge(c(0.5, 10))), numbers(unname(ridge(1:2)$coef)),
                  numbers(unname(with(ridge(1:2), c(GCV, scales))))),
  select = paste(capture.output(MASS::select(ridge(0:20/4))), collapse = "\n"))

# Where R's answer is wrong, as docs/differences.md explains. test_differences.py checks ours.
wrong <- list(
  weighted = c("bptest", "boxcox"),
  zero_weights = c("bptest", "vcovHC", "hc_types", "coeftest_robust", "hypothesis_robust", "augment",
                   "augment_data", "step_backward", "step_forward", "step_both",
                   "anova_cp", "drop1_scope", "add1"),
  offset = "bptest",
  aliased = "select")
wrong$few_df <- "step_forward"  # Right, but it ends at an AIC of -Inf, which JSON cannot hold.

# Where R has no answer. Any other failure, and any of these that succeeds, stops the script.
unanswered <- list(
  zero_weights = "boxcox",
  aliased = c("hypothesis", "hypothesis_robust", "vif", "tidy_hypothesis"),
  intercept_only = c("hypothesis_robust", "bptest", "vif", "drop1_scope", "step_both",
                     "tidy_hypothesis", "lm_ridge", "select"),
  omitted = c("step_backward", "step_both", "augment_data"),
  excluded = c("step_backward", "step_both", "augment"),
  leverage_one = "tidy_hypothesis",
  few_df = "augment_data")

answers <- list()
for (name in names(fits)) for (question in setdiff(names(questions), wrong[[name]])) {
  fit <- fits[[name]]
  parts <- tryCatch(eval(questions[[question]]), error = identity)
  failed <- inherits(parts, "error")
  if (failed != question %in% unanswered[[name]])
    stop(question, " of ", name, ": ", if (failed) conditionMessage(parts) else "R now answers")
  if (failed) next
  if (is.character(parts) || "values" %in% names(parts)) parts <- list(parts)
  answers[[length(answers) + 1]] <- list(fit = name, question = question, parts = parts)
}
write_answers(answers, "tests/inference/answers.jsonl")
