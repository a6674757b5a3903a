# Record R's answers for designed experiments. Run from the repository's root.
source("tests/recording.R")
suppressMessages({library(car); library(emmeans); library(sandwich); library(AER); library(MASS); library(plm)})
mixed <- transform(mixed, b = factor(b))
tables <- list(mixed = mixed, warpbreaks = warpbreaks, mtcars = mtcars, airquality = airquality,
               ToothGrowth = ToothGrowth, PlantGrowth = PlantGrowth)
answers <- list()

# A case is a fit, and then each function in turn, as do("name", arguments).
do <- function(name, ...) list(name = name, given = list(...))
evaluated <- function(x) if (is.character(x) && any(grepl("~", x))) as.formula(x) else x
run <- function(step, first) {
  if (startsWith(step$name, "$")) return(first[[substring(step$name, 2)]])
  given <- lapply(step$given, evaluated)
  for (key in intersect(names(given), "vcov.")) given[[key]] <- get(given[[key]])(first)
  do.call(step$name, c(list(first), given))
}
case <- function(fit, ..., print = TRUE, sums = FALSE) {
  given <- lapply(fit$given, evaluated)
  for (key in intersect(names(given), c("data", "subset", "weights", "offset", "family")))
    given[[key]] <- str2lang(given[[key]])
  old <- options(contrasts = if (sums) c("contr.sum", "contr.poly") else getOption("contrasts"))
  result <- eval(as.call(c(as.name(fit$name), given)), tables)
  options(old)
  for (step in list(...)) result <- suppressMessages(suppressWarnings(run(step, result)))
  text <- suppressMessages(printed(result))
  if (inherits(result, "emmGrid")) result <- suppressMessages(summary(result))
  if (inherits(result, c("summary.aov", "TukeyHSD"))) result <- result[[length(result)]]
  if (is.data.frame(result)) result <- as.data.frame(result)[vapply(result, is.numeric, NA)]
  if (is.data.frame(result) && .row_names_info(result) < 0 || "SE" %in% names(result)) rownames(result) <- NULL
  values <- if (is.data.frame(result) || is.matrix(result)) numbers(result)
  answers[[length(answers) + 1]] <<- list(fit = fit, steps = list(...), printed = if (print) text, numbers = values)
}
model <- function(name) function(formula, data = "mixed", ...) do(name, formula = formula, data = data, ...)
AOV <- model("aov"); LM <- model("lm"); GLM <- model("glm")

# aov, its tables and Tukey's intervals -----------------------------------------------------------
even <- AOV("breaks ~ wool * tension", "warpbreaks")
uneven <- AOV("y ~ a * b")
holed <- AOV("mpg ~ factor(cyl) * factor(gear)", "mtcars")
for (fit in list(even, uneven, holed, AOV("Ozone ~ factor(Month) + Wind", "airquality"),
                 AOV("y ~ 1"), AOV("y ~ 0 + a"), AOV("y ~ o + a", weights = "z"))) {
  case(fit); case(fit, do("summary"))
}
case(uneven, do("summary", intercept = TRUE))
case(AOV("y ~ o * a"), do("summary", split = list(o = list(linear = 1, rest = 2:3))))
case(AOV("y ~ o * a"), do("summary", split = list(o = list(L = 1, Q = 2), a = list(one = 1, two = 2))))
case(holed, do("vcov"), print = FALSE)
for (type in c("effects", "means")) {
  case(even, do("model.tables", type, se = TRUE))
  for (fit in list(uneven, holed, AOV("len ~ supp + factor(dose)", "ToothGrowth")))
    case(fit, do("model.tables", type))
}
case(AOV("y ~ a * b * factor(k > 4)"), do("model.tables", "means", cterms = "a:b:factor(k > 4)"))
for (fit in list(even, uneven, holed)) case(fit, do("TukeyHSD"), print = FALSE)
case(AOV("y ~ 0 + a"), do("TukeyHSD", "a"), print = FALSE)
case(even, do("TukeyHSD", "tension", ordered = TRUE, conf.level = 0.9), print = FALSE)
case(even, do("TukeyHSD", "wool"))

# Anova. R's type III is right only with contrasts that sum to zero ------------------------------
for (fit in list(LM("y ~ a * b + x"), LM("y ~ a * b * x + poly(z, 2) * l"), LM("y ~ a * o + gap", weights = "z"),
                 LM("y ~ a / b"), LM("y ~ x * z"))) {
  case(fit, do("Anova")); case(fit, do("Anova", type = 3), sums = TRUE)
  case(fit, do("Anova", white.adjust = "hc1")); case(fit, do("Anova", type = "III", vcov. = "vcovHC"), sums = TRUE)
}
for (fit in list(holed, LM("y ~ 0 + a + b"), LM("y ~ 1"), LM("y ~ a * l + x + I(2 * x)"), LM("y ~ a + b", weights = "w")))
  case(fit, do("Anova"))

