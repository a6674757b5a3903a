# Records R's tables of models. Run from the repository's root. Needs stargazer, AER, plm and MASS.
source("tests/recording.R")
suppressMessages({library(stargazer); library(AER); library(plm); library(MASS)})

panel <- read.csv("tests/models/panel/panel.csv")

# Each model: its function, formula, data and further arguments. A family or weights are R text.
models <- list(
  a = list("lm", "mpg ~ wt", "mtcars"),
  b = list("lm", "mpg ~ wt + hp", "mtcars"),
  c3 = list("lm", "mpg ~ qsec + wt * hp + factor(cyl)", "mtcars"),
  d = list("lm", "disp ~ hp", "mtcars"),
  e = list("lm", "mpg ~ am + hp + drat + wt", "mtcars"),
  logged = list("lm", "log(mpg) ~ 0 + disp + hp", "mtcars"),
  mean_only = list("lm", "mpg ~ 1", "mtcars"),
  aliased = list("lm", "mpg ~ wt + I(2 * wt) + hp", "mtcars"),
  big = list("lm", "I(100 * disp) ~ wt + I(1000 * hp)", "mtcars"),
  small = list("lm", "wt ~ I(10 * hp) + I(100 * disp) + I(1000 * qsec)", "mtcars"),
  ozone = list("lm", "Ozone ~ Wind + Temp", "airquality"),
  weighted = list("lm", "y ~ x + a", "mixed", list(weights = "z")),
  logit = list("glm", "am ~ wt", "mtcars", list(family = "binomial")),
  probit = list("glm", "am ~ wt", "mtcars", list(family = 'binomial("probit")')),
  cloglog = list("glm", "am ~ wt", "mtcars", list(family = 'binomial("cloglog")')),
  trials = list("glm", "cbind(k, w) ~ x", "mixed", list(family = "binomial")),
  counts = list("glm", "carb ~ wt + qsec", "mtcars", list(family = "poisson")),
  quasi_counts = list("glm", "carb ~ wt + qsec", "mtcars", list(family = "quasipoisson")),
  quasi_logit = list("glm", "am ~ wt", "mtcars", list(family = "quasibinomial")),
  normal = list("glm", "mpg ~ wt + drat", "mtcars"),
  skewed = list("glm", "mpg ~ wt", "mtcars", list(family = "Gamma")),
  log_skewed = list("glm", "mpg ~ wt", "mtcars", list(family = 'Gamma("log")')),
  spread = list("glm.nb", "breaks ~ wool", "warpbreaks"),
  iv = list("ivreg", "mpg ~ wt + drat | disp + drat", "mtcars"),
  iv2 = list("ivreg", "log(mpg) ~ wt | disp + hp", "mtcars", list(weights = "carb")),
  within = list("plm", "y ~ x + z + size", "panel"),
  two_way = list("plm", "y ~ x + z", "panel", list(effect = "twoways")),
  lagged = list("plm", "y ~ lag(x) + g", "panel"),
  random = list("plm", "y ~ x + z + size", "panel", list(model = "random")),
  pooled = list("plm", "y ~ x + z + size", "panel", list(model = "pooling")),
  changes = list("plm", "y ~ x + z", "panel", list(model = "fd")),
  between = list("plm", "y ~ x + size", "panel", list(model = "between")),
  ols = list("lm", "y ~ x + z + size", "panel")
)
for (name in names(models)) {
  m <- models[[name]]
  more <- if (length(m) > 3) m[[4]] else list()
  is_code <- names(more) %in% c("family", "weights")
  more[is_code] <- lapply(more[is_code], str2lang)
  assign(name, do.call(m[[1]], c(list(as.formula(m[[2]]), data = as.name(m[[3]])), more)))
}
tested <- coeftest(b, vcovHC)

cases <- list()
case <- function(fits, ..., types = "text") {
  fits <- strsplit(fits, " ")[[1]]
  for (type in types) {
    arguments <- list(..., type = type, header = FALSE)
    lines <- capture.output(eval(as.call(c(quote(stargazer), lapply(fits, as.name), arguments))))
    stopifnot(!any(grepl("% Error", lines)))
    cases[[length(cases) + 1]] <<- list(
      fits = I(fits), arguments = arguments, printed = paste(lines, collapse = "\n"))
  }
}
every <- c("text", "latex", "html")
errors <- function(fit) sqrt(diag(vcovHC(fit)))

