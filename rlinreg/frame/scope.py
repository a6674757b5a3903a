"""Find what a name in R text refers to: a column, or a variable of the caller's."""

import datetime
import keyword
import math
import numbers
from collections import ChainMap
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.errors import DataError, FormulaError, listing, outside_frame, suggestion
from rlinreg.formula.syntax import Call, Name, Node, walk
from rlinreg.frame.columns import read_object
from rlinreg.frame.own_functions import OwnFunction
from rlinreg.frame.table import Table, open_table, read_presence, row_labels, snapshot
from rlinreg.frame.values import Value

_BUILT_IN = {"T": True, "F": False, "pi": math.pi}
_VALUE_TYPES = (
    *(numbers.Real, Decimal, np.generic, str, datetime.date, list, tuple, range, set, frozenset),
    *(np.ndarray, pd.Series, pd.DataFrame, pd.Index, pd.api.extensions.ExtensionArray),
)


def _is_value(thing: Any) -> bool:
    return isinstance(thing, _VALUE_TYPES) or (hasattr(thing, "to_pandas") and not callable(thing))


def _spellings(name: str) -> list[str]:
    """The name, and what the porting rules make of it in Python."""
    return [name, f"{name}_" if keyword.iskeyword(name) else name.replace(".", "_")]


def function_key(function: str) -> str:
    return f"{function}()"


def capture(
    nodes: Iterable[Node], table: Table, env: Mapping[str, Any] | None, earlier: Mapping[str, Any]
) -> dict[str, Any]:
    """Copy what the nodes name and the table lacks, unless it was captured `earlier`.

    Values come from `env` or, without one, from the caller's variables. Functions come only from
    `env`, so that formula text can run nothing that the user did not offer.
    """
    captured: dict[str, Any] = {}
    for node in nodes:
        if isinstance(node, Call):
            key = function_key(node.function)
            if key in earlier:
                captured[key] = earlier[key]
            elif env and callable(function := env.get(node.function)):
                captured[key] = OwnFunction(function)
        elif isinstance(node, Name) and node.name not in table and node.name not in captured:
            found = earlier[node.name] if node.name in earlier else snapshot(_look_up(node, env))
            if found is not None:
                captured[node.name] = found
    return captured


def _look_up(node: Name, env: Mapping[str, Any] | None) -> Any:
    if env is None:
        env = _callers_variables()
    candidates = [env.get(each) for each in _spellings(node.owner or node.name)]
    if node.owner:
        owners = [each for each in candidates if isinstance(each, Mapping) or _is_value(each)]
        candidates = [_member(owner, node) for owner in owners[:1]]
    return next(filter(_is_value, candidates), _BUILT_IN.get(node.name))


def _callers_variables() -> Mapping[str, Any]:
    """What the calling line can see.

    A name in quotes makes no closure, so a comprehension or an inner function does not hold the
    variables of the function around it. They are taken from that function's own frame.
    """
    frame, _ = outside_frame()
    enclosing, outer = [frame], frame.f_back
    while outer:
        if any(constant is enclosing[-1].f_code for constant in outer.f_code.co_consts):
            enclosing.append(outer)
        outer = outer.f_back
    return ChainMap(*(each.f_locals for each in enclosing), frame.f_globals)


def _member(owner: Any, node: Name) -> Any:
    columns = open_table(owner, node.owner, keep=False)
    if node.member not in columns:
        advice = suggestion(node.member, columns.names)
        raise FormulaError(f"{node.owner} has no column {node.member!r}.{advice}")
    return columns.column(node.member)


class Scope:
    """The columns and the captured variables that R text can see."""

    def __init__(self, table: Table, captured: Mapping[str, Any], is_new: bool = False) -> None:
        self.table = table
        self.captured = captured
        self.is_new = is_new
        self.index = table.index
        self.values: dict[str, Value] = {}

    def prefetch(self, names: Collection[str]) -> None:
        columns = [name for name in names if name in self.table and name not in self.captured]
        self.values.update(self.table.read_numeric(columns))

    def function(self, name: str) -> OwnFunction | None:
        return self.captured.get(function_key(name))

    def reads_columns(self, node: Node) -> bool:
        return any(isinstance(each, Name) and each.name not in self.captured for each in walk(node))

    def value(self, node: Name) -> Value:
        value = self.values.get(node.name)
        if value is None:
            value = self.values[node.name] = read_object(self._find(node), node.text)
        return value

    def presence(self, node: Name) -> Value:
        """A value that is missing where the variable is, for one that no term uses."""
        return self.values.get(node.name) or read_presence(self._find(node), node.text)

    def _find(self, node: Name) -> Any:
        if node.name in self.captured:
            return self._aligned(self.captured[node.name], node.text)
        # At prediction time, `cars$speed` is the new data's `speed`.
        for name in (node.name, node.member) if self.is_new else (node.name,):
            if name not in self.table:
                continue
            column = self.table.column(name)
            if self.is_new and not pd.api.types.is_list_like(column):
                # As in R's data.frame(wt = c(2, 3), hp = 100).
                return [column] * self.table.longest()
            return self._aligned(column, node.text)
        raise self._unknown(node)

    def _aligned(self, thing: Any, name: str) -> Any:
        """A Series with a value for each row, put in the rows' order."""
        if row_labels(thing) is None:
            return thing
        if self.index is None:
            self.index = thing.index
        # One of another length is a list of knots, levels or positions, or is refused later.
        if len(thing) != len(self.index) or thing.index.equals(self.index):
            return thing
        if thing.index.is_unique and self.index.is_unique:
            order = thing.index.get_indexer(self.index)
            if (order >= 0).all():
                return thing.iloc[order]
        raise DataError(
            f"The index of {name} ({listing(thing.index, 3)}) does not match that of the data "
            f"({listing(self.index, 3)}). Give them one index, or pass .to_numpy() to pair the "
            "rows by position."
        )

    def _unknown(self, node: Name) -> DataError | FormulaError:
        names = self.table.names
        advice = suggestion(node.name, names)
        if self.index is not None and node.name in self.index.names:
            advice = " It is the index: call reset_index() to make it a column."
        elif node.name in ("True", "False"):
            advice = f" R writes it {node.name.upper()}."
        elif not advice and names:
            advice = f" The columns are {listing(names, 12)}."
        if self.is_new:
            return DataError(f"newdata has no column {node.member!r}, which the fit uses.{advice}")
        if not names:
            advice = " R writes a table's column as table$column." if "." in node.name else ""
            return FormulaError(
                f"There is no variable {node.name!r} that holds data. Pass the table as data=, "
                f"or the variable in env=.{advice}"
            )
        return FormulaError(f"{node.name!r} is not a column of the data, nor a variable.{advice}")
