"""A panel's index: who each row is about, when, and which row came some periods before it."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rlinreg.arrays import EXACT_INTEGERS, Floats, Integers, are_whole
from rlinreg.errors import DataError, counted, listing
from rlinreg.formula.syntax import Name
from rlinreg.frame import times
from rlinreg.frame.collation import sort_key
from rlinreg.frame.precision import check_exact
from rlinreg.frame.values import CODED, INSTANTS, Kind, Misuse, Value, column_numbers

# A table with up to this many cells for each row is quicker than hashing or sorting.
_CELLS_PER_ROW = 8
_DIGITS = re.compile(r"\d{1,15}")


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
        codes, distinct = _numbered(data)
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

    @cached_property
    def numbers(self) -> Floats | None:
        """The levels, if they are whole numbers or text that spells them."""
        if self.levels.kind in INSTANTS:
            return None
        spelled = pd.to_numeric(list(map(str, self.labels)), errors="coerce").astype(float)
        return spelled if are_whole(spelled) and len(set(spelled)) == self.size else None

    @cached_property
    def clock(self) -> Floats:
        """Each period's place in time, in the unit that a lag counts."""
        levels = self.levels
        if self.numbers is not None:
            return self.numbers
        if levels.kind is Kind.TEXT:
            return _text_clock(self.labels.tolist())
        if levels.kind in CODED:
            return levels.data.astype(float)
        if levels.kind in INSTANTS:
            return _calendar_clock(self.labels.tolist())
        spacing = np.diff(levels.data)
        return np.append(0.0, np.rint(spacing / spacing.min(initial=np.inf)).cumsum())

    @property
    def step(self) -> int:
        """The least time between two periods."""
        return int(min(np.diff(np.sort(self.clock)), default=1))


def _numbered(data: np.ndarray) -> tuple[Integers, np.ndarray]:
    """Each value's rank among the distinct values, and those."""
    lowest, highest = (data.min(), data.max()) if len(data) else (-np.inf, np.inf)
    if max(-lowest, highest) < EXACT_INTEGERS and highest - lowest < _CELLS_PER_ROW * len(data):
        codes = data.astype(np.intp)
        if (codes == data).all():
            codes -= int(lowest)
            occurs = np.zeros(int(highest - lowest) + 1, dtype=bool)
            occurs[codes] = True
            distinct = np.flatnonzero(occurs) + lowest
            return codes if occurs.all() else (occurs.cumsum() - 1)[codes], distinct
    return pd.factorize(data, sort=True)


def _text_clock(labels: list[str]) -> Floats:
    """Text such as "wave 10" or "2001Q3" goes by its numbers. No other text tells its order."""
    parts = [_DIGITS.findall(label) for label in labels]
    numbers = [tuple(map(int, part)) for part in parts]
    is_alike = len({_DIGITS.sub("0", label) for label in labels}) == 1
    if is_alike and len(set(numbers)) == len(labels):
        if len(parts[0]) == 1:
            counts = np.array(numbers).ravel()
            return (counts - counts.min()) / (np.gcd.reduce(counts - counts.min()) or 1)
        if all(part and len(part[0]) == 4 for part in parts):
            return np.argsort(sorted(range(len(labels)), key=numbers.__getitem__)).astype(float)
    raise Misuse(
        f"the periods ({listing(labels, 4)}) are text that does not tell their order. Make them "
        "numbers, dates, or a Categorical with its categories in order"
    )


def _calendar_clock(dates: list[str]) -> Floats:
    """Months, quarters and years show their gaps. Closer dates, such as trading days, do not."""
    months = np.array([date[:7] for date in dates], dtype="datetime64[M]").astype(int)
    spacing = np.diff(months)
    if len(spacing) and spacing.all():
        return (months - months[0]) / np.gcd.reduce(spacing)
    return np.arange(len(dates), dtype=float)


@dataclass(frozen=True)
class PanelIndex:
    individual: Dimension
    time: Dimension

    @classmethod
    def of(cls, individual: Value, time: Value) -> "PanelIndex":
        index = cls(Dimension.of(individual), Dimension.of(time))
        index._check_unique()
        return index

    def _cells(self, periods: Integers) -> Integers:
        cells = self.individual.codes * self.time.size
        cells += periods
        return cells

    def _check_unique(self) -> None:
        cells, grid = self._cells(self.time.codes), self.individual.size * self.time.size
        if (cells[1:] > cells[:-1]).all():
            return
        if grid <= _CELLS_PER_ROW * len(cells):
            occupied = np.zeros(grid, dtype=bool)
            occupied[cells] = True
            if np.count_nonzero(occupied) == len(cells):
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

    def earlier(self, periods: int, clock: Floats) -> Integers:
        """The row of the same individual that long before each row, by the clock, or -1."""
        wanted = pd.Index(clock).get_indexer(pd.Index(clock - periods))[self.time.codes]
        rows = pd.Index(self._cells(self.time.codes)).get_indexer(pd.Index(self._cells(wanted)))
        return np.where(wanted < 0, -1, rows)
