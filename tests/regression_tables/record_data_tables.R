# Record R's tables of data:  Rscript tests/regression_tables/record_data_tables.R
suppressMessages(library(stargazer))
d <- mtcars[, c("mpg", "cyl", "hp", "wt")]
d$mpg[2] <- NA
d$kind <- factor(d$cyl)
d$heavy <- d$wt > 3
d$large <- d$hp * 10
cases <- list()
case <- function(rows, ...) {
  printed <- capture.output(stargazer(head(d, rows), type = "text", ...))
  cases[[length(cases) + 1]] <<- list(
    rows = rows, arguments = c(list(type = "text"), list(...)), printed = paste(printed, collapse = "\n")
  )
}
case(32)
case(32, median = TRUE, iqr = TRUE, digits = 1, title = "Cars", notes = "From 1974")
case(6, iqr = TRUE, flip = TRUE, covariate.labels = c("Mileage", "Cylinders"))
case(32, summary.stat = c("max", "n", "mean"), keep = c("mpg", "wt"))
case(32, omit.summary.stat = "sd", nobs = FALSE, omit = "hp", style = "aer")
case(32, mean.sd = FALSE, style = "qje")
case(32, min.max = FALSE, digits = 2)
case(3, summary = FALSE)
case(3, summary = FALSE, covariate.labels = c("Car", "Mileage"))
case(3, summary = FALSE, rownames = FALSE, covariate.labels = "Mileage")
lines <- vapply(cases, jsonlite::toJSON, "", auto_unbox = TRUE)
writeLines(lines, "tests/regression_tables/data_tables.jsonl")
