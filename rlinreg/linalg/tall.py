"""A matrix with too many rows to hold, read a block of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from rlinreg.arrays import Floats, Integers, end_to_end
from rlinreg.linalg.dense import LARGE_SIDE

RowIndex = slice | Integers

# Blocks are sized to stay in the processor's cache, but are never too short for the BLAS.
_BLOCK_CELLS = 400_000
_FEWEST_BLOCK_ROWS = 1024
# Wider than this, summing by cell is quicker than writing a grouped term's columns out.
_MOST_EXPANDED_COLUMNS = 6
_FEW_PRODUCTS = 50


def _block_height(width: int) -> int:
    return max(_FEWEST_BLOCK_ROWS, _BLOCK_CELLS // (width or 1))


def sparse_if_large(coding: Floats) -> Any:
    """Most codings are nearly all zeros, and a dense product would be cubic in the levels."""
    if len(coding) < LARGE_SIDE or np.count_nonzero(is_filled := coding != 0) > 4 * len(coding):
        return coding
    places = np.divmod(np.flatnonzero(is_filled), coding.shape[1])
    return scipy.sparse.csr_array((coding[places], places), coding.shape)


class Stored(NamedTuple):
    """A column, or several, that is already in memory."""

    values: Floats

    @property
    def width(self) -> int:
        return self.values.shape[1] if self.values.ndim > 1 else 1

    def read(self, rows: RowIndex) -> Floats:
        return self.values[rows]

    def select(self, columns: Integers) -> "Stored":
        return Stored(self.values[:, columns])

    def take(self, rows: Integers) -> "Stored":
        return Stored(self.values.T.take(rows, axis=-1).T)


class Built(NamedTuple):
    """Columns that are computed when they are read."""

    width: int
    read: Callable[[RowIndex], Floats]

    def select(self, columns: Integers) -> "Built":
        return Built(len(columns), lambda rows: self.read(rows)[:, columns])

    def take(self, rows: Integers) -> "Built":
        return Built(self.width, lambda some: self.read(rows[some]))


class Grouped(NamedTuple):
    """Columns whose row i is `coding[cells[i]]`, times `slope[i]` if there is one."""

    cells: Integers
    coding: Floats
    slope: Floats | None = None

    @property
    def width(self) -> int:
        return self.coding.shape[1]

    def slopes(self, rows: RowIndex) -> Floats | None:
        return None if self.slope is None else self.slope[rows]

    def read(self, rows: RowIndex) -> Floats:
        columns = self.coding.take(self.cells[rows], axis=0)
        return columns if self.slope is None else columns * self.slope[rows, None]

    def select(self, columns: Integers) -> "Grouped":
        return self._replace(coding=self.coding[:, columns])

    def times(self, by: Floats) -> "Grouped":
        coding = self.coding if by.shape[1] < _FEW_PRODUCTS else sparse_if_large(self.coding)
        return self._replace(coding=coding @ by)

    def take(self, rows: Integers) -> "Grouped":
        return Grouped(self.cells[rows], self.coding, self.slopes(rows))


Piece = Stored | Built | Grouped


class TallMatrix:
    """Pieces side by side, on the chosen `rows` of each.

    With `weights`, each row is multiplied by the square root of its weight. `has_constant` says
    that the first column is all ones.
    """

    def __init__(
        self,
        pieces: Sequence[Piece],
        rows: range | Integers,
        weights: Floats | None = None,
        has_constant: bool = False,
    ) -> None:
        self.pieces = pieces
        self.rows = rows
        self.weights = weights
        self.has_constant = has_constant
        self.spans = end_to_end([piece.width for piece in pieces])
        self.height, self.width = len(rows), self.spans[-1].stop if pieces else 0
        self.block_height = max(_block_height(self.width), 4 * self.width)

    def take(self, rows: RowIndex) -> "TallMatrix":
        chosen = self.rows[rows] if isinstance(rows, slice) else self._positions(rows)
        return TallMatrix(self.pieces, chosen, self.weights, self.has_constant)

    def copy_of(self, rows: Integers) -> "TallMatrix":
        """As `take`, but in pieces of its own, for rows that will be read many times."""
        source = self._positions(rows)
        pieces = [piece.take(source) for piece in self.pieces]
        weights = None if self.weights is None else self.weights[source]
        return TallMatrix(pieces, range(len(rows)), weights, self.has_constant)

    def select(self, columns: Sequence[int]) -> "TallMatrix":
        """Some columns, which must be in rising order."""
        chosen, pieces = np.asarray(columns, dtype=np.intp), []
        for piece, span in zip(self.pieces, self.spans, strict=True):
            own = chosen[(span.start <= chosen) & (chosen < span.stop)] - span.start
            if len(own):
                pieces.append(piece if len(own) == piece.width else piece.select(own))
        return TallMatrix(pieces, self.rows, self.weights, self.has_constant and 0 in columns[:1])

    def held_if_small(self) -> "TallMatrix":
        """Build a small matrix once, ahead of many readings."""
        if self.height > self.block_height:
            return self
        return TallMatrix(
            [Stored(self.read())], range(self.height), self.row_weights(), self.has_constant
        )

    def _positions(self, rows: Integers) -> Integers:
        if isinstance(self.rows, range):
            return self.rows.start + self.rows.step * rows
        return self.rows[rows]

    def source(self, part: slice = slice(None)) -> RowIndex:
        """Where some of this matrix's rows lie in its pieces."""
        rows = self.rows[part]
        return slice(rows.start, rows.stop, rows.step) if isinstance(rows, range) else rows

    def row_weights(self, part: slice = slice(None)) -> Floats | None:
        return None if self.weights is None else self.weights[self.source(part)]

    def parts(self, height: int | None = None) -> list[slice]:
        step = height or self.block_height
        return [slice(start, start + step) for start in range(0, self.height, step)]

    def read(self, part: slice = slice(None), shift: Floats | None = None) -> Floats:
        """Some rows, unweighted, less `shift`."""
        rows, height = self.source(part), len(self.rows[part])
        block = np.empty((height, self.width), order="F" if height >= self.width else "C")
        for piece, span in zip(self.pieces, self.spans, strict=True):
            values = piece.read(rows)
            place = span if values.ndim > 1 else span.start
            if shift is None:
                block[:, place] = values
            else:
                np.subtract(values, shift[place], out=block[:, place])
        return block

    def weighted(self, block: Floats, part: slice = slice(None)) -> Floats:
        weights = self.row_weights(part)
        if weights is not None:
            block *= np.sqrt(weights)[:, None]
        return block

    def blocks(self, shift: Floats | None = None) -> Iterator[tuple[slice, Floats]]:
        """The weighted rows."""
        for part in self.parts():
            yield part, self.weighted(self.read(part, shift), part)

    def split(self) -> tuple["TallMatrix", Integers, list[tuple[slice, Grouped]]]:
        """The part to be written out, with its columns, and the grouped pieces that are not."""
        dense, groups, written = [], [], np.ones(self.width, dtype=bool)
        for piece, span in zip(self.pieces, self.spans, strict=True):
            if isinstance(piece, Grouped) and piece.width > _MOST_EXPANDED_COLUMNS:
                groups.append((span, piece))
                written[span] = False
            else:
                dense.append(piece)
        part = TallMatrix(dense, self.rows, self.weights, self.has_constant) if groups else self
        return part, np.flatnonzero(written), groups

    def products(
        self, by: Floats, shift: Floats | None = None, most_rows: int = _BLOCK_CELLS
    ) -> Iterator[tuple[slice, Floats]]:
        """Blocks of the weighted rows times the matrix `by`. Grouped pieces are never shifted."""
        dense, columns, groups = self.split()
        lookups = [group.times(by[span]) for span, group in groups]
        dense_by = by[columns] if groups else by
        height = min(dense.block_height, _block_height(by.shape[1]), most_rows)
        for part in self.parts(height):
            block = dense.read(part, None if shift is None else shift[columns]) @ dense_by
            for lookup in lookups:
                block += lookup.read(self.source(part))
            yield part, self.weighted(block, part)

    @np.errstate(over="ignore", invalid="ignore")
    def times(self, by: Floats, each: Callable[[Floats], Floats] | None = None) -> Floats:
        """The product with a vector, or with a matrix, whose rows `each` may reduce to numbers."""
        if by.ndim == 1:
            by, each = by[:, None], np.ravel
        result = np.empty(self.height if each else (self.height, by.shape[1]))
        for part, block in self.products(by):
            result[part] = each(block) if each else block
        return result
