"""The parts of a fit that follow from its recipe, its estimates and its mean function."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, get_args

import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design import pieces
from rlinreg.design.codings import read_contrasts
from rlinreg.design.specification import Design
from rlinreg.errors import ArgumentError
from rlinreg.fitting.unfitted import BareFormula, fitted_variables
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.dispatch import NoMethod, generic, register
from rlinreg.interface.generics import coef, fitted, resid
from rlinreg.interface.hooks import coefficient_names, estimates, mean_function, row_weights
from rlinreg.interface.model import Model, remembered
from rlinreg.rows.base import OfFrame, Rows
from rlinreg.rows.labels import Labelling, PerRow

Weights = Literal["prior", "working"]


@register(coef, Model)
def _coef(fit: Model) -> pd.Series:
    series = pd.Series(estimates(fit), coefficient_names(fit).view(), copy=True)
    if columns := fit.recipe.form.response_columns:
        # So that predict(X, fit.coefficients) has the shape of y too.
        series.attrs["response_columns"] = columns
    if times := fit.design.times:
        # And so that it knows what each slope of a time is per. Plain values, for to_parquet.
        series.attrs["times"] = [
            [series.index[at], time.kind.value, time.unit] for at, time in times.items()
        ]
    return series


@register(fitted, Model)
def _fitted(fit: Model) -> PerRow:
    return fit.rows.per_row(partial(copied, remembered(mean_function, fit)), fit.labelling)


def copied(compute: OfFrame[Floats], frame: ModelFrame) -> Floats:
    return compute(frame).copy()


@register(resid, Model)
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
def model_matrix(
    fit: object, data: Any = None, contrasts_arg: Any = None, **options: Any
) -> pd.DataFrame:
    """The design matrix, with R's column names: R's `model.matrix`.

    Args:
        fit: A fit, or a formula, which needs no response. As in R, a formula's matrix has a column
            for a level that does not occur.
        data: The formula's table, or other data to code as the fit's was coded.
        contrasts_arg: For a formula: `contrasts` as in `lm`. It takes `env` too.

    Other Parameters:
        component (str): For `ivreg`: "projected", "regressors" or "instruments".

    Returns:
        A DataFrame of the complete rows. On Dask it is lazy.

    >>> from rlinreg import data, lm, model_matrix
    >>> model_matrix(lm("len ~ supp", data("ToothGrowth"))).iloc[[0, -1]]
        (Intercept)  suppVC
    1           1.0     1.0
    60          1.0     0.0
    >>> model_matrix("~ 0 + wool", data("warpbreaks")).sum().to_dict()
    {'woolA': 27.0, 'woolB': 27.0}
    """
    raise NoMethod(fit)


@register(model_matrix, Model)
def _of_fit(fit: Model, data: Any = None) -> PerRow:
    return design_matrix(fit.design, fit.rows if data is None else fit.recipe.new_rows(data))


@register(model_matrix, str)
def _of_formula(
    fit: str, data: Any = None, contrasts_arg: Any = None, *, env: Any = None
) -> PerRow:
    return design_matrix(*BareFormula.read(fit, data, env).coded(read_contrasts(contrasts_arg)))


def design_matrix(design: Design, rows: Rows) -> PerRow:
    return rows.per_row(partial(pieces.model_matrix, design), Labelling(design.names, padded=False))


@generic
def model_frame(formula: Model | str, data: Any = None, *, env: Any = None) -> pd.DataFrame:
    """The variables of a fit or of a formula, on the rows used: R's `model.frame`.

    Args:
        formula: A formula, or a fit, for which this is also `fit.model`.
        data: A formula's table.
        env: For a formula, as in `lm`.

    Returns:
        A DataFrame, in which a matrix such as `poly(x, 2)` has a column for each of its own.

    >>> from rlinreg import data, lm, model_frame
    >>> model_frame(lm("dist ~ I(speed^2)", data("cars"), weights="1/speed")).head(2)
       dist  I(speed^2)  (weights)
    1   2.0        16.0       0.25
    2  10.0        16.0       0.25
    """
    if isinstance(formula, str):
        return BareFormula.read(formula, data, env).variables()
    if data is not None or env is not None:
        raise ArgumentError("A fit has its own rows. For others, pass formula(fit) and the data.")
    return fitted_variables(formula)


@generic
def weights(fit: Model, type: Weights = "prior") -> pd.Series | None:
    """The weights of the rows: R's `weights`.

    Args:
        fit: A fit.
        type: For a GLM: "prior" or "working".

    Returns:
        A Series on the data's index, or None for an unweighted linear model.

    >>> from rlinreg import data, lm, weights
    >>> weights(lm("dist ~ speed", data("cars"), weights="1/speed")).head(1).to_dict()
    {1: 0.25}
    """
    compute = row_weights(fit, checks.choice("type", type, get_args(Weights)))
    return None if compute is None else fit.rows.per_row(compute)


@generic
def formula(fit: Model) -> str:
    """The fit's formula as text, with `.` spelled out: R's `formula`.

    Args:
        fit: Any fit.

    Returns:
        R text, which a fitting function takes again.

    >>> from rlinreg import data, formula, lm
    >>> formula(lm("Volume ~ .", data("trees")))
    'Volume ~ Girth + Height'
    """
    return fit.recipe.formula.text
