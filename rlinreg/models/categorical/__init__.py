"""Responses of several classes. Read `multinom.py` or `polr.py` first, and then `model.py`."""

from rlinreg.models.categorical import comparison, effects, methods  # noqa: F401
