"""R's `summary.ivreg`, and what `glance` and `stargazer` show of it."""

import math
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.design.pieces import augmented
from rlinreg.design.specification import Design
from rlinreg.display.columns import coefficient_blocks, p_value_cells, starred, statistic_cells
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import MODEL_DIGITS, Block, Grid, NamedVector, as_labels, call_blocks
from rlinreg.display.numbers import format_general, format_number, format_numbers, format_p_values
from rlinreg.display.summary import residual_error_line
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.covariances.given import read_covariance
from rlinreg.inference.covariances.reporting import with_covariance
from rlinreg.inference.distributions import chi_squared_p_value, f_p_value
from rlinreg.inference.estimates import read_df
from rlinreg.inference.summary import ModelSummary
from rlinreg.inference.wald import joint_statistic
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import glance, nobs, summary
from rlinreg.interface.hooks import method_name, table_statistics
from rlinreg.models.instrumental.diagnostics import diagnostic_notes, diagnostic_tests
from rlinreg.models.instrumental.fit import InstrumentalFit
from rlinreg.regression_tables.description import Statistic
from rlinreg.rows.labels import Labelling

_QUARTILES = ["Min", "1Q", "Median", "3Q", "Max"]


@register(summary, InstrumentalFit)
class InstrumentalSummary(ModelSummary):
    """The summary of an instrumental-variable fit: R's `summary.ivreg`.

    It has `coefficients`, `sigma`, `r_squared`, `adj_r_squared`, `waldtest`, `vcov`, `df`,
    `residuals` and `diagnostics`, and prints as R's does. `waldtest` is the statistic, its p-value
    and its degrees of freedom.

    Args:
        vcov: A covariance, with any further keyword, as in `coeftest`.
        df: That of the t tests. `math.inf` gives z tests and a chi-squared Wald test.
        diagnostics: Whether to add the weak-instrument, Wu-Hausman and Sargan tests. The first two
            use `vcov`, unless it is a matrix.

    >>> from rlinreg import data, ivreg, summary
    >>> fit = ivreg("mpg ~ wt + hp | disp + drat + hp", data("mtcars"))
    >>> summary(fit, diagnostics=True).diagnostics.round(3)
                      df1   df2  statistic  p-value
    Weak instruments  2.0  28.0     26.389    0.000
    Wu-Hausman        1.0  28.0      0.204    0.655
    Sargan            1.0   NaN      1.765    0.184
    """

    _fit: InstrumentalFit

    def __init__(
        self,
        fit: InstrumentalFit,
        vcov: Any = None,
        df: float | None = None,
        diagnostics: bool = False,
        *,
        vcov_: Any = None,
        **options: Any,
    ) -> None:
        super().__init__(fit := with_covariance(fit, vcov, df, vcov_, **options))
        df = fit.df_residual if df is None else read_df(df)
        self.df = (fit.rank, df, fit.design.width)
        self.sigma: float = fit.sigma
        self._residuals = partial(_weighted_residuals, fit.joint, fit.to_residuals)

        intercept = int(fit.design.intercept)
        spread = fit.triangle.unshifted()[intercept:, -1]
        self.r_squared = 1 - float(ratio(fit.solution.rss, spread @ spread))
        shrinkage = float(ratio(nobs(fit) - intercept, fit.df_residual))
        self.adj_r_squared = 1 - (1 - self.r_squared) * shrinkage

        slopes = fit.rank - intercept
        wald = joint_statistic(fit, intercept + np.arange(slopes), None)
        if df == math.inf:
            self.waldtest: Floats = np.array([wald, chi_squared_p_value(wald, slopes), slopes])
        else:
            f, dfs = ratio(wald, slopes), (slopes, fit.df_residual)
            self.waldtest = np.array([f, f_p_value(f, *dfs), *dfs])

        # `Any` stands for None, so that a caller who asked for the tests need not check for them.
        self.diagnostics: pd.DataFrame | Any = None
        if checks.flag("diagnostics", diagnostics):
            rule = next((v for v in (vcov, vcov_) if callable(v) or isinstance(v, str)), None)
            self.diagnostics = diagnostic_tests(
                fit, lambda regression: read_covariance(regression, rule, **options)
            )
            self._notes = diagnostic_notes(fit)
            if not (rule or options):
                self._unrobust = "the diagnostic tests, which a matrix cannot serve"
            elif self.diagnostics["df1"]["Sargan"]:
                self._unrobust = "Sargan's test"

    @cached_property
    def residuals(self) -> pd.Series:
        """Times the square roots of the weights, as in R."""
        return self._fit.rows.per_row(self._residuals, Labelling(padded=False))

    def _sections(self) -> list[Block]:
        fit, table = self._fit, self.coefficients
        names, columns = as_labels(table.index), as_labels(table.columns)
        tables = coefficient_blocks(names, columns, table.to_numpy(), MODEL_DIGITS)
        if self.diagnostics is not None:
            tables = [tables[0], "", "Diagnostic tests:", *_diagnostic_blocks(self.diagnostics)]
        return [
            *call_blocks(wrapped(self.call)),
            *_residual_blocks(fit.rows.if_in_memory(self._residuals)),
            "Coefficients:",
            *tables,
            "",
            *self._closing(),
            "",
        ]

    def _closing(self) -> list[Block]:
        statistic, p_value, *dfs = self.waldtest.tolist()
        shown = partial(format_general, digits=MODEL_DIGITS)
        return [
            residual_error_line(self.sigma, format_number(self.df[1])),
            f"Multiple R-Squared: {shown(self.r_squared)},\t"
            f"Adjusted R-squared: {shown(self.adj_r_squared)} ",
            f"Wald test: {shown(statistic)} on {' and '.join(f'{df:.0f}' for df in dfs)} DF,  "
            f"p-value: {format_p_values([p_value], MODEL_DIGITS)[0]} ",
        ]


