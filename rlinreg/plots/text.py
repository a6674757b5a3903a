"""Users' words on a plot: literal, short, inside the axes and clear of one another."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import shortened
from rlinreg.plots.canvas import GREY

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
LONGEST_NAME = 24
MOST_ARRANGED_LABELS = 50
MOST_NAMED_LEVELS = 12
LONGEST_LABEL = 45
GAP_POINTS = 5
# Where each level lies on an axis of levels, for what is added to the plot later.
LEVEL_PLACES: WeakKeyDictionary[Axis, dict[str, int]] = WeakKeyDictionary()

# Where a label's centre may go, best first, in half-widths and half-heights from its point.
_PLACES = np.array(
    [(1, 0), (-1, 0), (0, 1), (0, -1)]
    + [(side, up * (rise + 0.5)) for rise in range(0, 24, 2) for up in (1, -1) for side in (1, -1)]
)


def one_line(text: object, most: int = LONGEST_NAME) -> str:
    return shortened(" ".join(str(text).split()), most)


def name_axes(ax: Axes, x: object, y: object) -> None:
    ax.set_xlabel(one_line(x, LONGEST_LABEL), **LITERAL)
    ax.set_ylabel(one_line(y, LONGEST_LABEL), **LITERAL)


def name_levels(
    axis: Axis, levels: Sequence[str], first: int = 0, most: int = MOST_NAMED_LEVELS
) -> None:
    """Of levels that lie at `first` and the next whole numbers. Long names are tilted."""
    LEVEL_PLACES[axis] = {level: at for at, level in enumerate(levels, first)}
    if len(levels):
        shown = np.arange(0, len(levels), -(-len(levels) // most))
        names = [one_line(levels[at]) for at in shown.tolist()]
        is_crowded = axis is axis.axes.xaxis and len(names) * max(map(len, names)) > 40
        tilt: dict[str, Any] = (
            {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        )
        axis.set_ticks(shown + first, names, **LITERAL | tilt)


def write_legend(
    ax: Axes, keys: Sequence[Any], names: Sequence[object], title: object = "", **style: Any
) -> None:
    # Names go in afterwards, as a legend may skip those that start with an underscore.
    legend = ax.legend(keys, [" "] * len(keys), title=one_line(title), **style)
    legend.get_title().set(**LITERAL)
    for entry, name in zip(legend.get_texts(), names, strict=True):
        entry.set(text=one_line(name), **LITERAL)


def write_note(ax: Axes, note: str, x: float, y: float, **style: Any) -> None:
    """Small grey text, at fractions of the axes' width and height."""
    ax.text(x, y, note, transform=ax.transAxes, color=GREY, size="small", **LITERAL | style)


def label_points(
    ax: Axes, points: Floats, names: Iterable[object], obstacles: Floats, scale: float = 1
) -> None:
    """Name each (x, y) point, covering few obstacles. Call it once the axis limits are final."""
    ax.autoscale_view()
    pixels_per_point = ax.figure.dpi / 72
    avoided = ax.transData.transform(obstacles)
    taken = np.empty((0, 2, 2))
    for point, name in zip(points, names, strict=True):
        label = ax.annotate(
            one_line(name),
            tuple(point),
            xytext=(0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            size="small",
            in_layout=False,
            **LITERAL,
        )
        label.set_fontsize(scale * float(label.get_fontsize()))
        half = np.array(label.get_window_extent().size) / 2 + pixels_per_point
        offsets = _PLACES * half + np.sign(_PLACES) * GAP_POINTS * pixels_per_point
        centres = ax.transData.transform(point) + offsets
        boxes = np.stack([centres - half, centres + half], axis=1)
        best = _costs(ax, boxes, taken, avoided).argmin()
        label.set_position(tuple(offsets[best] / pixels_per_point))
        if len(taken) == MOST_ARRANGED_LABELS:
            avoided = avoided[:0]  # The plot is past tidying, so save the time.
            continue
        taken = np.concatenate([taken, boxes[[best]]])
        if offsets[best, 1]:  # A level leader would read as a minus sign.
            nearest = np.clip(0, offsets[best] - half, offsets[best] + half)
            _draw_leader(ax, point, nearest / pixels_per_point)


def _costs(ax: Axes, boxes: Floats, labels: Floats, points: Floats) -> Floats:
    """How bad each box is as a label's place. A box is its lower left and upper right corner."""
    low, high = boxes[:, None, 0], boxes[:, None, 1]
    overhang = np.maximum(ax.bbox.min - low, high - ax.bbox.max).clip(0).sum(axis=(1, 2))
    labels_hit = ((low < labels[:, 1]) & (high > labels[:, 0])).all(axis=2).sum(axis=1)
    points_hit = ((low - 3 < points) & (high + 3 > points)).all(axis=2).sum(axis=1)
    distance = np.arange(len(boxes))
    return 1000 * np.ceil(overhang) + 100 * labels_hit + 8 * points_hit.clip(0, 3) + distance


def _draw_leader(ax: Axes, point: Floats, offset: Floats) -> None:
    line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 3}
    ax.annotate(
        "", tuple(point), tuple(offset), textcoords="offset points", arrowprops=line
    ).set_in_layout(False)
