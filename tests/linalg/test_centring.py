"""Centring tall data must leave zeros as zeros, and an outlier in its own level."""

import numpy as np
import pandas as pd
import pytest

from rlinreg import lm

ROWS = 20_000


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": rng.choice(list("abcdefghij"), ROWS), "x": rng.normal(3, 1, ROWS)})
    return frame.assign(y=frame.x + rng.normal(size=ROWS), w=1.0)


def slope_in(frame, level):
    rows = frame[frame.g == level]
    return np.polyfit(rows.x, rows.y, 1)[0]


def test_a_slope_that_is_zero_in_one_level_is_aliased(frame):
    frame.loc[frame.g == "d", "x"] = 0
    coefficients = lm("y ~ x * g", frame).coefficients
    assert coefficients.index[coefficients.isna()].tolist() == ["x:gd"]
    assert coefficients["x"] == pytest.approx(slope_in(frame, "a"), rel=1e-9)


def test_a_fill_value_leaves_the_slopes_of_other_levels_alone(frame):
    frame.loc[0, ["g", "x"]] = "j", 1e20
    coefficients = lm("y ~ g / x", frame).coefficients
    for level in "abcdefghi":
        assert coefficients[f"g{level}:x"] == pytest.approx(slope_in(frame, level), rel=1e-9)


def test_a_baseline_of_little_weight_leaves_the_other_slopes_alone(frame):
    frame.loc[frame.g == "a", "w"] = 1e-24
    coefficients = lm("y ~ g / x", frame, weights="w").coefficients
    # The other levels' dummies add up to the intercept, and the last of them is dropped.
    assert coefficients.index[coefficients.isna()].tolist() == ["gj"]
    assert coefficients["gb:x"] == pytest.approx(slope_in(frame, "b"), rel=1e-9)


def test_a_heavy_row_outside_the_sample_does_not_blur_the_others(frame):
    # A weight this large forces the line through the row, which here is the origin.
    frame.loc[1, ["x", "y", "w"]] = 0, 0, 1e30
    through_origin = frame.x @ frame.y / (frame.x @ frame.x)
    fit = lm("y ~ x", frame, weights="w")
    error = np.sqrt(np.square(frame.y - through_origin * frame.x).sum() / (ROWS - 2))
    table = fit.summary().coefficients
    assert table.loc["x", "Estimate"] == pytest.approx(through_origin, rel=1e-9)
    assert table.loc["x", "Std. Error"] == pytest.approx(error / np.linalg.norm(frame.x), rel=1e-9)