def _weighted_residuals(joint: Design, to_residuals: Floats, frame: ModelFrame) -> Floats:
    return augmented(joint, frame).times(to_residuals)


def _residual_blocks(residuals: pd.Series | None) -> list[Block]:
    """Unlike those of `lm`, the quartiles are not rounded to the largest one's digits."""
    if residuals is None:
        return []
    if len(residuals) > len(_QUARTILES):
        residuals = residuals.quantile(np.linspace(0, 1, len(_QUARTILES))).set_axis(_QUARTILES)
    cells = format_numbers(residuals, MODEL_DIGITS)
    return ["Residuals:", NamedVector(as_labels(residuals.index), cells), ""]


def _diagnostic_blocks(table: pd.DataFrame) -> list[Block]:
    first, second, statistics, p_values = table.to_numpy().T.tolist()
    absent = [True] * len(table)
    cells = [
        *([f"{df:.0f}".replace("nan", "NA") for df in dfs] for dfs in (first, second)),
        statistic_cells(statistics, absent, MODEL_DIGITS, "NA"),
        p_value_cells(p_values, absent, MODEL_DIGITS, "NA"),
    ]
    return starred(Grid(as_labels(table.index), as_labels(table.columns), cells), p_values)


@register(glance, InstrumentalFit)
def _glance(fit: InstrumentalFit, diagnostics: bool = False) -> pd.DataFrame:
    result = InstrumentalSummary(fit, diagnostics=diagnostics)
    row = {
        "r.squared": result.r_squared,
        "adj.r.squared": result.adj_r_squared,
        "sigma": result.sigma,
        "statistic": result.waldtest[0],
        "p.value": result.waldtest[1],
        "df": fit.rank,
        "df.residual": fit.df_residual,
        "nobs": nobs(fit),
    }
    if result.diagnostics is not None:
        for test in ("Sargan", "Wu-Hausman"):
            name = test.replace("-", ".")
            row[f"statistic.{name}"] = result.diagnostics["statistic"][test]
            row[f"p.value.{name}"] = result.diagnostics["p-value"][test]
    return pd.DataFrame([row])


register(method_name, InstrumentalFit)(lambda _: ("instrumental", "variable"))


@register(table_statistics, InstrumentalFit)
def _statistics(fit: InstrumentalFit, glanced: dict[str, Statistic]) -> dict[str, Statistic]:
    """As in R, the Wald test is left out."""
    return {code: each for code, each in glanced.items() if code != "f"}
