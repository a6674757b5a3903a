"""Panel data: the models, tests and covariances of R's plm package."""

from rlinreg.models.panel import (
    covariance,  # noqa: F401
    prediction,  # noqa: F401
    regression_tables,  # noqa: F401
    saving,  # noqa: F401
)
