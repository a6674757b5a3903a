"""Regression on principal components, and partial least squares."""

from rlinreg.models.components import saving  # noqa: F401
