"""Least squares: R's `lm`."""

from rlinreg.models.least_squares import (  # noqa: F401
    anova,
    checking,
    likelihood,
    refits,
    saving,
    selection,
    side_by_side,
    summary,
)
