"""How a generalized linear model answers the hooks and generics that models share."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, Literal, get_args, overload

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.broom.augment import Style, augment, augmented_table
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.contributions import partial_residuals
from rlinreg.inference.prediction import predict_regression
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import generic, register
from rlinreg.interface.generics import (
    LogLikelihood,
    Prediction,
    Residuals,
    Scale,
    deviance,
    df_residual,
    extractAIC,
    logLik,
    nobs,
    predict,
    resid,
)
from rlinreg.interface.hooks import Scores
from rlinreg.models.glm.estimation import warn_if_unfinished
from rlinreg.models.glm.model import (
    GLM,
    FittedRows,
    final_estimate,
    fitted_rows,
    problem_of,
    row_values,
    with_dispersion,
)
from rlinreg.regression_tables.description import Statistic
from rlinreg.rows.base import OfFrame, Total
from rlinreg.rows.labels import PerRow

_MEAN_NAMES = {"binomial": "prob", "poisson": "rate"}
_METHOD_NAMES = {
    ("binomial", "logit"): "logistic",
    ("binomial", "probit"): "probit",
    ("poisson", "log"): "Poisson",
    ("gaussian", "identity"): "normal",
    ("Gamma", "inverse"): "gamma",
}

register(hooks.estimates, GLM)(lambda fit: final_estimate(fit).solution.coefficients)
register(hooks.solution, GLM)(lambda fit: final_estimate(fit).solution)
register(hooks.residual_scale, GLM)(lambda fit: math.sqrt(fit.estimate.dispersion))
register(hooks.covariance_root, GLM)(lambda fit: final_estimate(fit).solution.covariance_root)
register(hooks.bread_root, GLM)(hooks.covariance_root)
register(hooks.notes, GLM)(lambda fit: fit.notes)
register(hooks.link, GLM)(lambda fit: fit.family.link_functions)
register(hooks.working_residuals, GLM)(lambda fit: row_values(fit, "working"))
register(deviance, GLM)(lambda fit: final_estimate(fit).deviance)
register(df_residual, GLM)(lambda fit: fit.df_residual)
register(nobs, GLM)(lambda fit: fit.estimate.observations)


@register(hooks.contrast_df, GLM)
def _contrast_df(fit: GLM, _: Floats | None) -> float:
    return math.inf if fit.estimate.has_known_dispersion else fit.df_residual


@register(hooks.large_sample, GLM)
def _large_sample(fit: GLM) -> set[hooks.Tested]:
    """These have z tests in R even where the dispersion is estimated."""
    functions: set[hooks.Tested] = {"confint", "coeftest", "linearHypothesis"}
    return functions if fit.family.name in ("gaussian", "Gamma") else functions | {"emmeans"}


@register(hooks.estfun, GLM)
def _estfun(fit: GLM) -> OfFrame[Scores]:
    return partial(_scores, fitted_rows(fit))


def _scores(fitted: OfFrame[FittedRows], frame: ModelFrame) -> Scores:
    rows = fitted(frame)
    return Scores(rows.weighted_design(), rows.where_weighted(rows.working) * np.sqrt(rows.weights))


@register(resid, GLM)
def _resid(fit: GLM, type: str = "deviance") -> PerRow:
    kind = checks.choice("type", type, (*get_args(Residuals), "partial"))
    if kind == "partial":
        return partial_residuals(fit, row_values(fit, "working"))
    return fit.rows.per_row(row_values(fit, kind))


@register(logLik, GLM)
def _log_likelihood(fit: GLM) -> LogLikelihood:
    estimate = final_estimate(fit)
    return LogLikelihood(estimate.log_likelihood, estimate.parameters, estimate.observations)


@register(extractAIC, GLM)
def _extract_aic(fit: GLM, scale: float = 0, k: float = 2) -> tuple[int, float]:
    checks.non_negative("scale", scale)  # As in R, it changes nothing.
    return fit.rank, final_estimate(fit).selection_score(checks.non_negative("k", k))


@register(hooks.row_weights, GLM)
def _weights(fit: GLM, kind: str) -> OfFrame[Floats]:
    return row_values(fit, "prior" if kind == "prior" else "weights")


@register(hooks.residuals_without, GLM)
def _residuals_without(fit: GLM, column: int, unexplained: Floats) -> Floats:
    """Pearson's, as in Wang (1985)."""
    others = [each for each in fit.estimate.solution.kept.tolist() if each != column]
    smaller = fit.estimate_again(problem_of(fit).select(others))
    warn_if_unfinished(smaller)
    coefficients = np.zeros(fit.design.width)
    coefficients[others] = smaller.solution.effective
    estimate = smaller._replace(solution=replace(fit.estimate.solution, coefficients=coefficients))
    return FittedRows(fit.design, estimate, fit.rows.whole("avPlots()")).pearson


