"""Parse R text into a syntax tree, by precedence climbing. Nothing is ever executed."""

import math
from functools import lru_cache

from rlinreg import limits
from rlinreg.display.numbers import format_number
from rlinreg.errors import FormulaError, LimitError, shortened
from rlinreg.formula import syntax
from rlinreg.formula.syntax import Call, Constant, Formula, Name, Node
from rlinreg.formula.tokens import Token, syntax_error, tokenize, unquoted

OR, AND, NOT, COMPARISON, SUM, PRODUCT, SPECIAL, RANGE, SIGN, POWER = range(1, 11)
_BINARY = {
    **dict.fromkeys(["|", "||"], OR),
    **dict.fromkeys(["&", "&&"], AND),
    **dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], COMPARISON),
    **dict.fromkeys(["+", "-"], SUM),
    **dict.fromkeys(["*", "/"], PRODUCT),
    **dict.fromkeys(["%%", "%/%", "%in%"], SPECIAL),
    ":": RANGE,
    "^": POWER,
}
_UNARY = {"!": NOT, "+": SIGN, "-": SIGN}
_LITERALS = {
    "TRUE": Constant("TRUE", True),
    "FALSE": Constant("FALSE", False),
    "NULL": syntax.NULL,
    "NaN": Constant("NaN", math.nan),
    "Inf": Constant("Inf", math.inf),
    **dict.fromkeys(["NA", "NA_real_", "NA_integer_", "NA_character_"], Constant("NA", math.nan)),
}
_LONGEST_CACHED = 2000
_ADVICE = {
    "=": "unexpected '='; R compares with ==",
    "~": "unexpected '~'; a formula has just one, and other R text has none",
    "and": "R writes 'and' as &",
    "or": "R writes 'or' as |",
    "in": "R writes 'in' as %in%",
}


def parse_formula(source: str) -> Formula:
    """Read `left ~ right` or `~ right`."""
    return (_cached_formula if len(source) <= _LONGEST_CACHED else _formula)(source)


def _formula(source: str) -> Formula:
    parser = _Parser(source)
    left = None if parser.next.text == "~" else parser.expression()
    if parser.next.kind == "end":
        raise parser.error("a formula needs a ~, as in 'y ~ x'")
    parser.expect("~")
    right = parser.expression()
    parser.expect("")
    return Formula(left, right)


_cached_formula = lru_cache(maxsize=256)(_formula)


def parse_expression(source: str) -> Node:
    """Read R text such as `hp < 300`."""
    parser = _Parser(source)
    node = parser.expression()
    parser.expect("")
    return node


def _number(text: str) -> Constant:
    digits = text.removesuffix("L")
    value = float(int(digits, 16)) if digits[:2] in ("0x", "0X") else float(digits)
    if text.endswith("L") and value.is_integer() and value < 2**31:
        return Constant(str(int(value)), int(value))
    return Constant(format_number(value, 15), value)


class _Parser:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = tokenize(source)[::-1]
        self.depth = 0

    @property
    def next(self) -> Token:
        return self.tokens[-1]

    def accept(self, text: str) -> bool:
        found = self.next.text == text
        if found and text:
            self.tokens.pop()
        return found

    def error(self, problem: str) -> FormulaError:
        return syntax_error(self.source, self.next.position, problem)

    def expect(self, text: str) -> None:
        if self.accept(text):
            return
        kind, found, _ = self.next
        if kind == "end":
            raise self.error(f"a closing {text} is missing")
        problem = f"unexpected {shortened(found, 30)!r}"
        if kind != "operator":
            problem += "; add an operator, or put a name that holds spaces in backticks"
        raise self.error(_ADVICE.get(found, problem))

    def nest(self) -> None:
        self.depth += 1
        if self.depth > limits.NESTING:
            nearby = self.source[max(0, self.next.position - 20) : self.next.position + 20]
            raise LimitError(
                f"The formula nests deeper than the limit of {limits.NESTING} levels, near "
                f"{nearby!r}. Compute that term as a column first."
            )

    def expression(self, weaker: int = 0) -> Node:
        """Everything that binds more tightly than the precedence `weaker`."""
        outer_depth = self.depth
        self.nest()
        node = self.operand()
        while (level := _BINARY.get(self.next.text, 0)) > weaker:
            links: list[tuple[str, Node]] = []
            while _BINARY.get(self.next.text) == level:
                if links and level == COMPARISON:
                    raise self.error("comparisons do not chain in R; write a < x & x < b")
                operator = self.tokens.pop().text
                # ^ alone groups from the right.
                links.append((operator, self.expression(SIGN if level == POWER else level)))
            node = syntax.chain(node, links)
        self.depth = outer_depth
        return node

    def operand(self) -> Node:
        if self.next.text in _UNARY:
            operator = self.tokens.pop().text
            return syntax.unary(operator, self.expression(_UNARY[operator]))
        node = self.atom()
        while self.accept("["):
            self.nest()
            node = self.element(node) if self.accept("[") else self.part(node)
        return node

    def element(self, owner: Node) -> Node:
        """What follows `[[`."""
        index = self.expression()
        self.expect("]")
        self.expect("]")
        node = syntax.call("[[", [("", owner), ("", index)])
        match owner, index:
            case Name(_, table, ""), Constant(_, str(column)):
                return syntax.member(node.text, table, column)
        return node

    def part(self, owner: Node) -> Node:
        """What follows `[`, with the column in `d[rows, ]$x`."""
        node = syntax.call("[", [("", owner), *self.arguments("]")])
        match node:
            case Call(text, _, ((_, Name(_, table, "")), (_, rows), (_, syntax.OMITTED))):
                if self.accept("$"):
                    column = self.identifier()
                    return syntax.cells(f"{text}${syntax.spelled(column)}", table, column, rows)
        return node

    def atom(self) -> Node:
        kind, text, _ = self.next
        if kind in ("name", "backticked"):
            return self.named()
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return syntax.group(inner)
        if kind == "number":
            return _number(self.tokens.pop().text)
        if kind == "string":
            value = unquoted(self.tokens.pop().text)
            return Constant(syntax.quoted(value, '"'), value)
        found = "the text ends" if kind == "end" else f"{text!r} stands"
        raise self.error(f"{found} where a name or a value should be")

    def identifier(self) -> str:
        if self.next.kind not in ("name", "backticked", "string"):
            raise self.error("a name should be here")
        kind, text, _ = self.tokens.pop()
        return text if kind == "name" else unquoted(text)

    def named(self) -> Node:
        """A literal word, a variable, a member of a variable, or a call."""
        if self.next.text in _LITERALS:
            return _LITERALS[self.tokens.pop().text]
        word = self.identifier()
        if self.accept("::"):
            word = f"{word}::{self.identifier()}"
        if self.accept("("):
            return syntax.call(word, self.arguments(")"))
        if self.accept("$"):
            member = self.identifier()
            text = f"{syntax.spelled(word)}${syntax.spelled(member)}"
            return syntax.member(text, word, member)
        return syntax.name(word)

    def arguments(self, closing: str) -> list[tuple[str, Node]]:
        arguments: list[tuple[str, Node]] = []
        if self.accept(closing):
            return arguments
        while True:
            keyword = ""
            if self.next.kind != "end" and self.tokens[-2].text == "=":
                keyword = self.identifier()
                self.expect("=")
            omitted = closing == "]" and self.next.text in (",", "]")
            arguments.append((keyword, syntax.OMITTED if omitted else self.expression()))
            if not self.accept(","):
                self.expect(closing)
                return arguments
