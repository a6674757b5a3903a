"""Numbers that float64 holds in another way than their column did: float32, and huge integers."""

from collections.abc import Iterable, Mapping

import numpy as np

from rlinreg.arrays import EXACT_INTEGERS, Floats, Mask
from rlinreg.errors import DataError, shortened
from rlinreg.formula.syntax import Call, Chain, Name, Node, parts, walk
from rlinreg.frame.values import Kind, Misuse, Value

NARROW_FLOATS = ("float16", "float32")
# Huge integers that span fewer of float64's steps than this keep under five digits of their spread.
_FEWEST_STEPS = 1e5
# The operators and functions whose result can jump when an argument's last digit changes.
_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">=", "%in%"})
_DISCRETISING = frozenset(
    {"%%", "%/%"}
    | {"cut", "factor", "as.factor", "ordered", "as.ordered", "interaction", "as.character"}
    | {"floor", "ceiling", "trunc", "round", "signif", "sign", "as.integer", "as.logical"}
)


def as_written(value: Value) -> Value:
    """A narrow float as the short decimal that it stands for: 0.2, and not 0.20000000298."""
    if value.unit not in NARROW_FLOATS:
        return value
    data = value.data
    sure = np.finfo(value.unit).precision
    with np.errstate(all="ignore"):
        stored, exponent = data.astype(value.unit), np.floor(np.log10(np.abs(data)))
        for digits in (sure + 1, sure):
            places = digits - 1 - exponent
            power = 10.0 ** np.abs(places)
            short = np.where(
                places >= 0,
                np.rint(value.data * power) / power,
                np.rint(value.data / power) * power,
            )
            data = np.where(short.astype(value.unit) == stored, short, data)
    return value.holding(data)


def is_discretised(name: str, nodes: Iterable[Node]) -> bool:
    """Whether any of the nodes compares, rounds or groups something made from the variable."""

    def arguments(node: Node) -> list[Node]:
        if isinstance(node, Chain):
            operators = {operator for operator, _ in node.links}
            sides = parts(node)
            if operators <= _COMPARISONS:
                # The variable itself is compared at its own precision, which is quicker.
                return [side for side in sides if not isinstance(side, Name)]
            return sides if operators & _DISCRETISING else []
        discretises = isinstance(node, Call) and node.bare_function in _DISCRETISING
        return [node] if discretises else []

    inside = (each for node in nodes for argument in arguments(node) for each in walk(argument))
    return any(isinstance(each, Name) and each.name == name for each in inside)


def at_coarser_precision(sides: list[Floats], left: Value, right: Value) -> list[Floats]:
    """Both sides rounded as a narrow column among them was, so that it equals what it was given."""
    narrow = next((unit for unit in NARROW_FLOATS if unit in (left.unit, right.unit)), None)
    if narrow is None or Kind.INTEGER in (left.kind, right.kind):
        return sides
    rounded = [side.astype(narrow) for side in sides]
    return [np.where(np.isinf(new), old, new) for old, new in zip(sides, rounded, strict=True)]


def check_exact(integers: Floats, where: Mask | bool = True) -> None:
    """Refuse if a result rests on the last digits of integers that have lost them."""
    if (where & (np.abs(integers) >= EXACT_INTEGERS) & np.isfinite(integers)).any():
        raise Misuse(
            "integers this large (past 2^53) cannot be told apart. If they are identifiers, "
            "convert them with astype('category') or astype(str), and write them in quotes. "
            "Otherwise subtract a start from the column before the fit"
        )


def check_spread(variables: Mapping[str, Value], nodes: Iterable[Node]) -> None:
    """Refuse to fit huge integers whose differences are mostly in the digits that they lost."""
    imprecise = [
        name
        for name, value in variables.items()
        if value.kind is Kind.INTEGER and _loses_spread(value.data)
    ]
    for node in (each for root in nodes for each in walk(root)) if imprecise else ():
        if isinstance(node, Name) and node.name in imprecise:
            raise DataError(
                f"{shortened(node.text)} holds integers so large (past 2^53) and so close together "
                "that they cannot be told apart. Subtract a start from the column before the fit, "
                "or convert it with astype('category') if it holds identifiers."
            )


def _loses_spread(integers: Floats) -> bool:
    # They would all be huge, so most columns are cleared by their first value.
    if not integers.size or abs(integers.flat[0]) < EXACT_INTEGERS:
        return False
    low, high = np.fmin.reduce(integers, axis=None), np.fmax.reduce(integers, axis=None)
    return bool(abs(high) >= EXACT_INTEGERS) and (
        0 < high - low < _FEWEST_STEPS * np.spacing(abs(high))
    )
