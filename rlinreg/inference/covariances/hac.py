"""Covariances of the coefficients that allow for heteroskedasticity and autocorrelation."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks, limits
from rlinreg.arrays import Floats
from rlinreg.design.specification import INTERCEPT
from rlinreg.errors import DataError, RlinregError, counted
from rlinreg.fitting.extras import with_extras
from rlinreg.frame.evaluate import explained
from rlinreg.frame.panel_index import Dimension
from rlinreg.frame.periods import has_order, positions
from rlinreg.frame.values import CODED, Misuse
from rlinreg.inference.covariances import long_run
from rlinreg.inference.covariances.sandwich import (
    counted_rows,
    df_factor,
    noted,
    sandwich_covariance,
    scores_of,
)
from rlinreg.inference.estimates import kept, over_all_coefficients
from rlinreg.interface.dispatch import generic
from rlinreg.interface.generics import nobs
from rlinreg.interface.hooks import bread_root, design_columns
from rlinreg.interface.model import Model


@generic
def NeweyWest(
    fit: Model,
    lag: int | None = None,
    order_by: Any = None,
    prewhite: int = True,
    adjust: bool = False,
    *,
    verbose: bool = False,
) -> pd.DataFrame:
    """Newey and West's covariance matrix for a time series: R's `sandwich::NeweyWest`.

    Args:
        fit: Any model that has scores.
        lag: The last lag with any weight. By default Newey and West's (1994) rule chooses it.
        order_by: R text or an array that puts the rows in order of time, if they are not.
        prewhite: The order of the autoregression that is first taken out of the scores.
        adjust: Whether to multiply by n / (n - k).
        verbose: Whether to print the lag that is chosen.

    Returns:
        A row and a column for each coefficient that is not aliased.

    >>> from rlinreg import NeweyWest, data, lm
    >>> NeweyWest(lm("Temp ~ Wind", data("airquality")), lag=4, prewhite=False).round(3)
                 (Intercept)   Wind
    (Intercept)        6.883 -0.577
    Wind              -0.577  0.062
    """
    lag = None if lag is None else checks.count("lag", lag, 0, 10**15)
    verbose = checks.flag("verbose", verbose)

    def bartlett_weights(series: Floats) -> Floats:
        chosen = lag
        if chosen is None:
            chosen = long_run.newey_west_lag(series.sum(axis=1), nobs(fit), bool(prewhite))
            if verbose:
                print(f"\nLag truncation parameter chosen: {chosen} ")
        return 1 - np.arange(min(chosen + 1, len(series))) / (chosen + 1)

    return _covariance(fit, "NeweyWest()", bartlett_weights, order_by, prewhite, adjust)


@generic
def vcovHAC(
    fit: Model,
    order_by: Any = None,
    prewhite: int = False,
    weights: Any = None,
    adjust: bool = True,
) -> pd.DataFrame:
    """Andrews's covariance matrix for a time series: R's `sandwich::vcovHAC`.

    `weights` are those of lag 0, 1, 2 and so on. By default they come from the quadratic spectral
    kernel, with Andrews's (1991) bandwidth. `fit`, `order_by`, `prewhite` and `adjust` are as in
    `NeweyWest`.

    Returns:
        A row and a column for each coefficient that is not aliased.

    >>> from rlinreg import data, lm, vcovHAC
    >>> vcovHAC(lm("Temp ~ Wind", data("airquality"))).round(3)
                 (Intercept)   Wind
    (Intercept)        8.806 -0.678
    Wind              -0.678  0.076
    """
    if weights is not None:
        weights = checks.finite_array("weights", weights, "numbers, one for each lag from 0")

    def chosen(series: Floats) -> Floats:
        if weights is not None:
            return weights
        return long_run.quadratic_spectral_weights(long_run.andrews_bandwidth(series), len(series))

    return _covariance(fit, "vcovHAC()", chosen, order_by, prewhite, adjust)


def _covariance(
    fit: Model,
    purpose: str,
    weights: Callable[[Floats], Floats],
    order_by: Any,
    prewhite: Any,
    adjust: bool,
) -> pd.DataFrame:
    """`weights` gives those of the lags, from the scores of the slopes."""
    is_flag = isinstance(prewhite, bool | np.bool_)
    order = checks.count("prewhite", int(prewhite) if is_flag else prewhite, 0, limits.DEGREE)
    factor, scores = df_factor(fit, adjust), _scores_in_order(fit, purpose, order_by)
    count, width = scores.shape
    if not width:
        return sandwich_covariance(fit, np.empty((0, 0)))
    if count - order <= max(order * width, 1):
        way_out = "Pass prewhite=False, or use fewer terms." if order else "Fit more rows."
        raise DataError(
            f"{counted(count, 'row')} cannot show the autocorrelation of "
            f"{counted(width, 'coefficient')}. {way_out}"
        )
    white, recolour = long_run.prewhitened(scores, order)
    # The rules for a bandwidth read the design's own columns, and leave out the intercept's.
    intercepts = np.flatnonzero(fit.design.names == INTERCEPT)
    is_slope = ~np.isin(design_columns(fit)[kept(fit)], intercepts)
    slopes = white @ np.linalg.inv(bread_root(fit))[:, is_slope | (not is_slope.any())]
    meat = long_run.weighted_autocovariances(white, weights(slopes))
    return noted(fit, sandwich_covariance(fit, factor * recolour.T @ meat @ recolour))


def _scores_in_order(fit: Model, purpose: str, order_by: Any) -> Floats:
    """Times `bread_root`."""
    row_scores = scores_of(fit)
    rows, keys = (fit.rows, []) if order_by is None else with_extras(fit, "order_by", order_by)
    if len(keys) > 1:
        raise RlinregError('order_by takes one variable, such as "date" or "I(12 * year + month)".')
    (regressors, residuals), extras = counted_rows(row_scores, rows.whole(purpose))
    scores = regressors.times(over_all_coefficients(fit, bread_root(fit))) * residuals[:, None]
    if not keys:
        return scores
    times = extras[keys[0]]
    if times.kind not in CODED or has_order(times):
        return scores[np.argsort(times.data, kind="stable")]
    time = Dimension.of(times)
    try:
        return scores[np.argsort(positions(time.levels)[time.codes], kind="stable")]
    except Misuse as misuse:
        raise explained(misuse, "order_by") from None
