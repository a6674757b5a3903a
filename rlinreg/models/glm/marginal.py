"""What `Anova` and `emmeans` ask of a GLM beyond the usual hooks."""

from functools import partial

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.dispatch import register
from rlinreg.interface.hooks import mean_name, pearson_statistic
from rlinreg.models.glm.model import GLM, row_values
from rlinreg.rows.base import OfFrame, Total

_MEAN_NAMES = {"binomial": "prob", "poisson": "rate"}


@register(mean_name, GLM)
def _mean_name(fit: GLM) -> str:
    return _MEAN_NAMES.get(fit.family.name.removeprefix("quasi"), "response")


@register(pearson_statistic, GLM)
def _pearson_statistic(fit: GLM) -> float:
    return float(fit.rows.reduce(partial(_squares, row_values(fit, "pearson"))).value)


def _squares(residuals: OfFrame[Floats], frame: ModelFrame) -> Total:
    return Total(np.square(residuals(frame)).sum())
