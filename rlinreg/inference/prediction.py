"""Predictions for the fitted rows or for new ones, with their errors and intervals."""

from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.design.averaged import variance_between_levels
from rlinreg.design.pieces import linear_predictor, predictors
from rlinreg.design.specification import Design
from rlinreg.errors import RlinregError, counted, warn
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.contributions import Contributions
from rlinreg.inference.distributions import t_multiplier
from rlinreg.inference.estimates import over_all_coefficients, shared_df
from rlinreg.inference.links import Link
from rlinreg.interface.dispatch import NoMethod, generic, has_method, register
from rlinreg.interface.generics import Interval, Prediction, TermIntervals, df_residual, predict
from rlinreg.interface.hooks import (
    contrast_df,
    covariance_root,
    estimates,
    large_sample,
    link,
    mean_function,
    minimised_rss,
    residual_scale,
    solution,
)
from rlinreg.interface.model import Model, Regression
from rlinreg.linalg.dense import squared_norms
from rlinreg.linalg.least_squares import Solution
from rlinreg.rows.base import OfFrame, Rows
from rlinreg.rows.labels import Labelling

INTERVALS = Labelling(pd.Index(["fit", "lwr", "upr"], dtype=object))


def rows_to_predict(fit: Model, newdata: Any, weights: Any = None) -> Rows:
    return fit.rows if newdata is None else fit.recipe.new_rows(newdata, weights, fit.call.env)


@register(predict, Model)
def _predict_means(fit: Model, newdata: Any = None) -> Any:
    means = rows_to_predict(fit, newdata).per_row(mean_function(fit), fit.labelling)
    return fit.recipe.form.shaped(means, newdata)


@register(predict, Regression)
def predict_regression(
    fit: Regression,
    newdata: Any = None,
    *,
    type: str = "link",
    se_fit: bool = False,
    interval: str | None = None,
    level: float = 0.95,
    terms: Any = None,
    weights: Any = None,
) -> Any:
    kind = checks.choice("type", type, ("link", "response", "terms"))
    # Only a response that is its mean plus an error has an interval of its own.
    interval = read_interval(interval, of_response=not link(fit))
    level, se_fit = checks.proportion("level", level), checks.flag("se_fit", se_fit)
    multiplier = None if interval == "none" else float(t_multiplier(level, _df(fit)))
    if kind == "terms":
        if interval == "prediction" or weights is not None:
            raise RlinregError('A term has no new response to predict. Use interval="confidence".')
        return _predict_terms(fit, newdata, terms, se_fit, multiplier)
    if terms is not None:
        raise RlinregError('terms applies only to type="terms".')

    weight, weights = _new_weights(fit, weights, interval == "prediction", newdata is not None)
    rows = rows_to_predict(fit, newdata, weights)
    predictor = LinearPredictor.of(fit, newdata is not None, kind == "response")
    if multiplier is None:
        result = fit.recipe.form.shaped(rows.per_row(predictor.values, fit.labelling), newdata)
    else:
        bounds = partial(predictor.intervals, _root(fit), multiplier, residual_scale(fit), weight)
        result = rows.per_row(bounds, INTERVALS)
    if not se_fit:
        return result
    errors = rows.per_row(partial(predictor.errors, _root(fit), residual_scale(fit)))
    df = _df(fit) if has_method(contrast_df, fit) else df_residual(fit)
    return Prediction(result, errors, df, residual_scale(fit))


def _root(fit: Regression) -> Floats:
    return over_all_coefficients(fit, covariance_root(fit))


def _df(fit: Regression) -> float:
    return np.inf if "predict" in large_sample(fit) else shared_df(fit)


@overload
def predict_lm(
    fit: Regression, newdata: Any = None, *, se_fit: Literal[True], **options: Any
) -> Prediction: ...
@overload
def predict_lm(
    fit: Regression, newdata: Any = None, *, interval: Interval, **options: Any
) -> pd.DataFrame: ...
@overload
def predict_lm(
    fit: Regression, newdata: Any = None, *, type: Literal["terms"], **options: Any
) -> pd.DataFrame: ...
@overload
def predict_lm(fit: Regression, newdata: Any = None, **options: Any) -> pd.Series: ...
@generic
def predict_lm(fit: Regression, newdata: Any = None, **options: Any) -> Any:
    """`predict`, for a least-squares fit only: R's `predict.lm`.

    `fit`, `newdata` and the options are as in `predict`.

    Returns:
        What `predict` does.

    >>> from rlinreg import data, lm, predict_lm
    >>> predict_lm(lm("dist ~ speed", data("cars")), {"speed": [10]}).round(2).tolist()
    [21.74]
    """
    if not has_method(minimised_rss, fit):
        raise NoMethod(fit)
    return predict(fit, newdata, **options)


