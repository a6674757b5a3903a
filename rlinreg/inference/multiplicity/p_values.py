"""The adjustments that need nothing but the p-values: those of R's `p.adjust`."""

from collections.abc import Callable

import numpy as np

from rlinreg.arrays import Floats


def _remaining(p: Floats) -> Floats:
    return np.arange(len(p), 0, -1.0)


def _step_up(bounds: Floats) -> Floats:
    return np.minimum.accumulate(bounds[::-1])[::-1]


def _false_discovery(p: Floats) -> Floats:
    return _step_up(p * len(p) / _remaining(p)[::-1])


def _hommel(p: Floats) -> Floats:
    """The largest Simes p-value of any set that holds each hypothesis (Wright, 1992)."""
    adjusted = p
    for size in range(2, len(p) + 1):
        # Of the sets of one size, that with the largest other p-values is the worst.
        others = (p[1 - size :] / np.arange(2, size + 1)).min()
        adjusted = np.maximum(adjusted, size * np.minimum(np.minimum(p, p[-size]), others))
    return adjusted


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
