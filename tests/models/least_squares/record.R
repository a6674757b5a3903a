# Record R's answers for test_against_r.py: Rscript tests/models/least_squares/record.R
source("tests/recording.R")
library(splines)

answers <- list()

# New rows lie between and beyond the fitted ones, and one has a missing input.
# test_against_r.py makes the same.
new_rows <- function(name) {
  rows <- head(get(name), 4)
  if (name == "mixed") transform(rows, x = x + c(0.1, -4, 5, NA), z = z + c(9, 0.2, 0, 0)) else rows
}

# `predicts` is FALSE where R learns again from the new rows, and we do not.
# `prints` records the summary, for fits with no rounding noise or ties in it.
record <- function(formula, ..., data = "mixed", predicts = TRUE, prints = FALSE) {
  options <- list(...)
  texts <- options[names(options) %in% c("subset", "weights", "offset")]
  fit <- eval(as.call(c(
    quote(lm), str2lang(formula), data = as.name(data), lapply(texts, str2lang),
    list(contrasts = options$contrasts, na.action = paste0("na.", c(options$na_action, "omit")[1])))))
  report <- summary(fit)
  answer <- list(
    formula = formula, data = data, options = options, coefficients = numbers(coef(fit)),
    errors = numbers(unname(coef(report)[, 2])),
    statistics = numbers(c(report$sigma, report$r.squared, report$adj.r.squared, fit$df.residual)),
    first_row = numbers(unname(model.matrix(fit)[1, ])), rows = length(residuals(fit)))
  # R fails on new rows that lack some level of factor(w, labels = ...) and the like.
  if (predicts) try(silent = TRUE, {
    intervals <- predict(fit, new_rows(data), interval = "prediction", rankdeficient = "NA")
    answer$predictions <- numbers(unname(intervals))
    means <- predict(fit, new_rows(data), se.fit = TRUE, interval = "confidence", level = 0.8,
                     rankdeficient = "NA")
    answer$means <- numbers(unname(cbind(means$fit, ifelse(is.na(means$fit[, 1]), NA, means$se.fit))))
  })
  if (prints) answer$summary <- sub("(?s).*?\n\n(?=(Weighted )?Residuals:)", "", printed(report), perl = TRUE)
  answers[[length(answers) + 1]] <<- answer
}

each <- function(sides, ...) for (side in strsplit(trimws(sides), "\n *")[[1]]) record(paste("y ~", side), ...)

# Operators and coding
each(r"(
  x + z
  a * x
  a:b
  a:x + z
  x:z + a:x
  x:a + a
  0 + a
  a + b - 1
  0 + x + a:l
  -1 + x:a + b
  x - 1 + 1
  x - (z - 1)
  a/x
  (a + l)/x
  a/(x + z)
  a/l/x
  x %in% a
  x + z %in% (a + l)
  (x + z + l)^2
  (x + z + l)^3 - x:z
  (x + z)**2
  x^2
  x * z * l - x:z:l
  .
  . - b - gap + a:x
  o + l
  o * x
  x + (z > 5)
  x + offset(z)
  offset(log(z)) + a + offset(x)
  `x` + x:x
)")

# Arithmetic, comparison and logic
each(r"(
  I(x^2) + I(x**3) + I(1/z)
  I(-x^2 + 2^-z)
  I((x - z) * k/2)
  I(x %% 0.7) + I(k %/% 3) + I(-k %% 3)
  I(x * 1e5 + 0x10) + I(z * 100000L) + I(k * .50)
  I(x > 5 & z <= 4) + I(k != 3 | !l)
  I(gap > 0 | l)
  I(gap > 0 & l)
  I(k %in% c(1, 2, 5)) + I(k %in% 2:4) + I(k %in% seq(1, 7, by = 3))
  I(b == 'control') + I(b %in% c("Placebo", "Drug A"))
  I(b < "drug c") + I(o >= "L") + I(a != "lo")
  I(l == T) + I(pi * x) + I((z > 5) * z)
  ifelse(l, x, z)
  ifelse(gap > 0, "up", "Down")
  ifelse(k > 1, x, NA_real_)
  is.na(gap) + as.logical(w)
  pmin(x, z, 5) + pmax(gap, 0, na.rm = TRUE)
  log(z) + log2(k) + log10(z + k) + log1p(w)
  log(z, 3) + log(k, base = 2)
  sqrt(z) + exp(z/9) + expm1(k/8) + abs(gap) + sign(gap)
  sin(x) + cos(x) + tan(z/9) + atan2(x, z)
  asin(k/9) + acos(w/4) + atan(x)
  sinh(z/9) + cosh(k/8) + tanh(x) + asinh(x) + acosh(k) + atanh(w/4)
  floor(x) + ceiling(z) + trunc(gap)
  round(x) + round(z, 1) + signif(x * z, digits = 2)
  as.numeric(a) + as.integer(x) + as.numeric(l)
  as.numeric(as.character(k))
  cbind(x, z)
  cbind(u = x, z^2)
  cbind(x^2, z^2):l
)")

