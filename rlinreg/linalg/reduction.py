"""Reduce a tall matrix to its triangular factor, by the quickest route that loses no accuracy.

Cross-products are several times quicker than Householder reflections, but square the condition
number. So they are used only for a well-conditioned set of columns, in which no variance inflation
factor is large. The collinear columns are regressed on those, and their residuals go through
Householder. The response is one such column when the fit is near perfect.
"""

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.linalg.centring import Centring, mean_shift
from rlinreg.linalg.dense import (
    cholesky,
    compressed,
    invert_upper,
    upper_factor,
    upper_factor_of_blocks,
)
from rlinreg.linalg.gram import cross_products, submatrix, well_conditioned
from rlinreg.linalg.tall import TallMatrix
from rlinreg.linalg.triangle import Triangle

_FEWEST_ROWS_FOR_CROSS_PRODUCTS = 2000


def is_tall(tall: TallMatrix) -> bool:
    """Whether cross-products are worth their checks."""
    return tall.height >= max(_FEWEST_ROWS_FOR_CROSS_PRODUCTS, 2 * tall.width)


def triangulate(tall: TallMatrix) -> Triangle:
    weights = tall.row_weights()
    observations = tall.height if weights is None else int(np.count_nonzero(weights))
    with np.errstate(all="ignore"):
        weight = float(tall.height if weights is None else weights.sum())
        if not is_tall(tall):
            block = tall.read()
            shift = mean_shift(block, weights, tall.has_constant)
            block -= shift
            return Triangle(compressed(tall.weighted(block)), shift, observations, weight)
        centring = Centring.of(tall)
        factor = _factor(centring.tall, centring.shift)
        centring.restore_slopes(factor)
        triangle = Triangle(factor, centring.shift, observations, weight)
        if centring.is_safe(triangle.unshifted()):
            return triangle
        no_shift = np.zeros(tall.width)
        return Triangle(_factor(tall, no_shift), no_shift, observations, weight)


def _factor(tall: TallMatrix, shift: Floats) -> Floats:
    gram = cross_products(tall, shift)
    basis = well_conditioned(gram)
    if not len(basis):
        return upper_factor_of_blocks((block for _, block in tall.blocks(shift)), tall.width)
    basis_factor = cholesky(submatrix(gram, basis))
    if len(basis) == tall.width:
        return basis_factor

    collinear = np.delete(np.arange(tall.width), basis)
    inverse = invert_upper(basis_factor)
    effects = inverse.T @ gram[np.ix_(basis, collinear)]
    to_residuals = np.zeros((tall.width, len(collinear)))
    to_residuals[basis] = -inverse @ effects
    to_residuals[collinear, np.arange(len(collinear))] = 1
    residuals = (block for _, block in tall.products(to_residuals, shift))
    factor = np.zeros((tall.width, tall.width))
    factor[: len(basis), basis] = basis_factor
    factor[:, collinear] = np.vstack([effects, upper_factor_of_blocks(residuals, len(collinear))])
    return upper_factor(factor)
