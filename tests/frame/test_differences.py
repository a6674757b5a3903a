"""R's `diff` in an ordinary formula."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import rlinreg as r

ROWS = pd.DataFrame({"y": [1, 4, 2, 8, 5, 7], "z": [1, 2, 4, 3, 7, 9]}, list("abcdef"))


def test_a_difference_has_the_label_of_its_later_row():
    residuals = r.resid(r.lm("diff(y) ~ diff(z) - 1", ROWS))
    assert_allclose(residuals, [3.5769231, -0.8461538, 5.4230769, -0.6923077, 3.1538462], 1e-6)
    assert list(residuals.index) == list("bcdef")
    assert list(r.resid(r.lm("diff(diff(y)) ~ z[-(1:2)]", ROWS)).index) == list("cdef")


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(1, 4), st.integers(1, 3), st.integers(0, 29))
def test_it_is_pandas_diff(lag, differences, missing):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["y", "z"])
    rows.loc[missing, "z"] = np.nan
    changes = rows
    for _ in range(differences):
        changes = changes.diff(lag)
    formula = f"diff(y, {lag}, {differences}) ~ diff(z, lag = {lag}, differences = {differences})"
    pd.testing.assert_series_equal(r.resid(r.lm(formula, rows)), r.resid(r.lm("y ~ z", changes)))


def test_a_difference_of_constants_serves_new_rows():
    fit = r.lm("y ~ I(z / diff(c(min(z), max(z))))", ROWS)
    assert_allclose(fit.predict(ROWS[:3]), r.fitted(r.lm("y ~ z", ROWS))[:3])


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("lengths differ", lambda: r.lm("diff(y) ~ z", ROWS)),
        ("below the 6 values", lambda: r.lm("diff(y, 6) ~ 1", ROWS)),
        ("differences from 1", lambda: r.lm("diff(y, 1, 0) ~ 1", ROWS)),
        ("partitioned", lambda: r.lm("y ~ c(NA, diff(z))", dd.from_pandas(ROWS, 2))),
        ("says nothing of a new row", lambda: r.lm("diff(y) ~ diff(z)", ROWS).predict(ROWS)),
    ],
)
def test_refusals(message, call):
    with pytest.raises(r.RlinregError, match=message):
        call()
