"""lme4's formula, in which a term such as (x | g) gives each level of g its own coefficients."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rlinreg.errors import FormulaError, shortened
from rlinreg.formula import syntax
from rlinreg.formula.parts import Extension
from rlinreg.formula.syntax import Call, Chain, Constant, Formula, Group, Node
from rlinreg.formula.terms import changed_terms, expand

ZERO = Constant("0", 0.0)


class Bar(NamedTuple):
    """A term with one covariance matrix. Its levels are the combinations of the `factors`."""

    effects: Node
    factors: tuple[Node, ...]

    @property
    def name(self) -> str:
        return ":".join(factor.text for factor in self.factors)

    @property
    def node(self) -> Node:
        return syntax.group(syntax.joined("|", [self.effects, syntax.joined(":", self.factors)]))


def _is_bar(node: Node) -> bool:
    return isinstance(node, Chain) and node.links[0][0] in ("|", "||")


def _separated(node: Node, bars: list[Bar]) -> Node | None:
    """What is left of a sum once its random terms have gone to `bars`."""
    if isinstance(node, Chain) and _is_bar(node):
        bars += _expanded(node)
        return None
    if isinstance(node, Group):
        inner = _separated(node.inner, bars)
        return inner and syntax.group(inner)
    if not (isinstance(node, Chain) and node.links[0][0] in ("+", "-")):
        return node
    links = [
        (sign, rest)
        for sign, part in (("+", node.first), *node.links)
        if (rest := _separated(part, bars) if sign == "+" else part)
    ]
    if not links:
        return None
    if links[0][0] == "-":
        return syntax.chain(syntax.ONE, links)
    return syntax.chain(links[0][1], links[1:])


def _expanded(bar: Chain) -> list[Bar]:
    """A term for each level of nesting and, with ||, for each effect."""
    (operator, right), *others = bar.links
    if others or syntax.DOT in syntax.walk(bar):
        raise FormulaError(
            f"In {shortened(bar.text)}, put each random term in parentheses, with one bar and no "
            "dot, as in y ~ x + (x | g) + (1 | h)."
        )
    terms, sides = expand(Formula(None, bar.first)), [bar.first]
    if terms.offsets or not (terms.intercept or terms.terms):
        raise FormulaError(f"In {shortened(bar.text)}, write 1 or predictors before the bar.")
    if operator == "||":
        slopes = [syntax.joined(":", [terms.variables[v] for v in term]) for term in terms.terms]
        sides = [syntax.ONE] * terms.intercept + [syntax.joined("+", [ZERO, s]) for s in slopes]
    return [Bar(side, factors) for side in sides for factors in _nested(right)]


def _nested(node: Node) -> list[tuple[Node, ...]]:
    """The groupings that a/b/c stands for, the finest first."""
    if isinstance(node, Group):
        return _nested(node.inner)
    if isinstance(node, Constant | Chain):
        if isinstance(node, Constant) or any(op not in ("/", ":") for op, _ in node.links):
            raise FormulaError(
                f"{shortened(node.text)} is no grouping factor. After the bar write g, a:b or a/b, "
                "and give crossed factors a term each, as in (1 | a) + (1 | b)."
            )
        found = _nested(node.first)
        for operator, right in node.links:
            if operator == "/":
                found = [inner + found[0] for inner in _nested(right)] + found
            else:
                found = [left + inner for left in found for inner in _nested(right)]
        return found
    return [(node,)]


@lru_cache(maxsize=64)
def separated(formula: Formula) -> tuple[Formula, tuple[Bar, ...]]:
    """The formula of the fixed effects, and the random terms."""
    bars: list[Bar] = []
    fixed = _separated(formula.right, bars) or syntax.ONE
    if _is_bar(formula.right) or _hidden(fixed) != fixed:
        raise FormulaError(
            "A random term stands in parentheses and is added to the rest, as in y ~ x + (x | g)."
        )
    return Formula(formula.left, fixed), tuple(dict.fromkeys(bars))


def joined(fixed: Formula, bars: Sequence[Bar]) -> Formula:
    return Formula(fixed.left, syntax.joined("+", [fixed.right, *(bar.node for bar in bars)]))


def _hidden(node: Node) -> Node:
    """With each random term as a call, which the algebra of terms takes for a variable."""
    if isinstance(node, Group) and _is_bar(node.inner):
        return Call(node.text, "(", (("", node.inner),))
    return node if isinstance(node, Call) else syntax.with_parts(node, _hidden)


def _shown(node: Node) -> Node:
    if isinstance(node, Call) and node.function == "(":
        return Group(node.text, node.arguments[0][1])
    return syntax.with_parts(node, _shown)


def _as_given(factor: Node) -> Node:
    """Whatever groups is a factor anyway, and factor() would limit and fix its levels."""
    if isinstance(factor, Call) and factor.function in ("factor", "as.factor"):
        return factor.arguments[0][1] if len(factor.arguments) == 1 else factor
    return factor


def group_key(factor: Node) -> str:
    """The name of a grouping variable among a frame's `extras`."""
    return f"| {factor.text}"


class Bars(Extension):
    """The parts are the fixed effects, and then what stands before each bar."""

    def split(self, formula: Formula) -> list[Formula]:
        fixed, bars = separated(formula)
        return [fixed, *(Formula(None, bar.effects) for bar in bars)]

    def groups(self, formula: Formula) -> dict[str, Node]:
        return {group_key(f): _as_given(f) for bar in separated(formula)[1] for f in bar.factors}

    def respelled(self, written: Formula, parts: Sequence[Formula]) -> Formula:
        fixed, bars = separated(written)
        return written if parts[0] == fixed else joined(parts[0], bars)

    def changed(self, old: Formula, change: Formula) -> Formula:
        old, change = (Formula(each.left, _hidden(each.right)) for each in (old, change))
        left, right = changed_terms(old, change).formula()
        return Formula(left, _shown(right))
