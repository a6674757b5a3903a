"""`linreg`: least squares or, with a penalty, ridge."""

from dataclasses import replace
from typing import Any, Literal, TypedDict, Unpack, overload

from rlinreg import checks
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.fitting.matrix_form import either_form
from rlinreg.inference.update import update, updated
from rlinreg.interface.dispatch import register
from rlinreg.models.least_squares.fit import LeastSquaresFit, fit_least_squares
from rlinreg.models.linear import LinearModel
from rlinreg.models.ridge.fit import CONVENTION_OPTIONS, RidgeFit, fit_ridge
from rlinreg.porting import public


class _Keywords(TypedDict, total=False):
    y: Any
    X: Any
    penalize_intercept: bool
    standardize: bool
    intercept: bool | None
    subset: Any
    weights: Any
    offset: Any
    contrasts: Any
    tol: float
    env: Any


@overload
def linreg(
    formula: Any = None,
    data: Any = None,
    ridge: Literal[0] = 0,
    missing_action: NaAction = "fail",
    **keywords: Unpack[_Keywords],
) -> LeastSquaresFit: ...
@overload
def linreg(
    formula: Any = None,
    data: Any = None,
    ridge: float = ...,
    missing_action: NaAction = "fail",
    **keywords: Unpack[_Keywords],
) -> RidgeFit: ...
@public
def linreg(
    formula: Any = None,
    data: Any = None,
    ridge: float = 0,
    missing_action: NaAction = "fail",
    *,
    y: Any = None,
    X: Any = None,
    penalize_intercept: bool = True,
    standardize: bool = False,
    intercept: bool | None = None,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    contrasts: Any = None,
    tol: float = 1e-7,
    env: Any = None,
) -> LinearModel:
    """Fit a linear or ridge regression, as `linreg("y ~ x", data=df)` or `linreg(y, X)`.

    This is the R course package's `linreg`: (XᵀX + λI)⁻¹Xᵀy, with the intercept penalised and the
    columns unscaled. `formula`, `data`, `subset`, `weights`, `offset`, `contrasts`, `tol` and `env`
    are as in `lm`.

    Args:
        ridge: The penalty λ. At 0 the fit is least squares.
        missing_action: `"fail"` refuses incomplete rows, and `"omit"` drops them. It is `lm`'s
            `na_action`.
        y: The response of the matrix form.
        X: The design of the matrix form, with its own first column of ones.
        penalize_intercept: False leaves the intercept free.
        standardize: True penalises the coefficients of the columns centred and scaled to a root
            mean square of 1. The result is still on the data's scale.
        intercept: False says that X has no column of ones.

    Returns:
        A least-squares fit, as from `lm`, or with a penalty a ridge fit, which has no tests.

    >>> from rlinreg import data, linreg
    >>> linreg("mpg ~ wt", data("mtcars"), ridge=0.5).coefficients.round(3).to_dict()
    {'(Intercept)': 31.168, 'wt': -3.595}
    """
    return either_form(_LINREG, locals()).fit()


def _fit(call: Call) -> LinearModel:
    return fit_ridge(call) if call.options["ridge"] else fit_least_squares(call)


_LINREG = Fitter(linreg, _fit, {"ridge": checks.non_negative, **CONVENTION_OPTIONS})


@register(update, LinearModel)
def _update(fit: LinearModel, formula: str | None = None, **changes: Any) -> LinearModel:
    """`linreg` takes all that `lm` does, so one of its own arguments makes the call its."""
    call = fit.call
    if call.fitter is not _LINREG and changes.keys() & _LINREG.options.keys():
        defaults = {name: _LINREG.defaults[name] for name in _LINREG.options}
        call = replace(call, fitter=_LINREG).changed(defaults)
    return updated(call, fit.recipe.formula, formula, changes).fit()
