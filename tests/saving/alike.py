"""Compare a loaded model's answers with the fit's own."""

import re

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import rlinreg as r

# The stored numbers are exact, but a product's rounding depends on how its arrays lie in memory.
CLOSE = {"rtol": 1e-9, "atol": 1e-10}
_RESIDUALS = re.compile(r"((Weighted )?R|(Standardized|Scaled) r)esiduals: ?\n(.+\n)+\n")


def reloaded(fit, folder, env=None):
    r.save(fit, folder / "model.json")
    return r.load(folder / "model.json", env=env)


def assert_same(answer, expected):
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(pd.DataFrame(answer), pd.DataFrame(expected), **CLOSE)
    elif isinstance(expected, pd.Series):
        pd.testing.assert_series_equal(answer, expected, **CLOSE)
    elif isinstance(expected, np.ndarray | float | int):
        assert_allclose(answer, expected, **CLOSE)
    elif isinstance(expected, tuple | list):
        for pair in zip(answer, expected, strict=True):
            assert_same(*pair)
    elif type(expected).__module__.startswith(("matplotlib", "rlinreg.plots")):
        assert type(answer) is type(expected)
    else:
        assert str(answer) == _RESIDUALS.sub("", str(expected))
