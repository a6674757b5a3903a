# Records R's answers for test_describing.py and test_distributions.py.
# Run from the repository's root: Rscript tests/classical/record_describing.R
source("tests/recording.R")
options(warn = -1)

kinds <- data.frame(
  n = c(1.5, NA, 300, 41234.5), f = factor(c("a", "bb", NA, "a")), t = c("x", "y", NA, "z"),
  l = c(TRUE, NA, FALSE, TRUE), d = as.Date("2020-01-01") + c(0, 10, NA, 101),
  p = as.POSIXct("2020-01-01", tz = "UTC") + c(0, 1000, NA, 259201),
  s = as.difftime(c(1, 2, NA, 40), units = "secs"), none = NA, gaps = NA_real_,
  far = c(1, Inf, 3, 2), small = c(0.00001234, 0.5, 1000, 2))
many <- data.frame(f = factor(c(letters, "c", "c", "z", NA)), h = factor(rep(1:7, length = 30)))
ozone <- airquality$Ozone
waiting <- faithful$waiting

# Each name is the Python that should give the answer.
answers <- list(
  "summary(iris)" = summary(iris), "summary(airquality)" = summary(airquality),
  "summary(esoph)" = summary(esoph), "summary(mixed)" = summary(mixed),
  "summary(states)" = summary(state.x77), "summary(iris[:0])" = summary(iris[0, ]),
  "summary(trees.to_numpy())" = summary(unname(as.matrix(trees))),
  "summary(kinds)" = summary(kinds), "summary(many)" = summary(many),
  "summary(many, maxsum=3)" = summary(many, maxsum = 3), "summary(many.f)" = summary(many$f),
  "summary(trees, digits=2)" = summary(trees, digits = 2),
  "table(mixed.a)" = table(mixed$a), "table(b=mixed.b)" = table(b = mixed$b),
  "table(mixed.l, mixed.k)" = table(mixed$l, mixed$k),
  "table(mixed[['o', 'b']])" = table(mixed[c("o", "b")]),
  "table(kinds.f, useNA='ifany')" = table(kinds$f, useNA = "ifany"),
  "table(kinds.f, kinds.far, useNA='always')" = table(kinds$f, kinds$far, useNA = "always"),
  "table(mixed.a, mixed.l, dnn=['a long name', 'l'])" =
    table(mixed$a, mixed$l, dnn = c("a long name", "l")),
  "summary(kinds.n * 1e-11)" = summary(kinds$n * 1e-11),
  "table(kinds.f, kinds.l)" = table(kinds$f, kinds$l), "table(kinds.d)" = table(kinds$d),
  "table(iris.Species, iris['Petal.Width'], dnn=['the species', 'w'])" =
    table(iris$Species, iris$Petal.Width, dnn = c("the species", "w")),
  "acf(waiting, plot=False)" = acf(waiting, plot = FALSE),
  "pacf(waiting, plot=False)" = pacf(waiting, plot = FALSE),
  "acf(waiting, 4, 'cov', False, demean=False)" = acf(waiting, 4, "cov", FALSE, demean = FALSE),
  "acf(ozone, plot=False, na_action='pass')" = acf(ozone, plot = FALSE, na.action = na.pass),
  "pacf(ozone, 5, False, 'pass')" = pacf(ozone, 5, FALSE, na.pass))
for (name in names(kinds)) answers[[sprintf("summary(kinds['%s'])", name)]] <- summary(kinds[[name]])
answers <- lapply(answers, printed)

for (f in c("cor", "cov")) for (method in c("pearson", "spearman", "kendall")) {
  for (use in c("everything", "complete", "pairwise")) {
    if (f == "cov" && use == "pairwise" && method != "pearson") next
    answers[[sprintf("%s(airquality, use='%s', method='%s')", f, use, method)]] <-
      numbers(get(f)(airquality, use = use, method = method))
  }
  answers[[sprintf("%s(geysers, method='%s')", f, method)]] <-
    numbers(get(f)(rbind(faithful, faithful / 2), method = method))
}
answers <- c(answers, lapply(list(
  "cor(trees, trees.Height)" = cor(trees, trees$Height),
  "cor(airquality.iloc[:, :2], airquality.iloc[:, 1:], 'pairwise')" =
    cor(airquality[1:2], airquality[-1], "pairwise"),
  "var(airquality, na_rm=True)" = var(airquality, na.rm = TRUE),
  "[sd(ozone), sd(ozone, True), var(ozone, na_rm=True), sd([1]), sd(trees.to_numpy())]" =
    c(sd(ozone), sd(ozone, TRUE), var(ozone, na.rm = TRUE), sd(1), sd(as.matrix(trees))),
  "pacf(waiting, plot=False).acf" = c(pacf(waiting, plot = FALSE)$acf)), numbers))
write_answers(Map(list, call = names(answers), answer = answers), "tests/classical/describing.jsonl")

distributions <- list(
  norm = list(c(1, 2), c(1, 0)), t = list(1, 7.5, 1e6, Inf, c(10, 1.5)),
  f = list(c(2, 29), c(1, 3), c(5, Inf), c(Inf, 4), c(3, 20, 2.5)),
  chisq = list(1, 2, 300, 0, c(4, 3)), binom = list(c(20, 0.3), c(400, 0.1), c(5, 0), c(5, 1)),
  pois = list(1.5, 5000, 0), logis = list(c(1, 2)), exp = list(2), gamma = list(c(3, 2), 0.1),
  beta = list(c(2, 5), c(0.5, 1), c(300, 200), c(2, 3, 4)), unif = list(c(-1, 3)),
  lnorm = list(c(1, 0.5)))
values <- c(-Inf, -50, -1, 0, 0.01, 0.6, 1, 3, 19, 900, 9900, Inf)
chances <- c(0, 1e-300, 1e-20, 0.001, 0.3, 0.5, 0.975, 1)
rows <- list()
record <- function(f, x, parameters, ...) {
  got <- do.call(f, c(list(x), as.list(parameters), list(...)))
  # R's F loses small quantiles, and has no density at infinity.
  kept <- !(f == "qf" & got < 1e-4 & x > 0 & x < 1) & !is.nan(got)
  x <- x[kept]
  got <- got[kept]
  text <- function(x) I(sprintf("%.14g", x))
  rows[[length(rows) + 1]] <<- list(
    f = f, x = text(x), parameters = text(parameters), flags = list(...), answer = text(got))
}
for (name in names(distributions)) for (parameters in distributions[[name]]) {
  # R's non-central distributions hold only about seven decimals.
  central <- length(parameters) <= c(t = 1, f = 2, chisq = 1, beta = 2, 9)[
    match(name, c("t", "f", "chisq", "beta"), 5)]
  x <- if (central) values else c(0.3, 0.9, 3)
  record(paste0("d", name), x, parameters, log = central)
  for (lower in c(TRUE, FALSE)) {
    record(paste0("p", name), x, parameters, lower.tail = lower, log.p = central)
    record(paste0("q", name), chances[if (central) TRUE else 5:7], parameters, lower.tail = lower)
  }
}
write_answers(rows, "tests/classical/distributions.jsonl")
