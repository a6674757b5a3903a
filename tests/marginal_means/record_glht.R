# Record multcomp's answers. Run from the repository's root.
source("tests/recording.R")
suppressMessages({library(multcomp); library(sandwich)})
d <- transform(mixed, b = factor(b), k = factor(k))
one <- aov(weight ~ group, PlantGrowth)
two <- lm(y ~ a + o + x, d)
crossed <- lm(y ~ a * b + x, d)
cells <- lm(y ~ k - 1, d)
counts <- glm(breaks ~ wool + tension, poisson, warpbreaks)

# The Python spelling of a call, if it is not R's own, follows it.
case <- function(r, python = r) {
  h <- suppressWarnings(eval(str2lang(r)))
  set.seed(1)
  fine <- GenzBretz(maxpts = 2e5, abseps = 1e-4)
  tests <- list(holm = adjusted("holm"), univariate = univariate(), Chisq = Chisqtest())
  # R's F test ignores df=.
  if (h$df == df.residual(h$model)) tests$F <- Ftest()
  list(python = python, printed = printed(h), linfct = numbers(h$linfct), vcov = numbers(vcov(h)),
       summaries = lapply(tests, function(test) printed(summary(h, test = test))),
       intervals = printed(confint(h, level = 0.9, calpha = univariate_calpha())),
       p = I(c(summary(h, test = adjusted(algorithm = fine))$test$pvalues)),
       calpha = attr(confint(h)$confint, "calpha"))
}
kinds <- c("Tukey", "Dunnett", "Sequen", "GrandMean", "AVE", "Changepoint", "Williams", "McDermott")
write_answers(c(lapply(sprintf("glht(two, mcp(o = '%s'))", kinds), case), list(
  case("glht(one)"),
  case("glht(one, mcp(group = 'Dunnett'), alternative = 'greater')"),
  case("glht(one, mcp(group = 'Tukey'), rhs = 0.25, df = 5)"),
  case("glht(one, mcp(group = '(trt1+trt2)/2 - ctrl = 0.5'))"),
  case("glht(one, mcp(group = rbind(first = c(-1, 1, 0), both = c(-2, 1, 1))))",
       "glht(one, mcp(group={'first': [-1, 1, 0], 'both': [-2, 1, 1]}))"),
  case("glht(two, c('amid-ahi >= 1', '2*x + o.L >= -2'))", "glht(two, ['amid-ahi >= 1', '2*x + o.L >= -2'])"),
  case("glht(two, mcp(a = 'Tukey'), vcov = sandwich)"),
  case("glht(one, rbind(c(0, 1, -1), c(1, 1, 0)), rhs = c(1, 4.5))", "glht(one, [[0, 1, -1], [1, 1, 0]], rhs=[1, 4.5])"),
  case("glht(crossed, mcp(a = 'Tukey'))"),
  case("glht(crossed, mcp(a = 'Tukey', interaction_average = TRUE))", "glht(crossed, mcp(a='Tukey', interaction_average=True))"),
  case("glht(cells, mcp(k = '`2` - `1` = 1'))"),
  case("glht(counts, mcp(tension = 'Dunnett', wool = 'Tukey'), alternative = 'less')")
)), "tests/marginal_means/glht.jsonl")
