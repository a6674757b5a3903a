"""Read the arguments that the fitting functions share into a `Request`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.errors import DataError, FormulaError
from rlinreg.formula.parser import parse_expression, parse_formula
from rlinreg.formula.syntax import NULL, Formula, Name, Node
from rlinreg.frame.callers import variable_name
from rlinreg.frame.columns import read_object
from rlinreg.frame.indexing import labelled_rows
from rlinreg.frame.table import DictTable, Table, snapshot
from rlinreg.frame.values import Kind, Value
from rlinreg.model.partitions import DaskTable, open_any_table
from rlinreg.model.request import Request
from rlinreg.solver.ridge import Convention


def read_env(env: Any) -> dict[str, Any] | None:
    if env is not None and not isinstance(env, Mapping):
        raise checks.refusal("env", "a dict of names and values", env)
    return None if env is None else dict(env)


def read_formula(formula: Any, argument: str = "formula") -> Formula:
    if not isinstance(formula, str):
        raise checks.refusal(argument, 'R text in quotes, such as "y ~ x"', formula)
    return parse_formula(formula)


def formula_request(function: str, formula: Any, data: Any, env: Any, **settings: Any) -> Request:
    parsed = read_formula(formula)
    if parsed.left is None:
        raise FormulaError(f"The formula needs a response on the left, as in y {parsed.text[:40]}.")
    table, name = read_data(data)
    return Request(function, parsed, table, name, env=read_env(env), **settings)


def read_data(data: Any) -> tuple[Table, str | None]:
    if data is None:
        return DictTable({}), None
    return open_any_table(data), variable_name(data, f"<{type(data).__name__}>")


def with_row_arguments(request: Request, **given: Any) -> Request:
    """Set `subset`, `weights`, `offset` or `groups`, each from R text, an array or None."""
    if all(thing is None and getattr(request, name) is None for name, thing in given.items()):
        return request
    nodes: dict[str, Any] = {}
    captured = dict(request.captured)
    for argument, thing in given.items():
        nodes[argument] = row_argument(argument, thing, request.table, captured)
    return replace(request, captured=captured, **nodes)


def row_argument(argument: str, given: Any, table: Table, captured: dict[str, Any]) -> Node | None:
    """The expression for an argument. An array becomes a variable, which goes into `captured`."""
    if given is None:
        return None
    if isinstance(given, str):
        node = parse_expression(given)
        return None if node == NULL else node
    title = "folds" if argument == "groups" else argument
    if isinstance(table, DaskTable) or hasattr(given, "dask"):
        raise DataError(
            f"With a Dask DataFrame, {title} must be R text about its columns, such as "
            f'{title}="{"x > 0" if argument == "subset" else "w"}", and not an array.'
        )
    if not pd.api.types.is_list_like(given) or isinstance(given, Mapping):
        raise checks.refusal(
            title, "R text in quotes, or an array with a value for each row", given
        )
    key = f"({title})"
    captured[key] = _python_subset(given, table) if argument == "subset" else snapshot(given)
    return Name(title, key)


def _python_subset(given: Any, table: Table) -> Any:
    """A mask as it is, and positions or labels as R's positions, which count from 1."""
    copy = snapshot(given)
    value = read_object(copy, "subset")
    if value.kind is Kind.LOGICAL or (value.size and value.kind is Kind.MISSING):
        return copy
    if isinstance(given, pd.Index) or value.kind is Kind.TEXT:
        index = pd.RangeIndex(table.longest()) if table.index is None else table.index
        return Value(labelled_rows(index, pd.Index(list(given))) + 1.0)
    if value.kind not in (Kind.NUMBER, Kind.INTEGER, Kind.MISSING):
        raise DataError("subset must hold booleans, positions or row labels.")
    if (value.data < 0).any():
        raise DataError(
            "subset has negative positions. To leave rows out, pass a boolean mask such as "
            '~np.isin(np.arange(len(df)), rows), or R text such as "-c(6, 24)", which counts '
            "from 1."
        )
    if value.size > 2 and np.isin(value.data, (0, 1)).all():
        raise DataError("subset holds only 0 and 1. If it is a mask, convert it with astype(bool).")
    return Value(value.data + 1)


def read_na_action(given: Any) -> str:
    is_r_spelling = isinstance(given, str) and given[:3] in ("na.", "na_")
    return checks.choice(
        "na_action", given[3:] if is_r_spelling else given, ("omit", "exclude", "fail")
    )


def read_missing_action(given: Any) -> str:
    return checks.choice("missing_action", given, ("fail", "omit"))


def read_tol(given: Any) -> float:
    if checks.non_negative("tol", given) >= 1:
        raise checks.refusal("tol", "a small number, such as 1e-7", given)
    return float(given)


def read_convention(penalize_intercept: Any, standardize: Any) -> Convention:
    return Convention(
        checks.flag("penalize_intercept", penalize_intercept),
        checks.flag("standardize", standardize),
    )
