# Writes R's own copies of the data sets as CSV files. Run from this folder: Rscript export.R
# A double always gets a decimal point, so that a reader can tell it from an integer.
names <- c("airquality", "anscombe", "cars", "ChickWeight", "chickwts", "esoph", "faithful",
           "infert", "InsectSprays", "iris", "LifeCycleSavings", "longley", "mtcars", "PlantGrowth",
           "Puromycin", "sleep", "stackloss", "state.x77", "swiss", "ToothGrowth", "trees",
           "warpbreaks", "women")

with_point <- function(column) {
  text <- as.character(column)
  stopifnot(identical(as.numeric(text), column))
  sub("^(-?[0-9]+)$", "\\1.0", text)
}

for (name in names) {
  frame <- as.data.frame(getExportedValue("datasets", name))
  doubles <- vapply(frame, is.double, NA)
  frame[doubles] <- lapply(frame[doubles], with_point)
  write.csv(frame, paste0(name, ".csv"), quote = FALSE)
}
