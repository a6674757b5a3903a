"""Regression with instrumental variables."""

from rlinreg.models.instrumental import saving  # noqa: F401
