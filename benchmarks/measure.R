# Times one R contender for measure.py. Arguments: folder, seconds, threads.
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
answer <- as.double(unlist(run()))

times <- numeric()
while (length(times) < 3 || sum(times) < as.numeric(arguments[2])) {
  start <- as.numeric(Sys.time())
  run()
  times <- c(times, as.numeric(Sys.time()) - start)
}
before <- gc(reset = TRUE)["Vcells", "used"]
invisible(run())
bytes <- 8 * (gc()["Vcells", "max used"] - before)
writeBin(c(median(times), bytes, answer), file.path(folder, "result"))
