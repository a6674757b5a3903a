# Records R's answers for test_checks_against_r.py, which asks the same questions of the same fits.
# Run from the repository's root: Rscript tests/diagnostics/record_checks.R
source("tests/recording.R")
suppressMessages({library(MASS); library(car); library(sandwich); library(lmtest)})
options(warn = -1)
pdf(NULL)

d <- mixed[1:24, ]
long <- mixed
tight <- glm.control(1e-14, 100)
fits <- list(
  plain = lm(y ~ x + log(z) + k, d),
  factors = lm(y ~ x + poly(z, 2) + a + l, d),
  interaction = lm(y ~ x * a + z, long),
  no_intercept = lm(y ~ 0 + x + z, d),
  omitted = lm(y ~ x + z + gap, d, subset = z > 2),
  weighted = lm(y ~ x + z + a, d, weights = k),
  excluded = lm(y ~ x + z + gap, d, na.action = na.exclude),
  aliased = lm(y ~ x + I(2 * x) + z, d),
  offset = lm(y ~ x + k + offset(z/2), d),
  poisson = glm(k ~ x + z + a, poisson, d, control = tight),
  binomial = glm(cbind(k, w + 1) ~ x + z, binomial, d, control = tight),
  gamma = glm(y ~ x + z, Gamma("log"), d, weights = k, control = tight))

both <- function(x) list(numbers(if (is.data.frame(x)) x else x[, ]), printed(x))
test <- function(x) list(numbers(unname(c(x$statistic, x$parameter, x$p.value))), printed(x))
tops <- function(x) unname(lapply(x, function(part) numbers(head(part, 4))))
values <- function(x) numbers(unname(as.matrix(x)))
# The call is left out, since the two languages spell a control differently.
headless <- function(text) sub("(?s)^.*? :\n", "", text, perl = TRUE)

of_any <- alist(
  waldtest = both(waldtest(fit, update(fit, . ~ . - x))),
  waldtest_robust = both(waldtest(fit, . ~ . - x, vcov = vcovHC, test = "Chisq")),
  lrtest = both(lrtest(update(fit, . ~ . - x), fit)),
  hypothesis = numbers(linearHypothesis(fit, "x = 0.1", singular.ok = TRUE)),
  coefci = numbers(coefci(fit, level = 0.9)),
  confint = numbers(confint(coeftest(fit, vcovHC, type = "HC1"), "x")),
  delta = both(deltaMethod(fit, "exp(x / 10) * x^2 - pnorm(x)", level = 0.9)),
  delta_test = both(deltaMethod(fit, "-2 / x", vcov. = vcovHC, rhs = 1)),
  lm_influence = tops(lm.influence(fit)),
  influence = tops(influence(fit)),
  measures = with(influence.measures(fit), list(numbers(head(infmat, 3)), values(colSums(is.inf, TRUE)))),
  measures_printed = headless(printed(influence.measures(fit))),
  measures_summary = headless(paste(capture.output(x <- summary(influence.measures(fit))), collapse = "\n")),
  outliers = list(printed(outlierTest(fit)), printed(outlierTest(fit, cutoff = Inf, n.max = 3, order = FALSE))),
  terms = tops(predict(fit, long[30:33, ], type = "terms", se.fit = TRUE)[1:2]),
  partial = numbers(head(resid(fit, "partial"), 4)),
  termplot = unname(lapply(termplot(fit, plot = FALSE, se = TRUE), function(x) values(head(x[-1], 3)))),
  avPlots = unname(lapply(avPlots(fit, ask = FALSE), function(x) values(head(x, 3)))),
  frame = values(head(data.matrix(as.data.frame(as.matrix(Filter(is.numeric, model.frame(fit))))), 3)))
of_lm <- alist(
  ncvTest = list(printed(ncvTest(fit)), printed(ncvTest(fit, ~ z + b))),
  correlation = printed(summary(fit, correlation = TRUE)),
  white = both(linearHypothesis(fit, "x = 1", white.adjust = "hc4")),
  term_intervals = tops(predict(fit, type = "terms", terms = "x", interval = "confidence")[1:4]))