instrumented <- model("ivreg")("y ~ a * x | a * (z + k)")
case(instrumented, do("Anova")); case(instrumented, do("Anova", type = 3, test.statistic = "F"), sums = TRUE)

tables$panel <- transform(mixed, id = rep(1:20, each = 6), time = 1:6)
for (kind in c("within", "random", "pooling")) {
  fit <- model("plm")("y ~ a * x + z", "panel", model = kind, index = c("id", "time"))
  case(fit, do("Anova"))
  if (kind != "within") case(fit, do("Anova", type = 3), sums = TRUE)
}

# Marginal means -----------------------------------------------------------------------------------
crossed <- LM("y ~ a * b + o + log(z) + poly(x, 2) + l")
for (specs in c("~ a", "~ a | b", "~ b * a", "~ l | a * o", "~ 1", "pairwise ~ a | l", "~ z")) case(crossed, do("emmeans", specs))
for (weights in list("proportional", "outer", "cells", "flat", 1:32)) case(crossed, do("emmeans", "a", weights = weights))
case(LM("y ~ a * b + gap", weights = "z", subset = "k > 1"), do("emmeans", "a", weights = "proportional"))
case(LM("y ~ a + sqrt(x)", weights = "w"), do("emmeans", "a"))
case(crossed, do("emmeans", "~ z | a", at = list(z = c(2, 4.5), a = c("hi", "lo"), x = 4:6)))
case(crossed, do("emmeans", "b", by = "a", vcov. = "vcovHC", level = 0.9))
case(LM("y ~ a * k"), do("emmeans", "k", cov.reduce = FALSE))
case(LM("y ~ a + cut(k, 3) + I(x > 5) + offset(log(z))"), do("emmeans", "a"))
case(LM("y ~ a", offset = "log(z)"), do("emmeans", "a"))
case(LM("y ~ a + offset(sqrt(x))"), do("emmeans", "a", offset = 0))
case(LM("mpg ~ factor(cyl) + vs + wt:am", "mtcars"), do("emmeans", "pairwise ~ cyl", weights = "proportional"))
for (specs in c("pairwise ~ cyl", "pairwise ~ gear | cyl")) case(holed, do("emmeans", specs))
case(holed, do("emmeans", "cyl", weights = "cells"))
nested <- LM("mpg ~ factor(cyl) / factor(gear) + wt", "mtcars")
for (specs in c("~ cyl", "~ gear", "~ 1")) case(nested, do("emmeans", specs), print = specs != "~ 1")

means <- do("emmeans", "~ b")
for (method in c("pairwise", "revpairwise", "trt.vs.ctrl", "trt.vs.ctrlk", "eff", "del.eff", "poly", "helmert", "identity"))
  case(crossed, means, do("contrast", method), do("summary", infer = TRUE))
