# Records R's answers to random calls of each test, for test_tests_against_r.py.
# Run from the repository's root: Rscript tests/classical/record_tests.R [calls of each] [file]
source("tests/recording.R")
suppressMessages({library(car); library(broom)})
given <- commandArgs(TRUE)
each <- if (length(given)) as.integer(given[1]) else 20
path <- if (length(given) > 1) given[2] else "tests/classical/tests.jsonl"
set.seed(2)

one <- function(...) list(...)[[sample(...length(), 1)]]
side <- function() one("two.sided", "two.sided", "less", "greater")
level <- function() one(0.95, 0.9, 0.99, 0.8)
flag <- function() one(TRUE, FALSE)
size <- function() one(sample(2:6, 1), sample(5:12, 1), sample(8:25, 1), sample(45:55, 1))
# Eighths are exact in binary, so that rounding cannot make or break a tie.
draw <- function(n, grain = one(1, 8, 1024, 1024), gaps = runif(1) < 0.15) {
  x <- round(rnorm(n, one(0, 1), one(1, 3)) * grain) / grain
  if (gaps && n > 5) x[sample(n, 2)] <- NA
  x
}
samples <- function(n = size()) one(
  list(x = draw(n)), list(x = draw(n), y = draw(size())), list(x = draw(n), y = draw(size())),
  list(x = draw(n), y = draw(n), paired = TRUE))
grouped <- function(n = size() + 8) list(x = draw(n), g = sample(letters[1:one(2, 3, 4)], n, TRUE))
counts <- function(r = one(2, 2, 3, 4), k = one(2, 2, 3, 5), mean = one(1, 3, 30 / (r * k - 3))) {
  matrix(rpois(r * k, mean * runif(r * k, 0.2, 2)), r)
}
rows <- function() one(NULL, NULL, "z > 3", "a != 'mid'")
by <- function(...) list(formula = one(...), subset = rows())
two <- function() by("y ~ l", "gap ~ l", "log(y) ~ I(k > 3)", "k ~ l")
many <- function() by("y ~ a", "gap ~ b", "k ~ o", "sqrt(z) ~ factor(w)", "y ~ interaction(a, l)")

calls <- list(
  t.test = function() c(one(samples(), samples(), two(), by("gap ~ 1"), list(formula = "Pair(x, gap) ~ 1")), list(
    alternative = side(), mu = one(0, 0.5), var.equal = flag(), conf.level = level())),
  var.test = function() c(one(list(x = draw(size()), y = draw(size())), two()), list(
    ratio = one(1, 2), alternative = side(), conf.level = level())),
  wilcox.test = function() c(one(samples(), samples(), samples(), two()), list(
    alternative = side(), mu = one(0, 0.5), exact = one(NULL, NULL, TRUE, FALSE),
    correct = flag(), conf.int = flag(), conf.level = level())),
  cor.test = function(n = size() + 1, x = draw(n), pair = list(x = x, y = one(0, 1, -1) * x + draw(n))) c(
    one(pair, pair, pair, by("~ x + gap", "~ log(y) + k")), list(
      alternative = side(), method = one("pearson", "kendall", "spearman"),
      exact = one(NULL, NULL, TRUE, FALSE), conf.level = level(), continuity = flag())),
  kruskal.test = function() one(grouped(), many()),
  bartlett.test = function() one(grouped(), many()),
  oneway.test = function() c(one(many(), by("y ~ a + l")), var.equal = flag()),
  leveneTest = function() list(formula = one("y ~ a", "gap ~ b", "k ~ a * l", "log(y) ~ o:l")),
  chisq.test = function(k = one(2, 3, 6)) c(correct = flag(), one(
    list(x = counts()), list(x = counts()), list(x = rpois(k, 9)),
    list(x = rpois(k, 20), p = sample(9, k), rescale.p = TRUE),
    list(x = draw(40, 0.3), y = sample(c("u", "v"), 40, TRUE)))),
  fisher.test = function() one(list(x = counts()), list(
    x = counts(2, 2, one(2, 10, 300)), or = one(1, 1, 2), alternative = side(),
    conf.int = one(TRUE, TRUE, FALSE), conf.level = level())),
  prop.test = function(k = one(1, 1, 2, 2, 4), n = sample(one(9, 200), k), p = one(NULL, round(runif(k, 0.1, 0.9), 2))) c(
    list(x = rbinom(k, n, runif(1)), n = n, p = p, conf.level = level(), correct = flag()),
    if (k == 1 || k == 2 && is.null(p)) list(alternative = side())),
  binom.test = function(n = sample(one(8, 50, 5000), 1), p = one(0.5, 0.25, 0.9, 0, 1)) list(
    x = rbinom(1, n, one(p, 0.4)), n = n, p = p, alternative = side(), conf.level = level()),
  ks.test = function() c(list(alternative = side(), exact = one(NULL, NULL, TRUE, FALSE)), one(
    list(x = draw(size()), y = draw(size())), two(), list(x = draw(size()), y = "pnorm", sd = 2))),
  Box.test = function() list(
    x = draw(size() + 10), lag = one(2, 5), type = one("Box-Pierce", "Ljung-Box"), fitdf = one(0, 1)),
  p.adjust = function(k = one(2, 3, 10)) list(
    p = c(round(runif(k)^3, 3), one(NULL, NA)), method = sample(p.adjust.methods, 1),
    n = one(NULL, 15)))

record <- function(name) {
  arguments <- Filter(Negate(is.null), calls[[name]]())
  spelled <- arguments
  if (!is.null(arguments$formula)) {
    spelled <- c(as.formula(arguments$formula), data = quote(mixed), spelled[names(spelled) != "formula"])
    if (!is.null(arguments$subset)) spelled$subset <- str2lang(arguments$subset)
  }
  warned <- FALSE
  found <- tryCatch(
    withCallingHandlers(do.call(name, spelled), warning = function(w) {
      warned <<- warned || !grepl("coerced to factor", conditionMessage(w))
      invokeRestart("muffleWarning")
    }),
    error = function(e) NULL)
  answer <- list(name = name, arguments = arguments, warned = warned)
  if (is.numeric(found)) answer$values <- found
  if (is.list(found)) {
    if (inherits(found, "htest") && is.null(arguments$formula)) found$data.name <- ""
    if (is.logical(found$p.value)) found$p.value <- found$p.value + 0  # binom.test at p = 0 or 1
    row <- suppressMessages(tidy(found))
    answer$printed <- printed(found)
    answer$tidy <- lapply(row, function(x) if (is.character(x)) trimws(x) else sprintf("%.13g", x + 0))
    if (!is.null(found$stdres)) answer$stdres <- c(found$stdres)
  }
  answer
}
write_answers(lapply(rep(names(calls), each = each), record), path)
