"""R's `summary` of a table, a column or an array."""

import math
from abc import ABC
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.classical.counts import Counts, CrossCounts, level_counts
from rlinreg.classical.variables import columns, is_table, read
from rlinreg.display.layout import Block, NamedVector, console_width
from rlinreg.display.markup import Printout
from rlinreg.display.numbers import format_numbers, zap_small
from rlinreg.display.summary import SIX_NAMES, six_numbers
from rlinreg.display.text_grid import left_aligned
from rlinreg.errors import DataError
from rlinreg.frame import times
from rlinreg.frame.values import FACTORS, INSTANTS, Kind, Value
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import summary

_MISSING = "NA's"


@dataclass(frozen=True)
class _Description:
    """A column's summary. `counts` follow any `statistics`, and have a width of their own."""

    kind: Kind
    statistics: list[Any]
    counts: list[tuple[str, Any]]
    digits: int

    @property
    def names(self) -> list[str]:
        return [*SIX_NAMES[: len(self.statistics)], *(name for name, _ in self.counts)]

    def cells(self) -> list[str]:
        counts = [str(count) for _, count in self.counts]
        if self.kind in INSTANTS:
            moments = pd.DatetimeIndex(self.statistics).floor("s")
            has_clock = self.kind is not Kind.DATE and (moments > moments.normalize()).any()
            texts = moments.strftime("%Y-%m-%d %H:%M:%S" if has_clock else "%Y-%m-%d")
            return [*texts.fillna("NA"), *counts]
        # R rounds away what is negligible beside the largest number, even if that counts the NAs.
        numbers = [*self.statistics, *(count for _, count in self.counts if self.statistics)]
        finite = iter(zap_small(list(filter(math.isfinite, numbers)), self.digits + 4))
        zapped = [next(finite) if math.isfinite(each) else each for each in self.statistics]
        cells = format_numbers(zapped, self.digits)
        if cells and math.isnan(self.statistics[3]):
            cells = [each.rjust(3) for each in (*cells[:3], "NaN".rjust(len(cells[0])), *cells[4:])]
        return cells + counts

    def in_table(self) -> list[str]:
        cells, width = self.cells(), max(map(console_width, self.names), default=0)
        if self.kind in FACTORS:
            cells = [cell.rjust(max(map(len, cells))) for cell in cells]
        elif not self.statistics:
            cells = [cell.ljust(max(map(len, cells))) for cell in cells]
        elif self.kind is Kind.DURATION:
            cells[:6] = [f"{cell} secs" for cell in cells[:6]]
        return [
            f"{name}{' ' * (width - console_width(name))}:{cell}  "
            for name, cell in zip(self.names, cells, strict=True)
        ]

    def series(self) -> "ColumnSummary":
        result = ColumnSummary([*self.statistics, *(count for _, count in self.counts)], self.names)
        result.description = self
        return result


class ColumnSummary(Printout, pd.Series):
    """The summary of a column: a Series with R's names, such as "Median", that prints as R's."""

    _metadata = ["_name", "description"]  # noqa: RUF012
    description: _Description

    def _blocks(self) -> list[Block]:
        described = getattr(self, "description", None)
        if described is None or not len(self) or not self.equals(described.series()):
            return [repr(pd.Series(self))]
        cells = described.cells()
        if described.kind in INSTANTS:
            cells = [cell if cell == "NA" else f'"{cell}"' for cell in cells]
        heading = ["Time differences in secs"] * (described.kind is Kind.DURATION)
        return [*heading, NamedVector(described.names, cells)]


class TableSummary(Printout):
    """The summary of a table. `result["x"]` is the summary of its column `x`."""

    def __init__(self, described: list[tuple[str, _Description]]) -> None:
        self._described = described

    def __getitem__(self, name: str) -> ColumnSummary:
        return dict(self._described)[name].series()

    def _blocks(self) -> list[Block]:
        cells = [each.in_table() for _, each in self._described]
        if not (height := max(map(len, cells), default=0)):
            return [f"< table of extent 0 x {len(cells)} >"]
        # Each name is centred on its column's colons.
        indents = [
            max(map(console_width, each.names), default=0) - (console_width(name) + 1) // 2
            for name, each in self._described
        ]
        names = [" " * by + name for by, (name, _) in zip(indents, self._described, strict=True)]
        filled = [column + [""] * (height - len(column)) for column in cells]
        return [left_aligned([""] * height, names, filled)]


def _describe(value: Value, maxsum: int, digits: int) -> _Description:
    missing = value.missing()
    absent = [(_MISSING, count)] if (count := int(np.count_nonzero(missing))) else []
    statistics: list[Any] = []
    counts: list[tuple[str, Any]] = []
    if value.kind is Kind.TEXT:
        counts, absent = [("Length", value.size), ("Class", "character"), ("Mode", "character")], []
    elif value.kind in (Kind.LOGICAL, Kind.MISSING):
        truths = ("FALSE", int((value.data == 0).sum())), ("TRUE", int((value.data == 1).sum()))
        counts = [("Mode", "logical"), *(each for each in truths if each[1])]
    elif value.kind in FACTORS:
        counts = list(zip(value.labels, level_counts([value])[:-1].tolist(), strict=True))
        if len(counts) > (room := maxsum - len(absent)):
            counts.sort(key=lambda each: -each[1])
            counts[room - 1 :] = [("(Other)", sum(count for _, count in counts[room - 1 :]))]
    else:
        statistics = six_numbers(value.data[~missing] if absent else value.data)
        if value.kind in INSTANTS:
            statistics = list(times.on_the_clock(value.holding(np.array(statistics))))
    return _Description(value.kind, statistics, counts + absent, digits)


class _Foreign(ABC):  # noqa: B024
    """The tables and columns of libraries that are not imported until the user does so."""

    @classmethod
    def __subclasshook__(cls, other: type) -> bool:
        libraries = {str(each.__module__).partition(".")[0] for each in other.__mro__}
        return bool(libraries & {"polars", "pyarrow", "dask"})


_PANDAS = (pd.DataFrame, pd.Series, pd.Index, pd.api.extensions.ExtensionArray)


@register(summary, *_PANDAS, np.ndarray, list, tuple, range, Mapping, _Foreign)
def _summary(x: Any, maxsum: int | None = None, digits: int = 4) -> ColumnSummary | TableSummary:
    if isinstance(x, Counts | CrossCounts):
        raise DataError(
            "For R's summary() of counts, which tests independence, write "
            "chisq_test(x, correct=False)."
        )
    if hasattr(x, "collect"):
        raise DataError("summary() needs the rows of a lazy table. Call .collect() on it first.")
    digits = checks.count("digits", digits, 1, 15)
    maxsum = None if maxsum is None else checks.count("maxsum", maxsum, 2, 10**9)
    if is_table(x):
        values = ((name, read(f"Column {name!r}", column)) for name, column in columns(x))
    elif (value := read("x", x)).kind is Kind.MATRIX:
        values = ((f"V{number}", Value(column)) for number, column in enumerate(value.data.T, 1))
    else:
        return _describe(value, maxsum or 100, digits).series()
    described = []
    for name, value in values:
        if value.kind is Kind.MATRIX:
            raise DataError(f"Column {name!r} is a matrix. Give each of its columns a name.")
        described.append((name, _describe(value, maxsum or 7, digits)))
    return TableSummary(described)
