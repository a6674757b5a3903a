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
    combination in `scheffe_rank` dimensions, by default those that the family spans. Where `df`
    has a value for each row, each is adjusted as if the whole family had its own, as in emmeans.
    """

    method: str
    root: Floats
    df: Floats | float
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
        if self.method not in SIMULTANEOUS:
            return p_adjust(self._one_tail(t, self.df), self.method)
        p = np.full(len(t), np.nan)
        for df in np.unique(self.df).tolist():
            rows = np.broadcast_to(self.df == df, len(t))
            p[rows] = self._tail(t[rows], df)
        return p

    def multiplier(self, level: float) -> Any:
        """Of a standard error: one, or one for each of the `df`."""
        dfs, places = np.unique(self.df, return_inverse=True)
        each = np.array([self._multiplier(level, df) for df in dfs.tolist()])
        return each[places.reshape(np.shape(self.df))]

    def _multiplier(self, level: float, df: float) -> float:
        """A method that has no intervals of its own takes Bonferroni's."""
        alpha = 1 - level
        single, bonferroni = (
            self._one_quantile(alpha, df),
            self._one_quantile(alpha / self.size, df),
        )
        match self.method:
            case "none":
                return single
            case "sidak":
                return self._one_quantile(-math.expm1(math.log(level) / self.size), df)
            case "tukey":
                return tukey_multiplier(level, means_compared(self.size), df)
            case "scheffe" if df == math.inf:
                return math.sqrt(special.chdtri(self.rank, alpha))
            case "scheffe":
                return math.sqrt(self.rank * special.fdtri(self.rank, df, level))
            case "dunnettx" | "mvt":
                return _critical(lambda t: self._tail(t, df), alpha, single, bonferroni)
        return bonferroni

    def _one_tail(self, t: Any, df: Floats | float) -> Floats:
        return (1 if self.side else 2) * special.stdtr(df, -t)

    def _one_quantile(self, alpha: float, df: float) -> float:
        return -float(special.stdtrit(df, alpha if self.side else alpha / 2))

    @cached_property
    def _largest(self) -> LargestT:
        return LargestT(self.root, not self.side)

    def _tail(self, t: Any, df: float) -> Floats:
        match self.method:
            case "sidak":
                with np.errstate(divide="ignore"):
                    return -np.expm1(self.size * np.log1p(-np.minimum(self._one_tail(t, df), 1)))
            case "scheffe":
                return length_tail(t, self.rank, df)
            case "mvt":
                return self._largest.tail(t, df)
            case "dunnettx":
                return range_tail(math.sqrt(2) * t, self.size + 1, df, from_control=True)
        return tukey_tail(t, means_compared(self.size), df)
