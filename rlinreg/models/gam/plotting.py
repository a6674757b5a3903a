"""A picture of each smooth, and `gam_check`."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from rlinreg import checks
from rlinreg.arrays import Floats, Integers, ratio
from rlinreg.diagnostics.plotting import plotted_rows
from rlinreg.diagnostics.term_plots import term_views
from rlinreg.display.columns import p_value_cells, starred
from rlinreg.display.layout import Block, Grid, with_notes
from rlinreg.display.markup import Printout
from rlinreg.display.numbers import format_number
from rlinreg.errors import RlinregError
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.estimates import one_number
from rlinreg.interface import generics
from rlinreg.interface.dispatch import NoMethod, generic, register
from rlinreg.interface.model import all_notes
from rlinreg.linalg.dense import squared_norms
from rlinreg.models.gam.methods import row_residuals
from rlinreg.models.gam.model import AdditiveFit
from rlinreg.models.gam.smooths import Smooth, points_of
from rlinreg.plots.canvas import GREY, RED, add_endless_line, ink, several_axes
from rlinreg.plots.colours import rgba
from rlinreg.plots.effects import draw_term
from rlinreg.plots.look import Look
from rlinreg.plots.marks import draw_points, plotting_positions
from rlinreg.plots.text import LITERAL, LONGEST_LABEL, name_axes, one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CHECKED_ROWS, _MOST_RUG_MARKS, _GRID = 5000, 2000, 40


def _rows_of(smooth: Smooth | None, frame: ModelFrame) -> Integers:
    """Those that have weight and, if the smooth is of one level that has any, are in it."""
    is_used = np.ones(frame.size, dtype=bool) if frame.weights is None else frame.weights > 0
    if smooth and smooth.by and smooth.level is not None:
        is_own = is_used & (frame.predictors[smooth.by].data == smooth.level)
        is_used = is_own if is_own.any() else is_used
    return np.flatnonzero(is_used)


def _finished(fit: AdditiveFit, axes: list["Axes"]) -> "Figure":
    figure: Any = axes[0].figure
    if fit.failure:
        figure.suptitle(f"The fit {fit.failure}")
    return figure


@register(generics.plot, AdditiveFit)
def _plot(
    x: AdditiveFit,
    residuals: bool = False,
    rug: bool = True,
    se: bool = True,
    *,
    select: int | None = None,
    all_terms: bool = False,
    shade: bool = True,
    scale: float = -1,
    pages: int = 0,
    shift: float = 0,
    trans: Callable[[Floats], Floats] = np.asarray,
    col: Any = None,
    ax: Any = None,
    **style: Any,
) -> "Figure":
    """R's `plot.gam`. Whatever `pages` is, the panels share a figure."""
    frame, pairs = x.rows.whole("plot()"), list(zip(x.smooths, x.spans, strict=True))
    terms = [term.label for term in x.design.terms if len(term.variables) == 1]
    terms = terms if checks.flag("all_terms", all_terms) else []
    if not pairs and not terms:
        raise RlinregError("The fit has no smooth to plot. For its residuals, use gam_check().")
    if select is not None:
        at = checks.count("select", select, 1, len(pairs) + len(terms)) - 1
        pairs, terms = ([pairs[at]], []) if at < len(pairs) else ([], [terms[at - len(pairs)]])
    if wide := [smooth.label for smooth, _ in pairs if len(smooth.variables) > 2]:
        raise RlinregError(f"{wide[0]} has too many variables to draw. Choose others with select.")
    for name, flag in {"residuals": residuals, "rug": rug, "se": se, "shade": shade}.items():
        checks.flag(name, flag)
    if not callable(trans):
        raise checks.refusal("trans", "a function, such as numpy.exp", trans)
    look, shift = Look.read("plot", style, _plot, plotted_rows(frame)), one_number("shift", shift)
    axes, curves = several_axes(ax, len(pairs) + len(terms)), []
    line, used = ink(axes[0]) if col is None else rgba(col), _rows_of(None, frame)
    working = row_residuals(x.predictor(), "working", frame) if residuals else None
    for panel, (smooth, span) in zip(axes[: len(pairs)], pairs, strict=True):
        rows, values = _rows_of(smooth, frame), x.estimate.coefficients[span]
        points = points_of(smooth.variables, frame, rows)
        head, _, by = smooth.label.partition("):") if smooth.by else (smooth.label[:-1], "", "")
        edf = format_number(round(x.estimate.edf[span].sum(), 2))
        label = f"{head},{edf}):{by}".removesuffix(":")
        if len(points) == 2:
            _draw_surface(panel, points, lambda at: trans(smooth.basis.at(at) @ values + shift))  # noqa: B023
            name_axes(panel, *smooth.variables)
            panel.set_title(one_line(label, LONGEST_LABEL), **LITERAL)
            continue
        grid = np.linspace(points.min(), points.max(), 200)
        columns = smooth.basis.at(grid[None])
        heights = columns @ values + shift
        errors = np.sqrt(x.sig2 * squared_norms(columns @ x.estimate.root[span]))
        panel.plot(grid, trans(heights), color=line, zorder=3)
        low, high = (trans(heights + side * errors) for side in (-2, 2))
        if se and shade:
            panel.fill_between(grid, low, high, color=GREY, alpha=0.3, linewidth=0)
        elif se:
            panel.plot(grid, np.transpose([low, high]), color=line, linestyle="--", linewidth=1)
        if working is not None and (smooth.by is None or smooth.level is not None):
            across, up = np.full((2, frame.size), np.nan)
            partial = smooth.times(values[:, None]).columns(frame, rows)[:, 0] + working[rows]
            across[rows], up[rows] = points[0], trans(partial + shift)
            draw_points(panel, across[used], up[used], style=look.points)
        if rug:
            marks = np.sort(points[0])[:: math.ceil(len(rows) / _MOST_RUG_MARKS)]
            where = panel.get_xaxis_transform()
            panel.vlines(marks, 0, 0.025, color=ink(panel), linewidth=0.6, transform=where)
        name_axes(panel, smooth.variables[0], label)
        curves.append(panel)
    views = term_views(x, "plot", terms, errors=se, residuals=False, raw=True) if terms else []
    for panel, view, text in zip(axes[len(pairs) :], views, terms, strict=True):
        draw_term(panel, view, text, rug, False, look.points)
    ends = np.ravel([panel.get_ylim() for panel in curves])
    for panel in curves if one_number("scale", scale) else ():
        panel.set_ylim(ends.min(), ends.max())
    return _finished(x, [look.apply(panel) for panel in axes])


