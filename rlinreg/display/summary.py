"""The sections of a printed summary."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.display.columns import coefficient_blocks
from rlinreg.display.layout import MODEL_DIGITS, Block, NamedVector, as_labels
from rlinreg.display.numbers import (
    format_general,
    format_number,
    format_numbers,
    format_p_values,
    format_significant,
    zap_small,
)

_QUARTILE_NAMES = ("Min", "1Q", "Median", "3Q", "Max")
SIX_NAMES = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")


def residual_section(
    residuals: pd.Series | None, weighted: bool, df: float, rank: int
) -> list[Block]:
    """Their quartiles or, with few degrees of freedom, each one. None leaves the section out."""
    if residuals is None:
        return []
    shown: Block
    if df > len(_QUARTILE_NAMES):
        quartiles = zap_small(five_numbers(residuals.to_numpy()), MODEL_DIGITS + 1)
        shown = NamedVector(_QUARTILE_NAMES, format_numbers(quartiles, MODEL_DIGITS))
    elif df > 0:
        shown = NamedVector(as_labels(residuals.index), format_numbers(residuals, MODEL_DIGITS))
    else:
        shown = f"ALL {rank} residuals are 0: no residual degrees of freedom!"
    return ["Weighted Residuals:" if weighted else "Residuals:", shown, ""]


def coefficient_section(
    names: Iterable[object], columns: Iterable[object], table: Floats
) -> list[Block]:
    """The table has a row for every coefficient. A NaN estimate marks an aliased one."""
    if not len(table):
        return ["No Coefficients"]
    title = "Coefficients:"
    if aliased := int(np.isnan(table[:, 0]).sum()):
        title += f" ({aliased} not defined because of singularities)"
    return [title, *coefficient_blocks(as_labels(names), as_labels(columns), table, MODEL_DIGITS)]


def residual_error_line(sigma: float, df: str) -> str:
    error = format_significant(sigma, MODEL_DIGITS)
    return f"Residual standard error: {error} on {df} degrees of freedom"


def missingness_lines(count: int) -> list[str]:
    noun = "observation" if count == 1 else "observations"
    return [f"  ({count} {noun} deleted due to missingness)"] if count else []


def r_squared_line(r_squared: float, adjusted: float) -> str:
    return (
        f"Multiple R-squared:  {format_general(r_squared, MODEL_DIGITS)},\t"
        f"Adjusted R-squared:  {format_general(adjusted, MODEL_DIGITS)} "
    )


def f_statistic_line(value: float, numerator_df: float, denominator_df: float, p: float) -> str:
    return (
        f"F-statistic: {format_general(value, MODEL_DIGITS)} "
        f"on {format_number(numerator_df)} and {format_number(denominator_df)} DF,  "
        f"p-value: {format_p_values([p], MODEL_DIGITS)[0]}"
    )


def five_numbers(values: Floats) -> list[float]:
    """R's quartiles. NumPy's are NaN beside Inf, and their last bit can tip a printed tie."""
    ordered, quartiles = np.sort(values), []
    for place in (quarter * (len(values) - 1) / 4 for quarter in range(5)):
        low, high = float(ordered[math.floor(place)]), float(ordered[math.ceil(place)])
        quartiles.append(low if low == high else (1 - place % 1) * low + place % 1 * high)
    return quartiles


def six_numbers(values: Floats) -> list[float]:
    """Those of R's `summary`, which has the mean after the median."""
    if not len(values):
        return [math.nan] * 6
    five = five_numbers(values)
    with np.errstate(all="ignore"):
        return [*five[:3], float(values.mean(dtype=np.longdouble)), *five[3:]]
