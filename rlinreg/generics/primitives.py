"""What a model tells the inference layer. It registers those that hold for it, and no others.

`nobs`, `deviance`, `df_residual` and `logLik` are primitives too, and are public.
"""

from typing import NamedTuple

from rlinreg.arrays import Floats
from rlinreg.generics.dispatch import NoMethod, generic
from rlinreg.rows.base import OfFrame
from rlinreg.solver.least_squares import Solution
from rlinreg.solver.tall import TallMatrix


class WorkingRows(NamedTuple):
    """The least-squares problem that the estimates solve, times the roots of its weights."""

    regressors: TallMatrix
    residuals: Floats


@generic
def estimates(fit: object) -> Floats:
    """A coefficient for each column of the design, with NaN for an aliased one."""
    raise NoMethod(fit)


@generic
def mean_function(fit: object) -> OfFrame[Floats]:
    """The expected response of each row of a frame, be it fitted or new."""
    raise NoMethod(fit)


@generic
def solution(fit: object) -> Solution:
    """The estimates with the roots of their unscaled covariance and of the hat matrix."""
    raise NoMethod(fit)


@generic
def residual_scale(fit: object) -> float:
    """The root of the dispersion, whose square scales that covariance."""
    raise NoMethod(fit)


@generic
def wald_df(fit: object) -> float:
    """The degrees of freedom of t, or infinity for z. Without it there are no valid tests."""
    raise NoMethod(fit)


def require_tests(fit: object) -> None:
    """Refuse a model, such as a biased one, whose covariance gives no valid tests."""
    wald_df(fit)


@generic
def working_rows(fit: object) -> OfFrame[WorkingRows]:
    """What leverages and the scores of a sandwich are made from."""
    raise NoMethod(fit)


@generic
def minimised_rss(fit: object) -> float:
    """The residual sum of squares, if a Wald test of the model is also a comparison of two."""
    raise NoMethod(fit)
