"""A plot for each term: R's `termplot`, and car's component and added-variable plots."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Mask
from rlinreg.design.pieces import predictors
from rlinreg.diagnostics.plotting import Identify, identified_count, plotted_rows
from rlinreg.errors import DataError, LimitError, RlinregError, listing, warn
from rlinreg.fitting.extras import with_extras
from rlinreg.formula.syntax import Name, walk
from rlinreg.formula.terms import label
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.values import CATEGORICAL
from rlinreg.inference.comparison import response_text
from rlinreg.inference.contributions import Contributions, chosen_terms
from rlinreg.interface.dispatch import generic
from rlinreg.interface.hooks import residuals_without, solution, working_residuals
from rlinreg.interface.model import Model
from rlinreg.plots.canvas import several_axes
from rlinreg.plots.effects import TermView, draw_added_variable, draw_component, draw_term
from rlinreg.plots.look import Look
from rlinreg.selection.scope import read_scope

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PANELS = 64


def _selected(fit: Model, terms: Any) -> dict[str, range]:
    """Terms by name or number, or by a formula such as `~ . - x`."""
    if isinstance(terms, str) and "~" in terms:
        own = {frozenset(term.variables): term.label for term in fit.design.terms}
        terms = [own.get(frozenset(term), label(term)) for term in read_scope(fit, terms).terms]
    return chosen_terms(fit.design, terms)


def _either(terms: Any, variable: str | None) -> Any:
    if terms is not None and variable is not None:
        raise RlinregError("terms and variable set the same thing. Pass only one.")
    return variable if terms is None else terms


def _interactions(fit: Model) -> list[str]:
    return [term.label for term in fit.design.terms if len(term.variables) > 1]


def _panels(function: str, ax: Any, count: int) -> list[Any]:
    if not count:
        raise RlinregError(f"{function}() needs a term to draw, other than an interaction.")
    if count > _MOST_PANELS:
        raise LimitError(f"{count:,} plots are past the limit of {_MOST_PANELS}. Choose terms=.")
    return several_axes(ax, count)


def _look(fit: Model, function: Any, style: dict[str, Any]) -> Look:
    name = function.__name__
    return Look.read(name, style, function, plotted_rows(fit.rows.whole(f"{name}()")))


def _drawn(axes: list[Any]) -> "Axes | Figure":
    return axes[0] if len(axes) == 1 else axes[0].figure.figure


def _positive_weight(frame: ModelFrame) -> Mask | slice:
    return slice(None) if frame.weights is None else frame.weights > 0


def term_views(
    fit: Model, function: str, terms: list[str], errors: bool, residuals: bool, raw: bool
) -> list[TermView]:
    """Of terms that are one variable each. Unless `raw`, log(x) is drawn against log(x)."""
    frame, parts = fit.rows.whole(f"{function}()"), Contributions.of(fit, terms)
    rows, effects = _positive_weight(frame), parts.values(frame)
    spreads = parts.errors_by(fit)(frame) if errors else None
    working = working_residuals(fit)(frame) if residuals else None
    views = []
    for at, (text, span) in enumerate(parts.spans.items()):
        # A fit to a matrix has a term for each column, but only one variable.
        variable = fit.design.variables.get(text)
        name, x, levels = text, None, variable.levels if variable else None
        if levels:
            x = frame.predictors[text].data
        elif len(span) == 1:
            x = predictors(fit.design, frame).times(np.eye(1, fit.design.width, span.start)[0])
        if variable and (raw or x is None) and (source := _source_column(fit, text, function)):
            name, x = source[0], x if levels else source[1]
        views.append(
            TermView(
                name,
                (effects[:, at] if x is None else x)[rows],
                levels.labels if levels else (),
                effects[rows, at],
                None if spreads is None else spreads[rows, at],
                None if working is None else (effects[:, at] + working)[rows],
            )
        )
    return views


def _source_column(fit: Model, text: str, function: str) -> tuple[str, Floats] | None:
    """The one column from which a variable such as poly(x, 2) is computed, if there is one."""
    node, constants = fit.design.variables[text].node, fit.recipe.constants
    known = (each for each in walk(node) if isinstance(each, Name) and each.name not in constants)
    names = {n.text for n in known if n.name in fit.call.table or n.name in fit.call.captured}
    if len(names) != 1 or isinstance(node, Name):
        return None
    [name] = names
    if fit.design.variables[text].levels:
        return name, np.empty(0)
    try:
        rows, [key] = with_extras(fit, "x", name)
    except DataError:
        return None  # It is a matrix, or has gaps that the variable fills, or rows that it skips.
    value = rows.whole(f"{function}()").extras[key]
    return None if value.kind in CATEGORICAL else (name, value.data)


@overload
def termplot(fit: Model, *, plot: Literal[False], **options: Any) -> dict[str, pd.DataFrame]: ...
@overload
def termplot(fit: Model, *, plot: Literal[True] = True, **options: Any) -> "Axes | Figure": ...
@generic
def termplot(
    fit: Model,
    *,
    partial_resid: bool = False,
    rug: bool = False,
    terms: Any = None,
    se: bool = False,
    xlabs: Any = None,
    ylabs: Any = None,
    smooth: bool = False,
    ylim: Literal["common", "free"] | Sequence[float] = "common",
    plot: bool = True,
    transform_x: bool = False,
    ax: Any = None,
    **style: Any,
) -> "Axes | Figure | dict[str, pd.DataFrame]":
    """Draw each term's contribution against its variable: R's `termplot`.

    Args:
        fit: A fit of `lm`, `glm` or the like.
        partial_resid: Whether to add the partial residuals.
        rug: Whether to mark each value of the variable on its axis.
        terms: The terms to draw, by name or by number from 1.
        se: Whether to add lines at two standard errors.
        xlabs: The label of each x axis, as `ylabs` has that of each y axis.
        smooth: Whether to add a curve through the partial residuals.
        ylim: "common", "free" or two numbers.
        plot: Whether to draw.
        transform_x: Whether a term such as log(x) is drawn against itself, and not against x.
        ax: The Axes to draw on, one for each term.
        **style: As in `qqnorm`.

    Returns:
        The Axes of one plot, or the Figure of several. With `plot=False`, a dict of tables of `x`,
        `y` and `se`.

    >>> from rlinreg import data, lm, termplot
    >>> fit = lm("mpg ~ poly(wt, 2) + factor(cyl)", data("mtcars"))
    >>> [ax.get_xlabel() for ax in termplot(fit, partial_resid=True, se=True).axes]
    ['wt', 'cyl']
    """
    working_residuals(fit)
    is_named = isinstance(ylim, str)
    is_common = is_named and checks.choice("ylim", ylim, ("common", "free")) == "common"
    look = _look(fit, termplot, style if is_named else style | {"ylim": ylim})
    chosen = _selected(fit, terms)
    single = [text for text in chosen if text not in _interactions(fit)]
    if 0 < len(single) < len(chosen):
        warn("termplot() leaves out interactions, without which the other terms say little.")
    flags = {"se": se, "partial_resid": partial_resid, "transform_x": transform_x}
    errors, residuals, transformed = (checks.flag(*each) for each in flags.items())
    views = term_views(fit, "termplot", single, errors, residuals, not transformed)
    if not checks.flag("plot", plot):
        names = [view.name for view in views]
        keys = names if len(set(names)) == len(names) else single
        return dict(zip(keys, map(_term_table, views), strict=True))
    axes = _panels("termplot", ax, len(views))
    words = (
        _one_each(name, given, len(axes)) for name, given in (("xlabs", xlabs), ("ylabs", ylabs))
    )
    extras = checks.flag("rug", rug), checks.flag("smooth", smooth)
    for panel, view, text, x, y in zip(axes, views, single, *words, strict=True):
        draw_term(panel, view, text, *extras, look.points)
        Look(xlab=x, ylab=y).apply(look.apply(panel))
    limits = np.array([panel.get_ylim() for panel in axes])
    for panel in axes if is_common else ():
        panel.set_ylim(limits.min(), limits.max())
    return _drawn(axes)


def _one_each(name: str, given: Any, count: int) -> list[Any]:
    texts = list(given) if pd.api.types.is_list_like(given) else [given] * count
    if len(texts) != count:
        raise RlinregError(f"{name} has {len(texts)} labels for {count} plots. Give one for each.")
    return texts


def _term_table(view: TermView) -> pd.DataFrame:
    x, rows = np.unique(view.x, return_index=True)
    table = {
        "x": pd.Categorical.from_codes(x.astype(int), pd.Index(view.levels)) if view.levels else x
    }
    errors = {} if view.error is None else {"se": view.error[rows]}
    return pd.DataFrame(table | {"y": view.effect[rows]} | errors)


@generic
def crPlots(
    fit: Model,
    terms: Any = None,
    *,
    variable: str | None = None,
    line: bool = True,
    smooth: bool = True,
    ax: Any = None,
    **style: Any,
) -> "Axes | Figure":
    """Partial residuals against each term, to show curvature: R's `car::crPlots` and `crPlot`.

    `fit`, `ax` and `style` are as in `termplot`.

    Args:
        terms: A formula such as `"~ . - x"`, or as in `termplot`.
        variable: One term, in place of `terms`.
        line: Whether to add the dashed line of least squares.
        smooth: Whether to add a lowess curve.

    Returns:
        The Axes of one plot, or the Figure of several.

    >>> from rlinreg import crPlots, data, lm
    >>> crPlots(lm("mpg ~ wt + hp", data("mtcars")), "~ hp").get_ylabel()
    'Component+Residual(mpg)'
    """
    working_residuals(fit)
    look, chosen = _look(fit, crPlots, style), list(_selected(fit, _either(terms, variable)))
    if products := _interactions(fit):
        raise RlinregError(
            f"crPlots() does not hold for a model with interactions ({listing(products)}). "
            "Use avPlots()."
        )
    views = term_views(fit, "crPlots", chosen, errors=False, residuals=True, raw=False)
    axes = _panels("crPlots", ax, len(views))
    curves = checks.flag("line", line), checks.flag("smooth", smooth)
    for panel, view in zip(axes, views, strict=True):
        draw_component(panel, view, response_text(fit), *curves, look.points)
        look.apply(panel)
    return _drawn(axes)


class AddedVariables(dict[str, pd.DataFrame]):
    """The points of each plot, by its coefficient's name."""

    def __repr__(self) -> str:
        return f"<the points of the added-variable plots for {listing(self)}>"


