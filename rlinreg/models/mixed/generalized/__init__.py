"""`glmer`. Its likelihood is in `laplace.py`, and is maximised in `search.py`."""

from rlinreg.models.mixed.generalized import inference, saving  # noqa: F401
