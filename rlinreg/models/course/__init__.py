"""The functions of the R course package, which serve least squares and ridge alike."""

from rlinreg.models.course import product  # noqa: F401
