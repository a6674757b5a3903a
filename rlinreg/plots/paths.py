"""The plots of an elastic net, with the number of non-zero slopes along the top as in R."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.plots.canvas import GREY, GUIDE, RED, ink, one_axes
from rlinreg.plots.line_style import draw_styled
from rlinreg.plots.look import Look
from rlinreg.plots.text import LITERAL, one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMES = 20
_COUNTS_SHOWN = 9
# The least gap between two names, as a share of the plot's height.
_NAME_GAP = 0.04


def draw_profiles(
    places: Floats,
    slopes: Floats,
    names: Sequence[str],
    counts: Integers,
    labels: tuple[str, str],
    title: str,
    style: dict[str, Any],
    ax: Axes | None = None,
) -> Axes:
    """Each column of `slopes`. Given `names`, those that end furthest from zero are labelled."""
    ax = one_axes(ax)
    shown = np.isfinite(places)
    places, slopes = places[shown], slopes[shown]
    ax.axhline(0, **GUIDE)
    lines = draw_styled(
        ax, places, slopes, {"linewidth": 1.2, "marker": "o" * (len(places) == 1)}, style
    )
    if names:
        ends, outward = slopes[-1], 1 if places[-1] >= places[0] else -1
        named = np.argsort(-np.abs(ends), stable=True)[:_MOST_NAMES]
        named = named[np.argsort(ends[named], stable=True)]
        heights = _spread(ends[named], _NAME_GAP * np.ptp(ax.get_ylim()))
        beside, reach = (places[-1] + outward * share * np.ptp(places) for share in (0.02, 0.2))
        font = {"ha": "left" if outward > 0 else "right", "va": "center", "size": "small"}
        for at, height in zip(named, heights, strict=True):
            text, color = one_line(names[at]), lines[at].get_color()
            ax.text(beside, height, text, font | LITERAL, color=color)
        ax.update_datalim([(reach, heights[0]), (reach, heights[-1])])
        ax.autoscale_view()
    return _framed(ax, places, counts[shown], labels, title)


def _spread(heights: Floats, gap: float) -> Floats:
    """Ascending heights, moved so that they are a gap apart."""
    steps = gap * np.arange(len(heights))
    raised = np.maximum.accumulate(heights - steps)
    lowered = np.minimum.accumulate((heights - steps)[::-1])[::-1]
    return (raised + lowered) / 2 + steps


def draw_scores(
    places: Floats,
    mean: Floats,
    standard_error: Floats,
    marks: dict[str, float],
    counts: Integers,
    labels: tuple[str, str],
    title: str,
    ax: Axes | None = None,
) -> Axes:
    """The held-out score with its error bars, and a line at each of two chosen places."""
    ax = one_axes(ax)
    ax.errorbar(places, mean, standard_error, fmt=".", color=RED, ecolor=GREY, elinewidth=0.7)
    for (name, place), dashes in zip(marks.items(), ("--", ":"), strict=True):
        ax.axvline(place, color=ink(ax), linestyle=dashes, linewidth=1, label=name)
    ax.legend(loc="best", fontsize="small")
    shown = np.isfinite(places)
    return _framed(ax, places[shown], counts[shown], labels, title)


def _framed(
    ax: Axes, places: Floats, counts: Integers, labels: tuple[str, str], title: str
) -> Axes:
    Look(title, *labels).apply(ax)
    evenly = np.linspace(places.min(), places.max(), _COUNTS_SHOWN)
    nearest = np.unique(np.abs(places - evenly[:, None]).argmin(axis=1))
    top = ax.secondary_xaxis("top")
    top.set_ticks(places[nearest], [str(count) for count in counts[nearest]])
    top.set_xlabel("Non-zero coefficients")
    return ax
