"""Find what a name in R text refers to: a column, or a variable of the caller's."""

import datetime
import keyword
import math
import numbers
from collections.abc import Collection, Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.errors import DataError, FormulaError, listing, suggestion
from rlinreg.formula.syntax import Call, Chain, Group, Name, Node, Unary, parts, walk
from rlinreg.frame.callers import callers_variable
from rlinreg.frame.columns import read_object
from rlinreg.frame.own_functions import OwnFunction
from rlinreg.frame.table import Table, open_table, read_presence, row_labels, snapshot
from rlinreg.frame.values import CODED, Kind, Misuse, Value

# The functions of a fit that R text may call, and the member that each is captured as.
FIT_FUNCTIONS = {
    **{name: name for name in ("predict", "rstandard", "rstudent", "hatvalues", "dffits")},
    **dict.fromkeys(["resid", "residuals"], "residuals"),
    **dict.fromkeys(["fitted", "fitted.values"], "fitted"),
    **dict.fromkeys(["coef", "coefficients"], "coef"),
    "cooks.distance": "cooks_distance",
}
_FIT_FIELDS = (
    *("residuals", "fitted.values", "linear.predictors", "weights", "prior.weights", "y"),
    "coefficients",
)
_KEEP_POSITIONS = (
    *("c", "rep", "I", "[", "head", "tail", "ifelse"),
    *("as.integer", "as.numeric", "abs", "round", "floor", "ceiling"),
)
_BUILT_IN = {"T": True, "F": False, "pi": math.pi}
_VALUE_TYPES = (
    *(numbers.Real, Decimal, np.generic, str, datetime.date, datetime.timedelta),
    *(list, tuple, range, set, frozenset),
    *(np.ndarray, pd.Series, pd.DataFrame, pd.Index, pd.api.extensions.ExtensionArray),
)


def _is_value(thing: Any) -> bool:
    return isinstance(thing, _VALUE_TYPES) or (hasattr(thing, "to_pandas") and not callable(thing))


def _python_names(name: str) -> list[str]:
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


def _candidates(name: str, env: Mapping[str, Any] | None) -> Iterator[Any]:
    return map(callers_variable if env is None else env.get, dict.fromkeys(_python_names(name)))


def _look_up(node: Name, env: Mapping[str, Any] | None) -> Any:
    if node.owner:
        fit = _fit_named(node.owner, env)
        if fit is not None or is_fit_part(node):
            return _fit_part(fit, node)
        columns = callers_table(node.owner, env, required=True)
        return _member(columns, node) if columns else None
    return next(filter(_is_value, _candidates(node.name, env)), _BUILT_IN.get(node.name))


def callers_table(name: str, env: Mapping[str, Any] | None, required: bool = False) -> Table | None:
    """The table of that name. If one is `required`, any other value is refused."""
    for thing in _candidates(name, env):
        is_table = isinstance(thing, Mapping | pd.DataFrame) or (
            _is_value(thing) and hasattr(type(thing), "schema")
        )
        if is_table or _is_value(thing):
            return open_table(thing, name, keep=False) if is_table or required else None
    return None


def is_fit_part(node: Name) -> bool:
    """Whether it is a function of a fit, whose member is written as `predict(response)` is."""
    return (
        bool(node.owner)
        and node.member.partition("(")[0] in FIT_FUNCTIONS.values()
        and node.member.endswith(")")
    )


def _fit_named(name: str, env: Mapping[str, Any] | None) -> Any:
    return next((each for each in _candidates(name, env) if hasattr(type(each), "_r_call")), None)


def _fit_part(fit: Any, node: Name) -> pd.Series | np.ndarray:
    if fit is None:
        raise FormulaError(f"In {node.text}, there is no fit named {node.owner!r}.")
    if is_fit_part(node):
        part = fit._r_call(*node.member.removesuffix(")").split("("))
    else:
        # R completes the name of a field, as in fit$resid.
        fields = [each for each in _FIT_FIELDS if each.startswith(node.member)]
        part = getattr(fit, fields[0].replace(".", "_"), None) if fields else None
    if part is None:
        raise FormulaError(
            f"{node.text} is not a value for each row of {fit.title}. Compute it in Python first, "
            "and use that name."
        )
    if not isinstance(part, pd.Series):
        raise DataError(
            f"{node.text} is not one column in memory. Make it a column, and use that name."
        )
    # Coefficients are no rows, so their labels must not be matched with the data's.
    return part.to_numpy() if "coefficients".startswith(node.member.removesuffix("()")) else part


def _member(columns: Table, node: Name) -> Any:
    if node.member not in columns:
        advice = suggestion(node.member, columns.names)
        raise FormulaError(f"{node.owner} has no column {node.member!r}.{advice}")
    column = columns.column(node.member)
    return column if _is_value(column) else None


