"""A design with contrasts that sum to zero, and the coefficients that it would have had."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, end_to_end
from rlinreg.design.pieces import model_matrix
from rlinreg.design.specification import Design
from rlinreg.errors import FormulaError
from rlinreg.frame.contrasts import Contrast
from rlinreg.frame.model_frame import ModelFrame, Tally
from rlinreg.frame.values import Value


def centred(design: Design, unchanged: Collection[str]) -> Design:
    variables = {
        text: each._replace(contrast=Contrast("sum"))
        for text, each in design.variables.items()
        if each.levels and each.contrast and text not in unchanged
    }
    return replace(design, variables=design.variables | variables)


def change_of_coding(design: Design, recoded: Design) -> Floats:
    """The matrix that turns the coefficients of a design into those of another coding of it."""
    if not any(variable.levels for variable in design.variables.values()):
        return np.eye(design.width)
    frame = _spanning_rows(design)
    old, new = model_matrix(design, frame), model_matrix(recoded, frame)
    change: Any = np.linalg.lstsq(new, old)[0]
    if np.abs(new @ change - old).max() > 1e-8 * np.abs(old).max():
        raise FormulaError(
            "This model changes with its contrasts, since an interaction lacks some of its lower "
            'terms. Add them, or fit it with "contr.sum" for each factor.'
        )
    return change


def _spanning_rows(design: Design) -> ModelFrame:
    """Made-up rows on which two linear predictors agree only if they agree everywhere.

    For each term they cross its factors' levels and a 1 in each of its numeric columns, with every
    other factor at its first level and every other number 0. The last row has only those.
    """
    sizes = {
        text: len(each.levels.labels if each.levels else each.columns)
        for text, each in design.variables.items()
    }
    shapes = [[sizes[text] for text in term.variables] for term in design.terms]
    parts = end_to_end([math.prod(shape) for shape in shapes])
    height = parts[-1].stop + 1
    data = {
        text: np.zeros(height, np.intp) if each.levels else np.zeros((height, sizes[text]))
        for text, each in design.variables.items()
    }
    for term, shape, part in zip(design.terms, shapes, parts, strict=True):
        for text, codes in zip(term.variables, np.indices(shape), strict=True):
            is_factor = design.variables[text].levels
            data[text][part] = codes.ravel() if is_factor else np.eye(sizes[text])[codes.ravel()]
    values, tally = {text: Value(each) for text, each in data.items()}, Tally(height, 0, Counter())
    return ModelFrame(
        values, None, None, None, {}, pd.RangeIndex(height), None, False, tally, height
    )
