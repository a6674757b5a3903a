"""Covariances of the coefficients that allow for heteroskedasticity."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import warn
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.generics.dispatch import generic
from rlinreg.generics.extractors import df_residual, nobs
from rlinreg.generics.model import Model
from rlinreg.generics.primitives import WorkingRows, require_tests, solution, working_rows
from rlinreg.inference.distributions import ratio
from rlinreg.inference.estimates import kept_names, vcov
from rlinreg.inference.influence import leverages, measure, slacks
from rlinreg.rows.base import OfFrame, Total
from rlinreg.solver.least_squares import Solution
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
    def of(cls, leverage: OfFrame[Floats], frame: ModelFrame) -> "_Largest":
        return cls(float(leverage(frame).max(initial=0)))

    def merge(self, other: "_Largest") -> "_Largest":
        return max(self, other)


@generic
def vcovHC(fit: Model, type: str = "HC3") -> pd.DataFrame:
    """A heteroskedasticity-consistent covariance matrix: R's `sandwich::vcovHC`.

    `type` is "HC0" (or "HC") to "HC5", "HC4m", or "const" for the ordinary covariance.

    >>> from rlinreg import data, lm, vcovHC
    >>> vcovHC(lm("dist ~ speed", data("cars"))).round(3)
                 (Intercept)  speed
    (Intercept)       35.186 -2.390
    speed             -2.390  0.183
    """
    require_tests(fit)
    kind = checks.choice("type", type, ("const", "HC", "HC0", "HC1", *_DISCOUNTS))
    solved, working, largest = solution(fit), working_rows(fit), 1.0
    if kind == "const" or not len(solved.kept):
        return vcov(fit, complete=False)
    if kind == "HC5":
        largest = fit.rows.reduce(partial(_Largest.of, measure(fit, "leverage"))).leverage
    mean_leverage = solved.model_df / nobs(fit)
    meat = fit.rows.reduce(partial(_meat, working, solved, kind, mean_leverage, largest)).value
    if np.isnan(meat).any():
        warn(f"{kind} is undefined, since a row has leverage 1. Use HC0 or HC1, or drop that row.")
    if kind == "HC1":
        meat *= ratio(nobs(fit), df_residual(fit) or np.nan)
    covariance = solved.covariance_root @ meat @ solved.covariance_root.T
    return pd.DataFrame((covariance + covariance.T) / 2, kept_names(fit), kept_names(fit))


def _meat(
    working: OfFrame[WorkingRows],
    solved: Solution,
    kind: str,
    mean_leverage: float,
    largest: float,
    frame: ModelFrame,
) -> Total:
    """The middle of the sandwich, in the basis in which the design is orthonormal."""
    regressors, residuals = working(frame)
    meat = np.zeros((len(solved.kept), len(solved.kept)))
    for part, basis in regressors.products(solved.zero_filled(solved.leverage_root)):
        scale = residuals[part]
        if kind in _DISCOUNTS:
            leverage = leverages(solved, basis)
            power = _DISCOUNTS[kind](leverage / mean_leverage, largest / mean_leverage)
            scale = scale / slacks(leverage) ** (power / 2)
        basis *= scale[:, None]
        meat += self_product(basis)
    return Total(meat)
