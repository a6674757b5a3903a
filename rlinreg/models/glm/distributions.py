"""What a family knows of its response: its range, variance, deviance and likelihood."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, xlogy

from rlinreg.arrays import Floats, Mask
from rlinreg.models.glm.solver.scoring import Response


def _times_log_ratio(y: Floats, mu: Floats) -> Floats:
    """y log(y / mu), which is 0 where y is."""
    return y * np.log((y + (y == 0)) / mu)


def _is_fraction(counts: Floats, slack: float) -> Mask:
    return np.abs(counts - np.rint(counts)) > slack


class Normal:
    """The simplest distribution, whose parts the others replace.

    Means lie strictly between the `ends`. A log-likelihood is found from the `likelihood_terms`,
    which add up over any parts of the rows.
    """

    ends = (-math.inf, math.inf)
    range_text = "numbers"
    # The link under which the mean's derivative is the variance, if that saves work.
    canonical_link = ""

    def outside(self, y: Floats) -> Mask:
        return (y < self.ends[0]) | (y > self.ends[1])

    def fractions(self, y: Response) -> int:
        """How many rows have a count that is not whole."""
        return 0

    def starting_means(self, y: Response) -> Floats:
        return y.values

    def variance(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    def deviances(self, y: Floats, mu: Floats) -> Floats:
        return np.square(y - mu)

    def likelihood_terms(self, y: Response, mu: Floats) -> float:
        return 0.0 if y.weights is None else float(np.log(y.weights[y.weights > 0]).sum()) / 2

    def log_likelihood(self, terms: float, deviance: float, count: int, weight: float) -> float:
        """As in R, a dispersion is here the mean deviance."""
        return terms - count * (np.log(2 * math.pi * deviance / count) + 1) / 2


class _Counts(Normal):
    def log_likelihood(self, terms: float, deviance: float, count: int, weight: float) -> float:
        return terms - deviance / 2


class Binomial(_Counts):
    ends = (0, 1)
    range_text = (
        "from 0 to 1. For counts, write cbind(successes, failures), and for other codes, compare "
        "with the one for success, as in I(y == 2)"
    )
    canonical_link = "logit"

    def fractions(self, y: Response) -> int:
        trials = y.weights if y.trials is None else y.trials
        successes = y.values if trials is None else y.values * trials
        return int(np.count_nonzero(_is_fraction(successes, 1e-3)))

    def starting_means(self, y: Response) -> Floats:
        trials = y.weights if y.trials is None else y.trials
        return (y.values + 0.5) / 2 if trials is None else (trials * y.values + 0.5) / (trials + 1)

    def variance(self, mu: Floats) -> Floats:
        return mu * (1 - mu)

    def deviances(self, y: Floats, mu: Floats) -> Floats:
        failures = 1 - y
        if _is_binary(y):
            return -2 * np.log(np.abs(failures - mu))
        return 2 * (_times_log_ratio(y, mu) + _times_log_ratio(failures, 1 - mu))

    def likelihood_terms(self, y: Response, mu: Floats) -> float:
        """Without `trials`, the weights count them. As in R, counts are rounded."""
        if y.weights is None and _is_binary(y.values):
            return 0.0
        weights = np.ones_like(mu) if y.weights is None else y.weights
        trials = weights if y.trials is None else y.trials
        n, k = np.rint(trials), np.rint(trials * y.values)
        ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        logs = ways + k * np.log(mu) + (n - k) * np.log1p(-mu)
        repeats = weights / np.where(trials > 0, trials, 1)
        return float((repeats * logs).sum()) + y.total(self.deviances(y.values, mu)) / 2


def _is_binary(y: Floats) -> bool:
    return bool((y * y == y).all())


class Poisson(_Counts):
    ends = (0, math.inf)
    range_text = "0 or more"
    canonical_link = "log"

    def fractions(self, y: Response) -> int:
        return int(np.count_nonzero(_is_fraction(y.values, 1e-7)))

    def starting_means(self, y: Response) -> Floats:
        return y.values + 0.1

    def variance(self, mu: Floats) -> Floats:
        return mu

    def deviances(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (_times_log_ratio(y, mu) - (y - mu))

    def likelihood_terms(self, y: Response, mu: Floats) -> float:
        counts = y.values
        if self.fractions(y):
            return -math.inf
        return y.total(xlogy(counts, counts) - counts - gammaln(counts + 1))


@dataclass(frozen=True)
class NegativeBinomial(_Counts):
    theta: float

    ends = Poisson.ends
    range_text = Poisson.range_text

    def starting_means(self, y: Response) -> Floats:
        return y.values + (y.values == 0) / 6

    def variance(self, mu: Floats) -> Floats:
        return mu + mu * mu / self.theta

    def deviances(self, y: Floats, mu: Floats) -> Floats:
        excess = (y + self.theta) * np.log1p((y - mu) / (mu + self.theta))
        return 2 * (_times_log_ratio(y, mu) - excess)

    def likelihood_terms(self, y: Response, mu: Floats) -> float:
        counts, theta = y.values, self.theta
        ways = gammaln(counts + theta) - gammaln(theta) - gammaln(counts + 1)
        chances = xlogy(counts, counts / (counts + theta)) - theta * np.log1p(counts / theta)
        return y.total(ways + chances)


class _Positive(Normal):
    ends = (0, math.inf)
    range_text = "above 0"

    def outside(self, y: Floats) -> Mask:
        return y <= 0

    def likelihood_terms(self, y: Response, mu: Floats) -> float:
        return y.total(np.log(y.values))


class Gamma(_Positive):
    def variance(self, mu: Floats) -> Floats:
        return mu * mu

    def deviances(self, y: Floats, mu: Floats) -> Floats:
        return 2 * ((y - mu) / mu - np.log(y / mu))

    def log_likelihood(self, terms: float, deviance: float, count: int, weight: float) -> float:
        shape = np.divide(weight, deviance)
        return weight * (shape * (np.log(shape) - 1) - gammaln(shape) - 0.5) - terms


class InverseGaussian(_Positive):
    def variance(self, mu: Floats) -> Floats:
        return mu**3

    def deviances(self, y: Floats, mu: Floats) -> Floats:
        return np.square((y - mu) / mu) / y

    def log_likelihood(self, terms: float, deviance: float, count: int, weight: float) -> float:
        return -(weight * (np.log(2 * math.pi * deviance / weight) + 1) + 3 * terms) / 2


class _QuasiBinomial(Binomial):
    def starting_means(self, y: Response) -> Floats:
        return np.clip(y.values, 0.001, 0.999)


class _QuasiPoisson(Poisson):
    def starting_means(self, y: Response) -> Floats:
        return y.values + 0.1 * (y.values == 0)


class _QuasiGamma(Gamma):
    """It takes zeros, at which the deviance is infinite but for a constant that is left out."""

    range_text = Poisson.range_text

    def outside(self, y: Floats) -> Mask:
        return y < 0

    def starting_means(self, y: Response) -> Floats:
        return y.values + 0.1 * (y.values == 0)

    def deviances(self, y: Floats, mu: Floats) -> Floats:
        return 2 * ((y - mu) / mu - np.log((y + (y == 0)) / mu))


BY_VARIANCE = {
    "constant": Normal(),
    "mu(1-mu)": _QuasiBinomial(),
    "mu": _QuasiPoisson(),
    "mu^2": _QuasiGamma(),
    "mu^3": InverseGaussian(),
}
