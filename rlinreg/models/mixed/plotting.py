"""Plots of a mixed model's residuals, and of its random effects."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import fitted, plot, resid
from rlinreg.models.mixed.base import MixedFit
from rlinreg.models.mixed.effects import RandomEffects
from rlinreg.plots.canvas import GUIDE, one_axes
from rlinreg.plots.intervals import Intervals, plot_intervals
from rlinreg.plots.marks import draw_points


@register(plot, MixedFit)
def _plot_residuals(x: MixedFit, *, ax: Any = None) -> Any:
    x.rows.whole("plot()")
    points, axes = (fitted(x).to_numpy(), resid(x, "pearson").to_numpy()), one_axes(ax)
    draw_points(axes, *points)
    axes.axhline(0, **GUIDE)
    axes.set(xlabel="Fitted values", ylabel="Pearson residuals")
    return axes


@register(plot, RandomEffects)
def _plot_effects(x: RandomEffects, *, ax: Any = None) -> Any:
    """lattice's `dotplot`: the levels in the order of their first effect, with 95% intervals."""
    panels = []
    for name, table in x.items():
        order = np.argsort(-table.to_numpy()[:, 0], kind="stable")
        for place, (effect, modes) in enumerate(table.items()):
            variances = (
                x.condVar[name][:, place, place].clip(0) if x.condVar else np.zeros(len(table))
            )
            numbers = modes.to_numpy() + ndtri([[0.5], [0.025], [0.975]]) * np.sqrt(variances)
            labels = table.index[order].tolist()
            panels.append(
                Intervals(labels, numbers[:, order], xlabel=str(effect), ylabel=name, null=0)
            )
    return plot_intervals(panels, ax)
