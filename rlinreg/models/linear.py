"""What least squares and ridge share, as estimates that are linear in the response."""

from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block, fit_text
from rlinreg.display.summary import residual_section
from rlinreg.errors import RlinregError, warn
from rlinreg.fitting.reduced import Reduced
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.generics import primitives
from rlinreg.generics.extractors import deviance, df_residual, nobs, resid
from rlinreg.generics.model import Model, remembered
from rlinreg.generics.primitives import WorkingRows, mean_function
from rlinreg.generics.reports import plot, predict
from rlinreg.inference.captions import with_captions
from rlinreg.inference.contributions import partial_residuals, predict_terms, term_intervals
from rlinreg.inference.distributions import t_multiplier
from rlinreg.inference.estimates import sigma
from rlinreg.inference.extractors import (
    model_matrix,
    model_weights,
    residuals_by,
    response_residuals,
)
from rlinreg.inference.influence import Influence, influence_function
from rlinreg.inference.plotting import plot_diagnostics
from rlinreg.inference.prediction import (
    INTERVALS,
    LinearPredictor,
    Prediction,
    linear_predictor,
    rows_to_predict,
)
from rlinreg.inference.summary import ModelSummary
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import Labelling, PerRow
from rlinreg.solver.least_squares import Solution


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel(Model):
    """What `lm` and `linreg` return: a least-squares fit or a ridge fit.

    It has R's fields `coefficients` (or `coef`), `residuals`, `fitted_values`, `rank`,
    `df_residual`, `weights`, `xlevels`, `model`, `x` and `y`, and also
    `rss` and `ridge`. `summary`, `predict` and `plot` are methods as well.
    Everything else is a function of a fit, as in R.
    """

    reduced: Reduced
    solution: Solution

    @property
    def rss(self) -> float:
        """The residual sum of squares, weighted if the fit is."""
        return self.solution.rss

    @property
    def ridge(self) -> float:
        return self.call.options.get("ridge", 0.0)

    @property
    def rank(self) -> int:
        """The number of coefficients that were estimated."""
        return len(self.solution.kept)

    @property
    def df_residual(self) -> float:
        """Observations less the rank or, for ridge, less the effective degrees of freedom."""
        return self.reduced.triangle.observations - self.solution.model_df

    @property
    def weights(self) -> PerRow | None:
        """The same as `weights(fit)`."""
        return model_weights(self)

    @property
    def x(self) -> PerRow:
        """The same as `model_matrix(fit)`."""
        return model_matrix(self)

    @property
    def y(self) -> PerRow:
        """The response, on the rows that were fitted."""
        return self.rows.per_row(_response, Labelling(padded=False))

    def _note(self) -> str:
        return ""

    def __repr__(self) -> str:
        call = wrapped(str(self.call))
        return fit_text(call, self.design.names, self.solution.coefficients, self._note())


def _response(frame: ModelFrame) -> Floats:
    assert frame.response is not None
    return frame.response.copy()


primitives.estimates.register(LinearModel)(lambda fit: fit.solution.coefficients)
primitives.solution.register(LinearModel)(lambda fit: fit.solution)
primitives.residual_scale.register(LinearModel)(sigma)
influence_function.register(LinearModel)(Influence.of)
deviance.register(LinearModel)(lambda fit: fit.rss)
df_residual.register(LinearModel)(lambda fit: fit.df_residual)
nobs.register(LinearModel)(lambda fit: fit.reduced.triangle.observations)
plot.register(LinearModel)(with_captions(plot_diagnostics))


@mean_function.register(LinearModel)
def _mean_function(fit: LinearModel) -> OfFrame[Floats]:
    return partial(linear_predictor, fit.design, fit.solution.effective)


@primitives.working_rows.register(LinearModel)
def _working_rows(fit: LinearModel) -> OfFrame[WorkingRows]:
    return partial(_weighted, fit.design, mean_function(fit))


def _weighted(design: Design, means: OfFrame[Floats], frame: ModelFrame) -> WorkingRows:
    return WorkingRows(predictors(design, frame, weighted=True), pearson_residuals(means, frame))


def pearson_residuals(means: OfFrame[Floats], frame: ModelFrame) -> Floats:
    raw = response_residuals(means, frame)
    return raw if frame.weights is None else raw * np.sqrt(frame.weights)


@resid.register(LinearModel)
def _resid(fit: LinearModel, type: str = "response") -> PerRow:
    kind = checks.choice("type", type, ("response", "working", "pearson", "deviance", "partial"))
    if kind == "partial":
        return partial_residuals(fit, partial(response_residuals, remembered(mean_function, fit)))
    is_raw = kind in ("response", "working")
    return residuals_by(response_residuals if is_raw else pearson_residuals, fit)


@predict.register(LinearModel)
def _predict(
    fit: LinearModel,
    newdata: Any = None,
    *,
    interval: str | None = None,
    level: float = 0.95,
    se_fit: bool = False,
    weights: Any = None,
    type: str = "response",
    terms: Any = None,
) -> Any:
    by_term = checks.choice("type", type, ("response", "terms")) == "terms"
    if terms is not None and not by_term:
        raise RlinregError('terms applies only to type="terms".')
    kind = checks.choice(
        "interval", "none" if interval is None else interval, ("none", "confidence", "prediction")
    )
    level, se_fit = checks.proportion("level", level), checks.flag("se_fit", se_fit)
    multiplier = 0.0 if kind == "none" else t_multiplier(level, primitives.wald_df(fit))
    if by_term and (kind == "prediction" or weights is not None):
        raise RlinregError('A term has no new response to predict. Use interval="confidence".')
    if by_term and kind == "confidence":
        return term_intervals(fit, newdata, terms, multiplier)
    if by_term:
        return predict_terms(fit, newdata, terms, se_fit)
    is_new_response = kind == "prediction" and newdata is not None
    if weights is not None and not is_new_response:
        raise RlinregError('weights applies only to interval="prediction" with newdata.')
    if is_new_response and weights is None and "weights" in fit.call.per_row:
        warn("The fit is weighted, and the interval assumes weight 1. Pass weights= for others.")
    weight = 1.0 if kind == "prediction" else None
    if isinstance(weights, Real):
        weight, weights = checks.positive("weights", weights), None
    elif isinstance(weights, str):
        weights = weights.strip().removeprefix("~")  # R writes these as a one-sided formula.

    rows = rows_to_predict(fit, newdata, weights)
    predictor = LinearPredictor.of(fit, is_new=newdata is not None)
    if kind == "none":
        result = fit.recipe.form.shaped(rows.per_row(predictor.values, fit.labelling), newdata)
    else:
        result = rows.per_row(partial(predictor.intervals, multiplier, weight), INTERVALS)
    if not se_fit:
        return result
    return Prediction(result, rows.per_row(predictor.errors), fit.df_residual, predictor.scale)


class LinearSummary(ModelSummary):
    _fit: LinearModel

    @property
    def sigma(self) -> float:
        return sigma(self._fit)

    @cached_property
    def residuals(self) -> PerRow:
        """Times the square roots of the weights, as in R."""
        return self._fit.rows.per_row(self._residuals(), Labelling(padded=False))

    def _residuals(self) -> OfFrame[Floats]:
        return partial(pearson_residuals, remembered(mean_function, self._fit))

    def _residual_section(self, df: float) -> list[Block]:
        fit = self._fit
        is_weighted = fit.reduced.lightest < fit.reduced.heaviest
        return residual_section(fit.rows.at_hand(self._residuals()), is_weighted, df, fit.rank)
