"""plm's `lag`, `lead` and `diff`, which go by a panel's time index and not by the row."""

import numpy as np

from rlinreg.arrays import are_whole
from rlinreg.frame.functions.registry import Function
from rlinreg.frame.learning import Learner, Stage
from rlinreg.frame.panel_index import PanelIndex
from rlinreg.frame.values import (
    CODED,
    ONE,
    TIMES,
    Kind,
    Misuse,
    Value,
    check_matrix_size,
    column_numbers,
    matrix,
    numbers,
)


def lag(learn: Learner, x: Value, k: Value = ONE) -> Value:
    periods = _periods(k)
    return _joined(_shifted(learn, x, periods), periods)


def lead(learn: Learner, x: Value, k: Value = ONE) -> Value:
    periods = _periods(k)
    return _joined(_shifted(learn, x, [-each for each in periods]), periods)


def diff(learn: Learner, x: Value, lag: Value = ONE) -> Value:
    periods = _periods(lag)
    if min(periods) < 0:
        raise Misuse("lag must be 0 or more")
    changes = [numbers(x) - before.data for before in _shifted(learn, x, periods)]
    if x.kind in TIMES:
        raise Misuse(f"it got {x.kind.value}. Convert them with as.numeric, to choose the unit")
    kind = Kind.MATRIX if x.kind is Kind.MATRIX else Kind.NUMBER
    return _joined([Value(change, kind, x.labels) for change in changes], periods)


def _periods(given: Value) -> list[int]:
    counts = column_numbers(given)
    if not (len(counts) and are_whole(counts)):
        raise Misuse("the number of periods must be whole, as in lag(x, 2) or lag(x, 0:2)")
    return [int(count) for count in counts]


def _shifted(learn: Learner, x: Value, periods: list[int]) -> list[Value]:
    if not (values := list(learn.index)):
        raise Misuse(
            "the rows have no individual and time to go by. For a panel, use plm(), whose "
            "formulas have lag, lead and diff. For one series, make a column with pandas' "
            "shift() or diff()"
        )
    individual, time = values
    if not x.size == individual.size == time.size:
        raise Misuse("it needs a value for each row of the panel")
    check_matrix_size(x.size, len(periods))
    known = np.flatnonzero(~(individual.missing() | time.missing()))
    index = PanelIndex.of(individual.take(known), time.take(known))
    is_new = learn.stage is Stage.PREDICTION
    if is_new and index.time.numbers is None:
        raise Misuse("new rows may skip a period unseen, unless the periods are whole numbers")
    shifted = []
    for count in periods:
        earlier = index.earlier(count, index.time.clock)
        found = earlier >= 0
        if not (is_new or found.any()) and (step := index.time.step) > 1:
            raise Misuse(
                f"no row has another at that distance, since the periods are {step} or more "
                f"apart. Count in their unit, as in lag(x, {step}), or number them 1, 2, 3"
            )
        data = np.full_like(x.data, -1 if x.kind in CODED else np.nan)
        data[known[found]] = x.data[known[earlier[found]]]
        shifted.append(x.holding(data))
    return shifted


def _joined(columns: list[Value], periods: list[int]) -> Value:
    if len(columns) == 1:
        return columns[0]
    return matrix(np.column_stack(list(map(column_numbers, columns))), list(map(str, periods)))


# Apart from the functions that every formula has, since only a panel's can use these.
SHIFTS = {each.__name__: Function(each, False, False) for each in (lag, lead, diff)}
