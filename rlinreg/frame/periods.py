"""How a panel counts time, and so which row came some periods before another.

Whole numbers and ordered categories count by one. Any other time counts by the usual distance
between an individual's successive rows, of which each such distance must be about a multiple.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, Integers, are_whole
from rlinreg.errors import listing
from rlinreg.frame import times
from rlinreg.frame.panel_index import Dimension, PanelIndex
from rlinreg.frame.values import CODED, INSTANTS, TIMES, Kind, Misuse, Value

_DAY = times.SECONDS["days"]
_YEAR = 365.2425 * _DAY
# In periods. A month that ends on a business day, or a 14-week quarter, is off by less than this.
_TOLERANCE = 0.2
# The period's length is itself an estimate, whose error adds up over a gap.
_TOLERANCE_PER_PERIOD = 0.02
# With this share of gaps that everyone has, the times are an uneven schedule and not lost waves.
_MOST_GAPS = 0.4
_LONGEST_HOLIDAY = 14  # days
_DIGITS = re.compile(r"\d{1,15}")
_ISO_DATE = re.compile(r"\d{4}-\d\d(?!\d)")
_PART_OF_YEAR = re.compile(r"\D*(\d{4})\W?([HSQM])(\d\d?)", re.IGNORECASE)
_PARTS_IN_YEAR = {"H": 2, "S": 2, "Q": 4, "M": 12}
_WAYS_OUT = (
    'Give the time its unit, as in d["t"].dt.to_period("M"), or number successive waves 1, 2, 3 '
    'with d["t"].rank(method="dense")'
)


class Calendar(NamedTuple):
    """`period` is the usual distance between rows, in the unit of `places`.

    A time that `counts_by_one` has lags of that unit instead. `categories` are those of a time
    that has a declared order. Business days have `holidays`, as days since 1970.
    """

    period: float = 1.0
    counts_by_one: bool = False
    categories: tuple[str, ...] = ()
    holidays: Floats | None = None

    @classmethod
    def of(cls, index: PanelIndex) -> "Calendar":
        time = index.time
        is_whole = are_whole_numbers(time.levels)
        categories = time.levels.labels if not is_whole and has_order(time.levels) else ()
        calendar = cls(1.0, is_whole or bool(categories), categories)
        places, levels = calendar.places(time), time.levels
        if not (categories or levels.kind is Kind.DURATION or _are_dates(levels)):
            _check_not_coded(np.sort(places), time)
        if levels.kind is Kind.FACTOR and not calendar.counts_by_one:
            # Unused categories count, since they are how pandas' Periods show their frequency.
            levels = levels.holding(np.arange(len(levels.labels)))
            distances = np.diff(np.sort(positions(levels)))
        else:
            distances = _distances(index, places)[1]
        distances = distances[(distances > 0) & (distances < np.inf)]
        if not len(distances):
            return calendar
        if calendar.counts_by_one:
            return calendar._replace(period=float(distances.min()))
        # A low quantile is one period even if most rows follow a gap, or a few come early.
        typical = np.quantile(distances, 0.25, method="lower")
        period = float(distances[np.rint(distances / typical) == 1].mean())
        is_daily_or_finer = period < 1.5 * _DAY and _are_dates(levels)
        holidays = _holidays(levels, period, time) if is_daily_or_finer else None
        if holidays is not None:
            return cls(holidays=holidays)
        is_gap = np.diff(np.sort(positions(levels))) > 1.5 * period
        if is_gap.sum() >= max(2, _MOST_GAPS * len(is_gap)):
            raise Misuse(
                f"the times ({listing(time.labels, 4)}) are not evenly spaced: {is_gap.sum():,} of "
                f"the {len(is_gap):,} steps between them would be gaps. {_WAYS_OUT}"
            )
        return cls(period)

    def places(self, time: Dimension) -> Floats:
        """Where each of the time's levels lies."""
        if self.categories:
            labels = _labels(time.levels)
            found = pd.Index(self.categories).get_indexer(pd.Index(labels))
            if (found < 0).any():
                raise Misuse(
                    f"the periods ({listing(labels, 4)}) are not all among the fitted categories. "
                    "Fit with a Categorical that has the new periods too"
                )
            return found.astype(float)
        if self.holidays is None:
            return positions(time.levels)
        days = _days(time.levels).astype("M8[D]")
        holidays = self.holidays.astype(int).astype("M8[D]")
        return np.busday_count(np.datetime64(0, "D"), days, holidays=holidays).astype(float)

    def earlier(self, index: PanelIndex, lags: Sequence[int]) -> list[Integers]:
        """For each lag, the same individual's row that many periods before each row, or -1."""
        order, distances = _distances(index, self.places(index.time))
        exact = distances / self.period
        # Gaps, and the step to the next individual, need only be longer than every lag.
        periods = np.rint(np.minimum(exact, max(map(abs, lags)) + 1))
        with np.errstate(invalid="ignore"):
            allowed = _TOLERANCE + _TOLERANCE_PER_PERIOD * exact
            is_uneven = (np.abs(exact - np.rint(exact)) > allowed) | (periods == 0)
        if is_uneven.any():
            at = is_uneven.argmax()
            first, second = index.time.labels[index.time.codes[order[at : at + 2]]].tolist()
            raise Misuse(
                f"the times are not evenly spaced: from {first} to {second} is {exact[at]:.2g} "
                f"times the usual distance. {_WAYS_OUT}"
            )
        return [_rows_before(order, periods, lag) for lag in lags]


