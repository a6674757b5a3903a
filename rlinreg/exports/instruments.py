from rlinreg.inference.clustered import vcovCL
from rlinreg.inference.hac import NeweyWest, vcovHAC
from rlinreg.inference.sandwich import sandwich
from rlinreg.models.instrumental.fit import InstrumentalFit, ivreg
from rlinreg.models.instrumental.summary import InstrumentalSummary

__all__ = [
    "InstrumentalFit",
    "InstrumentalSummary",
    "NeweyWest",
    "ivreg",
    "sandwich",
    "vcovCL",
    "vcovHAC",
]
