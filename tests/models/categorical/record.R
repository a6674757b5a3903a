# Rscript record.R, in this folder. R's optimisers are run to convergence.
suppressMessages({library(MASS); library(nnet); library(car); library(broom); library(jsonlite)})
d <- warpbreaks
d$w <- rep(1:4, length.out = nrow(d))
d$breaks <- d$breaks / 10
tight <- list(reltol = 1e-15, maxit = 1000, ndeps = rep(1e-5, 4))
shown <- function(x) paste(capture.output(print(x)), collapse = "\n")
about <- function(fit, small) list(
  estimates = unname(c(t(coef(fit)), fit$zeta)), names = rownames(vcov(fit)),
  errors = unname(sqrt(diag(vcov(fit)))), probs = unname(fitted(fit)), nobs = nobs(fit),
  classes = as.character(predict(fit)), BIC = BIC(fit), Anova = Anova(fit)[[1]],
  anova = shown(anova(fit, small)), print = shown(fit), summary = shown(summary(fit))
)
fit <- multinom(tension ~ breaks + wool, d, w, trace = FALSE, reltol = 1e-15)
answers <- list(multinom = about(fit, update(fit, . ~ . - wool)))
for (method in c("logistic", "probit", "loglog", "cloglog")) {
  fit <- polr(tension ~ breaks + wool, d, w, method = method, Hess = TRUE, control = tight)
  small <- update(fit, . ~ . - wool, control = list(reltol = 1e-15))
  fit$call$control <- list(reltol = 1e-15)
  fit$call$method <- method
  answers[[method]] <- modifyList(about(fit, small), list(
    Anova = drop1(fit, test = "Chisq")$LRT[-1],  # car refits any link as logistic.
    confint = unname(suppressMessages(confint(fit))), drop1 = shown(drop1(fit, test = "Chisq"))
  ))
}
writeLines(toJSON(answers, digits = 9, auto_unbox = TRUE), "answers.json")
