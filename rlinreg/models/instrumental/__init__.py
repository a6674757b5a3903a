"""Regression with instrumental variables."""

from rlinreg.models.instrumental import (
    matrices,  # noqa: F401
    regression_tables,  # noqa: F401
    saving,  # noqa: F401
    summary,  # noqa: F401
    wald,  # noqa: F401
)
