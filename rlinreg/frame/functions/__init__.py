"""The functions that R text can call. Importing a module registers its functions."""

from rlinreg.frame.functions import (  # noqa: F401
    calendar,
    categorical,
    coding,
    conversions,
    cut,
    mathematics,
    polynomials,
    splines,
    summaries,
    vectors,
)
from rlinreg.frame.functions.registry import FUNCTIONS

__all__ = ["FUNCTIONS"]
