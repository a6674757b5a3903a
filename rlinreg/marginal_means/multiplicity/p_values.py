"""The adjustments that need nothing but the p-values: those of R's `p.adjust`."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from rlinreg.arrays import Floats, Integers

Method = Literal["holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"]


def _remaining(p: Floats) -> Floats:
    return np.arange(len(p), 0, -1.0)


def _step_up(bounds: Floats) -> Floats:
    return np.minimum.accumulate(bounds[::-1])[::-1]


def _false_discovery(p: Floats) -> Floats:
    return _step_up(p * len(p) / _remaining(p)[::-1])


def _hommel(p: Floats) -> Floats:
    """The largest Simes p-value of any set that holds each hypothesis (Wright, 1992)."""
    # Of the sets of one size, that with the largest other p-values is the worst. It gives the
    # lesser of size * p, which rises with the size, and a bound that falls: most where they meet.
    bounds = np.append(np.maximum.accumulate(_simes_of_largest(p)), 0)
    sizes = _remaining(p)
    first = np.searchsorted(bounds[:-1] / sizes, p)
    return np.maximum((len(p) - first) * p, bounds[first - 1])


def _simes_of_largest(p: Floats) -> Floats:
    """The Simes p-value of each p[start:].

    Over the set's size, that is the least slope from (start - 1, 0) to any later (rank, p), so it
    touches their lower convex hull (Meijer, Krebs and Goeman, 2019).
    """
    corners, origins = _lower_hull(p.tolist()), np.arange(len(p)) - 1
    heights, rises = p[corners], np.diff(p[corners])
    with np.errstate(all="ignore"):
        reaches = np.where(rises > 0, heights[:-1] / rises * np.diff(corners), np.inf)
    # Where each edge, drawn on, meets the axis.
    touched = corners[np.searchsorted(corners[:-1] - reaches, origins, side="right")]
    return _remaining(p) * p[touched] / (touched - origins)


def _lower_hull(heights: list[float]) -> Integers:
    hull: list[int] = []
    for at, height in enumerate(heights):
        while len(hull) > 1:
            before, last = hull[-2:]
            rise = heights[last] - heights[before]
            if rise * (at - last) < (height - heights[last]) * (last - before):
                break
            hull.pop()
        hull.append(at)
    return np.array(hull, dtype=np.intp)


# Each takes the p-values in ascending order.
METHODS: dict[str, Callable[[Floats], Floats]] = {
    "holm": lambda p: np.maximum.accumulate(p * _remaining(p)),
    "hochberg": lambda p: _step_up(p * _remaining(p)),
    "hommel": _hommel,
    "bonferroni": lambda p: p * len(p),
    "BH": _false_discovery,
    "BY": lambda p: _false_discovery(p) * (1 / _remaining(p)).sum(),
    "fdr": _false_discovery,
    "none": lambda p: p,
}


def p_adjust(p: Floats, method: str) -> Floats:
    """A NaN stays, and does not count as a test."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(METHODS[method](p[order]), 1)
    return adjusted
