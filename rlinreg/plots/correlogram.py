"""Autocorrelations as spikes, with the band that white noise keeps to."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rlinreg.arrays import Floats
from rlinreg.plots.canvas import ink, one_axes
from rlinreg.plots.text import LITERAL, one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BLUE = "#2297E6"


def plot_correlogram(
    given: Any, lags: Floats, values: Floats, band: float | None, title: str, ylabel: str
) -> Axes:
    ax = one_axes(given)
    ax.vlines(lags, 0, values, color=ink(ax), linewidth=1.2)
    ax.axhline(0, color=ink(ax), linewidth=0.8)
    for height in () if band is None else (-band, band):
        ax.axhline(height, color=_BLUE, linestyle="--", linewidth=1)
    ax.locator_params("x", integer=True)
    ax.set(xlabel="Lag", ylabel=ylabel)
    ax.set_title(one_line(title, 60), **LITERAL)
    return ax
