"""mgcv's formula, in which s() and te() are smooth terms."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from rlinreg.errors import FormulaError, listing, shortened
from rlinreg.formula import syntax
from rlinreg.formula.parts import Extension
from rlinreg.formula.syntax import Call, Chain, Constant, Formula, Group, Name, Node, Unary
from rlinreg.formula.terms import changed_terms

_LACKING = {"ti": "te()", "t2": "te()", "lo": "s()"}
_KEYWORDS = ("k", "bs", "by", "fx", "sp")


class SmoothTerm(NamedTuple):
    """Each tuple has an item for each margin of te(), or just one for s().

    A `k` of -1 is the default, and a negative `sp` is to be estimated.
    """

    call: Call
    variables: tuple[Node, ...]
    by: Node | None
    k: tuple[int, ...]
    bs: tuple[str, ...]
    fx: tuple[bool, ...]
    sp: tuple[float, ...]

    @property
    def label(self) -> str:
        return f"{self.call.bare_function}({','.join(each.text for each in self.variables)})"

    @property
    def is_tensor(self) -> bool:
        return self.call.bare_function == "te"


def _is_smooth(node: Node) -> bool:
    return isinstance(node, Call) and node.bare_function in ("s", "te", *_LACKING)


def _literals(node: Node) -> list[Any]:
    """The values of a constant or of c(), with None for anything that must be evaluated."""
    match node:
        case Constant(_, value):
            return [value]
        case Unary(_, "-", Constant(_, int() | float() as value)):
            return [-value]
        case Call(_, "c", arguments):
            return [value for _, each in arguments for value in _literals(each)]
        case Name("T" | "F" as text):
            return [text == "T"]
    return [None]


def _variable(node: Node) -> Node:
    """Within a smooth, operators are arithmetic."""
    return node if isinstance(node, Name | Call) else syntax.call("I", [("", node)])


def _read(call: Call) -> SmoothTerm:
    def refusal(fault: str) -> FormulaError:
        return FormulaError(f"In {shortened(call.text)}, {fault}.")

    def setting(key: str, default: Any, wanted: str, holds: Any) -> tuple[Any, ...]:
        values = _literals(named[key]) if key in named else [default]
        if len(values) not in (1, margins) or not all(map(holds, values)):
            each = ", or c() of one for each variable" if margins > 1 else ""
            raise refusal(f"{key} must be {wanted}{each}. Write it out, as with an f-string")
        return tuple(values * (margins // len(values)))

    function, named = call.bare_function, {key: node for key, node in call.arguments if key}
    given = [node for key, node in call.arguments if not key]
    if function in _LACKING:
        raise refusal(f"{function}() is not included. Use {_LACKING[function]}")
    if "df" in named or any(isinstance(node, Constant) for node in given):
        raise refusal(
            "degrees of freedom belong to R's gam package, and this is mgcv's gam. Write s(x) to "
            "estimate them, or s(x, k = 5, fx = TRUE) for just 4"
        )
    if strays := named.keys() - {*_KEYWORDS}:
        raise refusal(f"{listing(sorted(strays))} is not included. It takes {listing(_KEYWORDS)}")
    if not given or len({*given}) < len(given) or syntax.DOT in syntax.walk(call):
        raise refusal("name each variable of the smooth, once")
    margins = len(given) if function == "te" else 1
    bs = setting("bs", "cr" if function == "te" else "tp", "text", lambda v: isinstance(v, str))
    if others := {*bs} - {"tp", "cr"}:
        advice = " For random effects, there is lmer()" if "re" in others else ""
        fault = f'the basis {listing(sorted(others))} is not included. Use "tp" or "cr".{advice}'
        raise refusal(fault.removesuffix("."))
    if function == "s" and len(given) > (2 if bs == ("tp",) else 1):
        raise refusal('s() takes one variable, or two with bs = "tp". Use te()')
    k = setting("k", -1, "a whole number", lambda v: type(v) in (int, float) and v % 1 == 0)
    fx = setting("fx", False, "TRUE or FALSE", lambda v: isinstance(v, bool))
    sp = setting("sp", -1, "a number", lambda v: type(v) in (int, float) and v < 1e300)
    by = _variable(named["by"]) if "by" in named else None
    return SmoothTerm(call, tuple(map(_variable, given)), by, tuple(map(int, k)), bs, fx, sp)


def _without_smooths(node: Node, found: dict[str, Call], adding: bool = True) -> Node:
    """The sum with NULL, which is no term, in place of each smooth. Those go to `found`."""
    if isinstance(node, Call) and _is_smooth(node):
        found[node.text] = node
        if not adding:
            del found[node.text]
        return syntax.NULL
    if isinstance(node, Group):
        return syntax.group(_without_smooths(node.inner, found, adding))
    if isinstance(node, Chain) and node.links[0][0] in ("+", "-"):
        first = _without_smooths(node.first, found, adding)
        links = [(op, _without_smooths(n, found, adding == (op == "+"))) for op, n in node.links]
        return syntax.chain(first, links)
    if any(map(_is_smooth, syntax.walk(node))):
        raise FormulaError(
            f"In {shortened(node.text)}, a smooth can only be added to the other terms. For a "
            "curve in each group, write g + s(x, by = g)."
        )
    return node


@lru_cache(maxsize=64)
def separated(formula: Formula) -> tuple[Formula, tuple[SmoothTerm, ...]]:
    """The formula of the parametric terms, and the smooth ones."""
    found: dict[str, Call] = {}
    right = _without_smooths(formula.right, found)
    return Formula(formula.left, right), tuple(map(_read, found.values()))


class Smooths(Extension):
    """The parts are the parametric terms, and the sum of the smooths' variables."""

    def split(self, formula: Formula) -> list[Formula]:
        parametric, terms = separated(formula)
        variables = [node for term in terms for node in (*term.variables, term.by) if node]
        return [parametric, Formula(None, syntax.joined("+", [syntax.ONE, *variables]))]

    def respelled(self, written: Formula, parts: Sequence[Formula]) -> Formula:
        parametric, terms = separated(written)
        if parts[0] == parametric:
            return written
        whole = syntax.joined("+", [parts[0].right, *(term.call for term in terms)])
        return self.changed(Formula(written.left, whole), Formula(None, syntax.DOT))

    def changed(self, old: Formula, change: Formula) -> Formula:
        return changed_terms(old, change).formula()
