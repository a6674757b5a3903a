"""A fit's three matrices, and the variables that make them."""

from functools import partial
from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design import pieces
from rlinreg.design.specification import Design
from rlinreg.errors import RlinregError
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.extractors import design_matrix, model_matrix
from rlinreg.inference.prediction import rows_to_predict
from rlinreg.interface.dispatch import register
from rlinreg.models.instrumental.fit import InstrumentalFit
from rlinreg.rows.labels import Labelling, PerRow


@register(model_matrix, InstrumentalFit)
def _model_matrix(fit: InstrumentalFit, data: Any = None, component: str = "projected") -> PerRow:
    part = checks.choice("component", component, ("projected", "regressors", "instruments"))
    if part == "regressors":
        return design_matrix(fit.design, rows_to_predict(fit, data))
    if data is not None:
        raise RlinregError('Other data has only its regressors. Pass component="regressors".')
    if part == "instruments":
        return design_matrix(fit.recipe.parts[1].design, fit.rows)
    projected = partial(_projected, fit.joint, fit.to_regressors[:-1])
    return fit.rows.per_row(projected, Labelling(fit.design.names, padded=False))


def _projected(joint: Design, to_regressors: Floats, frame: ModelFrame) -> Floats:
    return np.dot(pieces.model_matrix(joint, frame), to_regressors)
