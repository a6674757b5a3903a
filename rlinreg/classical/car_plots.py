"""car's `qqPlot` and `influencePlot`, which name the extreme rows that they draw."""

from functools import partial
from inspect import signature
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.classical import distributions
from rlinreg.classical.samples import name_of
from rlinreg.diagnostics.influence import measure, rstudent
from rlinreg.diagnostics.normality import read_sample
from rlinreg.diagnostics.plotting import Identify, identified_count, plotted_rows
from rlinreg.errors import DataError, RlinregError
from rlinreg.frame.table import row_labels
from rlinreg.interface.dispatch import generic
from rlinreg.interface.generics import df_residual
from rlinreg.interface.hooks import deletion_diagnostics, link, solution
from rlinreg.interface.model import Model, remembered
from rlinreg.plots.canvas import BLUE, GUIDE, add_endless_line, fresh_axes, ink, read_size
from rlinreg.plots.colours import rgba
from rlinreg.plots.look import Look
from rlinreg.plots.marks import MOST_MARKS, draw_points, largest, plotting_positions
from rlinreg.plots.point_style import RowSet
from rlinreg.plots.text import label_points, write_note
from rlinreg.porting import public

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Line = Literal["quartiles", "robust", "none"]
Distribution = Literal["norm", "t", "f", "chisq", "logis", "exp", "gamma", "beta", "unif", "lnorm"]


def _spread_ranks(count: int) -> Any:
    """Enough ranks to trace a curve: all those in the tails, and some between."""
    tails = np.geomspace(1, count / 2 + 1, MOST_MARKS).astype(np.intp).clip(max=count) - 1
    return np.arange(count) if count <= MOST_MARKS else np.union1d(tails, count - 1 - tails)


def _huber_line(x: Floats, y: Floats) -> tuple[float, float]:
    """The slope and intercept that MASS's `rlm` would give."""
    weights = np.ones(len(x))
    for _ in range(30):
        slope, intercept = np.polyfit(x, y, 1, w=np.sqrt(weights))
        misses = np.abs(y - intercept - slope * x)
        if not (bend := 1.345 * np.median(misses) / 0.6745):
            break
        weights = bend / np.maximum(misses, bend)
    return slope, intercept


def _simulated_order_statistics(fit: Model, rows: Any, reps: int, seed: int) -> Floats:
    """The sorted studentized residuals of normal responses, with a column for each."""
    frame, solved, df = fit.rows.whole("qqPlot()"), solution(fit), df_residual(fit)
    regressors = remembered(deletion_diagnostics, fit)(frame).regressors
    basis = regressors.times(solved.zero_filled(solved.leverage_root))
    basis = basis if frame.weights is None else basis[frame.weights > 0]
    errors = np.random.default_rng(seed).standard_normal((len(basis), reps))
    errors -= basis @ (basis.T @ errors)
    scaled = errors[rows] / np.sqrt(1 - np.square(basis[rows]).sum(axis=1))[:, None]
    return np.sort(scaled / np.sqrt((np.square(errors).sum(0) - scaled**2) / (df - 1)), axis=0)


def _per_row(fit: Model, function: str, *names: str) -> tuple[list[RowSet], list[Floats]]:
    """Measures of influence, on the rows of positive weight."""
    frame = fit.rows.whole(f"{function}()")
    rstudent(fit)  # It refuses a fit for which they do not hold.
    rows = plotted_rows(frame)
    return rows, [measure(fit, name)(frame)[rows[-2].places] for name in names]


