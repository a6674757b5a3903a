"""Read the arguments that the fitting functions share."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.errors import DataError
from rlinreg.formula.parser import parse_expression, parse_formula
from rlinreg.formula.syntax import NULL, Formula, Name, Node
from rlinreg.frame.callers import variable_name
from rlinreg.frame.columns import read_object
from rlinreg.frame.indexing import labelled_rows
from rlinreg.frame.table import DictTable, Table, snapshot
from rlinreg.frame.values import Kind, Value
from rlinreg.rows.sources import is_partitioned, open_any_table

NaAction = Literal["omit", "exclude", "fail", "na.omit", "na.exclude", "na.fail"]


def read_env(name: str, env: Any) -> dict[str, Any] | None:
    if env is not None and not isinstance(env, Mapping):
        raise checks.refusal(name, "a dict of names and values", env)
    return None if env is None else dict(env)


def read_formula(name: str, formula: Any) -> Formula:
    if not isinstance(formula, str):
        raise checks.refusal(name, 'R text in quotes, such as "y ~ x"', formula)
    return parse_formula(formula)


def read_data(data: Any) -> tuple[Table, str | None]:
    """The table, and what the caller calls it."""
    if data is None:
        return DictTable({}), None
    return open_any_table(data), variable_name(data, f"<{type(data).__name__}>")


def read_na_action(name: str, given: Any) -> str:
    is_r_spelling = isinstance(given, str) and given[:3] in ("na.", "na_")
    return checks.choice(name, given[3:] if is_r_spelling else given, ("fail", "omit", "exclude"))


def read_tol(name: str, given: Any) -> float:
    if checks.non_negative(name, given) >= 1:
        raise checks.refusal(name, "a small number, such as 1e-7", given)
    return float(given)


def read_per_row(name: str, given: Any, table: Table, captured: dict[str, Any]) -> Node | None:
    """The expression for an argument. An array becomes a variable, which goes into `captured`."""
    if given is None:
        return None
    if isinstance(given, str):
        node = parse_expression(given)
        return None if node == NULL else node
    if is_partitioned(table) or is_partitioned(given):
        raise DataError(
            f"With a Dask DataFrame, {name} must be R text about its columns, such as "
            f'{name}="{"x > 0" if name == "subset" else "w"}", and not an array.'
        )
    if not pd.api.types.is_list_like(given) or isinstance(given, Mapping):
        raise checks.refusal(name, "R text in quotes, or an array with a value for each row", given)
    key = f"({name})"
    captured[key] = _python_subset(given, table) if name == "subset" else snapshot(given)
    return Name(name, key)


def subset_for(table: Table, captured: dict[str, Any]) -> dict[str, Any]:
    """The captured variables, with a subset of row labels looked up in another table."""
    subset = captured.get("(subset)")
    if isinstance(subset, Value) and subset.keys:
        return captured | {"(subset)": _labelled_subset(subset.keys, table)}
    return captured


def _labelled_subset(labels: tuple[Any, ...], table: Table) -> Value:
    index = pd.RangeIndex(table.longest()) if table.index is None else table.index
    return Value(labelled_rows(index, pd.Index(list(labels))) + 1.0, keys=labels)


def _python_subset(given: Any, table: Table) -> Any:
    """A mask as it is, and positions or labels as R's positions, which count from 1."""
    copy = snapshot(given)
    value = read_object(copy, "subset")
    if value.kind is Kind.LOGICAL or (value.size and value.kind is Kind.MISSING):
        return copy
    if isinstance(given, pd.Index) or value.kind is Kind.TEXT:
        return _labelled_subset(tuple(given), table)
    if value.kind not in (Kind.NUMBER, Kind.INTEGER, Kind.MISSING):
        raise DataError("subset must hold booleans, positions or row labels.")
    if np.count_nonzero(value.data < 0):
        raise DataError(
            "subset has negative positions. To leave rows out, pass a boolean mask such as "
            '~np.isin(np.arange(len(df)), rows), or R text such as "-c(6, 24)", which counts '
            "from 1."
        )
    if value.size > 2 and not np.count_nonzero(value.data > 1) and not (value.data % 1).any():
        raise DataError("subset holds only 0 and 1. If it is a mask, convert it with astype(bool).")
    return Value(value.data + 1)
