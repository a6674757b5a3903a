"""Regression with instrumental variables."""

from rlinreg.models.instrumental import matrices, saving, side_by_side, summary, wald  # noqa: F401
