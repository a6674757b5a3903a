"""The levels of a grouping factor. There may be millions, so their labels are made on demand."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd

from rlinreg.arrays import Integers
from rlinreg.errors import DataError
from rlinreg.frame import times
from rlinreg.frame.collation import sort_key
from rlinreg.frame.evaluate import explained
from rlinreg.frame.factors import shared_codes
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.panel_index import ranked
from rlinreg.frame.precision import as_written, check_exact
from rlinreg.frame.values import CODED, INSTANTS, Kind, Misuse, Value, column_numbers

_NUMBER = re.compile(r"-?\d{1,30}(\.\d*)?(e[-+]\d\d)?")
# pandas 2 builds an Index's hash table on first use, and another thread can see it half built.
_LOOKUP = threading.Lock()


@dataclass(frozen=True, eq=False)
class Grouping:
    """The frame's `extras` under these `keys`, with `values` that have an entry for each level.

    `sizes` counts each level's rows of positive weight, and `count` the levels that have any.
    """

    name: str
    keys: tuple[str, ...]
    values: tuple[Value, ...]
    sizes: Integers
    count: int

    @classmethod
    def of(cls, name: str, keys: tuple[str, ...], frame: ModelFrame) -> tuple["Grouping", Integers]:
        """The levels in a frame, and each row's."""
        counted = None if frame.weights is None else frame.weights > 0
        return cls._distinct(name, keys, [frame.extras[key] for key in keys], counted)

    @classmethod
    def _distinct(
        cls, name: str, keys: tuple[str, ...], values: Sequence[Value], rows: np.ndarray | None
    ) -> tuple["Grouping", Integers]:
        try:
            codes, count = _codes(values[0])
            for inner, size in map(_codes, values[1:]):
                codes, count = _codes(Value(codes * size + inner, Kind.FACTOR))
        except Misuse as misuse:
            raise explained(misuse, name) from None
        examples = np.empty(count, dtype=np.intp)
        examples[codes] = np.arange(len(codes))
        sizes = np.bincount(codes, rows, count).astype(np.intp)
        levels = tuple(value.take(examples) for value in values)
        return cls(name, keys, levels, sizes, int(np.count_nonzero(sizes))), codes

    def merge(self, other: "Grouping") -> "Grouping":
        if not (len(self.sizes) and len(other.sizes)):
            return self if len(self.sizes) else other
        values = list(map(_concatenated, self.values, other.values))
        return self._distinct(self.name, self.keys, values, np.append(self.sizes, other.sizes))[0]

    @cached_property
    def spelled(self) -> pd.MultiIndex:
        """Each level as text, by which 308 in new data is the "308" that was fitted."""
        return pd.MultiIndex.from_arrays([_spelled(value) for value in self.values])

    @cached_property
    def labels(self) -> pd.Index:
        return pd.Index([":".join(level) for level in self.spelled], dtype=object)

    @cached_property
    def order(self) -> Integers:
        """The levels in R's order."""
        return np.lexsort([_ranks(value) for value in reversed(self.values)])

    def find(self, frame: ModelFrame) -> Integers:
        """Each row's level, or -1 for one that was not fitted."""
        found, codes = self.of(self.name, self.keys, frame)
        with _LOOKUP:
            places = self.spelled.get_indexer(found.spelled)
        if new := {_as_numbers(level): level for level in found.spelled[places < 0]}:
            for level in self.spelled:
                if alike := new.get(_as_numbers(level)):
                    raise DataError(
                        f"The fit has the level {':'.join(level)!r} of {self.name}, and newdata "
                        f"has {':'.join(alike)!r}. Spell the levels as they were in the fit."
                    )
        return places[codes]


def _codes(value: Value) -> tuple[Integers, int]:
    codes, distinct = ranked(value.data if value.kind in CODED else column_numbers(value))
    if value.kind is Kind.INTEGER:
        check_exact(distinct)
    elif value.kind is Kind.NUMBER and (distinct % 1).any():
        # As in factor(), numbers that agree to 15 digits are one level.
        merged, distinct = ranked(np.char.mod("%.15g", distinct).astype(float))
        codes = merged[codes]
    return codes, len(distinct)


def _concatenated(first: Value, second: Value) -> Value:
    if first.kind not in CODED:
        return first.holding(np.concatenate([first.data, second.data]))
    codes, labels = shared_codes([first, second])
    return Value(np.concatenate(codes), first.kind, labels)


def _spelled(value: Value) -> list[str]:
    if value.kind in CODED:
        return [value.labels[code] for code in value.data.tolist()]
    if value.kind in INSTANTS:
        return times.spelled(value)
    numbers = as_written(value).data.ravel().tolist()
    if value.kind is Kind.LOGICAL:
        return ["TRUE" if number else "FALSE" for number in numbers]
    return [str(int(number)) if number.is_integer() else f"{number:.15g}" for number in numbers]


def _as_numbers(level: tuple[str, ...]) -> tuple[Decimal | str, ...]:
    return tuple(Decimal(each) if _NUMBER.fullmatch(each) else each for each in level)


def _ranks(value: Value) -> np.ndarray:
    if value.kind is not Kind.TEXT:
        return value.data.ravel()
    keys = list(map(sort_key, value.labels))
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))[value.data]
