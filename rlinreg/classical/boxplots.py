"""Pictures of a response by groups: R's `boxplot` and `interaction.plot`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.classical.plotted import Variable, columns_of, read_formula, read_vectors
from rlinreg.classical.samples import name_of
from rlinreg.classical.variables import formula_and_table
from rlinreg.errors import DataError, FormulaError, LimitError, RlinregError, warn
from rlinreg.frame.values import CODED, Kind, Value
from rlinreg.plots.boxes import Boxes, box_statistics, draw_boxes, split_by
from rlinreg.plots.canvas import fresh_axes, read_size
from rlinreg.plots.line_style import styled_line
from rlinreg.plots.look import Look
from rlinreg.plots.marks import marker_style
from rlinreg.plots.point_style import PointStyle, RowSet, is_several, nth_style, recycled_colours
from rlinreg.plots.scatter import on_scale, read_log, use_log_scales
from rlinreg.plots.text import name_axes, name_levels, write_legend
from rlinreg.porting import public

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_GROUPS, _MOST_TRACES, _MOST_NAMED = 10_000, 100, 30


def _cells(factors: Sequence[Value]) -> tuple[Integers, list[str]]:
    """Every combination of levels, with the first factor's changing fastest, as in R."""
    if (count := math.prod(len(each.labels) for each in factors)) > _MOST_GROUPS:
        raise LimitError(f"{count:,} groups are past the limit of {_MOST_GROUPS:,}. Merge some.")
    codes = factors[-1].data
    for each in factors[-2::-1]:
        codes = codes * len(each.labels) + each.data  # It stays negative if it was missing.
        codes[each.data < 0] = -1
    names = product(*(each.labels for each in factors[::-1]))
    return codes, [".".join(each[::-1]) for each in names]


@overload
def boxplot(x: Any = ..., *others: Any, plot: Literal[False], **options: Any) -> Boxes: ...
@overload
def boxplot(x: Any = ..., *others: Any, plot: Literal[True] = True, **options: Any) -> Axes: ...
@public
def boxplot(
    x: Any = None,
    *others: Any,
    formula: str | None = None,
    data: Any = None,
    subset: Any = None,
    env: Any = None,
    **options: Any,
) -> Axes | Boxes:
    """Boxes from hinge to hinge, with whiskers and outliers: R's `boxplot`.

    Args:
        x: A formula such as "y ~ g" or "y ~ a * b", with `data`, `subset` and `env` as in `lm`. Or
            a vector, or a table, dict or list of samples.
        *others: The formula's table, or further samples.
        formula: R's name for `x`, where it is a formula.

    Other Parameters:
        range (float): How many lengths of the box a whisker may reach: 1.5, or 0 for no limit.
        names (Sequence[str]): The groups' names.
        notch (bool): Whether to notch the medians. `varwidth`, `outline` and `horizontal` are
            R's too, as are `boxwex`, `log` and `lwd`.
        col (Any): The boxes' colours, as `border` has their lines'. `main`, `xlab`, `ylim` and the
            like are as in `plot`, and `pch` and `cex` are the outliers'.
        plot (bool): Whether to draw.
        ax (Axes): As in `hist`.

    Returns:
        The Axes or, with `plot=False`, R's `stats`, `n`, `conf`, `out`, `group` and `names`.

    >>> from rlinreg import boxplot, data
    >>> boxplot("weight ~ group", data("PlantGrowth"), plot=False).stats[:, 0].round(3).tolist()
    [4.17, 4.53, 5.155, 5.33, 6.11]
    """
    formula, table = formula_and_table(formula, (x, *others), data, subset)
    if formula is not None:
        plotted = read_formula(formula, table, subset, env, {})
        response, *factors = plotted.variables
        if not plotted.has_response:
            raise FormulaError('boxplot() needs a response and its groups, as in "y ~ g".')
        return boxplot_of(response, factors, **options)
    is_listed = isinstance(x, list | tuple) and any(map(pd.api.types.is_list_like, x))
    named = (None if others else columns_of(x)) or [
        (str(at), each) for at, each in enumerate([*(x if is_listed else [x]), *others], 1)
    ]
    # As in R, a factor among a table's columns is drawn by its codes.
    variables = [read_vectors([each], {}).variables[0] for each in named]
    if others and any(each.value.kind in CODED for each in variables):
        raise DataError('boxplot(x, y) draws two samples. For groups, write boxplot("y ~ g", d).')
    samples = [
        each.as_numbers() if len(named) > 1 and not others else each.sample() for each in variables
    ]
    codes = np.repeat(np.arange(len(samples)), [*map(len, samples)])
    labels = tuple(name for name, _ in named) if len(named) > 1 else ("",)
    groups = Variable("", Value(codes, Kind.FACTOR, labels))
    return boxplot_of(Variable("", Value(np.concatenate(samples))), [groups], **options)


