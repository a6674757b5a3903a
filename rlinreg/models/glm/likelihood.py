"""A family's deviance and its derivatives, as functions of the linear predictor."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import erfcx, log_ndtr, xlogy

from rlinreg.arrays import EPSILON, Floats
from rlinreg.models.glm.distributions import Binomial, is_binary
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.solver.scoring import Observations, Response, Working

# Beyond this, a deviance under an exponential link is a straight line, or else astronomical.
_FAR = 300.0
_LEAST_HAZARD = math.exp(-_FAR)
# A step's working residuals are held within this, since larger ones would swamp it in rounding.
_LARGEST_RESIDUAL = 1e10


class Terms(NamedTuple):
    """Each row's deviance, score and expected information, before its prior weight."""

    deviances: Floats
    scores: Floats
    information: Floats


def _logit(y: Floats, eta: Floats) -> Terms:
    odds = np.exp(eta)
    q = 1 / (1 + odds)
    p = odds * q
    successes, failures = y * q, (1 - y) * p
    if is_binary(y):
        deviances = -2 * np.log(y * p + (q - successes))
    else:
        deviances = _binomial_deviances(y, np.log(p), np.log(q))
    return Terms(deviances, successes - failures, p * q)


def _probit(y: Floats, eta: Floats) -> Terms:
    rising, falling = (math.sqrt(2 / math.pi) / erfcx(way * eta / math.sqrt(2)) for way in (-1, 1))
    return _from_hazards(y, log_ndtr(eta), log_ndtr(-eta), rising, falling)


def _cloglog(y: Floats, eta: Floats) -> Terms:
    rate = np.exp(eta)
    return _from_hazards(y, np.log(-np.expm1(-rate)), -rate, rate / np.expm1(rate), rate)


def _from_hazards(
    y: Floats, log_p: Floats, log_q: Floats, rising: Floats, falling: Floats
) -> Terms:
    """`rising` is the slope of log p, and `falling` that of -log q, where q is 1 - p."""
    # The information stays above 0, so that the score over it is still the working residual.
    falling = np.maximum(falling, _LEAST_HAZARD)
    rising = np.maximum(rising, _LEAST_HAZARD / np.maximum(falling, 1))
    scores = y * rising - (1 - y) * falling
    return Terms(_binomial_deviances(y, log_p, log_q), scores, rising * falling)


def _binomial_deviances(y: Floats, log_p: Floats, log_q: Floats) -> Floats:
    saturated = 0 if is_binary(y) else xlogy(y, y) + xlogy(1 - y, 1 - y)
    return 2 * (saturated - y * log_p - (1 - y) * log_q)


# The links whose probabilities round to 1 while their complements still count.
_BINOMIAL = {"logit": _logit, "probit": _probit, "cloglog": _cloglog}


@dataclass(frozen=True)
class Likelihood:
    """The exact deviance, whose steps use the expected information."""

    family: Family

    def terms(self, y: Floats, eta: Floats) -> Terms:
        if self.family.link in ("log", "logit", "cloglog") and np.abs(eta).max(initial=0) > _FAR:
            near = np.clip(eta, -_FAR, _FAR)
            deviances, scores, information = self._terms(y, near)
            return Terms(deviances - 2 * scores * (eta - near), scores, information)
        return self._terms(y, eta)

    def _terms(self, y: Floats, eta: Floats) -> Terms:
        link, distribution = self.family.link_functions, self.family.distribution
        if isinstance(distribution, Binomial) and link.name in _BINOMIAL:
            return _BINOMIAL[link.name](y, eta)
        mu = link.inverse(eta)
        deviances = self._deviances_in_range(y, eta, mu)
        if self.family.is_canonical:
            return Terms(deviances, y - mu, distribution.variance(mu))
        spread = distribution.spread(mu)
        slopes = link.derivative(eta) / spread
        return Terms(deviances, (y - mu) / spread * slopes, slopes * slopes)

    def _deviances_in_range(self, y: Floats, eta: Floats, mu: Floats) -> Floats:
        """NaN where a mean is out of its range."""
        family = self.family
        deviances = family.distribution.deviances(y, mu)
        if family.is_canonical:
            return deviances
        lowest, highest = family.distribution.ends
        is_valid = (lowest < mu) & (mu < highest) & np.isfinite(eta)
        if family.link_functions.turns_at_zero and family.link != "inverse":
            is_valid &= eta > 0
        return np.where(is_valid, deviances, np.nan)

    def starting_predictor(self, y: Response) -> Floats:
        return self.family.link_functions.forward(self.family.distribution.starting_means(y))

    def deviances(self, eta: Floats, y: Floats) -> Floats:
        return self.terms(y, eta).deviances

    def deviance(self, y: Response, eta: Floats) -> float:
        return y.total(self.deviances(eta, y.values))

    def predictor(self, rows: Observations, coefficients: Floats | None) -> Floats:
        """With no coefficients, the one from which a fit starts."""
        return (
            self.starting_predictor(rows.y)
            if coefficients is None
            else rows.predictor(coefficients)
        )

    @np.errstate(all="ignore")
    def terms_at(self, rows: Observations, coefficients: Floats | None) -> Terms:
        return self.terms(rows.y.values, self.predictor(rows, coefficients))

    def weights(self, rows: Observations, coefficients: Floats | None) -> Floats:
        """The working weights: each row's expected information times its prior weight."""
        return rows.y.weighted(self.terms_at(rows, coefficients).information)

    def working(self, y: Response, eta: Floats) -> Working:
        return self.step(y, self.terms(y.values, eta))

    def step(self, y: Response, terms: Terms) -> Working:
        """A row's weight may be raised, but its product with the residual is still the score."""
        deviances, scores, weights = terms
        if not self.family.is_power:
            weights = np.maximum(weights, np.abs(scores) / _LARGEST_RESIDUAL + 1e-300)
        return _working(y, deviances, weights, scores / weights)

    def sides(self, y: Response) -> Floats:
        """The way in which each row's linear predictor could run off to fit it exactly, or 0."""
        (lowest, highest), (down, up) = self.family.ends, self.family.end_sides
        # Past its pole, the inverse link has negative means too.
        is_low = y.values == lowest if self.family.link == "inverse" else y.values <= lowest
        return down * is_low + up * (y.values >= highest)


