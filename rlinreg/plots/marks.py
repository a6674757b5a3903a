"""Points and spikes, thinned to what the eye can tell apart when there are very many."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.plots.canvas import ink

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_MARKS = 3000
GRID_CELLS = 120


def draw_points(ax: Axes, x: Floats, y: Floats, keep: Integers) -> Floats:
    """Scatter finite points, and return the (x, y) pairs that were drawn.

    A crowd becomes one point for each occupied cell of a fine grid, coloured by the cell's count.
    So a point that stands apart is always drawn, as are the rows in `keep`.
    """
    if len(x) <= MOST_MARKS:
        size = np.interp(len(x), [100, MOST_MARKS], [22, 6])
        ax.scatter(x, y, s=size, facecolors="none", edgecolors=ink(ax), linewidths=0.7)
        return np.column_stack([x, y])
    cells = _bins(x, GRID_CELLS) * GRID_CELLS + _bins(y, GRID_CELLS)
    counts = np.bincount(cells)
    delegates = np.empty(len(counts), dtype=np.intp)
    delegates[cells] = np.arange(len(x))
    rows = np.union1d(delegates[counts > 0], keep)
    rows = rows[np.argsort(counts[cells[rows]])]
    crowding = np.log(counts[cells[rows]])
    ax.scatter(x[rows], y[rows], 14, crowding, cmap="viridis", linewidths=0, rasterized=True)
    return np.column_stack([x[rows], y[rows]])


def draw_spikes(ax: Axes, x: Floats, heights: Floats) -> Floats:
    """Draw a spike at each increasing x, or the tallest of each narrow strip.

    Returns (x, y) pairs along the spikes that were drawn.
    """
    if len(x) > MOST_MARKS:
        strips = _bins(x, MOST_MARKS // 3)
        tallest = np.zeros(strips[-1] + 1)
        np.maximum.at(tallest, strips, heights)
        rows = np.flatnonzero(heights == tallest[strips])
        rows = rows[np.unique(strips[rows], return_index=True)[1]]
        x, heights = x[rows], heights[rows]
    ax.vlines(x, 0, heights, color=ink(ax), linewidth=0.9)
    shares = np.linspace(0, 1, 30)
    return np.column_stack([np.repeat(x, len(shares)), np.outer(heights, shares).ravel()])


def _bins(values: Floats, count: int) -> Integers:
    fractions = (values - values.min()) / (np.ptp(values) or 1)
    return (fractions * (count - 1)).round().astype(np.intp)