def _by_group(name: str, colours: Any, groups: list[str]) -> Any:
    """R gives the boxes the first few of a column's colours, whatever their rows' groups."""
    if not isinstance(colours, pd.Series):
        return colours
    if (labelled := colours.rename(index=str)).index.is_unique and len(colours) == len(groups):
        if set(labelled.index) == set(groups):
            return labelled[groups]
        if isinstance(colours.index, pd.RangeIndex):
            return colours
    raise RlinregError(
        f"{name} needs a colour for each box, not for each row. Give a list such as [2, 3, 4], or "
        "a Series labelled by the groups."
    )


def boxplot_of(
    response: Variable,
    factors: Sequence[Variable],
    *,
    range: float = 1.5,
    names: Sequence[str] | None = None,
    notch: bool = False,
    varwidth: bool = False,
    outline: bool = True,
    horizontal: bool = False,
    boxwex: float = 0.8,
    col: Any = "lightgray",
    border: Any = None,
    log: str = "",
    lwd: float = 1,
    plot: bool = True,
    ax: Any = None,
    **style: Any,
) -> Any:
    values = response.sample()
    whole = np.zeros(len(values), dtype=np.intp), [""]
    codes, labels = _cells([each.factor() for each in factors]) if factors else whole
    if names is not None and (not is_several(names) or len(names) != len(labels)):
        raise RlinregError(f"names needs a name for each of the {len(labels):,} groups.")
    if not (np.isfinite(values) & (codes >= 0)).any():
        raise DataError("boxplot() needs at least one finite number that has a group.")
    col, border = _by_group("col", col, labels), _by_group("border", border, labels)
    labels = labels if names is None else [*map(str, names)]
    boxes = box_statistics(values, codes, labels, checks.non_negative("range", range))
    if not checks.flag("plot", plot):
        return boxes
    if not checks.flag("outline", outline):
        boxes = boxes._replace(out=boxes.out[:0], group=boxes.group[:0])
    look = Look.read("boxplot", style, partial(boxplot_of, response, factors))
    edges = None if border is None else recycled_colours(border, len(labels))
    points = PointStyle.read(style | {"col": edges}, [RowSet(len(labels), None, boxes.group - 1)])
    widths = read_size("boxwex", boxwex) / (1 + (len(labels) == 1))
    shares = np.sqrt(boxes.n / boxes.n.max()) if checks.flag("varwidth", varwidth) else 1
    notch, horizontal = checks.flag("notch", notch), checks.flag("horizontal", horizontal)
    if ("x" if horizontal else "y") in read_log(log) and np.nanmin(boxes.stats) <= 0:
        raise DataError("A box or a whisker reaches 0 or less, which a log axis cannot show.")
    axes, places = fresh_axes(ax), np.arange(1, len(labels) + 1)
    use_log_scales(axes, log)
    on_scale(axes.get_xscale() if horizontal else axes.get_yscale(), boxes.out)
    words = " : ".join(each.name for each in factors), response.name
    name_axes(axes, *(words[::-1] if horizontal else words))
    name_levels(axes.yaxis if horizontal else axes.xaxis, labels, first=1, most=_MOST_NAMED)
    axes.set(**{"ylim" if horizontal else "xlim": (0.4, len(labels) + 0.6)})
    draw_boxes(
        axes,
        boxes,
        places,
        widths * shares,
        col,
        border,
        notch=notch,
        horizontal=horizontal,
        points=points,
        linewidth=read_size("lwd", lwd),
    )
    return look.apply(axes)


