# Records R's answers for test_against_r.py. Each case has its code in R, and then in Python.
source("tests/recording.R")
suppressMessages({library(MASS); library(sandwich); library(lmtest); library(broom); library(car)})

# The arguments after the formula and the data.
fits <- list(
  huber = c("stack.loss ~ .", "stackloss", "", ""),
  k = c("mpg ~ wt + factor(cyl)", "mtcars", "k = 1", "k=1"),
  gaps = c("Ozone ~ Wind + offset(Temp)", "airquality", "subset = Day > 3", "subset='Day > 3'"),
  hampel = c("dist ~ speed", "cars", "psi = psi.hampel, a = 1, b = 3", "psi=psi_hampel, a=1, b=3"),
  proposal = c("mpg ~ wt", "mtcars", "scale.est = 'Huber', k2 = 2", "scale_est='Huber', k2=2"),
  bisquare = c("stack.loss ~ .", "stackloss", "psi = psi.bisquare", "psi='psi.bisquare'"),
  weighted = c("mpg ~ wt", "mtcars", "weights = gear", "weights='gear'"),
  case = c("mpg ~ wt", "mtcars", "weights = carb, wt.method = 'case'", "'carb', wt_method='case'")
)
same <- function(...) setNames(c(...), c(...))
everywhere <- c(
  same("coef(fit)", "vcov(fit)", "confint(fit)", "hatvalues(fit)", "rstudent(fit)", "glance(fit)"),
  "fit$w" = "fit.w", "unname(fit$s)" = "[fit.s]", "fit$wresid" = "fit.wresid",
  "coef(summary(fit, 'XtWX'))" = "coef(summary(fit, 'XtWX'))",
  "unclass(coeftest(fit))" = "coeftest(fit)",
  "tidy(fit, conf.int = TRUE)[-1]" = "tidy(fit, conf_int=True).iloc[:, 1:]",
  "predict(fit, head(d), interval = 'confidence')" = "predict(fit, d.head(6), interval='confidence')",
  "below_call(fit, 'Coefficients')" = "below_call(fit, 'Coefficients')",
  "below_call(summary(fit, correlation = TRUE), 'Residuals')" =
    "below_call(summary(fit, correlation=True), 'Residuals')"
)
# Elsewhere R's sandwich is wrong.
plain <- c(
  same("sandwich(fit)", "vcovHC(fit)", "Anova(fit)"),
  "vcovCL(fit, seq_len(nobs(fit)) %% 5)" = "vcovCL(fit, [i % 5 for i in range(1, nobs(fit) + 1)])"
)
below_call <- function(x, start) sub(paste0("(?s).*?(", start, ")"), "\\1", printed(x), perl = TRUE)

answers <- list()
for (name in names(fits)) {
  case <- fits[[name]]
  d <- get(case[2])
  run <- function(...) eval(str2lang(sprintf(
    "rlm(%s, d, %s)", case[1], paste(c(case[3][nzchar(case[3])], ...), collapse = ", "))))
  iterations <- length(run("maxit = 100")$conv)
  fit <- run("maxit = 1000", "acc = 1e-13")
  asked <- c(everywhere, if (name %in% c("huber", "k", "proposal")) plain)
  values <- lapply(names(asked), function(code) {
    value <- eval(str2lang(code))
    if (is.character(value)) value else numbers(value)
  })
  answers[[name]] <- list(name = name, formula = case[1], data = case[2], arguments = case[4],
                          iterations = iterations, answers = setNames(values, asked))
}
write_answers(answers, "tests/models/robust/answers.jsonl")
