# Records glmnet's answers, run to convergence. Each case is a call on the variables made here.
source("tests/recording.R")
suppressMessages({library(glmnet); library(broom)})
glmnet.control(thresh = 1e-22, maxit = 1e8)

x <- model.matrix(~ a + b + l + x + z + k, mixed)[, -1]
variables <- list(
  x = x, y = mixed$y, w = mixed$w + 0.5, o = mixed$z / 10, f = rep_len(1:7, 120),
  yes = (mixed$y + 3 * sin(1:120) > 30) * 1, n = mixed$k + mixed$w * mixed$l,
  rows = 1:120, pf = c(0, 2, 1, 1, Inf, 0.5, 1, 1, 3),
  wide = sin(outer(1:24, 1:70, function(i, j) i * j * 1.37 + j^2)), wf = rep_len(1:4, 24))
variables$wy <- with(variables, 3 * wide[, 1] - 2 * wide[, 2] + cos(1:24))
variables$wyes <- (variables$wy > 0) * 1
variables$wn <- round(exp(variables$wy / 3))
variables$x <- cbind(x[, -2], constant = 2)
variables$wide <- round(variables$wide, 2)

paths <- c(
  "x, y", "x, y, alpha=0", "x, y, alpha=0.3, weights=w, offset=o", "x, y, standardize=FALSE",
  "x, y, alpha=0.5, intercept=FALSE", "x, y, alpha=0.5, intercept=FALSE, standardize=FALSE",
  "x, y, alpha=0.7, penalty.factor=pf", "x, y, nlambda=7, lambda.min.ratio=0.1",
  "x, y, lambda=c(0, 0.2, 9)", "wide, wy", "wide, wy, alpha=0", "wide, wy, alpha=0.05",
  "x, yes, family='binomial'", "x, yes, family='binomial', alpha=0",
  "x, yes, family='binomial', alpha=0.4, weights=w, offset=o, penalty.factor=pf",
  "x, yes, family='binomial', intercept=FALSE", "wide, wyes, family='binomial'",
  "wide, wyes, family='binomial', alpha=0", "x, n, family='poisson'",
  "x, n, family='poisson', alpha=0.4, weights=w, offset=o, standardize=FALSE",
  "x, n, family='poisson', intercept=FALSE, offset=o", "wide, wn, family='poisson', alpha=0.5")
validations <- c(
  "x, y, foldid=f", "x, y, foldid=f, weights=w, offset=o, alpha=0, type.measure='mae'",
  "x, y, foldid=f, weights=w, grouped=FALSE", "x, y, foldid=rows, nlambda=12",
  "x, y, foldid=f, lambda=c(1, 0.1, 0.01), intercept=FALSE", "wide, wy, foldid=wf",
  sprintf("x, yes, family='binomial', foldid=f, weights=w, nlambda=30, type.measure='%s'",
          c("deviance", "class", "auc", "mse", "mae")),
  sprintf("x, n, family='poisson', foldid=f, offset=o, nlambda=30, type.measure='%s'",
          c("deviance", "mse")))

run <- function(name, arguments) {
  suppressWarnings(eval(str2lang(sprintf("%s(%s)", name, arguments)), variables))
}
below_call <- function(fit) sub("(?s)^.*?\\) \n\n", "", printed(fit), perl = TRUE)
some <- function(count) unique(round(seq(1, count, length.out = 5)))

path_answer <- function(arguments) {
  fit <- run("glmnet", arguments)
  stopifnot(fit$jerr == 0)
  steps <- some(length(fit$lambda))
  s <- mean(fit$lambda[steps[2:3]])
  list(name = "glmnet", arguments = arguments, steps = steps, s = s, nulldev = fit$nulldev,
       lambda = fit$lambda[steps], dev_ratio = fit$dev.ratio[steps], printed = below_call(fit),
       coef = numbers(coef(fit)[, steps]), at_s = numbers(coef(fit, s = s)))
}
validation_answer <- function(arguments) {
  fit <- run("cv.glmnet", arguments)
  steps <- some(length(fit$lambda))
  list(name = "cv_glmnet", arguments = arguments, steps = steps, cvm = fit$cvm[steps],
       cvsd = fit$cvsd[steps], printed = below_call(fit), coef = numbers(coef(fit)))
}
for_python <- lapply(variables, function(v) if (is.matrix(v)) numbers(v) else as.character(v))
write_answers(c(list(for_python), lapply(paths, path_answer), lapply(validations, validation_answer)),
              "tests/models/glmnet/answers.jsonl")
