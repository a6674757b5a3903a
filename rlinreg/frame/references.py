"""Settle which variable `get(name)`, `d[[name]]`, `d[, i]` or `resid(fit)` stands for.

Each becomes a plain variable that keeps its written text. So it is read, copied and predicted like
any other, and goes on meaning the same when a loop has moved `name` on.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rlinreg.formula import syntax
from rlinreg.formula.syntax import Call, Constant, Formula, Name, Node
from rlinreg.frame.evaluate import Evaluator, explained
from rlinreg.frame.factors import strings
from rlinreg.frame.indexing import positions
from rlinreg.frame.learning import Memory, Stage
from rlinreg.frame.scope import FIT_FUNCTIONS, Scope, callers_table, capture
from rlinreg.frame.table import DictTable, Table
from rlinreg.frame.values import CODED, Misuse

_MAY_REFER = re.compile(rf"\[|(?:get|{'|'.join(FIT_FUNCTIONS)})\(")


def resolve_formula(formula: Formula, table: Table, env: Mapping[str, Any] | None) -> Formula:
    left = formula.left and resolve(formula.left, table, env)
    return Formula(left, resolve(formula.right, table, env))


def resolve(node: Node, table: Table, env: Mapping[str, Any] | None) -> Node:
    if not _MAY_REFER.search(node.text):
        return node
    node = syntax.with_parts(node, lambda part: resolve(part, table, env))
    if not isinstance(node, Call) or (env and callable(env.get(node.function))):
        return node
    try:
        return _Resolver(table, env).call(node)
    except Misuse as misuse:
        raise explained(misuse, node.text) from None


@dataclass(frozen=True)
class _Resolver:
    table: Table
    env: Mapping[str, Any] | None

    def call(self, node: Call) -> Node:
        function = node.bare_function
        match function, syntax.parts(node):
            case "get", [name]:
                return Name(node.text, _only(self.names(name, [])))
            case "get", _:
                raise Misuse("it takes just the name of a column or a variable")
            case _, [Name(_, fit, "")] if function in FIT_FUNCTIONS:
                return syntax.member(node.text, fit, f"{FIT_FUNCTIONS[function]}()")
            case _, [Name(_, fit, ""), Constant(_, str(kind))] if (
                function in FIT_FUNCTIONS
                and node.arguments[1][0] in ("", "type")
                and kind.isalpha()
            ):
                return syntax.member(node.text, fit, f"{FIT_FUNCTIONS[function]}({kind})")
            case _ if function in FIT_FUNCTIONS:
                raise Misuse(
                    "it takes just the name of a fit, and a type. Compute anything else in Python "
                    "first, and use that name"
                )
            case "[[", [Name() as owner, index] if columns := self.columns(owner):
                return syntax.member(node.text, owner.name, _only(self.names(index, columns)))
            case "[[", _:
                raise Misuse("[[ picks one column of a table that is among your variables")
            case "[", [Name() as owner, rows, index] if index != syntax.OMITTED:
                columns = self.columns(owner)
                if columns and len(names := self.names(index, columns)) == 1:
                    return syntax.cells(node.text, owner.name, names[0], rows)
        return node

    def columns(self, owner: Name) -> list[str]:
        found = None if owner.name in self.table else callers_table(owner.name, self.env)
        return found.names if found else []

    def names(self, index: Node, columns: list[str]) -> list[str]:
        """The names that an index spells, or picks from among the columns."""
        nothing = DictTable({})
        scope = Scope(nothing, capture(syntax.walk(index), nothing, self.env, {}))
        value = Evaluator(scope, Memory(), Stage.TRAINING).value(index)
        if value.kind in CODED:
            return strings(value, "a name")
        if not columns:
            raise Misuse(f"it needs a name as text, but got {value.kind.value}")
        scope.check_positions(index, len(columns))
        return [columns[at] for at in positions(value, len(columns))]


def _only(names: list[str]) -> str:
    if len(names) != 1:
        raise Misuse(f"it needs one name but got {len(names):,}")
    return names[0]
