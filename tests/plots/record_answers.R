# Records R's answers for the tests beside it. Run it here: Rscript record_answers.R
set.seed(1)

smoothed <- function(x, y) list(x = x, y = y, smooth = lowess(x, y)$y)
noise <- function(n) round(rnorm(n), 3)
skewed <- round(rexp(150)^3, 3)
smooths <- list(
  cars = smoothed(cars$speed, cars$dist),
  skewed = smoothed(skewed, round(rt(150, 1), 3)),
  mostly_tied = smoothed(c(rep(1, 16), 2:5), noise(20)),
  two_groups = smoothed(rep(0:1, 10), noise(20)),
  constant_x = smoothed(rep(3, 9), noise(9)),
  line_with_outlier = smoothed(1:20, replace(2 * (1:20), 7, 90)),
  two = smoothed(1:2, c(5, 3)),
  three = smoothed(c(1, 2, 4), c(5, 3, 9)),
  five = smoothed(noise(5), noise(5))
)

# Too long to store, so the test repeats this recipe.
i <- 1:200000
x <- -log((i * 0.6180339887) %% 1)
large <- approx(lowess(x, sin(x) + tan(i) / 5), xout = seq(0.5, 11, 0.5), ties = mean)

described <- function(fit) list(
  fitted = fitted(fit), residuals = residuals(fit), standardized = rstandard(fit),
  leverage = hatvalues(fit), cooks = cooks.distance(fit), labels = names(fitted(fit)),
  rank = fit$rank
)
fits <- list(
  mtcars = described(lm(mpg ~ wt + hp, mtcars)),
  warpbreaks = described(lm(breaks ~ wool * tension, warpbreaks)),
  leverage_one = described(lm(mpg ~ wt + I(seq_along(wt) == 5), mtcars))
)

profile <- function(lambda) {
  MASS::boxcox(Volume ~ log(Height) + log(Girth), data = trees, lambda = lambda, plotit = FALSE)
}
fine <- profile(seq(-0.5, 0.5, 1e-4))
boxcox <- c(profile(seq(-2, 2, 0.1)), list(
  best = fine$x[which.max(fine$y)],
  interval = range(fine$x[fine$y > max(fine$y) - qchisq(0.95, 1) / 2])
))

jsonlite::write_json(
  list(smooths = smooths, large = large, fits = fits, boxcox = boxcox),
  "answers.json", digits = I(12), na = "null", auto_unbox = TRUE
)
