"""A likelihood and its derivatives at many coefficients at once, with a row of arrays for each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.linalg.dense import self_product

_UNTHREADED_PRODUCTS = 500_000
_MOST_SMALL_PRODUCTS = 4_000_000


@dataclass(frozen=True)
class BatchLikelihood:
    """The loss `saturated` + Σ shares (b(η) - yη), with the functions of a `Canonical` family."""

    mean: Callable[[Floats], Floats]
    curves: Callable[[Floats], tuple[Floats, Floats]]
    variance: Callable[[Floats], Floats]
    saturated: float
    transposed: Floats
    shares: Floats
    shared_y: Floats
    offset: Floats | None

    @property
    def is_small(self) -> bool:
        """Whether a Hessian takes little longer to form than to solve with."""
        return self.transposed.size * len(self.transposed) <= _MOST_SMALL_PRODUCTS

    @cached_property
    def single_precision(self) -> "BatchLikelihood":
        """Its derivatives take half the time."""
        return replace(
            self,
            transposed=self.transposed.astype("f"),
            shares=self.shares.astype("f"),
            shared_y=self.shared_y.astype("f"),
        )

    def values_and_gradients(self, betas: Floats) -> tuple[Floats, Floats]:
        values, gradients = np.full(len(betas), self.saturated), np.zeros(betas.shape)
        for rows, eta in self._slabs(betas):
            means, cumulants = self.curves(eta)
            values += cumulants @ self.shares[rows] - eta @ self.shared_y[rows]
            gradients += self._downhill(rows, means)
        return values, gradients

    def gradients(self, betas: Floats) -> Floats:
        parts = (self._downhill(rows, self.mean(eta)) for rows, eta in self._slabs(betas))
        return sum(parts, np.zeros(betas.shape))

    def hessians(self, betas: Floats) -> Floats:
        slabs = [
            (rows, self.shares[rows] * self.variance(self.mean(eta)))
            for rows, eta in self._slabs(betas)
        ]
        if not self.is_small:
            roots = np.sqrt(np.hstack([weights for _, weights in slabs]))
            return np.array([self_product((self.transposed * each).T) for each in roots], float)
        products, places = self._pairs
        sums = np.sum([weights @ products[:, rows] for rows, weights in slabs], axis=0, dtype=float)
        return sums.swapaxes(0, 1).reshape(len(betas), -1).take(places, axis=1)

    @cached_property
    def _pairs(self) -> tuple[Floats, Integers]:
        """The product of each pair of columns, and a square table of their places.

        Layer d pairs each column with the d-th after it, so no layer is large enough for threads.
        """
        width = len(self.transposed)
        one = np.arange(width)
        other = (one + one[: width // 2 + 1, None]) % width
        places = np.empty((width, width), np.intp)
        places[one, other] = places[other, one] = np.arange(other.size).reshape(other.shape)
        return (self.transposed * self.transposed[other]).mT, places

    def _slabs(self, betas: Floats) -> Iterator[tuple[slice, Floats]]:
        """The linear predictors, of so few rows at a time that they stay in the cache."""
        betas, height = betas.astype(self.transposed.dtype), 1 + _UNTHREADED_PRODUCTS // betas.size
        for start in range(0, len(self.shares), height):
            rows = slice(start, start + height)
            eta = betas @ self.transposed[:, rows]
            if self.offset is not None:
                eta += self.offset[rows]
            yield rows, eta

    def _downhill(self, rows: slice, means: Floats) -> Floats:
        return (self.shared_y[rows] - self.shares[rows] * means) @ self.transposed[:, rows].T
