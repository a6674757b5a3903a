"""Read the vectors and tables that are described, and pair them by their labels."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import DataError
from rlinreg.frame import foreign
from rlinreg.frame.columns import read_object
from rlinreg.frame.table import open_table, row_labels
from rlinreg.frame.values import CODED, TIMES, Value
from rlinreg.rows.sources import is_partitioned


def in_memory(thing: Any) -> Any:
    return thing.compute() if is_partitioned(thing) else thing


def is_table(thing: Any) -> bool:
    if is_partitioned(thing):
        return thing.ndim == 2 and hasattr(thing, "columns")
    return isinstance(thing, pd.DataFrame | Mapping) or foreign.is_foreign_table(thing)


def read(name: str, thing: Any) -> Value:
    """A vector or a matrix, of any kind."""
    if thing is None or callable(thing) or isinstance(thing, set | frozenset):
        raise checks.refusal(name, "a list, an array or a column", thing)
    return read_object(in_memory(thing), name)


def columns(table: Any) -> Iterator[tuple[str, Any]]:
    """Each column with its name. Dask's are not yet computed."""
    if is_partitioned(table):
        return ((str(name), table[name]) for name in table.columns)
    if isinstance(table, pd.DataFrame):
        return ((str(name), column) for name, column in table.items())
    opened = open_table(table, "x", keep=False)
    return ((name, opened.column(name)) for name in opened.variables)


def numbers_of(name: str, value: Value) -> Floats:
    if value.kind in CODED or value.kind in TIMES:
        raise DataError(
            f"{name} must hold numbers, not {value.kind.value}. Convert it, or in a table keep "
            'just the numbers with .select_dtypes("number").'
        )
    return value.data


def numeric(name: str, thing: Any) -> Floats:
    """Numbers in their own shape, so that a scalar has no dimensions."""
    if isinstance(thing, float | np.number | np.ndarray) and not np.ma.isMaskedArray(thing):
        array = np.asarray(thing)
        if array.dtype.kind in "fiub":
            return array.astype(float, copy=False)
    if type(thing) is int and abs(thing) < 1e308:
        return np.asarray(float(thing))
    data = numbers_of(name, read(name, thing))
    return data if pd.api.types.is_list_like(thing) else data.reshape(())


def paired(given: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """The arguments with their rows in the order of the first that has labels, and that one."""
    names = [name for name, each in given.items() if row_labels(each) is not None]
    if not names:
        return given, None
    first, matched = given[names[0]], dict(given)
    for name in names[1:]:
        index = given[name].index
        if index.equals(first.index):
            continue
        is_matchable = len(index) == len(first) and index.is_unique and first.index.is_unique
        if not is_matchable or ((places := index.get_indexer(first.index)) < 0).any():
            raise DataError(
                f"{names[0]} ({len(first):,} rows) and {name} ({len(index):,} rows) are paired by "
                "their labels, which differ. Take both from the same rows, or pair them by "
                "position with .to_numpy()."
            )
        matched[name] = given[name].iloc[places]
    return matched, first


def check_lengths(lengths: Mapping[str, int]) -> None:
    if len(set(lengths.values())) > 1:
        sizes = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise DataError(f"The lengths differ: {sizes}. Give one value for each row.")


def labelled_like(model: Any, numbers: Floats) -> Any:
    if isinstance(model, pd.Series):
        return pd.Series(numbers, model.index, name=model.name, copy=False)
    if isinstance(model, pd.DataFrame):
        return pd.DataFrame(numbers, model.index, model.columns, copy=False)
    return numbers
