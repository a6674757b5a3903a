"""R-style linear and ridge regression."""

from rlinreg.errors import RlinregError, RlinregWarning

__all__ = ["RlinregError", "RlinregWarning"]
