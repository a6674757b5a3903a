"""Reduce a tall matrix to its triangular factor, by the quickest route that loses no accuracy.

Cross-products are several times quicker than Householder reflections, but square the condition
number. So they are used only for the strong columns: a set in which no variance inflation factor
is large. What is left of the other columns, once the strong ones are regressed out of them row by
row, goes through Householder. The response is one such weak column when the fit is near perfect.
"""

from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.solver.gram import cross_products
from rlinreg.solver.inflation import strong_columns, within
from rlinreg.solver.linear_algebra import (
    cholesky,
    compressed,
    invert_upper,
    upper_factor,
    upper_factor_of_blocks,
)
from rlinreg.solver.tall import Grouped, TallMatrix
from rlinreg.solver.triangle import Triangle

_FEWEST_ROWS_FOR_CROSS_PRODUCTS = 2000
_SAMPLED_ROWS = 512


def triangulate(tall: TallMatrix) -> Triangle:
    weights = tall.row_weights()
    observations = tall.height if weights is None else int(np.count_nonzero(weights))
    is_short = tall.height < max(_FEWEST_ROWS_FOR_CROSS_PRODUCTS, 2 * tall.width)
    with np.errstate(all="ignore"):
        weight = float(tall.height if weights is None else weights.sum())
        factor, shift = _all_at_once(tall, weights) if is_short else _block_by_block(tall)
    return Triangle(factor, shift, observations, weight)


def _all_at_once(tall: TallMatrix, weights: Floats | None) -> tuple[Floats, Floats]:
    block = tall.read()
    shift = _shift(block, weights, tall.has_constant)
    block -= shift
    return compressed(tall.weighted(block, slice(None))), shift


def _block_by_block(tall: TallMatrix) -> tuple[Floats, Floats]:
    # An odd step does not fall in with rows that alternate.
    sample = slice(None, None, (tall.height // _SAMPLED_ROWS) | 1)
    dense, columns, _ = tall.split()
    shift = np.zeros(tall.width)
    shift[columns] = _shift(dense.read(sample), tall.row_weights(sample), tall.has_constant)
    centred, removals = _with_centred_slopes(tall, sample)
    factor = _factor(centred, shift)
    for span, sources, multiples in removals:
        factor[:, span] += factor[:, sources] @ multiples
    return factor, shift


class _Removal(NamedTuple):
    """Centring took the columns `sources`, times `multiples`, from the columns in `span`."""

    span: slice
    sources: list[int]
    multiples: Floats


def _with_centred_slopes(tall: TallMatrix, sample: slice) -> tuple[TallMatrix, list[_Removal]]:
    """Centre the slope of a term such as `year:country`, whose columns would else all be weak.

    That takes away multiples of the earlier columns of `country`, which are listed to be put back.
    """
    pieces, removals = list(tall.pieces), []
    _, _, groups = tall.split()
    for number, (span, group) in enumerate(groups):
        if group.slope is not None and (found := _level_basis(tall, groups[:number], group)):
            sources, basis = found
            mean = _means(group.slope[tall.source(sample), None], tall.row_weights(sample))[0]
            pieces[tall.spans.index(span)] = group._replace(slope=group.slope - mean)
            removals.append(_Removal(span, sources, mean * np.linalg.solve(basis, group.coding)))
    return TallMatrix(pieces, tall.rows, tall.weights, tall.has_constant), removals


def _level_basis(
    tall: TallMatrix, earlier: list[tuple[slice, Grouped]], slopes: Grouped
) -> tuple[list[int], Floats] | None:
    """The first columns that can give each of the slopes' levels a mean, and their coding."""
    for span, levels in earlier:
        if levels.slope is not None or levels.cells is not slopes.cells:
            continue
        sources, basis = list(range(span.start, span.stop)), levels.coding
        if tall.has_constant:
            sources, basis = [0, *sources], np.column_stack([np.ones(len(basis)), basis])
        if basis.shape[0] == basis.shape[1] and np.linalg.cond(basis, 1) < 100 * basis.size:
            return sources, basis
    return None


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
    strong_factor = cholesky(within(gram, strong))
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
