"""Every hook that a model may fill. It registers those that hold for it, and no others.

A hook that raises `NoMethod` has no default, and whatever rests on it is refused by name. The
public generics in `generics.py` are filled in the same way. A model extends the formula through
its `Fitter`'s `extension`, since that is needed before there is a fit.

"Kept" coefficients are those that are not aliased.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence, Set
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, Integers
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.dispatch import NoMethod, hook
from rlinreg.interface.generics import df_residual
from rlinreg.linalg.least_squares import Solution
from rlinreg.linalg.tall import TallMatrix
from rlinreg.rows.base import OfFrame

if TYPE_CHECKING:
    from rlinreg.diagnostics.influence import Influence
    from rlinreg.inference.links import Link
    from rlinreg.interface.model import Model
    from rlinreg.regression_tables.description import Statistic
    from rlinreg.selection.candidates import Candidates

# Coefficients


@hook
def estimates(fit: Model) -> Floats:
    """The coefficients as one vector, with NaN for an aliased one."""
    raise NoMethod(fit)


@hook
def coefficient_names(fit: Model) -> pd.Index:
    """A name for each of the `estimates`."""
    return fit.design.names


@hook
def design_columns(fit: Model) -> Integers:
    """The column of the design that each multiplies, or -1 for none, as for a threshold."""
    return np.arange(fit.design.width)


# Their covariance, and tests


@hook
def covariance_root(fit: Model) -> Floats:
    """Times its transpose and `residual_scale` squared, this is `vcov` of the kept coefficients."""
    raise NoMethod(fit)


@hook
def residual_scale(fit: Model) -> float:
    """The root of the dispersion."""
    return 1.0


@hook
def contrast_df(fit: Model, contrasts: Floats | None) -> Floats | float:
    """The degrees of freedom of t (infinity for z) of each row of multipliers, or of them all.

    None stands for each coefficient on its own. Without this hook there are no valid tests.
    """
    raise NoMethod(fit)


@hook
def joint_df(fit: Model, contrasts: Floats) -> float:
    """The denominator's degrees of freedom in the F test of all these rows at once."""
    return df_residual(fit)


Tested = Literal[
    "summary", "confint", "coeftest", "linearHypothesis", "waldtest", "emmeans", "predict"
]


@hook
def large_sample(fit: Model) -> Set[Tested]:
    """The functions that by R's custom default to z or chi-squared, whatever `contrast_df` is."""
    return {"waldtest"}


@hook
def minimised_rss(fit: Model) -> float:
    """The residual sum of squares, if a Wald test of the model is also a comparison of two."""
    raise NoMethod(fit)


# Sandwich covariances


class Scores(NamedTuple):
    """Each row's scores, as its `regressors` times its residual.

    For a model with a `solution`, both carry the root of the row's working weight.
    """

    regressors: TallMatrix
    residuals: Floats


@hook
def estfun(fit: Model) -> OfFrame[Scores]:
    """Each row's terms in the estimating equations, with a column for every coefficient."""
    raise NoMethod(fit)


@hook
def bread_root(fit: Model) -> Floats:
    """Times its transpose, this is the inverse of minus the derivative of those equations."""
    raise NoMethod(fit)


@hook
def leverages(fit: Model) -> OfFrame[Floats]:
    """The diagonal of the hat matrix."""
    return partial(_leverages, estfun(fit), solution(fit))


def _leverages(scores: OfFrame[Scores], solved: Solution, frame: ModelFrame) -> Floats:
    return solved.leverages(scores(frame).regressors)


# Means and residuals


@hook
def mean_function(fit: Model) -> OfFrame[Floats]:
    """The expected response of each row, be it fitted or new. A `Regression` has one already."""
    raise NoMethod(fit)


@hook
def link(fit: Model) -> Link | None:
    """The link of a `Regression`, or None if its response is the linear predictor plus an error."""
    return None


@hook
def solution(fit: Model) -> Solution:
    """The weighted least squares that gave the estimates, which knows what can be estimated."""
    raise NoMethod(fit)


@hook
def row_weights(fit: Model, kind: str) -> OfFrame[Floats] | None:
    """The "prior" or the "working" weights, or None for an unweighted fit."""
    return _prior_weights if "weights" in fit.call.per_row else None


def _prior_weights(frame: ModelFrame) -> Floats:
    assert frame.weights is not None
    return frame.weights.copy()


@hook
def working_residuals(fit: Model) -> OfFrame[Floats]:
    """The unweighted residuals on the scale of the linear predictor, for plots of terms."""
    raise NoMethod(fit)


@hook
def residuals_without(fit: Model, column: int, unexplained: Floats) -> Floats:
    """The residuals of the fit without a column, given the part of it that no other explains."""
    raise NoMethod(fit)


@hook
def pearson_statistic(fit: Model) -> float:
    """The sum of the squared Pearson residuals."""
    raise NoMethod(fit)


@hook
def deletion_diagnostics(fit: Model) -> OfFrame[Influence]:
    """What leaving out each row would change: `Influence.of(fit)`, or that of a subclass."""
    raise NoMethod(fit)


# Refitting


@hook
def candidates_class(fit: Model) -> type[Candidates]:
    """The class that scores the models one term away, for `drop1`, `add1` and `step`."""
    raise NoMethod(fit)


# For each fold's positions in a frame, the coefficients without it, with NaN where aliased.
Refitter = Callable[[ModelFrame, Sequence[Integers]], Iterator[Floats]]


@hook
def refitter(fit: Model) -> Refitter | None:
    """How `cv_glm` fits again on fewer rows. None says that it is by least squares."""
    raise NoMethod(fit)


# Words in printouts


@hook
def notes(fit: Model) -> Sequence[str]:
    """What a reader must know of this fit, beyond what its design says of itself."""
    return ()


@hook
def sandwich_notes(fit: Model, uses_leverage: bool) -> Sequence[str]:
    """How R's sandwich covariances of this fit differ from ours, if they do."""
    return ()


@hook
def method_name(fit: Model) -> tuple[str, ...]:
    """The estimator's name in a table of models, on one line or two."""
    return (fit.call.fitter.name,)


@hook
def equations(fit: Model) -> Sequence[Model]:
    """What gets a column there: the fit itself or, say, the log odds of each of its classes."""
    return [fit]


@hook
def table_statistics(fit: Model, glanced: dict[str, Statistic]) -> dict[str, Statistic]:
    """The statistics under it there, by stargazer's codes, given those that `glance` has."""
    return glanced


@hook
def df_method(fit: Model) -> str:
    """What `emmeans` calls the way in which `contrast_df` is found, if that is approximate."""
    return ""


@hook
def fit_failure(fit: Model) -> str:
    """Why the estimates are not final, such as "did not converge", or "" if they are."""
    return ""


@hook
def mean_name(fit: Model) -> str:
    """What `emmeans` calls a mean on the response's scale."""
    return "response"


@hook
def distribution_name(fit: Model) -> str:
    """What tells apart fits of one class whose deviances are on different scales."""
    return ""
