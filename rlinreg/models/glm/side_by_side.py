"""How a generalized linear model is described in a table of models."""

import math

from rlinreg.inference.distributions import ratio, t_test
from rlinreg.inference.side_by_side.description import (
    Statistic,
    fit_statistics,
    glanced_statistics,
    method_name,
)
from rlinreg.models.glm.model import GeneralizedLinearModel
from rlinreg.models.glm.negative_binomial import NegativeBinomialFit

_NAMES = {
    ("binomial", "logit"): "logistic",
    ("binomial", "probit"): "probit",
    ("poisson", "log"): "Poisson",
    ("gaussian", "identity"): "normal",
    ("Gamma", "inverse"): "gamma",
}


@method_name.register(GeneralizedLinearModel)
def _name(fit: GeneralizedLinearModel) -> tuple[str, ...]:
    family, link = fit.family.family, fit.family.link
    if name := _NAMES.get((family, link)):
        return (name,)
    return f"glm: {family}", f"link = {link}"


method_name.register(NegativeBinomialFit)(lambda _: ("negative", "binomial"))


@fit_statistics.register(NegativeBinomialFit)
def _statistics(fit: NegativeBinomialFit) -> dict[str, Statistic]:
    p_value = float(t_test(ratio(fit.theta, fit.SE_theta), math.inf))
    return glanced_statistics(fit) | {"theta": Statistic(fit.theta, (), p_value, fit.SE_theta)}
