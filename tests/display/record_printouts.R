# Records what R prints, beside the numbers that it printed, for test_against_r.py.
#   Rscript record_printouts.R printouts.jsonl [random cases of each kind] [seed]
# Needs jsonlite, car and lmtest, and a UTF-8 locale.
suppressMessages({library(jsonlite); library(car); library(lmtest)})
options(useFancyQuotes = FALSE, width = 80, warn = -1)
stopifnot(l10n_info()$`UTF-8`)
arguments <- commandArgs(TRUE)
n_random <- if (length(arguments) > 1) as.integer(arguments[2]) else 6
set.seed(if (length(arguments) > 2) as.integer(arguments[3]) else 1)
output <- file(arguments[1], "w")

# Numbers travel as text, because JSON has no NaN or Inf.
exact <- function(x) I(sub("NA", "NaN", sprintf("%.17g", as.double(x))))
labels_of <- function(x) I(as.character(x))
printed <- function(x, ...) paste(capture.output(print(x, ...)), collapse = "\n")
call_of <- function(x) paste(deparse(x$call), collapse = "\n")
table_of <- function(x) {
  list(rows = labels_of(rownames(x)), columns = labels_of(colnames(x)), values = exact(t(as.matrix(x))))
}
record <- function(kind, expected, ...) {
  writeLines(toJSON(list(kind = kind, expected = expected, ...), auto_unbox = TRUE, null = "null"), output)
}

record_numbers <- function(x, digits) {
  record("numbers", I(format(x, digits = digits)), values = exact(x), digits = digits)
}
record_p_values <- function(p, digits) {
  record("p_values", I(format.pval(p, digits)), values = exact(p), digits = digits)
}
record_vector <- function(x, digits) {
  record("vector", printed(x, digits = digits), names = labels_of(names(x)), values = exact(x), digits = digits)
}
record_matrix <- function(x, digits) record("matrix", printed(x, digits = digits), table = table_of(x), digits = digits)
record_anova <- function(x) record("anova", printed(x), table = table_of(x), heading = labels_of(attr(x, "heading")))
record_coeftest <- function(x) record("coeftest", printed(x), table = table_of(x[, , drop = FALSE]))
record_htest <- function(x) {
  record("htest", printed(x), labels = c(x$method, x$data.name, names(x$statistic)),
         values = exact(c(x$statistic, x$parameter, x$p.value)))
}
record_fit <- function(fit) {
  record("fit", printed(fit), call = call_of(fit), names = labels_of(names(coef(fit))), values = exact(coef(fit)))
}
record_summary <- function(fit) {
  s <- summary(fit)
  table <- matrix(NA_real_, length(s$aliased), 4, dimnames = list(names(s$aliased), NULL))
  table[!s$aliased, ] <- coef(s)
  f <- s$fstatistic
  record("summary", printed(s), call = call_of(s), table = table_of(table),
         residuals = exact(s$residuals), residual_names = labels_of(names(s$residuals)),
         weighted = length(unique(s$weights)) > 1, df_residual = s$df[2], n_missing = length(s$na.action),
         statistics = exact(c(s$sigma, s$r.squared, s$adj.r.squared)),
         f = exact(if (!is.null(f)) c(f, pf(f[1], f[2], f[3], lower.tail = FALSE))))
}

# Chosen cases, one for each branch of a printout.
edited <- transform(mtcars, twice = 2 * wt, zero = 0, gappy = replace(mpg, 1:2, NA), gap = replace(mpg, 1, NA))[1:12, ]
full <- lm(mpg ~ wt + hp, edited)
small <- lm(mpg ~ wt, edited)
aliased <- lm(gappy ~ wt + twice + hp, edited, weights = qsec)
saturated <- lm(mpg ~ wt + hp, edited[3:5, ])
flat <- lm(zero ~ wt, edited)
empty <- lm(mpg ~ 0, edited)
for (fit in list(full, aliased, saturated, flat, empty, lm(mpg ~ 1, edited), lm(mpg ~ 0 + zero, edited),
                 lm(mpg ~ wt, edited[1:7, ]), lm(twice ~ wt, edited), lm(gap ~ 0 + I(am - 0.25), edited))) {
  record_summary(fit)
}
for (fit in list(aliased, empty, lm(mpg ~ ., mtcars))) record_fit(fit)
for (table in list(anova(full), anova(saturated), anova(flat), anova(empty), anova(small, full, full, small),
                   anova(small, full, test = "Chisq"), anova(small, full, test = "Cp"),
                   anova(small, lm(mpg ~ am + gear, edited)), drop1(aliased, test = "F"), drop1(full, scale = 3),
                   add1(full, ~ . + qsec, test = "Chisq"), linearHypothesis(full, "wt = hp"),
                   linearHypothesis(full, "wt = hp", test = "Chisq", white.adjust = TRUE))) {
  record_anova(table)
}
for (table in list(coeftest(aliased), coeftest(full, df = Inf), coeftest(flat), coeftest(empty))) record_coeftest(table)
record_htest(bptest(full))
record_anova(drop1(lm(I(wt + hp / 1e4) ~ wt + qsec, edited)))
record_summary(lm(I(mpg * 1e-100) ~ wt + hp, edited))
for (x in list(c(0, -0), 1e5, 123456, 99996, c(9.99996, 0.00001), c(1e-300, 1), 5e-324, 1.797e308, c(1e-99, 1),
               c(NA, -Inf, 1), 0.0001, 0.00012, 1e15 + 2)) {
  record_numbers(x, 4)
}
record_matrix(matrix(0, 0, 0), 7)
for (width in 76:77) record_matrix(matrix(1:2, 1, dimnames = list(strrep("r", width - 1), c("a", "b"))), 7)
record_vector(c("\u4f53\u91cd" = 1.5, "e\u0301" = NA, "a\\b" = 3, "two\nlines" = 4), 7)

