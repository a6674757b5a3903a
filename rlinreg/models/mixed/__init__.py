"""Mixed models. Read `structure.py` and `base.py`, which all of them share, and then `lmer.py`."""

from rlinreg.models.mixed import effects, prediction, summary  # noqa: F401