@public
def interaction_plot(
    x_factor: Any,
    trace_factor: Any,
    response: Any,
    fun: Callable[[Floats], Any] = np.mean,
    type: Literal["l", "p", "b", "o"] = "l",
    legend: bool = True,
    trace_label: str | None = None,
    *,
    fixed: bool = False,
    lty: Any = None,
    lwd: Any = 1,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """A line of cell means for each level of a second factor: R's `interaction.plot`.

    Args:
        x_factor: The vector whose levels are along the x axis.
        trace_factor: The vector whose levels each have a line.
        response: A vector of numbers. As in R, a missing one makes its cell's mean missing.
        fun: The summary of a cell's values, such as `np.median` or `np.nanmean`.
        type: "l" for lines, "p" for points, or "b" or "o" for both.
        legend: Whether to add a legend, under `trace_label`.
        fixed: Whether the legend has the order of the levels, and not that of the lines' ends.
        lty: The lines' types. `lwd`, `col` and `pch` may also have a value for each line.
        ax: As in `hist`.
        **style: R's `main`, `xlab`, `ylab`, `ylim` and the like.

    Returns:
        The Axes.

    >>> from rlinreg import data, interaction_plot
    >>> d = data("ToothGrowth")
    >>> interaction_plot(d["dose"], d["supp"], d["len"]).lines[0].get_ydata().round(2).tolist()
    [13.23, 22.7, 26.06]
    """
    given = {"x_factor": x_factor, "trace_factor": trace_factor, "response": response}
    named = [(name_of(each, name), each) for name, each in given.items()]
    across, trace, up = read_vectors(named, {}).variables
    look = Look.read("interaction_plot", style, interaction_plot)
    factors = across.factor(), trace.factor()
    kind, levels = checks.choice("type", type, ("l", "p", "b", "o")), factors[1].labels
    if not callable(fun):
        raise checks.refusal("fun", "a function, such as np.median", fun)
    if (count := len(levels)) > _MOST_TRACES:
        raise LimitError(f"{count:,} lines are past the limit of {_MOST_TRACES}. Merge levels.")
    codes, cells = _cells(factors)
    groups = split_by(up.sample(), codes, len(cells))
    summaries = [fun(cell) if len(cell) else np.nan for cell in groups]
    if not all(map(pd.api.types.is_number, summaries)):
        raise RlinregError("fun must give one number for a cell's values, as np.median does.")
    found = np.array(summaries, dtype=float)
    if not np.isfinite(found).any():
        raise DataError("No cell has a finite summary. For missing values, pass fun=np.nanmean.")
    if any(len(groups[at]) for at in np.flatnonzero(np.isnan(found))):
        warn("Cells with a missing value have no point. To use their others, pass fun=np.nanmean.")
    means, axes = found.reshape(count, -1), fresh_axes(ax)
    lty = [at % 6 + 1 for at in reversed(range(count))] if lty is None else lty
    styles = {"lty": lty, "lwd": lwd} | ({"col": style["col"]} if "col" in style else {})
    pch = style.get("pch", [at % 25 + 1 for at in range(count)])
    symbols = np.resize(np.array(pch, dtype=object), count)
    keys = []
    for at, (heights, symbol) in enumerate(zip(means, symbols, strict=True)):
        line = nth_style(styles, at) | ({"lty": "blank"} if kind == "p" else {})
        if kind != "l":
            line |= marker_style(symbol)
        draw = partial(axes.plot, np.arange(1, len(heights) + 1), heights)
        keys += styled_line(draw, axes, line)
    name_axes(axes, across.name, f"{getattr(fun, '__name__', 'fun')} of {up.name}")
    name_levels(axes.xaxis, factors[0].labels, first=1, most=_MOST_NAMED)
    if checks.flag("legend", legend):
        order = np.arange(count) if checks.flag("fixed", fixed) else np.argsort(-means[:, -1])
        title = trace.name if trace_label is None else trace_label
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
        write_legend(axes, [keys[at] for at in order], [levels[at] for at in order], title, **place)
    return look.apply(axes)
