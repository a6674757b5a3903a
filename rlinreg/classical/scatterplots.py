"""R's `plot` and `pairs` of data, and its `lines` and `points`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, NoReturn, Protocol, get_args, runtime_checkable

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.classical.boxplots import boxplot_of
from rlinreg.classical.counts import Counts, CrossCounts, level_counts
from rlinreg.classical.plotted import Plotted, Variable, columns_of, read_formula, read_vectors
from rlinreg.classical.samples import name_of
from rlinreg.classical.variables import formula_and_table
from rlinreg.errors import DataError, FormulaError, LimitError, RlinregError
from rlinreg.frame.times import counted_in
from rlinreg.frame.values import CODED, INSTANTS, Kind, Value
from rlinreg.interface.dispatch import NoMethod, register
from rlinreg.interface.generics import plot
from rlinreg.marginal_means.contrasts import pairs
from rlinreg.plots.canvas import current_axes, fresh_axes, ink, several_axes
from rlinreg.plots.look import Look
from rlinreg.plots.point_style import PARAMETERS, PointStyle, is_several, recycled_colours
from rlinreg.plots.scatter import draw_pairs, draw_type, read_log, use_log_scales
from rlinreg.plots.text import LEVEL_PLACES, LITERAL, name_axes, name_levels
from rlinreg.porting import check_keywords, public

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

PlotType = Literal["p", "l", "b", "o", "h", "s", "S", "n"]
_MOST_PANELS_ACROSS = 20
_MOST_BARS, _MOST_NAMED_BARS = 1000, 30
_TWO_FACTORS = "plot() draws no mosaic of two factors. For bars, use table(x, y).plot.bar()."


@runtime_checkable
class _ArrayLike(Protocol):
    """Any vector, matrix or table of NumPy, pandas, Polars or Dask."""

    def __array__(self) -> Any: ...


def _read(x: Any, y: Any, data: Any, subset: Any, env: Any, style: dict[str, Any]) -> Plotted:
    formula, table = formula_and_table(None, (x, y), data, subset)
    if formula is not None:
        return read_formula(formula, table, subset, env, style)
    if y is not None:
        return read_vectors([(name_of(x, "x"), x), (name_of(y, "y"), y)], style)
    columns = columns_of(x)
    if columns is None and not isinstance(x, _ArrayLike) and hasattr(x, "x") and hasattr(x, "y"):
        columns = [("x", x.x), ("y", x.y)]
    if columns == []:
        raise DataError("The table has no columns to draw.")
    return read_vectors(columns or [(name_of(x, "x"), x)], style)


def _x_and_y(plotted: Plotted) -> list[tuple[Variable, Variable]]:
    """A lone variable is drawn against 1, 2, 3..."""
    first, *others = plotted.variables
    if not others:
        return [(Variable("Index", Value(np.arange(1.0, first.value.size + 1))), first)]
    return [(each, first) if plotted.has_response else (first, each) for each in others]


def _coordinates(axis: Axis, variable: Variable) -> Floats:
    """Where the values lie on the axis, which is told to show dates if they are."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    value = variable.value
    if value.kind not in INSTANTS:
        return variable.as_numbers()
    if not axis.have_units():
        zone = pd.Timestamp(0, tz=value.unit).tz if value.kind is Kind.ZONED else None
        axis.axis_date(zone)
        axis.set_major_locator(locator := AutoDateLocator(zone))
        axis.set_major_formatter(ConciseDateFormatter(locator, zone))
    # pandas' own plots may count in another unit than days.
    start, later = (float(axis.convert_units(datetime(year, 1, 1))) for year in (1970, 2070))
    return start + counted_in(value, "days") * ((later - start) / 36_525)


def _coordinates_on_plot(axis: Axis, variable: Variable) -> Floats:
    """A level goes where the axis names it. R goes by its code, which may be another level's."""
    if variable.value.kind in CODED:
        factor, named = variable.factor(), LEVEL_PLACES.get(axis, {})
        if named.keys() & {*factor.labels}:
            places = np.array([*(named.get(level, np.nan) for level in factor.labels), np.nan])
            if (np.isnan(places[factor.data]) & (factor.data >= 0)).any():
                raise DataError(f"{variable.name} has levels that the plot lacks. Leave them out.")
            return places[factor.data]
    return _coordinates(axis, variable)


