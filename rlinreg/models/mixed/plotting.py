"""Plots of a mixed model's residuals, and of its random effects."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import fitted, plot, resid
from rlinreg.models.mixed.base import MixedFit
from rlinreg.models.mixed.effects import RandomEffects
from rlinreg.plots.canvas import GUIDE, ink, one_axes
from rlinreg.plots.intervals import Intervals, plot_intervals

_MOST_VECTOR_POINTS = 5000


@register(plot, MixedFit)
def _plot_residuals(x: MixedFit, *, ax: Any = None) -> Any:
    is_many = x.rows.whole("plot()").size > _MOST_VECTOR_POINTS
    means, residuals, axes = fitted(x), resid(x, "pearson"), one_axes(ax)
    style: dict[str, Any] = {"markersize": 1 if is_many else 4, "rasterized": is_many}
    axes.plot(means, residuals, "o", color=ink(axes), fillstyle="none", **style)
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
