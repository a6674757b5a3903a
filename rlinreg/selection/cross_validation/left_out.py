"""Least squares without each row in turn, from the fit to all of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import DataError
from rlinreg.linalg.dense import squared_norms
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import TallMatrix

# A leverage this near 1 leaves the formula too few digits. At most one row a column has one.
_LEVERAGE_MARGIN = 1e-6


class Downdate(NamedTuple):
    """`observations` counts the rows of positive weight to which the solution was fitted."""

    solution: LeastSquares
    tol: Floats
    observations: int

    def without_each(self, tall: TallMatrix) -> Iterator[tuple[Floats, Floats]]:
        """Blocks of [X y], unweighted, with a column of coefficients for each of their rows.

        `tall` has some or all of the fitted rows. Those of zero weight are passed over.
        """
        solution = self.solution
        if (weights := tall.row_weights()) is not None:
            tall = tall.take(np.flatnonzero(weights))
        root = solution.zero_filled(solution.covariance_root)
        for part in tall.parts():
            block = tall.read(part)
            weighted = tall.weighted(block.copy(), part)
            basis = weighted[:, :-1] @ root
            complement = 1 - squared_norms(basis)
            residuals = weighted[:, -1] - weighted[:, :-1] @ solution.effective
            changes = root @ (basis.T * (residuals / np.maximum(complement, _LEVERAGE_MARGIN)))
            coefficients = solution.coefficients[:, None] - changes
            for row in np.flatnonzero(complement < _LEVERAGE_MARGIN):
                coefficients[:, row] = self._refitted(tall, part.start + row)
            yield block, coefficients

    def _refitted(self, tall: TallMatrix, row: int) -> Floats:
        if tall.height < self.observations:
            raise DataError(
                "One row alone decides a coefficient, so leaving it out needs all the others in "
                "memory. Use folds of several rows, as with K=10."
            )
        others = tall.take(np.delete(np.arange(tall.height), row))
        return least_squares(triangulate(others), self.tol).coefficients
