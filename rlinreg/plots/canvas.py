"""Figures and axes to draw on. matplotlib is imported only when a plot is made."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rlinreg import checks
from rlinreg.errors import DataError, RlinregError, counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

RED, BLUE, GREY = "#DF536B", "#2297E6", "#8C8C8C"
GUIDE: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 1}
PANEL_INCHES = (4.8, 3.9)
_LARGEST_SIZE = 100


def ink(ax: Axes) -> Any:
    """The foreground colour of the user's style, so that dark themes work."""
    return ax.xaxis.label.get_color()


def read_size(name: str, given: Any) -> float:
    """A multiple of the usual size. matplotlib may never finish drawing an extreme one."""
    if checks.non_negative(name, given) > _LARGEST_SIZE:
        raise checks.refusal(name, f"a size of at most {_LARGEST_SIZE}", given)
    return max(float(given), 1 / _LARGEST_SIZE)


def check_drawable(name: str, values: Any) -> None:
    """matplotlib overflows as it places the ticks of an axis near the largest doubles."""
    if np.abs(values).max(initial=0, where=np.isfinite(values)) > 1e300:
        raise DataError(f"{name} has values past 1e300, which are too large. Rescale it.")


def one_axes(ax: object) -> Axes:
    return several_axes(ax, 1)[0]


def several_axes(ax: object, count: int) -> list[Axes]:
    """The user's axes, checked, or those of a new figure if `ax` is None."""
    from matplotlib.axes import Axes

    if ax is None:
        return _new_axes(count)
    given = list(np.asarray(ax, dtype=object).flat)
    strays = [type(item).__name__ for item in given if not isinstance(item, Axes)]
    if strays or len(given) != count:
        raise RlinregError(
            f"ax must hold {count} matplotlib Axes for {counted(count, 'plot')}, not "
            f"{strays[0] if strays else len(given)}. Pass one Axes from plt.subplots() for each "
            "plot, or leave ax out to get a new figure."
        )
    return given


def fresh_axes(ax: object) -> Axes:
    """For a picture of data: the user's Axes, the current ones if empty, or a new figure's.

    They become current, so that `lines` and `abline` add to the last picture, as in R.
    """
    from matplotlib import pyplot

    if ax is None and pyplot.get_fignums():
        ax = None if pyplot.gca().has_data() else pyplot.gca()
    axes = one_axes(ax)
    # pyplot knows nothing of an inset, nor of a figure that was made without it.
    if axes.figure.canvas.manager and axes in axes.figure.axes:
        pyplot.sca(axes)
    return axes


def current_axes(ax: object) -> Axes:
    from matplotlib import pyplot

    return pyplot.gca() if ax is None else one_axes(ax)


def add_endless_line(ax: Axes, intercept: float, slope: float, **style: Any) -> Line2D:
    return add_line_through(ax, (0, intercept), None, slope, **style)


def add_line_through(
    ax: Axes, first: Any, second: Any, slope: Any = None, /, **style: Any
) -> Line2D:
    """Like `Axes.axline`, but without stretching the view to include the points."""
    from matplotlib.lines import AxLine

    line = AxLine(first, second, slope, **style)
    ax.add_artist(line)
    return line


def new_figure(size: tuple[float, float] | None, layout: Any = "constrained") -> Figure:
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=size, layout=layout)
    if "inline" in pyplot.get_backend():
        # A notebook shows a cell's value, and then every open figure. Closing the figure as it
        # is displayed keeps it from showing twice.
        vars(figure)["_repr_html_"] = partial(pyplot.close, figure)
    return figure


def _new_axes(count: int) -> list[Axes]:
    rows = 1 if count <= 3 else round(math.sqrt(count))
    columns = math.ceil(count / rows)
    size = None if count == 1 else (PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows)
    figure = new_figure(size)
    grid = figure.add_gridspec(rows, columns)
    return [figure.add_subplot(grid[place]) for place in range(count)]
