"""The kinds of column in R's coefficient and ANOVA tables, and their significance stars."""

import math
from collections.abc import Sequence

from rlinreg.arrays import Floats
from rlinreg.display.layout import Block, Grid
from rlinreg.display.numbers import (
    format_numbers,
    format_p_values,
    round_decimals,
    round_to_smallest,
)

_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_LEGEND = "---\nSignif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"


def number_cells(values: list[float], absent: Sequence[bool], digits: int, na: str) -> list[str]:
    """A column in which a NaN reads `na` where it stands for R's NA, and "NaN" elsewhere."""
    return _with_nans(format_numbers(values, digits, nan="NA"), values, absent, na)


def statistic_cells(values: list[float], absent: Sequence[bool], digits: int, na: str) -> list[str]:
    return number_cells([round_decimals(x, digits - 1) for x in values], absent, digits, na)


def p_value_cells(values: list[float], absent: Sequence[bool], digits: int, na: str) -> list[str]:
    return _with_nans(format_p_values(values, digits - 1), values, absent, na)


def starred(grid: Grid, p_values: Sequence[float]) -> list[Block]:
    """The grid with a column of stars and their legend, if any p-value earns one."""
    if not any(p < 0.1 for p in p_values):
        return [grid]
    stars = [next((mark for level, mark in _STARS if p <= level), "") for p in p_values]
    width = max(map(len, stars))
    columns = [*grid.columns, [mark.ljust(width) for mark in stars]]
    return [Grid(grid.row_names, [*grid.column_names, ""], columns), _LEGEND]


def coefficient_blocks(
    names: Sequence[str], column_names: Sequence[str], table: Floats, digits: int
) -> list[Block]:
    """R's `printCoefmat()` of estimates and standard errors, and of their tests if present."""
    numbers = table.T.tolist()
    # An estimate is read against its error, so they share their decimals, as does a column of df.
    leading, count = max(2, len(numbers) - 2), len(names)
    aliased = [math.isnan(estimate) for estimate in numbers[0]]
    rounded = round_to_smallest(table.T[:leading].ravel().tolist(), digits)
    cells = number_cells(rounded, aliased * leading, digits, "NA")
    columns = [cells[at * count : (at + 1) * count] for at in range(leading)]
    columns += [statistic_cells(each, aliased, digits, "NA") for each in numbers[leading:][:1]]
    p_values: list[float] = numbers[-1] if len(numbers) > 3 else []
    if len(numbers) > 3:
        columns.append(p_value_cells(p_values, aliased, digits, "NA"))
    return starred(Grid(names, column_names, columns), p_values)


def _with_nans(cells: list[str], values: list[float], absent: Sequence[bool], na: str) -> list[str]:
    return [
        (na if is_absent else "NaN") if math.isnan(value) else cell
        for cell, value, is_absent in zip(cells, values, absent, strict=True)
    ]
