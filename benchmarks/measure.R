# Times one R contender for measure.py. Arguments: folder, seconds, threads, set-up code, timed code.
arguments <- commandArgs(TRUE)
folder <- arguments[1]
threads <- as.integer(arguments[3])

columns <- readLines(file.path(folder, "names"))
path <- file.path(folder, "numbers")
d <- as.data.frame(matrix(readBin(path, "double", file.size(path) / 8), ncol = length(columns),
                          dimnames = list(NULL, columns)))
for (file in list.files(folder, "[.]text$"))
  d[[sub("[.]text$", "", file)]] <- readLines(file.path(folder, file))

invisible(suppressMessages(eval(str2expression(arguments[4]))))
run <- eval(str2lang(paste("function() {", arguments[5], "}")))
writeBin(as.double(unlist(run())), file.path(folder, "answer"))

times <- numeric()
while (length(times) < 3 || sum(times) < as.numeric(arguments[2])) {
  start <- as.numeric(Sys.time())
  run()
  times <- c(times, as.numeric(Sys.time()) - start)
}
before <- gc(reset = TRUE)["Vcells", "used"]
invisible(run())
cat(sprintf('{"seconds": %g, "bytes": %g}', median(times), 8 * (gc()["Vcells", "max used"] - before)))