@register(plot, str, Real, list, tuple, range, dict, _ArrayLike)
def _plot(
    x: Any,
    y: Any = None,
    type: PlotType = "p",
    *,
    data: Any = None,
    subset: Any = None,
    env: Any = None,
    log: str = "",
    asp: float | None = None,
    lty: Any = 1,
    lwd: float = 1,
    ax: Any = None,
    **style: Any,
) -> Axes | Figure:
    plotted = _read(x, y, data, subset, env, style)
    kind = checks.choice("type", type, get_args(PlotType))
    variables = plotted.variables
    is_pairs = len(variables) > 2 and not plotted.has_response
    is_bars = len(variables) == 1 and variables[0].value.kind in CODED
    if (is_pairs or is_bars) and (read_log(log) or kind != "p"):
        raise RlinregError("log and type are for one x and one y, not for pairs or for bars.")
    if is_pairs:
        if ax is not None:
            raise RlinregError("Three or more columns make a figure of their own. Leave ax out.")
        return _pairs_of(plotted)
    if is_bars:
        factor = variables[0].factor()
        return _bars(level_counts([factor])[:-1], factor.labels, plotted.style, ax)
    panels = _x_and_y(plotted)
    if len(panels) > _MOST_PANELS_ACROSS:
        raise LimitError(f"{len(panels):,} plots are past the limit of {_MOST_PANELS_ACROSS}.")
    if all(v.value.kind in CODED for v in panels[0]) and len(panels) == 1:
        raise DataError(_TWO_FACTORS)
    for across, up in panels:
        if not np.isfinite(across.as_numbers() + up.as_numbers()).any():
            raise DataError(f"There is no row where both {across.name} and {up.name} are finite.")
    is_boxes = [x.value.kind in CODED and y.value.kind not in CODED for x, y in panels]
    look = Look() if all(is_boxes) else Look.read("plot", plotted.style, _plot, plotted.rows)
    axes = [fresh_axes(ax)] if len(panels) == 1 else several_axes(ax, len(panels))
    for panel, (across, up), has_boxes in zip(axes, panels, is_boxes, strict=True):
        if has_boxes:
            # Beside panels of points, the colours are the points'.
            own = {k: v for k, v in plotted.style.items() if all(is_boxes) or k not in PARAMETERS}
            boxplot_of(up, [across], log=log, lwd=lwd, ax=panel, **own)
            continue
        use_log_scales(panel, log)
        if asp is not None:
            panel.set_aspect(checks.positive("asp", asp))
        name_axes(panel, across.name, up.name)
        places = _coordinates(panel.xaxis, across), _coordinates(panel.yaxis, up)
        for axis, variable in ((panel.xaxis, across), (panel.yaxis, up)):
            if variable.value.kind in CODED:
                name_levels(axis, variable.factor().labels, first=1)
        draw_type(look.apply(panel), *places, kind, look.points, {"lty": lty, "lwd": lwd})
    return axes[0] if len(axes) == 1 else axes[0].figure.figure


def _by_keyword(method: Callable[..., Any], _: None, /, formula: Any = None, **named: Any) -> Any:
    """R's name for the first argument, where it is a formula."""
    if formula is None:
        raise NoMethod(None)
    return method(formula, **named)


@register(plot, Counts)
def _plot_counts(x: Counts, *, ax: Any = None, **style: Any) -> Axes:
    levels = [*map(str, x.index)]
    # As in R, counts of numbers stand at those numbers.
    places = pd.to_numeric(pd.Series(levels), errors="coerce").to_numpy(float)
    is_numbers = np.isfinite(places).all() and len({*places}) == len(places) > 1
    return _bars(x.to_numpy(), levels, style, ax, places if is_numbers else None)


@register(plot, CrossCounts)
def _plot_cross_counts(x: CrossCounts, **style: Any) -> NoReturn:
    raise DataError(_TWO_FACTORS)


def _bars(
    heights: Integers, levels: Sequence[str], style: dict[str, Any], ax: Any, places: Any = None
) -> Axes:
    look = Look.read("plot", style, _plot_counts)
    if (count := len(levels)) > _MOST_BARS:
        raise LimitError(f"{count:,} bars are past the limit of {_MOST_BARS:,}. Group the levels.")
    colours, axes = recycled_colours(style.get("col", "lightgray"), count), fresh_axes(ax)
    axes.locator_params(integer=True)
    if places is None:
        places = np.arange(1, count + 1)
        name_levels(axes.xaxis, levels, first=1, most=_MOST_NAMED_BARS)
    elif count <= _MOST_NAMED_BARS:
        axes.set_xticks(places, levels)
    width = 0.8 * min(np.diff(np.sort(places)), default=1)
    axes.bar(places, heights, width, color=colours, edgecolor=ink(axes))
    return look.apply(axes)


