"""Predictions on the scale of the link or of the response, and broom's `augment`."""

from typing import Any

import pandas as pd

from rlinreg import checks
from rlinreg.broom.augment import Style, augment, augmented_table
from rlinreg.inference.prediction import (
    predict_regression,
)
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import predict
from rlinreg.models.glm.model import GLM, with_dispersion


@register(predict, GLM)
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
    """R's order of arguments, and its `dispersion`."""
    fit = with_dispersion(fit, dispersion)
    return predict_regression(
        fit, newdata, type=type, se_fit=se_fit, interval=interval, level=level, terms=terms
    )


@register(augment, GLM)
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
