# Shared by the scripts that record R's answers. Run each from the repository's root.
suppressMessages(library(jsonlite))
options(useFancyQuotes = FALSE, width = 80)
invisible(Sys.setlocale("LC_COLLATE", "C.UTF-8"))
icuSetCollate(locale = "en_US")

# A generated data set with every kind of column. r_answers.py reads it as `mixed`.
mixed <- local({
  set.seed(1)
  n <- 120
  d <- data.frame(
    a = factor(sample(c("lo", "mid", "hi"), n, TRUE), c("lo", "mid", "hi")),
    b = sample(c("control", "Drug A", "drug b", "Placebo"), n, TRUE),
    o = ordered(sample(c("S", "M", "L", "XL"), n, TRUE), c("S", "M", "L", "XL")),
    l = runif(n) > 0.5, x = round(rnorm(n, 5), 2), z = round(runif(n, 1, 9), 2),
    k = sample(8L, n, TRUE), w = sample(0:3, n, TRUE), gap = round(rnorm(n), 2))
  d$gap[sample(n, 12)] <- NA
  d$y <- round(20 + d$x + sqrt(d$z) * as.integer(d$a) + d$l + rnorm(n), 2)
  d
})

# A vector, matrix or table, with its labels.
numbers <- function(x) {
  m <- as.matrix(x)
  list(rows = if (!is.null(rownames(m))) I(trimws(rownames(m))),
       columns = if (!is.null(colnames(m))) I(colnames(m)), values = unname(m * 1))
}

printed <- function(x) paste(capture.output(print(x)), collapse = "\n")

# One JSON object a line, so that a change shows as a small diff.
write_answers <- function(answers, path) {
  as_line <- function(x) toJSON(x, auto_unbox = TRUE, digits = I(13), na = "null", null = "null")
  writeLines(vapply(answers, as_line, ""), path)
}

write.csv(mixed, "tests/mixed.csv")
