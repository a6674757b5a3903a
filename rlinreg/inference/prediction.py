"""Predictions for the fitted rows or for new ones, with their errors and intervals."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.errors import counted, warn
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.generics.model import Model
from rlinreg.generics.primitives import mean_function, residual_scale, solution
from rlinreg.generics.reports import predict
from rlinreg.inference.distributions import ratio
from rlinreg.porting import with_field_hints
from rlinreg.rows.base import Rows
from rlinreg.rows.labels import Labelling, PerRow
from rlinreg.solver.least_squares import Solution
from rlinreg.solver.linear_algebra import squared_norms

INTERVALS = Labelling(pd.Index(["fit", "lwr", "upr"], dtype=object))


@with_field_hints
class Prediction(NamedTuple):
    """What `predict(..., se_fit=True)` returns, as in R."""

    fit: PerRow
    se_fit: PerRow
    df: float
    residual_scale: float


def linear_predictor(design: Design, coefficients: Floats, frame: ModelFrame) -> Floats:
    """X times the coefficients, or each column of them, plus the offset."""
    values = predictors(design, frame).times(coefficients)
    return values if frame.offset is None else (values.T + frame.offset).T


def rows_to_predict(fit: Model, newdata: Any, weights: Any = None) -> Rows:
    return fit.rows if newdata is None else fit.recipe.new_rows(newdata, weights, fit.call.env)


@predict.register(Model)
def _predict(fit: Model, newdata: Any = None) -> Any:
    means = rows_to_predict(fit, newdata).per_row(mean_function(fit), fit.labelling)
    return fit.recipe.form.shaped(means, newdata)


@dataclass(frozen=True)
class LinearPredictor:
    """`tol` is None for the fitted rows, which can always be estimated."""

    design: Design
    solution: Solution
    scale: float
    tol: float | None

    @classmethod
    def of(cls, fit: Model, is_new: bool) -> "LinearPredictor":
        return cls(fit.design, solution(fit), residual_scale(fit), fit.call.tol if is_new else None)

    def values(self, frame: ModelFrame) -> Floats:
        values = linear_predictor(self.design, self.solution.effective, frame)
        return self._blanked(values, frame, warns=True)

    def errors(self, frame: ModelFrame) -> Floats:
        return self._blanked(self.scale * np.sqrt(self._variances(frame)), frame, warns=False)

    def intervals(self, multiplier: float, weight: float | None, frame: ModelFrame) -> Floats:
        """For the mean or, given a `weight` for a frame that has none, for a new response."""
        values, variances = self.values(frame), self._variances(frame)
        if weight is not None:
            variances += ratio(1, weight if frame.weights is None else frame.weights)
        margins = multiplier * self.scale * np.sqrt(variances)
        return np.array([values, values - margins, values + margins]).T

    def _variances(self, frame: ModelFrame) -> Floats:
        root = self.solution.zero_filled(self.solution.covariance_root)
        return predictors(self.design, frame).times(root, squared_norms)

    def _blanked(self, values: Floats, frame: ModelFrame, warns: bool) -> Floats:
        """The values, with NaN for rows that a rank-deficient fit says nothing about."""
        solved = self.solution
        if self.tol is None or solved.is_full_rank:
            return values
        estimable = np.empty(frame.size, dtype=bool)
        for part, block in predictors(self.design, frame).blocks():
            estimable[part] = solved.estimable(block, self.tol)
        values[~estimable] = np.nan
        if warns and not estimable.all():
            rows = counted(int((~estimable).sum()), "row")
            warn(
                f"The fit is rank-deficient and cannot estimate {rows} of newdata, so the "
                "prediction there is NaN. Its aliased coefficients would matter."
            )
        return values
