"""Expand the operators of a formula into R's list of terms."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rlinreg import limits
from rlinreg.elsewhere import MIXED_MODELS
from rlinreg.errors import FormulaError, LimitError, shortened, warn
from rlinreg.formula import syntax
from rlinreg.formula.syntax import Call, Chain, Constant, Formula, Group, Name, Node, Unary

# The texts of the variables that a term multiplies, in the order of their first appearance.
Term = tuple[str, ...]
# An ordered set of terms whose variables are not yet in order.
_TermSet = dict[frozenset[str], None]
_TERM_OPERATORS = frozenset({"+", "-", "*", "/", ":", "^", "%in%"})


@dataclass(frozen=True)
class Terms:
    """What a formula means. `variables` holds all that it mentions, even in removed terms."""

    response: Node | None
    intercept: bool
    terms: tuple[Term, ...]
    offsets: tuple[Node, ...]
    variables: dict[str, Node]

    @cached_property
    def predictors(self) -> dict[str, Node]:
        """The variables that are in some term."""
        used = {text for term in self.terms for text in term}
        return {text: node for text, node in self.variables.items() if text in used}

    def formula(self, terms: Iterable[Term] | None = None) -> Formula:
        """The plain sum of these terms, or of others over the same variables."""
        parts = [
            syntax.joined(":", [syntax.operand(self.variables[text]) for text in term])
            for term in (self.terms if terms is None else terms)
        ]
        first, *rest = [*parts, *self.offsets] or [syntax.ONE]
        links = [("+", part) for part in rest]
        if not self.intercept:
            links.append(("-", syntax.ONE))
        return Formula(self.response, syntax.chain(first, links))

    def beside(self, other: "Terms") -> "Terms":
        """With the terms and variables of another part of the formula, to make one frame."""
        terms, variables = (*self.terms, *other.terms), self.variables | other.variables
        return replace(self, terms=terms, variables=variables)


def label(term: Term) -> str:
    return ":".join(term)


def other_columns(formula: Formula, columns: Sequence[str]) -> list[Node]:
    """What `.` stands for: the columns that the left side does not use."""
    left = syntax.walk(formula.left) if formula.left else ()
    used = {node.member for node in left if isinstance(node, Name)}
    return [syntax.name(column) for column in columns if column not in used]


def expand(formula: Formula, columns: Sequence[str] | None = None) -> Terms:
    """Apply R's term algebra. `columns` are the data's, which `.` draws on."""
    terms, warnings = expand_quietly(formula, columns)
    for message in warnings:
        warn(message)
    return terms


def expand_quietly(
    formula: Formula, columns: Sequence[str] | None
) -> tuple[Terms, tuple[str, ...]]:
    """The terms, and the warnings to give each time they are used."""
    response = formula.left
    expansion = _Expansion(formula, columns)
    if response:
        expansion.variables[response.text] = response
    found = expansion.terms(formula.right, adding=True)
    variables, note = expansion.variables, expansion.warnings.append

    offsets = {
        text: node
        for text, node in variables.items()
        if isinstance(node, Call) and node.function == "offset"
    }
    for text in offsets:
        if frozenset([text]) not in found:
            note(f"As in R, {text} applies wherever it is written. To lose it, leave it out.")
    if response and found.pop(frozenset([response.text]), False) is None:
        note(f"The response {response.text} is also on the right side, and was dropped there.")

    position = {text: place for place, text in enumerate(variables)}.__getitem__
    terms = [tuple(sorted(term, key=position)) for term in found if term.isdisjoint(offsets)]
    terms.sort(key=len)
    result = Terms(response, expansion.intercept, tuple(terms), tuple(offsets.values()), variables)
    return result, tuple(expansion.warnings)


def changed_terms(old: Formula, change: Formula) -> Terms:
    """Apply a change such as `. ~ . - hp`, where each dot is that side of the old formula.

    The dot is the formula as written, since that decides whether R spells a term a:b or b:a.
    """
    left = syntax.replace_dot(change.left, old.left) if change.left and old.left else old.left
    return expand(Formula(left, syntax.replace_dot(change.right, old.right)))


def with_terms(formula: Formula, sign: str, terms: Sequence[Term], source: Terms) -> Formula:
    """The formula plus or minus some of the source's terms, as `update` would write it."""
    total = replace(source, offsets=(), intercept=True).formula(terms).right
    change = syntax.joined(sign, [syntax.DOT, syntax.group(total)])
    return changed_terms(formula, Formula(None, change)).formula()


def _bar_error(bar: Chain, is_whole_side: bool) -> FormulaError:
    text, may_be_logical = shortened(bar.text), not isinstance(bar.first, Constant)
    message = f"({text}) is a random effect of a mixed model"
    if is_whole_side and may_be_logical:
        message = (
            f"In {text}, | could mean instruments, for which there is ivreg(), or a random effect "
            "of a mixed model"
        )
    effects = ""
    if is_whole_side and may_be_logical:
        effects = (
            ' For fixed effects, as in y ~ x | id + year, write plm("y ~ x", data, index=["id", '
            '"year"], effect="twoways"), or for one set index="id". For more sets, or with '
            "instruments or a GLM, use pyfixest."
        )
    otherwise = f" For the logical or, write I({text})." if may_be_logical else ""
    return FormulaError(f"{message}; {MIXED_MODELS}.{effects}{otherwise}")


