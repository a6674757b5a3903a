"""Find a panel's index in the call's table, and make it two of the frame's extras."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.errors import DataError, LimitError, listing, suggestion
from rlinreg.fitting.call import Call
from rlinreg.formula.syntax import Node
from rlinreg.frame.columns import read_object
from rlinreg.frame.panel_index import IndexName
from rlinreg.frame.table import Table, open_table
from rlinreg.rows.sources import is_partitioned

ROLES = ("individual", "time")
ROW_NUMBER = "(time)"
_MOST_PERIODS = 1_000_000


def read_index(name: str, given: Any) -> tuple[str, ...] | None:
    if given is None:
        return None
    names = tuple(given) if isinstance(given, list | tuple | pd.Index) else (given,)
    if isinstance(given, np.ndarray):
        names = tuple(given.ravel())
    if not (all(isinstance(each, str) for each in names) and len({*names}) == len(names) in (1, 2)):
        wanted = 'the names of the individual and the time, such as ["firm", "year"]'
        raise checks.refusal(name, wanted, given)
    return tuple(map(str, names))


def check_in_memory(table: Table) -> None:
    if is_partitioned(table):
        raise DataError(
            "plm() needs each individual's rows together, and the data is a Dask DataFrame. Pass "
            "the columns that the model uses, as in ddf[[...]].compute()."
        )


def with_index(call: Call) -> Call:
    table, names = call.table, call.options["index"]
    check_in_memory(table)
    options, levels = call.options, index_levels(table)
    if names is None and len(levels) == 2:
        names = tuple(levels)
    elif names is None:
        names = tuple(table.variables[:2])
        if len(names) < 2:
            raise DataError("plm() needs data=, a table with an individual and a time in each row.")
        # A pickled table has lost columns, so later fits must not count them again.
        options = options | {"index": names}
    if absent := [name for name in names if name not in table and name not in levels]:
        advice = suggestion(absent[0], table.names) or f" It has {listing(table.names, 12)}."
        raise DataError(f"index names {absent[0]!r}, which is no column of the data.{advice}")
    if periods := readable_periods(table, names):
        table = with_columns(table, periods)
    values: dict[str, Any] = {name: levels[name] for name in names if name not in table}
    if len(names) == 1:
        [name] = names
        individuals = values[name] if values else table.column(name)
        names, values[ROW_NUMBER] = (name, ROW_NUMBER), row_numbers(individuals, name)
    nodes: dict[str, Node] = {
        role: IndexName(f"{name} (the {role})", name)
        for role, name in zip(ROLES, names, strict=True)
    }
    captured = {name: thing for name, thing in call.captured.items() if name not in names}
    per_row = call.per_row | nodes
    return replace(call, table=table, per_row=per_row, options=options, captured=captured | values)


def index_levels(table: Table) -> dict[str, Any]:
    """The levels of a pandas index that can stand for columns, by name."""
    index = table.index
    if index is None or (index.nlevels == 1 and index.name is None):
        return {}
    return {
        f"(level {at})" if name is None else str(name): _readable(index.get_level_values(at).array)
        for at, name in enumerate(index.names)
    }


def readable_periods(table: Table, names: Collection[str]) -> dict[str, Any]:
    """Those of the columns that hold pandas' Periods, in a type that a formula can read."""
    if not isinstance(table.source, pd.DataFrame | Mapping):
        return {}
    columns = {name: table.column(name) for name in names if name in table}
    return {name: new for name, old in columns.items() if (new := _readable(old)) is not old}


def with_columns(table: Table, columns: dict[str, Any]) -> Table:
    source = table.source
    if isinstance(source, pd.DataFrame):
        return open_table(source.assign(**columns), keep=False)
    return open_table({name: table.column(name) for name in table.names} | columns, keep=False)


def _readable(column: Any) -> Any:
    """Years become numbers, and other Periods a factor with a level for each, so gaps show."""
    if isinstance(column, pd.Period):
        return _readable([column])[0]
    if not pd.api.types.is_list_like(column) or pd.api.types.infer_dtype(column) != "period":
        return column
    periods: Any = pd.PeriodIndex(column)
    is_known = periods.notna()
    if isinstance(periods.freq, pd.offsets.YearEnd) or not is_known.any():
        values: Any = np.where(is_known, periods.year, np.nan)
    else:
        ordinals = periods.astype("int64").to_numpy()
        first, last = ordinals[is_known].min(), ordinals[is_known].max()
        step = np.gcd.reduce(ordinals[is_known] - first, initial=periods.freq.n)
        if (last - first) // step > _MOST_PERIODS:
            raise LimitError(
                f"The index spans over {_MOST_PERIODS:,} Periods of {periods.freqstr!r}. Give them "
                "the frequency of the data, with asfreq()."
            )
        every = pd.PeriodIndex.from_ordinals(np.arange(first, last + 1, step), freq=periods.freq)
        codes = np.where(is_known, (ordinals - first) // step, -1)
        values = pd.Categorical.from_codes(codes, every.astype(str))
    return pd.Series(values, column.index) if isinstance(column, pd.Series) else values


def row_numbers(individuals: Any, name: str) -> np.ndarray:
    """As in R, without a time each individual's rows are its periods 1, 2, 3."""
    rows = pd.Series(read_object(individuals, name).data)
    return rows.groupby(rows, dropna=False).cumcount().to_numpy() + 1
