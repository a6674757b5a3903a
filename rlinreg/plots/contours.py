"""The contours that tie Cook's distance D to a standardized residual r and a leverage h.

Both kinds come from D = r² / rank * h / (1 - h), and fill the view as it stands.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from rlinreg.plots.canvas import GREY, add_endless_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DASHED: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 0.8}


def draw_cook_contours(ax: Axes, rank: float, levels: Iterable[float]) -> None:
    """Curves of equal D, on axes of r against h."""
    right, (bottom, top) = min(ax.get_xlim()[1], 1), ax.get_ylim()
    leverage = right * np.linspace(0.01, 1, 200) ** 2
    for level in levels:
        size = np.sqrt(level * rank * (1 - leverage) / leverage)
        for curve in (size, -size):
            if bottom < curve[-1] < top:
                ax.plot(leverage, curve, scalex=False, scaley=False, **_DASHED)
                # Near h = 1 the curves all meet, so name them before that.
                named = np.searchsorted(leverage, 0.8).clip(max=len(curve) - 1)
                _name_level(ax, level, leverage[named], curve[named])
    key = ax.plot([], [], scalex=False, scaley=False, **_DASHED)
    ax.legend(
        key, ["Cook's distance"], loc="lower left", frameon=False, labelcolor=GREY, fontsize="small"
    ).set_in_layout(False)


def draw_residual_contours(ax: Axes, rank: float, largest: float) -> None:
    """Rays of equal |r|, up to about the `largest`, on axes of D against h / (1 - h)."""
    right, top = ax.get_xlim()[1], ax.get_ylim()[1]
    step = round_step(largest)
    for level in step * np.arange(1, np.ceil(largest / step) + 1):
        slope = level**2 / rank
        add_endless_line(ax, 0, slope, **_DASHED)
        end = min(right, top / slope)
        _name_level(ax, level, end, slope * end)


def round_step(extent: float) -> float:
    """1, 2 or 5 times a power of ten, that cuts `extent` into at most six steps."""
    least = (extent or 1) / 6
    power = 10 ** np.floor(np.log10(least))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)


def _name_level(ax: Axes, level: float, x: float, y: float) -> None:
    bottom, top = ax.get_ylim()
    high = y > bottom + 0.95 * (top - bottom)
    ax.annotate(
        f"{level:g}",
        (x, min(y, top)),
        xytext=(-3, -3 if high else 2),
        textcoords="offset points",
        ha="right",
        va="top" if high else "bottom",
        color=GREY,
        size="small",
        annotation_clip=False,
        clip_on=True,
        in_layout=False,
    )
