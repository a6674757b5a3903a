"""Estimates with their intervals, one above another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import LimitError
from rlinreg.plots import colours
from rlinreg.plots.canvas import GUIDE, RED, ink, several_axes
from rlinreg.plots.text import LITERAL, one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PANELS = 36
_MOST_LABELS = 60
_ROW_INCHES = 0.19


class Intervals(NamedTuple):
    """One panel. The rows of `numbers` are the estimates, the lower ends and the upper ends.

    Those of `arrows` are where each estimate's left and right arrow ends, or NaN for none.
    """

    labels: Sequence[str]
    numbers: Floats
    title: str = ""
    xlabel: str = ""
    ylabel: str = ""
    null: float | None = None
    arrows: Floats | None = None


def plot_intervals(
    panels: Sequence[Intervals], ax: Any, colour: Any = None, share_scale: bool = False
) -> Any:
    """The Axes of one panel, or the Figure of several."""
    if colour is not None and not colours.is_colour(colour):
        raise checks.refusal("col", 'one colour, such as "red"', colour)
    if len(panels) > _MOST_PANELS:
        raise LimitError(
            f"The plot would have {len(panels):,} panels, past the limit of {_MOST_PANELS}. "
            "Plot fewer terms or groups."
        )
    axes = several_axes(ax, len(panels))
    figure: Any = axes[0].figure
    if ax is None:
        rows = min(_MOST_LABELS, max(len(panel.labels) for panel in panels))
        tiers = figure.axes[0].get_gridspec().nrows
        figure.set_figheight(tiers * max(2.4, 1.2 + _ROW_INCHES * rows))
    for each, panel in zip(axes, panels, strict=True):
        if share_scale and ax is None and each is not axes[0]:
            each.sharex(axes[0])
        _draw(each, panel, ink(each) if colour is None else colours.colour(colour))
    return axes[0] if len(axes) == 1 else figure


def _draw(ax: Axes, panel: Intervals, colour: Any) -> None:
    rows, estimates, ends = np.arange(len(panel.labels)), panel.numbers[0], panel.numbers
    if (finite := ends[np.isfinite(ends)]).size:
        # A one-sided interval runs past everything else.
        room = 0.1 * np.ptp(finite)
        ends = np.clip(ends, finite.min() - room, finite.max() + room)
    bar: dict[str, Any] = {} if panel.arrows is None else {"linewidth": 8, "alpha": 0.2}
    ax.hlines(rows, ends[1], ends[2], color=colour, **bar)
    if panel.arrows is not None:
        for tips, marker in zip(panel.arrows, "<>", strict=True):
            ax.hlines(rows, estimates, tips, color=RED)
            ax.plot(tips, rows, marker, color=RED, markersize=4)
    ax.plot(estimates, rows, "o", color=colour, markersize=4)
    if panel.null is not None:
        ax.axvline(panel.null, **GUIDE)
    shown = rows[:: 1 + (len(rows) - 1) // _MOST_LABELS]
    ax.set_yticks(shown, [one_line(panel.labels[row]) for row in shown], **LITERAL)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.set_title(one_line(panel.title, 60), fontsize="medium", **LITERAL)
    ax.set_xlabel(one_line(panel.xlabel, 60), **LITERAL)
    ax.set_ylabel(one_line(panel.ylabel), **LITERAL)