# Random cases, over many magnitudes and widths.
pick <- function(x) x[[sample(length(x), 1)]]
random_numbers <- function(n) {
  x <- signif(rnorm(n) * 10^(pick(c(0, 0, 0, 3, -3, 8, -8, 15, 99, -99, 290)) + pick(c(0, 1, 4)) * rnorm(n)), pick(1:17))
  odd <- runif(n) < pick(c(0, 0, 0.3))
  replace(x, odd, sample(c(0, NA, Inf, -Inf, 1, 99999.5), sum(odd), TRUE))
}
random_names <- function(n) {
  alphabet <- pick(list(letters, letters, c(letters, "\u4f53", "\u91cd", "\u00e9")))
  longest <- pick(c(3, 8, 20, 60, 90))
  make.unique(replicate(n, paste(sample(alphabet, sample(longest, 1), TRUE), collapse = "")))
}
random_fit <- function() {
  p <- pick(1:5)
  n <- p + pick(c(1, 2, 5, 7, 12, 25))
  x <- matrix(rnorm(n * p), n)
  y <- drop(x %*% (rnorm(p) * pick(c(0, 1, 1, 10)))) + rnorm(n) * pick(c(1, 1, 1, 1e-3, 1e-7, 0))
  if (p > 2 && runif(1) < 0.2) x[, 2] <- x[, 1]
  x <- x * rep(10^(pick(c(0, 1, 4)) * rnorm(p)), each = n)
  d <- setNames(data.frame(x), paste0("x", random_names(p)))
  d$y <- signif(y * 10^pick(c(0, 0, 0, 2, 5, -3, -8, 12, 100, -100)), pick(c(3, 17)))
  d$y[1] <- pick(c(d$y[1], d$y[1], NA))
  if (runif(1) < 0.3) lm(y ~ ., d, weights = rexp(n)) else lm(y ~ ., d)
}
for (i in seq_len(n_random)) {
  n <- pick(1:9)
  record_numbers(random_numbers(n), pick(1:12))
  record_p_values(sample(c(10^-rexp(n, pick(c(1, 0.3, 0.1))), 0, 1, NA, 1e-4, 1e-3), n), pick(1:7))
  record_vector(setNames(random_numbers(n), random_names(n)), pick(3:7))
  record_matrix(matrix(replicate(n, random_numbers(3)), 3, dimnames = list(random_names(3), random_names(n))), pick(3:7))
  fit <- random_fit()
  d <- model.frame(fit)
  record_fit(fit)
  record_summary(fit)
  record_coeftest(coeftest(fit, df = pick(list(NULL, Inf))))
  baseline <- lm(y ~ 1, d, weights = fit$weights)
  test <- pick(c("F", "Chisq"))
  table <- try(silent = TRUE, switch(pick(1:5),
    anova(fit), anova(baseline, fit, test = pick(c(test, "Cp"))), drop1(fit, test = test),
    drop1(fit, scale = pick(c(0, sigma(fit)^2))), linearHypothesis(fit, names(coef(fit))[1], test = test)))
  if (!inherits(table, "try-error")) record_anova(table)
  record_htest(structure(class = "htest", list(
    method = paste(strrep("a", sample(30, n)), collapse = " "), data.name = "fit",
    statistic = c(BP = rexp(1) * 10^rnorm(1, 0, 4)),
    parameter = c(df = n), p.value = 10^-rexp(1, 0.1))))
}
close(output)
