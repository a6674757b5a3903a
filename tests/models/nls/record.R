# Records R's answers for test_nls.py. Each case has its arguments in R, and then in Python.
source("tests/recording.R")

fits <- list(
  c("rate ~ Vm * conc/(K + conc)", "Puromycin", "start = list(Vm = 200, K = 0.1)", "start=dict(Vm=200, K=0.1)"),
  c("rate ~ Vm[state] * conc/(K + conc)", "Puromycin", "start = list(Vm = c(200, 160), K = 0.1)", "start=dict(Vm=[200, 160], K=0.1)"),
  c("rate ~ (Vm + d * (state == 'treated')) * conc/(K + conc)", "Puromycin", "start = list(Vm = 160, d = 0, K = 0.1)", "start=dict(Vm=160, d=0, K=0.1)"),
  c("rate ~ SSmicmen(conc, Vm, K)", "Puromycin", "weights = 1/rate, subset = conc > 0.03", "weights='1/rate', subset='conc > 0.03'"),
  c("rate ~ SSasymp(conc, A, R0, lrc)", "Puromycin", "", ""),
  c("weight ~ SSlogis(Time, Asym, xmid, scal)", "ChickWeight", "subset = Chick == '6'", "subset=\"Chick == '6'\""),
  c("mpg ~ a + b * pmin(wt, k)", "mtcars", "start = list(a = 40, b = -7, k = 3.9)", "start=dict(a=40, b=-7, k=3.9)")
)
answers <- lapply(fits, function(case) {
  d <- eval(str2lang(case[2]))
  arguments <- paste(c(case[1], "d", case[3][nzchar(case[3])], "control = list(tol = 1e-7, warnOnly = TRUE)"), collapse = ", ")
  fit <- suppressWarnings(eval(str2lang(sprintf("nls(%s)", arguments))))
  list(formula = case[1], data = case[2], arguments = case[4], table = numbers(coef(summary(fit))),
       vcov = numbers(vcov(fit)), AIC = AIC(fit), pearson = c(resid(fit, "pearson")),
       predicted = c(predict(fit, d[1:5, ])),
       confint = tryCatch(numbers(suppressMessages(confint(fit))), error = function(e) NULL),
       printed = printed(fit), summary = printed(summary(fit, correlation = TRUE)))
})
write_answers(answers, "tests/models/nls/answers.jsonl")