for (method in c("consec", "mean_chg")) case(crossed, means, do("contrast", method, adjust = "sidak", reverse = TRUE))
for (adjust in c("sidak", "scheffe", "dunnettx", "holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "none"))
  case(crossed, do("emmeans", "~ o | l"), do("pairs", adjust = adjust), do("summary", infer = TRUE))
case(crossed, means, do("contrast", "trt.vs.ctrl", ref = "Placebo", side = ">"), do("summary", infer = TRUE))
case(crossed, means, do("contrast", "trt.vs.ctrl", ref = c(1, 4)))
case(crossed, means, do("pairs", exclude = 2))
case(crossed, means, do("contrast", list(drugs = c(-1, 1, 1, -1) / 2, first = c(1, 0, 0, 0))), do("confint", level = 0.99))
case(crossed, means, do("test", null = 30, side = "<", adjust = "bonferroni"))
case(crossed, means, do("confint", adjust = "tukey"))
cells <- do("emmeans", "~ a * b")
case(crossed, cells, do("pairs", simple = "b"))
case(crossed, cells, do("pairs", by = "b"), do("summary", by = c("contrast")))
case(crossed, cells, do("contrast", interaction = c("poly", "consec")))
case(LM("y ~ a * b * l"), do("emmeans", "~ a * b | l"), do("contrast", interaction = "pairwise"))
case(LM("y ~ factor(k)"), do("emmeans", "k"), do("contrast", "poly"))

for (response in c("log(y)", "log2(y)", "sqrt(y)", "log(y + 1)", "scale(y)", "y - x")) {
  fit <- LM(paste(response, "~ a + b"))
  case(fit, do("emmeans", "pairwise ~ a")); case(fit, do("emmeans", "a", type = "response"))
  case(fit, do("emmeans", "a", type = "response"), do("pairs"), do("summary", infer = TRUE))
}
case(LM("asin(sqrt(z/y)) ~ a + b"), do("emmeans", "a", type = "response"))
case(LM("100 * log(y) ~ a + b"), do("emmeans", "pairwise ~ a", type = "response"))
case(GLM("sqrt(y) ~ a + b", family = "Gamma"), do("emmeans", "a", type = "response"))
rates <- GLM("k ~ a * z + b + offset(log(z))", family = "poisson")
case(rates, do("emtrends", "a", var = "z")); case(rates, do("emtrends", "a", var = "z", regrid = "response"))
case(rates, do("emmeans", "a", weights = "proportional", regrid = "response"))
for (weights in c("proportional", "outer")) for (specs in c("a", "b", "1"))
  case(LM("y ~ a / l * b"), do("emmeans", specs, weights = weights))
case(LM("log(y) ~ a + b"), do("emmeans", "a"), do("regrid"), do("pairs"))
slopes <- LM("y ~ a * (log(z) + poly(x, 2)) + b")
for (var in c("z", "x", "log(z)")) case(slopes, do("emtrends", "pairwise ~ a", var = var), do("$contrasts"))
case(slopes, do("emtrends", "~ x | a", var = "x", at = list(x = c(4, 6))))

# Generalized linear models ----------------------------------------------------------------------
counts <- GLM("breaks ~ wool * tension", "warpbreaks", family = "poisson", subset = "-c(1:3, 40)")
trials <- GLM("cbind(w, k) ~ a * l + log(z)", family = "binomial")
for (fit in list(counts, trials, GLM("k ~ a * b + offset(log(z))", family = "quasipoisson"),
                 GLM("y ~ a * l + x", family = "Gamma"), model("glm.nb")("breaks ~ wool * tension", "warpbreaks")))
  for (test in c("LR", "Wald", if (fit$name == "glm") "F")) {
    case(fit, do("Anova", test.statistic = test))
    if (test != "F") case(fit, do("Anova", type = 3, test.statistic = test), sums = TRUE)
  }
for (estimate in c("deviance", "dispersion")) case(counts, do("Anova", test.statistic = "F", error.estimate = estimate))
case(counts, do("Anova", test.statistic = "Wald", vcov. = "vcovHC"))
case(GLM("carb ~ factor(cyl) * factor(gear)", "mtcars", family = "poisson"), do("Anova"))
for (fit in list(trials, GLM("l ~ a + x", family = "binomial"), GLM("k ~ a + b + offset(log(z))", family = "quasipoisson"),
                 GLM("k ~ a + b", family = "poisson", offset = "log(z)"), GLM("y ~ a + x", family = "Gamma"),
                 GLM("y ~ a + x", family = "inverse.gaussian"), GLM("log(y) ~ a + x", family = "gaussian"))) {
  case(fit, do("emmeans", "pairwise ~ a")); case(fit, do("emmeans", "a", type = "response", infer = TRUE))
  case(fit, do("emmeans", "a", type = "response"), do("pairs"), do("confint", adjust = "scheffe"))
}
case(trials, do("emmeans", "a", weights = "proportional"))
case(trials, do("emtrends", "l", var = "z"))
case(model("glm.nb")("breaks ~ wool + tension", "warpbreaks"), do("emmeans", "tension", type = "response"))

# Pairwise t tests -------------------------------------------------------------------------------
pairwise <- function(data, x, g, ...) {
  result <- pairwise.t.test(tables[[data]][[x]], tables[[data]][[g]], ...)
  result$data.name <- paste(x, "and", g)
  list(data = data, x = x, g = g, given = list(...), printed = printed(result), numbers = numbers(result$p.value))
}
write_answers(list(
  pairwise("airquality", "Ozone", "Month", p.adjust.method = "holm"),
  pairwise("airquality", "Ozone", "Month", pool.sd = FALSE, alternative = "less"),
  pairwise("airquality", "Ozone", "Month", pool.sd = FALSE, var.equal = TRUE, p.adjust.method = "BY"),
  pairwise("mixed", "y", "a", p.adjust.method = "bonf", alternative = "greater"),
  pairwise("mixed", "gap", "k", p.adjust.method = "none"),
  pairwise("mtcars", "mpg", "carb", p.adjust.method = "hommel"),
  pairwise("warpbreaks", "breaks", "tension", paired = TRUE, alternative = "less")
), "tests/marginal_means/pairwise.jsonl")

write_answers(answers, "tests/marginal_means/answers.jsonl")
