# Records R's answers for test_against_r.py. Each case has its code in R, and then in Python.
source("tests/recording.R")
suppressMessages({library(nlme); library(lmtest); library(car); library(emmeans)})

# The arguments after the formula and the data.
fits <- list(
  plain = c("mpg ~ wt + factor(cyl)", "mtcars", "method = 'ML'", "method='ML'"),
  serial = c("Employed ~ GNP + Population", "longley", "corAR1(form = ~ Year)", "corAR1(form='~ Year')"),
  gaps = c("Ozone ~ Wind", "airquality", "corAR1(form = ~ Day | Month), na.action = na.omit",
           "corAR1(form='~ Day | Month'), na_action='omit'"),
  known = c("dist ~ 1", "cars", "corAR1(0.3, fixed = TRUE), varExp(form = ~ speed), subset = speed > 5",
            "corAR1(0.3, fixed=True), varExp(form='~ speed'), subset='speed > 5'"),
  both = c("y ~ x * a", "mixed", "corCompSymm(form = ~ 1 | b), varIdent(form = ~ 1 | o)",
           "corCompSymm(form='~ 1 | b'), varIdent(form='~ 1 | o')"),
  nested = c("y ~ x + z", "mixed", "corAR1(form = ~ 1 | a/b), varPower(form = ~ z | l), method = 'ML'",
             "corAR1(form='~ 1 | a/b'), varPower(form='~ z | l'), method='ML'"),
  cells = c("breaks ~ wool * tension", "warpbreaks", "weights = varIdent(form = ~ 1 | wool * tension)",
            "weights=varIdent(form='~ 1 | wool * tension')"),
  fitted = c("dist ~ speed", "cars", "weights = varPower()", "weights=varPower()"),
  fixed = c("dist ~ speed", "cars", "weights = ~ speed", "weights='~ speed'")
)
same <- function(...) setNames(c(...), c(...))
asked <- c(
  same("coef(summary(fit))", "vcov(fit)", "confint(fit)", "anova(fit)", "predict(fit, d)"),
  "c(AIC(fit), BIC(fit), sigma(fit))" = "[AIC(fit), BIC(fit), sigma(fit)]",
  "anova(fit, type = 'marginal')" = "anova(fit, type='marginal')",
  "c(resid(fit, 'pearson'))" = "resid(fit, 'pearson')",
  "normalized(fit)" = "resid(fit, 'normalized')",
  "unclass(coeftest(fit))" = "coeftest(fit)",
  "printed(fit)" = "fit", "printed(summary(fit))" = "summary(fit)",
  "printed(anova(fit))" = "anova(fit) ", "printed(intervals(fit))" = "intervals(fit)"
)
asked["predict(fit, d)"] <- "predict(fit, d).to_numpy()"

# R's are wrong unless each group's rows are together.
normalized <- function(fit) {
  if (is.null(fit$groups)) return(c(resid(fit, "normalized")))
  rows <- names(resid(fit))
  c(resid(update(fit, data = d[rows[order(fit$groups)], ]), "normalized"))[rows]
}

answers <- list()
for (name in names(fits)) {
  case <- fits[[name]]
  d <- get(case[2])
  fit <- eval(str2lang(sprintf("gls(%s, d, %s)", case[1], case[3])))
  values <- lapply(names(asked), function(code) {
    value <- eval(str2lang(code))
    if (is.character(value)) value else numbers(value)
  })
  answers[[name]] <- list(name = name, formula = case[1], data = case[2], arguments = case[4],
                          answers = setNames(values, asked))
}
write_answers(answers, "tests/models/gls/answers.jsonl")
