"""Ridge regression, and the choice of its penalty."""

from rlinreg.models.ridge import saving, side_by_side  # noqa: F401
