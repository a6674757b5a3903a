# Records plm's answers for test_against_plm.py. Run it from the repository's root.
source("tests/recording.R")
suppressMessages({library(plm); library(lmtest)})

panel <- local({
  set.seed(2)
  d <- expand.grid(year = 2001:2007, firm = 1:14)[2:1]
  n <- nrow(d)
  own <- rnorm(14)[d$firm]
  d$x <- round(own / 2 + rnorm(n) + 3, 2)
  d$z <- round(runif(n, 1, 9), 2)
  d$size <- round(runif(14, 1, 5), 1)[d$firm]
  d$g <- sample(c("a", "b", "c"), n, TRUE)
  d$y <- round(5 + 2 * d$x - d$z / 3 + 3 * own + 2 * rnorm(7)[d$year - 2000] + rnorm(n), 2)
  d$ragged <- d$year >= 2001 + (d$firm %% 4 == 2) * 2 & d$year <= 2007 - (d$firm %% 3 == 0)
  d$gapped <- d$firm == 1 | runif(n) > 0.15
  d
})
write.csv(panel, "tests/models/panel/panel.csv", row.names = FALSE)

answer <- function(formula, model = "within", effect = "individual", rows = "TRUE") {
  d <- panel[eval(str2lang(rows), panel) & rep(TRUE, nrow(panel)), ]
  fit <- eval(bquote(plm(.(str2lang(formula)), d, model = model, effect = effect)))
  body <- function(x) sub("(?s)Call:.*?\n\n", "", printed(x), perl = TRUE)
  plain <- function(x) numbers(unname(as.numeric(x)))
  found <- list(
    formula = formula, model = model, effect = effect, rows = rows,
    fit = sub("<environment.*?>\n", "", printed(fit), perl = TRUE),
    summary = body(summary(fit)), table = numbers(coef(summary(fit))),
    resid = plain(resid(fit)), predict = plain(predict(fit)), confint = numbers(confint(fit)),
    coeftest = numbers(coeftest(fit)[, , drop = FALSE]))
  if (model != "between") {
    found$robust <- body(summary(fit, vcov = vcovHC))
    kinds <- rbind(
      expand.grid(method = "arellano", type = c("HC0", "sss", "HC1", "HC2", "HC3", "HC4"),
                  cluster = "group", stringsAsFactors = FALSE),
      c("arellano", "sss", "time"), c("white1", "sss", "group"), c("white2", "HC3", "group"),
      c("white2", "sss", "time"))
    found$vcovHC <- lapply(seq_len(nrow(kinds)), function(i) list(
      options = as.list(kinds[i, ]), errors = plain(diag(do.call(vcovHC, c(list(fit), kinds[i, ]))))))
  }
  # R adds to each individual's effect that of its own first period, so they cannot be compared.
  if (model == "within" && (effect != "twoways" || rows == "TRUE")) {
    found$fixef <- numbers(unclass(summary(fixef(fit)))[, , drop = FALSE])
    found$dfirst <- numbers(unclass(summary(fixef(fit, type = "dfirst")))[, , drop = FALSE])
    found$dmean <- plain(fixef(fit, type = "dmean"))
    found$pFtest <- printed(pFtest(fit, plm(as.formula(formula), d, model = "pooling")))
  }
  if (model != "random" && effect != "twoways" && !grepl("year|lag|0 [+]", formula))
    found$phtest <- printed(phtest(fit, plm(as.formula(formula), d, model = "random", effect = effect)))
  found
}

write_answers(list(
  answer("y ~ x + z"),
  answer("y ~ x + z + size + g", rows = "gapped"),
  answer("y ~ x * g + I(2 * x) + year", rows = "ragged"),
  answer("y ~ x + z", effect = "time", rows = "gapped"),
  answer("y ~ x + log(z)", effect = "twoways"),
  answer("y ~ x + z + size", effect = "twoways", rows = "gapped"),
  answer("diff(y) ~ lag(x, 0:1) + lead(z) + lag(g)", rows = "gapped"),
  answer("y ~ x + z + size", "random"),
  answer("y ~ x + z + size", "random", rows = "gapped"),
  answer("y ~ x + year", "random"),
  answer("y ~ x + z", "random", "time", rows = "ragged"),
  answer("y ~ x + z", "random", "twoways"),
  answer("y ~ x + z + size", "pooling", rows = "ragged"),
  answer("y ~ 0 + x + as.numeric(year)", "pooling"),
  answer("y ~ x + z + size", "fd"),
  answer("y ~ 0 + x + z", "fd", rows = "ragged"),
  answer("y ~ x + z + size", "between", rows = "gapped"),
  answer("y ~ x", "between", "time")
), "tests/models/panel/answers.jsonl")

# R's standard errors for this model lack the residual variance, so only the estimates are kept.
uneven <- plm(y ~ x + z, panel[panel$gapped, ], model = "random", effect = "twoways")
write_answers(list(list(coef = numbers(coef(uneven)), variances = numbers(unname(ercomp(uneven)$sigma2)))),
              "tests/models/panel/two_way_random.jsonl")

kinds <- expand.grid(method = c("walhus", "amemiya"), effect = c("individual", "time", "twoways"),
                     formula = c("y ~ x + z + size", "y ~ 0 + x + z"), stringsAsFactors = FALSE)
write_answers(lapply(seq_len(nrow(kinds)), function(i) with(kinds[i, ], {
  fit <- plm(as.formula(formula), panel, model = "random", effect = effect, random.method = method)
  list(method = method, effect = effect, formula = formula,
       summary = sub("(?s)Call:.*?\n\n", "", printed(summary(fit)), perl = TRUE))
})), "tests/models/panel/random_methods.jsonl")
