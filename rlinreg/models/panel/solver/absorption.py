"""Regress one or two sets of dummies out of some columns, without forming the dummies."""

from collections.abc import Sequence

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.groups import Groups
from rlinreg.models.panel.solver.two_way import TwoWay

# A column that keeps less of its norm than this has lost digits, which a second sweep restores.
_RESWEEP_BELOW = 1e-3


class Effects:
    """The span of the dummies of one grouping of the rows, or of two.

    `parts` has the connected part that each group of each grouping lies in.
    """

    def __init__(self, groupings: Sequence[Groups]) -> None:
        self.groupings = groupings
        self._two_way = two_way = TwoWay(*groupings) if len(groupings) == 2 else None
        self.parts = two_way.parts if two_way else [np.zeros(groupings[0].count, int)]
        # Two sets of dummies share one direction in each part.
        self.rank = sum(each.count for each in groupings) - (two_way.part_count if two_way else 0)

    def coefficients(self, matrix: Floats, norms: Floats | None = None) -> list[Floats]:
        """Each grouping's, for each column. Of two groupings only the sums are unique."""
        if self._two_way is None:
            return [self.groupings[0].means(matrix)]
        return self._two_way.solve(matrix, column_norms(matrix) if norms is None else norms)

    def absorb(self, matrix: Floats, norms: Floats) -> Floats:
        """Leave the residuals in place of columns of these norms, and return the new norms."""
        self._sweep(matrix, norms)
        left = column_norms(matrix)
        if (shrunk := left < _RESWEEP_BELOW * norms).any():
            again = np.asfortranarray(matrix[:, shrunk])
            self._sweep(again, left[shrunk])
            matrix[:, shrunk], left[shrunk] = again, column_norms(again)
        return left

    def _sweep(self, matrix: Floats, norms: Floats) -> None:
        for groups, values in zip(self.groupings, self.coefficients(matrix, norms), strict=True):
            groups.subtract(values, matrix)
