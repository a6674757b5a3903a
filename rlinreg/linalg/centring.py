"""Take the means out of a tall matrix's columns, so that a large offset costs no digits.

Centring is undone on the factor, with an error in proportion to what was taken out. So it is safe
only while that is not much larger than the column itself, which `Centring.is_safe` checks.
"""

from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.tall import Grouped, TallMatrix

_SAMPLED_ROWS = 512
# How many times its own norm may be taken from a column. It takes very uneven weights, or a
# baseline level of a few rows in millions, to pass this.
_MOST_CANCELLATION = 1000.0


class _Subtracted(NamedTuple):
    """Centring took the columns `sources`, times `multiples`, from the columns in `span`."""

    span: slice
    sources: list[int]
    multiples: Floats


class Centring(NamedTuple):
    """A matrix with its slopes centred by level, and the shift to take from its other columns."""

    tall: TallMatrix
    shift: Floats
    subtracted: list[_Subtracted]

    @classmethod
    def of(cls, tall: TallMatrix) -> "Centring":
        dense, columns, groups = tall.split()
        shift = np.zeros(tall.width)
        shift[columns] = sampled_shift(dense)
        pieces, subtracted = list(tall.pieces), []
        for number, (span, group) in enumerate(groups):
            # Left as they are, the columns of a term such as `year:country` would all be collinear.
            if group.slope is not None and (found := _level_basis(tall, groups[:number], group)):
                sources, basis = found
                means = _level_means(tall, group)
                centred = group._replace(slope=group.slope - means[group.cells])
                pieces[tall.spans.index(span)] = centred
                multiples = np.linalg.solve(basis, means[:, None] * group.coding).astype(float)
                subtracted.append(_Subtracted(span, sources, multiples))
        return cls(
            TallMatrix(pieces, tall.rows, tall.weights, tall.has_constant), shift, subtracted
        )

    def restore_slopes(self, factor: Floats) -> None:
        for span, sources, multiples in self.subtracted:
            factor[:, span] += factor[:, sources] @ multiples

    def is_safe(self, unshifted: Floats) -> bool:
        """Whether every column of the restored factor has kept its digits."""
        norms = column_norms(unshifted)
        sizes = np.abs(self.shift) * norms[0]
        for span, sources, multiples in self.subtracted:
            sizes[span] = column_norms(norms[sources, None] * multiples)
        return bool((sizes <= _MOST_CANCELLATION * norms).all())


def sampled_shift(tall: TallMatrix) -> Floats:
    # An odd step does not fall in with rows that alternate.
    sample = slice(None, None, (tall.height // _SAMPLED_ROWS) | 1)
    return mean_shift(tall.read(sample), tall.row_weights(sample), tall.has_constant)


def mean_shift(block: Floats, weights: Floats | None, has_constant: bool) -> Floats:
    """The columns' means, where a constant first column can carry them."""
    if not has_constant:
        return np.zeros(block.shape[1])
    total = len(block) if weights is None else weights.sum()
    shift = (block.sum(axis=0) if weights is None else weights @ block) / (total or 1)
    shift[0] = 0
    return shift


def _level_means(tall: TallMatrix, group: Grouped) -> Floats:
    """Each level has its own, so that zeros stay zeros and an outlier stays in its level."""
    assert group.slope is not None
    rows, weights, count = tall.source(), tall.row_weights(), len(group.coding)
    cells, slope = group.cells[rows], group.slope[rows]
    sums = np.bincount(cells, slope if weights is None else slope * weights, count)
    totals = np.bincount(cells, weights, count)
    return sums / np.where(totals > 0, totals, 1)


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