def differs_from_r(index: PanelIndex, lags: Sequence[int], earlier: Sequence[Integers]) -> bool:
    """Whether R finds other rows. It counts numbers by one, and any other time by its rank."""
    time = index.time
    places = None if time.levels.kind in INSTANTS else _numbers(time.levels)
    places = np.argsort(time.order).astype(float) if places is None else places
    order, distances = _distances(index, places)
    periods = np.minimum(distances, max(map(abs, lags)) + 1)
    pairs = zip(lags, earlier, strict=True)
    return any((_rows_before(order, periods, lag) != rows).any() for lag, rows in pairs)


def _distances(index: PanelIndex, places: Floats) -> tuple[Integers, Floats]:
    """The rows by individual and time, and how far each is from the next of its individual."""
    individuals, codes = index.individual.codes, index.time.codes
    ranks = np.argsort(np.argsort(places))
    order = np.argsort(individuals * len(places) + ranks[codes])
    return order, np.where(np.diff(individuals[order]), np.inf, np.diff(places[codes[order]]))


def _rows_before(order: Integers, periods: Floats, lag: int) -> Integers:
    elapsed = np.append(0.0, periods.cumsum())[: len(order)]
    found = np.minimum(np.searchsorted(elapsed, elapsed - lag), len(order) - 1)
    rows = np.empty_like(order)
    rows[order] = np.where(elapsed[found] == elapsed - lag, order[found], -1)
    return rows


def has_order(time: Value) -> bool:
    """Whether someone chose the categories' order.

    pandas' own is that of the alphabet, and Arrow's that of appearance, which dates overrule.
    """
    if time.kind is not Kind.FACTOR:
        return time.kind is Kind.ORDERED
    keys = pd.Index(time.keys or time.labels, dtype=object, tupleize_cols=False)
    if keys.is_monotonic_increasing:
        return False
    labels, every = list(time.labels), time.holding(np.arange(len(keys)))
    spelled = (_numbers(every), _dates(labels), _parts_of_years(labels))
    return all(each is None or (np.diff(each) >= 0).all() for each in spelled)


def are_whole_numbers(levels: Value) -> bool:
    """Labels that spell whole numbers are such numbers too."""
    numbers = None if levels.kind in TIMES else _numbers(levels)
    return numbers is not None and are_whole(numbers)


def positions(levels: Value) -> Floats:
    """Distinct times as numbers. Those of dates and durations are seconds."""
    if levels.kind in TIMES:
        return times.counted_in(levels, "secs")
    if (numbers := _numbers(levels)) is not None:
        return numbers
    labels = _labels(levels)
    for read in (_dates, _parts_of_years, _numbers_among_words):
        if (found := read(labels)) is not None and len(np.unique(found)) == len(labels):
            return found
    raise Misuse(
        f"the periods ({listing(labels, 4)}) are text that does not tell their order. Make them "
        "numbers, dates, or pd.Categorical(..., categories=[...], ordered=True)"
    )


def _labels(levels: Value) -> list[str]:
    return [levels.labels[code] for code in levels.data]


def _numbers(levels: Value) -> Floats | None:
    if levels.kind not in CODED:
        return levels.data
    numbers = pd.to_numeric(_labels(levels), errors="coerce").astype(float)
    is_distinct = len(np.unique(numbers)) == levels.size
    return numbers if is_distinct and np.isfinite(numbers).all() else None


def _dates(labels: list[str]) -> Floats | None:
    """ISO dates or months. A weekly Period is spelled as its first and last days."""
    if not all(map(_ISO_DATE.match, labels)):
        return None
    starts = [label.partition("/")[0] for label in labels]
    dates = pd.to_datetime(starts, format="ISO8601", errors="coerce", utc=True)
    return None if dates.hasnans else times.read_instants(pd.Series(dates)).data


