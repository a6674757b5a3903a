"""The upper tail of the studentized range, to about twelve digits however small it is.

The tail of the range of k normal variables is one integral, which is tabulated once for each k.
Studentizing mixes it over the distribution of the standard error, which is a second integral. Both
integrands are smooth and vanish at each end, so the trapezoidal rule converges exponentially.

Dunnett's distribution differs only in the first integral: its range is measured from a control.
"""

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from rlinreg.arrays import Floats
from rlinreg.progress import progress

# Past this range, two pairs never exceed it at once, and the tail is the sum of the pairs' own.
_PANELS, _PANEL_WIDTH = 48, 0.5
_NODES = chebyshev.chebpts1(12)
_RANGES = _PANEL_WIDTH * (np.arange(_PANELS) + (1 + _NODES[:, None]) / 2)
_STEP = 0.125
_MAXIMA, _CONTROLS = np.arange(-7.5, 19, _STEP), np.arange(-19, 19, _STEP)
# The logarithm of the share of an integral that is left out.
_NEGLIGIBLE = 34
_BLOCK_CELLS = 20_000


def range_tail(q: Any, means: float, df: float, from_control: bool = False) -> Floats:
    """The chance that the studentized range of so many means exceeds each `q`.

    The range `from_control` is the largest distance between the first mean and another.

    >>> range_tail([3.5, 40], 3, 27).round(4).tolist()
    [0.0505, 0.0]
    """
    q = np.maximum(np.asarray(q, dtype=float), 0)
    if not (df > 0 and means >= 2):
        return np.full(q.shape, np.nan)
    if means == 2:
        return 2 * special.stdtr(df, -q / math.sqrt(2))
    tails, finite = np.where(np.isnan(q), np.nan, 0.0), np.isfinite(q)
    blocks = np.array_split(q[finite], 1 + q.size * len(_log_scales(means, df)) // _BLOCK_CELLS)
    series = _series(means, from_control)
    parts = [_mixed(block, means, df, series) for block in progress(blocks, "Adjusting p-values")]
    tails[finite] = np.concatenate(parts)
    return np.minimum(tails, 1)


def _mixed(q: Floats, means: float, df: float, series: Floats) -> Floats:
    if df == math.inf:
        return np.exp(_log_normal_tail(q, series))
    nodes = _log_scales(means, df)
    # A large q comes mostly from a small standard error, so the nodes move to where that is.
    logs = nodes - np.log(np.hypot(1, q / math.sqrt(2 * df)))[:, None]
    terms = _log_density(logs, df) + _log_normal_tail(q[:, None] * np.exp(logs), series)
    return np.exp(terms).sum(axis=1) / np.exp(_log_density(nodes, df)).sum()


def _log_density(log_scale: Floats, df: float) -> Floats:
    """Of the logarithm of the standard error over its true value, less its value at the mode."""
    return df * (log_scale - np.expm1(2 * log_scale) / 2)


def _log_scales(means: float, df: float) -> Floats:
    """Nodes that are close enough both for the density and for the fall of the range's tail."""
    if df == math.inf:
        return np.zeros(1)
    depth = _NEGLIGIBLE + 2 * math.log(means)
    reach = math.sqrt(depth / df)
    step = 0.45 / math.sqrt(df + 10 + 5 * math.log(means) ** 2)
    nodes = np.arange(-reach - depth / df, reach, step)
    return nodes[_log_density(nodes, df) > -depth]


def _log_one_pair(ranges: Floats) -> Floats:
    return special.log_ndtr(-ranges / math.sqrt(2))


def _log_normal_tail(ranges: Floats, series: Floats) -> Floats:
    places = np.minimum(ranges / _PANEL_WIDTH, _PANELS)
    panels = np.minimum(places.astype(np.intp), _PANELS - 1)
    excess = chebyshev.chebval(2 * (places - panels) - 1, series.take(panels, axis=1), tensor=False)
    return excess + _log_one_pair(ranges)


@lru_cache(maxsize=64)
def _series(means: float, from_control: bool) -> Floats:
    """For each panel, the Chebyshev series of the log of the tail over that of one pair."""
    # The range is measured from one variable: the control, or else the largest.
    origins = _CONTROLS if from_control else _MAXIMA
    density = np.exp(-np.square(origins) / 2) * (_STEP / math.sqrt(2 * math.pi))
    if not from_control:
        density *= means * special.ndtr(origins) ** (means - 1)
    tails = -np.expm1((means - 1) * _log_within(from_control)) @ density
    excess = np.log(tails) - _log_one_pair(_RANGES)
    return chebyshev.chebfit(_NODES, excess, len(_NODES) - 1)


@cache
def _log_within(from_control: bool) -> Floats:
    """The log of the chance that another variable is within each range of each origin."""
    ranges = _RANGES[..., None]
    if from_control:
        beyond = special.ndtr(_CONTROLS - ranges) + special.ndtr(-_CONTROLS - ranges)
    else:
        beyond = special.ndtr(_MAXIMA - ranges) / special.ndtr(_MAXIMA)
    with np.errstate(divide="ignore"):
        return np.log1p(-np.minimum(beyond, 1))
