"""The sums by group to which a linear mixed model's rows reduce.

Z holds the random effects' columns, and a factor's are ordered by effect and then by level. A stack
of small matrices has the levels on its last axis, so that NumPy's inner loops are long.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from rlinreg.arrays import Floats, Integers

# A sparse matrix is held as a dense one if it is smaller or fuller than this.
_FEW_CELLS, _FULL = 50_000, 0.15


class Sums(NamedTuple):
    """Cross-products, which merge by addition.

    `by_level` has for each factor those of its effects with themselves and with [X y], as effects
    by levels by columns. `crossed` has those of all of Z with the factors after the first.
    """

    fixed: Floats
    by_level: list[Floats]
    crossed: Any

    @classmethod
    def of(
        cls, xy: Floats, z: Sequence[Floats], codes: Sequence[Integers], counts: Sequence[int]
    ) -> "Sums":
        """From rows that carry the roots of their weights. Each factor has its `z` and `codes`."""
        wide = list(map(transposed_effects, z, codes, counts))
        by_level = [
            np.hstack([each @ own, each @ xy]).reshape(own.shape[1], count, -1)
            for each, own, count in zip(wide, z, counts, strict=True)
        ]
        crossed = sparse.vstack(wide).tocsr() @ sparse.vstack(wide[1:]).T if wide[1:] else 0
        return cls(xy.T @ xy, by_level, crossed)

    def merge(self, other: "Sums") -> "Sums":
        by_level = list(map(np.add, self.by_level, other.by_level))
        return Sums(self.fixed + other.fixed, by_level, self.crossed + other.crossed)


def transposed_effects(z: Floats, codes: Integers, count: int) -> Any:
    """A factor's part of Z, transposed and sparse."""
    rows, width = z.shape
    places = np.empty((rows, width), dtype=np.int32)
    for effect in range(width):
        np.add(codes, effect * count, out=places[:, effect], casting="unsafe")
    starts = np.arange(0, z.size + 1, width, dtype=np.int32)
    return sparse.csc_array((z.ravel(), places.ravel(), starts), (width * count, rows))


@dataclass(frozen=True, eq=False)
class Split:
    """Cross-products of A = [the other factors' Z, X, y], within and between the first's levels.

    In each level, the first factor's columns are an orthonormal basis times `own`, and `between`
    has A's coordinates in those bases, transposed. What they leave of A has the cross-products
    `within`. So the likelihood only adds, and a large variance costs it no digits.
    """

    own: Floats
    between: Any
    within: Floats
    # Each further factor's columns of A, and then those of X.
    spans: list[slice]
    fixed: slice

    @classmethod
    def of(cls, sums: Sums) -> "Split":
        first, *others = sums.by_level
        width, count, _ = first.shape
        squares = np.ascontiguousarray(first[:, :, :width].transpose(0, 2, 1))
        products: Any = first[:, :, width:].reshape(width * count, -1).T.copy()
        total = sums.fixed
        edges = list(accumulate((len(each) * each.shape[1] for each in others), initial=0))
        if others:
            side = np.vstack([each[:, :, len(each) :].reshape(-1, len(total)) for each in others])
            total = np.block([[sums.crossed[width * count :].toarray(), side], [side.T, total]])
            stacked = sparse.vstack([sums.crossed[: width * count].T, sparse.csr_array(products)])
            cells = len(total) * width * count
            is_full = cells < _FEW_CELLS or stacked.nnz > _FULL * cells
            products = stacked.toarray(order="C") if is_full else stacked.tocsr()
        inverse = inverse_roots(squares)
        between = by_level(inverse, products)
        spans = [slice(*pair) for pair in pairwise(edges)]
        within = total - dense(between @ between.T)
        return cls(
            times(inverse, squares), between, within, spans, slice(edges[-1], len(total) - 1)
        )


def dense(matrix: Any) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def times(left: Floats, right: Floats) -> Floats:
    """The products of two stacks of matrices."""
    return np.einsum("abl,bcl->acl", left, right)


def by_level(stack: Floats, matrix: Any) -> Any:
    """Multiply each level's entries in every row of the matrix by that level's own matrix."""
    width, _, count = stack.shape
    if isinstance(matrix, np.ndarray):
        cells = matrix.reshape(len(matrix), width, count)
        return np.einsum("abl,mbl->mal", stack, cells).reshape(matrix.shape)
    if width == 1:
        scaled = matrix.data * stack.ravel()[matrix.indices]
        return sparse.csr_array((scaled, matrix.indices, matrix.indptr), matrix.shape)
    levels = np.tile(np.arange(count), width)
    return matrix @ transposed_effects(stack.reshape(width, -1).T, levels, count).T


def inverse_roots(stack: Floats) -> Floats:
    """The inverses of the lower Cholesky factors, with a row of zeros for a dependent column."""
    inverse = np.zeros(stack.shape)
    for i in range(len(stack)):
        row, pivot = inverse[i], stack[i, i]
        if i:
            known = np.einsum("abl,bl->al", inverse[:i, :i], stack[i, :i])
            row[:i] = -np.einsum("al,abl->bl", known, inverse[:i, :i])
            pivot = pivot - np.einsum("al,al->l", known, known)
        row[i] = 1
        row /= np.sqrt(np.where(pivot > 1e-13 * stack[i, i], pivot, np.inf))
    return inverse
