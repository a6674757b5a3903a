# Records leaps's answers for test_regsubsets.py.
source("tests/recording.R")
library(leaps)

case <- function(data, formula, ...) {
  options <- list(...)
  table <- get(data)
  in_r <- options
  if (!is.null(options$weights)) in_r$weights <- table[[options$weights]]
  fit <- do.call(regsubsets, c(list(as.formula(formula), table), in_r))
  result <- summary(fit)
  last <- nrow(result$which)
  list(data = data, formula = formula, options = options,
       fields = lapply(result[c("which", "rss", "rsq", "adjr2", "cp", "bic")], numbers),
       coef = numbers(coef(fit, last - 1)), vcov = numbers(vcov(fit, last - 1)),
       stars = sub("(?s).*Selection Algorithm", "", printed(result), perl = TRUE))
}

write_answers(list(
  case("mtcars", "mpg ~ .", nvmax = 10),
  case("mtcars", "mpg ~ .", method = "forward"),
  case("mtcars", "mpg ~ .", method = "backward", nvmax = 6),
  case("mtcars", "mpg ~ .", nbest = 2, nvmax = 4, force.in = "qsec"),
  case("mtcars", "mpg ~ wt + hp + qsec + drat", weights = "cyl"),
  case("mtcars", "mpg ~ wt + hp + qsec + drat", intercept = FALSE),
  case("swiss", "Fertility ~ .", nbest = 3),
  case("longley", "Employed ~ ."),
  case("mixed", "y ~ a * x + b + poly(z, 2) + gap + l", nvmax = 9)
), "tests/models/subsets/answers.jsonl")
