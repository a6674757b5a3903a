"""Find a panel's index in the call's table, and make it two of the frame's extras."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.errors import DataError, listing, suggestion
from rlinreg.fitting.call import Call
from rlinreg.formula.syntax import Node
from rlinreg.frame.columns import read_object
from rlinreg.frame.panel_index import IndexName
from rlinreg.frame.table import Table
from rlinreg.frame.values import Value
from rlinreg.rows.sources import is_partitioned

ROLES = ("individual", "time")
_COUNTED = "(time)"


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
    values: dict[str, Any] = {name: levels[name] for name in names if name not in table}
    if len(names) == 1:
        [name] = names
        individual = read_object(values[name] if values else table.column(name), name)
        names, values[_COUNTED] = (name, _COUNTED), _turns(individual)
    nodes: dict[str, Node] = {
        role: IndexName(f"{name} (the {role})", name)
        for role, name in zip(ROLES, names, strict=True)
    }
    captured = {name: thing for name, thing in call.captured.items() if name not in names}
    return replace(call, per_row=call.per_row | nodes, options=options, captured=captured | values)


def index_levels(table: Table) -> dict[str, Any]:
    """The levels of a pandas index that can stand for columns, by name."""
    index = table.index
    if index is None or (index.nlevels == 1 and index.name is None):
        return {}
    return {
        f"(level {at})" if name is None else str(name): index.get_level_values(at).array
        for at, name in enumerate(index.names)
    }


def _turns(individual: Value) -> np.ndarray:
    """As in R, without a time each individual's rows are its periods 1, 2, 3."""
    rows = pd.Series(individual.data)
    return rows.groupby(rows, dropna=False).cumcount().to_numpy() + 1
