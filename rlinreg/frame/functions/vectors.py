"""Functions that build, choose from and bind vectors."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from rlinreg import limits
from rlinreg.arrays import Floats
from rlinreg.errors import listing
from rlinreg.frame.factors import shared_codes, strings
from rlinreg.frame.functions.conversions import as_numeric
from rlinreg.frame.functions.registry import function
from rlinreg.frame.indexing import positions
from rlinreg.frame.learning import Learner, Stage
from rlinreg.frame.operators import sequence
from rlinreg.frame.times import alike, converted, duration, unit_of
from rlinreg.frame.values import (
    CODED,
    ONE,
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
    text,
    vector,
    whole,
)

_SIX = vector(6)
_AVERAGE = text("average")
_TIES = ("average", "first", "min", "max")


@function("I", "offset")
def identity(x: Value) -> Value:
    return x


def _of_common_type(data: Floats, values: Sequence[Value]) -> Value:
    types = {(value.kind, value.unit) for value in values if value.kind is not Kind.MISSING}
    kind, unit = types.pop() if types else (Kind.MISSING, "")
    return Value(data) if types or kind is Kind.MATRIX else Value(data, kind, unit=unit)


def _check_length(length: float) -> None:
    if length > limits.SEQUENCE_LENGTH:
        raise Excess(f"the result is longer than the limit of {limits.SEQUENCE_LENGTH:,}")


@function("c", labelled=True)
def concatenate(*arguments: tuple[str, Value]) -> Value:
    values = alike([value for _, value in arguments])
    _check_length(sum(value.data.size for value in values))
    if any(value.kind in CODED for value in values):
        codes, labels = shared_codes(values)
        return Value(np.concatenate(codes), Kind.TEXT, labels)
    data = np.concatenate([[], *(value.data.ravel("F") for value in values)])
    return _of_common_type(data, values)


@function("cbind", labelled=True)
def cbind(*arguments: tuple[str, Value]) -> Value:
    if not arguments:
        raise Misuse("it needs at least one column")
    rows = common_size([value for _, value in arguments])
    columns, labels = [], list[str]()
    for label, value in arguments:
        data = numbers(value)
        columns.append(np.broadcast_to(data, (rows, *data.shape[1:])))
        labels += [label] if data.ndim == 1 else value.labels or [""] * data.shape[1]
    return matrix(np.column_stack(columns), labels if any(labels) else ())


@function("seq")
def seq(
    from_: Value | None = None,
    to: Value | None = None,
    by: Value | None = None,
    length_out: Value | None = None,
) -> Value:
    if ends := [end for end in (from_, to) if end and end.kind in TIMES]:
        model = alike(ends)[0]
        from_, to = (end and Value(converted(end, model).data) for end in (from_, to))
        by = by and Value(converted(by, duration(model.data, unit_of(model))).data)
        return model.holding(seq(from_, to, by, length_out).data)
    if from_ and not (to or by or length_out):
        from_, to = ONE, from_
    start = scalar(from_ or ONE, "from")
    if length_out is None:
        end = scalar(to or ONE, "to")
        return sequence(start, end, scalar(by, "by") if by else 1 if end >= start else -1)
    count = whole(length_out, "length.out", 1, limits.SEQUENCE_LENGTH)
    if from_ and to:
        if by:
            raise Misuse("give at most three of from, to, by and length.out")
        return Value(np.linspace(start, scalar(to, "to"), count))
    steps = np.arange(count) * scalar(by or ONE, "by")
    return Value(scalar(to, "to") - steps[::-1] if to else start + steps)


@function("rep")
def rep(x: Value, times: Value = ONE, *, each: Value = ONE) -> Value:
    counts = column_numbers(times)
    repeats = whole(each, "each", 1, limits.SEQUENCE_LENGTH)
    if not (counts >= 0).all() or times.size not in (1, x.size * repeats):
        raise Misuse("times must be one count, or a count for each element")
    _check_length(max(x.data.size, 1) * repeats * max(counts.mean() if times.size else 0, 1))
    rows = np.arange(x.size).repeat(repeats)
    whole_counts = counts.astype(np.intp)
    return x.take(np.tile(rows, whole_counts[0]) if times.size == 1 else rows.repeat(whole_counts))


@function("ifelse")
def ifelse(test: Value, yes: Value, no: Value) -> Value:
    common_size([test, yes, no])
    condition = column_numbers(test)
    unknown = np.isnan(condition)
    # R would return a factor's codes here, which is never what was meant.
    if yes.kind in CODED or no.kind in CODED:
        (chosen, other), labels = shared_codes([yes, no])
        codes = np.where(unknown, -1, np.where(condition != 0, chosen, other))
        return Value(codes, Kind.TEXT, labels)
    yes, no = alike([yes, no])
    data = np.where(condition != 0, column_numbers(yes), column_numbers(no))
    return _of_common_type(np.where(unknown, np.nan, data), [yes, no])


@function("is.na")
def is_na(x: Value) -> Value:
    if x.data.ndim > 1 and x.data.shape[1] > 1:
        raise Misuse(f"it needs one column but got {x.data.shape[1]}")
    return logical(x.missing())


@function("rank")
def rank(learn: Learner, x: Value, *, ties_method: Value = _AVERAGE) -> Value:
    """A missing value stays missing, where R would give it the highest rank."""
    if learn.stage is not Stage.TRAINING:
        raise Misuse(
            "ranks are among all the fitted rows, which new or partitioned data does not hold. "
            "Make them a column, and fit with that"
        )
    [method] = strings(ties_method, "ties.method")
    if method not in _TIES:
        raise Misuse(f"ties.method must be one of {listing(_TIES)}")
    values = as_numeric(learn, x) if x.kind in (Kind.ORDERED, *TIMES) else x
    return Value(
        pd.Series(column_numbers(values)).rank(method=cast(Any, method)).to_numpy(copy=True)
    )


@function("which")
def which(learn: Learner, x: Value) -> Value:
    _refuse_positions(learn, x)
    return Value(np.flatnonzero(column_numbers(x) == 1) + 1.0, Kind.INTEGER)


def _refuse_positions(learn: Learner, x: Value) -> None:
    if learn.stage is Stage.OUTLINE and not x.size:
        raise Misuse("rows have no positions in partitioned data. Use a condition such as x > 0")


@function("[")
def pick(learn: Learner, x: Value, i: Value | None = None, j: Value | None = None) -> Value:
    if j:
        x = _columns(x, j)
    if i is None:
        return x
    if i.kind is Kind.LOGICAL:
        if not i.is_finite():
            raise Misuse("the condition is NA for some rows. Add & !is.na(...)")
        return x.take(positions(i, x.size))
    _refuse_positions(learn, x)
    if i.kind in CODED:
        raise Misuse("text cannot pick rows. Give a position, or a column as table$column")
    return x.take(positions(i, x.size))


@function("head")
def head(learn: Learner, x: Value, n: Value = _SIX) -> Value:
    return x.take(slice(_end_length(learn, x, n)))


@function("tail")
def tail(learn: Learner, x: Value, n: Value = _SIX) -> Value:
    return x.take(slice(x.size - _end_length(learn, x, n), None))


def _end_length(learn: Learner, x: Value, n: Value) -> int:
    """How many elements to keep. A negative `n` says how many to leave."""
    _refuse_positions(learn, x)
    count = whole(n, "n", -limits.CELLS, limits.CELLS)
    return min(count, x.size) if count >= 0 else max(x.size + count, 0)


def _columns(x: Value, j: Value) -> Value:
    if x.kind is not Kind.MATRIX:
        raise Misuse("only a matrix has columns")
    if j.kind in CODED:
        names = strings(j, "a column name")
        if not set(names) <= set(x.labels):
            raise Misuse(f"the columns are {listing(x.labels) or 'not named'}")
        chosen = [x.labels.index(name) for name in names]
    else:
        chosen = positions(j, x.data.shape[1]).tolist()
    if len(chosen) == 1:
        return Value(x.data[:, chosen[0]])
    return matrix(x.data[:, chosen], [x.labels[at] for at in chosen] if x.labels else ())
