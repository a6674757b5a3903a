"""Nonlinear least squares. Read `fit.py` first, and then `curve.py`."""

from rlinreg.models.nls import methods, profile  # noqa: F401
