"""Read new data for `pcr` or `plsr`: a table, or as in R a matrix of the design's own columns."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.design.pieces import linear_predictor, predictors
from rlinreg.design.specification import Design
from rlinreg.errors import DataError
from rlinreg.fitting.matrix_form import read_matrix
from rlinreg.fitting.reduced import Reduced
from rlinreg.frame.learning import Stage
from rlinreg.frame.model_frame import FrameSpec, ModelFrame
from rlinreg.inference.prediction import rows_to_predict
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.components.fit import ComponentsFit
from rlinreg.rows.frames import FrameMaker
from rlinreg.rows.labels import Labelling, PerRow
from rlinreg.rows.sources import rows_of


def products(
    fit: ComponentsFit, newdata: Any, weights: Floats, labels: pd.Index | None, with_offset: bool
) -> PerRow:
    """[1 X] times `weights`, which is a vector or has a column for each label."""
    if (x := _design_matrix(fit, newdata)) is None:
        compute = partial(linear_predictor if with_offset else _times, fit.design, weights)
        return rows_to_predict(fit, newdata).per_row(compute, Labelling(labels))
    if with_offset and fit.recipe.spec.offsets:
        raise DataError("The fit has an offset, so newdata must be a table from which to find it.")
    values = weights[0] + x.to_numpy() @ weights[1:]
    return pd.Series(values, x.index) if labels is None else pd.DataFrame(values, x.index, labels)


def _times(design: Design, weights: Floats, frame: ModelFrame) -> Floats:
    return predictors(design, frame).times(weights)


def _design_matrix(fit: ComponentsFit, newdata: Any) -> pd.DataFrame | None:
    """The columns in the design's order, if the data is such a matrix and no table of variables."""
    names = tuple(fit.design.names[1:])
    if isinstance(newdata, pd.DataFrame):
        given = set(newdata.columns)
        needed = set(FrameSpec(fit.recipe.spec.predictors).names) - set(fit.recipe.constants)
        # The columns of a lone matrix variable may also go by their own names.
        spellings = [names, *(tuple(each.columns) for each in fit.design.variables.values())]
        matches = [each for each in spellings if len(each) == len(names) and set(each) <= given]
        if needed <= given or not matches:
            return None
        newdata = newdata[list(matches[0])]
    elif not (isinstance(newdata, np.ndarray) and newdata.ndim == 2):
        return None
    numbers, _, index, _ = read_matrix(newdata, "newdata")
    if numbers.shape[1] != len(names):
        raise DataError(
            f"newdata has {numbers.shape[1]:,} columns, but the design has {len(names):,} beside "
            "its intercept. Pass those, or a table of the formula's variables."
        )
    return pd.DataFrame(numbers, index)


def reduced_test_set(fit: ComponentsFit, newdata: Any) -> Triangle:
    """The factor of the complete rows of a table that has the response too."""
    recipe, fitted = fit.recipe, fit.recipe.spec
    spec = FrameSpec(fitted.predictors, fitted.offsets, fitted.response)
    maker = FrameMaker(
        spec, recipe.constants, recipe.memory, Stage.PREDICTION, fit.design.variables
    )
    reduced = rows_of(recipe.form.open(newdata), maker).reduce(partial(Reduced.of, fit.design))
    if not reduced.tally.kept:
        raise DataError("newdata has no complete rows.")
    return reduced.triangle