def _working(y: Response, deviances: Floats, weights: Floats, residuals: Floats) -> Working:
    weights = y.weighted(weights)
    return (
        y.total(deviances) if math.isfinite(weights @ residuals) else math.nan,
        weights,
        residuals,
    )


@dataclass(frozen=True)
class Observed(Likelihood):
    """Steps use the observed information, which a badly fitted row can take far above the expected.

    Least squares needs positive weights, so it is never taken as less than a share of the expected.
    A response at one of the family's `edges` is moved inwards by the `barrier`. That adds a
    multiple of the logarithm of its mean's distance from the edge, as interior-point methods do.
    """

    barrier: float = 0.0

    def terms(self, y: Floats, eta: Floats) -> Terms:
        if self.barrier and math.inf in self.family.edges:
            deviances, scores, information = super().terms(y, eta)
            deviances -= 2 * self.barrier * np.log(eta * y)
            return Terms(deviances, scores + self.barrier / eta, information)
        for edge in self.family.edges if self.barrier else ():
            y = np.where(y == edge, abs(edge - self.barrier), y)
        return super().terms(y, eta)

    def working(self, y: Response, eta: Floats) -> Working:
        family, terms = self.family, self.terms(y.values, eta)
        if family.is_canonical:
            return self.step(y, terms)
        room = np.abs(eta) if family.is_power else np.ones_like(eta)
        for edge in family.edges:
            room = np.minimum(room, np.abs(eta - family.linkfun(edge)))
        nudge = 1e-5 * room
        observed = (self.terms(y.values, eta - nudge).scores - terms.scores) / nudge
        return self.step(y, terms._replace(information=np.fmax(observed, terms.information / 100)))


class Clipped(Likelihood):
    """R's version, in which a mean and its derivative stay 2.2e-16 from the ends of their range."""

    def _means(self, eta: Floats) -> Floats:
        family = self.family
        if family.link == "logit":
            if np.abs(eta).max(initial=0) > 30:
                eta = np.where(np.abs(eta) > 30, np.copysign(math.log(EPSILON), eta), eta)
            odds = np.exp(eta)
            return odds / (1 + odds)
        mu = family.link_functions.inverse(eta)
        if family.is_power:
            return mu
        return np.clip(mu, EPSILON, math.inf if family.link == "log" else 1 - EPSILON)

    def deviance(self, y: Response, eta: Floats) -> float:
        return y.total(self._deviances_in_range(y.values, eta, self._means(eta)))

    def working(self, y: Response, eta: Floats) -> Working:
        family, mu = self.family, self._means(eta)
        slopes = weights = family.distribution.variance(mu)
        if not family.is_canonical:
            slopes = family.link_functions.derivative(eta)
            slopes = slopes if family.is_power else np.maximum(slopes, EPSILON)
            weights = slopes * slopes / weights
        deviances = self._deviances_in_range(y.values, eta, mu)
        return _working(y, deviances, weights, (y.values - mu) / slopes)


def overshoots(sides: Floats, moves: Floats, residuals: Floats) -> Floats:
    """The share of its working residual by which a step moves each row that has a side."""
    return np.where(sides != 0, moves / residuals, 0)


class Totals(NamedTuple):
    """Sums over the rows at a fit's last two sets of coefficients.

    `deviance` is R's, from clipped means. `pearson` is needed only where the dispersion is
    estimated. `terms` are those of the likelihood, and `overshoot` bounds the rows' `overshoots`.
    """

    deviance: float = 0.0
    exact_deviance: float = 0.0
    pearson: float = 0.0
    terms: float = 0.0
    overshoot: float = 0.0

    @classmethod
    @np.errstate(all="ignore")
    def of(
        cls, family: Family, previous: Floats | None, final: Floats, rows: Observations
    ) -> "Totals":
        total, exact = cls(), Likelihood(family)
        for _, y, both in rows.blocks(np.array([final if previous is None else previous, final]).T):
            before, eta = np.ascontiguousarray(both.T)
            if previous is None:
                before = exact.starting_predictor(y)
            now, pearson, terms = exact.terms(y.values, eta), 0.0, 0.0
            # Under a canonical link, no row that has a side has a working residual below 1.
            shares = np.abs(eta - before)
            if shares.max(initial=0) >= 0.5 or not (
                family.is_canonical and family.has_unit_dispersion
            ):
                _, scores, weights = exact.terms(y.values, before)
                shares = overshoots(exact.sides(y), eta - before, scores / weights)
                pearson = y.total((np.sqrt(weights) * now.scores / now.information) ** 2)
            clipped = deviance = y.total(now.deviances)
            if not family.is_canonical or np.abs(eta).max(initial=0) > 10:
                clipped = Clipped(family).deviance(y, eta)
            if family.has_likelihood:
                terms = family.distribution.likelihood_terms(y, partial(exact.deviances, eta))
            total = total.merge(cls(clipped, deviance, pearson, terms, shares.max(initial=0)))
        return total

    def merge(self, other: "Totals") -> "Totals":
        sums = (one + two for one, two in zip(self[:-1], other[:-1], strict=True))
        return Totals._make([*sums, max(self.overshoot, other.overshoot)])
