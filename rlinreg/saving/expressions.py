"""R expressions: as their text or, where that does not say all, as a level of their tree.

The text does not say which column `d[[name]]` was, nor a number's last digits.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from rlinreg import limits
from rlinreg.errors import RlinregError
from rlinreg.formula.parser import parse_expression
from rlinreg.formula.syntax import Call, Chain, Constant, Formula, Group, Name, Node, Unary
from rlinreg.frame.panel_index import IndexName
from rlinreg.saving.codecs import (
    TEXT,
    Codec,
    Context,
    choice,
    items,
    record,
    require,
    sequence,
    tagged,
)
from rlinreg.saving.plain import PLAIN

_DEPTH = "depth of expression"
_OPERATORS = "| || & && < <= > >= == != + - * / %% %/% %in% : ^"
_TAGS = {
    Name: "variable",
    IndexName: "index",
    Constant: "constant",
    Group: "parentheses",
    Unary: "unary",
    Chain: "operations",
    Call: "call",
}


def _write(node: Node, context: Context) -> Any:
    # Only their reprs tell 1 from TRUE, and find NaN equal to itself.
    with suppress(RlinregError):
        if repr(parse_expression(node.text)) == repr(node):
            return node.text
    return _TREE.write(node, context)


def _read(data: Any, context: Context) -> Node:
    if isinstance(data, str):
        return parse_expression(data)
    depth = context.sizes.get(_DEPTH, 0) + 1
    require(depth <= 2 * limits.NESTING, "it is nested too deeply")
    return _TREE.read(data, replace(context, sizes={_DEPTH: depth}))


EXPRESSION = Codec(_write, _read)
_LITERAL = PLAIN.where(
    lambda value: isinstance(value, int | float | str | None), "it is no literal"
)
_LINK = items(operator=choice(_OPERATORS.split()), value=EXPRESSION)
_ARGUMENTS = sequence(items(keyword=TEXT, value=EXPRESSION))
_TREE = tagged(
    lambda node: _TAGS[type(node)],
    variable=record(Name, text=TEXT, name=TEXT, owner=TEXT),
    index=record(IndexName, text=TEXT, name=TEXT),
    constant=record(Constant, text=TEXT, value=_LITERAL),
    parentheses=record(Group, text=TEXT, inner=EXPRESSION),
    unary=record(Unary, text=TEXT, operator=choice(("+", "-", "!")), operand=EXPRESSION),
    operations=record(
        Chain,
        text=TEXT,
        first=EXPRESSION,
        rest=sequence(_LINK).where(len, "it is empty").of("links"),
    ),
    call=record(Call, text=TEXT, function=TEXT, arguments=_ARGUMENTS).where(
        lambda call: call.arguments or not call.function.startswith("["), "nothing is indexed"
    ),
)
FORMULA = record(Formula, left=EXPRESSION, right=EXPRESSION)
