"""Sums and means by group, which stand for products with a matrix of dummies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlinreg.arrays import Floats, Integers


@dataclass(frozen=True)
class Groups:
    """Each row's group, from 0 to `count`. Every group has a row, and every weight is positive."""

    codes: Integers
    count: int
    weights: Floats | None = None

    @cached_property
    def sizes(self) -> Floats:
        """The number of rows in each group, or their weight."""
        return np.bincount(self.codes, self.weights, self.count).astype(float)

    def sums(self, matrix: Floats) -> Floats:
        """A row for each group."""
        sums = np.empty((self.count, matrix.shape[1]), order="F")
        for column, total in zip(matrix.T, sums.T, strict=True):
            weighted = column if self.weights is None else column * self.weights
            total[:] = np.bincount(self.codes, weighted, self.count)
        return sums

    def means(self, matrix: Floats) -> Floats:
        return self.sums(matrix) / self.sizes[:, None]

    def subtract(self, values: Floats, matrix: Floats) -> None:
        """Take from each row of the matrix, in place, its group's row of values."""
        for column, by_group in zip(matrix.T, values.T, strict=True):
            column -= np.ascontiguousarray(by_group).take(self.codes)


def varies_within(weights: Floats | None, codes: Integers) -> bool:
    """Whether two rows of some group differ in weight by more than rounding."""
    if weights is None or not len(weights):
        return False
    one_of_each = np.empty(codes.max() + 1)
    one_of_each[codes] = weights
    return not np.allclose(one_of_each[codes], weights, rtol=1e-9, atol=0)
