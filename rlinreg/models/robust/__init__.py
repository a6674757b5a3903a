"""Robust regression by M-estimation. Read `fit.py` first, and then `methods.py`."""

from rlinreg.models.robust import methods, summary  # noqa: F401
