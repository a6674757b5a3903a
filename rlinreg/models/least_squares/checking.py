"""The methods by which a least-squares fit joins the checks that several models share."""

import inspect
from functools import partial
from typing import Any

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError
from rlinreg.generics.dispatch import Generic
from rlinreg.generics.model import remembered
from rlinreg.generics.primitives import mean_function
from rlinreg.inference import influence
from rlinreg.inference.extractors import response_residuals
from rlinreg.inference.nested import waldtest
from rlinreg.inference.outliers import LinearInfluence, lm_influence
from rlinreg.inference.term_plots import residuals_without, working_residuals
from rlinreg.models.least_squares.fit import LeastSquaresFit
from rlinreg.porting import with_keyword_hints
from rlinreg.rows.base import OfFrame

waldtest.register(LeastSquaresFit)(partial(inspect.unwrap(waldtest), test="F"))


@working_residuals.register(LeastSquaresFit)
def _working_residuals(fit: LeastSquaresFit) -> OfFrame[Floats]:
    return partial(response_residuals, remembered(mean_function, fit))


@residuals_without.register(LeastSquaresFit)
def _residuals_without(fit: LeastSquaresFit, column: int, unexplained: Floats) -> Floats:
    """By the Frisch-Waugh-Lovell theorem, with no refit."""
    residuals = _working_residuals(fit)(fit.rows.whole("avPlots()"))
    return residuals + fit.solution.coefficients[column] * unexplained


def _take_infl(diagnostic: Generic[..., Any]) -> None:
    """R's `infl=` only spares a second computation, as the fit's own memory does here."""
    method = with_keyword_hints(inspect.unwrap(diagnostic))

    @diagnostic.register(LeastSquaresFit)
    def _method(fit: LeastSquaresFit, *given: Any, infl: Any = None, **named: Any) -> Any:
        if infl is not None and not _is_influence_of(fit, infl):
            raise RlinregError("infl must be influence(fit) of this same fit. Leave it out.")
        return method(fit, *given, **named)


def _is_influence_of(fit: LeastSquaresFit, infl: Any) -> bool:
    own = lm_influence(fit, do_coef=False)
    return isinstance(infl, LinearInfluence) and all(
        np.array_equal(theirs, ours, equal_nan=True)
        for theirs, ours in ((infl.hat, own.hat), (infl.wt_res, own.wt_res))
    )


for _name in (
    "hatvalues",
    "rstandard",
    "rstudent",
    "cooks_distance",
    "dffits",
    "covratio",
    "dfbeta",
    "dfbetas",
):
    _take_infl(getattr(influence, _name))
