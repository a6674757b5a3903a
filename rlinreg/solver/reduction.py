"""Reduce a tall matrix to its triangular factor, by the quickest route that loses no accuracy.

Cross-products are several times quicker than Householder reflections, but square the condition
number. So they are used only for the strong columns: a set in which no variance inflation factor
is large. What is left of the other columns, once the strong ones are regressed out of them row by
row, goes through Householder. The response is one such weak column when the fit is near perfect.
"""

from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.solver.centring import Centring, mean_shift
from rlinreg.solver.gram import cross_products
from rlinreg.solver.inflation import strong_columns, within
from rlinreg.solver.linear_algebra import (
    cholesky,
    compressed,
    invert_upper,
    upper_factor,
    upper_factor_of_blocks,
)
from rlinreg.solver.tall import TallMatrix
from rlinreg.solver.triangle import Triangle

_FEWEST_ROWS_FOR_CROSS_PRODUCTS = 2000


class CrossProducts(NamedTuple):
    """Those of a weighted matrix less `shift`."""

    gram: Floats
    shift: Floats


def is_tall(tall: TallMatrix) -> bool:
    """Whether cross-products are worth their checks."""
    return tall.height >= max(_FEWEST_ROWS_FOR_CROSS_PRODUCTS, 2 * tall.width)


def triangulate(tall: TallMatrix, known: CrossProducts | None = None) -> Triangle:
    """A caller that has had to read the rows already may pass their cross-products."""
    weights = tall.row_weights()
    observations = tall.height if weights is None else int(np.count_nonzero(weights))
    with np.errstate(all="ignore"):
        weight = float(tall.height if weights is None else weights.sum())
        if not is_tall(tall):
            return Triangle(*_all_at_once(tall, weights), observations, weight)
        centring = Centring(tall, known.shift, []) if known else Centring.of(tall)
        factor = _factor(centring.tall, centring.shift, known.gram if known else None)
        centring.restore_slopes(factor)
        triangle = Triangle(factor, centring.shift, observations, weight)
        if centring.is_safe(triangle.unshifted()):
            return triangle
        no_shift = np.zeros(tall.width)
        return Triangle(_factor(tall, no_shift), no_shift, observations, weight)


def _all_at_once(tall: TallMatrix, weights: Floats | None) -> tuple[Floats, Floats]:
    block = tall.read()
    shift = mean_shift(block, weights, tall.has_constant)
    block -= shift
    return compressed(tall.weighted(block, slice(None))), shift


def _factor(tall: TallMatrix, shift: Floats, gram: Floats | None = None) -> Floats:
    if gram is None:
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