# Summaries, which R computes afresh from new rows
each(r"(
  I(x - mean(x)) + I(z/sd(z)) + I(k/var(k))
  I(gap - mean(gap, na.rm = TRUE))
  I((x - min(x))/(max(x) - min(x))) + I(z/sum(z))
  I(x > median(x)) + I(z - quantile(z, 0.3))
  I(x - quantile(x, probs = 0.3, type = 6))
  I(scale(x)^2)
  I(x - x[1]) + I(z/length(z))
  cut(x, 4)
  cut(z, breaks = 3, dig.lab = 2)
  cut(x, quantile(x), include.lowest = TRUE)
  seq(0, 1, length.out = 120) + rep(1:2, 60)
)", predicts = FALSE)

# Bases
each(r"(
  scale(x) + scale(z, scale = FALSE) + scale(k, center = FALSE)
  scale(cbind(x, z))
  scale(x, center = 5, scale = 2)
  poly(x, 3)
  poly(x, degree = 2) * l
  poly(x, 3, raw = TRUE)
  poly(x, z)
  poly(x, z, degree = 2)
  poly(cbind(z, k), degree = 2)
  polym(x, z, k, degree = 2, raw = TRUE)
  bs(x)
  bs(x, df = 6)
  bs(z, knots = c(6, 3), degree = 2)
  0 + bs(z, df = 5, intercept = TRUE)
  bs(z, df = 4, degree = 1, Boundary.knots = c(0, 10))
  bs(pmin(x, 4.8), df = 5)
  bs(pmin(x, 4.2), df = 5)
  bs(x, knots = c(1, 5), warn.outside = FALSE)
  ns(x)
  ns(x, 4)
  ns(gap, df = 3)
  ns(z, knots = c(4, 6), Boundary.knots = c(2, 8))
  0 + ns(z, df = 4, intercept = TRUE)
  splines::ns(z, 2):a
)")

# Factors and contrasts
each(r"(
  b
  factor(w) + as.factor(k > 4)
  factor(w/3)
  factor(w * 1e5)
  factor(w * 100000L)
  factor(w, levels = c(3, 1, 0, 2))
  factor(w, levels = 0:5)
  factor(w, labels = c("n", "o", "p", "q"))
  factor(w, labels = "L")
  factor(a, c("hi", "lo", "mid"), c("H", "L", "L"))
  factor(k, exclude = 1)
  factor(gap > 0, exclude = NULL)
  factor(o, ordered = FALSE)
  ordered(w)
  ordered(b, levels = c("Placebo", "control", "drug b", "Drug A"))
  as.character(w) + droplevels(a)
  relevel(a, "hi") + relevel(factor(b), ref = 3)
  interaction(a, l)
  interaction(l, a, sep = "_", lex.order = TRUE, drop = TRUE)
  cut(z, c(-Inf, 3, 6, Inf))
  cut(z, c(0, 5, Inf), right = FALSE, include.lowest = TRUE)
  cut(z, c(0, 4, 7, 20), labels = c("s", "m", "l"), ordered_result = TRUE)
  cut(z, seq(0, 20, 2), labels = FALSE)
  C(a, sum) * x
  C(a, helmert) + C(o, treatment)
  C(a, contr.poly)
  C(o, contr.treatment, base = 3)
  C(a, contr.SAS)
  C(o, poly, how.many = 1)
  C(a, contr.sum(3))
  C(o, c(1, 0, -1, 0))
  C(a, cbind(p = c(1, 0, -1), q = c(0, 1, 0)))
)")

# The left side
for (side in c("log(y)", "y/z", "-y", "l", "y > 29", "scale(y)", "I(y - x)")) record(paste(side, "~ x"))

# Arguments
record("y ~ x + a", subset = "z < 6", prints = TRUE)
record("y ~ x", subset = "-c(6, 24)")
record("y ~ x", subset = "c(1:40, 1:10)")
record("y ~ x", subset = "gap > 0", prints = TRUE)
record("y ~ x + o", subset = "o != 'M'", predicts = FALSE)
record("y ~ poly(x, 2) + scale(z)", subset = "l")
record("y ~ x + a", weights = "1/z", prints = TRUE)
record("y ~ x + b", weights = "w", prints = TRUE)
record("y ~ 0 + x", weights = "abs(gap)", prints = TRUE)
record("y ~ x", offset = "log(z)", weights = "k", prints = TRUE)
record("y ~ x + gap", na_action = "exclude", prints = TRUE)
record("y ~ a * l", contrasts = list(a = "contr.sum", l = "contr.helmert"))
record("y ~ o + b", contrasts = list(o = "contr.treatment", b = "contr.poly"))
record("y ~ x + a - a", contrasts = list(a = "contr.sum"))

# Degenerate fits
record("y ~ 1", prints = TRUE)
record("y ~ x + I(2 * x) + z", prints = TRUE)
record("y ~ x + a * l", subset = "a != 'mid' | !l", prints = TRUE)
record("y ~ x + z", subset = "1:3", prints = TRUE, predicts = FALSE)
record("y ~ x + z + k", subset = "1:2", predicts = FALSE)

# The bundled data
record("mpg ~ .", data = "mtcars")
record("mpg ~ wt * factor(cyl) + I(hp^2)", subset = "hp < 300", data = "mtcars", prints = TRUE)
record("Sepal.Length ~ Species/Petal.Width", data = "iris", prints = TRUE)
record("log(Ozone) ~ Solar.R + ns(Temp, 3) + factor(Month)", data = "airquality", prints = TRUE)
record("dist ~ 0 + speed + I(speed^2)", weights = "1/speed", data = "cars", prints = TRUE)

write_answers(answers, "tests/models/least_squares/answers.jsonl")
