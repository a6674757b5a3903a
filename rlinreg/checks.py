"""Checks of plain Python arguments, with messages that name the argument."""

import math
import numbers
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError, listing, shortened


def refusal(name: str, wanted: str, given: Any) -> RlinregError:
    is_small = given is None or isinstance(given, str | numbers.Number)
    shown = shortened(repr(given), 40) if is_small else f"a {type(given).__name__}"
    return RlinregError(f"{name} must be {wanted}, not {shown}.")


def _as_float(given: Any) -> float:
    if isinstance(given, np.floating):
        given = float(given)  # The bounds below would overflow a narrow float.
    is_number = isinstance(given, numbers.Real) and not isinstance(given, bool)
    return float(given) if is_number and -1e308 < given < 1e308 else math.nan


def non_negative(name: str, given: Any) -> float:
    if not _as_float(given) >= 0:
        raise refusal(name, "a finite number, 0 or more", given)
    return float(given)


def positive(name: str, given: Any) -> float:
    if not _as_float(given) > 0:
        raise refusal(name, "a finite number above 0", given)
    return float(given)


def proportion(name: str, given: Any) -> float:
    if not 0 < _as_float(given) < 1:
        raise refusal(name, "a number between 0 and 1, such as 0.95", given)
    return float(given)


def count(name: str, given: Any, lowest: int, highest: int) -> int:
    if not (_as_float(given).is_integer() and lowest <= given <= highest):
        raise refusal(name, f"a whole number from {lowest:,} to {highest:,}", given)
    return int(given)


def flag(name: str, given: Any) -> bool:
    if not (isinstance(given, (bool, np.bool_, numbers.Integral)) and given in (0, 1)):
        raise refusal(name, "True or False", given)
    return bool(given)


def choice(name: str, given: Any, options: Collection[str]) -> str:
    """One of the options. As in R, the beginning of just one will do."""
    if isinstance(given, str) and given:
        matches = [given] if given in options else [o for o in options if o.startswith(given)]
        if len(matches) == 1:
            return matches[0]
    raise refusal(name, f"one of {listing(options, 10)}", given)


def optional(check: Callable[..., Any], **bounds: Any) -> Callable[[str, Any], Any]:
    """A check that also lets None through."""
    return partial(_unless_none, partial(check, **bounds))


def _unless_none(check: Callable[[str, Any], Any], name: str, given: Any) -> Any:
    return None if given is None else check(name, given)


def masked_as_nan(given: Any) -> Any:
    """NumPy's conversions drop a mask, and read the values under it."""
    has_gaps = isinstance(given, np.ma.MaskedArray) and np.ma.is_masked(given)
    return given.astype(object).filled(np.nan) if has_gaps else given


def float_array(name: str, given: Any, wanted: str) -> Floats:
    try:
        if not np.iscomplexobj(given):
            return np.array(masked_as_nan(given), dtype=float, ndmin=1)
    except (TypeError, ValueError, OverflowError, MemoryError):
        pass
    raise refusal(name, wanted, given)


def finite_array(name: str, given: Any, wanted: str, most_dimensions: int = 1) -> Floats:
    array = float_array(name, given, wanted)
    if array.ndim > most_dimensions or not array.size or not np.isfinite(array).all():
        raise RlinregError(f"{name} must be {wanted}: at least one, and none missing or infinite.")
    return array
