"""Points and spikes, thinned to what the eye can tell apart when there are very many.

Both take a value for every row of the plot, and leave out those that are not finite.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, Integers
from rlinreg.plots.canvas import ink
from rlinreg.plots.point_style import DOT, PointStyle

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import Collection

    # Draws all the rows in a style, and returns the artist and the rows that it shows.
    Drawing = Callable[[PointStyle], tuple[Collection, Integers]]

MOST_MARKS = 3000
GRID_CELLS = 120
NO_ROWS = np.empty(0, dtype=np.intp)
# By R's number, or the nearest that matplotlib has.
_MARKERS = dict(enumerate("so^+xDvs*Do*sosso^DooosD^v")) | {DOT: "o"}
_SOLID = (3, 4, *range(15, 21), DOT)
_LAST_MARKS = "_rlinreg_last_marks"


def draw_points(ax: Axes, x: Floats, y: Floats, keep: Integers = NO_ROWS) -> Floats:
    """Scatter the points, and return the (x, y) pairs that were drawn.

    A crowd becomes one point of each style for each occupied cell of a fine grid. Unless colours
    are given, they show the cell's count. So a point that stands apart is always drawn, as are
    the rows in `keep`.
    """
    rows = _draw(ax, partial(_points, ax, x, y, keep))
    return np.column_stack([x[rows], y[rows]])


def draw_spikes(ax: Axes, x: Floats, heights: Floats) -> Floats:
    """Draw a spike at each x, or the tallest of each colour in each narrow strip.

    Returns (x, y) pairs along the spikes that were drawn.
    """
    rows, shares = _draw(ax, partial(_spikes, ax, x, heights)), np.linspace(0, 1, 30)
    along = np.outer(heights[rows], shares).ravel()
    return np.column_stack([np.repeat(x[rows], len(shares)), along])


def restyle_marks(ax: Axes, style: PointStyle) -> None:
    """Draw the last points or spikes again in a style, on which the thinning depends."""
    artist, drawing = vars(ax).pop(_LAST_MARKS, (None, None))
    if artist and any(each is not None for each in style):
        artist.remove()
        drawing(style)


def _draw(ax: Axes, drawing: Drawing) -> Integers:
    artist, rows = drawing(PointStyle())
    vars(ax)[_LAST_MARKS] = artist, drawing
    return rows


def _points(
    ax: Axes, x: Floats, y: Floats, keep: Integers, style: PointStyle
) -> tuple[Collection, Integers]:
    from matplotlib import colormaps

    rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if len(rows) <= MOST_MARKS:
        size = float(np.interp(len(rows), [100, MOST_MARKS], [22, 6]))
        return _scatter(ax, x[rows], y[rows], size, style.take(rows), is_crowd=False), rows
    cells = np.zeros(len(x), dtype=np.intp)
    cells[rows] = _bins(x[rows], GRID_CELLS) * GRID_CELLS + _bins(y[rows], GRID_CELLS)
    counts = np.bincount(cells[rows])
    kinds = pd.Index(cells[rows] + GRID_CELLS**2 * style.take(rows).groups(len(rows)))
    shown = np.union1d(rows[~kinds.duplicated()], keep)
    if style.colours is None:
        shown = shown[np.argsort(counts[cells[shown]])]
        crowding = np.log(counts[cells[shown]])
        shares = (crowding - crowding.min()) / (np.ptp(crowding) or 1)
        style = style.take(shown)._replace(colours=colormaps["viridis"](shares))
    else:
        # The rarest styles go on top, where the others cannot hide them.
        style = style.take(shown)
        groups = style.groups(len(shown))
        order = np.argsort(-np.bincount(groups)[groups], stable=True)
        shown, style = shown[order], style.take(order)
    return _scatter(ax, x[shown], y[shown], 9, style, is_crowd=True), shown


def _scatter(
    ax: Axes, x: Floats, y: Floats, size: float, style: PointStyle, is_crowd: bool
) -> Collection:
    from matplotlib.colors import to_rgba_array
    from matplotlib.markers import MarkerStyle

    edges = to_rgba_array(ink(ax)) if style.colours is None else style.colours
    sizes = size * (1 if style.scales is None else style.scales**2)
    faces = edges if is_crowd else "none"
    if style.symbols is not None:
        sizes = sizes * np.select([style.symbols == DOT, style.symbols == 20], [0.1, 0.5], 1)
        faces = edges * np.where(np.isin(style.symbols, _SOLID)[:, None], 1, [1, 1, 1, 0])
    points = ax.scatter(x, y, sizes, linewidths=0.7, rasterized=is_crowd)
    points.set(facecolor=faces, edgecolor=edges)
    if style.symbols is not None:
        markers = {pch: MarkerStyle(_MARKERS[pch]) for pch in set(style.symbols)}
        paths = {pch: m.get_path().transformed(m.get_transform()) for pch, m in markers.items()}
        points.set_paths([paths[pch] for pch in style.symbols])
    return points


def _spikes(ax: Axes, x: Floats, heights: Floats, style: PointStyle) -> tuple[Collection, Integers]:
    rows = np.flatnonzero(np.isfinite(heights))
    if len(rows) > MOST_MARKS:
        groups = PointStyle(style.colours).take(rows).groups(len(rows))
        strips = _bins(x[rows], MOST_MARKS // 3) + MOST_MARKS * groups
        rows = pd.Series(heights[rows], rows).groupby(strips).idxmax().to_numpy()
        # The shorter go in front.
        rows = rows[np.argsort(-heights[rows])]
    colours = ink(ax) if style.colours is None else style.colours[rows].tolist()
    return ax.vlines(x[rows], 0, heights[rows], colors=colours, linewidth=0.9), rows


def _bins(values: Floats, count: int) -> Integers:
    fractions = (values - values.min()) / (np.ptp(values) or 1)
    return (fractions * (count - 1)).round().astype(np.intp)
