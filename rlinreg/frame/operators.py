"""R's arithmetic, comparison and logic, with NA."""

from collections.abc import Callable, Sequence

import numpy as np

from rlinreg import limits
from rlinreg.arrays import Floats
from rlinreg.errors import listing
from rlinreg.frame import times
from rlinreg.frame.collation import sort_key
from rlinreg.frame.factors import as_text, shared_codes
from rlinreg.frame.learning import Learner
from rlinreg.frame.precision import at_coarser_precision, check_exact
from rlinreg.frame.values import (
    CODED,
    INSTANTS,
    TIMES,
    Excess,
    Kind,
    Misuse,
    Value,
    column_numbers,
    common_size,
    logical,
    matrix,
    numbers,
    scalar,
)

_ARITHMETIC = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
}
_COMPARISONS = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def elementwise(operation: Callable[..., Floats], values: Sequence[Value]) -> Value:
    """Apply an operation to numbers of one shape. A vector goes down each column of a matrix."""
    common_size(values)
    arrays = [numbers(value) for value in values]
    matrices = [value for value in values if value.kind is Kind.MATRIX]
    if not matrices:
        return Value(operation(*arrays))
    if len({each.data.shape[1] for each in matrices}) > 1:
        raise Misuse("the matrices have different numbers of columns")
    columns = [array if array.ndim > 1 else array[:, None] for array in arrays]
    return matrix(operation(*columns), matrices[0].labels)


def unary(operator: str, value: Value) -> Value:
    if operator == "!":
        return logical(column_numbers(value) == 0, value.missing())
    result = elementwise(np.negative if operator == "-" else np.positive, [value])
    return value.holding(result.data) if value.kind in (Kind.INTEGER, Kind.DURATION) else result


def _arithmetic(operator: str, left: Value, right: Value) -> Value:
    if left.kind in TIMES or right.kind in TIMES:
        left, right, model = times.operands(operator, left, right)
        if operator == "-" and left.kind in INSTANTS and right.kind in INSTANTS:
            common_size([left, right])
            return times.difference(left, right)
        result = elementwise(_ARITHMETIC[operator], [left, right])
        return times.like(model, result) if model else result
    result = elementwise(_ARITHMETIC[operator], [left, right])
    if left.kind is Kind.INTEGER and operator in ("%%", "%/%"):
        check_exact(left.data)
    if not (left.kind is right.kind is Kind.INTEGER) or operator in ("/", "^"):
        return result
    if operator == "-":
        check_exact(left.data, result.data == 0)
    # It shows in a factor's labels: R writes the integer 100000 and the number 1e+05.
    return result._replace(kind=Kind.INTEGER)


def binary(operator: str, left: Value, right: Value, learn: Learner) -> Value:
    if operator in _ARITHMETIC:
        return _arithmetic(operator, left, right)
    if operator == ":":
        start, end = scalar(left, "each end of a range"), scalar(right, "each end of a range")
        return sequence(start, end, 1 if end >= start else -1)
    if operator == "%in%":
        return _membership(left, right, learn)
    common_size([left, right])
    if operator in _COMPARISONS:
        first, second = _comparable(left, right, operator not in ("==", "!="), learn)
        if Kind.INTEGER in (left.kind, right.kind):
            check_exact(first, first == second)
        return logical(_COMPARISONS[operator](first, second), np.isnan(first) | np.isnan(second))
    # FALSE decides an "and", and TRUE decides an "or", even beside NA.
    deciding = operator[0] == "|"
    first, second = (np.abs(np.sign(column_numbers(side))) for side in (left, right))
    decided = (first == deciding) | (second == deciding)
    return logical(decided == deciding, ~decided & np.isnan(first + second))


def sequence(start: float, end: float, step: float) -> Value:
    steps = 0.0 if start == end else (end - start) / step if step else -1.0
    if steps < 0:
        raise Misuse("the step never reaches the end")
    if steps >= limits.SEQUENCE_LENGTH:
        raise Excess(f"the sequence is longer than the limit of {limits.SEQUENCE_LENGTH:,}")
    data = start + np.arange(int(steps + 1e-10) + 1, dtype=float) * step
    whole = float(start).is_integer() and abs(step) == 1
    return Value(
        np.clip(data, min(start, end), max(start, end)), Kind.INTEGER if whole else Kind.NUMBER
    )


def _comparable(left: Value, right: Value, ordering: bool, learn: Learner) -> list[Floats]:
    """Both sides as numbers that compare as the values do."""
    sides = (left, right)
    if left.kind in TIMES or right.kind in TIMES:
        times.check_not_a_year(left, right)
        times.check_not_a_year(right, left)
        return [times.comparable(side.holding(column_numbers(side))) for side in times.alike(sides)]
    if not any(side.kind in CODED for side in sides):
        return at_coarser_precision([column_numbers(side) for side in sides], left, right)
    codes, labels = shared_codes(sides)
    ranks = _ranks(labels, sides, learn) if ordering else range(len(labels))
    return [np.array([*ranks, np.nan])[side] for side in codes]


def _ranks(labels: Sequence[str], sides: Sequence[Value], learn: Learner) -> list[int]:
    kinds = {side.kind for side in sides} - {Kind.MISSING}
    if Kind.ORDERED in kinds:
        order = list(
            learn.with_fitted_levels(next(s for s in sides if s.kind is Kind.ORDERED)).labels
        )
        others = [as_text(side).labels for side in sides if side.kind is not Kind.ORDERED]
        if unknown := [label for each in others for label in each if label not in order]:
            raise Misuse(f"{listing(unknown)} is not among the levels {listing(order)}")
    elif kinds == {Kind.TEXT}:
        order = sorted(labels, key=sort_key)
    else:
        raise Misuse(
            f"{sides[0].kind.value} and {sides[1].kind.value} have no common order. Use == or "
            "%in%, or ordered(x, levels = c(...)), or as.numeric(as.character(x)) if its labels "
            "are numbers"
        )
    rank = {label: place for place, label in enumerate(order)}
    return [rank.get(label, -1) for label in labels]


def _membership(left: Value, right: Value, learn: Learner) -> Value:
    members = learn.from_all_rows(lambda value: value, right, "List the values in c()")
    elements, table = _comparable(left, members, False, learn)
    found = np.isin(elements, table)
    if Kind.INTEGER in (left.kind, right.kind):
        check_exact(elements, found)
    return logical(found | (np.isnan(elements) & np.isnan(table).any()))
