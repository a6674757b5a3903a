"""Least squares on a triangular factor, dropping the columns that R drops."""

import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import EPSILON, Floats, Integers, Mask, zero_filled
from rlinreg.linalg.dense import (
    column_norms,
    invert_upper,
    reflect,
    solve_upper,
    squared_norms,
    upper_factor,
)
from rlinreg.linalg.tall import TallMatrix
from rlinreg.linalg.triangle import Triangle

TOLERANCE = 1e-7


class Echelon(NamedTuple):
    """The factor with its aliased columns set aside.

    `rows` has a row for each kept column, and is triangular in those columns. Its last column
    holds R's effects, whose squares are the sequential sums of squares.
    """

    kept: Integers
    rows: Floats
    rss: float


def echelon(factor: Floats, tol: float | Floats) -> Echelon:
    """Go through X's columns in order, as R does, and keep those that add something.

    A column adds something if at least `tol` of its norm is left by the kept columns before it.
    """
    height, width = len(factor), factor.shape[1] - 1
    least = np.maximum(tol * column_norms(factor[:, :-1]), sys.float_info.min)
    adds = np.abs(factor.diagonal()[:width]) >= least[:height]
    rank = len(adds) if np.count_nonzero(adds) == len(adds) else int(adds.argmin())
    kept = list(range(rank))
    if rank < len(adds):
        factor = factor.copy()
        for column in range(rank + 1, width):
            # Each dropped column leaves one more entry under the diagonal, to be reflected away.
            window = factor[rank : column + 1, column:]
            size = float(column_norms(window[:, :1])[0])
            if size >= least[column]:
                reflect(window[: np.flatnonzero(window[:, 0]).max() + 1], size)
                kept.append(column)
                rank += 1
            if rank == height:
                break
    left = factor[rank:, -1]
    return Echelon(np.array(kept, dtype=np.intp), factor[:rank], float(left.dot(left)))


@dataclass(frozen=True)
class Solution(ABC):
    """Estimates, with NaN for aliased columns, and the roots of the matrices that describe them.

    Over the kept columns, the unscaled covariance is `covariance_root` times its transpose, and
    a row's leverage is the squared norm of the weighted row times `leverage_root`.
    """

    coefficients: Floats
    kept: Integers
    rss: float
    model_df: float

    @property
    @abstractmethod
    def covariance_root(self) -> Floats: ...

    @property
    @abstractmethod
    def leverage_root(self) -> Floats: ...

    @property
    def leverage_rounding(self) -> float:
        """A computed leverage that is this near 1 may be exactly 1."""
        return 0.0

    @property
    def is_full_rank(self) -> bool:
        return len(self.kept) == len(self.coefficients)

    @property
    def effective(self) -> Floats:
        """The coefficients with 0 for the aliased ones, as predictions use them."""
        return self.zero_filled(self.coefficients[self.kept])

    def estimable(self, x: Floats, tol: float) -> Mask:
        """Whether each row of x obeys the dependencies among the columns that were fitted."""
        return np.ones(len(x), dtype=bool)

    def leverages(self, weighted: TallMatrix) -> Floats:
        """Of rows of the weighted design."""
        values = weighted.times(self.zero_filled(self.leverage_root), squared_norms)
        values[values > 1 - self.leverage_rounding] = 1
        return values

    def zero_filled(self, rows: Floats) -> Floats:
        """Something with a row for each kept column, given zero rows for the aliased ones."""
        return zero_filled(rows, self.kept, len(self.coefficients))


@dataclass(frozen=True)
class LeastSquares(Solution):
    """`rows` is that of the `Echelon`."""

    rows: Floats

    @cached_property
    def upper(self) -> Floats:
        return _columns(self.rows, self.kept)

    @property
    def effects(self) -> Floats:
        return self.rows[:, -1]

    @cached_property
    def covariance_root(self) -> Floats:
        return invert_upper(self.upper)

    @property
    def leverage_root(self) -> Floats:
        return self.covariance_root

    @cached_property
    def leverage_rounding(self) -> float:
        condition = column_norms(self.upper) @ column_norms(self.covariance_root.T)
        return min(32 * EPSILON * float(condition), 1e-6)

    def estimable(self, x: Floats, tol: float) -> Mask:
        aliased = np.delete(np.arange(x.shape[1]), self.kept)
        combinations = self.covariance_root @ self.rows[:, aliased]
        kept, dropped = x[:, self.kept], x[:, aliased]
        # The fitted rows themselves stray by up to tol of the column's norm.
        size = 10 * (np.abs(dropped) + np.abs(kept) @ np.abs(combinations))
        size += column_norms(self.rows[:, aliased])
        return (np.abs(dropped - kept @ combinations) <= max(tol, TOLERANCE) * size).all(axis=1)


def least_squares(triangle: Triangle, tol: float | Floats = TOLERANCE) -> LeastSquares:
    factor = triangle.unshifted()
    kept, rows, rss = echelon(upper_factor(factor) if triangle.is_wide else factor, tol)
    coefficients = estimated = solve_upper(_columns(rows, kept), rows[:, -1])
    if len(kept) < rows.shape[1] - 1:
        coefficients = np.full(rows.shape[1] - 1, np.nan)
        coefficients[kept] = estimated
    return LeastSquares(coefficients, kept, triangle.left_over(len(kept), rss), len(kept), rows)


def _columns(rows: Floats, kept: Integers) -> Floats:
    """Those of an `Echelon` that are kept."""
    return rows[:, :-1] if len(kept) == rows.shape[1] - 1 else rows[:, kept]


def submodel(factor: Floats, columns: list[int], tol: Floats) -> tuple[int, float]:
    """The rank and the RSS of the fit to some of X's columns."""
    kept, _, rss = echelon(upper_factor(factor[:, [*columns, -1]]), tol)
    return len(kept), rss
