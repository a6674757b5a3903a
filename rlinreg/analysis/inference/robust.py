"""Covariances of the coefficients that allow for heteroskedasticity."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.analysis.diagnostics.influence import Influence, leverages, of_influence, slacks
from rlinreg.analysis.distributions import ratio
from rlinreg.analysis.estimates import kept_names, vcov
from rlinreg.arrays import Floats
from rlinreg.design.pieces import predictors
from rlinreg.errors import warn
from rlinreg.model.fit import Fit, require_least_squares
from rlinreg.model.rows import Total
from rlinreg.solver.linear_algebra import self_product

# The power of 1 - leverage that divides a squared residual. It depends on the row's leverage and
# on the largest, each as a multiple of the mean.
_DISCOUNTS: dict[str, Callable[[Floats, float], Any]] = {
    "HC2": lambda relative, largest: 1,
    "HC3": lambda relative, largest: 2,
    "HC4": lambda relative, largest: np.minimum(4, relative),
    "HC4m": lambda relative, largest: np.minimum(1, relative) + np.minimum(1.5, relative),
    "HC5": lambda relative, largest: np.minimum(max(4, 0.7 * largest), relative) / 2,
}


class _Largest(NamedTuple):
    leverage: float

    @classmethod
    def of(cls, influence: Influence) -> "_Largest":
        return cls(float(influence.leverage.max(initial=0)))

    def merge(self, other: "_Largest") -> "_Largest":
        return max(self, other)


def vcovHC(fit: Fit, type: str = "HC3") -> pd.DataFrame:
    """A heteroskedasticity-consistent covariance matrix: R's `sandwich::vcovHC`.

    `type` is "HC0" (or "HC") to "HC5", "HC4m", or "const" for the ordinary covariance.

    >>> from rlinreg import data, lm, vcovHC
    >>> vcovHC(lm("dist ~ speed", data("cars"))).round(3)
                 (Intercept)  speed
    (Intercept)       35.186 -2.390
    speed             -2.390  0.183
    """
    solution = require_least_squares(fit, "vcovHC")
    kind = checks.choice("type", type, ("const", "HC", "HC0", "HC1", *_DISCOUNTS))
    if kind == "const" or not fit.rank:
        return vcov(fit, complete=False)
    largest = fit.rows.reduce(of_influence(fit, _Largest.of)).leverage if kind == "HC5" else 1.0
    meat = fit.rows.reduce(of_influence(fit, partial(_meat, kind, largest))).value
    if np.isnan(meat).any():
        warn(f"{kind} is undefined, since a row has leverage 1. Use HC0 or HC1, or drop that row.")
    if kind == "HC1":
        meat *= ratio(fit.reduced.triangle.observations, fit.df_residual or np.nan)
    covariance = solution.covariance_root @ meat @ solution.covariance_root.T
    return pd.DataFrame((covariance + covariance.T) / 2, kept_names(fit), kept_names(fit))


def _meat(kind: str, largest: float, influence: Influence) -> Total:
    """The middle of the sandwich, in the basis in which the design is orthonormal."""
    solution, scores = influence.solution, influence.residuals
    mean_leverage = solution.model_df / (solution.model_df + influence.df)
    meat = np.zeros((len(solution.kept), len(solution.kept)))
    tall = predictors(influence.design, influence.frame, weighted=True)
    for part, basis in tall.products(solution.zero_filled(solution.leverage_root)):
        scale = scores[part]
        if kind in _DISCOUNTS:
            leverage = leverages(solution, basis)
            power = _DISCOUNTS[kind](leverage / mean_leverage, largest / mean_leverage)
            scale = scale / slacks(leverage) ** (power / 2)
        basis *= scale[:, None]
        meat += self_product(basis)
    return Total(meat)
