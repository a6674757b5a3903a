"""Panel data."""

from rlinreg.models.panel.effects import fixef
from rlinreg.models.panel.fit import plm
from rlinreg.models.panel.specification import pFtest, phtest

__all__ = ["fixef", "pFtest", "phtest", "plm"]
