"""The results of the checks on a model that R prints in a way of their own."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.display.abbreviation import syntactic
from rlinreg.display.columns import number_cells, p_value_cells, starred, statistic_cells
from rlinreg.display.layout import Block, Grid, as_labels, blocks_text, note_blocks
from rlinreg.display.numbers import (
    format_number,
    format_numbers,
    format_p_values,
    round_decimals,
    round_to_smallest,
)
from rlinreg.display.tables import AnovaTable

_DIGITS = 5
_MOST_PRINTED = 99_999  # R's max.print.


def left_aligned(rows: Any, names: Any, columns: list[list[str]]) -> Grid:
    """R's `print(quote = FALSE)` of a matrix of text."""
    padded = []
    for column in ([name, *cells] for name, cells in zip(as_labels(names), columns, strict=True)):
        width = max(map(len, column))
        padded.append([text.ljust(width) for text in column])
    return Grid(as_labels(rows), [each[0] for each in padded], [each[1:] for each in padded])


def _in_one_format(values: Floats, decimals: int) -> list[list[str]]:
    """The columns, rounded."""
    cells = [
        "NaN" if math.isnan(x) else f"{round_decimals(x, decimals) + 0.0:.{decimals}f}"
        for x in values.T.ravel().tolist()
    ]
    width = max(map(len, cells))
    return np.reshape([cell.rjust(width) for cell in cells], values.T.shape).tolist()


def correlation_section(correlation: pd.DataFrame) -> list[Block]:
    if len(correlation) < 2:
        return []
    columns = _in_one_format(correlation.to_numpy(), 2)[:-1]
    below = [[""] * at + cells[at + 1 :] for at, cells in enumerate(columns)]
    names = correlation.index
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


@dataclass(frozen=True)
class VarianceTest:
    """The result of `ncvTest`, with car's names."""

    formula: str
    ChiSquare: float
    Df: int
    p: float
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        text = (
            f"Non-constant Variance Score Test \nVariance formula: ~ {self.formula[1:]} \n"
            f"Chisquare = {format_number(self.ChiSquare)}, Df = {self.Df}, "
            f"p = {format_p_values([self.p], _DIGITS)[0]}"
        )
        return blocks_text([text, *note_blocks(self.notes)])


@dataclass(frozen=True, eq=False)
class OutlierTest:
    """The result of `outlierTest`. If no row is an outlier, it holds the most extreme one."""

    rstudent: pd.Series
    p: pd.Series
    bonf_p: pd.Series
    signif: bool
    cutoff: float

    def __repr__(self) -> str:
        p_values = [
            [float(f"{p:.{_DIGITS}g}") if p <= 1 else math.nan for p in each]
            for each in (self.p, self.bonf_p)
        ]
        names = ["rstudent", "unadjusted p-value", "Bonferroni p"]
        columns = [format_numbers(each) for each in (self.rstudent.tolist(), *p_values)]
        none = f"No Studentized residuals with Bonferroni p < {format_number(self.cutoff)}"
        heading = [] if self.signif else [none, "Largest |rstudent|:"]
        return blocks_text([*heading, Grid(as_labels(self.rstudent.index), names, columns)])


@dataclass(frozen=True, eq=False)
class InfluenceMeasures:
    """The result of `influence_measures`: the measures in `infmat`, and their flags in `is_inf`."""

    infmat: Any
    is_inf: Any
    call: str
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        heading = f"Influence measures of\n\t {self.call} :\n"
        if not isinstance(self.infmat, pd.DataFrame):
            return f"{heading}\n{self.infmat!r}"
        shown = self.infmat.iloc[: _MOST_PRINTED // (self.infmat.shape[1] + 1)]
        columns = [format_numbers(each, 3, "NaN") for each in shown.to_numpy().T.tolist()]
        stars = ["*" if flag else " " for flag in self.is_inf.iloc[: len(shown)].any(axis=1)]
        names = [*syntactic(as_labels(shown.columns)), "inf"]
        grid = Grid(as_labels(shown.index), names, [*columns, stars])
        omitted = len(self.infmat) - len(shown)
        ending = [f" [ omitted {omitted} rows ]"] * bool(omitted)
        return blocks_text([heading, grid, *ending, *note_blocks(self.notes)])


class InfluentialRows(AnovaTable):
    """The summary of influence measures: the flagged rows, with each flag shown."""

    _metadata = [*AnovaTable._metadata, "is_inf"]  # noqa: RUF012
    is_inf: pd.DataFrame

    def _has_r_shape(self) -> bool:
        is_whole = self.shape == self.is_inf.shape and self.size <= _MOST_PRINTED
        return is_whole and super()._has_r_shape()

    def _printout(self, values: Floats) -> list[Block]:
        if not len(self):
            return [*self.heading, "NONE"]
        marks = np.where(self.is_inf.T, "_*", "")
        columns = np.char.add(_in_one_format(values, 2), marks).tolist()
        return [*self.heading, "", left_aligned(self.index, self.columns, columns)]


class StepPath(AnovaTable):
    """The `anova` of `stepAIC`'s result."""

    def __repr__(self) -> str:
        columns = [
            format_numbers(each, nan="") if each.dtype.kind in "iuf" else as_labels(each)
            for _, each in self.items()
        ]
        rows = as_labels(range(1, len(self) + 1))
        grid = Grid(rows, as_labels(self.columns), columns)
        return blocks_text([*self.heading, grid, *note_blocks(self.notes)])
