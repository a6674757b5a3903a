"""Predictions for the fitted rows or for new ones, with their errors and intervals."""

from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.analysis.distributions import ratio, t_multiplier
from rlinreg.analysis.estimates import sigma
from rlinreg.arrays import Floats
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.errors import RlinregError, counted, warn
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.model.fit import Fit, fitted_means, require_least_squares
from rlinreg.model.problem import Problem
from rlinreg.model.rows import Layout, PerRow
from rlinreg.solver.least_squares import LeastSquares, Solution
from rlinreg.solver.linear_algebra import squared_norms

_INTERVAL_COLUMNS = pd.Index(["fit", "lwr", "upr"], dtype=object)


class Prediction(NamedTuple):
    """What `predict(..., se_fit=True)` returns, as in R."""

    fit: PerRow
    se_fit: PerRow
    df: float
    residual_scale: float


@dataclass(frozen=True)
class _Predictor:
    """`tol` is None for the fitted rows, which can always be estimated.

    `weight` is that of a row whose frame has no weights.
    """

    design: Design
    solution: Solution
    sigma: float
    tol: float | None
    weight: float

    def means(self, frame: ModelFrame) -> Floats:
        means = fitted_means(self.design, self.solution.effective, frame)
        return self._blanked(means, frame, warns=True)

    def errors(self, frame: ModelFrame) -> Floats:
        return self._blanked(self.sigma * np.sqrt(self._variances(frame)), frame, warns=False)

    def intervals(self, multiplier: float, for_new_response: bool, frame: ModelFrame) -> Floats:
        means, variances = self.means(frame), self._variances(frame)
        if for_new_response:
            variances += ratio(1, self.weight if frame.weights is None else frame.weights)
        margins = multiplier * self.sigma * np.sqrt(variances)
        return np.array([means, means - margins, means + margins]).T

    def _variances(self, frame: ModelFrame) -> Floats:
        root = self.solution.zero_filled(self.solution.covariance_root)
        return predictors(self.design, frame).times(root, squared_norms)

    def _blanked(self, values: Floats, frame: ModelFrame, warns: bool) -> Floats:
        """The values, with NaN for rows that a rank-deficient fit says nothing about."""
        solution = self.solution
        if self.tol is None or not isinstance(solution, LeastSquares) or solution.is_full_rank:
            return values
        estimable = np.empty(frame.size, dtype=bool)
        for part, block in predictors(self.design, frame).blocks():
            estimable[part] = solution.estimable(block, self.tol)
        values[~estimable] = np.nan
        if warns and not estimable.all():
            rows = counted(int((~estimable).sum()), "row")
            warn(
                f"The fit is rank-deficient and cannot estimate {rows} of newdata, so the "
                "prediction there is NaN. Its aliased coefficients would matter."
            )
        return values


def predict_fit(
    fit: Fit, newdata: Any, interval: str | None, level: float, se_fit: bool, weights: Any
) -> Any:
    kind = checks.choice(
        "interval", "none" if interval is None else interval, ("none", "confidence", "prediction")
    )
    level, se_fit = checks.proportion("level", level), checks.flag("se_fit", se_fit)
    request = fit.problem.request
    if kind != "none":
        require_least_squares(fit, "predict(interval=)")
    if weights is not None and (newdata is None or kind != "prediction"):
        raise RlinregError('weights applies only to interval="prediction" with newdata.')
    if kind == "prediction" and request.weights and newdata is not None and weights is None:
        warn("The fit is weighted, and the interval assumes weight 1. Pass weights= for others.")
    weight = 1.0
    if isinstance(weights, Real):
        weight, weights = checks.positive("weights", weights), None

    rows = fit.rows if newdata is None else fit.problem.new_rows(newdata, weights)
    tol = None if newdata is None else request.tol
    predictor = _Predictor(fit.design, fit.solution, sigma(fit), tol, weight)
    if kind == "none":
        result = _as_given(rows.per_row(predictor.means), fit.problem, newdata)
    else:
        multiplier = t_multiplier(level, fit.df_residual)
        intervals = partial(predictor.intervals, multiplier, kind == "prediction")
        result = rows.per_row(intervals, Layout(_INTERVAL_COLUMNS))
    if not se_fit:
        return result
    return Prediction(result, rows.per_row(predictor.errors), fit.df_residual, predictor.sigma)


def predict_from(problem: Problem, coefficients: Floats, newdata: Any) -> Any:
    """Plain predictions from any coefficients of the problem's design."""
    rows = problem.rows if newdata is None else problem.new_rows(newdata)
    means = rows.per_row(partial(fitted_means, problem.design, coefficients))
    return _as_given(means, problem, newdata)


def _as_given(means: PerRow, problem: Problem, newdata: Any) -> Any:
    form = problem.request.matrix_form
    if form is None:
        return means
    labelled = newdata is None or isinstance(newdata, pd.DataFrame | pd.Series)
    return shaped(means, form.y_column, labelled)


def shaped(means: pd.Series, y_column: tuple[Any, ...] | None, labelled: bool) -> Any:
    """In the matrix form, an array gives an array and an (n, 1) y gives an (n, 1) prediction."""
    result = means.to_frame(y_column[0]) if y_column else means
    return result if labelled else result.to_numpy(copy=True)
