# Records R's answers for test_loess.py. Each case has its arguments in R, and then in Python.
source("tests/recording.R")

fits <- list(
  c("dist ~ speed", "cars", "span = 0.5", "span=0.5"),
  c("dist ~ speed", "cars", "degree = 0", "degree=0"),
  c("dist ~ speed", "cars", "weights = 1/speed, family = 'symmetric'", "weights='1/speed', family='symmetric'"),
  c("dist ~ speed", "cars", "weights = 1/speed, surface = 'direct'", "weights='1/speed', surface='direct'"),
  c("Ozone ~ log(Wind)", "airquality", "degree = 1, subset = Day > 3", "degree=1, subset='Day > 3'"),
  c("waiting ~ eruptions", "faithful", "span = 0.2", "span=0.2"),
  c("mpg ~ wt + hp", "mtcars", "span = 0.9", "span=0.9"),
  c("mpg ~ wt * hp", "mtcars", "family = 'symmetric', surface = 'direct'", "family='symmetric', surface='direct'"),
  c("Ozone ~ Wind + Temp + Solar.R", "airquality", "degree = 1, normalize = FALSE", "degree=1, normalize=False")
)
answers <- lapply(fits, function(case) {
  d <- get(case[2])
  fit <- eval(str2lang(sprintf("loess(%s, d, %s)", case[1], case[3])))
  p <- predict(fit, d[c(1:4, 7:9, 12:20), ], se = TRUE)
  list(formula = case[1], data = case[2], arguments = case[4], fitted = unname(fitted(fit)),
       fit = unname(p$fit), se = unname(p$se.fit), df = p$df, summary = printed(summary(fit)),
       anova = numbers(matrix(unlist(anova(fit, update(fit, span = 1))), 2)))
})
write_answers(answers, "tests/models/loess/answers.jsonl")

smooths <- list(list(f = 0.2), list(f = 0.01), list(f = 3, iter = 0), list(delta = 0), list(f = 0.3, delta = 0.5))
write_answers(lapply(smooths, function(options) {
  list(options = options, y = do.call(lowess, c(list(faithful$eruptions, faithful$waiting), options))$y)
}), "tests/models/loess/lowess.jsonl")
