# Records boot's leave-one-out answers for test_cv_glm.py.
source("tests/recording.R")
suppressMessages({library(boot); library(splines); library(MASS)})

case <- function(data, formula, family = "gaussian", weights = NULL) {
  table <- get(data)
  arguments <- list(as.formula(formula), data = table)
  if (!is.null(weights)) arguments$weights <- as.name(weights)
  fit <- if (family == "nb") do.call("glm.nb", arguments) else do.call("glm", c(arguments, family = family))
  absolute <- function(y, mean) mean(abs(y - mean))
  list(data = data, formula = formula, family = family, weights = weights,
       squared = cv.glm(table, fit)$delta, absolute = cv.glm(table, fit, absolute)$delta)
}

write_answers(suppressWarnings(list(
  case("mtcars", "mpg ~ poly(hp, 3) * factor(am)"),
  case("mtcars", "mpg ~ 0 + poly(hp, 2)"),
  case("mtcars", "mpg ~ scale(wt):hp"),
  case("mtcars", "mpg ~ ns(hp, 3) + factor(cyl)"),
  case("mtcars", "mpg ~ bs(wt, df = 5)", weights = "gear"),
  case("mtcars", "log(mpg) ~ wt + I(2 * wt) + offset(qsec / 50)", weights = "cyl"),
  case("mtcars", "vs ~ mpg", "binomial"),
  case("mtcars", "factor(am) ~ ns(drat, 2)", "binomial"),
  case("mtcars", "cbind(carb, gear) ~ hp", "binomial"),
  case("mtcars", "carb ~ hp + offset(log(cyl))", "poisson", "gear"),
  case("trees", "Volume ~ log(Girth)", "Gamma"),
  case("warpbreaks", "breaks ~ wool + tension", "nb")
)), "tests/selection/cross_validation/answers.jsonl")
