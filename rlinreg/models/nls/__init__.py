"""Nonlinear least squares. Read `fit.py` first, and then `curve.py`."""

from rlinreg.models.nls import effects, methods, profile  # noqa: F401