def _new_weights(
    fit: Regression, weights: Any, is_of_response: bool, is_new: bool
) -> tuple[float | None, Any]:
    """The weight of a new response whose row has none, and what gives the new rows theirs."""
    if weights is not None and not (is_of_response and is_new):
        raise RlinregError('weights applies only to interval="prediction" with newdata.')
    if not is_of_response:
        return None, None
    if is_new and weights is None and "weights" in fit.call.per_row:
        warn("The fit is weighted, and the interval assumes weight 1. Pass weights= for others.")
    if isinstance(weights, Real):
        return checks.positive("weights", weights), None
    # R writes these as a one-sided formula.
    return 1.0, weights.strip().removeprefix("~") if isinstance(weights, str) else weights


@dataclass(frozen=True)
class LinearPredictor:
    """It is carried through the `link`, if it has one.

    The `aliased` solution says which new rows a rank-deficient fit can estimate.
    """

    design: Design
    coefficients: Floats
    link: Link | None
    aliased: Solution | None
    tol: float

    @classmethod
    def of(cls, fit: Model, is_new: bool, is_mean: bool = False) -> "LinearPredictor":
        values = estimates(fit)
        is_aliased = np.isnan(values)
        aliased = solution(fit) if is_new and is_aliased.any() else None
        coefficients = np.where(is_aliased, 0, values)
        return cls(fit.design, coefficients, link(fit) if is_mean else None, aliased, fit.call.tol)

    def values(self, frame: ModelFrame) -> Floats:
        eta = self._eta(frame, warns=True)
        if not self.link:
            return eta
        with np.errstate(all="ignore"):
            return self.link.inverse(eta)

    def errors(self, root: Floats, scale: float, frame: ModelFrame) -> Floats:
        eta = self._eta(frame, warns=False)
        with np.errstate(all="ignore"):
            slope = np.abs(self.link.derivative(eta)) if self.link else 1
            errors = scale * np.sqrt(self._variances(root, frame)) * slope
        return np.where(np.isnan(eta), np.nan, errors)

    def intervals(
        self, root: Floats, multiplier: float, scale: float, weight: float | None, frame: ModelFrame
    ) -> Floats:
        """For the mean or, given a `weight` for a frame that has none, for a new response.

        A new response at an unseen level also varies as the fitted levels do.
        """
        eta, variances = self._eta(frame, warns=True), self._variances(root, frame)
        if weight is not None:
            variances += ratio(1, weight if frame.weights is None else frame.weights)
        margins = multiplier * scale * np.sqrt(variances)
        if weight is not None and frame.averaged:
            between = variance_between_levels(self.design, self.coefficients, frame)
            margins = np.hypot(margins, multiplier * np.sqrt(between))
        bounds = np.array([eta, eta - margins, eta + margins]).T
        return _means_at(self.link, bounds) if self.link else bounds

    def _variances(self, root: Floats, frame: ModelFrame) -> Floats:
        return predictors(self.design, frame).times(root, squared_norms)

    def _eta(self, frame: ModelFrame, warns: bool) -> Floats:
        """With NaN for rows that a rank-deficient fit says nothing about."""
        values = linear_predictor(self.design, self.coefficients, frame)
        if self.aliased is None:
            return values
        estimable = np.empty(frame.size, dtype=bool)
        for part, block in predictors(self.design, frame).blocks():
            estimable[part] = self.aliased.estimable(block, self.tol)
        values[~estimable] = np.nan
        if warns and not estimable.all():
            rows = counted(int((~estimable).sum()), "row")
            warn(
                f"The fit is rank-deficient and cannot estimate {rows} of newdata, so the "
                "prediction there is NaN. Its aliased coefficients would matter."
            )
        return values


@np.errstate(all="ignore")
def _means_at(link: Link, eta: Floats) -> Floats:
    """From the columns of an estimate and its two bounds."""
    if link.turns_at_zero:
        side = np.sign(eta[:, :1])
        eta = side * np.abs(np.maximum(side * eta, 0))
    means = link.inverse(eta)
    means[:, 1:].sort(axis=1)
    return means


def _predict_terms(
    fit: Regression, newdata: Any, terms: Any, se_fit: bool, multiplier: float | None
) -> Any:
    parts, rows = Contributions.of(fit, terms), rows_to_predict(fit, newdata)
    values = parts.table(rows, parts.values)
    if not se_fit and multiplier is None:
        return values
    errors, df, scale = parts.errors_by(fit), df_residual(fit), residual_scale(fit)
    if multiplier is None:
        return Prediction(values, parts.table(rows, errors), df, scale)
    lower, upper = (
        parts.table(rows, partial(_bound, parts, errors, side * multiplier)) for side in (-1, 1)
    )
    return TermIntervals(values, parts.table(rows, errors), lower, upper, df, scale)


def _bound(parts: Contributions, errors: OfFrame[Floats], by: float, frame: ModelFrame) -> Floats:
    return parts.values(frame) + by * errors(frame)


def read_interval(given: Any, of_response: bool = True) -> str:
    kinds = ("none", "confidence", "prediction") if of_response else ("none", "confidence")
    return checks.choice("interval", "none" if given is None else given, kinds)
