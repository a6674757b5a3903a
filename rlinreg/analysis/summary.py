"""The numbers of R's `summary.lm`, and their counterparts for a ridge fit."""

import math
from collections.abc import Collection
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.analysis.distributions import f_test, ratio
from rlinreg.analysis.estimates import (
    TEST_COLUMNS,
    coefficient_tests,
    kept_names,
    sigma,
    standard_errors,
    unscaled_covariance,
)
from rlinreg.analysis.extractors import pearson_residuals
from rlinreg.arrays import Floats
from rlinreg.display.deparse import wrapped
from rlinreg.display.summary import RidgeReport, SummaryReport
from rlinreg.errors import warn
from rlinreg.model.fit import Fit, require_fit
from rlinreg.model.rows import InMemory, Layout, PerRow
from rlinreg.solver.least_squares import LeastSquares


class _Summary:
    """What the two summaries share. Each part is worked out when it is first asked for."""

    def __init__(self, fit: Fit, table: Floats) -> None:
        self._fit = fit
        self._table = table
        self.sigma = sigma(fit)
        self.df = (fit.rank, fit.df_residual, fit.design.width)

    @property
    def call(self) -> str:
        return self._fit.problem.request.call

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """A row for each coefficient that is not aliased."""
        columns = TEST_COLUMNS[: self._table.shape[1]]
        rows = self._table[self._fit.solution.kept]
        return pd.DataFrame(rows, kept_names(self._fit), columns, copy=False)

    @cached_property
    def aliased(self) -> pd.Series:
        return self._fit.coefficients.isna()

    @cached_property
    def cov_unscaled(self) -> pd.DataFrame:
        return unscaled_covariance(self._fit)

    @cached_property
    def residuals(self) -> PerRow:
        """Times the square roots of the weights, as in R."""
        fit = self._fit
        compute = partial(pearson_residuals, fit.design, fit.solution.effective)
        return fit.rows.per_row(compute, Layout(padded=False))

    def _shared_fields(self) -> dict[str, Any]:
        fit, reduced = self._fit, self._fit.reduced
        residuals: Floats | None = None
        residual_names: Collection[Any] = ()
        if isinstance(fit.rows, InMemory):
            residuals = pearson_residuals(fit.design, fit.solution.effective, fit.rows.frame)
            residual_names = fit.rows.frame.index
        return {
            "call": wrapped(self.call),
            "residuals": residuals,
            "residual_names": residual_names,
            "weighted": reduced.lightest < reduced.heaviest,
            "names": fit.design.names.tolist(),
            "table": self._table,
            "sigma": self.sigma,
            "df_residual": fit.df_residual,
            "n_missing": reduced.tally.dropped,
        }

    def _report(self) -> SummaryReport | RidgeReport:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._report().text()

    def _repr_html_(self) -> str:
        return self._report().html()


class Summary(_Summary):
    """The summary of a least-squares fit: R's `summary.lm`.

    It has `coefficients`, `sigma`, `r_squared`, `adj_r_squared`, `fstatistic`, `df`,
    `cov_unscaled`, `aliased` and `residuals`, and prints as R's does.
    """

    def __init__(self, fit: Fit, solution: LeastSquares) -> None:
        errors, df = standard_errors(fit), fit.df_residual
        super().__init__(fit, coefficient_tests(solution.coefficients, errors, df))
        warn_if_perfect(fit, solution, "the summary")
        effects = solution.effects[int(fit.design.intercept) :]
        self._model_df, self._explained = len(effects), float(effects @ effects)
        total = self._explained + fit.rss
        self.r_squared = self.adj_r_squared = 0.0
        if self._model_df:
            self.r_squared = self._explained / total if total else math.nan
            self.adj_r_squared = 1 - (1 - self.r_squared) * (df + len(effects)) / (df or math.nan)

    def _f_test(self) -> tuple[float, float]:
        statistic = float(ratio(ratio(self._explained, self._model_df), self.sigma**2))
        return statistic, float(f_test(statistic, self._model_df, self._fit.df_residual))

    @cached_property
    def fstatistic(self) -> pd.Series | None:
        """`value`, `numdf` and `dendf`, or None for a model with no predictors."""
        if not self._model_df:
            return None
        values = [self._f_test()[0], self._model_df, self._fit.df_residual]
        return pd.Series(values, ["value", "numdf", "dendf"], dtype=float)

    def _report(self) -> SummaryReport:
        statistic, p_value = self._f_test()
        dfs = self._model_df, int(self._fit.df_residual)
        return SummaryReport(
            **self._shared_fields(),
            r_squared=self.r_squared,
            adj_r_squared=self.adj_r_squared,
            fstatistic=(statistic, *dfs) if self._model_df else None,
            f_p_value=p_value,
        )


class RidgeSummary(_Summary):
    """The summary of a ridge fit. It has no tests, since the estimates are biased.

    It has `coefficients` (estimates and the ridge estimator's standard errors), `ridge`,
    `convention`, `effective_df`, `rss`, `gcv`, `sigma`, `df`, `cov_unscaled` and `residuals`.
    """

    def __init__(self, fit: Fit) -> None:
        super().__init__(fit, np.column_stack([fit.solution.coefficients, standard_errors(fit)]))
        self.ridge = fit.ridge
        self.convention = fit.problem.request.convention.describe(fit.design.intercept)
        self.effective_df = fit.solution.model_df
        self.rss = fit.rss
        self.gcv = float(ratio(fit.reduced.triangle.observations * fit.rss, fit.df_residual**2))

    def _report(self) -> RidgeReport:
        return RidgeReport(
            **self._shared_fields(),
            ridge=self.ridge,
            convention=self.convention,
            effective_df=self.effective_df,
            rss=self.rss,
            gcv=self.gcv,
        )


def warn_if_perfect(fit: Fit, solution: LeastSquares, what: str) -> None:
    mean_square = float(solution.effects @ solution.effects) / fit.reduced.triangle.observations
    if fit.df_residual and fit.rss / fit.df_residual < 1e-30 * mean_square:
        warn(f"This is an essentially perfect fit, so the tests in {what} may be unreliable.")


def summary(fit: Fit) -> Summary | RidgeSummary:
    """The coefficient table and the statistics of a fit: R's `summary`.

    >>> from rlinreg import data, lm, summary
    >>> result = summary(lm("dist ~ speed", data("cars")))
    >>> round(result.r_squared, 4)
    0.6511
    >>> result.coefficients.round(4)
                 Estimate  Std. Error  t value  Pr(>|t|)
    (Intercept)  -17.5791      6.7584  -2.6011    0.0123
    speed          3.9324      0.4155   9.4640    0.0000
    """
    solution = require_fit(fit, "summary").solution
    return Summary(fit, solution) if isinstance(solution, LeastSquares) else RidgeSummary(fit)
