"""R's `summary.lm`, and broom's `glance` of it."""

import math
from functools import cached_property

import numpy as np
import pandas as pd

from rlinreg.arrays import ratio
from rlinreg.display.layout import Block
from rlinreg.display.summary import (
    f_statistic_line,
    missingness_lines,
    r_squared_line,
    residual_error_line,
)
from rlinreg.errors import warn
from rlinreg.inference.criteria import AIC, BIC
from rlinreg.inference.distributions import chi_squared_p_value, f_p_value
from rlinreg.inference.estimates import usual_df
from rlinreg.inference.wald import joint_statistic
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import glance, logLik, nobs, summary
from rlinreg.models.least_squares.fit import ZERO_WEIGHTS_NOTE, LeastSquaresFit
from rlinreg.models.linear import LinearSummary


@register(summary, LeastSquaresFit)
class Summary(LinearSummary):
    """The summary of a least-squares fit: R's `summary.lm`.

    It has `coefficients`, `sigma`, `r_squared`, `adj_r_squared`, `fstatistic`, `df`,
    `cov_unscaled`, `correlation`, `aliased` and `residuals`, and prints as R's does.
    """

    def __init__(self, fit: LeastSquaresFit, correlation: bool = False) -> None:
        super().__init__(fit, correlation)
        solution, df = fit.solution, fit.df_residual
        warn_if_perfect(fit, "the summary")
        if not fit.design.width and nobs(fit) < fit.tally.kept:
            self._notes = [ZERO_WEIGHTS_NOTE]
        effects = solution.effects[int(fit.design.intercept) :]
        self._model_df, self._explained = len(effects), float(effects @ effects)
        total = self._explained + fit.rss
        self.r_squared = self.adj_r_squared = 0.0
        if self._model_df:
            self.r_squared = self._explained / total if total else math.nan
            self.adj_r_squared = 1 - (1 - self.r_squared) * (df + len(effects)) / (df or math.nan)

    def _f_test(self) -> tuple[float, float]:
        fit, count = self._fit, self._model_df
        statistic = float(ratio(ratio(self._explained, count), self.sigma**2))
        if fit.errors and count:
            statistic = joint_statistic(fit, np.arange(fit.rank - count, fit.rank), None) / count
        if self._test_df == math.inf:
            return statistic, float(chi_squared_p_value(statistic * count, count))
        return statistic, float(f_p_value(statistic, count, self._test_df))

    @property
    def _test_df(self) -> float:
        return float(usual_df(self._fit, "summary"))

    @cached_property
    def fstatistic(self) -> pd.Series | None:
        """`value`, `numdf` and `dendf`, or None for a model with no predictors."""
        if not self._model_df:
            return None
        values = [self._f_test()[0], self._model_df, self._test_df]
        return pd.Series(values, ["value", "numdf", "dendf"], dtype=float)

    def _opening(self) -> list[Block]:
        return self._residual_section(self._fit.df_residual)

    def _closing(self) -> list[Block]:
        df, (statistic, p_value) = self._fit.df_residual, self._f_test()
        lines = [
            residual_error_line(self.sigma, str(df)),
            *missingness_lines(self._fit.tally.dropped),
        ]
        if not self._model_df:
            return [*lines]
        r_squared = r_squared_line(self.r_squared, self.adj_r_squared)
        test = f_statistic_line(statistic, self._model_df, self._test_df, p_value)
        return [*lines, r_squared, test]


def is_essentially_perfect(fit: LeastSquaresFit) -> bool:
    """Whether the residuals are no more than the rounding of the fitted values."""
    mean_square = float(fit.solution.effects @ fit.solution.effects) / nobs(fit)
    return fit.rss < 1e-30 * mean_square * fit.df_residual


def warn_if_perfect(fit: LeastSquaresFit, what: str) -> None:
    if is_essentially_perfect(fit):
        warn(f"This is an essentially perfect fit, so the tests in {what} may be unreliable.")


@register(glance, LeastSquaresFit)
def _glance(fit: LeastSquaresFit) -> pd.DataFrame:
    result = Summary(fit)
    f, df, _ = [math.nan] * 3 if result.fstatistic is None else result.fstatistic
    row = {
        "r.squared": result.r_squared,
        "adj.r.squared": result.adj_r_squared,
        "sigma": result.sigma,
        "statistic": f,
        "p.value": float(f_p_value(f, df, fit.df_residual)),
        "df": df,
        "logLik": float(logLik(fit)),
        "AIC": AIC(fit),
        "BIC": BIC(fit),
        "deviance": fit.rss,
        "df.residual": fit.df_residual,
        "nobs": nobs(fit),
    }
    return pd.DataFrame([row])
