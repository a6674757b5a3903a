"""The user's table as it was at the time of the call, read a column at a time."""

import copy
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.errors import DataError
from rlinreg.frame import foreign
from rlinreg.frame.columns import NUMPY_KINDS, as_float64, python_list, read_column, read_object
from rlinreg.frame.values import Kind, Value

# From pandas 3 on, a shallow copy is safe from later changes to the original, and costs nothing.
_COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3
# About how many cells pandas converts in the time that it takes to hand over one column.
_CELLS_PER_LOOKUP = 2000
# Up to here, reading a column costs more than its rows do, and keeping it costs little.
_MOST_KEPT_ROWS = 5000
_LABELLED = (pd.Series, pd.DataFrame)
_UNNAMED_INDEXES = ("__index_level_", "__null_dask_index__")


def snapshot(thing: Any) -> Any:
    """A copy of a column or table that nothing the user does later can change."""
    if isinstance(thing, _LABELLED):
        return thing.copy(deep=not _COPY_ON_WRITE)
    if isinstance(thing, np.ndarray):
        return thing.copy(order="K")
    if isinstance(thing, pd.api.extensions.ExtensionArray):
        return thing.copy()
    if isinstance(thing, pd.Index):
        return thing.to_flat_index().array.copy()
    if isinstance(thing, range):
        return thing
    if foreign.is_foreign(thing):
        converted = foreign.to_pandas(thing)
        return converted.array.copy() if isinstance(converted, pd.Series) else converted
    if isinstance(thing, Mapping):
        return {key: snapshot(column) for key, column in thing.items()}
    if hasattr(thing, "to_pandas") and hasattr(thing, "__array__"):
        return np.array(thing)
    if not pd.api.types.is_list_like(thing):
        return thing
    items = list(thing)
    is_nested = bool(items) and pd.api.types.is_list_like(items[0])
    return list(map(copy.copy, items)) if is_nested else items


def row_labels(thing: Any) -> pd.Index | None:
    """A pandas object's index, unless a conversion made it up. Rows are aligned only by these."""
    if isinstance(thing, _LABELLED) and thing.attrs.get("has_row_labels", True):
        return thing.index
    return None


class Table(ABC):
    """Columns by name, whatever holds them. `index` is None when there are no row labels."""

    index: pd.Index | None

    def __init__(self, source: Any, labels: Iterable[Any]) -> None:
        self.source = source
        self.labels = list(labels)
        self.names = list(map(str, self.labels))
        self.positions = {name: position for position, name in enumerate(self.names)}

    def __contains__(self, name: str) -> bool:
        return name in self.positions

    @property
    def variables(self) -> list[str]:
        """The names that `.` draws on: all but those under which Arrow stores pandas' index."""
        return [name for name in self.names if not name.startswith(_UNNAMED_INDEXES)]

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self.names)

    def position(self, name: str) -> int:
        if len(self.positions) < len(self.names) and self._counts[name] > 1:
            raise DataError(
                f"The data has {self._counts[name]} columns named {name!r}. Rename or drop all "
                "but one."
            )
        return self.positions[name]

    @abstractmethod
    def column(self, name: str) -> Any:
        """The column as a Series, or as a dict holds it."""

    @abstractmethod
    def only(self, names: Collection[str]) -> "Table":
        """The same rows with just these columns."""

    def longest(self) -> int:
        """The number of rows of a table that has no index to count."""
        return max((read_presence(self.column(name), name).size for name in self.names), default=1)

    def read_quickly(self, names: Collection[str]) -> dict[str, Value]:
        """Those of the columns that are quicker to read than by way of `column`."""
        return {}


class _PandasTable(Table):
    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__(frame, python_list(frame.columns))
        self.index = frame.index
        self.height = len(self.index)
        self.kept: dict[str, Value] = {}

    def column(self, name: str) -> pd.Series:
        position = self.position(name)
        # By label is quicker, but only a string is sure to mean one column.
        by_label = isinstance(self.labels[position], str)
        return self.source[name] if by_label else self.source.iloc[:, position]

    def only(self, names: Collection[str]) -> Table:
        return _PandasTable(self.source.iloc[:, [self.position(name) for name in names]])

    def read_quickly(self, names: Collection[str]) -> dict[str, Value]:
        """A short table keeps what it has read, for the next fit to the same table."""
        if self.height > _MOST_KEPT_ROWS:
            return self._read_together(names)
        unread = [name for name in names if name not in self.kept]
        self.kept |= self._read_together(unread)
        for name in filterfalse(self.kept.__contains__, unread):
            # A column that cannot be read matters only once its values are asked for.
            with suppress(DataError):
                if (column := self.column(name)).dtype != object:
                    self.kept[name] = read_column(column, name)
        return {name: self.kept[name] for name in names if name in self.kept}

    def _read_together(self, names: Collection[str]) -> dict[str, Value]:
        if len(names) < 3 or self.height * len(self.names) > _CELLS_PER_LOOKUP * len(names):
            return {}
        dtypes = self.source.dtypes.tolist()
        if not all(isinstance(d, np.dtype) and d.kind in NUMPY_KINDS for d in dtypes):
            return {}
        grid = self.source.to_numpy(dtype=float).T
        places = zip(names, map(self.position, names), strict=True)
        return {name: as_float64(grid[at], dtypes[at]) for name, at in places}


class _ArrowTable(Table):
    """A Polars DataFrame or a PyArrow Table."""

    def __init__(self, table: Any) -> None:
        super().__init__(table[:], foreign.column_names(table))
        self.index = None

    def column(self, name: str) -> pd.Series:
        self.position(name)
        return foreign.to_pandas(self.source[name], name)

    def only(self, names: Collection[str]) -> Table:
        return DictTable({name: self.column(name) for name in names})

    def longest(self) -> int:
        return len(self.source)

    @property
    def variables(self) -> list[str]:
        index = foreign.index_columns(self.source)
        return [name for name in super().variables if name not in index]


class DictTable(Table):
    def __init__(self, columns: Mapping[Any, Any], index: pd.Index | None = None) -> None:
        super().__init__(columns, columns)
        indexes = (index, *map(row_labels, columns.values()))
        self.index = next((each for each in indexes if each is not None), None)

    def column(self, name: str) -> Any:
        return self.source[self.labels[self.position(name)]]

    def only(self, names: Collection[str]) -> Table:
        return DictTable({name: self.column(name) for name in names}, self.index)


def open_table(data: Any, argument: str = "data", keep: bool = True) -> Table:
    """Wrap the user's data. `keep` is for a table that outlives the call."""
    if isinstance(data, pd.DataFrame):
        return _PandasTable(snapshot(data) if keep else data)
    if isinstance(data, Mapping):
        return DictTable(snapshot(data))
    if foreign.is_foreign_table(data):
        return _ArrowTable(data)
    advice = " Call .collect() on it first." if hasattr(data, "collect") else ""
    if isinstance(data, pd.Series):
        advice = " For one row of a DataFrame, write df.iloc[[i]]."
    raise DataError(
        f"{argument} must be a pandas, Polars, PyArrow or Dask table, or a dict of columns, not "
        f"{type(data).__name__}.{advice}"
    )


def read_presence(column: Any, name: str) -> Value:
    """Only where a column is missing, which can be told whatever it holds."""
    if not isinstance(column, pd.Series):
        return read_object(column, name)
    return Value(np.where(column.isna().to_numpy(), np.nan, 0.0), Kind.NUMBER)
