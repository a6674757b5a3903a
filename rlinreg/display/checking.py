"""Tables whose numbers share their decimals: correlations, and the result of `deltaMethod`."""

import math

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.display.columns import number_cells, p_value_cells, starred, statistic_cells
from rlinreg.display.layout import Block, Grid, as_labels
from rlinreg.display.numbers import (
    round_decimals,
    round_to_smallest,
)
from rlinreg.display.tables import AnovaTable
from rlinreg.display.text_grid import left_aligned

_DIGITS = 5


def rounded_columns(values: Floats, decimals: int) -> list[list[str]]:
    """The columns in one format, with that many decimals."""
    cells = [
        "NaN" if math.isnan(x) else f"{round_decimals(x, decimals) + 0.0:.{decimals}f}"
        for x in values.T.ravel().tolist()
    ]
    width = max(map(len, cells))
    return np.reshape([cell.rjust(width) for cell in cells], values.T.shape).tolist()


def correlation_section(correlation: pd.DataFrame) -> list[Block]:
    if len(correlation) < 2:
        return []
    columns = rounded_columns(correlation.to_numpy(), 2)[:-1]
    below = [[""] * at + cells[at + 1 :] for at, cells in enumerate(columns)]
    names = as_labels(correlation.index)
    return ["", "Correlation of Coefficients:", left_aligned(names[1:], names[:-1], below)]


class DeltaTable(AnovaTable):
    """The result of `deltaMethod`. The estimate, its error and its bounds share their decimals."""

    def _has_r_shape(self) -> bool:
        return self.shape in ((1, 4), (1, 7)) and super()._has_r_shape()

    def _printout(self, values: Floats) -> list[Block]:
        row = values[0].tolist()
        shared = 3 if len(row) == 4 else 5
        estimates, statistic, p_value = row[:shared], row[shared : shared + 1], row[shared + 1 :]
        cells = number_cells(round_to_smallest(estimates, _DIGITS), [False] * shared, _DIGITS, "")
        cells += statistic_cells(statistic, [False], _DIGITS, "")
        cells += p_value_cells(p_value, [False] * len(p_value), _DIGITS, "")
        grid = Grid(as_labels(self.index), as_labels(self.columns), [[cell] for cell in cells])
        return starred(grid, p_value)
