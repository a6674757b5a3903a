"""`vcov=` and `cluster=` in `summary`, `tidy` and `confint`, for every model that has a sandwich.

The model's own method is handed a copy of the fit that holds the covariance. `standard_errors`,
`vcov`, `usual_df` and `joint_statistic` answer from it, so that the method needs no code for it.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from rlinreg.errors import ArgumentError
from rlinreg.inference.covariances.given import (
    annotated_covariance,
    failure_notes,
    requested,
    require_sandwich,
)
from rlinreg.inference.estimates import confint, read_df, usual_df
from rlinreg.interface.dispatch import around
from rlinreg.interface.model import Errors, Model, default_method

Fit = TypeVar("Fit", bound=Model)
Method = Callable[..., Any]

ASKING = ("vcov", "vcov_", "cluster")


def with_covariance(
    fit: Fit, vcov: Any = None, df: float | None = None, vcov_: Any = None, **options: Any
) -> Fit:
    """The fit with the errors and degrees of freedom that `coeftest` has under these arguments."""
    matrix, clusters, notes = annotated_covariance(fit, vcov, vcov_, **options)
    if matrix is None and df is None:
        return fit
    dfs = usual_df(fit, "coeftest") if df is None else read_df(df)
    name = _name(*requested(vcov_ if vcov is None else vcov, options))
    # The fit's own notes already tell of any failure.
    return fit.with_errors(Errors(dfs, matrix, name, clusters, notes[len(failure_notes(fit)) :]))


def _name(vcov: Any, options: dict[str, Any]) -> str:
    """The call that gives the matrix, such as vcovHC(type="HC1")."""
    if not callable(vcov):
        return "matrix"
    shown = ", ".join(
        f"{key}={value!r}" if isinstance(value, str | int | float) else f"{key}=..."
        for key, value in options.items()
    )
    name = getattr(vcov, "__name__", "function")
    return f"{name}({shown})" if shown else name


def covariance_taken(fit: Model, method: Method, options: dict[str, Any]) -> Model:
    """Take the keywords that are for a covariance out of `options`, and give the fit under it."""
    if options.keys().isdisjoint(ASKING):
        return fit
    own = inspect.signature(method).parameters
    # In R, `vcov` comes second in the summaries of plm and ivreg, so those call `with_covariance`.
    if "vcov" in own:
        return fit
    asked = {key: options.pop(key) for key in list(options) if key not in own}
    if any(asked.get(key) is not None for key in ASKING):
        require_sandwich(fit)
    return with_covariance(fit, **asked)


def no_coefficient_tests(fit: Model, function: str) -> ArgumentError:
    return ArgumentError(
        f"{function}() of {fit.title} has no errors of coefficients to replace. Pass vcov or "
        "cluster to coeftest(), or for tests of terms pass vcov to Anova()."
    )


@around(confint, Model)
def _confint(method: Method, fit: Model, /, *arguments: Any, **options: Any) -> Any:
    """A profile of the likelihood knows of no other covariance, so the intervals are Wald's."""
    fit = covariance_taken(fit, method, options)
    return (default_method(confint) if fit.errors else method)(fit, *arguments, **options)
