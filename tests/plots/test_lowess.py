import numpy as np
import pytest
from numpy.testing import assert_allclose

from rlinreg.plots import lowess as module
from rlinreg.plots.lowess import lowess


def test_agrees_with_r(r_answers):
    for name, case in r_answers["smooths"].items():
        x, y = np.array([case["x"], case["y"]], dtype=float)
        assert_allclose(
            np.interp(np.sort(x), *lowess(x, y)), case["smooth"], atol=1e-8, err_msg=name
        )


def test_pooled_rows_stay_close_to_r(r_answers):
    i = np.arange(1, 200_001)
    x = -np.log(i * 0.6180339887 % 1)
    smooth = lowess(x, np.sin(x) + np.tan(i) / 5)
    assert_allclose(np.interp(r_answers["large"]["x"], *smooth), r_answers["large"]["y"], atol=1e-3)


@pytest.mark.parametrize("shares", [(0.8, 0.1, 0.1), (0.3, 0.3, 0.4), (1, 0, 0)])
def test_pooling_keeps_ties_exact(shares, monkeypatch):
    random = np.random.default_rng(0)
    x = random.choice([0.1, 0.7, 2.3], 8000, p=shares)
    y = x**2 + random.normal(size=len(x))
    pooled = lowess(x, y)
    monkeypatch.setattr(module, "MOST_EXACT_ROWS", len(x))
    assert_allclose(pooled, lowess(x, y), atol=1e-10)


def test_one_point_is_its_own_smooth():
    assert_allclose(lowess(np.array([2.0]), np.array([5.0])), [[2], [5]])
