"""Links between a model's mean and its linear predictor.

A probability is the nearest float that lies strictly between 0 and 1, so that its logarithms are
finite. Near 1 that loses its complement, so no likelihood is computed from it.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from rlinreg.arrays import Floats

Curve = Callable[[Floats], Floats]

_SMALLEST, _LARGEST = math.nextafter(0, 1), math.nextafter(1, 0)
# The exponential of more than this would overflow.
_LARGEST_EXPONENT = 709.0


class Link(NamedTuple):
    """`forward` takes a mean to the linear predictor, and `derivative` is that of `inverse`.

    `exponent` is the power of the mean that the link takes, or 0 if it is not a power. Where
    probabilities soon round to 1, `complement` gives 1 less the mean, with all its digits.
    """

    name: str
    forward: Curve
    inverse: Curve
    derivative: Curve
    exponent: float = 0
    complement: Curve | None = None

    @property
    def turns_at_zero(self) -> bool:
        """Whether the mean turns back, or has a pole, where the linear predictor is 0."""
        return self.exponent not in (0, 1)


def _same(values: Floats) -> Floats:
    return values


@np.errstate(over="ignore")
def _exp(eta: Floats) -> Floats:
    return np.exp(eta)


def _inside(probabilities: Floats) -> Floats:
    return np.minimum(np.maximum(probabilities, _SMALLEST), _LARGEST)


def _mirrored(curve: Curve, eta: Floats) -> Floats:
    return curve(-eta)


@np.errstate(divide="ignore", invalid="ignore")
def _logit(mu: Floats) -> Floats:
    """SciPy's takes twice as long."""
    return np.log(np.divide(mu, 1 - mu))


def _logistic(eta: Floats) -> Floats:
    odds = np.exp(np.minimum(eta, _LARGEST_EXPONENT))
    return _inside(odds / (1 + odds))


def _logistic_density(eta: Floats) -> Floats:
    odds = np.exp(-np.abs(eta))
    return odds / np.square(1 + odds)


def _normal(eta: Floats) -> Floats:
    return _inside(special.ndtr(eta))


def _normal_density(eta: Floats) -> Floats:
    return np.exp(-np.square(eta) / 2) / math.sqrt(2 * math.pi)


@np.errstate(divide="ignore")
def _cauchit(mu: Floats) -> Floats:
    return np.sign(mu - 0.5) / np.tan(math.pi * np.minimum(mu, 1 - mu))


def _cauchy(eta: Floats) -> Floats:
    return _inside(np.arctan2(1, -eta) / math.pi)


def _cauchy_density(eta: Floats) -> Floats:
    return 1 / (math.pi * (1 + np.square(eta)))


def _cloglog(mu: Floats) -> Floats:
    return np.log(-np.log1p(-mu))


def _gumbel(eta: Floats) -> Floats:
    return _inside(-np.expm1(-_exp(eta)))


def _gumbel_complement(eta: Floats) -> Floats:
    return _inside(np.exp(-_exp(eta)))


def _gumbel_density(eta: Floats) -> Floats:
    capped = np.minimum(eta, _LARGEST_EXPONENT)
    return np.exp(capped - np.exp(capped))


@np.errstate(divide="ignore", invalid="ignore")
def _monomial(multiple: float, exponent: float, values: Floats) -> Floats:
    return multiple * np.asarray(values, dtype=float) ** exponent


def power_link(name: str, exponent: float) -> Link:
    """The link that raises the mean to a power other than 0."""
    root = 1 / exponent
    forward, inverse = partial(_monomial, 1, exponent), partial(_monomial, 1, root)
    return Link(name, forward, inverse, partial(_monomial, root, root - 1), exponent)


LINKS = {
    each.name: each
    for each in (
        Link("identity", _same, _same, np.ones_like, 1),
        Link("log", np.log, _exp, _exp),
        Link("logit", _logit, _logistic, _logistic_density, 0, partial(_mirrored, _logistic)),
        Link("probit", special.ndtri, _normal, _normal_density, 0, partial(_mirrored, _normal)),
        Link("cauchit", _cauchit, _cauchy, _cauchy_density),
        Link("cloglog", _cloglog, _gumbel, _gumbel_density, 0, _gumbel_complement),
        power_link("sqrt", 0.5),
        power_link("inverse", -1),
        power_link("1/mu^2", -2),
    )
}
