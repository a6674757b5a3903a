"""Find how an x axis counts dates, timestamps and durations."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta, timezone
from typing import TYPE_CHECKING

import numpy as np

from rlinreg.errors import RlinregError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_START = datetime(1970, 1, 1)
# It evens out the months, in which pandas' own plots may count.
_CENTURY = datetime(2070, 1, 1) - _START


def place_on_x_axis(ax: Axes, one: datetime | timedelta) -> tuple[float, float]:
    """Where a time of 0 lies, and how far on the time `one` does.

    An axis of plain numbers is taken to count in the same unit.
    """
    if isinstance(one, timedelta):
        # matplotlib plots a duration's raw count, be it of days or of nanoseconds.
        step = np.timedelta64(one)
        types = (np.asarray(line.get_xdata()).dtype for line in ax.lines)
        tick = next((np.ones((), dtype) for dtype in types if dtype.kind == "m"), step)
        return 0, float(step / tick)
    if not ax.has_data():
        ax.xaxis.update_units(_START)
    if not ax.xaxis.have_units():
        return 0, 1
    origin = _place(ax, _START)
    century = _place(ax, _START + _CENTURY) - origin
    start = _START.replace(tzinfo=UTC if one.tzinfo else None)
    if one.tzinfo and _place(ax, _START.replace(tzinfo=timezone(timedelta(hours=1)))) == origin:
        # pandas' own plots count by the local clock.
        shown = start + _CENTURY * ((sum(ax.get_xlim()) / 2 - origin) / century)
        origin += century * ((shown.astimezone(one.tzinfo).utcoffset() or timedelta()) / _CENTURY)
    return origin, century * ((one - start) / _CENTURY)


def _place(ax: Axes, moment: datetime) -> float:
    try:
        return float(ax.xaxis.convert_units(moment))
    except TypeError:
        raise RlinregError(
            "The fit's x is a date or timestamp, and the x axis holds neither those nor numbers. "
            "Plot the dates themselves, and not their text."
        ) from None
