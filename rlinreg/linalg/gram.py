"""The cross-products of a tall matrix, and the columns that they are accurate enough to solve."""

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.linalg.dense import cholesky, invert_upper, squared_norms
from rlinreg.linalg.tall import Grouped, RowIndex, TallMatrix

# Cross-products lose a factor of the inflation in accuracy, and Householder its square root.
MOST_INFLATION = 100.0


def cross_products(tall: TallMatrix, shift: Floats) -> Floats:
    """AᵀWA for A, the matrix less `shift`. Grouped columns are summed by cell, and not shifted."""
    dense, columns, groups = tall.split()
    dense_gram = np.zeros((dense.width, dense.width))
    sums = [np.zeros((dense.width, len(group.coding))) for _, group in groups]
    for part, block in dense.blocks(shift[columns]):
        dense_gram += block.T @ block
        for (_, group), total in zip(groups, sums, strict=True):
            rows, weights = tall.source(part), tall.row_weights(part)
            scale = _product(None if weights is None else np.sqrt(weights), _slope(group, rows))
            cells = np.ascontiguousarray(group.cells[rows])
            for column, by_cell in zip(block.T, total, strict=True):
                by_cell += np.bincount(cells, _product(column, scale), len(by_cell))
    if not groups:
        return dense_gram

    gram = np.empty((tall.width, tall.width))
    gram[np.ix_(columns, columns)] = dense_gram
    for number, (span, group) in enumerate(groups):
        gram[columns, span] = sums[number] @ group.coding
        gram[span, columns] = gram[columns, span].T
        for other_span, other in groups[: number + 1]:
            gram[span, other_span] = _between(group, other, tall)
            gram[other_span, span] = gram[span, other_span].T
    return gram


def _between(one: Grouped, other: Grouped, tall: TallMatrix) -> Floats:
    """The cross-products of two grouped pieces: a table of counts, between their codings."""
    rows = tall.source()
    weights = _product(tall.row_weights(), _product(_slope(one, rows), _slope(other, rows)))
    shape = len(one.coding), len(other.coding)
    if one is other:
        totals = np.bincount(one.cells[rows], weights, shape[0])
        # Dummies share no row, which spares a product of cubic cost in the number of levels.
        if np.count_nonzero(one.coding, axis=1).max() <= 1:
            return np.diag(totals @ one.coding**2)
        return (one.coding.T * totals) @ one.coding
    pairs = one.cells[rows] * shape[1] + other.cells[rows]
    counts = np.bincount(pairs, weights, shape[0] * shape[1]).reshape(shape)
    return one.coding.T @ counts @ other.coding


def _slope(group: Grouped, rows: RowIndex) -> Floats | None:
    return None if group.slope is None else group.slope[rows]


def _product(one: Floats | None, other: Floats | None) -> Floats | None:
    """None stands for a column of ones."""
    if one is None or other is None:
        return other if one is None else one
    return one * other


def submatrix(gram: Floats, columns: Integers) -> Floats:
    """The cross-products of just these columns."""
    return gram if len(columns) == len(gram) else gram[np.ix_(columns, columns)]


def well_conditioned(gram: Floats) -> Integers:
    """Columns among which no inflation factor passes the limit; none, if under half would be."""
    squares = gram.diagonal()
    none = np.empty(0, dtype=np.intp)
    if not np.isfinite(gram).all():
        return none
    # Smaller squares may have lost digits to underflow.
    columns = np.flatnonzero(squares > 1e-250)
    if 2 * len(columns) < len(gram):
        return none
    scale = squares[columns] ** -0.5
    correlation = submatrix(gram, columns) * scale * scale[:, None]
    # This small ridge makes aliased columns hugely inflated, where they would stop Cholesky.
    correlation.flat[:: len(columns) + 1] += 1e-9
    try:
        root = invert_upper(cholesky(correlation))
    except np.linalg.LinAlgError:
        return none
    inflation = squared_norms(root)
    is_kept = np.ones(len(columns), dtype=bool)
    # Taking a column out of the set changes the inverse by one outer product.
    removed = np.empty((0, len(columns)))
    while inflation[worst := inflation.argmax()] > MOST_INFLATION:
        if 2 * (len(columns) - len(removed) - 1) < len(gram):
            return none
        row = (root @ root[worst] - removed[:, worst] @ removed) / np.sqrt(inflation[worst])
        removed = np.vstack([removed, row])
        inflation -= row * row
        inflation[worst], is_kept[worst] = 0, False
    return columns[is_kept]