def _position_sources(node: Node) -> Iterator[Name]:
    """The variables whose own numbers an index is made of, unlike the x of which(x > 0)."""
    match node:
        case Name():
            yield node
        case Group(_, inner) | Unary(_, "+" | "-", inner):
            yield from _position_sources(inner)
        case Chain(_, _, links) if links[0][0] in ("+", "-", "*"):
            for part in parts(node):
                yield from _position_sources(part)
        case Call(_, function, arguments) if function in _KEEP_POSITIONS:
            for _, part in arguments if function in ("c", "ifelse") else arguments[:1]:
                yield from _position_sources(part)


def _lone_positions(node: Node, leaves_out: bool = False) -> Iterator[tuple[Name, bool]]:
    """The variables that are positions as they stand, and whether a minus leaves each out."""
    match node:
        case Name():
            yield node, leaves_out
        case Group(_, inner):
            yield from _lone_positions(inner, leaves_out)
        case Unary(_, "-", inner):
            yield from _lone_positions(inner, True)
        case Call(_, "c", arguments):
            for _, part in arguments:
                yield from _lone_positions(part, leaves_out)


def is_row_sequence(node: Node) -> bool:
    """Whether it is written as 1:n is."""
    match node:
        case Group(_, inner):
            return is_row_sequence(inner)
        case Chain(_, first, [(":", _)]):
            return first.text in ("1", "1L")
    return False


class Scope:
    """The columns and the captured variables that R text can see."""

    def __init__(self, table: Table, captured: Mapping[str, Any], is_new: bool = False) -> None:
        self.table = table
        self.captured = captured
        self.is_new = is_new
        self.index = table.index
        self.values: dict[str, Value] = {}
        # The variables whose rows were put in another order, to match the index.
        self.reordered: set[str] = set()

    def prefetch(self, names: Collection[str]) -> None:
        columns = [name for name in names if name in self.table and name not in self.captured]
        self.values.update(self.table.read_quickly(columns))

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

    def check_positions(self, index: Node, count: int, singles_out: bool = False) -> None:
        """Refuse Python's positions among `count` things, since they may count from 0 or from 1.

        A plain int may pick, as a loop's counter does, but not leave out or single out a row.
        """
        for node, leaves_out in _lone_positions(index, singles_out):
            thing = self.captured.get(node.name)
            is_ambiguous = isinstance(thing, np.integer) or (leaves_out and type(thing) is int)
            # No position that counts from 0 is as high as the count.
            if is_ambiguous and thing != count:
                raise Misuse(
                    f"{node.text} is a position, which counts from 0 in Python and from 1 inside "
                    f"quotes. If it counts from 0, write ({node.text} + 1). If it counts from 1, "
                    f"write the number itself, as an f-string does with {{{node.text}}}"
                )
        for node in _position_sources(index):
            thing = self.captured.get(node.name)
            if isinstance(thing, Value) or not pd.api.types.is_list_like(thing):
                continue
            value = self.value(node)
            # Python cannot index with a float, so a lone one is just a number.
            is_number = value.kind is Kind.NUMBER and value.size == 1
            if not (is_number or value.kind in (*CODED, Kind.LOGICAL, Kind.MISSING)):
                name = node.text
                raise Misuse(
                    f"{name} holds positions, which count from 0 in Python and from 1 inside "
                    f"quotes. If they count from 0, pass subset={name} without quotes, or use the "
                    f"mask np.isin(np.arange(n), {name}), which ! turns round. If they count from "
                    "1, subtract 1 first, or write them out, as in c(6, 24)"
                )

    def _find(self, node: Name) -> Any:
        if node.name in self.captured:
            return self._aligned(self.captured[node.name], node)
        # At prediction time, `cars$speed` is the new data's `speed`.
        for name in (node.name, node.member) if self.is_new else (node.name,):
            if name not in self.table:
                continue
            column = self.table.column(name)
            if self.is_new and not pd.api.types.is_list_like(column):
                # As in R's data.frame(wt = c(2, 3), hp = 100).
                return [column] * self.table.longest()
            return self._aligned(column, node)
        if self.is_new and node.owner and node.owner in self.table:
            owner = open_table(self.table.column(node.owner), node.owner, keep=False)
            return self._aligned(_member(owner, node), node)
        raise self._unknown(node)

    def _aligned(self, thing: Any, node: Name) -> Any:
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
                self.reordered.add(node.name)
                return thing.iloc[order]
        raise DataError(
            f"The index of {node.text} ({listing(thing.index, 3)}) does not match that of the data "
            f"({listing(self.index, 3)}). Give them one index, or pass .to_numpy() to pair the "
            "rows by position."
        )

    def _unknown(self, node: Name) -> DataError | FormulaError:
        if self.is_new and is_fit_part(node):
            return DataError(
                f"{node.text} has no value for a new row. Make it a column, and fit with that."
            )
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
