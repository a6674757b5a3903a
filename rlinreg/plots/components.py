"""The errors, coefficients and predictions of a regression on components."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.plots.canvas import GUIDE, add_endless_line, ink, one_axes
from rlinreg.plots.line_style import draw_styled
from rlinreg.plots.look import Look
from rlinreg.plots.marks import draw_points
from rlinreg.plots.point_style import RowSet, is_several
from rlinreg.plots.text import LITERAL, one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The title, and the labels of x and y.
Words = tuple[str, str, str]
_MOST_NAMED_COLUMNS, _MOST_NAMED_LINES = 30, 10
_LEGEND_PLACES = {"best": "best"} | {
    (level + side) or "center": f"{y} {x}" if level or side else "center"
    for level, y in (("top", "upper"), ("", "center"), ("bottom", "lower"))
    for side, x in (("left", "left"), ("", "center"), ("right", "right"))
}


def draw_errors(errors: pd.DataFrame, words: Words, style: dict[str, Any], ax: Any) -> Axes:
    """A line for each column, against the counts of components in the index."""
    ax = _lines(errors, words, style, ax)
    ax.locator_params(axis="x", integer=True)
    return ax


def draw_coefficients(table: pd.DataFrame, words: Words, style: dict[str, Any], ax: Any) -> Axes:
    """A line for each column, along the rows, which are named if there is room."""
    places = np.arange(1, len(table) + 1)
    ax = _lines(table.set_axis(places), words, style, ax)
    ax.axhline(0, **GUIDE)
    if len(table) <= _MOST_NAMED_COLUMNS:
        ax.set_xticks(places, [*map(one_line, table.index)], rotation=90, size="small", **LITERAL)
    return ax


def draw_predictions(
    measured: Floats,
    predicted: Floats,
    rows: Sequence[RowSet],
    words: Words,
    style: dict[str, Any],
    ax: Any,
) -> Axes:
    ax, style = Look(*words).apply(one_axes(ax)), dict(style)
    has_line = checks.flag("line", style.pop("line", True))
    if (aspect := style.pop("asp", None)) is not None:
        ax.set_aspect(checks.positive("asp", aspect))
    # One colour may come with matplotlib's keywords for markers.
    if style.keys() & {"pch", "cex"} or is_several(style.get("col")):
        look = Look.read("plot", style, lambda: None, rows)
        draw_points(ax, measured, predicted, style=look.points)
        look.apply(ax)
    else:
        dots = {"linestyle": "none", "marker": "o", "markerfacecolor": "none", "color": ink(ax)}
        draw_styled(ax, measured, predicted, dots, style)
    if has_line:
        add_endless_line(ax, 0, 1, **GUIDE)
    return ax


def _lines(table: pd.DataFrame, words: Words, style: dict[str, Any], ax: Any) -> Axes:
    ax, style = Look(*words).apply(one_axes(ax)), dict(style)
    place = checks.choice("legendpos", style.pop("legendpos", "best"), _LEGEND_PLACES)
    for (name, values), dashes in zip(table.items(), cycle(["-", "--", ":", "-."])):
        line = {"label": name, "linestyle": dashes, "marker": "o" if len(table) == 1 else ""}
        draw_styled(ax, table.index, values.to_numpy(), line, style)
    if 1 < table.shape[1] <= _MOST_NAMED_LINES:
        ax.legend(loc=_LEGEND_PLACES[place], fontsize="small")
    return ax
