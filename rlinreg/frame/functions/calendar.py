"""Functions that make dates, timestamps and durations."""

import re

import numpy as np
import pandas as pd

from rlinreg import limits
from rlinreg.errors import listing
from rlinreg.frame import times
from rlinreg.frame.factors import strings
from rlinreg.frame.functions.registry import function
from rlinreg.frame.values import (
    CODED,
    INSTANTS,
    Excess,
    Kind,
    Misuse,
    Value,
    column_numbers,
    common_size,
    text,
    vector,
)

_DATE, _TIMESTAMP = vector([], Kind.DATE), vector([], Kind.TIMESTAMP)
_ISO, _UTC = text("ISO8601"), text("UTC")
# NumPy's unit for each period, how many of them it lasts, and one at which such a period starts.
_PERIODS = {
    "sec": ("s", 1, 0),
    "min": ("m", 1, 0),
    "hour": ("h", 1, 0),
    "day": ("D", 1, 0),
    "week": ("D", 7, 4),  # 5 January 1970 was a Monday.
    "month": ("M", 1, 0),
    "quarter": ("M", 3, 0),
    "year": ("Y", 1, 0),
}


def _word(value: Value, what: str) -> str:
    return " ".join(strings(value, what))


def unit_named(units: Value) -> str:
    matches = [unit for unit in times.SECONDS if unit.startswith(_word(units, "units"))]
    if len(matches) != 1:
        raise Misuse(f"units must be one of {listing(times.SECONDS)}")
    return matches[0]


def _zoned(tz: Value) -> Value:
    name = _word(tz, "tz")
    try:
        pd.DatetimeTZDtype(tz=name)
    except (KeyError, OSError, TypeError, ValueError):
        raise Misuse(f'there is no time zone {name!r}. Write one as in "Europe/Paris"') from None
    return vector([], Kind.ZONED)._replace(unit=name)


def _instants(x: Value, model: Value, layout: Value, origin: Value | None) -> Value:
    if x.kind in CODED:
        return times.parsed(x, model, _word(layout, "format"))
    if origin and x.kind not in INSTANTS:
        common_size([x, origin])
        return model.holding(column_numbers(x) + times.converted(origin, model).data)
    return times.converted(x.holding(column_numbers(x)), model)


@function("as.Date")
def as_date(
    x: Value, format_: Value = _ISO, *, tz: Value = _UTC, origin: Value | None = None
) -> Value:
    if x.kind is Kind.ZONED:
        x = times.read_instants(pd.Series(times.on_the_clock(times.converted(x, _zoned(tz)))))
    return times.dates(x.data) if x.kind is Kind.TIMESTAMP else _instants(x, _DATE, format_, origin)


@function("as.POSIXct")
def as_timestamp(
    x: Value, tz: Value | None = None, format_: Value = _ISO, *, origin: Value | None = None
) -> Value:
    if tz and x.kind is Kind.TIMESTAMP:
        return times.from_the_clock(times.on_the_clock(x), _zoned(tz))
    model = _zoned(tz) if tz else x if x.kind is Kind.ZONED else _TIMESTAMP
    return _instants(x, model, format_, origin)


@function("as.difftime")
def as_duration(tim: Value, *, units: Value) -> Value:
    model = times.duration(np.empty(0), unit_named(units))
    return times.converted(tim.holding(column_numbers(tim)), model)


@function("difftime")
def difftime(time1: Value, time2: Value, *, units: Value | None = None) -> Value:
    common_size([time1, time2])
    if any(time.kind not in (*INSTANTS, *CODED, Kind.MISSING) for time in (time1, time2)):
        raise Misuse("it needs dates or timestamps")
    if time1.kind not in INSTANTS and time2.kind not in INSTANTS:
        time1 = times.converted(time1, _TIMESTAMP)
    gap = times.difference(time1, time2)
    return as_duration(gap, units=units) if units else gap


def period_edges(span: Value, period: Value) -> Value:
    """The bounds of the periods, such as "month" or "2 weeks", that cover two instants."""
    found = re.fullmatch(r"(?:([1-9]\d{0,3}) )?([a-z]+?)s?", _word(period, "breaks"))
    if not found or found[2] not in _PERIODS:
        raise Misuse(f"breaks must be dates, a count, or a period: {listing(_PERIODS, 8)}")
    unit, length, start = _PERIODS[found[2]]
    first, last = times.on_the_clock(span).to_numpy().astype(f"M8[{unit}]").astype(int).tolist()
    step = length * int(found[1] or 1)
    starts = range(first - (first - start) % length, last + step + 1, step)
    if len(starts) > limits.LEVELS + 1:
        raise Excess(f"there are more periods than the limit of {limits.LEVELS:,}")
    clock = pd.DatetimeIndex(np.array(starts).astype(f"M8[{unit}]").astype("M8[s]"))
    edges = times.from_the_clock(clock, span)
    # An hour that the clocks skip starts no period.
    return edges.holding(np.unique(edges.data))
