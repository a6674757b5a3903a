"""Ridge regression with the conventions of R's MASS package."""

from rlinreg.models.lm_ridge import saving  # noqa: F401
