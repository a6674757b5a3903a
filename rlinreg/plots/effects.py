"""Plots of one term or one variable at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, Integers
from rlinreg.plots.boxes import box_statistics, draw_boxes
from rlinreg.plots.canvas import BLUE, RED, add_endless_line, ink
from rlinreg.plots.lowess import lowess
from rlinreg.plots.marks import MOST_MARKS, draw_points, largest
from rlinreg.plots.point_style import PointStyle
from rlinreg.plots.text import label_points, name_axes, name_levels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ORANGE = "#E69F00"


class TermView(NamedTuple):
    """A term on each fitted row. For a factor, `x` holds codes into its `levels`."""

    name: str
    x: Floats
    levels: Sequence[str]
    effect: Floats
    error: Floats | None
    partial_residuals: Floats | None


def draw_term(
    ax: Axes, term: TermView, label: str, rug: bool, smooth: bool, style: PointStyle
) -> None:
    """R's `termplot`: the term's curve or its levels' steps, within two standard errors."""
    name_axes(ax, term.name, f"Partial for {label}")
    rows = _along(term.x)
    x, effect = term.x[rows], term.effect[rows]
    curves: list[tuple[Floats, dict[str, Any]]] = [(effect, {"color": RED, "linewidth": 1.5})]
    if term.error is not None:
        band = {"color": ORANGE, "linestyle": "--", "linewidth": 1}
        curves += [(effect + side * term.error[rows], band) for side in (-2, 2)]
    for heights, line in curves:
        if term.levels:
            ax.hlines(heights, x - 0.4, x + 0.4, zorder=3, **line)
        else:
            ax.plot(x, heights, **line)
    if term.partial_residuals is not None:
        # The golden ratio spreads a level's points evenly, and the same way every time.
        spread = 0.6 * (np.arange(len(term.x)) * 0.618034 % 1 - 0.5) if term.levels else 0
        draw_points(ax, term.x + spread, term.partial_residuals, style=style)
        if smooth and not term.levels:
            ax.plot(*lowess(term.x, term.partial_residuals), color="darkred", linestyle="--")
    if rug and not term.levels:
        ax.vlines(x, 0, 0.025, color=ink(ax), linewidth=0.6, transform=ax.get_xaxis_transform())
    name_levels(ax.xaxis, term.levels)


def _along(x: Floats) -> Integers:
    """Rows in the order of their distinct x: all of them, or enough to trace a curve."""
    if len(x) <= MOST_MARKS:
        return np.unique(x, return_index=True)[1]
    strips = ((x - x.min()) / (np.ptp(x) or 1) * MOST_MARKS * 4).astype(np.intp)
    delegates = np.full(strips.max() + 1, -1)
    delegates[strips] = np.arange(len(x))
    return delegates[delegates >= 0]


def draw_component(
    ax: Axes, term: TermView, response: str, line: bool, smooth: bool, style: PointStyle
) -> None:
    """car's component-plus-residual plot: a box for each level, or points and curves."""
    name_axes(ax, term.name, f"Component+Residual({response})")
    x, y = term.x, term.partial_residuals
    assert y is not None
    if term.levels:
        places = np.arange(len(term.levels))
        draw_boxes(ax, box_statistics(y, x.astype(np.intp), term.levels), places)
        name_levels(ax.xaxis, term.levels)
        return
    draw_points(ax, x, y, style=style)
    if line and np.ptp(x):
        centred = x - x.mean()
        slope = centred @ y / (centred @ centred)
        add_endless_line(ax, y.mean() - slope * x.mean(), slope, color=BLUE, linestyle="--")
    if smooth:
        ax.plot(*lowess(x, y), color=RED)


def draw_added_variable(
    ax: Axes, points: pd.DataFrame, slope: float, count: int, style: PointStyle
) -> None:
    """Name the `count` points farthest along the x axis, and as many farthest from the line."""
    name_axes(ax, *(f"{name} | others" for name in points.columns))
    x, y = points.to_numpy().T
    named = np.union1d(largest(np.abs(x), count), largest(np.abs(y - slope * x), count))
    ax.margins(0.08)
    drawn = draw_points(ax, x, y, named, style)
    add_endless_line(ax, 0, slope, color=BLUE)
    label_points(ax, np.column_stack([x[named], y[named]]), points.index[named], drawn)