# lmtest leaves out a fit's weights, offset and aliasing.
of_plain <- alist(
  dwtest = c(test(dwtest(fit)), test(dwtest(fit, alternative = "two.sided", exact = FALSE))),
  dwtest_ordered = test(dwtest(fit, order.by = model.frame(fit)$y, alternative = "less", exact = FALSE)),
  bgtest = c(test(bgtest(fit, 3)), test(bgtest(fit, 2, type = "F", fill = NA)), test(bgtest(fit, fill = 1))),
  bgtest_ordered = both(coeftest(bgtest(fit, 2, order.by = model.frame(fit)$x))),
  reset = c(test(resettest(fit)), test(resettest(fit, 3)), test(resettest(fit, 2, "princomp"))),
  reset_regressor = test(resettest(fit, 3, "regressor")),
  reset_robust = values(resettest(fit, vcov = vcovHC)$p.value))

# Where R has no answer, or one that docs/toolbox.md lists as wrong. Any other failure stops the script.
skipped <- list(
  factors = "reset_regressor",
  interaction = c("waldtest", "waldtest_robust", "lrtest", "termplot", "measures_printed"),
  aliased = c("waldtest", "waldtest_robust", "lrtest", "white", "avPlots", "terms", "termplot", "delta", "delta_test"),
  excluded = c("avPlots", "measures_printed", "measures_summary", "term_intervals"),
  omitted = "ncvTest", offset = "avPlots", binomial = "avPlots", gamma = "avPlots")

answers <- list()
ask <- function(name, question, code) {
  parts <- withCallingHandlers(eval(code), error = function(e) message(question, " of ", name))
  if (is.character(parts) || "values" %in% names(parts)) parts <- list(parts)
  answers[[length(answers) + 1]] <<- list(fit = name, question = question, parts = parts)
}
for (at in seq_along(fits)) {
  fit <- fits[[at]]
  name <- names(fits)[at]
  questions <- c(of_any, if (!inherits(fit, "glm")) of_lm, if (at <= 5) of_plain)
  for (question in setdiff(names(questions), skipped[[name]])) ask(name, question, questions[[question]])
}

fit <- fits$plain
others <- alist(
  shapiro = test(shapiro.test(d$gap))[1],
  qqnorm = lapply(list(d$gap, d$k[1:7]), function(y) values(qqnorm(y, plot.it = FALSE)$x)),
  in_turn = c(both(waldtest(fit, "k", 1)), both(waldtest(fit)), both(lrtest(fit))),
  formula = c(test(dwtest(y ~ x, data = d)), test(bptest(y ~ x, ~ z + a, data = d))),
  matrix = list(numbers(model.matrix(~ a * x + o, d[1:3, ])), numbers(head(model.matrix(gap ~ 0 + b + l, d))),
                numbers(model.matrix(~ a, d[1:3, ], list(a = "contr.sum"))), numbers(model.matrix(fit, data = long[50:52, ]))),
  contrasts = list(values(contr.sum(4)), values(contr.helmert(4)), numbers(contr.SAS(letters[1:3])),
                   numbers(contr.poly(5, c(1, 2, 4, 8, 9))), numbers(contr.poly(3, contrasts = FALSE))),
  stepAIC = printed(stepAIC(lm(y ~ x + z + k + w + a, d), trace = 0)$anova),
  verbose = paste(capture.output(x <- linearHypothesis(fit, c("x", "k"), verbose = TRUE)), collapse = "\n"),
  abbreviate = paste(abbreviate(c("Sepal.Width", "bDrug A", "bdrug b", "abcdef", "abcdfe", "ab cd ef gh ij",
                                  "poly(z, 2)1", "I(z == 2.03)TRUE", "a b", "income:typeprof")), collapse = "|"))
for (question in names(others)) ask("plain", question, others[[question]])
write_answers(answers, "tests/diagnostics/checks.jsonl")
