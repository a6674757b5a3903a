"""Generalized least squares. Read `fit.py` first, and then `likelihood.py`."""

from rlinreg.models.gls import methods, summary  # noqa: F401
