# Records pls's answers for test_components.py.
source("tests/recording.R")
suppressMessages(library(pls))

case <- function(method, data, formula, ...) {
  table <- get(data)
  fit <- do.call(method, list(as.formula(formula), data = table, ...))
  new <- na.omit(table)[3:12, ]
  errors <- MSEP(fit, "all", newdata = new)
  list(method = method, data = data, formula = formula, options = list(...),
       summary = paste(capture.output(summary(fit)), collapse = "\n"),
       RMSEP = printed(RMSEP(fit)), MSEP = numbers(errors$val[, 1, ]),
       R2 = I(unname(R2(fit, "test", newdata = new)$val[1, 1, ])),
       coef = numbers(coef(fit, 1:2, intercept = TRUE)[, 1, ]),
       predict = numbers(predict(fit, new)[, 1, ]),
       scores = numbers(abs(unclass(predict(fit, new, type = "scores")))),
       loadings = numbers(abs(unclass(loadings(fit)))))
}

write_answers(unlist(lapply(c("pcr", "plsr"), function(method) list(
  case(method, "mtcars", "mpg ~ ."),
  case(method, "mtcars", "mpg ~ .", scale = TRUE, validation = "CV", segment.type = "interleaved"),
  case(method, "mtcars", "mpg ~ .", ncomp = 4, scale = TRUE, validation = "LOO"),
  case(method, "swiss", "Fertility ~ .", validation = "CV", segments = 4, segment.type = "consecutive"),
  case(method, "swiss", "Fertility ~ .", scale = c(1, 2, 3, 4, 5), validation = "LOO"),
  case(method, "swiss", "Fertility ~ .", center = FALSE, scale = TRUE, validation = "LOO"),
  case(method, "mixed", "y ~ 0 + a + x * z + gap", ncomp = 5, scale = TRUE, validation = "LOO"),
  case(method, "longley", "Employed ~ .^2", ncomp = 6, scale = TRUE, validation = "LOO")
)), recursive = FALSE), "tests/models/components/answers.jsonl")