@public
def qqPlot(
    x: Any,
    distribution: Distribution | None = None,
    *,
    line: Line | None = None,
    envelope: bool | float = True,
    simulate: bool = True,
    reps: int = 100,
    seed: int = 0,
    id: Identify = True,
    grid: bool = True,
    col_lines: Any = BLUE,
    lwd: float = 2,
    ax: "Axes | None" = None,
    **style: Any,
) -> pd.Series:
    """A Q-Q plot with a pointwise confidence envelope: R's `car::qqPlot`.

    `ax` and `style` are as in `qqnorm`.

    Args:
        x: A vector, or a fit of `lm`, whose studentized residuals are drawn.
        distribution: By default "norm", or "t" for a fit. Its parameters, such as `df`, are
            further keywords.
        line: "quartiles", "robust" (the default for a fit) or "none".
        envelope: Its level. True is 0.95.
        simulate: Whether a fit's envelope comes from `reps` simulated responses, drawn with `seed`.
            Past 3,000 rows it comes from the standard errors of order statistics, as a vector's.
        id: How many of the most extreme points to name. True is 2.
        grid: Whether to draw a grid.
        col_lines: The colour of the line and the envelope, as `lwd` is the line's width.

    Returns:
        The named rows' places in the data, counted from 1 as in R, on the index of their labels.

    >>> from rlinreg import data, lm, qqPlot
    >>> qqPlot(lm("mpg ~ wt + hp", data("mtcars"))).to_dict()
    {'Chrysler Imperial': 17, 'Toyota Corolla': 20}
    """
    if is_fit := isinstance(x, Model):
        if link(x) is not None:
            raise RlinregError("A GLM's residuals need not be normal. Use plot(fit, which=2).")
        rows, [values] = _per_row(x, "qqPlot", "studentized")
        name = f"Studentized Residuals({name_of(x, 'fit')})"
    else:
        values, name = read_sample("qqPlot", x), name_of(x, "x")
        rows = [RowSet(len(values), row_labels(x), np.arange(len(values)))]
    law = checks.choice(
        "distribution",
        ("t" if is_fit else "norm") if distribution is None else distribution,
        get_args(Distribution),
    )
    function = getattr(distributions, f"q{law}")
    parameters = {"df": df_residual(x) - 1} if is_fit and law == "t" else {}
    parameters |= {key: style.pop(key) for key in signature(function).parameters if key in style}
    quantile = partial(function, **parameters)
    usual = "robust" if is_fit else "quartiles"
    kind = checks.choice("line", usual if line is None else line, get_args(Line))
    is_flag = isinstance(envelope, bool)
    level = 0.95 * envelope if is_flag else checks.proportion("envelope", envelope)
    words = {"xlab": f"{law} {'Quantiles' if is_fit else 'quantiles'}", "ylab": name}
    look, count = Look.read("qqPlot", words | style, qqPlot, rows), identified_count(id)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    if len(order) < 2:
        raise DataError("qqPlot() needs two or more values, or a fit with two spare rows.")
    shares, ranks = plotting_positions(len(order)), _spread_ranks(len(order))
    p, across = shares[ranks], np.full(len(values), np.nan)
    if not np.isfinite(z := quantile(p)).all():
        raise RlinregError(f"The {law} distribution has no quantiles with {parameters}.")
    across[order] = np.interp(shares, p, z)
    if kind == "robust":
        even = order[:: len(order) // (10 * MOST_MARKS) + 1]
        slope, intercept = _huber_line(across[even], values[even])
    else:
        quartiles = np.array([0.25, 0.75])
        slope, intercept = np.polyfit(quantile(quartiles), np.nanquantile(values, quartiles), 1)
    axes, colour = look.apply(fresh_axes(ax)), rgba(col_lines)
    if level and is_fit and checks.flag("simulate", simulate) and len(order) <= MOST_MARKS:
        reps, seed = checks.count("reps", reps, 2, 10_000), checks.count("seed", seed, 0, 2**63)
        draws = _simulated_order_statistics(x, order, reps, seed)
        low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=1)
    else:
        # An order statistic's error is that of its share, times the quantile function's slope.
        nudge = 1e-4 * np.minimum(p, 1 - p)
        slopes = (quantile(p + nudge) - quantile(p - nudge)) / (2 * nudge)
        reach = special.ndtri((1 + level) / 2) * slopes * np.sqrt(p * (1 - p) / len(order))
        low, high = intercept + slope * (z - reach), intercept + slope * (z + reach)
    axes.margins(0.05, 0.1)
    named = largest(np.abs(values - np.nanmean(values)), count)
    named = np.sort(named) if is_fit else named
    drawn = draw_points(axes, across, values, named, look.points)
    if level:
        axes.set_ylim(axes.get_ylim())
        axes.fill_between(z, low, high, facecolor=(*colour[:3], 0.15), edgecolor=colour, zorder=0.9)
    if kind != "none":
        add_endless_line(axes, intercept, slope, color=colour, lw=read_size("lwd", lwd))
    axes.set_axisbelow(True)
    axes.grid(checks.flag("grid", grid))
    labels = pd.Index(named) if rows[-1].labels is None else rows[-1].labels[named]
    label_points(axes, np.column_stack([across[named], values[named]]), labels, drawn)
    return pd.Series(rows[0].places[named] + 1, labels)