@register(pairs, str, dict, _ArrayLike)
def _pairs(
    x: Any, data: Any = None, *, subset: Any = None, env: Any = None, **style: Any
) -> Figure:
    return _pairs_of(_read(x, None, data, subset, env, style))


register(plot, type(None))(partial(_by_keyword, _plot))
register(pairs, type(None))(partial(_by_keyword, _pairs))


def _pairs_of(plotted: Plotted) -> Figure:
    variables, style = plotted.variables, plotted.style
    check_keywords("pairs", style, ["data", "subset", "main", "labels", *PARAMETERS])
    if len(variables) < 2:
        raise DataError("pairs() needs two or more columns. For one, use plot() or hist().")
    if len(variables) > _MOST_PANELS_ACROSS:
        raise LimitError(
            f"{len(variables):,} columns are past the limit of {_MOST_PANELS_ACROSS}. Choose some."
        )
    names = style.get("labels", [each.name for each in variables])
    if not is_several(names) or len(names := list(names)) != len(variables):
        raise RlinregError(f"labels needs a name for each of the {len(variables)} columns.")
    points = PointStyle.read(style, plotted.rows)
    figure = draw_pairs([each.as_numbers() for each in variables], names, points)
    if style.get("main") is not None:
        figure.suptitle(str(style["main"]), **LITERAL)
    return figure


def _add(name: str, plotted: Plotted, type: PlotType, ax: Any) -> Axes:
    check_keywords(
        name, plotted.style, ["type", "data", "subset", "label", "lty", "lwd", *PARAMETERS]
    )
    if len(panels := _x_and_y(plotted)) > 1:
        raise FormulaError(f'{name}() takes one x and one y, as in "y ~ x".')
    [(across, up)], axes = panels, current_axes(ax)
    if axes.has_data():
        axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    line: dict[str, Any] = {
        key: plotted.style[key] for key in ("lty", "lwd") if key in plotted.style
    }
    style = PointStyle.read(plotted.style, plotted.rows)
    x, y = _coordinates_on_plot(axes.xaxis, across), _coordinates_on_plot(axes.yaxis, up)
    before = {*axes.lines, *axes.collections}
    draw_type(axes, x, y, checks.choice("type", type, get_args(PlotType)), style, line)
    for artist in [each for each in (*axes.lines, *axes.collections) if each not in before][:1]:
        artist.set_label(plotted.style.get("label", "_"))
    return axes


@public
def lines(
    x: Any,
    y: Any = None,
    type: PlotType = "l",
    *,
    data: Any = None,
    subset: Any = None,
    env: Any = None,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Join points in their own order, on a plot that keeps its limits: R's `lines`.

    Args:
        x: A vector, a table of two columns, anything with an `x` and a `y`, or a formula "y ~ x",
            with `data`, `subset` and `env` as in `lm`.
        y: A vector. Two Series are paired by their labels. A missing value leaves a gap.
        type: "p" for points, "l" for lines, "b" or "o" for both, "h" for spikes, "s" or "S" for
            steps, or "n" for nothing.
        ax: The Axes to draw on, by default the current ones.
        **style: R's `col`, `lty`, `lwd`, `pch`, `cex` and `bg`, and a `label` for a legend.

    Returns:
        The Axes.

    >>> from rlinreg import data, fitted, lines, lm, plot
    >>> cars = data("cars")
    >>> ax = plot("dist ~ speed", cars)
    >>> lines(cars["speed"], fitted(lm("dist ~ poly(speed, 2)", cars)), col="red2") is ax
    True
    """
    return _add("lines", _read(x, y, data, subset, env, style), type, ax)


@public
def points(
    x: Any,
    y: Any = None,
    type: PlotType = "p",
    *,
    data: Any = None,
    subset: Any = None,
    env: Any = None,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Add points to a plot, which keeps its limits: R's `points`.

    `x`, `y`, `type`, `data`, `subset`, `env`, `ax` and `style` are as in `lines`.

    Returns:
        The Axes.

    >>> from rlinreg import data, plot, points
    >>> ax = plot("dist ~ speed", data("cars"))
    >>> len(points(15.4, 42.98, pch=19, col="red").collections)
    2
    """
    return _add("points", _read(x, y, data, subset, env, style), type, ax)
