"""Local regression: `loess` in `fit.py`, and `lowess` in `scatter.py`."""

from rlinreg.models.loess import methods  # noqa: F401
