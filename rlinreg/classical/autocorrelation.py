"""R's `acf` and `pacf` of one series."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.classical.samples import name_of, read_numbers
from rlinreg.display.layout import Block, NamedVector, as_labels
from rlinreg.display.markup import Printout
from rlinreg.display.numbers import format_numbers, round_decimals
from rlinreg.errors import DataError
from rlinreg.interface import generics
from rlinreg.interface.dispatch import register
from rlinreg.plots.canvas import BLUE, ink, one_axes
from rlinreg.plots.look import Look
from rlinreg.plots.text import one_line
from rlinreg.porting import public, with_field_hints

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Type = Literal["correlation", "covariance", "partial"]
NaAction = Literal["fail", "pass", "na.fail", "na.pass"]
# The printout's heading, and the plot's label.
_WORDS = {
    "correlation": ("Autocorrelations", "ACF"),
    "covariance": ("Autocovariances", "ACF (cov)"),
    "partial": ("Partial autocorrelations", "Partial ACF"),
}


@with_field_hints
@dataclass(frozen=True, eq=False, repr=False)
class Autocorrelations(Printout):
    """The result of `acf` or `pacf`. The Series `acf` is indexed by the lag."""

    acf: pd.Series
    type: str
    n_used: int
    series: str

    @property
    def lag(self) -> pd.Series:
        return self.acf.index.to_series()

    def _blocks(self) -> list[Block]:
        values = self.acf.tolist()
        if self.type != "covariance":
            values = [round_decimals(each, 3) for each in values]
        heading = f"{_WORDS[self.type][0]} of series '{self.series}', by lag"
        cells = format_numbers(values, 3)
        return ["", heading, "", NamedVector(as_labels(self.acf.index), cells)]


def _lagged_sums(x: Floats, lags: int) -> Floats:
    return np.correlate(np.concatenate([x, np.zeros(lags)]), x)


def _partial(correlations: Floats) -> Floats:
    """The recursion of Durbin and Levinson."""
    partial, weights, variance = np.empty(len(correlations) - 1), np.empty(0), 1.0
    for lag in range(1, len(correlations)):
        last = (correlations[lag] - weights @ correlations[lag - 1 : 0 : -1]) / variance
        partial[lag - 1], variance = last, variance * (1 - last * last)
        weights = np.append(weights - last * weights[::-1], last)
    return partial


@public
def acf(
    x: Any,
    lag_max: int | None = None,
    type: Type = "correlation",
    plot: bool = True,
    na_action: NaAction = "fail",
    demean: bool = True,
    **style: Any,
) -> Autocorrelations:
    """The autocorrelations of a series, and their plot: R's `acf`.

    Args:
        x: One series in order of time, such as a fit's residuals.
        lag_max: The last lag, in rows. By default it is 10 log10(n).
        type: "correlation", "covariance" or "partial".
        plot: Whether to draw them. `plot(result)` does so too, and returns the Axes.
        na_action: "fail" refuses missing values, and "pass" uses the pairs that are present.
        demean: Whether to subtract the mean.
        **style: For the plot: `ax`, `ci` (the level of the band, 0.95), `main`, `xlab`, `ylab`,
            `xlim` and `ylim`.

    Returns:
        A result with R's fields `acf`, `lag`, `type`, `n_used` and `series`.

    >>> from rlinreg import acf, data
    >>> acf(data("faithful")["waiting"], 3, plot=False).acf.round(3).tolist()
    [1.0, -0.539, 0.285, -0.142]
    """
    kind = checks.choice("type", type, get_args(Type))
    passes = checks.choice("na_action", na_action, get_args(NaAction)).endswith("pass")
    values = read_numbers("x", x)
    n, missing = len(values), np.isnan(values)
    if n - missing.sum() < 2:
        raise DataError("x has too few values. It needs two or more that are not missing.")
    if missing.any() and not passes:
        raise DataError('x has missing values. To use the pairs that it has, na_action="pass".')
    first, wanted = int(kind == "partial"), int(10 * math.log10(n)) if lag_max is None else lag_max
    lags = min(checks.count("lag_max", wanted, first, 10**9), n - 1)
    if checks.flag("demean", demean):
        # Taking away one of its values first leaves a constant series exactly zero.
        values = values - values[missing.argmin()]
        values -= values[~missing].mean()
    sums, divisor = _lagged_sums(np.where(missing, 0, values), lags), np.full(lags + 1, float(n))
    if missing.any():
        pairs = _lagged_sums(1.0 - missing, lags)
        divisor = np.where(pairs > 0, pairs + np.arange(lags + 1), np.nan)
    estimates = sums / divisor
    if kind != "covariance":
        if not estimates[0]:
            raise DataError("x is constant, so it has no autocorrelations.")
        estimates = np.clip(estimates / estimates[0], -1, 1)
    with np.errstate(all="ignore"):
        estimates = _partial(estimates) if first else estimates
    series = pd.Series(estimates, pd.RangeIndex(first, lags + 1, name="lag"), name="acf")
    result = Autocorrelations(series, kind, n, name_of(x, "x"))
    if checks.flag("plot", plot):
        _plot(result, **style)
    else:
        Look.read("acf", {key: style[key] for key in style.keys() - {"ax", "ci"}}, acf)
    return result


@public
def pacf(
    x: Any,
    lag_max: int | None = None,
    plot: bool = True,
    na_action: NaAction = "fail",
    **style: Any,
) -> Autocorrelations:
    """The partial autocorrelations of a series, and their plot: R's `pacf`.

    `x`, `lag_max`, `plot`, `na_action` and the plot's keywords are as in `acf`.

    Returns:
        A result like that of `acf`, from lag 1.
    """
    return acf(x, lag_max, "partial", plot, na_action, **style)


@register(generics.plot, Autocorrelations)
def _plot(x: Autocorrelations, ci: float = 0.95, ax: Any = None, **style: Any) -> "Axes":
    look = Look.read("acf", style, acf)
    axes = one_axes(ax)
    axes.vlines(x.acf.index, 0, x.acf, color=ink(axes), linewidth=1.2)
    axes.axhline(0, color=ink(axes), linewidth=0.8)
    if checks.non_negative("ci", ci) and x.type != "covariance":
        band = special.ndtri((1 + checks.proportion("ci", ci)) / 2) / math.sqrt(x.n_used)
        for height in (-band, band):
            axes.axhline(height, color=BLUE, linestyle="--", linewidth=1)
    axes.locator_params("x", integer=True)
    Look(one_line(f"Series {x.series}", 60), "Lag", _WORDS[x.type][1]).apply(axes)
    return look.apply(axes)
