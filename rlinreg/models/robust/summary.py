"""The summary of a robust fit, which R lays out unlike any other."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import MODEL_DIGITS, Block, NamedVector
from rlinreg.display.numbers import format_number, format_numbers, round_decimals
from rlinreg.display.summary import missingness_lines, residual_error_line, residual_section
from rlinreg.display.text_grid import left_aligned
from rlinreg.inference.summary import ModelSummary
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import summary
from rlinreg.models.robust.fit import RobustFit
from rlinreg.models.robust.methods import final_solution
from rlinreg.porting import with_field_hints

_HEADINGS = ["Value", "Std. Error", "t value"]
_COLUMNS = pd.Index(_HEADINGS, dtype=object)


@register(summary, RobustFit)
@with_field_hints
class RobustSummary(ModelSummary):
    """It has R's `coefficients`, `sigma`, `stddev`, `df`, `residuals` and `cov_unscaled`.

    With `method="XtWX"`, the errors come from the design under the final weights.
    """

    _fit: RobustFit

    def __init__(self, fit: RobustFit, method: str = "XtX", correlation: bool = False) -> None:
        if checks.choice("method", method, ("XtX", "XtWX")) == "XtWX":
            final, frame = final_solution(fit), fit.rows.whole("summary()")
            mean = np.average(fit.weigher().robustness(frame), weights=frame.weights)
            fit = replace(fit, solution=replace(final, rows=final.rows / np.sqrt(mean)))
        super().__init__(fit, correlation)
        self._table, self._columns = self._table[:, :3], _COLUMNS.view()

    @property
    def sigma(self) -> float:
        """The fit's scale, `s`."""
        return self._fit.s

    @property
    def stddev(self) -> float:
        """The scale of the standard errors."""
        return self._fit.stddev

    @cached_property
    def df(self) -> tuple[int, float, int]:
        return self._fit.rank, self._fit.df_cases, len(self._table)

    @property
    def residuals(self) -> pd.Series:
        return self._fit.wresid

    def _sections(self) -> list[Block]:
        fit, names = self._fit, self.coefficients.index.tolist()
        blocks = [
            "\nCall: " + wrapped(self.call),
            *_residual_section(fit),
            "Coefficients:",
            left_aligned(fit.design.names.tolist(), _HEADINGS, _cells(self._table)),
            "\n" + residual_error_line(fit.s, format_number(fit.df_cases)),
            *missingness_lines(fit.tally.dropped),
        ]
        if self._shows_correlation and fit.rank > 1:
            columns = enumerate(_cells(self.correlation.to_numpy())[:-1])
            below_diagonal = [[""] * at + column[at + 1 :] for at, column in columns]
            grid = left_aligned(names[1:], names[:-1], below_diagonal)
            blocks += ["\nCorrelation of Coefficients:", grid]
        return blocks


def _residual_section(fit: RobustFit) -> list[Block]:
    """As for `lm`, except that a quartile near 0 keeps its digits."""
    residuals = fit.rows.if_in_memory(fit.weigher().residuals)
    if residuals is None or fit.df_cases <= 5:
        return residual_section(residuals, False, fit.df_cases, fit.rank)
    quartiles = format_numbers(np.quantile(residuals, np.linspace(0, 1, 5)), MODEL_DIGITS)
    return ["Residuals:", NamedVector(("Min", "1Q", "Median", "3Q", "Max"), quartiles), ""]


def _cells(table: np.ndarray) -> list[list[str]]:
    """The columns, rounded to a number of decimals, and all in one format."""
    cells = format_numbers([round_decimals(x, MODEL_DIGITS) for x in table.T.ravel().tolist()])
    return np.reshape(cells, table.T.shape).tolist()
