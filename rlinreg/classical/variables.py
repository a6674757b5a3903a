"""Read vectors and tables, and pair them by their labels."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import DataError, RlinregError, listing
from rlinreg.frame import foreign
from rlinreg.frame.columns import read_object
from rlinreg.frame.table import open_table, row_labels
from rlinreg.frame.untidy_text import check_not_numbers
from rlinreg.frame.values import CODED, TIMES, Kind, Value
from rlinreg.interface.model import Model
from rlinreg.rows.sources import is_partitioned


def in_memory(thing: Any) -> Any:
    return thing.compute() if is_partitioned(thing) else thing


def is_table(thing: Any) -> bool:
    if is_partitioned(thing):
        return thing.ndim == 2 and hasattr(thing, "columns")
    return isinstance(thing, pd.DataFrame | Mapping) or foreign.is_foreign_table(thing)


def read(name: str, thing: Any) -> Value:
    """A vector or a matrix, of any kind."""
    if isinstance(thing, Model):
        raise DataError(f"{name} must be a vector, not a fit. Pass resid(fit).")
    if thing is None or callable(thing) or isinstance(thing, Mapping | set | frozenset):
        raise checks.refusal(name, 'a list, an array or a column, such as d["y"]', thing)
    return read_object(in_memory(thing), name)


def formula_and_table(
    formula: Any, given: Sequence[Any], data: Any, subset: Any
) -> tuple[Any, Any]:
    """Both are None if vectors were `given`. As in R, the table takes the next free place."""
    if formula is None and isinstance(given[0], str):
        formula, *given = given
    if formula is None:
        if data is not None or subset is not None:
            raise RlinregError('data and subset go with a formula in quotes, such as "y ~ x".')
        return None, None
    if len(tables := [each for each in (*given, data) if each is not None]) > 1:
        raise RlinregError("A formula takes one table. Name each of the other arguments.")
    return formula, tables[0] if tables else None


def columns(table: Any) -> Iterator[tuple[str, Any]]:
    """Each column with its name. Dask's are not yet computed."""
    if is_partitioned(table):
        return ((str(name), table[name]) for name in table.columns)
    if isinstance(table, pd.DataFrame):
        return ((str(name), column) for name, column in table.items())
    opened = open_table(table, "x", keep=False)
    return ((name, opened.column(name)) for name in opened.variables)


def numeric(name: str, thing: Any) -> Floats:
    """Numbers in their own shape, so that a scalar has no dimensions."""
    if isinstance(thing, float) or (type(thing) is int and abs(thing) < 1e308):
        return np.asarray(float(thing))
    if type(thing) is np.ndarray and thing.dtype.kind in "fiub":
        return thing.astype(float, copy=False)
    value = read(name, thing)
    if value.kind is Kind.TEXT:
        check_not_numbers(name, value.labels, value.size)
    if value.kind in CODED or value.kind in TIMES:
        held = value.kind.value + (f" ({listing(value.labels, 4)})" if value.labels else "")
        raise DataError(
            f"{name} must hold numbers, not {held}. Convert it, or leave it out of a table with "
            '.select_dtypes("number"). A test takes groups in a formula, such as "y ~ g".'
        )
    return value.data if pd.api.types.is_list_like(thing) else value.data.reshape(())


def paired(given: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """The arguments with their rows in the order of the first that has labels, and that one."""
    given = {name: in_memory(each) for name, each in given.items()}
    names = [name for name, each in given.items() if row_labels(each) is not None]
    if not names:
        return given, None
    first = given[names[0]]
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
        given[name] = given[name].iloc[places]
    return given, first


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
