"""Least squares: R's `lm`."""

from rlinreg.models.least_squares import anova, likelihood, selection, summary  # noqa: F401
