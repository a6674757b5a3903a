"""The syntax tree of R text. Every node carries its `text` as R would deparse it."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

RESERVED = frozenset(
    {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}
    | {"TRUE", "FALSE", "NULL", "NA", "Inf", "NaN", "NA_real_", "NA_integer_", "NA_character_"}
)
NAME_PATTERN = r"(?:[^\W\d_]|\.(?!\d))(?:[\w.]|[\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e])*"
_PLAIN_NAME = re.compile(NAME_PATTERN)
_UNSPACED = frozenset({"/", "^", ":", "%%", "%/%"})
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}


class Name(NamedTuple):
    """A variable. For `cars$speed`, `name` is the whole of that and `owner` is `cars`."""

    text: str
    name: str
    owner: str = ""

    @property
    def member(self) -> str:
        return self.name.removeprefix(f"{self.owner}$")


class Constant(NamedTuple):
    """A literal. None is NULL; NA is NaN with the text `NA`."""

    text: str
    value: bool | int | float | str | None


class Group(NamedTuple):
    text: str
    inner: "Node"


class Unary(NamedTuple):
    text: str
    operator: str
    operand: "Node"


class Chain(NamedTuple):
    """Operators of one precedence, applied from the left.

    A flat chain keeps a sum of thousands of terms one level deep.
    """

    text: str
    first: "Node"
    links: tuple[tuple[str, "Node"], ...]


class Call(NamedTuple):
    """A call with (keyword, value) arguments. Indexing is a call of `[` or `[[`."""

    text: str
    function: str
    arguments: tuple[tuple[str, "Node"], ...]

    @property
    def bare_function(self) -> str:
        """The function without a package's prefix, such as `splines::`."""
        return self.function.rpartition("::")[2]


Node = Name | Constant | Group | Unary | Chain | Call


class Formula(NamedTuple):
    left: Node | None
    right: Node

    @property
    def text(self) -> str:
        return f"{self.left.text} ~ {self.right.text}" if self.left else f"~{self.right.text}"


def quoted(text: str, quote: str) -> str:
    return quote + text.translate(str.maketrans({**_ESCAPES, quote: "\\" + quote})) + quote


def spelled(identifier: str) -> str:
    """A name as R writes it: in backticks unless it is syntactic."""
    plain = _PLAIN_NAME.fullmatch(identifier) and identifier not in RESERVED
    return identifier if plain else quoted(identifier, "`")


def name(identifier: str) -> Name:
    return Name(spelled(identifier), identifier)


def member(text: str, owner: str, column: str) -> Name:
    """A table's column, however `text` spells it."""
    return Name(text, f"{owner}${column}", owner)


def cells(text: str, owner: str, column: str, rows: Node) -> Node:
    """Some rows of a table's column, however `text` spells them."""
    if rows == OMITTED:
        return member(text, owner, column)
    whole = member(f"{spelled(owner)}${spelled(column)}", owner, column)
    return Call(text, "[", (("", whole), ("", rows)))


def group(inner: Node) -> Group:
    return Group(f"({inner.text})", inner)


def operand(node: Node) -> Node:
    """The node, in parentheses if an operator beside it could change its meaning."""
    return group(node) if isinstance(node, Chain | Unary) else node


def unary(operator: str, target: Node) -> Unary:
    return Unary(operator + target.text, operator, target)


def chain(first: Node, links: Sequence[tuple[str, Node]]) -> Node:
    if not links:
        return first
    rest = (op + node.text if op in _UNSPACED else f" {op} {node.text}" for op, node in links)
    return Chain(first.text + "".join(rest), first, tuple(links))


def joined(operator: str, nodes: Sequence[Node]) -> Node:
    return chain(nodes[0], [(operator, node) for node in nodes[1:]])


def call(function: str, arguments: Sequence[tuple[str, Node]]) -> Call:
    texts = [f"{spelled(key)} = {node.text}" if key else node.text for key, node in arguments]
    if function in ("[", "[["):
        text = texts[0] + function + ", ".join(texts[1:]) + "]" * len(function)
        return Call(text, function, tuple(arguments))
    return Call(f"{function}({', '.join(texts)})", function, tuple(arguments))


DOT = name(".")
ONE = Constant("1", 1.0)
NULL = Constant("NULL", None)
OMITTED = Constant("", None)


def parts(node: Node) -> list[Node]:
    """The nodes just below this one."""
    match node:
        case Group(_, inner) | Unary(_, _, inner):
            return [inner]
        case Chain(_, first, links):
            return [first, *(right for _, right in links)]
        case Call(_, _, arguments):
            return [argument for _, argument in arguments]
    return []


def walk(node: Node) -> Iterator[Node]:
    """The node and everything below it, from left to right."""
    yield node
    if not isinstance(node, Name):
        for part in parts(node):
            yield from walk(part)


def with_parts(node: Node, change: Callable[[Node], Node]) -> Node:
    """The node with the same text, and each of the nodes just below it changed."""
    match node:
        case Group(text, inner):
            return Group(text, change(inner))
        case Unary(text, operator, target):
            return Unary(text, operator, change(target))
        case Chain(text, first, links):
            return Chain(text, change(first), tuple((op, change(part)) for op, part in links))
        case Call(text, function, arguments):
            return Call(text, function, tuple((key, change(part)) for key, part in arguments))
    return node


def replace_dot(node: Node, meaning: Node) -> Node:
    """The tree with `meaning` in place of every `.`."""

    def beside(operator: str, part: Node) -> Node:
        if part != DOT:
            return replace_dot(part, meaning)
        is_sum = isinstance(meaning, Chain) and all(op == "+" for op, _ in meaning.links)
        return meaning if is_sum and operator == "+" else operand(meaning)

    match node:
        case Group(_, inner):
            return group(replace_dot(inner, meaning))
        case Unary(_, operator, target):
            return unary(operator, beside(operator, target))
        case Chain(_, first, links):
            return chain(beside(links[0][0], first), [(op, beside(op, n)) for op, n in links])
        case Call(_, function, arguments) if DOT in walk(node):
            return call(function, [(key, replace_dot(n, meaning)) for key, n in arguments])
    return meaning if node == DOT else node
