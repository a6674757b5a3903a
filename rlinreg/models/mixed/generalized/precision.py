"""The random effects' precision given the data, I + A'WA, where A is Z times the roots.

A is held as each row's few entries, and their places among the effects, both as entries by rows.
The first factor is eliminated level by level, and the rest by one dense Cholesky factor.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from rlinreg.arrays import Floats, Integers
from rlinreg.models.mixed.solver.sums import by_level, inverse_roots, times

_CELLS_AT_ONCE = 4_000_000


class Layout(NamedTuple):
    """Of `size` effects, the first factor has `width` for each of its `levels`."""

    places: Integers
    size: int
    width: int
    levels: int

    def sums(self, entries: Floats) -> Floats:
        """For each effect, the sum of its entries."""
        return np.asarray(np.bincount(self.places.ravel(), entries.ravel(), self.size), float)

    def products(self, left: Floats, right: Floats) -> Floats:
        """For each level of the first factor, the cross-products of its rows."""
        codes = self.places[0]
        return np.array([[np.bincount(codes, a * b, self.levels) for b in right] for a in left])


class Precision:
    def __init__(self, layout: Layout, entries: Floats, weights: Floats) -> None:
        places, size, width, levels = self.layout = layout
        self.entries, self.weighted, self.split = entries, entries * weights, width * levels
        own = layout.products(self.weighted[:width], entries[:width])
        root = inverse_roots(own + np.eye(width)[:, :, None])
        self.own_inverse = times(root.transpose(1, 0, 2), root)
        self.log_determinant = -2 * float(np.log(root.diagonal()).sum())
        if size > self.split:
            where = places.T.ravel(), np.arange(0, entries.size + 1, len(entries))
            shape, pair = (len(weights), size), (entries, self.weighted)
            a, wa = (sparse.csr_array((m.T.ravel(), *where), shape) for m in pair)
            crossed = wa[:, self.split :].T.tocsr() @ a
            # The regression of the other factors' columns on those of the first.
            self.slopes = by_level(self.own_inverse, crossed[:, : self.split])
            left = crossed[:, self.split :] - self.slopes @ crossed[:, : self.split].T
            self.rest = cho_factor(left.toarray() + np.eye(size - self.split), check_finite=False)
            self.log_determinant += 2 * float(np.log(self.rest[0].diagonal()).sum())

    def solve(self, vector: Floats) -> Floats:
        first, others = np.split(vector, [self.split])
        own = np.einsum(
            "abl,bl->al", self.own_inverse, first.reshape(self.layout.width, -1)
        ).ravel()
        if not len(others):
            return own
        others = cho_solve(self.rest, others - self.slopes @ first, check_finite=False)
        return np.append(own - others @ self.slopes, others)

    def pulls(self) -> Floats:
        """The inverse times each row of A, at that row's own places."""
        return np.einsum("abi,bi->ai", self.covariances(), self.entries)

    def covariances(self) -> Floats:
        """The inverse's entries among each row's effects, as entries by entries by rows."""
        places, size, width, _ = self.layout
        if size == self.split:
            return self.own_inverse.take(places[0], axis=2)
        found, others = np.empty((len(places), *places.shape)), places[width:] - self.split
        inverse = cho_solve(self.rest, np.eye(size - self.split), check_finite=False)
        found[width:, width:] = inverse[others[:, None], others]
        step = max(_CELLS_AT_ONCE // self.split, 1)
        for start in range(0, len(inverse), step):
            part = self.slopes.T @ inverse[:, start : start + step]
            entry, row = np.nonzero((start <= others) & (others < start + step))
            found[:width, width + entry, row] = -part[
                places[:width, row], others[entry, row] - start
            ]
        found[width:, :width] = found[:width, width:].transpose(1, 0, 2)
        shared = np.einsum("abi,bi->ai", found[:width, width:], self.entries[width:])
        own = np.eye(width)[:, :, None] - self.layout.products(self.weighted[:width], shared)
        found[:width, :width] = times(self.own_inverse, own).take(places[0], axis=2)
        return found