def _parts_of_years(labels: list[str]) -> Floats | None:
    """Labels such as "2001Q3" and "2001m12"."""
    parts = [match.groups() for match in map(_PART_OF_YEAR.fullmatch, labels) if match]
    if len(parts) < len(labels):
        return None
    years = [int(year) + int(part) / _PARTS_IN_YEAR[unit.upper()] for year, unit, part in parts]
    return np.array(years) * _YEAR


def _numbers_among_words(labels: list[str]) -> Floats | None:
    """Labels such as "wave 10", or "2001/02" with one label for each year."""
    if any(re.search(r"[\s(]-\d", label) for label in labels):
        return None  # In "day -3", the dash may or may not be a sign.
    numbers = [_DIGITS.findall(label) for label in labels]
    if len({_DIGITS.sub("0", label) for label in labels}) > 1 or not all(numbers):
        return None
    firsts = np.array([each[0] for each in numbers], dtype=float)
    if len(numbers[0]) == 1:
        return firsts
    return firsts * _YEAR if all(len(each[0]) == 4 for each in numbers) else None


def _check_not_coded(numbers: Floats, time: Dimension) -> None:
    """In 201812 or 2018.4 the last digits start again each year, which looks like a gap."""
    distances = np.diff(numbers)
    if not len(distances) or distances.max() < 1.01 * distances.min():
        return
    if 0 <= numbers[0] < 10 and 90 <= numbers[-1] < 100 and distances.max() > 50:
        raise Misuse(
            f"the times ({listing(time.labels, 4)}) look like years without their century. Write "
            "them in full, or if they are no years, add 100 to them"
        )
    years, parts = np.divmod(numbers, 1)
    if parts.any():
        is_coded = np.ptp(years) > 0 and 0 < parts.min() < parts.max() - 1e-9 < 0.53
    else:
        ends = [f"{numbers[0]:.0f}", f"{numbers[-1]:.0f}"]
        starts_with_year = all(re.fullmatch(r"(18|19|20|21)\d{3,6}", end) for end in ends)
        december_to_january = (numbers[:-1] % 100 == 12) & (distances == 89)
        is_coded = starts_with_year or december_to_january.any()
    if is_coded:
        layout = "%Y%m%d" if numbers[0] > 1e7 else "%Y%m"
        raise Misuse(
            f"the times ({listing(time.labels, 4)}) look like a year followed by a month, quarter "
            "or day, so their differences do not measure time. Make them dates, as in "
            f'pd.to_datetime(d["t"].astype(str), format="{layout}"), or number successive waves '
            '1, 2, 3 with d["t"].rank(method="dense")'
        )


def _are_dates(levels: Value) -> bool:
    """Whether `positions` gives them in seconds on the calendar."""
    if levels.kind not in CODED:
        return levels.kind in INSTANTS
    return _numbers(levels) is None and len(_DIGITS.findall(levels.labels[levels.data[0]])) > 1


def _days(levels: Value) -> Integers:
    """Days since 1970, by the local clock."""
    if levels.kind in INSTANTS:
        return times.on_the_clock(levels).to_numpy().astype("M8[D]").astype(np.intp)
    return (positions(levels) // _DAY).astype(np.intp)


def _holidays(levels: Value, period: float, time: Dimension) -> Floats | None:
    """The weekdays that nobody has, if the times are business days."""
    every = np.sort(_days(levels))
    days = np.unique(every)
    if period < 0.75 * _DAY:
        overnight = np.diff(np.sort(positions(levels)))[np.diff(every) > 0]
        has_closures = len(overnight) > 0 and overnight.min() > 1.5 * period
    else:
        span = np.arange(days[0], days[-1] + 1)
        is_weekday = np.is_busday(span.astype("M8[D]"))
        if is_weekday[days - days[0]].all() and not is_weekday.all():
            absent = np.setdiff1d(span[is_weekday], days)
            after = np.searchsorted(days, absent)
            return absent[days[after] - days[after - 1] <= _LONGEST_HOLIDAY].astype(float)
        by_weekday = np.bincount(days % 7, minlength=7)
        weekends = span[~is_weekday]
        has_closures = (by_weekday.max() >= max(3, 3 * by_weekday.min())) or (
            len(weekends) >= max(2, 2 * np.isin(weekends, days).sum())
        )
    if has_closures:
        raise Misuse(
            f"the times ({listing(time.labels, 4)}) skip each night or some day of the week, "
            f"which may or may not count as a gap. {_WAYS_OUT}"
        )
    return None