@register(hooks.pearson_statistic, GLM)
def _pearson_statistic(fit: GLM) -> float:
    residuals = row_values(fit, "pearson")
    return float(fit.rows.reduce(lambda frame: Total(np.square(residuals(frame)).sum())).value)


@register(predict, GLM)
def _predict(
    fit: GLM,
    newdata: Any = None,
    type: str = "link",
    se_fit: bool = False,
    dispersion: float | None = None,
    terms: Any = None,
    *,
    interval: str | None = None,
    level: float = 0.95,
) -> Any:
    """R's order of arguments, and its `dispersion`."""
    fit = with_dispersion(fit, dispersion)
    return predict_regression(
        fit, newdata, type=type, se_fit=se_fit, interval=interval, level=level, terms=terms
    )


@overload
def predict_glm(
    fit: GLM,
    newdata: Any = None,
    type: Scale | Literal["terms"] = ...,
    *,
    se_fit: Literal[True],
    **options: Any,
) -> Prediction: ...
@overload
def predict_glm(
    fit: GLM,
    newdata: Any = None,
    type: Scale = ...,
    *,
    interval: Literal["confidence"],
    **options: Any,
) -> pd.DataFrame: ...
@overload
def predict_glm(
    fit: GLM, newdata: Any = None, *, type: Literal["terms"], **options: Any
) -> pd.DataFrame: ...
@overload
def predict_glm(fit: GLM, newdata: Any = None, type: Scale = ..., **options: Any) -> pd.Series: ...
@generic
def predict_glm(
    fit: GLM, newdata: Any = None, type: str = "link", *arguments: Any, **options: Any
) -> Any:
    """`predict`, for a generalized linear model only: R's `predict.glm`.

    `fit`, `newdata`, `type` and the other `arguments` are as in `predict`.

    Returns:
        What `predict` does.

    >>> from rlinreg import binomial, data, glm, predict_glm
    >>> fit = glm("am ~ wt", binomial, data("mtcars"))
    >>> predict_glm(fit, {"wt": [3]}, "response").round(3).tolist()
    [0.492]
    """
    return predict(fit, newdata, type, *arguments, **options)


@register(augment, GLM)
def _augment(
    fit: GLM,
    data: Any = None,
    newdata: Any = None,
    type_predict: str = "link",
    type_residuals: str = "deviance",
    se_fit: bool = False,
    interval: str | None = None,
    conf_level: float = 0.95,
) -> pd.DataFrame:
    scale = checks.choice("type_predict", type_predict, get_args(Scale))
    kind = checks.choice("type_residuals", type_residuals, ("deviance", "pearson"))
    standardized = "standardized" if kind == "deviance" else "standardized_pearson"
    style = Style({"type": scale}, {"type": kind}, standardized, has_new_residuals=False)
    return augmented_table(fit, data, newdata, se_fit, interval, conf_level, style)


@register(hooks.distribution_name, GLM)
def _distribution_name(fit: GLM) -> str:
    family = fit.family
    name = family.name if fit.estimate.has_known_dispersion else family.family
    return f"{name} with variance {family.varfun}" if family.varfun else name


@register(hooks.mean_name, GLM)
def _mean_name(fit: GLM) -> str:
    return _MEAN_NAMES.get(fit.family.name.removeprefix("quasi"), "response")


@register(hooks.method_name, GLM)
def _name(fit: GLM) -> tuple[str, ...]:
    family, link = fit.family.family, fit.family.link
    if name := _METHOD_NAMES.get((family, link)):
        return (name,)
    return f"glm: {family}", f"link = {link}"


@register(hooks.fit_failure, GLM)
def _failure(fit: GLM) -> str:
    if not fit.converged:
        return "did not converge"
    return "has infinite estimates" if fit.infinite else ""


@register(hooks.table_statistics, GLM)
def table_statistics(fit: GLM, glanced: dict[str, Statistic]) -> dict[str, Statistic]:
    """R works back from the AIC, and forgets that it counts a dispersion or theta."""
    if math.isfinite(glanced["ll"].value) and logLik(fit).df > fit.rank:
        note = "The log-likelihood is that of logLik(). R's stargazer prints 1 less."
        glanced["ll"] = glanced["ll"]._replace(note=note)
    return glanced
