"""`lm`, and the fit that it makes."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import listing
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.fitting.preparation import Prepared, prepare
from rlinreg.fitting.reduced import Reduced, misfit_of_rows, reduce_rows
from rlinreg.formula import syntax
from rlinreg.formula.syntax import Formula
from rlinreg.inference.estimates import check_singular_ok
from rlinreg.inference.extractors import response_residuals
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.hooks import (
    mean_function,
    minimised_rss,
    residuals_without,
    working_residuals,
)
from rlinreg.interface.model import remembered
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.linalg.refinement import refined
from rlinreg.models.least_squares.responses import MultivariateFit, OneResponse, response_names
from rlinreg.models.linear import LinearModel
from rlinreg.porting import public
from rlinreg.rows.base import OfFrame

if TYPE_CHECKING:
    from rlinreg.models.least_squares.summary import Summary

ZERO_WEIGHTS_NOTE = "Rows of zero weight are left out. R counts them."


@dataclass(frozen=True, eq=False, repr=False)
class LeastSquaresFit(LinearModel):
    """What `lm` returns, and `linreg` with no penalty."""

    title = "a least-squares fit"

    solution: LeastSquares

    if TYPE_CHECKING:

        def summary(self, correlation: bool = False, **covariance: Any) -> "Summary": ...

        @property
        def df_residual(self) -> int: ...


register(hooks.contrast_df, LeastSquaresFit)(lambda fit, _: fit.df_residual)
register(hooks.large_sample, LeastSquaresFit)(lambda _: set())
register(hooks.bread_root, LeastSquaresFit)(hooks.covariance_root)
register(hooks.refitter, LeastSquaresFit)(lambda _: None)
register(hooks.method_name, LeastSquaresFit)(lambda _: ("OLS",))
register(minimised_rss, LeastSquaresFit)(lambda fit: fit.rss)


@register(hooks.notes, LeastSquaresFit)
def _notes(fit: LeastSquaresFit) -> list[str]:
    """Only timestamps are kept with less than `tol` of their norm, since their origin is remote."""
    if not fit.design.times:
        return []
    upper = fit.solution.upper
    lost = fit.solution.kept[np.abs(upper.diagonal()) < fit.call.tol * column_norms(upper)]
    note = f"R drops {listing(fit.design.names[lost])} as aliased, for times so close together."
    return [note] if len(lost) else []


@register(working_residuals, LeastSquaresFit)
def _working_residuals(fit: LeastSquaresFit) -> OfFrame[Floats]:
    return partial(response_residuals, remembered(mean_function, fit))


@register(residuals_without, LeastSquaresFit)
def _residuals_without(fit: LeastSquaresFit, column: int, unexplained: Floats) -> Floats:
    """By the Frisch-Waugh-Lovell theorem, with no refit."""
    residuals = _working_residuals(fit)(fit.rows.whole("avPlots()"))
    return residuals + fit.solution.coefficients[column] * unexplained


@public
def lm(
    formula: str,
    data: Any = None,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction = "omit",
    *,
    offset: Any = None,
    contrasts: Any = None,
    tol: float = 1e-7,
    env: Any = None,
    model: bool = True,
    x: bool = False,
    y: bool = False,
    qr: bool = True,
    singular_ok: bool = True,
) -> LeastSquaresFit:
    """Fit a linear model by least squares: R's `lm`.

    Args:
        formula: R's formula, in quotes. `cbind(y1, y2)` on the left fits several responses.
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
        model: R's request for `fit.model`. Here that is always made when it is asked for.
        x: Likewise for `fit.x`, the design matrix.
        y: Likewise for `fit.y`, the response.
        qr: Likewise for the triangular factor, which is always kept.
        singular_ok: False refuses a fit with aliased columns.

    Returns:
        The fit, with R's fields, such as `coefficients`, `residuals` and `fitted_values`.
        With several responses it is a `MultivariateFit`, where those have a column for each.

    >>> from rlinreg import data, lm
    >>> lm("mpg ~ wt + factor(cyl)", data("mtcars")).coefficients.round(2).to_dict()
    {'(Intercept)': 33.99, 'wt': -3.21, 'factor(cyl)6': -4.26, 'factor(cyl)8': -6.07}
    """
    for request in (("model", model), ("x", x), ("y", y), ("qr", qr)):
        checks.flag(*request)
    fit = _LM.call(formula, data, locals()).fit()
    check_singular_ok(
        each_response(fit)[0] if isinstance(fit, MultivariateFit) else fit, singular_ok
    )
    return fit


def fit_least_squares(call: Call) -> LeastSquaresFit:
    model = prepare(call)
    return solved(model, reduce_rows(model))


def solved(model: Prepared, reduced: Reduced) -> LeastSquaresFit:
    triangle, measure = reduced.triangle, partial(misfit_of_rows, model)
    tolerated = _tolerated_error(model, triangle.observations)
    solution = refined(least_squares(triangle, model.tolerances), triangle, measure, tolerated)
    return LeastSquaresFit.of(model, reduced.tally, reduced, solution)


def each_response(fit: MultivariateFit) -> list[LeastSquaresFit]:
    """For their summaries and intervals, which need only the counts in the joint `reduced`."""
    fits = []
    for at, (name, solution) in enumerate(zip(fit.responses, fit.solutions, strict=True)):
        call = fit.call.but(formula=Formula(syntax.name(name), fit.call.formula.right))
        rows = OneResponse(fit.rows, at)
        fits.append(LeastSquaresFit(call, fit.recipe, rows, fit.tally, fit.reduced, solution))
    return fits


def _tolerated_error(model: Prepared, observations: int) -> float:
    """Refinement costs several passes, so the dearer a pass is, the more must be at stake."""
    cells = observations * model.design.width
    if cells < 1e6 and model.rows.are_in_memory:
        return 1e-13
    return 1e-9 if cells < 3e7 else 1e-7


def _fit(call: Call) -> LeastSquaresFit | MultivariateFit:
    model = prepare(call, several_responses=True)
    reduced = reduce_rows(model)
    if not reduced.responses:
        return solved(model, reduced)
    names, solutions = response_names(model, reduced.responses), []
    for at in range(len(names)):
        one = replace(model, rows=OneResponse(model.rows, at))
        triangle = reduced.triangle.of_response(model.design.width, at)
        solutions.append(solved(one, reduced._replace(triangle=triangle)).solution)
    return MultivariateFit.of(model, reduced.tally, reduced, names, tuple(solutions))


_LM = Fitter(lm, _fit, handled=("model", "x", "y", "qr", "singular_ok"))
