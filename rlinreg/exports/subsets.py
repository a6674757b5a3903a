from rlinreg.models.components.errors import MSEP, RMSEP, ValidationErrors, validationplot
from rlinreg.models.components.estimates import coefplot, explvar
from rlinreg.models.components.fit import ComponentsFit, pcr, plsr
from rlinreg.models.components.summary import ComponentsSummary
from rlinreg.models.subsets.fit import Subsets, regsubsets
from rlinreg.models.subsets.summary import SubsetsSummary

__all__ = [
    "MSEP",
    "RMSEP",
    "ComponentsFit",
    "ComponentsSummary",
    "Subsets",
    "SubsetsSummary",
    "ValidationErrors",
    "coefplot",
    "explvar",
    "pcr",
    "plsr",
    "regsubsets",
    "validationplot",
]
