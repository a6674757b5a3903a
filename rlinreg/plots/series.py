"""Several series of estimates and intervals, side by side on one axis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import LimitError
from rlinreg.plots.canvas import ink
from rlinreg.plots.text import write_legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

# Okabe and Ito's colours. With the marks and dashes, they also tell series apart in grey.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8C8C8C")
_MARKERS = "os^Dv"
_DASHES = ("-", "--", "-.", ":")
_MOST_SERIES = 30
# More points than this along a number are drawn as a curve with a band.
_MOST_POINTS = 12


class Series(NamedTuple):
    """The rows of `numbers` are the estimates and the two ends. Those in `hollow` are baselines."""

    name: str
    places: Floats
    numbers: Floats
    hollow: Sequence[int] = ()


def draw_series(
    ax: Axes, series: Sequence[Series], *, upright: bool, joined: bool, on_numbers: bool = False
) -> list[Any]:
    """Returns a legend's keys. The intervals stand `upright`, or else lie along the x axis."""
    if len(series) > _MOST_SERIES:
        raise LimitError(f"{len(series):,} series are past a plot's limit of {_MOST_SERIES}.")
    places = np.unique(np.concatenate([each.places for each in series]))
    is_curve = on_numbers and len(places) > _MOST_POINTS
    has_bars = not is_curve and any(np.isfinite(each.numbers[1]).any() for each in series)
    gap = np.diff(places).min() if len(places) > 1 else 1
    share = 0.03 if on_numbers else 0.08 if joined else 0.2
    apart = gap * min(share, 0.7 / len(series)) * (has_bars or not joined)
    keys = []
    for number, (_, own, (middle, low, high), hollow) in enumerate(series):
        colour = _COLOURS[number % len(_COLOURS)] if len(series) > 1 else ink(ax)
        at = own + apart * (number - (len(series) - 1) / 2)
        if is_curve:
            ax.fill_between(at, low, high, color=colour, alpha=0.15, linewidth=0)
        else:
            (ax.vlines if upright else ax.hlines)(at, low, high, color=colour, linewidth=1.3)
        style: dict[str, Any] = {
            "color": colour,
            "marker": "" if is_curve else _MARKERS[number % len(_MARKERS)],
            "markersize": 5,
            "linestyle": _DASHES[number % len(_DASHES)] if joined else "",
        }
        points = np.array([at, middle] if upright else [middle, at])
        keys += ax.plot(*points, **style)
        if hollow:
            ax.plot(*points[:, hollow], **style, markerfacecolor=ax.get_facecolor())
    return keys


def legend_beside(ax: Axes, keys: Sequence[Any], names: Sequence[str], title: str = "") -> None:
    """Outside the axes, where it can hide no interval."""
    write_legend(ax, keys, names, title, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def label_ratios(axis: Axis) -> None:
    """Plain numbers on a logarithmic axis, at round values that suit its range."""
    from matplotlib import ticker

    low, high = np.log10(axis.get_view_interval())
    decades = high - low
    steps = (1.0,) if decades > 3 else (1.0, 2.0, 5.0)
    narrow = ticker.MaxNLocator(6, steps=[1, 2, 5, 10])
    axis.set_major_locator(narrow if decades < 1 else ticker.LogLocator(subs=steps, numticks=9))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(ticker.NullLocator())
