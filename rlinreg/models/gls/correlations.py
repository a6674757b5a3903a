"""Correlations within groups, as maps that make errors independent, in linear time.

Arrays have a row for each variable, and a column for each observation, sorted by group and time.
The parameter `u` ranges over all numbers. It may be complex, which is how it is differentiated.
"""

import math
from typing import Any

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.errors import DataError


class Independent:
    name = ""
    bounds = (0.0, 0.0)
    reach = 1.0

    def coefficient(self, u: Any) -> Any:
        return 0.0

    def parameter(self, coefficient: float) -> float:
        """The inverse of `coefficient`."""
        return 0.0

    def whitened(self, u: Any, values: Floats) -> tuple[Floats, Any]:
        """The values times a root of the inverse correlation matrix, and its log determinant."""
        return values, 0.0

    def transposed(self, u: float, values: Floats) -> Floats:
        """The values times the transpose of that root."""
        return self.whitened(u, values)[0]

    def normalized(self, u: float, residuals: Floats) -> Floats:
        return self.whitened(u, residuals[None])[0][0]


class Autoregressive(Independent):
    """`gaps` is the time since the group's last observation, or 0 for its first.

    tanh(u) is the correlation over the shortest gap, so that the unit of time changes nothing.
    """

    def __init__(self, gaps: Floats, name: str) -> None:
        self.name, self.shortest = name, gaps[gaps > 0].min()
        self.reach = np.median(gaps[gaps > 0]) / self.shortest
        self.gaps, self.codes = np.unique(gaps, return_inverse=True)
        # Even gaps cannot tell a negative Phi from a positive one.
        self.bounds = (-12.0 if (self.gaps % 2).any() else 0.0, 12.0)

    def _over(self, gaps: Any, u: Any) -> Any:
        sign = -1.0 if u.real < 0 else 1.0
        return sign**gaps * np.tanh(sign * u) ** (gaps / self.shortest)

    def coefficient(self, u: Any) -> Any:
        return self._over(1.0, u)

    def parameter(self, coefficient: float) -> float:
        return math.copysign(math.atanh(abs(coefficient) ** self.shortest), coefficient)

    def _steps(self, u: Any) -> tuple[Floats, Floats]:
        """Each one's correlation with the one before, and the precision of what that leaves."""
        lagged = self._over(self.gaps, u) * (self.gaps > 0)
        return lagged[self.codes], ((1 - lagged**2) ** -0.5)[self.codes]

    def whitened(self, u: Any, values: Floats) -> tuple[Floats, Any]:
        lagged, precision = self._steps(u)
        result = values * precision
        result[:, 1:] -= values[:, :-1] * (lagged * precision)[1:]
        return result, -2 * np.log(precision).sum()

    def transposed(self, u: float, values: Floats) -> Floats:
        lagged, precision = self._steps(u)
        result = values * precision
        result[:, :-1] -= result[:, 1:] * lagged[1:]
        return result


class Exchangeable(Independent):
    """exp(2u) is the ratio of the two eigenvalues of the largest group's correlation matrix."""

    name = "Rho"
    bounds = (-18.0, 18.0)

    def __init__(self, starts: Integers, rows: int) -> None:
        self.starts, self.sizes = starts, np.diff(starts, append=rows)
        self.most = self.reach = int(self.sizes.max())

    def coefficient(self, u: Any) -> Any:
        return np.expm1(2 * u) / (np.expm1(2 * u) + self.most)

    def parameter(self, coefficient: float) -> float:
        ratio = (1 + (self.most - 1) * coefficient) / (1 - coefficient)
        if ratio <= 0:
            raise DataError(f"A group of {self.most:,} is too large for a Rho of {coefficient}.")
        return math.log(ratio) / 2

    def _eigenvalues(self, u: Any) -> tuple[Any, Floats]:
        """That of contrasts within any group, and that of each group's mean."""
        ratio = np.exp(2 * u)
        total = ratio + (self.most - 1)
        return self.most / total, (self.most - self.sizes + self.sizes * ratio) / total

    def whitened(self, u: Any, values: Floats) -> tuple[Floats, Any]:
        within, between = self._eigenvalues(u)
        means = np.add.reduceat(values, self.starts, axis=1) / self.sizes
        result = values * within**-0.5
        result += np.repeat(means * (between**-0.5 - within**-0.5), self.sizes, axis=1)
        return result, (self.sizes - 1).sum() * np.log(within) + np.log(between).sum()

    def normalized(self, u: float, residuals: Floats) -> Floats:
        """As in R, each group's are its mean and then Helmert's contrasts."""
        within, between = self._eigenvalues(u)
        first = np.repeat(self.starts, self.sizes)
        earlier, before = np.arange(len(first)) - first, np.cumsum(residuals) - residuals
        contrasts = earlier * residuals - (before - before[first])
        result = contrasts / np.sqrt(np.maximum(earlier, 1) * (earlier + 1) * within)
        result[self.starts] = np.add.reduceat(residuals, self.starts) / np.sqrt(
            self.sizes * between
        )
        return result
