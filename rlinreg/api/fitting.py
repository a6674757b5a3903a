"""`lm` and `linreg`: two sets of defaults on one engine."""

from typing import Any

from rlinreg import checks
from rlinreg.api.forms import either_form
from rlinreg.api.result import LinearModel
from rlinreg.frame.contrast_argument import read_contrasts
from rlinreg.model import arguments
from rlinreg.model.problem import prepare


def lm(
    formula: str,
    data: Any = None,
    subset: Any = None,
    weights: Any = None,
    na_action: str = "omit",
    *,
    offset: Any = None,
    contrasts: Any = None,
    tol: float = 1e-7,
    env: Any = None,
) -> LinearModel:
    """Fit a linear model by least squares: R's `lm`.

    Args:
        formula: R's formula, in quotes.
        data: A pandas, Polars, PyArrow or Dask table, or a dict of columns. A name that is not a
            column is looked up among the caller's variables.
        subset: R text such as `"hp < 300"`, a boolean mask, positions counted from 0, or an Index
            of row labels.
        weights: R text such as `"1/n"`, or an array. A Series is aligned by its index.
        na_action: `"omit"` drops incomplete rows; `"exclude"` also pads per-row results with NaN
            for them; `"fail"` refuses them.
        offset: R text or an array, added to the model with a coefficient of 1.
        contrasts: A dict from a factor's name to `"contr.sum"` or the like, or to a matrix.
        tol: A column is aliased when less than this share of its norm is left by those before it.
        env: A dict that replaces the caller's variables. Only it can supply your own functions.

    >>> from rlinreg import data, lm
    >>> lm("mpg ~ wt + factor(cyl)", data("mtcars")).coefficients.round(2).to_dict()
    {'(Intercept)': 33.99, 'wt': -3.21, 'factor(cyl)6': -4.26, 'factor(cyl)8': -6.07}
    """
    request = arguments.formula_request(
        "lm",
        formula,
        data,
        env,
        na_action=arguments.read_na_action(na_action),
        contrasts=read_contrasts(contrasts),
        tol=arguments.read_tol(tol),
    )
    request = arguments.with_row_arguments(request, subset=subset, weights=weights, offset=offset)
    return LinearModel.of(prepare(request))


def linreg(
    formula: Any = None,
    data: Any = None,
    ridge: float = 0,
    missing_action: str = "fail",
    *,
    y: Any = None,
    X: Any = None,
    penalize_intercept: bool = True,
    standardize: bool = False,
    intercept: bool | None = None,
    subset: Any = None,
    weights: Any = None,
    env: Any = None,
) -> LinearModel:
    """Fit a linear or ridge regression, as `linreg("y ~ x", data=df)` or `linreg(y, X)`.

    This is the R course package's `linreg`: (XᵀX + λI)⁻¹Xᵀy, with the intercept penalised and the
    columns unscaled. `formula`, `data`, `subset`, `weights` and `env` are as in `lm`.

    Args:
        ridge: The penalty λ. At 0 the fit is least squares.
        missing_action: `"fail"` refuses incomplete rows, and `"omit"` drops them.
        y: The response of the matrix form.
        X: The design of the matrix form, with its own first column of ones.
        penalize_intercept: False leaves the intercept free.
        standardize: True penalises the coefficients of the columns centred and scaled to a root
            mean square of 1. The result is still on the data's scale.
        intercept: False says that X has no column of ones.

    >>> from rlinreg import data, linreg
    >>> linreg("mpg ~ wt", data("mtcars"), ridge=0.5).coefficients.round(3).to_dict()
    {'(Intercept)': 31.168, 'wt': -3.595}
    """
    request = either_form(
        "linreg",
        (formula, y),
        (data, X),
        missing_action,
        intercept,
        env,
        ridge=checks.non_negative("ridge", ridge),
        convention=arguments.read_convention(penalize_intercept, standardize),
    )
    request = arguments.with_row_arguments(request, subset=subset, weights=weights)
    return LinearModel.of(prepare(request))
