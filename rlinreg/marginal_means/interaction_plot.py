"""`emmip`: marginal means against one variable, with a line for each level of others."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.errors import FormulaError, LimitError, RlinregError, listing
from rlinreg.formula.parser import parse_formula
from rlinreg.formula.syntax import Chain, Name, Node, walk
from rlinreg.frame.values import Kind
from rlinreg.interface.dispatch import generic
from rlinreg.interface.model import Model
from rlinreg.marginal_means.effects.population import Population
from rlinreg.marginal_means.effects.requests import read_variables
from rlinreg.marginal_means.effects.responses import response
from rlinreg.marginal_means.grid import EmmGrid
from rlinreg.marginal_means.marginal import emmeans
from rlinreg.marginal_means.summary import summarised
from rlinreg.plots.canvas import several_axes
from rlinreg.plots.series import Series, draw_series, legend_beside
from rlinreg.plots.text import LITERAL, name_axes, name_levels, one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CURVE_POINTS = 60
_MOST_PANELS = 36


@generic
def emmip(
    fit: Model | EmmGrid,
    formula: str,
    *,
    CIs: bool = False,
    xlab: str | None = None,
    ylab: str | None = None,
    tlab: str | None = None,
    ax: Any = None,
    **options: Any,
) -> "Axes | Figure":
    """Draw marginal means against a factor or a number: emmeans' `emmip`.

    `xlab`, `ylab` and `tlab` label the axes and the legend. The options are those of `emmeans`,
    such as `type`, `at`, `vcov` and `level`. A number that `at` leaves out runs over its range.

    Args:
        fit: A fit, or the result of `emmeans` for just the formula's variables.
        formula: `"lines ~ x | panels"`, of which only `"~ x"` is needed.
        CIs: Whether to draw confidence intervals.
        ax: matplotlib Axes, one for each panel. By default, those of a new figure.

    Returns:
        The Axes of one panel, or the Figure of several.

    >>> from rlinreg import data, emmip, lm
    >>> fit = lm("mpg ~ factor(am) * wt", data("mtcars"))
    >>> emmip(fit, "am ~ wt", CIs=True).get_xlabel()
    'wt'
    """
    lines, across, panels = _sides(formula)
    names, has_intervals = [*across, *lines, *panels], checks.flag("CIs", CIs)
    if isinstance(fit, EmmGrid):
        grid, is_number = fit.changed("emmip", options), True
    else:
        [(target, _), *_] = read_variables(Population(fit, response(fit)), names)
        is_number, at = not target.is_discrete, options.pop("at", None)
        is_plain = is_number and target.values.kind in (Kind.NUMBER, Kind.INTEGER)
        if is_plain and isinstance(at, dict | None):
            low, high = target.values.data
            at = {target.name: np.linspace(low, high, _CURVE_POINTS)} | (at or {})
        means = emmeans(fit, names, at=at, **options)
        assert isinstance(means, EmmGrid)
        grid = means
    table = summarised(grid.changed("emmip", {"infer": (True, False)}))
    numbers = table.iloc[:, [-5, -2, -1]].to_numpy(dtype=float).T.copy()
    labels = pd.DataFrame({name.strip("`"): table[name] for name in grid.labels})
    if {*labels} != {*names}:
        raise RlinregError(f"The means are of {listing(labels)}, so the formula must name those.")
    numbers[1:] = numbers[1:] if has_intervals else np.nan
    is_number &= len(across) == 1 and labels[across[0]].dtype.kind in "iuf"
    x, ticks = _levels(labels, across)
    (line, traces), (panel, titles) = _levels(labels, lines), _levels(labels, panels)
    x = labels[across[0]].to_numpy(dtype=float) if is_number else x
    if len(titles) > _MOST_PANELS:
        raise LimitError(f"{len(titles):,} panels are past a plot's limit of {_MOST_PANELS}.")
    axes, order = several_axes(ax, len(titles)), np.argsort(x)
    xlab = ", ".join(across) if xlab is None else xlab
    ylab = _ylab(table.estimate_column, grid) if ylab is None else ylab
    for number, each in enumerate(axes):
        cells = (order[((panel == number) & (line == at))[order]] for at in range(len(traces)))
        series = [Series(n, x[i], numbers[:, i]) for n, i in zip(traces, cells, strict=True)]
        if ax is None and number:
            each.sharey(axes[0])
        keys = draw_series(each, series, upright=True, joined=True, on_numbers=is_number)
        if not is_number:
            name_levels(each.xaxis, ticks)
            each.set_xlim(-0.4, len(ticks) - 0.6)
        name_axes(each, xlab, ylab)
        if panels:
            title = one_line(f"{', '.join(panels)} = {titles[number]}", 60)
            each.set_title(title, fontsize="medium", **LITERAL)
    if lines:
        legend_beside(axes[-1], keys, traces, ", ".join(lines) if tlab is None else tlab)
    figure: Any = axes[0].figure
    return axes[0] if len(axes) == 1 else figure


def _sides(formula: Any) -> tuple[list[str], list[str], list[str]]:
    if not isinstance(formula, str):
        raise checks.refusal("formula", 'text such as "lines ~ x | panels"', formula)
    left, right = parse_formula(formula if "~" in formula else f"~ {formula}")
    further: list[Node] = []
    if isinstance(right, Chain) and right.links[0][0] == "|":
        further = [node for _, node in right.links]
        right = right.first
    lines, across, panels = (
        [node.name for root in roots for node in walk(root) if isinstance(node, Name)]
        for roots in ([left] if left else [], [right], further)
    )
    if not across or len({*lines, *across, *panels}) < len(lines + across + panels):
        raise FormulaError('emmip() takes "lines ~ x | panels", with an x and no variable twice.')
    return lines, across, panels


def _levels(labels: pd.DataFrame, names: list[str]) -> tuple[Any, list[str]]:
    """Each row's place among the combinations of these variables, and their names."""
    cells = pd.Series([tuple(row) for row in labels[names].to_numpy(dtype=object)])
    codes, found = pd.factorize(cells)
    return codes, [", ".join(v if isinstance(v, str) else f"{v:.6g}" for v in c) for c in found]


def _ylab(column: str, grid: EmmGrid) -> str:
    if column == "emmean":
        return "Linear prediction" if grid.scale else "Estimated marginal mean"
    return {"prob": "Probability", "response": "Response", "rate": "Rate"}.get(column, column)
