"""Least squares on two crossed sets of dummies, in memory that grows with the rows alone.

The grouping with more levels is eliminated. That leaves, for the other, the Laplacian of a graph
in which two levels are joined when a group has rows in both. It is singular once for each
connected part. A full panel's is small, and is solved directly. A sparse panel's is left implicit
for conjugate gradients. They are slow on a long chain, whose Laplacian is a narrow band, and is
then factored.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.errors import DataError
from rlinreg.linalg.groups import Groups

# The largest table that is held, in numbers for each row of the data.
_CELLS_PER_ROW = 8
_STEPS_BEFORE_FACTORING = 40
# What may be left of the normal equations, as a share of a column's norm.
_ROUNDING = 1e-14


def cross_table(rows: Groups, columns: Groups) -> Any:
    """The weight in each pair of groups, as an array if it is full enough, or else a sparse one."""
    shape, weights = (rows.count, columns.count), rows.weights
    if rows.count * columns.count <= _CELLS_PER_ROW * len(rows.codes):
        table = np.zeros(shape)
        table.reshape(-1)[rows.codes * columns.count + columns.codes] = (
            1.0 if weights is None else weights
        )
        return table
    from scipy import sparse

    values = np.ones(len(rows.codes)) if weights is None else weights
    return sparse.csr_array((values, (rows.codes, columns.codes)), shape)


class TwoWay:
    """No two rows may have the same pair of groups."""

    def __init__(self, first: Groups, second: Groups) -> None:
        self._order = 1 if first.count >= second.count else -1
        self._many, self._few = (first, second)[:: self._order]
        self._table = cross_table(self._many, self._few)
        self._is_dense = isinstance(self._table, np.ndarray)

    @cached_property
    def _laplacian(self) -> Any:
        if self._is_dense:
            shared = (self._table.T / self._many.sizes) @ self._table
            return np.diag(self._few.sizes) - shared
        from scipy import sparse

        shared = self._table.T @ (sparse.diags_array(1 / self._many.sizes) @ self._table)
        return (sparse.diags_array(self._few.sizes) - shared).tocsr()

    @cached_property
    def _graph(self) -> Any:
        """The groups of both kinds as nodes, the few first, with an edge for each row."""
        from scipy import sparse

        table, nodes = self._table, self._few.count + self._many.count
        starts = np.append(np.zeros(self._few.count, table.indptr.dtype), table.indptr)
        return sparse.csr_array((table.data, table.indices, starts), (nodes, nodes))

    @cached_property
    def _part(self) -> Integers:
        """The connected part of each of the few."""
        if self._is_dense and self._laplacian[0].all():
            return np.zeros(self._few.count, np.intp)
        from scipy.sparse.csgraph import connected_components

        graph = self._laplacian != 0 if self._is_dense else self._graph
        return connected_components(graph, directed=False)[1][: self._few.count].astype(np.intp)

    @property
    def part_count(self) -> int:
        return int(self._part.max()) + 1

    @property
    def parts(self) -> list[Integers]:
        of_many = np.empty(self._many.count, np.intp)
        of_many[self._many.codes] = self._part[self._few.codes]
        return [of_many, self._part][:: self._order]

    def solve(self, matrix: Floats, norms: Floats) -> list[Floats]:
        """Each grouping's coefficients, for columns of these norms."""
        means = self._many.means(matrix)
        sums = self._few.sums(matrix) - self._table.T @ means
        of_few = self._directly(sums) if self._is_dense else self._iteratively(sums, norms)
        of_many = means - self._table @ of_few / self._many.sizes[:, None]
        return [of_many, of_few][:: self._order]

    def _directly(self, sums: Floats) -> Floats:
        """One level of each part is held at 0, which leaves a definite system."""
        free = np.delete(np.arange(len(sums)), np.unique(self._part, return_index=True)[1])
        definite, solved = self._laplacian[free][:, free], np.zeros(sums.shape)
        if self._is_dense:
            solved[free] = np.linalg.solve(definite, sums[free])
        else:
            from scipy.sparse.linalg import splu

            factors = splu(definite.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0)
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
        return bool(band * count <= _CELLS_PER_ROW * len(places))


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
