"""Least squares on two crossed sets of dummies, in memory that grows with the rows alone.

The grouping with more levels is eliminated. That leaves, for the other, the Laplacian of a graph
in which two levels are joined when a group has rows in both. It is singular once for each
connected part. It is left implicit for conjugate gradients. They are slow on a long chain, whose
Laplacian is a narrow band, and is then factored.
"""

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
        few = self._few
        # In these units no square overflows, and one tolerance suits every column.
        scale = np.where(norms > 0, norms, 1) * np.sqrt(few.sizes.sum() / len(few.codes))
        solved = self._conjugate_gradients(sums / scale, _STEPS_BEFORE_FACTORING)
        if solved is None and self._is_banded():
            return self._directly(sums)
        if solved is None:
            solved = self._conjugate_gradients(sums / scale, 1000 + 20 * few.count)
        if solved is None:
            raise DataError(
                "The two sets of effects are too weakly connected to be told apart. Use one set, "
                "or weights that differ less."
            )
        return solved * scale

    def _conjugate_gradients(self, sums: Floats, steps: int) -> Floats | None:
        """Solve for all columns as one vector, or return None if these steps are too few."""
        from scipy.sparse.linalg import LinearOperator, cg

        table, roots = self._table, np.sqrt(self._few.sizes)[:, None]
        parts = Groups(self._part, self.part_count, self._few.sizes)

        def times(vector: Floats) -> Floats:
            """The Laplacian in units of `roots`. Adding each part's mean makes it definite."""
            x = vector.reshape(sums.shape) / roots
            shared = table.T @ (table @ x / self._many.sizes[:, None])
            return ((x + parts.means(x)[self._part]) * roots - shared / roots).ravel()

        system = LinearOperator((sums.size, sums.size), times, dtype=float)
        solved, failed = cg(system, (sums / roots).ravel(), rtol=0, atol=_ROUNDING, maxiter=steps)
        return None if failed else solved.reshape(sums.shape) / roots

    def _is_banded(self) -> bool:
        """Whether some order of the few keeps the Laplacian's factors within the memory allowed."""
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        order, count = reverse_cuthill_mckee(self._graph), self._few.count
        places = np.argsort(order[order < count])[self._table.indices]
        starts = self._table.indptr[:-1]
        band = (np.maximum.reduceat(places, starts) - np.minimum.reduceat(places, starts)).max()
        return bool(band * count <= CELLS_PER_ROW * len(places))
