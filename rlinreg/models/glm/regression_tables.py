"""How a generalized linear model is described in a table of models."""

import math

from rlinreg.arrays import ratio
from rlinreg.inference.distributions import t_p_value
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import logLik
from rlinreg.interface.hooks import fit_failure, method_name, table_statistics
from rlinreg.models.glm.model import GeneralizedLinearModel
from rlinreg.models.glm.negative_binomial import NegativeBinomialFit
from rlinreg.regression_tables.description import (
    Statistic,
)

_NAMES = {
    ("binomial", "logit"): "logistic",
    ("binomial", "probit"): "probit",
    ("poisson", "log"): "Poisson",
    ("gaussian", "identity"): "normal",
    ("Gamma", "inverse"): "gamma",
}


@register(method_name, GeneralizedLinearModel)
def _name(fit: GeneralizedLinearModel) -> tuple[str, ...]:
    family, link = fit.family.family, fit.family.link
    if name := _NAMES.get((family, link)):
        return (name,)
    return f"glm: {family}", f"link = {link}"


register(method_name, NegativeBinomialFit)(lambda _: ("negative", "binomial"))


@register(fit_failure, GeneralizedLinearModel)
def _failure(fit: GeneralizedLinearModel) -> str:
    if not fit.converged:
        return "did not converge"
    return "has infinite estimates" if fit.infinite else ""


@register(table_statistics, GeneralizedLinearModel)
def _statistics(fit: GeneralizedLinearModel, glanced: dict[str, Statistic]) -> dict[str, Statistic]:
    """R works back from the AIC, and forgets that it counts a dispersion or theta."""
    if math.isfinite(glanced["ll"].value) and logLik(fit).df > fit.rank:
        note = "The log-likelihood is that of logLik(). R's stargazer prints 1 less."
        glanced["ll"] = glanced["ll"]._replace(note=note)
    return glanced


@register(table_statistics, NegativeBinomialFit)
def _statistics_with_theta(
    fit: NegativeBinomialFit, glanced: dict[str, Statistic]
) -> dict[str, Statistic]:
    p_value = float(t_p_value(ratio(fit.theta, fit.SE_theta), math.inf))
    return _statistics(fit, glanced) | {"theta": Statistic(fit.theta, (), p_value, fit.SE_theta)}
