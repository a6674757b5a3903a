"""The coefficients from which an iterative fit starts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError, listing

Start = Floats | dict[Any, float]


def read_start(name: str, given: Any) -> Start:
    """A dict, if they have labels."""
    table = pd.Series(given) if isinstance(given, Mapping) else given
    values = checks.float_array(name, table, "a number for each coefficient")
    if values.ndim > 1 or np.isinf(values).any():
        raise RlinregError(f"{name} must be a finite number for each coefficient.")
    values[np.isnan(values)] = 0  # As another fit's aliased coefficients are.
    if isinstance(table, pd.Series) and not pd.api.types.is_integer_dtype(table.index):
        return dict(zip(table.index, values.tolist(), strict=True))
    return values


def matched_start(name: str, start: Start, names: pd.Index) -> Floats:
    if len(start) != len(names) or (isinstance(start, dict) and set(start) != set(names)):
        raise RlinregError(
            f"{name} needs a number for each of the {len(names):,} coefficients "
            f"({listing(names)}), in that order or under those names."
        )
    return np.array([start[each] for each in names]) if isinstance(start, dict) else start
