"""The cross-products of a tall matrix, and the columns that they are accurate enough to solve."""

from functools import reduce
from operator import iadd

import numpy as np

from rlinreg.arrays import Floats, Integers, Mask
from rlinreg.linalg.dense import cholesky, invert_upper, squared_norms
from rlinreg.linalg.tall import Grouped, TallMatrix, sparse_if_large
from rlinreg.linalg.threads import in_threads

# Cross-products lose a factor of the inflation in accuracy, and Householder its square root.
MOST_INFLATION = 100.0
_NARROW, _UNTHREADED_PRODUCTS = 45, 2**18


def cross_products(tall: TallMatrix, shift: Floats) -> Floats:
    """AᵀWA for A, the matrix less `shift`. Grouped columns are summed by cell, and not shifted."""
    dense, columns, groups = tall.split()

    def of_part(part: slice) -> list[Floats]:
        block = dense.weighted(dense.read(part, shift[columns]), part)
        found, rows, weights = [_gram(block)], tall.source(part), tall.row_weights(part)
        for _, group in groups:
            scale = _product(None if weights is None else np.sqrt(weights), group.slopes(rows))
            cells, count = np.ascontiguousarray(group.cells[rows]), len(group.coding)
            by_cell = [np.bincount(cells, _product(column, scale), count) for column in block.T]
            found.append(np.reshape(by_cell, (-1, count)))
        return found

    each = (in_threads if dense.width <= _NARROW else map)(of_part, dense.parts())
    dense_gram, *sums = reduce(lambda one, other: list(map(iadd, one, other)), each)
    if not groups:
        return dense_gram

    gram = np.empty((tall.width, tall.width))
    gram[np.ix_(columns, columns)] = dense_gram
    for number, (span, group) in enumerate(groups):
        gram[columns, span] = sums[number] @ group.coding
        gram[span, columns] = gram[columns, span].T
        gram[span, span] = _between(group, group, tall)
        for other_span, other in groups[:number]:
            gram[span, other_span] = _between(group, other, tall)
            gram[other_span, span] = gram[span, other_span].T
    return gram


def _gram(block: Floats) -> Floats:
    """A narrow block goes in slices too short for the BLAS to thread, which only slows it."""
    height, width = block.shape
    if not 0 < width <= _NARROW:
        return block.T @ block
    step = _UNTHREADED_PRODUCTS // width**2
    count = height // step
    slices = block[: count * step].T.reshape(width, count, step).swapaxes(0, 1)
    left = block[count * step :]
    return left.T @ left + (slices @ slices.mT).sum(axis=0)


def _between(one: Grouped, other: Grouped, tall: TallMatrix) -> Floats:
    """The cross-products of two grouped pieces: a table of counts, between their codings."""
    rows = tall.source()
    weights = _product(tall.row_weights(), _product(one.slopes(rows), other.slopes(rows)))
    shape, left = (len(one.coding), len(other.coding)), sparse_if_large(one.coding).T
    if one.cells is other.cells:
        right = left.T if one is other else sparse_if_large(other.coding)
        products = (left * np.bincount(one.cells[rows], weights, shape[0])) @ right
        return products if isinstance(products, np.ndarray) else products.toarray()
    pairs = one.cells[rows] * shape[1] + other.cells[rows]
    counts = np.bincount(pairs, weights, shape[0] * shape[1]).reshape(shape)
    return left @ counts @ sparse_if_large(other.coding)


def empty_columns(tall: TallMatrix) -> Mask:
    """The grouped columns that are exactly zero, as when a fold or a partition lacks a level."""
    is_empty, rows = np.zeros(tall.width, dtype=bool), tall.source()
    for span, group in tall.split()[2]:
        signs = (
            None if v is None else np.sign(v) ** 2 for v in (tall.row_weights(), group.slopes(rows))
        )
        counts = np.bincount(group.cells[rows], _product(*signs), len(group.coding))
        is_empty[span] = ~group.coding[counts != 0].any(axis=0)
    return is_empty


def _product(one: Floats | None, other: Floats | None) -> Floats | None:
    """None stands for a column of ones."""
    if one is None or other is None:
        return other if one is None else one
    return one * other


def eliminated(gram: Floats, dummies: Integers, rest: Integers) -> tuple[Floats, Floats]:
    """The dummies' rows of a Cholesky factor, and the cross-products that they leave of the rest.

    Dummies are orthogonal to one another, so this is quick however many there are.
    """
    columns = gram.take(rest, axis=1)
    above, left = columns[dummies] / np.sqrt(gram[dummies, dummies])[:, None], columns[rest]
    return above, left - above.T @ above if len(dummies) else left


def well_conditioned(gram: Floats, is_dummy: Mask) -> Mask:
    """Columns among which no inflation factor passes the limit; none, if under half would be."""
    squares, none = gram.diagonal(), np.zeros(len(gram), dtype=bool)
    # Smaller squares may have lost digits to underflow.
    is_kept = squares > 1e-250
    spare = np.count_nonzero(is_kept) - len(gram) / 2
    if spare < 0 or not np.isfinite(squares).all():
        return none
    dummies, rest = np.flatnonzero(is_kept & is_dummy), np.flatnonzero(is_kept & ~is_dummy)
    above, left = eliminated(gram, dummies, rest)
    # This small ridge makes aliased columns hugely inflated, where they would stop Cholesky.
    left.flat[:: len(rest) + 1] += 1e-9 * squares[rest]
    try:
        inverse = invert_upper(cholesky(left))
    except np.linalg.LinAlgError:
        return none
    # The inverse of the correlations is this times its transpose, plus 1 for each dummy.
    root = np.zeros((len(gram), len(rest)))
    root[dummies], root[rest] = -above @ inverse, inverse * np.sqrt(squares[rest, None])
    inflation = squared_norms(root) + is_dummy
    # Taking a column out of the set changes the inverse by one outer product.
    removed = np.empty((0, len(gram)))
    while inflation[worst := inflation.argmax()] > MOST_INFLATION:
        if len(removed) + 1 > spare:
            return none
        row = (root @ root[worst] - removed[:, worst] @ removed) / np.sqrt(inflation[worst])
        removed = np.vstack([removed, row])
        inflation -= row * row
        inflation[worst], is_kept[worst] = 0, False
    return is_kept
