"""The small factor to which [X y] reduces, and on which every later step works."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.linalg.dense import column_norms, compressed, joined, upper_factor


class Triangle(NamedTuple):
    """An upper triangular R with RᵀR = AᵀWA, where A is [X y] less `shift` in every row.

    The shift is near the columns' means, so that a large offset costs no digits. It is zero unless
    the first column is constant, and then it touches only the first row of R. `observations`
    counts the rows of positive weight, and `weight` sums their weights.

    With fewer rows than columns, R is triangular only in its first column.
    """

    shifted: Floats
    shift: Floats
    observations: int
    weight: float

    @property
    def is_wide(self) -> bool:
        return len(self.shifted) < len(self.shift)

    def unshifted(self) -> Floats:
        """R for the data as they are."""
        return self.reshifted(0.0)

    def reshifted(self, shift: Floats | float) -> Floats:
        """R for the data less another shift."""
        factor = self.shifted.copy(order="K")
        factor[:1] += factor[:1, :1] * (self.shift - shift)
        return factor

    def merge(self, other: "Triangle") -> "Triangle":
        """The factor of both sets of rows."""
        if not (self.observations and other.observations):
            return self if self.observations else other
        # The heavier side's shift is the nearer to the joint mean.
        heavier = self if self.weight >= other.weight else other
        factor = joined(self.reshifted(heavier.shift), other.reshifted(heavier.shift))
        observations, weight = self.observations + other.observations, self.weight + other.weight
        return Triangle(factor, heavier.shift, observations, weight)

    def select(self, columns: Sequence[int] | Integers) -> "Triangle":
        """The factor of some of X's columns, in the given order, and y."""
        chosen = [*columns, -1]
        if chosen[0] == 0:
            factor, shift = self.shifted, self.shift[chosen]
        else:
            # Only a constant first column can carry a shift.
            factor, shift = self.unshifted(), np.zeros(len(chosen))
        return self._replace(shifted=upper_factor(factor[:, chosen]), shift=shift)

    def of_response(self, width: int, which: int) -> "Triangle":
        """The factor of X, which has that width, and one of the several responses beside it."""
        chosen = [*range(width), width + which]
        factor = self.shifted[:, chosen]
        if self.is_wide:
            return self._replace(shifted=compressed(factor), shift=self.shift[chosen])
        # X is triangular already, so only what it leaves of the response need be gathered.
        factor[width, -1:] = column_norms(factor[width:, -1:])
        return self._replace(shifted=factor[: width + 1].copy(), shift=self.shift[chosen])

    def left_over(self, rank: float, rss: float) -> float:
        """A fit's RSS. With a column for every observation, what is left is only rounding."""
        return rss if rank < self.observations else 0.0

    def rss(self, coefficients: Floats) -> Floats:
        """The weighted residual sum of squares of these rows, for each column of coefficients."""
        factor = self.unshifted()
        return np.square(factor[:, -1:] - factor[:, :-1] @ coefficients).sum(axis=0)
