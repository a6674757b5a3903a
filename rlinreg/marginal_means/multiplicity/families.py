"""The p-values and the critical value of a family of t statistics, under each adjustment."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import special

from rlinreg.arrays import Floats
from rlinreg.inference.distributions import t_multiplier
from rlinreg.marginal_means.multiplicity.multivariate_t import LargestT, length_tail
from rlinreg.marginal_means.multiplicity.p_values import METHODS, p_adjust
from rlinreg.marginal_means.multiplicity.studentized_range import range_tail

SIMULTANEOUS = ("tukey", "sidak", "scheffe", "dunnettx", "mvt")
ADJUSTMENTS = (*SIMULTANEOUS, *METHODS)


def means_compared(pairs: int) -> float:
    """The number of means, not always a whole one, that have this many pairs."""
    return (1 + math.sqrt(1 + 8 * pairs)) / 2


def tukey_tail(t: Any, means: float, df: float) -> Floats:
    return range_tail(math.sqrt(2) * np.abs(t), means, df)


@lru_cache(maxsize=256)
def tukey_multiplier(level: float, means: float, df: float) -> float:
    pairs = means * (means - 1) / 2
    bounds = t_multiplier(level, df), t_multiplier(1 - (1 - level) / pairs, df)
    return _critical(lambda t: tukey_tail(t, means, df), 1 - level, *bounds)


def _critical(tail: Callable[[float], Floats], alpha: float, low: float, high: float) -> float:
    """Where the tail is alpha, which lies between the unadjusted value and Bonferroni's."""
    if not low < high < math.inf:
        return high
    from scipy.optimize import brentq

    room = 0.01 * (high - low)
    return float(brentq(lambda t: np.log(tail(t) / alpha).item(), low - room, high + room))


@dataclass(frozen=True, eq=False)
class Family:
    """The rows of `root` times their transpose are the covariance of the family's estimates.

    `side` is 0 for both tails, and else the sign of the one. Scheffé's method covers every linear
    combination in `scheffe_rank` dimensions, by default those that the family spans.
    """

    method: str
    root: Floats
    df: float
    side: int = 0
    scheffe_rank: int | None = None

    @property
    def size(self) -> int:
        return len(self.root)

    @cached_property
    def rank(self) -> int:
        return self.scheffe_rank or int(np.linalg.matrix_rank(self.root, rtol=1e-9))

    def p_values(self, statistics: Floats) -> Floats:
        t = self.side * statistics if self.side else np.abs(statistics)
        if self.method in SIMULTANEOUS:
            return self._tail(t)
        return p_adjust(self._one_tail(t), self.method)

    def multiplier(self, level: float) -> float:
        """Of a standard error. A method that has no intervals of its own takes Bonferroni's."""
        alpha = 1 - level
        single, bonferroni = self._one_quantile(alpha), self._one_quantile(alpha / self.size)
        match self.method:
            case "none":
                return single
            case "sidak":
                return self._one_quantile(-math.expm1(math.log(level) / self.size))
            case "tukey":
                return tukey_multiplier(level, means_compared(self.size), self.df)
            case "scheffe" if self.df == math.inf:
                return math.sqrt(special.chdtri(self.rank, alpha))
            case "scheffe":
                return math.sqrt(self.rank * special.fdtri(self.rank, self.df, level))
            case "dunnettx" | "mvt":
                return _critical(self._tail, alpha, single, bonferroni)
        return bonferroni

    def _one_tail(self, t: Any) -> Floats:
        return (1 if self.side else 2) * special.stdtr(self.df, -t)

    def _one_quantile(self, alpha: float) -> float:
        return -float(special.stdtrit(self.df, alpha if self.side else alpha / 2))

    def _sidak_tail(self, t: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return -np.expm1(self.size * np.log1p(-np.minimum(self._one_tail(t), 1)))

    @cached_property
    def _largest(self) -> LargestT:
        return LargestT(self.root, self.df, not self.side)

    def _tail(self, t: Any) -> Floats:
        match self.method:
            case "sidak":
                return self._sidak_tail(t)
            case "scheffe":
                return length_tail(t, self.rank, self.df)
            case "mvt":
                return self._largest.tail(t)
            case "dunnettx":
                return range_tail(math.sqrt(2) * t, self.size + 1, self.df, from_control=True)
        return tukey_tail(t, means_compared(self.size), self.df)
