"""Dates, timestamps and durations: how they are spelled, converted and combined.

A date counts days since 1970, and a timestamp seconds. One with no zone is counted as if in UTC.
A duration counts its own `unit`.
"""

import datetime
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.errors import listing
from rlinreg.frame.values import CODED, INSTANTS, TIMES, Kind, Misuse, Value

# By R's names.
SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_LATEST_SECOND = 253_402_300_800


def zone_name(zone: datetime.tzinfo) -> str:
    """The text from which pandas makes the same zone."""
    if (offset := zone.utcoffset(None)) is not None:
        return str(datetime.timezone(offset))
    return re.sub(r"^tzfile\('(.*)'\)$", r"dateutil/\1", str(zone))


def read_instants(column: pd.Series) -> Value:
    zone = column.dt.tz
    moments = (column.dt.tz_convert(None) if zone else column).to_numpy(f"M8[{column.dt.unit}]")
    seconds = (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    if zone:
        return Value(seconds, Kind.ZONED, unit=zone_name(zone))
    return Value(seconds, Kind.TIMESTAMP)


def dates(seconds: Floats) -> Value:
    return Value(np.floor(seconds / SECONDS["days"]), Kind.DATE)


def duration(data: Floats, unit: str = "secs") -> Value:
    return Value(data, Kind.DURATION, unit=unit)


def unit_of(time: Value) -> str:
    """What 1 means in the time's numbers."""
    if time.kind is Kind.DURATION:
        return time.unit
    return "days" if time.kind is Kind.DATE else "secs"


def counted_in(time: Value, unit: str) -> Floats:
    own = unit_of(time)
    return time.data if own == unit else time.data * SECONDS[own] / SECONDS[unit]


def like(model: Value, result: Value) -> Value:
    """A vector of numbers as times of the model's type, if the model is a time."""
    if model.kind in TIMES and result.data.ndim == 1:
        return model.holding(result.data)
    return result


def _moments(seconds: Floats) -> pd.DatetimeIndex:
    if (np.abs(seconds) >= _LATEST_SECOND).any():
        raise Misuse("a date is beyond the year 9999. Use as.numeric() on it")
    with np.errstate(invalid="ignore"):
        return pd.DatetimeIndex(np.rint(seconds * 1e6).astype("M8[us]"))


def on_the_clock(instant: Value) -> pd.DatetimeIndex:
    """What a calendar and clock in the instant's own zone show."""
    moments = _moments(counted_in(instant, "secs"))
    if instant.kind is not Kind.ZONED:
        return moments
    return moments.tz_localize("UTC").tz_convert(instant.unit).tz_localize(None)


def from_the_clock(moments: pd.DatetimeIndex, model: Value) -> Value:
    """The instants of the model's type at which its calendar and clock show these."""
    if model.kind is Kind.ZONED:
        # Of an hour that comes twice the first is taken, and a skipped hour is its end.
        first = np.ones(len(moments), dtype=bool)
        moments = moments.tz_localize(model.unit, ambiguous=first, nonexistent="shift_forward")
    read = read_instants(pd.Series(moments))
    return dates(read.data) if model.kind is Kind.DATE else model.holding(read.data)


def spelled(instant: Value) -> list[str]:
    return [str(moment).removesuffix(" 00:00:00") for moment in on_the_clock(instant)]


def parsed(text: Value, model: Value, layout: str = "ISO8601") -> Value:
    """Text such as "2024-01-31" as instants of the model's type."""
    if model.kind is Kind.DURATION:
        raise Misuse('text is no duration. Write one as in as.difftime(6, units = "days")')
    try:
        moments = pd.to_datetime(list(text.labels), format=layout)
    except (ValueError, re.error):
        wanted = 'as in "2024-01-31"' if layout == "ISO8601" else f"in the format {layout!r}"
        raise Misuse(
            f"write dates {wanted}, not {listing(text.labels, 3)}, or give their format, as in "
            'as.Date(x, "%d/%m/%Y")'
        ) from None
    if moments.tz is None or model.kind is Kind.DATE:
        read = from_the_clock(moments.tz_localize(None), model)
    else:
        read = converted(read_instants(pd.Series(moments)), model)
    return read.holding(np.append(read.data, np.nan)[text.data])


def converted(value: Value, model: Value) -> Value:
    """The value as a time of the model's type. Plain numbers are taken to be in its unit."""
    if model.kind not in TIMES:
        return value
    if value.kind in CODED:
        return parsed(value, model)
    if value.kind not in TIMES:
        return like(model, value)
    kinds = {value.kind, model.kind}
    if kinds == {Kind.TIMESTAMP, Kind.ZONED}:
        raise Misuse(
            "it mixes timestamps that have a time zone with timestamps that have none. Give the "
            'latter theirs with .dt.tz_localize("UTC") or as.POSIXct(t, tz = "UTC")'
        )
    if len(kinds) > 1 and Kind.DURATION in kinds:
        raise Misuse(
            f"it mixes {value.kind.value} with {model.kind.value}. Subtract a start to get a "
            "duration, or add one to get a date"
        )
    if value.kind is Kind.DATE and model.kind is Kind.ZONED:
        return from_the_clock(on_the_clock(value), model)
    if value.kind is Kind.ZONED and model.kind is Kind.DATE:
        value = read_instants(pd.Series(on_the_clock(value)))
    return model.holding(counted_in(value, unit_of(model)))


def alike(values: Sequence[Value]) -> Sequence[Value]:
    """If any of the values is a time, all as times of one type: that with the finest unit."""
    times = [value for value in values if value.kind in TIMES]
    if not times:
        return values
    finest = min(times, key=lambda time: SECONDS[unit_of(time)])
    return [converted(value, finest) for value in values]


def check_not_a_year(time: Value, other: Value) -> None:
    """Refuse t > 2024, and t > 2024-01-31, which is a subtraction."""
    is_number = other.kind in (Kind.NUMBER, Kind.INTEGER) and other.size > 0
    if time.kind in INSTANTS and is_number and (np.abs(other.data - 1950) <= 250).all():
        raise Misuse(
            f"{time.kind.value} are compared with {other.data[0]:g}, which looks like a year but "
            f'would count {unit_of(time)} since 1970. Put a date in quotes, as in "2024-01-31", '
            "or compare as.numeric() of them"
        )


def comparable(time: Value) -> Floats:
    """Whole microseconds, since seconds since 1970 hold little more in floating point."""
    return np.rint(counted_in(time, "secs") * 1e6) if time.kind in INSTANTS else time.data


def difference(end: Value, start: Value) -> Value:
    end, start = alike([end, start])
    gap = end.data - start.data
    return duration(gap, "days") if end.kind is Kind.DATE else duration(gap.round(6))


def operands(operator: str, left: Value, right: Value) -> tuple[Value, Value, Value | None]:
    """The sides of an arithmetic operator in one unit, and the side whose type the result has."""
    if not (left.kind in TIMES and right.kind in TIMES):
        time = left if left.kind in TIMES else right
        if time.kind is Kind.DURATION:
            keeps = operator in ("+", "-", "*") or (operator in ("/", "%%") and time is left)
        else:
            keeps = operator == "+" or (operator == "-" and time is left)
        return left, right, time if keeps else None
    if left.kind in INSTANTS and right.kind is Kind.DURATION and operator in ("+", "-"):
        return left, Value(counted_in(right, unit_of(left))), left
    if left.kind is Kind.DURATION and right.kind in INSTANTS and operator == "+":
        return operands(operator, right, left)
    if left.kind in INSTANTS and right.kind in INSTANTS and unit_of(left) != unit_of(right):
        raise Misuse(
            "it mixes dates, which count days, with timestamps, which count seconds. Choose the "
            'unit, as in difftime(end, start, units = "days")'
        )
    left, right = alike([left, right])
    keeps = left.kind is Kind.DURATION and operator in ("+", "-", "%%")
    return left, right, left if keeps else None
