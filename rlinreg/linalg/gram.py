"""The cross-products of a tall matrix, with grouped columns summed by cell."""

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.linalg.tall import Grouped, RowIndex, TallMatrix


def cross_products(tall: TallMatrix, shift: Floats) -> Floats:
    """AᵀWA, where A is the matrix less `shift`, which must be zero for grouped columns."""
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
