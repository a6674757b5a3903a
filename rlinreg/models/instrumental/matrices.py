"""A fit's three matrices, and the variables that make them."""

from dataclasses import replace
from functools import partial
from inspect import unwrap
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design import pieces
from rlinreg.design.specification import Design
from rlinreg.errors import RlinregError
from rlinreg.fitting.preparation import Prepared
from rlinreg.fitting.unfitted import fitted_variables
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.extractors import model_frame, model_matrix
from rlinreg.models.instrumental.fit import InstrumentalFit
from rlinreg.rows.labels import Labelling, PerRow


@model_matrix.register(InstrumentalFit)
def _model_matrix(fit: InstrumentalFit, data: Any = None, component: str = "projected") -> PerRow:
    part = checks.choice("component", component, ("projected", "regressors", "instruments"))
    if part == "regressors":
        return unwrap(model_matrix)(fit, data)
    if data is not None:
        raise RlinregError('Other data has only its regressors. Pass component="regressors".')
    assert fit.recipe.instruments
    if part == "instruments":
        return unwrap(model_matrix)(fit.with_design(fit.recipe.instruments.design))
    projected = partial(_projected, fit.joint, fit.to_regressors[:-1])
    return fit.rows.per_row(projected, Labelling(fit.design.names, padded=False))


def _projected(joint: Design, to_regressors: Floats, frame: ModelFrame) -> Floats:
    return np.dot(pieces.model_matrix(joint, frame), to_regressors)


@model_frame.register(InstrumentalFit)
def _model_frame(fit: InstrumentalFit) -> pd.DataFrame:
    recipe = fit.recipe
    assert recipe.instruments
    terms = replace(
        recipe.terms, variables=recipe.terms.variables | recipe.instruments.terms.variables
    )
    return fitted_variables(Prepared(fit.call, replace(recipe, terms=terms), fit.rows))
