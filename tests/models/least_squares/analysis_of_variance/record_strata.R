# Records R's answers for test_strata.py.
source("tests/recording.R")
d <- expand.grid(a = c("p", "q", "r"), b = c("u", "v"), s = sprintf("s%d", 1:8), stringsAsFactors = FALSE)
d <- transform(d, g = ifelse(s < "s5", "one", "two"), x = mixed$x[1:48], y = mixed$y[1:48])
write.csv(d, "tests/models/least_squares/analysis_of_variance/repeated.csv", row.names = FALSE)
formulas <- c(
  "y ~ a + Error(s)", "y ~ g * a * b + Error(s/(a * b))", "y ~ x + g * a + Error(s/a)",
  "y ~ g + Error(s + a)", "y ~ 0 + a + Error(s)", "log(y) ~ Error(g/s)", "y ~ a + Error(s:b)"
)
answers <- list()
for (formula in formulas) for (subset in c("x > 0", "x > 4.3")) {
  fit <- suppressWarnings(eval(str2lang(sprintf("aov(%s, d, subset = %s)", formula, subset))))
  answers[[length(answers) + 1]] <- list(
    formula = formula, subset = subset, summary = printed(summary(fit)),
    fit = sub("(?s).*?\n\n", "", printed(fit), perl = TRUE),
    coef = numbers(unname(unlist(coef(fit)))), tidy = numbers(broom::tidy(fit)[-(1:2)]))
}
write_answers(answers, "tests/models/least_squares/analysis_of_variance/strata.jsonl")
