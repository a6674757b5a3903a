"""Predictions on the scale of the link or of the response, and broom's `augment`."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.generics.primitives import wald_df
from rlinreg.generics.reports import predict
from rlinreg.inference.augment import Style, augment, augmented_table
from rlinreg.inference.contributions import predict_terms, term_intervals
from rlinreg.inference.distributions import t_multiplier
from rlinreg.inference.prediction import (
    INTERVALS,
    LinearPredictor,
    Prediction,
    linear_predictor,
    rows_to_predict,
)
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.model import GLM, with_dispersion


@predict.register(GLM)
def _predict(
    fit: GLM,
    newdata: Any = None,
    type: str = "link",
    se_fit: bool = False,
    dispersion: float | None = None,
    terms: Any = None,
    *,
    interval: str | None = None,
    level: float = 0.95,
) -> Any:
    kind = checks.choice("type", type, ("link", "response", "terms"))
    level, se_fit = checks.proportion("level", level), checks.flag("se_fit", se_fit)
    interval = "none" if interval is None else interval
    has_interval = checks.choice("interval", interval, ("none", "confidence")) != "none"
    fit = with_dispersion(fit, dispersion)
    multiplier = t_multiplier(level, wald_df(fit)) if has_interval else 0.0
    if kind == "terms" and has_interval:
        return term_intervals(fit, newdata, terms, multiplier)
    if kind == "terms":
        return predict_terms(fit, newdata, terms, se_fit)
    if terms is not None:
        raise RlinregError('terms applies only to type="terms".')

    rows = rows_to_predict(fit, newdata)
    link = LinearPredictor.of(fit, is_new=newdata is not None)
    predictor = link if kind == "link" else _Mean(link, fit.family)
    if has_interval:
        result = rows.per_row(partial(predictor.intervals, multiplier, None), INTERVALS)
    else:
        result = rows.per_row(predictor.values)
    if not se_fit:
        return result
    return Prediction(result, rows.per_row(predictor.errors), wald_df(fit), link.scale)


class _Mean:
    """A `LinearPredictor` carried through the link."""

    def __init__(self, link: LinearPredictor, family: Family) -> None:
        self.link, self.family = link, family

    @np.errstate(all="ignore")
    def values(self, frame: ModelFrame) -> Floats:
        return self.family.curves.inverse(self.link.values(frame))

    @np.errstate(all="ignore")
    def errors(self, frame: ModelFrame) -> Floats:
        eta = linear_predictor(self.link.design, self.link.solution.effective, frame)
        return self.link.errors(frame) * np.abs(self.family.curves.derivative(eta))

    @np.errstate(all="ignore")
    def intervals(self, multiplier: float, weight: None, frame: ModelFrame) -> Floats:
        eta = self.link.intervals(multiplier, weight, frame)
        if self.family.link.startswith(("sqrt", "mu^", "inverse", "1/")):
            # Such a link turns back, or has a pole, at 0.
            side = np.sign(eta[:, :1])
            eta = side * np.abs(np.maximum(side * eta, 0))
        means = self.family.curves.inverse(eta)
        means[:, 1:].sort(axis=1)
        return means


@augment.register(GLM)
def _augment(
    fit: GLM,
    data: Any = None,
    newdata: Any = None,
    type_predict: str = "link",
    type_residuals: str = "deviance",
    se_fit: bool = False,
    interval: str | None = None,
    conf_level: float = 0.95,
) -> pd.DataFrame:
    scale = checks.choice("type_predict", type_predict, ("link", "response"))
    kind = checks.choice("type_residuals", type_residuals, ("deviance", "pearson"))
    style = Style({"type": scale}, {"type": kind}, f"standardized_{kind}", has_new_residuals=False)
    return augmented_table(fit, data, newdata, se_fit, interval, conf_level, style)
