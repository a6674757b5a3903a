from rlinreg.inference.estimates import confint_default
from rlinreg.models.glm.families import (
    Family,
    Gamma,
    binomial,
    gaussian,
    inverse_gaussian,
    negative_binomial,
    poisson,
    quasi,
    quasibinomial,
    quasipoisson,
)
from rlinreg.models.glm.fit import glm, glm_control
from rlinreg.models.glm.model import GeneralizedLinearModel
from rlinreg.models.glm.negative_binomial import NegativeBinomialFit, glm_nb
from rlinreg.models.glm.summary import GeneralizedSummary

__all__ = [
    "Family",
    "Gamma",
    "GeneralizedLinearModel",
    "GeneralizedSummary",
    "NegativeBinomialFit",
    "binomial",
    "confint_default",
    "gaussian",
    "glm",
    "glm_control",
    "glm_nb",
    "inverse_gaussian",
    "negative_binomial",
    "poisson",
    "quasi",
    "quasibinomial",
    "quasipoisson",
]
