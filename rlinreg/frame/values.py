"""R's values: what a column becomes, and what an expression evaluates to."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rlinreg import limits
from rlinreg.arrays import Floats, Integers, Mask
from rlinreg.errors import listing
from rlinreg.frame.contrasts import Contrast


class Kind(Enum):
    NUMBER = "numbers"
    INTEGER = "integers"
    LOGICAL = "logical values"
    DATE = "dates"
    TIMESTAMP = "timestamps"
    ZONED = "timestamps with a time zone"
    DURATION = "durations"
    TEXT = "text"
    FACTOR = "a factor"
    ORDERED = "an ordered factor"
    MATRIX = "a matrix"
    # Nothing but missing values, which can stand for any other kind.
    MISSING = "only missing values"


FACTORS = (Kind.FACTOR, Kind.ORDERED)
CODED = (Kind.TEXT, *FACTORS)
CATEGORICAL = (*CODED, Kind.LOGICAL)
INSTANTS = (Kind.DATE, Kind.TIMESTAMP, Kind.ZONED)
TIMES = (*INSTANTS, Kind.DURATION)
# as.numeric alone would give a factor's codes.
TO_NUMBERS = (
    'Compare it with a level, as in I(x == "yes"), to get 0 and 1. If its labels are numbers, '
    "write as.numeric(as.character(x))"
)


class Misuse(Exception):
    """A fault in one call or operator. The evaluator adds where it is, for the user."""


class Excess(Misuse):
    """A call or operator that would pass a limit of size."""


class Value(NamedTuple):
    """A vector or a matrix. A scalar is a vector of one.

    Text and factors hold codes into `labels`, with -1 for NA. All else holds float64, with NaN
    for NA, and a matrix has its column names in `labels`. `keys` holds what a factor's levels
    were sorted by. `unit` is what the numbers alone do not tell: a timestamp's zone, a duration's
    unit, the type of a column of narrow floats, or which columns of a matrix are times.
    """

    data: NDArray[Any]
    kind: Kind = Kind.NUMBER
    labels: tuple[str, ...] = ()
    keys: tuple[Any, ...] = ()
    contrast: Contrast | None = None
    unit: str = ""

    @property
    def size(self) -> int:
        return len(self.data)

    def holding(self, data: NDArray[Any]) -> "Value":
        """Other data of the same type, with the same labels and unit."""
        return Value(data, self.kind, self.labels, self.keys, self.contrast, self.unit)

    def take(self, rows: Integers | Mask | slice) -> "Value":
        return self.holding(self.data[rows])

    def missing(self) -> Mask:
        if self.kind in CODED:
            return self.data < 0
        absent = np.isnan(self.data)
        return absent.any(axis=1) if absent.ndim > 1 else absent

    def is_finite(self) -> bool:
        """Whether nothing is missing or infinite."""
        finite = self.data >= 0 if self.kind in CODED else np.isfinite(self.data)
        return np.count_nonzero(finite) == finite.size


def vector(data: ArrayLike, kind: Kind = Kind.NUMBER) -> Value:
    return Value(np.array(data, dtype=float, ndmin=1), kind)


def logical(truth: Mask, missing: Mask | None = None) -> Value:
    data = truth.astype(float)
    if missing is not None:
        data[missing] = np.nan
    return Value(data, Kind.LOGICAL)


def text(string: str) -> Value:
    return Value(np.zeros(1, dtype=np.intp), Kind.TEXT, (string,))


def matrix(data: Floats, labels: Sequence[str] = ()) -> Value:
    return Value(data, Kind.MATRIX, tuple(labels))


def numbers(value: Value) -> Floats:
    """The numbers in a vector or matrix. As in R, TRUE is 1."""
    if value.kind in CODED:
        raise Misuse(
            f"it needs numbers but got {value.kind.value} ({listing(value.labels, 4)}). "
            + TO_NUMBERS
        )
    return value.data


def column_numbers(value: Value) -> Floats:
    """The numbers in a vector, or in a matrix of one column such as `scale(x)`."""
    data = numbers(value)
    if data.ndim > 1 and data.shape[1] != 1:
        raise Misuse(f"it needs one column but got {data.shape[1]}")
    return data.reshape(-1)


def scalar(value: Value, what: str) -> float:
    if value.kind in CODED or value.data.size != 1 or not value.is_finite():
        raise Misuse(f"{what} must be one finite number")
    return float(value.data.item())


def whole(value: Value, what: str, lowest: int, highest: int) -> int:
    number = scalar(value, what)
    if not (number.is_integer() and lowest <= number <= highest):
        raise Misuse(f"{what} must be a whole number from {lowest:,} to the limit of {highest:,}")
    return int(number)


def flag(value: Value, what: str) -> bool:
    if value.kind in CODED or value.data.size != 1 or not value.is_finite():
        raise Misuse(f"{what} must be TRUE or FALSE")
    return bool(value.data.item())


def common_size(values: Sequence[Value]) -> int:
    """The one length of the values. Only a scalar is ever repeated."""
    sizes = list(dict.fromkeys(value.size for value in values if value.size != 1))
    if len(sizes) > 1:
        raise Misuse(
            f"the lengths differ ({sizes[0]:,} and {sizes[1]:,}), and vectors are never "
            "recycled. To test against several values, use %in%"
        )
    return sizes[0] if sizes else 1


def check_matrix_size(rows: int, columns: int) -> None:
    """Refuse a basis, such as poly's, before it is made."""
    most = 10 * limits.CELLS
    if columns > limits.LEVELS or rows * columns > most:
        raise Excess(
            f"it makes {columns:,} columns of {rows:,} rows, and the limit is {limits.LEVELS:,} "
            f"columns and {most:,} numbers. Ask for fewer columns"
        )


NA = vector(np.nan, Kind.MISSING)
TRUE = vector(1, Kind.LOGICAL)
FALSE = vector(0, Kind.LOGICAL)
ONE = vector(1)
ZERO = vector(0)
