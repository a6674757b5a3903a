"""Least squares: R's `lm`."""

from rlinreg.models.least_squares import anova, likelihood, saving, selection, summary  # noqa: F401
