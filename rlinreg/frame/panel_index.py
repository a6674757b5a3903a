"""A panel's index: which individual each row is about, and when."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rlinreg.arrays import EXACT_INTEGERS, Integers, are_whole
from rlinreg.errors import DataError, counted, listing
from rlinreg.formula.syntax import Name
from rlinreg.frame import times
from rlinreg.frame.collation import sort_key
from rlinreg.frame.precision import check_exact
from rlinreg.frame.values import CODED, INSTANTS, Kind, Value, column_numbers

# A table with up to this many cells for each row is quicker than hashing.
_CELLS_PER_ROW = 8


class IndexName(Name):
    """A variable that indexes a panel. A frame has two of them, the individual first, or none."""


@dataclass(frozen=True)
class Dimension:
    """Individuals or periods. `codes` point into `levels`, each of which occurs."""

    codes: Integers
    levels: Value

    @classmethod
    def of(cls, value: Value) -> "Dimension":
        """The value must have nothing missing. Unlike a factor, it may have millions of levels."""
        data = value.data if value.kind in CODED else column_numbers(value)
        codes, distinct = ranked(data)
        if value.kind is Kind.INTEGER:
            check_exact(distinct)
        return cls(codes, value.holding(distinct))

    @property
    def size(self) -> int:
        return self.levels.size

    @cached_property
    def labels(self) -> pd.Index:
        """The levels as the data has them."""
        levels = self.levels
        if levels.kind in CODED:
            return pd.Index(levels.keys or levels.labels, tupleize_cols=False)[levels.data]
        if levels.kind in INSTANTS:
            return pd.Index(times.spelled(levels))
        return pd.Index(levels.data.astype(int) if are_whole(levels.data) else levels.data)

    @cached_property
    def order(self) -> Integers:
        """The levels in R's order. Only text is not in it already, since it is slow to sort."""
        if self.levels.kind is not Kind.TEXT:
            return np.arange(self.size)
        keys = list(map(sort_key, self.labels))
        return np.array(sorted(range(self.size), key=keys.__getitem__), dtype=np.intp)


def ranked(data: np.ndarray) -> tuple[Integers, np.ndarray]:
    """Each value's rank among the distinct values, and those.

    Identifiers are mostly whole numbers in a short range, for which a table beats hashing.
    """
    is_numeric = len(data) and data.dtype != object
    lowest, highest = (data.min(), data.max()) if is_numeric else (-np.inf, np.inf)
    if max(-lowest, highest) < EXACT_INTEGERS and highest - lowest < _CELLS_PER_ROW * len(data):
        codes = data.astype(np.intp)
        if (codes == data).all():
            codes -= int(lowest)
            occurs = np.zeros(int(highest - lowest) + 1, dtype=bool)
            occurs[codes] = True
            distinct = np.flatnonzero(occurs) + lowest
            return codes if occurs.all() else (occurs.cumsum() - 1)[codes], distinct
    return pd.factorize(data, sort=True)


@dataclass(frozen=True)
class PanelIndex:
    individual: Dimension
    time: Dimension

    @classmethod
    def of(cls, individual: Value, time: Value) -> "PanelIndex":
        index = cls(Dimension.of(individual), Dimension.of(time))
        index._check_unique()
        return index

    def _check_unique(self) -> None:
        cells = self.individual.codes * self.time.size
        cells += self.time.codes
        if (cells[1:] > cells[:-1]).all():
            return
        cells.sort()
        repeated = np.unique(cells[1:][cells[1:] == cells[:-1]])
        if len(repeated):
            who, when = np.divmod(repeated[:5], self.time.size)
            pairs = zip(
                self.individual.labels[who].tolist(), self.time.labels[when].tolist(), strict=True
            )
            raise DataError(
                f"The index has {counted(len(repeated), 'pair')} of individual and time in more "
                f"than one row: {listing(pairs, 4)}. Drop or combine those rows, or name the "
                'right columns, as in index=["firm", "year"]. If the rows have no time, give the '
                'individual alone, as in index="firm".'
            )
