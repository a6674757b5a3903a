"""Points and lines through the data, in each of R's types of plot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import counted, warn
from rlinreg.plots.canvas import new_figure, read_size
from rlinreg.plots.line_style import styled_line
from rlinreg.plots.marks import draw_points, draw_spikes
from rlinreg.plots.point_style import PointStyle
from rlinreg.plots.text import LITERAL, one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

_STEPS = {"s": "steps-post", "S": "steps-pre"}
_LONGEST_PATH = 20_000


def use_log_scales(ax: Axes, log: str) -> None:
    from matplotlib.ticker import LogLocator

    for name in read_log(log):
        ax.set(**{f"{name}scale": "log"})
        axis = ax.xaxis if name == "x" else ax.yaxis
        axis.set_major_formatter("{x:g}")
        axis.set_minor_locator(LogLocator(subs=(2, 5)))
        axis.set_minor_formatter(partial(_minor_label, axis))


def read_log(log: Any) -> str:
    is_empty = log is None or (isinstance(log, str) and not log)
    return "" if is_empty else checks.choice("log", log, ("x", "y", "xy", "yx"))


def _minor_label(axis: Axis, place: float, _: int) -> str:
    """As in R, the ticks of a short log axis read 10, 20, 50, 100."""
    low, high = sorted(axis.get_view_interval())
    return f"{place:g}" if high < 300 * low else ""


def on_scale(scale: str, values: Floats) -> Floats:
    """NaN for what a log axis has no place for."""
    if scale != "log" or not (lost := int((values <= 0).sum())):
        return values
    warn(f"A log axis leaves out {counted(lost, 'value')} of 0 or less.")
    return np.where(values > 0, values, np.nan)


def draw_type(
    ax: Axes, x: Floats, y: Floats, type: str, points: PointStyle, line: Mapping[str, Any]
) -> None:
    """`line` has R's `lty` and `lwd`. As in R, a line takes the colour of its first point."""
    x, y = on_scale(ax.get_xscale(), x), on_scale(ax.get_yscale(), y)
    if type == "n":
        ax.update_datalim(np.column_stack([x, y]))
    if type == "h":
        draw_spikes(ax, x, y, points, read_size("lwd", line.get("lwd", 1)))
    if type in "lbosS":
        style = {"lwd": 1, "drawstyle": _STEPS.get(type, "default"), **line}
        if points.colours is not None and len(x):
            style["color"] = points.colours[points.looks_of(np.arange(1))[0]]
        # matplotlib cannot paint a very long path that crosses itself.
        for start in range(0, max(len(x) - 1, 1), _LONGEST_PATH):
            part = slice(start, start + _LONGEST_PATH + 1)
            styled_line(partial(ax.plot, x[part], y[part]), ax, style)
    if type in "pbo":
        draw_points(ax, x, y, style=points)
    if not ax.has_data():
        ax.plot([], [])  # So that the next picture does not take these Axes for empty.


def draw_pairs(columns: Sequence[Floats], names: Sequence[str], points: PointStyle) -> Figure:
    """Each column against each other. As in R, the scales alternate around the edge."""
    from matplotlib.ticker import MaxNLocator

    count, inches = len(columns), min(4 + len(columns), 14)
    figure = new_figure((inches, inches), layout=None)
    edges = {"left": 0.08, "right": 0.92, "bottom": 0.06, "top": 0.9, "wspace": 0.1, "hspace": 0.1}
    limits = [_padded_range(column) for column in columns]
    for (row, column), ax in np.ndenumerate(figure.subplots(count, count, gridspec_kw=edges)):
        ax.set(xlim=limits[column], ylim=limits[row])
        for axis, is_on_edge, is_far in (
            (ax.xaxis, row == (0 if column % 2 else count - 1), column % 2),
            (ax.yaxis, column == (0 if row % 2 else count - 1), not row % 2),
        ):
            axis.set_visible(is_on_edge)
            if is_on_edge:
                axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
                axis.set_tick_params(labelsize="small")
                if is_far:
                    axis.set_ticks_position("top" if axis is ax.xaxis else "right")
        if row == column:
            name = one_line(names[row])
            size = min(13, 85 * inches / count / (len(name) or 1))
            ax.text(0.5, 0.5, name, transform=ax.transAxes, ha="center", size=size, **LITERAL)
            ax.plot([], [])  # So that the next picture does not take these Axes for empty.
        else:
            draw_points(ax, columns[column], columns[row], style=points)
    return figure


def _padded_range(values: Floats) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 0)
    room = 0.06 * ((high - low) or abs(high) or 1)
    return low - room, high + room
