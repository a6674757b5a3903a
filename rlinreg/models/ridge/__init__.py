"""Ridge regression, and the choice of its penalty."""

from rlinreg.models.ridge import saving  # noqa: F401
