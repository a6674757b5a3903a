"""Small dense operations, straight on LAPACK: SciPy's checks cost more than these do."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import lapack

from rlinreg.arrays import Floats


def upper_factor(matrix: Floats) -> Floats:
    """The R of a Householder QR decomposition, with no more rows than columns."""
    rank = min(matrix.shape)
    if not rank:
        return matrix[:0]
    # The recursive routine, which is much the quicker on tall matrices.
    reflected = lapack.dgeqrt(min(rank, 32), matrix)[0][:rank]
    reflected[np.tri(rank, matrix.shape[1], -1, dtype=bool)] = 0
    return np.array(reflected, order="F")


def upper_factor_of_blocks(blocks: Iterable[Floats], width: int) -> Floats:
    """The R of the blocks stacked on top of one another."""
    factors: list[tuple[int, Floats]] = []
    for block in blocks:
        # Joining factors of equal standing in pairs keeps rounding errors from piling up.
        level, factor = 0, upper_factor(block)
        while factors and factors[-1][0] == level:
            level, factor = level + 1, upper_factor(np.vstack([factors.pop()[1], factor]))
        factors.append((level, factor))
    if len(factors) == 1:
        return factors[0][1]
    return upper_factor(np.vstack([np.empty((0, width)), *(factor for _, factor in factors)]))


def solve_upper(upper: Floats, right: Floats, transposed: bool = False) -> Floats:
    if not right.size:
        return right.copy()
    return lapack.dtrtrs(upper, right, trans=int(transposed))[0]


def invert_upper(upper: Floats) -> Floats:
    return lapack.dtrtri(upper)[0] if upper.size else upper


def column_norms(matrix: Floats) -> Floats:
    """Euclidean norms that neither overflow nor underflow."""
    if matrix.size < 2000:
        return np.hypot.reduce(matrix, axis=0, initial=0.0)
    norms = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
    extreme = np.flatnonzero(~((norms > 1e-140) & (norms < 1e140)))
    norms[extreme] = np.hypot.reduce(matrix[:, extreme], axis=0, initial=0.0)
    return norms
