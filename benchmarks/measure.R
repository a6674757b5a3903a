# Times one R contender for measure.py. Arguments: folder, seconds, threads, the seconds of a slow call.
arguments <- commandArgs(TRUE)
folder <- arguments[1]
threads <- as.integer(arguments[3])

columns <- readLines(file.path(folder, "names"))
path <- file.path(folder, "numbers")
d <- as.data.frame(matrix(readBin(path, "double", file.size(path) / 8), ncol = length(columns),
                          dimnames = list(NULL, columns)))
for (file in list.files(folder, "[.]text$"))
  d[[sub("[.]text$", "", file)]] <- readLines(file.path(folder, file))

source(file.path(folder, "setup.R"))
source(file.path(folder, "timed.R"))
timed <- function() {
  start <- as.numeric(Sys.time())
  result <<- run()
  as.numeric(Sys.time()) - start
}
first <- timed()
answer <- as.double(unlist(result))
result <- NULL

before <- gc(reset = TRUE)["Vcells", "used"]
times <- timed()
bytes <- 8 * (gc()["Vcells", "max used"] - before)
fewest <- if (first < as.numeric(arguments[4])) 3 else 1
while (length(times) < fewest || sum(times) < as.numeric(arguments[2])) times <- c(times, timed())
writeBin(c(median(times), first, bytes, answer), file.path(folder, "result"))