case("a", types = every)
case("a b d", title = "Cars", column.labels = c("A", "B"), notes = "A note.",
     add.lines = list(c("Controls", "no", "yes"), c("Runs", 1, 2, 3)), types = every)
case("a tested", object.names = TRUE, no.space = TRUE, types = every)
case("a b", single.row = TRUE, ci = TRUE, ci.level = 0.9, dep.var.caption = "Economy", types = every)
case("a d", style = "aer", types = every)
case("a tested", style = "qje", types = every)
case("a tested", style = "aer", omit = "wt", omit.labels = "Weight", add.lines = list(c("x", "y")))
case("a d", float = FALSE, font.size = "small", column.sep.width = "-2pt", types = "latex")
case("a b", float.env = "sidewaystable", label = "tab:a", table.placement = "h", types = "latex")
case("a b", align = TRUE, types = "latex")
case("tested")
case("a b c3 e")
case("e c3 logged a", keep.stat = c("N", "rsq"))
case("mean_only a")
case("aliased ozone", omit.stat = c("f", "ser"))
case("big", digits = 2)
case("small", report = "vc*stp")
case("small", digits = 2, digits.extra = 4)
case("a", digits = 0)
case("a", digits = NA, keep.stat = "n")
case("big", digits = 1, decimal.mark = ",", digit.separator = ".")
case("b", initial.zero = FALSE, omit.table.layout = "n")
case("a b", se = list(unname(errors(a)), unname(errors(b))), report = "vc*stp")
case("a b", se = list(NULL, c(20, 2, 0.02)), t.auto = FALSE, report = "vct*p")
case("a b", se = list(c(20, 3)), p.auto = FALSE)
case("a b", coef = list(c(1, 2), c(0, -0.0004, 1e-6)), p = list(c(0.05, 0.01)), t = list(c(1, 2)),
     report = "vc*tp")
case("a d", ci = c(FALSE, TRUE), ci.separator = "; ", df = FALSE)
case("a", ci.custom = list(unname(confint(a))))
case("c3 e", keep = c("^wt", "Constant"), intercept.bottom = FALSE)
case("c3 e", omit = "factor", order = c("hp", "Constant"), covariate.labels = c("Power", NA, "One"))
case("c3 c3", omit = c("[[:digit:]]", "zzz"), omit.labels = c("Cylinders", "Nothing"),
     omit.yes.no = c("x", "-"))
case("a b d", dep.var.labels = c("Economy", "Size"), model.names = TRUE, model.numbers = FALSE)
case("a b d", multicolumn = FALSE, dep.var.caption = "", keep.stat = "n")
case("a b d", column.labels = c("A label that is wider than both of its columns", "B"),
     column.separate = 2, dep.var.labels.include = FALSE, keep.stat = "n")
case("a b", star.cutoffs = c(0.05, 0.01, 0.001), notes = c("One.", "Two."), notes.align = "l",
     notes.label = "Key")
case("a b", notes = "Only this.", notes.append = FALSE, notes.align = "c")
case("a b", table.layout = "=c#-t-sa-n", column.labels = "A")
case("a b", omit.table.layout = "ld#s")
case("weighted")
case("a logit iv", types = every)
case("logit probit", report = "vc*stp")
case("trials")
case("counts quasi_counts", report = "vc*stp")
case("logit cloglog quasi_logit")
# R's log-likelihood is 1 too low wherever a dispersion is estimated.
case("normal skewed log_skewed", omit.stat = "ll", report = "vc*sp")
case("spread counts", omit.stat = "ll")
case("iv iv2", report = "vc*stp")
case("a iv", se = list(unname(errors(a)), unname(errors(iv))))
case("ols within random", types = every)
case("pooled random between", report = "vc*stp")
case("two_way lagged changes")
case("random")
case("within pooled", se = list(unname(errors(within)), unname(errors(pooled))))
# How a wide cell shares its room among uneven columns.
set.seed(1)
for (i in 1:8) {
  case("a a a a", table.layout = "-an", notes = strrep("n", sample(20:70, 1)), notes.append = FALSE,
       add.lines = list(c("L", strrep("x", sample(16, 4))), c("L", rep("o", 4))))
}

write_answers(c(list(models), cases), "tests/regression_tables/answers.jsonl")
