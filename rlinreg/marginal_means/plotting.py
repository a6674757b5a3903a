"""Plot means or contrasts with their intervals, and with arrows that compare them."""

from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import warn
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import plot
from rlinreg.marginal_means.contrasts import pairs
from rlinreg.marginal_means.grid import EmmGrid, EmmList
from rlinreg.marginal_means.labels import as_texts
from rlinreg.marginal_means.summary import Inference, summarised
from rlinreg.plots.intervals import Intervals, plot_intervals

register(plot, EmmList)(lambda parts, **options: plot(parts[0], **options))


@register(plot, EmmGrid)
def _plot(
    grid: EmmGrid,
    *,
    comparisons: bool = False,
    alpha: float = 0.05,
    adjust: str = "tukey",
    int_adjust: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    col: Any = None,
    ax: Any = None,
    **options: Any,
) -> Any:
    """`adjust` and `alpha` are for the arrows, and `int_adjust` is for the intervals."""
    grid = grid.changed("plot", options | {"infer": (True, False), "adjust": int_adjust})
    table = summarised(grid)
    numbers = table.iloc[:, [-5, -2, -1]].to_numpy(dtype=float).T
    arrows = None
    if checks.flag("comparisons", comparisons):
        arrows = _arrows(grid, adjust, checks.proportion("alpha", alpha))
    texts = {name: as_texts(table[name].map(_short)) for name in grid.labels}
    panels = [
        Intervals(
            [" ".join(texts[name][row] for name in grid.primary) for row in rows],
            numbers[:, rows],
            title=", ".join(f"{name} = {texts[name][rows[0]]}" for name in grid.by),
            xlabel=table.estimate_column if xlab is None else xlab,
            ylabel=":".join(grid.primary) if ylab is None else ylab,
            null=grid.on_shown_scale(np.zeros(1))[0] if grid.term else None,
            arrows=None if arrows is None else arrows[:, rows],
        )
        for rows in grid.groups
    ]
    return plot_intervals(panels, ax, col, share_scale=True)


def _short(label: Any) -> str:
    return label if isinstance(label, str) else f"{label:.4g}"


def _arrows(grid: EmmGrid, adjust: str, alpha: float) -> Floats:
    """The ends of arrows that overlap for just those pairs of means that do not differ."""
    estimates, start = grid.estimates, 0
    margins = Inference.of(pairs(grid, adjust=adjust)).margins(1 - alpha)
    lengths = np.full((2, len(grid)), np.nan)
    for rows in grid.groups:
        count = len(rows) * (len(rows) - 1) // 2
        lengths[:, rows] = _arrow_lengths(estimates[rows], margins[start : start + count])
        start += count
    tips = grid.on_shown_scale(estimates + lengths * [[-1], [1]], estimates)
    centres = grid.on_shown_scale(estimates)
    is_decreasing = (tips[0] > centres).any() or (tips[1] < centres).any()
    return tips[::-1] if is_decreasing else tips


def _arrow_lengths(means: Floats, margins: Floats) -> Floats:
    """Leftwards and rightwards. Two arrows that face each other should add up to their margin.

    That is too many equations, so they are solved by least squares, with the most weight on the
    pairs that are nearest to the edge of significance.
    """
    count, ends = len(means), np.array(np.triu_indices(len(means), 1))
    is_known = ~np.isnan(np.diff(means[ends], axis=0)[0] + margins) & (margins > 0)
    ends, margins = ends[:, is_known], margins[is_known]
    lower, upper = np.where(means[ends[0]] <= means[ends[1]], ends, ends[::-1])
    gaps = means[upper] - means[lower]
    weights = 1 / (0.01 + np.abs(1 - gaps / margins)) ** 2
    # The normal equations, of the left arrows and then the right. A small ridge penalty, centred
    # on half the margins, makes the solution unique.
    facing = np.zeros((2 * count, 2 * count))
    facing[upper, count + lower] = facing[count + lower, upper] = weights
    totals = facing.sum(axis=1)
    sides = np.append(upper, count + lower)
    ridge = 1 + 1e-6
    targets = np.bincount(sides, np.tile(weights * margins, 2), 2 * count) * (ridge + 1) / 2
    lengths = np.linalg.solve(facing + np.diag(np.where(totals, totals * ridge, 1)), targets)
    lengths[totals == 0] = np.nan
    is_apart = lengths[upper] + lengths[count + lower] < gaps
    if (is_apart != (margins < gaps)).any() or (lengths < 0).any():
        warn("No arrows show every comparison rightly, so some mislead. Read pairs() instead.")
    return lengths.reshape(2, count)
