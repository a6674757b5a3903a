"""What a family knows of its response: its range, variance, deviance and likelihood."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import digamma, gammaln, polygamma, xlogy

from rlinreg.arrays import Floats, Mask
from rlinreg.models.glm.solver.scoring import Response

# Each row's deviance at its fitted mean, were its response the one given.
Deviances = Callable[[Floats], Floats]


def stirling_error(x: Floats, derivative: int = 0) -> Floats:
    """log Γ(x) less Stirling's formula, or its first or second derivative.

    Differences of log Γ itself keep no digits when counts are huge.
    """
    small, r = np.minimum(x, 100), 1 / x
    if derivative == 0:
        plain = gammaln(small) - (small - 0.5) * np.log(small) + small - math.log(2 * math.pi) / 2
        series = r * (1 / 12 - r * r * (1 / 360 - r * r / 1260))
    elif derivative == 1:
        plain = digamma(small) - np.log(small) + r / 2
        series = -r * r * (1 / 12 - r * r * (1 / 120 - r * r / 252))
    else:
        plain = polygamma(1, small) - r - r * r / 2
        series = r**3 * (1 / 6 - r * r * (1 / 30 - r * r / 42))
    return np.where(x < 100, plain, series)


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
    # The link under which the mean's derivative is the variance.
    canonical_link = "identity"
    # The range of power links under which the log-likelihood is concave. The log link is 0.
    concave_powers = (1, 1)

    def outside(self, y: Floats) -> Mask:
        return (y < self.ends[0]) | (y > self.ends[1])

    def fractions(self, y: Response) -> int:
        """How many rows have a count that is not whole."""
        return 0

    def starting_means(self, y: Response) -> Floats:
        return y.values

    def variance(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    def spread(self, mu: Floats) -> Floats:
        """The variance's root, which is finite even where the variance would overflow."""
        return np.sqrt(self.variance(mu))

    def deviances(self, y: Floats, mu: Floats) -> Floats:
        return np.square(y - mu)

    def likelihood_terms(self, y: Response, deviances: Deviances) -> float:
        return 0.0 if y.weights is None else float(np.log(y.weights).sum()) / 2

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
    concave_powers = (0, 1)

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
        if is_binary(y):
            return -2 * np.log(np.abs(failures - mu))
        return 2 * (_times_log_ratio(y, mu) + _times_log_ratio(failures, 1 - mu))

    def likelihood_terms(self, y: Response, deviances: Deviances) -> float:
        """Without `trials`, the weights count them. As in R, counts are rounded."""
        if y.weights is None and is_binary(y.values):
            return 0.0
        weights = np.ones_like(y.values) if y.weights is None else y.weights
        trials = weights if y.trials is None else y.trials
        n, k = np.rint(trials), np.rint(trials * y.values)
        shares = k / np.maximum(n, 1)
        ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        saturated = ways + xlogy(k, shares) + xlogy(n - k, 1 - shares)
        rounding = deviances(y.values) - n / trials * deviances(shares)
        return float(weights @ (saturated / trials + rounding / 2))


def is_binary(y: Floats) -> bool:
    return bool((y * y == y).all())


class Poisson(_Counts):
    ends = (0, math.inf)
    range_text = "0 or more"
    canonical_link = "log"
    concave_powers = (0, 1)

    def fractions(self, y: Response) -> int:
        return int(np.count_nonzero(_is_fraction(y.values, 1e-7)))

    def starting_means(self, y: Response) -> Floats:
        return y.values + 0.1

    def variance(self, mu: Floats) -> Floats:
        return mu

    def deviances(self, y: Floats, mu: Floats) -> Floats:
        # In terms of the ratio, rounding cancels along with the two terms.
        ratio = y / mu
        return 2 * mu * (ratio * np.log(ratio + (y == 0)) - (ratio - 1))

    def likelihood_terms(self, y: Response, deviances: Deviances) -> float:
        return -math.inf if self.fractions(y) else _saturated_counts(y, math.inf)


def _saturated_counts(y: Response, theta: float) -> float:
    """The log-likelihood when each mean is its count. An infinite theta gives Poisson's."""
    # Counts repeat, and log Γ is slow.
    places, counts = pd.factorize(y.values)
    k = counts + (counts == 0)
    logs = -stirling_error(k) - np.log(2 * math.pi * k) / 2
    if theta < math.inf:
        logs += (
            stirling_error(k + theta) - stirling_error(np.array(theta)) - np.log1p(k / theta) / 2
        )
    return y.total((logs * (counts > 0))[places])


@dataclass(frozen=True)
class NegativeBinomial(_Counts):
    theta: float

    ends = Poisson.ends
    range_text = Poisson.range_text
    canonical_link = ""
    concave_powers = (0, 0)

    def starting_means(self, y: Response) -> Floats:
        return y.values + (y.values == 0) / 6

    def variance(self, mu: Floats) -> Floats:
        return mu + mu * mu / self.theta

    def deviances(self, y: Floats, mu: Floats) -> Floats:
        theta = self.theta
        excess = (mu - y) / (y + theta)
        return 2 * (y * np.log1p(-excess * theta / mu * (y > 0)) + theta * np.log1p(excess))

    def likelihood_terms(self, y: Response, deviances: Deviances) -> float:
        return _saturated_counts(y, self.theta)


class _Positive(Normal):
    ends = (0, math.inf)
    range_text = "above 0"
    canonical_link = ""

    def outside(self, y: Floats) -> Mask:
        return y <= 0

    def likelihood_terms(self, y: Response, deviances: Deviances) -> float:
        return y.total(np.log(y.values))


class Gamma(_Positive):
    concave_powers = (-1, 0)

    def variance(self, mu: Floats) -> Floats:
        return mu * mu

    def deviances(self, y: Floats, mu: Floats) -> Floats:
        ratio = y / mu
        return 2 * (ratio - 1 - np.log(ratio))

    def log_likelihood(self, terms: float, deviance: float, count: int, weight: float) -> float:
        shape = np.divide(weight, deviance)
        return weight * (shape * (np.log(shape) - 1) - gammaln(shape) - 0.5) - terms


class InverseGaussian(_Positive):
    concave_powers = (-2, -1)

    def variance(self, mu: Floats) -> Floats:
        return mu**3

    def spread(self, mu: Floats) -> Floats:
        return mu * np.sqrt(mu)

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
