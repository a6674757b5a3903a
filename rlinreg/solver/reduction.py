"""Reduce a tall matrix to its triangular factor, by the quickest route that loses no accuracy.

Cross-products are several times quicker than Householder reflections, but square the condition
number. So they are used only for the strong columns: a set in which no variance inflation factor
is large. What is left of the other columns, once the strong ones are regressed out of them row by
row, goes through Householder. The response is one such weak column when the fit is near perfect.
"""

from itertools import combinations

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.solver.gram import cross_products
from rlinreg.solver.linear_algebra import (
    cholesky,
    compressed,
    invert_upper,
    upper_factor,
    upper_factor_of_blocks,
)
from rlinreg.solver.tall import TallMatrix
from rlinreg.solver.triangle import Triangle

# Cross-products lose a factor of the inflation in accuracy, and Householder its square root.
MOST_INFLATION = 100.0
_FEWEST_ROWS_FOR_CROSS_PRODUCTS = 2000
_SAMPLED_ROWS = 512


def triangulate(tall: TallMatrix) -> Triangle:
    weights = tall.row_weights()
    observations = tall.height if weights is None else int(np.count_nonzero(weights))
    with np.errstate(all="ignore"):
        weight = float(tall.height if weights is None else weights.sum())
        if tall.height < max(_FEWEST_ROWS_FOR_CROSS_PRODUCTS, 2 * tall.width):
            block = tall.read()
            shift = _shift(block, weights, tall.has_constant)
            block -= shift
            return Triangle(
                compressed(tall.weighted(block, slice(None))), shift, observations, weight
            )

        dense, columns, _ = tall.split()
        sample = slice(None, None, tall.height // _SAMPLED_ROWS | 1)
        shift = np.zeros(tall.width)
        shift[columns] = _shift(dense.read(sample), tall.row_weights(sample), tall.has_constant)
        centred, restorations = _with_centred_slopes(tall, sample)
        factor = _factor(centred, shift)
        for span, sources, multiples in restorations:
            factor[:, span] += factor[:, sources] @ multiples
        return Triangle(factor, shift, observations, weight)


def _with_centred_slopes(
    tall: TallMatrix, sample: slice
) -> tuple[TallMatrix, list[tuple[slice, list[int], Floats]]]:
    """Centre the slope of a term such as `year:country`, whose columns would else all be weak.

    That takes away multiples of the earlier columns of `country`, which are listed to be put back.
    """
    pieces, restorations = list(tall.pieces), []
    groups = tall.split()[2]
    for (earlier, levels), (span, slopes) in combinations(groups, 2):
        if slopes.slope is None or levels.slope is not None or levels.cells is not slopes.cells:
            continue
        sources = [0] * tall.has_constant + list(range(earlier.start, earlier.stop))
        basis = np.column_stack(
            [np.ones((len(levels.coding), int(tall.has_constant))), levels.coding]
        )
        if basis.shape[0] == basis.shape[1] and np.linalg.cond(basis, 1) < 100 * basis.size:
            sampled = slopes.slope[tall.source(sample), None]
            mean = _means(sampled, tall.row_weights(sample))[0]
            pieces[tall.spans.index(span)] = slopes._replace(slope=slopes.slope - mean)
            restorations.append((span, sources, mean * np.linalg.solve(basis, slopes.coding)))
    return TallMatrix(pieces, tall.rows, tall.weights, tall.has_constant), restorations


def _means(block: Floats, weights: Floats | None) -> Floats:
    total = len(block) if weights is None else weights.sum()
    return (block.sum(axis=0) if weights is None else weights @ block) / (total or 1)


def _shift(block: Floats, weights: Floats | None, has_constant: bool) -> Floats:
    shift = _means(block, weights) if has_constant else np.zeros(block.shape[1])
    shift[:1] = 0
    return shift


def _factor(tall: TallMatrix, shift: Floats) -> Floats:
    gram = cross_products(tall, shift)
    strong = strong_columns(gram)
    if not len(strong):
        return upper_factor_of_blocks((block for _, block in tall.blocks(shift)), tall.width)
    strong_factor = cholesky(_within(gram, strong))
    if len(strong) == tall.width:
        return strong_factor

    weak = np.delete(np.arange(tall.width), strong)
    inverse = invert_upper(strong_factor)
    explained = inverse.T @ gram[np.ix_(strong, weak)]
    to_residuals = np.zeros((tall.width, len(weak)))
    to_residuals[strong] = -inverse @ explained
    to_residuals[weak, np.arange(len(weak))] = 1
    residuals = (block for _, block in tall.products(to_residuals, shift))
    factor = np.zeros((tall.width, tall.width))
    factor[: len(strong), strong] = strong_factor
    factor[:, weak] = np.vstack([explained, upper_factor_of_blocks(residuals, len(weak))])
    return upper_factor(factor)


def _within(gram: Floats, columns: Integers) -> Floats:
    return gram if len(columns) == len(gram) else gram[np.ix_(columns, columns)]


def strong_columns(gram: Floats) -> Integers:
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
    correlation = _within(gram, columns) * scale * scale[:, None]
    # The nudge makes aliased columns show as hugely inflated, where they would stop Cholesky.
    correlation.flat[:: len(columns) + 1] += 1e-9
    try:
        root = invert_upper(cholesky(correlation))
    except np.linalg.LinAlgError:
        return none
    inflation = np.einsum("ij,ij->i", root, root)
    is_strong = np.ones(len(columns), dtype=bool)
    # Taking a column out of the set changes the inverse by one outer product.
    removed = np.empty((0, len(columns)))
    while inflation[worst := inflation.argmax()] > MOST_INFLATION:
        if 2 * (len(columns) - len(removed) - 1) < len(gram):
            return none
        row = (root @ root[worst] - removed[:, worst] @ removed) / np.sqrt(inflation[worst])
        removed = np.vstack([removed, row])
        inflation -= row * row
        inflation[worst], is_strong[worst] = 0, False
    return columns[is_strong]
