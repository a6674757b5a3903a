"""Links between a model's mean and its linear predictor.

As in R, a mean and its derivative stop just short of the ends of their range, so that no weight
is zero and no logarithm infinite.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from rlinreg.arrays import EPSILON, Floats

Curve = Callable[[Floats], Floats]

_LARGEST_LOGIT = 30.0
_LARGEST_PROBIT = -float(special.ndtri(EPSILON))
_LARGEST_CAUCHIT = 1 / math.tan(math.pi * EPSILON)


class Link(NamedTuple):
    """`forward` takes a mean to the linear predictor, and `derivative` is that of `inverse`."""

    name: str
    forward: Curve
    inverse: Curve
    derivative: Curve


def _same(values: Floats) -> Floats:
    return values


def _floored_exp(eta: Floats) -> Floats:
    return np.maximum(np.exp(eta), EPSILON)


def _odds(eta: Floats) -> Floats:
    if np.abs(eta).max(initial=0) <= _LARGEST_LOGIT:
        return np.exp(eta)
    limit = np.copysign(-math.log(EPSILON), eta)
    return np.exp(np.where(np.abs(eta) > _LARGEST_LOGIT, limit, eta))


def _logistic(eta: Floats) -> Floats:
    odds = _odds(eta)
    return odds / (1 + odds)


def _logistic_density(eta: Floats) -> Floats:
    odds = _odds(eta)
    return odds / np.square(1 + odds)


def _normal(eta: Floats) -> Floats:
    return special.ndtr(np.clip(eta, -_LARGEST_PROBIT, _LARGEST_PROBIT))


def _normal_density(eta: Floats) -> Floats:
    return np.maximum(np.exp(-np.square(eta) / 2) / math.sqrt(2 * math.pi), EPSILON)


@np.errstate(divide="ignore")
def _cauchit(mu: Floats) -> Floats:
    return np.sign(mu - 0.5) / np.tan(math.pi * np.minimum(mu, 1 - mu))


def _cauchy(eta: Floats) -> Floats:
    return np.arctan2(1, -np.clip(eta, -_LARGEST_CAUCHIT, _LARGEST_CAUCHIT)) / math.pi


def _cauchy_density(eta: Floats) -> Floats:
    return np.maximum(1 / (math.pi * (1 + np.square(eta))), EPSILON)


def _cloglog(mu: Floats) -> Floats:
    return np.log(-np.log1p(-mu))


def _gumbel(eta: Floats) -> Floats:
    return np.clip(-np.expm1(-np.exp(np.minimum(eta, 700))), EPSILON, 1 - EPSILON)


def _gumbel_density(eta: Floats) -> Floats:
    capped = np.minimum(eta, 700)
    return np.maximum(np.exp(capped - np.exp(capped)), EPSILON)


def _monomial(multiple: float, exponent: float, values: Floats) -> Floats:
    return multiple * np.asarray(values, dtype=float) ** exponent


def power_link(name: str, exponent: float) -> Link:
    """The link that raises the mean to a power other than 0."""
    root = 1 / exponent
    curves = (1, exponent), (1, root), (root, root - 1)
    return Link(name, *(partial(_monomial, *each) for each in curves))


LINKS = {
    each.name: each
    for each in (
        Link("identity", _same, _same, np.ones_like),
        Link("log", np.log, _floored_exp, _floored_exp),
        Link("logit", special.logit, _logistic, _logistic_density),
        Link("probit", special.ndtri, _normal, _normal_density),
        Link("cauchit", _cauchit, _cauchy, _cauchy_density),
        Link("cloglog", _cloglog, _gumbel, _gumbel_density),
        power_link("sqrt", 0.5),
        power_link("inverse", -1),
        power_link("1/mu^2", -2),
    )
}
