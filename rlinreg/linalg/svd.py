"""A singular value decomposition that is as accurate as the columns' own sizes allow."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from rlinreg.arrays import Floats
from rlinreg.linalg.gram import MOST_INFLATION

# What is left of a column, or of a combination of columns, when there is nothing but rounding.
NEGLIGIBLE = 1e-14
# The usual SVD rounds relative to the largest column, so much smaller ones lose digits.
_MOST_UNEVEN_COLUMNS = 1e3


class Svd(NamedTuple):
    """U, the singular values that are more than rounding, and V.

    With `span`, V is `span @ right`: for a very wide matrix that product is seldom needed.
    """

    left: Floats
    values: Floats
    right: Floats
    span: Floats | None = None

    def right_times(self, matrix: Floats) -> Floats:
        product = self.right @ matrix
        return product if self.span is None else (product.T @ self.span.T).T


def decompose(x: Floats, norms: Floats) -> Svd:
    """`norms` are those of x's columns."""
    is_wide = len(x) < x.shape[1]
    if 0 < 2 * len(x) < x.shape[1]:
        squares, left = np.linalg.eigh(x @ x.T)
        if 1e-250 < squares[-1] < MOST_INFLATION * squares[0]:
            return Svd(left, np.sqrt(squares), left / np.sqrt(squares), x.T)

    tall = x.T if is_wide else x
    if norms.any() and norms.max() > _MOST_UNEVEN_COLUMNS * norms[norms > 0].min():
        # Jacobi's method, with full pivoting, is as accurate as if the columns were scaled.
        values, one, other, work, _, _ = lapack.dgejsv(tall, joba=2, jobp=1)
        values *= work[0] / work[1]
    else:
        one, values, transposed = np.linalg.svd(tall, full_matrices=False)
        other = transposed.T
    left, right = (other, one) if is_wide else (one, other)
    real = values > NEGLIGIBLE * (norms @ np.abs(right))
    return Svd(left[:, real], values[real], right[:, real])