def _draw_surface(ax: "Axes", points: Floats, heights: Callable[[Floats], Floats]) -> None:
    """Contours, but as in R not beyond a tenth of the plot from any row."""
    from scipy.spatial import KDTree

    low, widths = points.min(axis=1), np.ptp(points, axis=1)
    widths = np.where(widths > 0, widths, 1)
    unit = np.reshape(np.meshgrid(*2 * [np.linspace(0, 1, _GRID)]), (2, -1)).T
    grid, distances = (low + unit * widths).T, KDTree((points.T - low) / widths).query(unit)[0]
    surface = np.where(distances > 0.1, np.nan, heights(grid)).reshape(_GRID, _GRID)
    ax.plot(*points[:, :: math.ceil(points.shape[1] / _MOST_RUG_MARKS)], ".", color=GREY, ms=2)
    ax.clabel(
        ax.contour(*grid.reshape(2, _GRID, _GRID), surface, 10, colors=RED, zorder=3), fontsize=8
    )


class BasisCheck(Printout):
    """What `gam_check` returns. It has the `table` of checks, and the `figure` if it drew one."""

    def __init__(self, fit: AdditiveFit, table: pd.DataFrame, figure: "Figure | None") -> None:
        self._fit, self.table, self.figure = fit, table, figure

    def _blocks(self) -> list[Block]:
        fit, found = self._fit, self._fit.statistics
        blocks: list[Block] = [
            f"\nMethod: {fit.method}   Optimizer: newton",
            f"The fit {fit.failure or 'converged'} after {found.steps} iterations.",
            f"Largest gradient {format_number(found.slope, 2)} "
            f"(score {format_number(found.score)} & scale {format_number(found.scale)}).",
            f"Model rank =  {fit.rank} / {len(fit.names)} ",
        ]
        if fit.smooths:
            *numbers, p_values = self.table.to_numpy().T.tolist()
            cells = [[f"{value:.2f}" for value in column] for column in numbers]
            cells.append(p_value_cells(p_values, [True] * len(p_values), 3, "NA"))
            blocks += [
                "\nBasis dimension (k) checking results. Low p-value (k-index<1) may\n"
                "indicate that k is too low, especially if edf is close to k'.\n",
                *starred(Grid([*self.table.index], [*self.table], cells), p_values),
            ]
        return with_notes(blocks, all_notes(fit))


