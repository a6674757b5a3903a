"""Points and spikes, thinned to what the eye can tell apart when there are very many.

Both take a value for every row of the plot, and leave out those that are not finite.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, Integers
from rlinreg.plots.canvas import ink
from rlinreg.plots.point_style import DOT, NO_STYLE, UNSEEN, PointStyle, symbol_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.path import Path

MOST_MARKS = 3000
GRID_CELLS = 120
NO_ROWS = np.empty(0, dtype=np.intp)
# By R's number, or the nearest that matplotlib has.
_MARKERS = dict(enumerate("so^+xDvs*Do*sosso^DooosD^v")) | {DOT: "o", UNSEEN: ""}
_SOLID = (3, 4, *range(15, 21))
_FILLED = range(21, 26)


def draw_points(
    ax: Axes, x: Floats, y: Floats, keep: Integers = NO_ROWS, style: PointStyle = NO_STYLE
) -> Floats:
    """Scatter the points, and return the (x, y) pairs that were drawn.

    A crowd becomes one point of each style for each occupied cell of a fine grid. Unless colours
    are given, they show the cell's count. So a point that stands apart is always drawn, as are
    the rows in `keep`.
    """
    from matplotlib import colormaps

    rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    size, shades = float(np.interp(len(rows), [100, MOST_MARKS], [22, 6])), None
    if is_crowd := len(rows) > MOST_MARKS:
        size, cells = 9, np.zeros(len(x), dtype=np.intp)
        cells[rows] = _bins(ax.xaxis, x[rows]) * (GRID_CELLS + 2) + _bins(ax.yaxis, y[rows])
        counts, looks = np.bincount(cells[rows]), style.looks_of(rows)
        repeated = pd.Index(cells[rows] + len(counts) * looks).duplicated()
        rows = np.union1d(rows[~repeated], keep)
        if style.colours is None:
            rows = rows[np.argsort(counts[cells[rows]])]
            crowding = np.log(counts[cells[rows]])
            shades = colormaps["viridis"]((crowding - crowding.min()) / (np.ptp(crowding) or 1))
        else:
            # The rarest styles go on top, where the others cannot hide them.
            rows = rows[np.argsort(-np.bincount(looks)[style.looks_of(rows)], stable=True)]
    if len(rows):
        _scatter(ax, x[rows], y[rows], size, style, style.looks_of(rows), shades, is_crowd)
    return np.column_stack([x[rows], y[rows]])


def draw_spikes(
    ax: Axes, x: Floats, heights: Floats, style: PointStyle = NO_STYLE, linewidth: float = 0.9
) -> Floats:
    """Draw a spike at each x, or the longest of each style and sign in each narrow strip.

    Returns (x, y) pairs along the spikes that were drawn.
    """
    rows = np.flatnonzero(np.isfinite(x) & np.isfinite(heights))
    if len(rows) > MOST_MARKS:
        kinds = 2 * style.looks_of(rows) + (heights[rows] < 0)
        strips = _bins(ax.xaxis, x[rows], MOST_MARKS // 3) + MOST_MARKS * kinds
        rows = pd.Series(np.abs(heights[rows]), rows).groupby(strips).idxmax().to_numpy()
        # The shorter go in front.
        rows = rows[np.argsort(-np.abs(heights[rows]))]
    colours = ink(ax) if style.colours is None else style.colours[style.looks_of(rows)].tolist()
    ax.vlines(x[rows], 0, heights[rows], colors=colours, linewidth=linewidth)
    shares = np.linspace(0, 1, 30)
    along = np.outer(heights[rows], shares).ravel()
    return np.column_stack([np.repeat(x[rows], len(shares)), along])


def largest(values: Floats, count: int) -> Integers:
    """The rows with the largest values that are not NaN, largest first; the earlier wins a tie."""
    rows = np.flatnonzero(~np.isnan(values))
    if count < len(rows):
        rows = rows[values[rows] >= np.partition(values[rows], -count - 1)[-count - 1]]
    return rows[np.argsort(-values[rows], stable=True)[:count]]


def plotting_positions(count: int) -> Floats:
    """The probabilities of a Q-Q plot's points, as R's `ppoints` documents them."""
    shift = 3 / 8 if count <= 10 else 1 / 2
    return (np.arange(1, count + 1) - shift) / (count + 1 - 2 * shift)


def row_positions(values: Floats) -> Floats:
    """Each value's plotting position, or NaN if it is missing."""
    rows = np.argsort(values, stable=True)[: np.count_nonzero(~np.isnan(values))]
    positions = np.full(len(values), np.nan)
    positions[rows] = plotting_positions(len(rows))
    return positions


def _scatter(
    ax: Axes,
    x: Floats,
    y: Floats,
    size: float,
    style: PointStyle,
    looks: Integers,
    shades: Floats | None,
    is_crowd: bool,
) -> None:
    from matplotlib.colors import to_rgba_array

    edges = to_rgba_array(ink(ax)) if shades is None else shades
    edges = edges if style.colours is None else style.colours[looks]
    sizes = size * (1 if style.scales is None else style.scales[looks] ** 2)
    faces = edges if is_crowd else "none"
    if style.symbols is not None:
        symbols = style.symbols[looks].astype(int)
        sizes = sizes * np.select([symbols == DOT, symbols == 20, symbols > 25], [0.1, 0.5, 2], 1)
        is_solid = np.isin(symbols, _SOLID) | (symbols > 25)
        faces = edges * np.where(is_solid[:, None], 1, [1, 1, 1, 0])
        if style.fills is not None:
            faces = np.where(np.isin(symbols, _FILLED)[:, None], style.fills[looks], faces)
    points = ax.scatter(x, y, sizes, linewidths=0.7, rasterized=is_crowd)
    points.set(facecolor=faces, edgecolor=edges)
    if style.symbols is not None:
        paths = {pch: _symbol_path(pch) for pch in set(symbols)}
        points.set_paths([paths[pch] for pch in symbols])


def marker_style(pch: Any) -> dict[str, Any]:
    """One of R's symbols, as the keywords of a line with markers."""
    number = symbol_number(pch)
    is_solid = number in _SOLID or number > 25
    marker = _MARKERS.get(number) or _symbol_path(number)
    return {"marker": marker} | ({} if is_solid else {"markerfacecolor": "none"})


def _symbol_path(pch: int) -> Path:
    """The outline of one of R's symbols, or of the character with that code."""
    from matplotlib.markers import MarkerStyle
    from matplotlib.textpath import TextPath
    from matplotlib.transforms import Affine2D

    if pch in _MARKERS:
        marker = MarkerStyle(_MARKERS[pch])
        return marker.get_path().transformed(marker.get_transform())
    letter = TextPath((0, 0), chr(pch), size=1.3)
    return letter.transformed(Affine2D().translate(*-letter.get_extents().get_points().mean(0)))


def _bins(axis: Axis, values: Floats, count: int = GRID_CELLS) -> Integers:
    """Equal steps along the axis, with one more at each end for what its limits leave out."""
    scaled, ax = axis.get_transform().transform, axis.axes
    values = scaled(values)
    low, high = values.min(), values.max()
    if not (ax.get_autoscalex_on() if axis is ax.xaxis else ax.get_autoscaley_on()):
        low, high = np.sort(scaled(axis.get_view_interval()))
    steps = np.floor((values - low) / ((high - low) or 1) * (count - 1))
    return steps.clip(-1, count).astype(np.intp) + 1
