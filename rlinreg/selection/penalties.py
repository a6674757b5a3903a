"""A grid of penalties, and the coefficients along it."""

from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks, limits
from rlinreg.arrays import Floats
from rlinreg.design.specification import INTERCEPT
from rlinreg.errors import LimitError, RlinregError
from rlinreg.plots.curves import draw_ridge_path


def read_penalties(name: str, given: Any) -> Floats:
    penalties = checks.finite_array(name, given, "numbers, 0 or more")
    if (penalties < 0).any() or len(penalties) > limits.PENALTIES:
        raise RlinregError(f"{name} must be up to {limits.PENALTIES:,} numbers, none negative.")
    if any(isinstance(each, bool | np.bool_) for each in np.array(given, dtype=object).flat):
        raise RlinregError(
            f"{name} must be numbers, not True and False. To choose rows, pass subset=, and to "
            "choose penalties, index an array of them."
        )
    return penalties


def check_path_size(penalties: int, width: int) -> None:
    if penalties * width > limits.CELLS:
        raise LimitError(
            f"A path of {width:,} coefficients at {penalties:,} values of lambda is past the limit "
            f"of {limits.CELLS:,} numbers. Use a coarser grid."
        )


def draw_slopes(path: pd.DataFrame, ylabel: str, ax: Any) -> Any:
    """The intercept is on another scale, so it is drawn only when there is nothing else."""
    slopes = path.drop(columns=INTERCEPT, errors="ignore") if path.shape[1] > 1 else path
    return draw_ridge_path(
        slopes.index.to_numpy(), slopes.to_numpy(), list(slopes.columns), ylabel, ax
    )
