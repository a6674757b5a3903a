"""Covariances that allow for heteroskedasticity, and the parts that every sandwich shares."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any, Literal, get_args, overload

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import warn
from rlinreg.frame.learning import Moments
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.values import Value
from rlinreg.inference.estimates import kept, kept_names, over_all_coefficients, vcov
from rlinreg.interface.dispatch import generic
from rlinreg.interface.generics import df_residual, nobs
from rlinreg.interface.hooks import Scores, bread_root, estfun, leverages, sandwich_notes
from rlinreg.interface.model import Model, remembered
from rlinreg.linalg.dense import squared_norms
from rlinreg.rows.base import OfFrame, Total

HCType = Literal["const", "HC", "HC0", "HC1", "HC2", "HC3", "HC4", "HC4m", "HC5"]

_ROUNDING = 1e-13
# The power of 1 - leverage that divides a squared residual. It depends on the row's leverage and
# on the largest, each as a multiple of the mean.
_DISCOUNTS: dict[str, Callable[[Floats, float], Any]] = {
    "HC2": lambda relative, largest: 1,
    "HC3": lambda relative, largest: 2,
    "HC4": lambda relative, largest: np.minimum(4, relative),
    "HC4m": lambda relative, largest: np.minimum(1, relative) + np.minimum(1.5, relative),
    "HC5": lambda relative, largest: np.minimum(max(4, 0.7 * largest), relative) / 2,
}


@overload
def vcovHC(fit: Model, type: HCType = "HC3") -> pd.DataFrame: ...
@overload
def vcovHC(
    fit: Model,
    method: Literal["arellano", "white1", "white2"] = "arellano",
    type: Literal["HC0", "HC1", "HC2", "HC3", "HC4", "sss"] = "HC0",
    cluster: Literal["group", "time"] = "group",
) -> pd.DataFrame: ...
@generic  # type: ignore[misc]  # The second overload is that of the method for plm.
def vcovHC(fit: Model, type: HCType = "HC3") -> pd.DataFrame:
    """A heteroskedasticity-consistent covariance matrix: R's `sandwich::vcovHC`.

    Args:
        fit: Any model that has scores.
        type: "HC0" (or "HC") to "HC5", "HC4m", or "const" for the ordinary covariance. For `plm` it
            comes after the `method`, and is "HC0", the default, to "HC4", or "sss".

    Other Parameters:
        method (str): For `plm`: "arellano", "white1" or "white2".
        cluster (str): For `plm`: "group" or "time".

    Returns:
        A row and a column for each coefficient that is not aliased.

    >>> from rlinreg import data, lm, vcovHC
    >>> vcovHC(lm("dist ~ speed", data("cars"))).round(3)
                 (Intercept)  speed
    (Intercept)       35.186 -2.390
    speed             -2.390  0.183
    """
    scores_of(fit)
    kind = checks.choice("type", type, get_args(HCType))
    if kind == "const":
        return noted(fit, vcov(fit, complete=False))
    meat = df_factor(fit, kind == "HC1") * independent_meat(fit, kind)
    return noted(fit, sandwich_covariance(fit, meat), uses_leverage=kind in _DISCOUNTS)


@generic
def sandwich(fit: Model, *, adjust: bool = False) -> pd.DataFrame:
    """White's covariance matrix, which is HC0: R's `sandwich::sandwich`.

    Args:
        fit: Any model that has scores.
        adjust: Whether to multiply by n / (n - k), as HC1 does.

    Returns:
        A row and a column for each coefficient that is not aliased.

    >>> from rlinreg import data, lm, sandwich
    >>> sandwich(lm("dist ~ speed", data("cars"))).round(3)
                 (Intercept)  speed
    (Intercept)       30.712 -2.074
    speed             -2.074  0.159
    """
    meat = independent_meat(fit, "HC0") * df_factor(fit, adjust)
    return noted(fit, sandwich_covariance(fit, meat))


def scores_of(fit: Model) -> OfFrame[Scores]:
    """Those of a model for which a sandwich holds."""
    bread_root(fit)
    return estfun(fit)


def counted_rows(row_scores: OfFrame[Scores], frame: ModelFrame) -> tuple[Scores, dict[str, Value]]:
    """The scores and the frame's extras, without the rows of zero weight."""
    found = row_scores(frame)
    if frame.weights is None or frame.weights.all():
        return found, frame.extras
    rows = np.flatnonzero(frame.weights)
    extras = {name: value.take(rows) for name, value in frame.extras.items()}
    return Scores(found.regressors.take(rows), found.residuals[rows]), extras


