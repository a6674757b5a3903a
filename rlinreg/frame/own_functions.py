"""Call a function that the user supplied in `env=`, with NumPy arrays and Python scalars."""

import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from rlinreg.errors import FormulaError, shortened
from rlinreg.formula.syntax import Call
from rlinreg.frame.columns import read_object
from rlinreg.frame.learning import Stage
from rlinreg.frame.values import CATEGORICAL, CODED, Kind, Misuse, Value, vector

_PROBED_ROWS = 100


@dataclass(frozen=True)
class OwnFunction:
    call: Callable[..., Any]

    def __reduce__(self) -> tuple[Any, ...]:
        # pickle stores only a function's name, which a lambda lacks. cloudpickle stores its code.
        pickler = import_module("cloudpickle") if find_spec("cloudpickle") else pickle
        return _unpickled, (pickler.dumps(self.call),)


def _unpickled(function: bytes) -> OwnFunction:
    return OwnFunction(pickle.loads(function))


def call_own(
    function: OwnFunction,
    node: Call,
    values: Sequence[Value],
    per_row: Sequence[bool],
    stage: Stage,
) -> Value:
    """`per_row` tells a column of one row from a scalar."""
    if not all(value.size for value in values):
        return vector([], Kind.MISSING)

    def run(arguments: Sequence[Value]) -> Value:
        given = [
            (keyword, _array(value) if is_array else _scalar(value))
            for (keyword, _), value, is_array in zip(
                node.arguments, arguments, per_row, strict=True
            )
        ]
        try:
            result = function.call(*(v for k, v in given if not k), **{k: v for k, v in given if k})
        except Exception as error:
            raise FormulaError(
                f"Your function failed in {shortened(node.text)}: {error!r}"
            ) from error
        value = read_object(result, node.text)
        return value.holding(value.data.copy())  # The function may reuse the array that it returns.

    result = run(values)
    if stage in (Stage.PARTITION, Stage.PREDICTION):
        columns = [
            is_array and value.size == result.size
            for value, is_array in zip(values, per_row, strict=True)
        ]
        if any(columns) and _depends_on_other_rows(run, values, columns, result):
            others = "on the other new rows" if stage is Stage.PREDICTION else "on the partition"
            raise Misuse(
                f"the result for a row depends on other rows, so here it would depend {others}. "
                "Compute the column first"
            )
    return result


def _depends_on_other_rows(
    run: Callable[[Sequence[Value]], Value],
    values: Sequence[Value],
    columns: Sequence[bool],
    result: Value,
) -> bool:
    """Whether some rows get other results in reverse order, between rows of other numbers."""
    rows = np.arange(min(result.size, _PROBED_ROWS))[::-1]
    middle = slice(len(rows), 2 * len(rows))

    def surrounded(value: Value, stretch: float) -> Value:
        probe = value.take(np.tile(rows, 3))
        if value.kind not in CATEGORICAL:
            probe.data[: middle.start] *= 1 - stretch
            probe.data[middle.stop :] *= 1 + 2 * stretch
        return probe

    # A function that takes only certain numbers, such as a look-up, is tried on the real ones.
    for stretch in (0.1, 0):
        probes = [
            surrounded(value, stretch) if is_column else value
            for value, is_column in zip(values, columns, strict=True)
        ]
        with suppress(FormulaError):
            return not _same(run(probes).take(middle), result.take(rows))
    return True


def _array(value: Value) -> np.ndarray:
    if value.kind in CODED:
        return np.array([*value.labels, None], dtype=object)[value.data]
    # Always a copy, in case the function changes its argument.
    return value.data.astype(bool if value.kind is Kind.LOGICAL and value.is_finite() else float)


def _scalar(value: Value) -> Any:
    item = _array(value)[:1].tolist()[0]
    return (
        int(item) if isinstance(item, float) and item.is_integer() and abs(item) < 2**31 else item
    )


def _same(one: Value, other: Value) -> bool:
    if one.data.shape != other.data.shape:
        return False
    if one.kind in CODED or other.kind in CODED:
        return np.array_equal(_array(one), _array(other))
    return np.allclose(one.data, other.data, rtol=1e-12, atol=0, equal_nan=True)
