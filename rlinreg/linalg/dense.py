"""Dense operations on factors.

NumPy and SciPy each ship a BLAS with its own threads, which spin between calls. Alternating
between them makes a fit several times slower, so whatever is large enough to be threaded goes to
NumPy. SciPy's LAPACK takes the small and the single-threaded jobs, where it has less overhead.
"""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import lapack

from rlinreg.arrays import Floats, Integers

_SMALL_SIDE = 64
_SMALL_CELLS = _SMALL_SIDE**2
# From here on, the work outweighs the tenth of a second that a change of BLAS can cost.
_HUGE_SIDE = 2000
# From this width on, it pays to skip the zeros of a nearly triangular matrix, a panel at a time.
LARGE_SIDE, _PANEL = 400, 32


def upper_factor(matrix: Floats) -> Floats:
    """The R of a Householder QR decomposition, with no more rows than columns."""
    if not matrix.size:
        return matrix[:0]
    height, width = matrix.shape
    if matrix.size <= _SMALL_CELLS:
        return np.triu(lapack.dgeqrf(matrix)[0][:width])
    if not (LARGE_SIDE <= height < 1.5 * width and np.count_nonzero(matrix[-1]) < width / 4):
        return np.asarray(np.linalg.qr(matrix, mode="r"))
    # A factor with some columns dropped or moved is made triangular again in quadratic time.
    matrix, done = matrix.copy(order="K"), 0
    depths = _banded(matrix)
    while 4 * (band := max(depths[done + _PANEL] - done, 2 * _PANEL)) < min(height, width) - done:
        end = done + band // 2
        _rotate(matrix[done : max(depths[end - 1], end), done:], slice(end - done), end - done)
        done = end
    matrix[done:width, done:] = np.linalg.qr(matrix[done:, done:], mode="r")
    return matrix[:width]


def _banded(matrix: Floats) -> Integers:
    """Rotate rows, from the bottom up, to shorten the few columns that reach far below the rest.

    It returns the row from which each column, and all before it, are zero.
    """
    is_filled = (matrix != 0)[::-1]
    depths = (len(matrix) - is_filled.argmax(axis=0)) * is_filled.any(axis=0)
    below = depths - np.arange(len(depths))
    long = np.flatnonzero(below[:-_PANEL] > max(np.median(below), 0) + _PANEL)
    if 0 < len(long) < len(depths) / 6:
        step, bottom = max(len(long), _PANEL), depths[long].max()
        depths[long] = 0
        for top in range(bottom - step - len(long), -step, -step):
            is_touched = depths > max(top, 0)
            first = is_touched.argmax() if is_touched.any() else len(depths)
            _rotate(matrix[max(top, 0) : bottom], long, first)
            depths[is_touched] = np.maximum(depths[is_touched], bottom)
            bottom = top + len(long)
        depths[long] = len(long)
    return np.maximum.accumulate(depths)


def _rotate(rows: Floats, cleared: slice | Integers, first: int) -> None:
    """Make some columns triangular in place. Any others before the `first` must be zero."""
    rotation, upper = np.linalg.qr(rows[:, cleared], mode="complete")
    rows[:, first:] = rotation.T @ rows[:, first:]
    rows[:, cleared] = upper


def compressed(matrix: Floats) -> Floats:
    """Few rows with the same cross-products, and zeros under the first entry. Overwrites `matrix`.

    That is R, except that a wide matrix cannot lose rows, so only its first column is reflected.
    """
    if len(matrix) >= matrix.shape[1]:
        return upper_factor(matrix)
    if matrix[1:, :1].any():
        reflect(matrix, float(column_norms(matrix[:, :1])[0]))
    return matrix


def joined(one: Floats, other: Floats) -> Floats:
    """As `compressed`, of two such factors on top of one another."""
    if not len(one) == len(other) == one.shape[1] >= 2 * LARGE_SIDE:
        return compressed(np.vstack([one, other]))
    return lapack.dtpqrt(len(one), _PANEL, one, other)[0]


def reflect(window: Floats, norm: float) -> None:
    """Apply in place the Householder reflection that clears the first column, of that norm."""
    normal = window[:, 0] / norm
    normal[0] += np.copysign(1, normal[0])
    window -= np.outer(normal, normal @ window / abs(normal[0]))
    window[1:, 0] = 0


def upper_factor_of_blocks(blocks: Iterable[Floats], width: int) -> Floats:
    """The R of the blocks stacked on top of one another."""
    factors: list[tuple[int, Floats]] = []
    for block in blocks:
        # As in pairwise summation, joining factors of equally many blocks limits the rounding.
        level, factor = 0, upper_factor(block)
        while factors and factors[-1][0] == level:
            level, factor = level + 1, upper_factor(np.vstack([factors.pop()[1], factor]))
        factors.append((level, factor))
    return upper_factor(np.vstack([np.empty((0, width)), *(factor for _, factor in factors)]))


def cholesky(gram: Floats) -> Floats:
    return np.linalg.cholesky(gram, upper=True).astype(float, copy=False)


def solve_upper(upper: Floats, vector: Floats, transposed: bool = False) -> Floats:
    if not vector.size:
        return vector.copy()
    return lapack.dtrtrs(upper, vector, trans=int(transposed))[0]


def invert_upper(upper: Floats) -> Floats:
    if not _SMALL_SIDE < len(upper) < _HUGE_SIDE:
        return lapack.dtrtri(upper)[0] if upper.size else upper
    # NumPy has no triangular inverse, and SciPy's threads would double the time of the whole fit.
    half = len(upper) // 2
    inverse = np.zeros(upper.shape)
    inverse[:half, :half] = first = invert_upper(upper[:half, :half])
    inverse[half:, half:] = second = invert_upper(upper[half:, half:])
    inverse[:half, half:] = -(first @ upper[:half, half:]) @ second
    return inverse


def squared_norms(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)


def column_norms(matrix: Floats) -> Floats:
    """Euclidean norms that neither overflow nor underflow."""
    if matrix.size < 500:
        return np.hypot.reduce(matrix, axis=0, initial=0.0)
    norms = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
    extreme = np.flatnonzero(~((norms > 1e-140) & (norms < 1e140)))
    if extreme.size:
        norms[extreme] = np.hypot.reduce(matrix[:, extreme], axis=0, initial=0.0)
    return norms
