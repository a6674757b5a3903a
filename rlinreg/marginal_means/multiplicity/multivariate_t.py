"""The upper tail of the largest of several correlated t statistics.

The statistics are the projections of one spherical vector. Given its direction, the tail is that of
an F distribution, so only the direction is integrated numerically, at fixed quasi-random points.
The same points also estimate the known tail of one statistic, and dividing by that estimate keeps
the result between it and Bonferroni's bound, however far out it is.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special

from rlinreg.arrays import Floats
from rlinreg.errors import LimitError
from rlinreg.inference.distributions import chi_squared_p_value, f_p_value, t_p_value
from rlinreg.linalg.dense import column_norms

MOST_STATISTICS = 1000
_DIRECTIONS, _BLOCKS, _BINS = 2**16, 16, 1024


def length_tail(lengths: Any, rank: int, df: float) -> Floats:
    """The chance that a vector of so many t statistics, with one standard error, is longer."""
    squares = np.square(lengths)
    return (
        chi_squared_p_value(squares, rank)
        if df == math.inf
        else f_p_value(squares / rank, rank, df)
    )


class _Cosines(NamedTuple):
    """A histogram of the cosines between directions and statistics, with each bin's total."""

    counts: Floats
    totals: Floats

    @classmethod
    def of(cls, cosines: Floats) -> Self:
        bins = (cosines * (_BINS / 2 - 1) + _BINS / 2).astype(np.intp).ravel()
        counts = np.bincount(bins, minlength=_BINS).astype(float)
        return cls(counts, np.bincount(bins, cosines.ravel(), _BINS).astype(float))

    def exceeding(self, t: Floats, rank: int, df: float) -> Floats:
        """The mean chance that the vector's length times the cosine exceeds each t."""
        used = self.totals != 0
        lengths = t[:, None] * (self.counts[used] / self.totals[used])
        longer = np.where(lengths > 0, length_tail(lengths, rank, df), 1.0)
        return np.where(self.totals[used] > 0, longer, 1 - longer) @ self.counts[used]


class LargestT:
    """The rows of `root` times their transpose are the covariance of the estimates."""

    def __init__(self, root: Floats, is_two_sided: bool) -> None:
        if len(root) > MOST_STATISTICS:
            raise LimitError(
                f"The multivariate t takes up to {MOST_STATISTICS:,} estimates, and there are "
                f'{len(root):,}. Use TukeyHSD(), or another adjustment, such as "holm".'
            )
        left, sizes, _ = np.linalg.svd(root / column_norms(root.T)[:, None], full_matrices=False)
        axes = (left * sizes)[:, sizes > 1e-7]
        self.count, self.rank = axes.shape
        self.is_two_sided = is_two_sided
        largest, each = np.zeros((2, 2, _BINS))
        for directions in np.split(_directions(self.rank), _BLOCKS):
            cosines = axes @ directions.T
            high, low = cosines.max(axis=0), -cosines.min(axis=0)
            largest += _Cosines.of(np.maximum(high, low) if is_two_sided else np.append(high, low))
            each += _Cosines.of(np.abs(cosines))
        self.largest, self.each = _Cosines(*largest), _Cosines(*each)

    def tail(self, statistics: Any, df: float) -> Floats:
        t = np.atleast_1d(statistics)
        one = t_p_value(t, df) if self.is_two_sided else special.stdtr(df, -t)
        largest = self.largest.exceeding(t, self.rank, df) / self.largest.counts.sum()
        each = self.each.exceeding(np.abs(t), self.rank, df) / self.each.counts.sum()
        with np.errstate(all="ignore"):
            corrected = np.where(each > 0, largest * t_p_value(t, df) / each, self.count * one)
        return np.clip(np.where(t > 0, corrected, largest), one, np.minimum(self.count * one, 1))


@lru_cache(maxsize=2)
def _directions(rank: int) -> Floats:
    from scipy.stats import qmc

    shift = np.random.default_rng(0).random(rank)
    normal = special.ndtri((qmc.Sobol(rank, scramble=False).random(_DIRECTIONS) + shift) % 1)
    return normal / column_norms(normal.T)[:, None]
