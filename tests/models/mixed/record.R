# Record lmerTest's answers. Run it from this folder: Rscript record.R
suppressMessages({library(lmerTest); library(emmeans); library(car); library(jsonlite)})
options(useFancyQuotes = FALSE)

set.seed(1)
n <- 150
d <- data.frame(g = sample(letters[1:15], n, TRUE), h = sample(8, n, TRUE), x = round(rnorm(n, 2), 2),
                a = sample(c("p", "q", "r"), n, TRUE), b = sample(c("u", "v"), n, TRUE),
                w = round(runif(n, 0.5, 2), 2))
at <- as.integer(factor(d$g))
d$y <- round(with(d, x + (a == "q") + 2 * rnorm(15)[at] + x * rnorm(15)[at] + rnorm(8)[h] +
                    x * rnorm(8)[h] + rnorm(30)[at + 15 * (b == "u")] + rnorm(n)), 2)
d$x[3] <- NA

cases <- list(
  list(formula = "y ~ a * b + x + (1 | g)"),
  list(formula = "y ~ a * x + (x | g)", REML = FALSE),
  list(formula = "y ~ x + (x || g)", weights = "w"),
  list(formula = "y ~ a * b + (1 | g)", weights = "w"),
  list(formula = "y ~ a + (0 + x | g)", offset = "x", subset = "h > 1"),
  list(formula = "y ~ x + b + (b | g)"),
  list(formula = "y ~ a + b + (1 | g/b)"),
  list(formula = "y ~ x + (x | h) + (x | g)")
)
tight <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10))
answers <- lapply(cases, function(case) {
  given <- lapply(case, function(each) if (is.character(each)) str2lang(each) else each)
  fit <- eval(as.call(c(quote(lmer), given, data = quote(d), control = quote(tight))))
  effects <- as.data.frame(ranef(fit))
  list(call = lapply(case, unbox), summary = capture.output(summary(fit)), print = capture.output(fit),
       coefficients = coef(summary(fit)), logLik = c(logLik(fit)), fitted = head(fitted(fit)),
       sdcor = as.data.frame(VarCorr(fit))$sdcor, levels = as.character(effects$grp),
       ranef = cbind(effects$condval, effects$condsd),
       anova = lapply(1:3, function(type) as.matrix(anova(fit, type = type))),
       drop1 = as.matrix(drop1(fit)),
       ranova = if (is.null(case$weights) && is.null(case$offset)) ranova(fit)$LRT[-1] else list(),
       # With weights, R's profiles are wrong.
       confint = if (length(fit@theta) < 4 && is.null(case$weights)) suppressMessages(confint(fit)) else list())
})
fit <- lmer(y ~ a + b + (1 | g/b), d, control = tight)
means <- capture.output(pairs(emmeans(fit, "a", lmer.df = "satterthwaite")))
wald <- capture.output(Anova(fit))
fit <- lmer(y ~ x + (x | g), d, control = tight)
styled <- capture.output(print(fit, digits = 2, ranef.comp = "Var"),
                         print(summary(fit), digits = 3, correlation = FALSE),
                         print(VarCorr(fit), comp = c("Variance", "Std.Dev.")))
write_json(list(data = d, cases = answers, means = means, wald = wald, styled = styled),
           "r_answers.json", digits = 9, dataframe = "columns", na = "null")
