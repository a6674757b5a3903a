"""Least squares on two crossed sets of dummies, in memory that grows with the rows alone.

The grouping with more levels is eliminated. That leaves, for the other, the Laplacian of a graph
in which two levels are joined when a group has rows in both. It is singular once for each
connected part. It is left implicit for conjugate gradients. They are slow on a long chain, whose
Laplacian is a narrow band, and is then factored.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import DataError
from rlinreg.linalg.groups import Groups

# The largest array that is held, in numbers for each row of the data.
CELLS_PER_ROW = 8
_STEPS_BEFORE_FACTORING = 40
# What may be left of the normal equations, as a share of a column's norm.
_ROUNDING = 1e-14


def cross_table(rows: Groups, columns: Groups) -> Any:
    """The weight in each pair of groups, as a sparse array."""
    from scipy import sparse

    values = np.ones(len(rows.codes)) if rows.weights is None else rows.weights
    return sparse.csr_array((values, (rows.codes, columns.codes)), (rows.count, columns.count))


class TwoWay:
    """No two rows may have the same pair of groups."""

    def __init__(self, first: Groups, second: Groups) -> None:
        from scipy import sparse
        from scipy.sparse.csgraph import connected_components

        self._order = 1 if first.count >= second.count else -1
        self._many, self._few = many, few = (first, second)[:: self._order]
        self._table = table = cross_table(many, few)
        # The groups of both kinds are nodes, the few first, with an edge for each row.
        starts = np.append(np.zeros(few.count, table.indptr.dtype), table.indptr)
        nodes = few.count + many.count
        self._graph = sparse.csr_array((table.data, table.indices, starts), (nodes, nodes))
        self.part_count, parts = connected_components(self._graph, directed=False)
        self._part, of_many = np.split(parts.astype(np.intp), [few.count])
        self.parts = [of_many, self._part][:: self._order]

    def solve(self, matrix: Floats, norms: Floats) -> list[Floats]:
        """Each grouping's coefficients, for columns of these norms."""
        means = self._many.means(matrix)
        of_few = self._iteratively(self._few.sums(matrix) - self._table.T @ means, norms)
        of_many = means - self._table @ of_few / self._many.sizes[:, None]
        return [of_many, of_few][:: self._order]

    def _directly(self, sums: Floats) -> Floats:
        """One level of each part is held at 0, which leaves a definite system."""
        from scipy import sparse
        from scipy.sparse.linalg import splu

        shared = self._table.T @ (sparse.diags_array(1 / self._many.sizes) @ self._table)
        laplacian = (sparse.diags_array(self._few.sizes) - shared).tocsr()
        free = np.delete(np.arange(len(sums)), np.unique(self._part, return_index=True)[1])
        factors = splu(laplacian[free][:, free].tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0)
        solved = np.zeros(sums.shape)
        solved[free] = factors.solve(sums[free])
        return solved

    def _iteratively(self, sums: Floats, norms: Floats) -> Floats:
        many, few, table = self._many, self._few, self._table
        parts = Groups(self._part, self.part_count)
        # In these units no square overflows, and one tolerance suits every column.
        scale = np.where(norms > 0, norms, 1) * np.sqrt(few.sizes.sum() / len(few.codes))

        def laplacian(x: Floats) -> Floats:
            return few.sizes[:, None] * x - table.T @ (table @ x / many.sizes[:, None])

        def attempt(steps: int) -> Floats | None:
            return _conjugate_gradients(laplacian, sums / scale, few.sizes, parts, steps)

        solved = attempt(_STEPS_BEFORE_FACTORING)
        if solved is None and self._is_banded():
            return self._directly(sums)
        if solved is None and (solved := attempt(1000 + 20 * few.count)) is None:
            raise DataError(
                "The two sets of effects are too weakly connected to be told apart. Use one set, "
                "or weights that differ less."
            )
        return solved * scale

    def _is_banded(self) -> bool:
        """Whether some order of the few keeps the Laplacian's factors within the memory allowed."""
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        order, count = reverse_cuthill_mckee(self._graph), self._few.count
        places = np.argsort(order[order < count])[self._table.indices]
        starts = self._table.indptr[:-1]
        band = (np.maximum.reduceat(places, starts) - np.minimum.reduceat(places, starts)).max()
        return bool(band * count <= CELLS_PER_ROW * len(places))


def _conjugate_gradients(
    times: Callable[[Floats], Floats], right: Floats, diagonal: Floats, parts: Groups, steps: int
) -> Floats | None:
    """Solve for all columns at once, or return None if these steps are too few."""
    solved, direction, left = np.zeros(right.shape), np.zeros(right.shape), right
    size = np.ones(right.shape[1])
    for _ in range(steps):
        # Rounding leaves a little in the null space, which no step could remove.
        parts.subtract(parts.means(left), left)
        scaled = left / diagonal[:, None]
        size, before = np.einsum("ij,ij->j", left, scaled), size
        active = size > _ROUNDING**2
        if not active.any():
            return solved
        direction = scaled + direction * np.divide(size, before, 0 * size, where=active)
        image = times(direction)
        length = np.divide(size, np.einsum("ij,ij->j", direction, image), 0 * size, where=active)
        solved += length * direction
        left = left - length * image
    return None
