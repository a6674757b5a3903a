"""DataFrames that print as R's tables do. Whatever is derived from one is a plain DataFrame."""

import copy
import math
from collections.abc import Sequence
from typing import Any, Self

import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.display.columns import (
    coefficient_blocks,
    number_cells,
    p_value_cells,
    starred,
    statistic_cells,
)
from rlinreg.display.layout import Block, Grid, as_labels, blocks_text, note_blocks
from rlinreg.display.markup import blocks_html
from rlinreg.display.numbers import zap_small

_DIGITS = 5


class PrintedTable(pd.DataFrame):
    _metadata = ["notes"]  # noqa: RUF012 (pandas pickles the attributes listed here)
    notes: tuple[str, ...] = ()

    def noting(self, *notes: str) -> Self:
        """The table, with these added to the `Note:` lines under it."""
        self.notes += notes
        return self

    def __copy__(self, *_: Any) -> Self:
        """pandas' own copy would be a plain DataFrame."""
        table = type(self)(self.copy())
        for name in self._metadata:
            setattr(table, name, copy.deepcopy(getattr(self, name)))
        return table

    __deepcopy__ = __copy__

    def __repr__(self) -> str:
        return blocks_text(self._blocks()) if self._has_r_shape() else repr(pd.DataFrame(self))

    def _repr_html_(self) -> str:
        return blocks_html(self._blocks()) if self._has_r_shape() else pd.DataFrame(self).to_html()

    def _blocks(self) -> list[Block]:
        return [*self._printout(self._numbers()), *note_blocks(self.notes)]

    def _numbers(self) -> Floats:
        return self.to_numpy(dtype=float, na_value=math.nan)

    def _has_r_shape(self) -> bool:
        """False once an edit in place has made the table something that R's layout cannot show."""
        return all(dtype.kind in "iuf" for dtype in self.dtypes)

    def _printout(self, values: Floats) -> list[Block]:
        raise NotImplementedError


class AnovaTable(PrintedTable):
    """R's "anova" class: the result of `anova`, `drop1`, `add1` and `linearHypothesis`."""

    _metadata = ["heading", "notes"]  # noqa: RUF012
    heading: tuple[str, ...] = ()

    @classmethod
    def of(cls, frame: pd.DataFrame, heading: Sequence[str]) -> Self:
        table = cls(frame)
        table.heading = tuple(heading)
        return table

    def _printout(self, values: Floats) -> list[Block]:
        row_names, column_names = as_labels(self.index), as_labels(self.columns)
        columns = values.T.tolist()
        cells = _anova_cells(column_names, columns, row_names)
        p_values = columns[-1] if columns and _is_p_value(column_names[-1]) else []
        return [*self.heading, *starred(Grid(row_names, column_names, cells), p_values)]


class PlainTable(AnovaTable):
    """One with a column of text, which R prints as a data frame. Under a heading, NA is blank."""

    def _has_r_shape(self) -> bool:
        return True

    def _blocks(self) -> list[Block]:
        cells = [
            number_cells(column.tolist(), [True] * len(self), 7, "" if self.heading else "NA")
            if column.dtype.kind in "iuf"
            else as_labels(column)
            for _, column in self.items()
        ]
        grid = Grid(as_labels(self.index), as_labels(self.columns), cells)
        return [*self.heading, grid, *note_blocks(self.notes)]


class CoefficientTests(PrintedTable):
    """R's `lmtest::coeftest` result: estimates, errors, t or z values, and p-values."""

    _metadata = ["df", "nobs", "response", "notes"]  # noqa: RUF012
    df: Floats | float = math.inf
    nobs: int | None = None
    response = ""
    # What was tested, for `logLik`. It holds the data, so no copy or pickle of the table has it.
    fit: object = None

    @classmethod
    def of(cls, frame: pd.DataFrame, df: Floats | float = math.inf) -> Self:
        table = cls(frame)
        table.df = df
        return table

    def _has_r_shape(self) -> bool:
        labels = as_labels(self.columns)
        return len(labels) == 4 and _is_p_value(labels[-1]) and super()._has_r_shape()

    def _printout(self, values: Floats) -> list[Block]:
        column_names = as_labels(self.columns)
        statistic = "z" if "z value" in column_names else "t"
        table = coefficient_blocks(as_labels(self.index), column_names, values, _DIGITS)
        return ["", f"{statistic} test of coefficients:", "", *table, ""]


def _is_p_value(column_name: str) -> bool:
    return column_name.startswith(("Pr(", "P("))


def _is_test(column_name: str) -> bool:
    return column_name in ("F", "Chisq") or column_name[1:].startswith(" value")


def _is_statistic(column_name: str) -> bool:
    return _is_test(column_name) or column_name == "Cp"


def _anova_cells(names: list[str], columns: list[list[float]], rows: list[str]) -> list[list[str]]:
    """R leaves NA blank but spells out NaN, which only a division by zero can leave."""
    named = list(zip(names, columns, strict=True))
    untested, n_rows = _untested_rows(dict(named), rows), len(rows)

    def absent(name: str) -> list[bool]:
        return untested if _is_test(name) else [name not in ("Mean Sq", "Cp")] * n_rows

    # The columns of statistics share one format.
    statistics = [(name, values) for name, values in named if _is_statistic(name)]
    shared = statistic_cells(
        [value for _, values in statistics for value in values],
        [flag for name, _ in statistics for flag in absent(name)],
        _DIGITS,
        na="",
    )
    cells = []
    for name, values in named:
        if _is_p_value(name):
            cells.append(p_value_cells(values, untested, _DIGITS, na=""))
        elif _is_statistic(name):
            cells.append(shared[:n_rows])
            del shared[:n_rows]
        else:
            shown = values if name.endswith("Df") else zap_small(values, _DIGITS)
            cells.append(number_cells(shown, absent(name), _DIGITS, na=""))
    return cells


def _untested_rows(columns: dict[str, list[float]], rows: list[str]) -> list[bool]:
    """Rows with no test: a baseline, the residuals, or a change that nests no model in another."""
    dfs = columns.get("Df", [math.nan] * len(rows))
    changes = columns.get("Sum of Sq", columns.get("Deviance", dfs))
    untested = [
        math.isnan(df) or df == 0 or df * change < 0 or row.strip() == "Residuals"
        for row, df, change in zip(rows, dfs, changes, strict=True)
    ]
    if "Mean Sq" in columns and untested:
        untested[-1] = True
    return untested
