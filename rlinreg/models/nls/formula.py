"""Divide a nonlinear formula into its parameters, and the parts that the data alone decide."""

from collections.abc import Collection, Iterator, Sequence

from rlinreg.errors import FormulaError, listing, shortened
from rlinreg.formula import syntax
from rlinreg.formula.parser import parse_expression
from rlinreg.formula.parts import Extension
from rlinreg.formula.syntax import Call, Chain, Formula, Name, Node, parts, walk
from rlinreg.frame.functions.registry import FUNCTIONS
from rlinreg.models.nls.self_start import SELF_STARTS


class Nonlinear(Extension):
    """A fit's formula is `y ~ curve | variables`. The model frame sees only the variables."""

    def split(self, formula: Formula) -> list[Formula]:
        variables = [syntax.Constant("0", 0.0), parts(formula.right)[-1]]
        return [Formula(formula.left, syntax.joined("+", variables))]

    def respelled(self, written: Formula, parts: Sequence[Formula]) -> Formula:
        return without_variables(written)

    def changed(self, old: Formula, change: Formula) -> Formula:
        left = syntax.replace_dot(change.left, old.left) if change.left and old.left else old.left
        right = old.right if change.right == syntax.DOT else change.right
        return Formula(left, syntax.replace_dot(right, old.right))


def without_variables(formula: Formula) -> Formula:
    right = formula.right
    has_bar = isinstance(right, Chain) and right.links[0][0] == "|"
    return Formula(formula.left, parts(right)[0]) if has_bar else formula


def with_variables(formula: Formula, variables: Sequence[Node]) -> Formula:
    terms = syntax.joined(
        "+", [*{term(n).text: term(n) for n in variables}.values()] or [syntax.ONE]
    )
    return Formula(formula.left, syntax.joined("|", [formula.right, terms]))


def term(node: Node) -> Node:
    """The node as a variable of an ordinary formula."""
    while isinstance(node, syntax.Group):
        node = node.inner
    return node if isinstance(node, Name | Call) else syntax.call("I", [("", node)])


def names_in(node: Node) -> list[str]:
    return list({each.name: None for each in walk(node) if isinstance(each, Name)})


def fixed_parts(node: Node, parameters: Collection[str]) -> Iterator[Node]:
    """The largest expressions that have no parameter."""
    if not any(name in parameters for name in names_in(node)):
        yield node
    elif _is_summary(node):
        raise FormulaError(f"{shortened(node.text)} summarises a parameter over the rows.")
    else:
        for part in parts(node):
            yield from fixed_parts(part, parameters)


def varies(node: Node, scalars: Collection[str]) -> bool:
    if isinstance(node, Name):
        return node.name not in scalars
    return not _is_summary(node) and any(varies(part, scalars) for part in parts(node))


def _is_summary(node: Node) -> bool:
    return (
        isinstance(node, Call) and node.function in FUNCTIONS and FUNCTIONS[node.function].summary
    )


def self_start_arguments(node: Call) -> dict[str, Node]:
    names = SELF_STARTS[node.function].arguments
    given = {key: each for key, each in node.arguments if key}
    unnamed = [each for key, each in node.arguments if not key]
    given |= dict(zip([name for name in names if name not in given], unnamed, strict=False))
    if given.keys() != set(names) or len(node.arguments) != len(names):
        raise FormulaError(f"{node.function} takes the arguments {listing(names)}.")
    return {name: given[name] for name in names}


def substituted(node: Node, meanings: dict[str, Node]) -> Node:
    """With a meaning in place of each of these texts, and self-starting curves written out."""
    if node.text in meanings:
        return meanings[node.text]
    node = syntax.with_parts(node, lambda part: substituted(part, meanings))
    if isinstance(node, Call) and node.function in SELF_STARTS:
        meaning = parse_expression(SELF_STARTS[node.function].meaning)
        return substituted(meaning, self_start_arguments(node))
    return node
