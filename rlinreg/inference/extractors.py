"""The parts of a fit that follow from its recipe, its estimates and its mean function."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design import pieces
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.generics.dispatch import generic
from rlinreg.generics.extractors import coef, fitted, resid
from rlinreg.generics.model import Model, remembered
from rlinreg.generics.primitives import estimates, mean_function
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import Labelling, PerRow


@coef.register(Model)
def _coef(fit: Model) -> pd.Series:
    series = pd.Series(estimates(fit), fit.design.names.view(), copy=True)
    if columns := fit.recipe.form.response_columns:
        # So that predict(X, fit.coefficients) has the shape of y too.
        series.attrs["response_columns"] = columns
    return series


@fitted.register(Model)
def _fitted(fit: Model) -> PerRow:
    return fit.rows.per_row(partial(_copied, remembered(mean_function, fit)), fit.labelling)


def _copied(compute: OfFrame[Floats], frame: ModelFrame) -> Floats:
    return compute(frame).copy()


@resid.register(Model)
def _resid(fit: Model, type: str = "response") -> PerRow:
    checks.choice("type", type, ("response",))
    return residuals_by(response_residuals, fit)


def residuals_by(kind: Callable[[OfFrame[Floats], ModelFrame], Floats], fit: Model) -> PerRow:
    return fit.rows.per_row(partial(kind, remembered(mean_function, fit)), fit.labelling)


def response_residuals(means: OfFrame[Floats], frame: ModelFrame) -> Floats:
    assert frame.response is not None
    # The means of a path of fits have a column for each.
    return (frame.response - means(frame).T).T


@generic
def model_matrix(fit: Model) -> PerRow:
    """The design matrix, with R's column names: R's `model.matrix`.

    >>> from rlinreg import data, lm, model_matrix
    >>> model_matrix(lm("len ~ supp", data("ToothGrowth"))).iloc[[0, -1]]
        (Intercept)  suppVC
    1           1.0     1.0
    60          1.0     0.0
    """
    labelling = Labelling(fit.design.names, padded=False)
    return fit.rows.per_row(partial(pieces.model_matrix, fit.design), labelling)


@generic
def formula(fit: Model) -> str:
    """The fit's formula as text, with `.` spelled out: R's `formula`.

    >>> from rlinreg import data, formula, lm
    >>> formula(lm("Volume ~ .", data("trees")))
    'Volume ~ Girth + Height'
    """
    return fit.recipe.formula.text
