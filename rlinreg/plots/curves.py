"""Plots of one quantity along a path: a penalty, a power, the epochs or a straight line."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import scipy

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError
from rlinreg.plots.canvas import (
    GREY,
    GUIDE,
    RED,
    add_endless_line,
    add_line_through,
    current_axes,
    ink,
    one_axes,
)
from rlinreg.plots.line_style import styled_line
from rlinreg.plots.text import LITERAL, write_legend
from rlinreg.plots.time_axis import place_on_x_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

MOST_DOTS = 60
MOST_NAMED_TRACES = 10
MOST_TRACES = 100
WIDE_RATIO = 30


def draw_validation_curve(
    lambdas: Floats,
    mean: Floats,
    standard_error: Floats,
    min_lambda: float,
    one_se_lambda: float,
    ax: Axes | None = None,
) -> Axes:
    """Held-out RSS against the ridge penalty, with its error band and the two chosen penalties."""
    ax = one_axes(ax)
    ax.set(title="Cross-validation", ylabel="Held-out RSS")
    lambdas, mean, standard_error = _by_lambda(lambdas, mean, standard_error)
    _scale_lambda_axis(ax, lambdas)
    # An unpenalized fit can be so bad that it would flatten the rest of the curve.
    if len(mean) > 2 and lambdas[0] == 0 and mean[0] > 5 * mean[1:].max():
        ax.plot(
            0,
            0.97,
            "^",
            color=RED,
            transform=ax.get_xaxis_transform(),
            label=f"off the scale at λ = 0: {mean[0]:.3g}",
        )
        lambdas, mean, standard_error = lambdas[1:], mean[1:], standard_error[1:]
    band: dict[str, Any] = {"color": GREY, "alpha": 0.3, "label": "± 1 standard error"}
    low, high = mean - standard_error, mean + standard_error
    if _scale_loss_axis(ax, mean):
        low = low.clip(np.nanmin(mean) / 3)  # A log axis cannot reach zero.
    if len(lambdas) == 1:
        ax.vlines(lambdas, low, high, linewidth=8, **band)
    else:
        ax.fill_between(lambdas, low, high, linewidth=0, **band)
    ax.plot(lambdas, mean, color=RED, marker=_dots(mean))
    for name, value, dashes in (("min", min_lambda, "--"), ("one-SE", one_se_lambda, ":")):
        line: dict[str, Any] = {"color": ink(ax), "ls": dashes, "lw": 1}
        if value <= 2 * lambdas[-1]:
            ax.axvline(value, label=f"{name} λ = {value:.4g}", **line)
        elif np.isfinite(value):  # An axis that reached it would leave the curve no room.
            ax.plot([], [], label=f"{name} λ = {value:.4g}, off the scale", **line)
    ax.legend(loc="best", fontsize="small")
    return ax


def draw_ridge_path(
    lambdas: Floats,
    coefficients: Floats,
    names: Sequence[str],
    ylabel: str,
    ax: Axes | None = None,
) -> Axes:
    """Each column of `coefficients` against the penalty.

    The largest traces are coloured and named, the next are grey, and a band covers any others.
    """
    ax = one_axes(ax)
    ax.set_title("Ridge trace")
    ax.set_ylabel(ylabel, **LITERAL)
    lambdas, coefficients = _by_lambda(lambdas, coefficients)
    _scale_lambda_axis(ax, lambdas)
    ax.axhline(0, **GUIDE)
    by_size = np.argsort(-np.fmax.reduce(np.abs(coefficients)), stable=True)
    named, grey, banded = np.split(by_size, [MOST_NAMED_TRACES, MOST_TRACES])
    named.sort()
    marker = "o" if len(lambdas) == 1 else ""
    keys = ax.plot(lambdas, coefficients[:, named], marker=marker, zorder=3)
    texts = [names[column] for column in named]
    if len(grey):
        keys += ax.plot(lambdas, coefficients[:, grey], color="0.7", lw=0.6, marker=marker)[:1]
        texts.append(f"{len(grey) + len(banded):,} more")
    if len(banded):
        rest = coefficients[:, banded]
        ax.fill_between(lambdas, np.fmin.reduce(rest, 1), np.fmax.reduce(rest, 1), color="0.85")
    if keys:
        write_legend(ax, keys, texts, loc="best", fontsize="small", labelspacing=0.2)
    return ax


def draw_loss(rss_by_epoch: Floats, ax: Axes | None = None) -> Axes:
    """The residual sum of squares after each epoch of training."""
    ax = one_axes(ax)
    ax.set(title="Training loss", xlabel="Epoch", ylabel="RSS")
    rss = np.asarray(rss_by_epoch, dtype=float)
    _scale_loss_axis(ax, rss)
    ax.plot(np.arange(1, len(rss) + 1), rss, marker=_dots(rss))
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    return ax


def draw_boxcox(lambdas: Floats, log_likelihood: Floats, ax: Axes | None = None) -> Axes:
    """The Box-Cox profile likelihood, with its maximum and 95% interval, as MASS draws them."""
    ax = one_axes(ax)
    ax.set(xlabel="λ", ylabel="log-Likelihood")
    lambdas, heights = _refined(*_by_lambda(lambdas, log_likelihood))
    ax.plot(lambdas, heights, color=ink(ax), linewidth=1.2, marker="o" if len(lambdas) == 1 else "")
    if not len(heights):
        return ax
    peak = heights.argmax()
    limit = heights[peak] - scipy.special.chdtri(1, 0.05) / 2
    dotted = GUIDE | {"color": ink(ax)}
    ax.axhline(limit, **dotted)
    ax.text(0.02, limit, "95%", transform=ax.get_yaxis_transform(), va="bottom")
    bottom, _ = ax.set_ylim(ax.get_ylim())
    if 0 < peak < len(heights) - 1:
        ax.vlines(lambdas[peak], bottom, heights[peak], **dotted)
    for before in np.flatnonzero(np.diff(heights > limit)):
        share = (limit - heights[before]) / (heights[before + 1] - heights[before])
        ax.vlines(np.interp(share, [0, 1], lambdas[before : before + 2]), bottom, limit, **dotted)
    return ax


def draw_line(
    intercept: float,
    slope: float,
    ax: Axes | None = None,
    one: datetime | timedelta | None = None,
    logs: str = "",
    /,
    **line_style: Any,
) -> Line2D:
    """R's abline: a line across the current axes, which keep their limits.

    If x is a time, `one` is the duration, or the instant after 1970 began, that x counts as 1.
    `logs` has "x" or "y" if the line is in the log10 of that, as the axis must then be.
    """
    if not np.isfinite([intercept, slope]).all():
        raise RlinregError(f"A line needs a finite intercept and slope, not {intercept}, {slope}.")
    ax = current_axes(ax)
    scales = [ax.get_xscale(), ax.get_yscale()]
    if scales != ["linear", "linear"]:
        if one is not None or scales != ["log" if name in logs else "linear" for name in "xy"]:
            raise RlinregError(
                "A line is straight only on linear axes, or for a fit to the log10() of each "
                "variable that has a log axis. Draw predictions with lines()."
            )
        x = np.array(ax.get_xlim())
        y = intercept + slope * (np.log10(x) if "x" in logs else x)
        ends = zip(x, 10 ** y.clip(-300, 300) if "y" in logs else y, strict=True)
        return styled_line(partial(add_line_through, ax, *ends), ax, line_style)
    if one is not None:
        origin, step = place_on_x_axis(ax, one)
        intercept, slope = intercept - slope * origin / step, slope / step
    return styled_line(partial(add_endless_line, ax, intercept, slope), ax, line_style)


def draw_rule(place: Any, is_upright: bool, ax: Axes | None = None, /, **line_style: Any) -> Line2D:
    """A level or upright line, at a number or a time."""
    is_number = isinstance(place, Real) and not 1e300 < abs(cast(float, place)) != np.inf
    if not (is_number or isinstance(place, date | timedelta | np.datetime64)) or place != place:
        raise checks.refusal("v" if is_upright else "h", "numbers or times", place)
    ax = current_axes(ax)
    rule: Callable[..., Line2D] = ax.axvline if is_upright else ax.axhline
    return styled_line(partial(rule, place), ax, line_style)


def _by_lambda(lambdas: Floats, *columns: Floats) -> list[Floats]:
    """The arrays in order of increasing lambda, each lambda once."""
    _, order = np.unique(lambdas, return_index=True)
    return [np.asarray(values, dtype=float)[order] for values in (lambdas, *columns)]


def _scale_lambda_axis(ax: Axes, lambdas: Floats) -> None:
    """Use a log axis for a grid that bunches at its low end, keeping a place for zero."""
    ax.set_xlabel("λ")
    if np.median(lambdas) - lambdas[0] >= 0.2 * np.ptp(lambdas):
        return
    if lambdas[0] > 0:
        ax.set_xscale("log")
    else:
        decades = np.log10(lambdas[lambdas > 0])
        ax.set_xscale(
            "symlog", linthresh=10 ** np.floor(decades[0]), linscale=max(np.ptp(decades) / 10, 0.5)
        )


def _scale_loss_axis(ax: Axes, losses: Floats) -> bool:
    """Use a log axis if the losses span orders of magnitude, and say whether they do."""
    finite = losses[np.isfinite(losses)]
    wide = bool(len(finite) and 0 < finite.min() < finite.max() / WIDE_RATIO)
    if wide:
        ax.set_yscale("log")
    return wide


def _dots(values: Floats) -> str:
    return "." if len(values) <= MOST_DOTS else ""


def _refined(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A spline through the finite points, so that a coarse grid still gives a sharp interval."""
    from scipy.interpolate import CubicSpline  # Slow to import, and needed nowhere else.

    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    if len(x) < 3:
        return x, y
    fine = np.linspace(x[0], x[-1], 1001)
    return fine, CubicSpline(x, y)(fine)
