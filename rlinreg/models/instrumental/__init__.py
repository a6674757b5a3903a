"""Regression with instrumental variables."""

from rlinreg.models.instrumental import methods, saving, summary  # noqa: F401
