from rlinreg.inference.cross_validation.estimate import CrossValidation, cv_glm
from rlinreg.models.components.errors import MSEP, RMSEP, ValidationErrors, validationplot
from rlinreg.models.components.estimates import coefplot, explvar
from rlinreg.models.components.fit import ComponentsFit, pcr, plsr
from rlinreg.models.components.summary import ComponentsSummary
from rlinreg.models.glm import refits as glm_refits  # noqa: F401
from rlinreg.models.least_squares import refits as least_squares_refits  # noqa: F401
from rlinreg.models.subsets.fit import Subsets, regsubsets
from rlinreg.models.subsets.summary import SubsetsSummary

__all__ = [
    "MSEP",
    "RMSEP",
    "ComponentsFit",
    "ComponentsSummary",
    "CrossValidation",
    "Subsets",
    "SubsetsSummary",
    "ValidationErrors",
    "coefplot",
    "cv_glm",
    "explvar",
    "pcr",
    "plsr",
    "regsubsets",
    "validationplot",
]
