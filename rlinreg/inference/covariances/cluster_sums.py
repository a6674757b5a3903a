"""Sum scores by cluster. The cross-products of those sums are the meat of a clustered sandwich."""

from collections.abc import Iterator

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.linalg.tall import TallMatrix


def cluster_sums(regressors: TallMatrix, residuals: Floats, codes: Integers, count: int) -> Floats:
    """A row for each of `count` clusters: the sum of its weighted rows, each times its residual."""
    sums = np.zeros((regressors.width, count))
    for part, block in regressors.blocks():
        block *= residuals[part, None]
        for total, column in zip(sums, block.T, strict=True):
            np.add.at(total, codes[part], column)
    return sums.T


def _by_size(codes: Integers) -> Iterator[Integers]:
    """For each size of cluster, a matrix with the positions of one such cluster in each row."""
    sizes = np.bincount(codes)
    order, starts = np.argsort(codes, kind="stable"), sizes.cumsum() - sizes
    for size in np.unique(sizes[sizes > 0]):
        yield order[starts[sizes == size, None] + np.arange(size)]


def compressed_clusters(rows: Floats, codes: Integers) -> tuple[Floats, Integers]:
    """Rows with the same cross-products within each cluster, and no more of them than columns."""
    width = rows.shape[1]
    parts, owners = [rows[:0]], [codes[:0]]
    for members in _by_size(codes):
        stack = rows[members] if members.shape[1] <= width else np.linalg.qr(rows[members], "r")
        parts.append(np.reshape(stack, (-1, width)))
        owners.append(codes[members[:, :width]].ravel())
    return np.vstack(parts), np.concatenate(owners)


def corrected_sums(rows: Floats, codes: Integers, power: float, rounding: float) -> Floats:
    """Each cluster's Qᵀ(I - QQᵀ)⁻ᵖe, in no order, from its rows [Q e] of an orthonormal design.

    A direction that the cluster alone determines, as with a dummy of its own, has leverage 1 to
    within `rounding`, and no residual. It is left out, as by a pseudo-inverse.
    """
    sums = [rows[:0, :-1]]
    for members in _by_size(codes):
        basis, residuals = rows[members, :-1], rows[members, -1]
        leverages, directions = np.linalg.eigh(basis @ basis.swapaxes(1, 2))
        factors = np.where(leverages < 1 - rounding, 1 - leverages, np.inf) ** -power
        along = factors * np.einsum("gij,gi->gj", directions, residuals)
        sums.append(np.einsum("gi,gij->gj", np.einsum("gij,gj->gi", directions, along), basis))
    return np.vstack(sums)
