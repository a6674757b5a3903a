"""Mixed models. Read `structure.py` and `base.py`, which all of them share, and then `lmer.py`."""

from rlinreg.models.mixed import (  # noqa: F401
    comparison,
    effects,
    intervals,
    plotting,
    prediction,
    satterthwaite,
    saving,
    summary,
)
