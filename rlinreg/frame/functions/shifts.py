"""plm's `lag`, `lead` and `diff`, which go by a panel's time index, and R's own `diff`."""

from typing import Any

import numpy as np

from rlinreg.arrays import Floats, Integers, are_whole
from rlinreg.frame.functions.registry import Function
from rlinreg.frame.learning import Learner, Stage
from rlinreg.frame.panel_index import PanelIndex
from rlinreg.frame.periods import Calendar, are_whole_numbers, differs_from_r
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
    scalar,
    vector,
)

# The keys of what a call learns. Saved files hold them.
_PERIOD, _CATEGORIES, _HOLIDAYS, UNLIKE_R = 1, 2, 3, 4
_MOST_DIFFERENCES = 100


def lag(learn: Learner, x: Value, k: Value = ONE) -> Value:
    periods = _periods(k)
    return _joined(_shifted(learn, list(learn.index), x, periods), periods)


def lead(learn: Learner, x: Value, k: Value = ONE) -> Value:
    periods = _periods(k)
    return _joined(_shifted(learn, list(learn.index), x, [-each for each in periods]), periods)


def diff(learn: Learner, x: Value, lag: Value = ONE, differences: Value = ONE) -> Value:
    """In a panel each row has one, if only NA. Elsewhere the first rows have none, as in R."""
    periods, [times, *others] = _periods(lag), _periods(differences)
    if min(periods) < 0 or others or not 1 <= times <= _MOST_DIFFERENCES:
        raise Misuse(f"lag must be 0 or more, and differences from 1 to {_MOST_DIFFERENCES}")
    if x.kind in TIMES:
        raise Misuse(f"it got {x.kind.value}. Convert them with as.numeric, to choose the unit")
    kind, index = Kind.MATRIX if x.kind is Kind.MATRIX else Kind.NUMBER, list(learn.index)
    for _ in range(times):
        if index:
            changes = [numbers(x) - each.data for each in _shifted(learn, index, x, periods)]
        else:
            changes = [_successive_changes(learn, x, periods)]
        x = _joined([Value(change, kind, x.labels) for change in changes], periods)
    return x


def _successive_changes(learn: Learner, x: Value, periods: list[int]) -> Floats:
    if learn.stage is Stage.OUTLINE and not x.size:
        raise Misuse("partitioned rows have no row before. Make a column with Dask's diff()")
    if len(periods) > 1 or not 0 < periods[0] < x.size:
        raise Misuse(f"lag must be one number, above 0 and below the {x.size:,} values")
    return numbers(x)[periods[0] :] - numbers(x)[: -periods[0]]


def _periods(given: Value) -> list[int]:
    counts = column_numbers(given)
    if not (len(counts) and are_whole(counts)):
        raise Misuse("the number of periods must be whole, as in lag(x, 2) or lag(x, 0:2)")
    return [int(count) for count in counts]


def _shifted(learn: Learner, values: list[Value], x: Value, periods: list[int]) -> list[Value]:
    if not values:
        raise Misuse(
            "the rows have no individual and time to go by. For a panel, use plm(), whose "
            "formulas have lag and lead. For one series, make a column with pandas' shift()"
        )
    individual, time = values
    if not x.size == individual.size == time.size:
        raise Misuse("it needs a value for each row of the panel")
    check_matrix_size(x.size, len(periods))
    known = np.flatnonzero(~(individual.missing() | time.missing()))
    index = PanelIndex.of(individual.take(known), time.take(known))
    shifted = []
    for earlier in _earlier(learn, index, periods):
        found = earlier >= 0
        data = np.full_like(x.data, -1 if x.kind in CODED else np.nan)
        data[known[found]] = x.data[known[earlier[found]]]
        shifted.append(x.holding(data))
    return shifted


def _earlier(learn: Learner, index: PanelIndex, periods: list[int]) -> list[Integers]:
    if not (any(periods) and index.time.size):
        return [np.arange(len(index.time.codes))] * len(periods)
    if learn.stage is Stage.PREDICTION:
        return _recalled(learn, index).earlier(index, periods)
    calendar = Calendar.of(index)
    step = calendar.period
    if calendar.counts_by_one:
        calendar = calendar._replace(period=1.0)
    earlier = calendar.earlier(index, periods)
    if calendar.counts_by_one and step > 1 and any((rows < 0).all() for rows in earlier):
        raise Misuse(
            f"no row has another at that distance, since the periods are {step:.0f} or more "
            f"apart. Count in their unit, as in lag(x, {step:.0f}), or number them 1, 2, 3"
        )
    if not are_whole_numbers(index.time.levels):
        _remember(learn, calendar, differs_from_r(index, periods, earlier))
    return earlier


def _remember(learn: Learner, calendar: Calendar, is_unlike_r: bool) -> None:
    """New rows may skip periods, so they are counted by the fitted rows' calendar."""
    facts: dict[int, Any] = {_PERIOD: vector(calendar.period), UNLIKE_R: is_unlike_r}
    if calendar.categories:
        facts[_CATEGORIES] = calendar.categories
    if calendar.holidays is not None:
        facts[_HOLIDAYS] = vector(calendar.holidays, Kind.DATE)
    learn.memory.facts.update({(learn.text, key): fact for key, fact in facts.items()})


def _recalled(learn: Learner, index: PanelIndex) -> Calendar:
    facts = {key: fact for (text, key), fact in learn.memory.facts.items() if text == learn.text}
    if _PERIOD in facts:
        holidays = facts[_HOLIDAYS].data if _HOLIDAYS in facts else None
        period = scalar(facts[_PERIOD], "the period")
        if not 0 < period < np.inf:
            raise Misuse("the saved period is not a positive number, so the file was edited")
        return Calendar(period, categories=facts.get(_CATEGORIES, ()), holidays=holidays)
    if not are_whole_numbers(index.time.levels):
        raise Misuse(
            "the fit counts time in whole numbers only. Give the new rows such periods, or fit "
            "again with a time of their type"
        )
    return Calendar()


def _joined(columns: list[Value], periods: list[int]) -> Value:
    if len(columns) == 1:
        return columns[0]
    return matrix(np.column_stack(list(map(column_numbers, columns))), list(map(str, periods)))


# Apart from the functions that every formula has, since these read a panel's index.
SHIFTS = {each.__name__: Function(each, False, False) for each in (lag, lead, diff)}