def noted(
    fit: Model, covariance: pd.DataFrame, *notes: str, uses_leverage: bool = False
) -> pd.DataFrame:
    """A robust covariance, which tells the printouts that use it how R's would differ."""
    notes += tuple(sandwich_notes(fit, uses_leverage))
    if nobs(fit) < fit.tally.kept:
        notes += ("Rows of zero weight do not count in the covariance. In R they do.",)
    if notes:
        covariance.attrs["notes"] = notes
    return covariance


def has_unequal_weights(fit: Model) -> bool:
    """Where the rows are not in memory, any weights are taken to be."""
    if "weights" not in fit.call.per_row:
        return False
    weights = fit.rows.if_in_memory(attrgetter("weights"))
    return weights is None or bool(weights.min() < weights.max())


def df_factor(fit: Model, adjust: bool) -> float:
    return nobs(fit) / (df_residual(fit) or np.nan) if checks.flag("adjust", adjust) else 1.0


def sandwich_covariance(fit: Model, meat: Floats) -> pd.DataFrame:
    """The covariance, from the meat of the scores times `bread_root`, which are well scaled."""
    root = bread_root(fit)
    covariance = root @ meat @ root.T
    # A variance can be exactly 0, as for a cluster's own dummy. Rounding must not make it negative.
    variances = covariance.diagonal()
    rounding = _ROUNDING * np.abs(meat).max(initial=0) * squared_norms(root)
    np.fill_diagonal(covariance, np.where(variances > -rounding, np.abs(variances), variances))
    return pd.DataFrame((covariance + covariance.T) / 2, kept_names(fit), kept_names(fit))


def independent_meat(fit: Model, kind: str) -> Floats:
    """The meat for rows that are independent, with the discount for leverage of that kind."""
    scores, rank, discount = scores_of(fit), len(kept(fit)), None
    if not rank:
        return np.empty((0, 0))
    if kind in _DISCOUNTS:
        leverage, largest = remembered(leverages, fit), 1.0
        if kind == "HC5":
            largest = fit.rows.reduce(partial(_moments, leverage)).highest
        discount = partial(_divisors, leverage, kind, rank / nobs(fit), largest)
    root = over_all_coefficients(fit, bread_root(fit))
    meat = fit.rows.reduce(partial(_meat, scores, root, discount)).value
    if np.isnan(meat).any():
        warn(
            f"{kind} is undefined, since a row has leverage 1 or more. Use HC0 or HC1, or drop "
            "that row."
        )
    return meat


def _moments(leverage: OfFrame[Floats], frame: ModelFrame) -> Moments:
    return Moments.of(Value(leverage(frame)))


@np.errstate(invalid="ignore")
def _divisors(
    hat: OfFrame[Floats], kind: str, mean: float, largest: float, frame: ModelFrame
) -> Floats:
    leverage = hat(frame)
    power = _DISCOUNTS[kind](leverage / mean, largest / mean)
    return np.where(leverage == 1, np.nan, 1 - leverage) ** (power / 2)


def _meat(
    scores: OfFrame[Scores], root: Floats, discount: OfFrame[Floats] | None, frame: ModelFrame
) -> Total:
    regressors, residuals = scores(frame)
    if discount:
        residuals = residuals / discount(frame)
    meat = np.zeros((root.shape[1], root.shape[1]))
    for part, basis in regressors.products(root):
        basis *= residuals[part, None]
        meat += basis.T @ basis
    return Total(meat)