class _Expansion:
    def __init__(self, formula: Formula, columns: Sequence[str] | None) -> None:
        self.formula = formula
        self.columns = columns
        self.dot: _TermSet | None = None
        self.variables: dict[str, Node] = {}
        self.intercept = True
        self.work = 0
        self.warnings: list[str] = []

    def terms(self, node: Node, adding: bool) -> _TermSet:
        """The node's terms. `adding` is false under a minus, where 1 and 0 swap meanings."""
        match node:
            case Name(".", _, _):
                return self.all_columns()
            case Constant(_, value):
                if value not in (0, 1, None):
                    raise FormulaError(
                        f"{shortened(node.text)} is not a term. Put arithmetic inside I(), as in "
                        "I(2 * x), and an unusual column name in backticks."
                    )
                if value is not None:
                    self.intercept = bool(value) == adding
                return {}
            case Group(_, inner) | Unary(_, "+", inner):
                return self.terms(inner, adding)
            case Unary(_, "-", removed):
                self.terms(removed, not adding)
                return {}
            case Chain(_, first, links) if links[0][0] in _TERM_OPERATORS:
                found = self.terms(first, adding)
                for operator, right in links:
                    found = self.combine(found, operator, right, adding, node)
                    self.check_size(len(found), node)
                return found
            case Chain(_, _, links) if links[0][0] in ("|", "||"):
                raise _bar_error(node, is_whole_side=node is self.formula.right)
        known = self.variables.setdefault(node.text, node)
        if adding and isinstance(known, Name) and known != node:
            raise FormulaError(
                f"{shortened(node.text)} already stands for {known.name} in this model. Write the "
                "name of the variable to add, as with an f-string."
            )
        return {frozenset([node.text]): None}

    def all_columns(self) -> _TermSet:
        if self.columns is None:
            raise FormulaError("`.` stands for the other columns of the data, so it needs data=.")
        if self.dot is None:
            names = other_columns(self.formula, self.columns)
            for name in names:
                self.variables.setdefault(name.text, name)
            self.dot = {frozenset([name.text]): None for name in names}
        self.work += len(self.dot)
        self.check_size(len(self.dot), syntax.DOT)
        return self.dot.copy()

    def combine(
        self, left: _TermSet, operator: str, operand: Node, adding: bool, whole: Node
    ) -> _TermSet:
        if operator == "^":
            return self.power(left, operand, whole)
        if operator not in _TERM_OPERATORS:
            raise FormulaError(f"{operator} does not join terms. Write I({shortened(whole.text)}).")
        right = self.terms(operand, adding != (operator == "-"))
        if operator == "+":
            left.update(right)
            return left
        if operator == "-":
            for term in right:
                left.pop(term, None)
            return left
        if not left:
            text = shortened(whole.text)
            self.warnings.append(
                f"As in R, {text} adds no term to the model. For arithmetic, write I({text})."
            )
            return left
        if operator == ":":
            return self.products(left, right, whole)
        if operator == "*":
            return left | right | self.products(left, right, whole)
        if operator == "/":
            return left | self.products([frozenset().union(*left)], right, whole)
        return self.products(left, [frozenset().union(*right)], whole)

    def power(self, base: _TermSet, exponent: Node, whole: Node) -> _TermSet:
        order = exponent.value if isinstance(exponent, Constant) else None
        if not isinstance(order, int | float) or not 2 <= order < 2**31:
            text = shortened(whole.text)
            raise FormulaError(
                f"In {text}, ^ crosses terms and takes a whole number from 2 up. "
                f"For a power, write I({text})."
            )
        found = base
        for _ in range(min(int(order) - 1, len(base))):
            found = self.products(base, found, whole)
        return found

    def products(
        self, left: Collection[frozenset[str]], right: Collection[frozenset[str]], whole: Node
    ) -> _TermSet:
        longest = max(map(len, [*left, *right]), default=0)
        if longest > limits.NESTING:
            raise LimitError(
                f"{shortened(whole.text)} multiplies more than the limit of {limits.NESTING} "
                "variables in one term. Compute their product as a column first."
            )
        # Long terms cost more to multiply, so they count for more.
        self.work += len(left) * len(right) * (1 + longest // 16)
        self.check_size(0, whole)
        found: _TermSet = {}
        for one in left:
            found.update(dict.fromkeys(one | other for other in right))
            self.check_size(len(found), whole)
        return found

    def check_size(self, count: int, node: Node) -> None:
        if count > limits.TERMS or self.work > limits.TERM_PRODUCTS:
            raise LimitError(
                f"{shortened(node.text)} expands past the limit of {limits.TERMS:,} terms or "
                f"{limits.TERM_PRODUCTS:,} products of terms. Cross fewer variables, or lower "
                "the order, as in (a + b + c)^2."
            )
