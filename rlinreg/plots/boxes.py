"""Tukey's box plot: its numbers, and its drawing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.plots.canvas import ink
from rlinreg.plots.marks import draw_points
from rlinreg.plots.point_style import NO_STYLE, PointStyle, recycled_colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Boxes(NamedTuple):
    """The numbers of a box plot, as R's `boxplot` returns them.

    `stats` has a column for each group, with its whisker, hinge, median, hinge and whisker, and
    `conf` has the ends of its notch. `out` has the outliers, and `group` their groups, from 1.
    """

    stats: Floats
    n: Integers
    conf: Floats
    out: Floats
    group: Integers
    names: list[str]


def split_by(values: Floats, codes: Integers, count: int) -> list[Floats]:
    """The values with each code from 0 to `count` - 1. Those with -1 are left out."""
    narrow = codes.astype(np.min_scalar_type(-count - 1))  # NumPy sorts these in linear time.
    order = np.argsort(narrow, stable=True)
    return np.split(
        values[order], narrow[order].searchsorted(np.arange(count, dtype=narrow.dtype))
    )[1:]


def box_statistics(
    values: Floats, codes: Integers, names: Sequence[str], reach: float = 1.5
) -> Boxes:
    """A whisker ends at the last value within `reach` lengths of the box, or at 0 the very last."""
    stats, outliers = np.full((5, len(names)), np.nan), [np.empty(0)] * len(names)
    samples = split_by(values, np.where(np.isnan(values), -1, codes), len(names))
    sizes = np.array([*map(len, samples)])
    for at, group in enumerate(samples):
        if not len(group):
            continue
        # A hinge is the median of a half, and both halves include an odd value in the middle.
        ordered, half = np.sort(group), (len(group) + 1) // 2
        low, median, high = map(_sorted_median, (ordered[:half], ordered, ordered[-half:]))
        room = reach * (high - low) if reach else np.inf
        is_out = (group < low - room) | (group > high + room)
        stats[:, at] = group[~is_out].min(), low, median, high, group[~is_out].max()
        outliers[at] = group[is_out]
    notch = 1.58 * (stats[3] - stats[1]) / np.sqrt(sizes.clip(1))
    conf = stats[2] + np.outer([-1, 1], notch)
    groups = np.repeat(np.arange(1, len(names) + 1), [*map(len, outliers)])
    return Boxes(stats, sizes, conf, np.concatenate(outliers), groups, list(names))


def _sorted_median(ordered: Floats) -> float:
    return (float(ordered[(len(ordered) - 1) // 2]) + float(ordered[len(ordered) // 2])) / 2


def draw_boxes(
    ax: Axes,
    boxes: Boxes,
    places: Floats | Integers,
    widths: Any = 0.8,
    col: Any = "lightgray",
    border: Any = None,
    *,
    notch: bool = False,
    horizontal: bool = False,
    points: PointStyle = NO_STYLE,
    linewidth: float = 1,
) -> None:
    """Each part of all the boxes is one collection, so that hundreds of groups stay quick."""
    from matplotlib.collections import LineCollection, PolyCollection

    def paths(offsets: list[float], heights: list[Floats]) -> Any:
        across = places[:, None] + np.outer(widths * np.ones(len(places)), offsets) / 2
        return np.stack([across, np.column_stack(heights)][:: -1 if horizontal else 1], axis=-1)

    bottom, low, median, high, top = boxes.stats
    edges = recycled_colours(ink(ax) if border is None else border, len(places))
    waist = 0.5 if notch else 1
    below, above = boxes.conf if notch else (median, median)
    side, heights = [1, 1, waist, 1, 1], [low, below, median, above, high]
    outlines = paths(side + [-each for each in side], heights + heights[::-1])
    faces = recycled_colours(col, len(places))
    ax.add_collection(PolyCollection(outlines, fc=faces, ec=edges, linewidth=linewidth))
    for segments, dashes, weight in (
        (paths([-waist, waist], [median, median]), "-", 2.5),
        *((paths([0, 0], ends), "--", 1) for ends in ([low, bottom], [high, top])),
        *((paths([-0.5, 0.5], [end, end]), "-", 1) for end in (bottom, top)),
    ):
        ax.add_collection(LineCollection(segments, colors=edges, ls=dashes, lw=weight * linewidth))
    across = places[boxes.group - 1].astype(float)
    x, y = (boxes.out, across) if horizontal else (across, boxes.out)
    draw_points(ax, x, y, style=points)
    ax.autoscale_view()
