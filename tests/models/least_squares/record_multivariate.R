# Rscript tests/models/least_squares/record_multivariate.R, from the project's root.
library(jsonlite)
options(useFancyQuotes = FALSE)
cars <- transform(mtcars, twice = 2 * wt)
printed <- function(x) paste(capture.output(print(x)), collapse = "\n")
answers <- lapply(
  c("cbind(mpg, power = log(hp)) ~ wt + twice + factor(cyl)", "cbind(mpg, hp, disp) ~ 0 + wt"),
  function(text) {
    fit <- eval(bquote(lm(.(as.formula(text)), data = cars)))
    list(
      formula = text, print = printed(fit), summary = printed(summary(fit)),
      names = rownames(vcov(fit)), vcov = vcov(fit), confint = confint(fit), sigma = sigma(fit)
    )
  }
)
write_json(answers, "tests/models/least_squares/multivariate.json", digits = 13, na = "null",
           auto_unbox = TRUE)