@generic
def avPlots(
    fit: Model,
    terms: Any = None,
    intercept: bool = False,
    *,
    variable: str | None = None,
    id: Identify = True,
    ax: Any = None,
    **style: Any,
) -> AddedVariables:
    """The response against each column, both net of the others: R's `car::avPlots` and `avPlot`.

    `fit`, `ax` and `style` are as in `termplot`.

    Args:
        terms: As in `crPlots`, or a coefficient's name.
        intercept: Whether the intercept has a plot too.
        variable: One term or coefficient, in place of `terms`.
        id: How many of the points farthest out, and farthest from the line, to name. True is 2.

    Returns:
        A dict of each plot's points, by the coefficient's name.

    >>> from rlinreg import avPlots, data, lm
    >>> avPlots(lm("mpg ~ wt + hp", data("mtcars")))["wt"].head(1).round(3)
                  wt    mpg
    Mazda RX4 -0.252 -1.594
    """
    working_residuals(fit)
    look, names, solved = _look(fit, avPlots, style), fit.design.names, solution(fit)
    count, terms = identified_count(id), _either(terms, variable)
    if isinstance(terms, str) and terms in names:
        columns = [names.tolist().index(terms)]
    else:
        columns = [column for span in _selected(fit, terms).values() for column in span]
    columns[:0] = [0] * (checks.flag("intercept", intercept) and fit.design.intercept)
    columns = [column for column in columns if column in solved.kept]
    frame = fit.rows.whole("avPlots()")
    axes, rows = _panels("avPlots", ax, len(columns)), _positive_weight(frame)
    # A column's residuals on the others are X times that column of the inverse of XᵀWX, rescaled.
    root = solved.zero_filled(solved.covariance_root)
    inverse = root @ root[columns].T
    unexplained = predictors(fit.design, frame).times(inverse / inverse[columns].diagonal())
    result, weights = AddedVariables(), frame.weights
    for panel, column, x in zip(axes, columns, unexplained.T, strict=True):
        points = np.column_stack([x, residuals_without(fit, column, x)])[rows]
        table = pd.DataFrame(points, frame.index[rows], [names[column], response_text(fit)])
        weighted = points[:, 0] if weights is None else points[:, 0] * weights[rows]
        across, up = weighted @ points
        draw_added_variable(panel, table, up / across, count, look.points)
        look.apply(panel)
        result[names[column]] = table
    return result
