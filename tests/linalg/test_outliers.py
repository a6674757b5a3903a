"""Gross outliers and extreme units, in memory and on Dask, against exact arithmetic."""

import dask.dataframe as dd
import exact
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlinreg import anova, drop1, linreg, lm, model_matrix
from rlinreg.errors import DataError

pytestmark = pytest.mark.filterwarnings("ignore:.*essentially perfect")


def table(rows, seed=1):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["x", "z"])
    frame["g"], frame["w"] = rng.choice(list("abcdefgh"), rows), rng.integers(1, 4, rows) / 2
    frame["y"] = 1 + frame.x + 2 * frame.z + frame.g.map(ord) + rng.normal(size=rows)
    return frame


def both(frame):
    return frame, dd.from_pandas(frame, npartitions=3)


def assert_exact(formula, frame):
    fits = [lm(formula, each, weights="w") for each in both(frame)]
    kept = fits[0].coefficients.notna()
    truth = exact.solve(model_matrix(fits[0]).to_numpy()[:, kept], frame.y, frame.w)
    for fit in fits:
        assert fit.coefficients.notna().equals(kept)
        assert exact.relative_error(fit.coefficients[kept], truth.coefficients) < 1e-7
        assert fit.rss == pytest.approx(truth.rss, rel=1e-9)


@pytest.mark.parametrize("rows", [300, 6000])
@pytest.mark.parametrize("size", [1e10, 1e15])
@pytest.mark.parametrize(
    ("formula", "columns"), [("y ~ x + z", "xy"), ("y ~ g", "y"), ("y ~ g / x", "xy")]
)
def test_an_outlier_leaves_the_other_coefficients_their_digits(rows, size, formula, columns):
    frame = table(rows)
    frame.loc[frame.index[frame.g == "c"][0], list(columns)] = size
    assert_exact(formula, frame)


@given(
    row=st.sampled_from([0, 1, 150, 299]),
    columns=st.sampled_from(["x", "y", "xy", "zy"]),
    digits=st.floats(6, 15),
    weight=st.sampled_from([0.0, 1.0]),
)
def test_an_outlier_may_be_anywhere(row, columns, digits, weight):
    frame = table(300)
    frame.loc[row, list(columns)], frame.loc[row, "w"] = 10**digits, weight
    assert_exact("y ~ x + z", frame)


@pytest.mark.parametrize("rows", [300, 6000])
@pytest.mark.parametrize(("columns", "size"), [("xy", 1e10), ("xy", 1e15), ("xz", 1e13)])
@pytest.mark.parametrize("is_standard", [False, True])
def test_ridge_is_refined(rows, columns, size, is_standard):
    frame = table(rows)
    frame.loc[0, list(columns)] = size
    x = np.column_stack([np.ones(rows), frame.x, frame.z])
    truth = exact.solve(x, frame.y, penalties=3 * (x.var(axis=0) if is_standard else np.ones(3)))
    options = {"standardize": is_standard, "penalize_intercept": not is_standard}
    for each in both(frame):
        fit = linreg("y ~ x + z", each, ridge=3, **options)
        assert exact.relative_error(fit.coefficients, truth.coefficients) < 1e-7
        assert fit.rss == pytest.approx(truth.rss, rel=1e-9)


def test_the_tests_of_terms_are_refined_too():
    frame = table(300)
    frame.loc[0, ["x", "y"]] = 1e15
    x = np.column_stack([np.ones(300), frame.x, frame.z])
    smaller, whole = (exact.solve(x[:, :width], frame.y).rss for width in (2, 3))
    for each in both(frame):
        fit = lm("y ~ x + z", each)
        assert anova(fit).loc["z", "Sum Sq"] == pytest.approx(smaller - whole, rel=1e-10)
        assert drop1(fit).RSS[["<none>", "z"]].tolist() == pytest.approx([whole, smaller], 1e-10)


@pytest.mark.parametrize("units", [{"y": 1e-170}, {"w": 1e-320}, {"y": 1e-70, "w": 1e-200}])
def test_a_response_whose_squares_underflow_is_refused(units):
    frame = table(50)
    with pytest.raises(DataError, match="too small to square"):
        lm("y ~ x", frame.assign(**{k: frame[k] * unit for k, unit in units.items()}), weights="w")


@pytest.mark.parametrize("rows", [300, 6000])
@pytest.mark.parametrize(
    "units", [{"y": 1e-140, "x": 1e140}, {"y": 1e140, "x": 1e-140}, {"w": 1e-280}, {"w": 1e280}]
)
def test_units_change_no_t_value(rows, units):
    frame = table(rows)
    wanted = lm("y ~ x * g", frame, weights="w").summary().coefficients["t value"]
    for each in both(frame.assign(**{k: frame[k] * unit for k, unit in units.items()})):
        got = lm("y ~ x * g", each, weights="w").summary().coefficients["t value"]
        assert got.tolist() == pytest.approx(wanted.tolist(), rel=1e-8)
