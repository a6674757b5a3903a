"""Read what a picture of data shows: vectors, a table, or a formula with its data."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.classical.counts import read_factor
from rlinreg.classical.variables import columns, is_table
from rlinreg.errors import DataError, FormulaError, RlinregError
from rlinreg.fitting import arguments
from rlinreg.fitting.unfitted import BareFormula, as_column
from rlinreg.formula import syntax
from rlinreg.formula.parser import parse_expression
from rlinreg.formula.syntax import Node, walk
from rlinreg.frame.evaluate import Evaluator, explained
from rlinreg.frame.indexing import subset_rows
from rlinreg.frame.learning import Memory, Stage
from rlinreg.frame.scope import Scope, capture
from rlinreg.frame.table import DictTable, Table
from rlinreg.frame.untidy_text import check_not_numbers
from rlinreg.frame.values import CODED, TIMES, Kind, Misuse, Value, column_numbers
from rlinreg.interface.model import Model
from rlinreg.plots.canvas import check_drawable
from rlinreg.plots.colours import is_colour
from rlinreg.plots.point_style import PARAMETERS, RowSet
from rlinreg.rows.sources import is_partitioned


class Variable(NamedTuple):
    name: str
    value: Value

    def numbers(self) -> Floats:
        try:
            return column_numbers(self.value)
        except Misuse as misuse:
            raise explained(misuse, self.name) from None

    def sample(self) -> Floats:
        """For an axis of plain numbers, on which a time would show as a bare count."""
        if self.value.kind in TIMES:
            raise DataError(
                f"{self.name} holds {self.value.kind.value}. Convert them to numbers in the unit "
                "that you mean, as with .dt.year or .dt.days."
            )
        return self.numbers()

    def as_numbers(self) -> Floats:
        """As in R, a factor's levels are at 1, 2, 3..."""
        if self.value.kind not in CODED:
            return self.numbers()
        codes = self.factor().data
        return np.where(codes < 0, np.nan, codes + 1.0)

    def factor(self) -> Value:
        return read_factor(self.name, self.value)


class Plotted(NamedTuple):
    """Variables on the same rows, with missing values in place. A formula's response is first."""

    variables: list[Variable]
    rows: list[RowSet]
    style: dict[str, Any]
    has_response: bool = False


def _in_memory(*things: Any) -> None:
    if any(map(is_partitioned, things)):
        raise DataError("A picture needs the rows in memory. Call .compute() on the data.")
    if any(isinstance(each, Model) for each in things):
        raise RlinregError("This takes data, not a fit. Pass resid(fit) or fitted(fit).")


def columns_of(x: Any) -> list[tuple[str, Any]] | None:
    """The named columns of a table or a matrix, or None if it is a vector."""
    _in_memory(x)
    if isinstance(x, np.ndarray) and x.ndim == 2:
        return [(f"var {at}", column) for at, column in enumerate(x.T, 1)]
    return list(columns(x)) if is_table(x) else None


def read_vectors(named: list[tuple[str, Any]], style: dict[str, Any]) -> Plotted:
    """Series are paired by their labels."""
    _in_memory(*(vector for _, vector in named))
    table = DictTable({f"({at})": vector for at, (_, vector) in enumerate(named)})
    nodes: list[Node] = [syntax.Name(name, f"({at})") for at, (name, _) in enumerate(named)]
    variables, rows = _evaluated(nodes, Scope(table, {}), None)
    return Plotted(variables, rows, style)


def read_formula(formula: str, data: Any, subset: Any, env: Any, style: dict[str, Any]) -> Plotted:
    """As in R, `col`, `bg`, `pch` and `cex` may be about the data's columns too."""
    _in_memory(data)
    terms, table, env = BareFormula.read(formula, data, env)
    used = {text: terms.variables[text] for term in terms.terms for text in term}
    nodes = [*filter(None, [terms.response]), *used.values()]
    if not nodes or terms.offsets:
        raise FormulaError('A picture needs variables and no offset, as in "y ~ x".')
    styles = {n: parse_expression(style[n]) for n in PARAMETERS if _is_r_text(n, style, table)}
    given: dict[str, Any] = {}
    picked = arguments.read_per_row("subset", subset, table, given)
    roots = [*nodes, *styles.values(), *filter(None, [picked])]
    scope = Scope(table, capture([n for root in roots for n in walk(root)], table, env, given))
    variables, rows = _evaluated(nodes, scope, picked)
    for name, node in styles.items():
        value = Evaluator(scope, Memory(), Stage.TRAINING).value(node)
        is_groups = value.kind is Kind.TEXT and not (name == "pch" and value.size == 1)
        column = as_column(Variable(node.text, value).factor() if is_groups else value)
        is_per_row = value.size == rows[0].size
        style = style | {name: pd.Series(column, rows[0].labels) if is_per_row else column}
    return Plotted(variables, rows, style, terms.response is not None)


def _is_r_text(name: str, style: dict[str, Any], table: Table) -> bool:
    """A column's name comes before a colour's, since "g" and "y" are matplotlib's colours."""
    if not isinstance(text := style.get(name), str):
        return False
    is_literal = len(text) == 1 if name == "pch" else name != "cex" and is_colour(text)
    return text in table or not is_literal


def _evaluated(
    nodes: list[Node], scope: Scope, subset: Node | None
) -> tuple[list[Variable], list[RowSet]]:
    evaluator = Evaluator(scope, Memory(), Stage.TRAINING)
    variables = [Variable(node.text, evaluator.value(node)) for node in nodes]
    size = variables[0].value.size
    for name, value in variables:
        if value.size != size:
            raise DataError(
                f"The lengths differ: {variables[0].name} has {size:,} values and {name} has "
                f"{value.size:,}. Give one value for each row. A fit that left out rows with "
                'missing values has one for each with na_action="exclude".'
            )
        check_drawable(name, value.data)
        if value.kind is Kind.TEXT:
            check_not_numbers(name, value.labels, size)
    labels = scope.index if scope.index is not None and len(scope.index) == size else None
    if subset is None:
        return variables, [RowSet(size, labels, np.arange(size))]
    index, condition = pd.RangeIndex(size) if labels is None else labels, evaluator.value(subset)
    try:
        if condition.kind is not Kind.LOGICAL:
            scope.check_positions(subset, size)
        picks, undecided = subset_rows(condition, index, Stage.TRAINING)
    except Misuse as misuse:
        raise explained(misuse, "subset") from None
    picks = picks[~undecided]
    chosen = RowSet(len(picks), None if labels is None else labels[picks], np.arange(len(picks)))
    variables = [Variable(name, value.take(picks)) for name, value in variables]
    return variables, [RowSet(size, labels, picks), chosen]