@generic
def influencePlot(
    fit: Model,
    scale: float = 10,
    *,
    id: Identify = True,
    fill: bool = True,
    fill_col: Any = BLUE,
    fill_alpha: float = 0.5,
    ax: Any = None,
    **style: Any,
) -> pd.DataFrame:
    """Studentized residuals against leverages, in circles by Cook's D: R's `car::influencePlot`.

    Args:
        fit: A fit of `lm` or `glm`.
        scale: The size of the largest circle. Their areas are in proportion to D.
        id: How many of the rows that are most extreme in each of the three to name. True is 2.
        fill: Whether to fill the circles with `fill_col`, up to an opacity of `fill_alpha`.
        ax: As in `hist`.
        **style: R's `main`, `xlab`, `ylab`, `xlim`, `ylim` and the like.

    Returns:
        `StudRes`, `Hat` and `CookD` of the named rows.

    >>> from rlinreg import data, influencePlot, lm
    >>> influencePlot(lm("mpg ~ wt + hp", data("mtcars")), id=1).round(3)
                       StudRes    Hat  CookD
    Chrysler Imperial    2.572  0.186  0.424
    Toyota Corolla       2.605  0.100  0.208
    Maserati Bora        1.125  0.394  0.272
    """
    rows, (y, x, cooks) = _per_row(fit, "influencePlot", "studentized", "leverage", "cooks")
    words = {"xlab": "Hat-Values", "ylab": "Studentized Residuals"}
    look, count = Look.read("influencePlot", words | style, influencePlot), identified_count(id)
    named = np.unique(np.concatenate([largest(each, count) for each in (np.abs(y), x, cooks)]))
    circled = largest(cooks, MOST_MARKS // 10 if len(x) > MOST_MARKS else len(x))
    shares = cooks[circled] / (cooks[circled].max(initial=0) or 1)
    opacity = checks.flag("fill", fill) * min(checks.non_negative("fill_alpha", fill_alpha), 1)
    faces = [(*rgba(fill_col)[:3], opacity * share) for share in shares]
    areas, axes = 20 * read_size("scale", scale) ** 2 * shares, look.apply(fresh_axes(ax))
    axes.margins(0.12)
    if len(x) > MOST_MARKS:
        draw_points(axes, x, y)
    edge = rgba(style.get("col", ink(axes)))
    axes.scatter(
        x[circled], y[circled], areas, facecolors=faces, edgecolors=[edge], lw=0.7, zorder=2
    )
    for height in (-2, 0, 2):
        add_endless_line(axes, height, 0, **GUIDE)
    for place in x.mean() * np.array([2, 3]):
        if place < x.max():
            axes.axvline(place, **GUIDE)
    write_note(
        axes, f"Largest Cook's D: {cooks[circled].max(initial=0):.3g}", 0.98, 0.02, ha="right"
    )
    assert rows[-1].labels is not None
    columns = {"StudRes": y[named], "Hat": x[named], "CookD": cooks[named]}
    table = pd.DataFrame(columns, rows[-1].labels[named])
    seen, points = table.dropna(), np.column_stack([x, y])
    label_points(axes, seen[["Hat", "StudRes"]].to_numpy(), seen.index, points[circled])
    return table