@generic
def gam_check(
    b: AdditiveFit, k_rep: int = 200, seed: int = 0, plot: bool = True, ax: Any = None
) -> BasisCheck:
    """Check a fit of `gam` for convergence, too small a basis, and odd residuals: R's `gam.check`.

    Args:
        b: A fit of `gam`.
        k_rep: How many permutations of the residuals make each p-value.
        seed: For those, and for the sample of 5,000 rows that is checked in larger data.
        plot: Whether to draw the four plots of the deviance residuals.
        ax: Four matplotlib Axes for them.

    Returns:
        A printout with a `table`. A k-index well below 1 says that neighbours' residuals are alike.

    >>> from rlinreg import data, gam, gam_check
    >>> fit = gam("dist ~ s(speed)", data=data("cars"))
    >>> gam_check(fit, plot=False).table["k'"].tolist()
    [9.0]
    """
    if not isinstance(b, AdditiveFit):
        raise NoMethod(b)
    frame, predictor = b.rows.whole("gam_check()"), b.predictor()
    repeats = checks.count("k_rep", k_rep, 1, 100_000)
    random = np.random.default_rng(checks.count("seed", seed, 0, 2**32))
    errors, used, checked = row_residuals(predictor, "deviance", frame), _rows_of(None, frame), []
    rows = used
    if len(used) > _MOST_CHECKED_ROWS:
        rows = random.choice(used, _MOST_CHECKED_ROWS, replace=False)
    own = errors[rows]
    for smooth, span in zip(b.smooths, b.spans, strict=True):
        one, other = _neighbours(points_of(smooth.variables, frame, rows))
        samples = (random.permutation(own) if each else own for each in range(repeats + 1))
        found, *by_chance = (np.mean(np.square(each[one] - each[other])) / 2 for each in samples)
        index, p_value = ratio(found, np.mean(own**2)), np.mean(np.less(by_chance, found))
        checked.append((smooth.width, b.estimate.edf[span].sum(), index, p_value))
    labels, columns = [each.label for each in b.smooths], ["k'", "edf", "k-index", "p-value"]
    table = pd.DataFrame(checked, labels, columns, dtype=float)
    if not checks.flag("plot", plot):
        return BasisCheck(b, table, None)

    assert frame.response is not None
    axes, errors = several_axes(ax, 4), errors[used]
    quantiles = ndtri(plotting_positions(len(used))) * math.sqrt(b.sig2)
    draw_points(axes[0], quantiles, np.sort(errors))
    add_endless_line(axes[0], 0, 1, color=RED)
    draw_points(axes[1], predictor.eta(frame)[used], errors)
    axes[2].hist(errors, "sturges", color=GREY, edgecolor=ink(axes[2]))
    draw_points(axes[3], predictor.means(frame)[used], frame.response[used])
    for panel, names in zip(axes, _CHECK_AXES, strict=True):
        name_axes(panel, *names)
    return BasisCheck(b, table, _finished(b, axes))


_CHECK_AXES = [
    ("normal quantiles", "deviance residuals"),
    ("linear predictor", "residuals"),
    ("residuals", "frequency"),
    ("fitted values", "response"),
]


def _neighbours(points: Floats) -> tuple[Integers, Integers]:
    """Each row with the next on a line, or else with its three nearest."""
    if len(points) == 1:
        order = np.argsort(points[0], kind="stable")
        return order[:-1], order[1:]
    from scipy.spatial import KDTree

    scaled, rows = points.T / points.std(axis=1), np.arange(points.shape[1])[:, None]
    nearest = np.asarray(KDTree(scaled).query(scaled, 4)[1])
    # Among ties, a row need not come first in its own list.
    return rows, np.where(nearest[:, 1:] == rows, nearest[:, :1], nearest[:, 1:])
