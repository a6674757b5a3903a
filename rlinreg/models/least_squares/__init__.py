"""Least squares: R's `lm`."""

from rlinreg.models.least_squares import (  # noqa: F401
    anova,
    likelihood,
    multivariate,
    saving,
    selection,
    summary,
)
