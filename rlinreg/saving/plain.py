"""Python values whose type is not known beforehand: arguments, labels and categories."""

import datetime
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.saving.codecs import (
    NUMBER,
    TEXT,
    Codec,
    Context,
    floats,
    items,
    record,
    require,
    sequence,
    tagged,
)

# A subclass comes before its base.
_TAGS = {
    float: "number",
    np.ndarray: "numbers",
    Mapping: "named",
    datetime.datetime: "timestamp",
    datetime.date: "date",
    datetime.timedelta: "duration",
    Decimal: "decimal",
    pd.Interval: "interval",
}


def _tag(thing: Any) -> str:
    return next((tag for kind, tag in _TAGS.items() if isinstance(thing, kind)), "")


def _write(thing: Any, context: Context) -> Any:
    if isinstance(thing, np.number | np.bool_ | np.str_):
        thing = thing.item()
    if isinstance(thing, int | str | None) or (isinstance(thing, float) and math.isfinite(thing)):
        return thing
    if isinstance(thing, list | tuple):
        return _SEVERAL.write(thing, context)
    # A category of any other type is matched by its text.
    return _TAGGED.write(thing, context) if _tag(thing) else str(thing)


def _read(data: Any, context: Context) -> Any:
    if isinstance(data, list):
        return _SEVERAL.read(data, context)
    return _TAGGED.read(data, context) if isinstance(data, dict) else data


def _is_label(thing: Any) -> bool:
    if isinstance(thing, tuple):
        return all(map(_is_label, thing))
    return not isinstance(thing, np.ndarray | dict)


def _decimal(text: str) -> Decimal:
    require((number := Decimal(text)).is_finite() and abs(number.adjusted()) < 400, "it is too big")
    return number


def _interval(left: Any, right: Any, closed: Any) -> pd.Interval:
    """A timestamp keeps only its offset, which summer time may change between the ends."""
    if isinstance(left, pd.Timestamp) and isinstance(right, pd.Timestamp) and left.tz:
        right = right.tz_convert(left.tz)
    return pd.Interval(left, right, closed)


PLAIN = Codec(_write, _read)
LABEL = PLAIN.where(_is_label, "it is no label")
_SEVERAL = sequence(PLAIN)
_TAGGED = tagged(
    _tag,
    number=NUMBER,
    numbers=floats(None, finite=False),
    named=sequence(items(name=LABEL, value=PLAIN)).via(lambda thing: thing.items(), dict),
    timestamp=TEXT.via(lambda moment: moment.isoformat(), pd.Timestamp),
    date=TEXT.via(lambda date: date.isoformat(), datetime.date.fromisoformat),
    duration=TEXT.via(lambda duration: str(pd.Timedelta(duration)), pd.Timedelta),
    decimal=TEXT.via(str, _decimal),
    interval=record(_interval, left=LABEL, right=LABEL, closed=TEXT),
)
