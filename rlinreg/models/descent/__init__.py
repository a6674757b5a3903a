"""Gradient descent, as courses teach it."""

from rlinreg.models.descent import saving  # noqa: F401
