"""Reduce a tall matrix to its triangular factor, by the quickest route that loses no accuracy.

Cross-products are several times quicker than Householder reflections, but square the condition
number. So they are used only for a well-conditioned set of columns, in which no variance inflation
factor is large. The collinear columns are regressed on those, and their residuals go through
Householder. The response is one such column when the fit is near perfect.
"""

import numpy as np

from rlinreg.arrays import Floats, Mask
from rlinreg.linalg.centring import Centring, mean_shift
from rlinreg.linalg.dense import (
    LARGE_SIDE,
    cholesky,
    compressed,
    invert_upper,
    upper_factor,
    upper_factor_of_blocks,
)
from rlinreg.linalg.gram import cross_products, eliminated, empty_columns, well_conditioned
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


def _dummies(tall: TallMatrix, gram: Floats) -> Mask:
    """The columns of a large factor that shares no row among them, and has few columns ahead."""
    is_dummy = np.zeros(tall.width, dtype=bool)
    for span in tall.spans:
        if span.stop - span.start >= max(LARGE_SIDE, 6 * span.start):
            is_dummy[:], block = False, gram[span, span]
            is_dummy[span] = np.count_nonzero(block) == np.count_nonzero(block.diagonal())
    return is_dummy


def _factor(tall: TallMatrix, shift: Floats) -> Floats:
    gram = cross_products(tall, shift)
    if not gram.diagonal().all() and (is_empty := empty_columns(tall)).any():
        used, factor = np.flatnonzero(~is_empty), np.zeros(gram.shape)
        factor[: len(used), used] = _factor(tall.select(used.tolist()), shift[used])
        return factor
    is_dummy = _dummies(tall, gram)
    is_basis = well_conditioned(gram, is_dummy)
    if not is_basis.any():
        return upper_factor_of_blocks((block for _, block in tall.blocks(shift)), tall.width)
    if is_basis.all() and not is_dummy.any():
        return cholesky(gram)

    # The factor is found with the dummies first and the collinear columns last, then put in order.
    dummies, basis = np.flatnonzero(is_basis & is_dummy), np.flatnonzero(is_basis & ~is_dummy)
    collinear, count = np.flatnonzero(~is_basis), len(basis)
    above, left = eliminated(gram, dummies, rest := np.append(basis, collinear))
    norms, upper = np.sqrt(gram[dummies, dummies]), cholesky(left[:count, :count])
    factor = np.zeros(gram.shape)
    factor[np.arange(len(dummies)), dummies], factor[: len(dummies), rest] = norms, above
    below = factor[len(dummies) :]
    below[:count, basis] = upper
    if len(collinear):
        inverse = invert_upper(upper)
        effects = inverse.T @ left[:count, count:]
        to_residuals = np.zeros((tall.width, len(collinear)))
        to_residuals[rest] = np.vstack([-inverse @ effects, np.eye(len(collinear))])
        to_residuals[dummies] = -above @ to_residuals[rest] / norms[:, None]
        residuals = (block for _, block in tall.products(to_residuals, shift))
        below[:, collinear] = np.vstack(
            [effects, upper_factor_of_blocks(residuals, len(collinear))]
        )
    return upper_factor(factor)
