"""Narrow floats, huge integers and infinities."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlinreg import DataError, FormulaError, lm, predict
from rlinreg.frame.precision import as_written
from rlinreg.frame.values import Value

N = np.arange(12)
DOSES = pd.DataFrame({"y": np.sin(N), "a": N, "b": N**2, "dose": [0.1, 0.2, 0.3] * 4})


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float32[pyarrow]", "float16", "polars"])
@pytest.mark.parametrize(
    "term",
    [
        "I(dose != 0.2)",
        "I(dose > 0.2)",
        "I(0.2 >= dose & a > 1)",
        "I(dose %in% c(0.1, 0.3))",
        'I(dose == "0.2")',
        "I(dose * 10 == 2)",
        "I(abs(dose - 0.2) < 1e-9)",
        "I(dose > median(dose))",
        "factor(dose)",
        "factor(dose, levels = c(0.3, 0.2, 0.1))",
        "cut(dose, c(0, 0.1, 0.2, 0.3))",
        "ceiling(10 * dose)",
    ],
)
def test_narrow_floats_are_the_decimals_that_they_stand_for(dtype, term):
    if dtype == "polars":
        table = pl.from_pandas(DOSES.astype({"dose": "float32"}))
    else:
        table = DOSES.astype({"dose": dtype})
    fit, wanted = (lm(f"y ~ a + b + {term}", each) for each in (table, DOSES))
    pd.testing.assert_series_equal(fit.coefficients, wanted.coefficients)
    np.testing.assert_allclose(predict(fit, DOSES), predict(wanted, table))


def test_a_narrow_float_equals_its_own_widened_value():
    table = DOSES.astype({"dose": "float32"})
    assert lm("y ~ 1", table, subset="dose == k", env={"k": float(table.dose[1])}).df_residual == 3


@settings(derandomize=True, deadline=None)
@given(st.integers(-999_999, 999_999), st.integers(-15, 15))
def test_six_digits_come_back(digits, exponent):
    written = float(f"{digits}e{exponent}")
    stored = Value(np.float32([written]).astype(float), unit="float32")
    assert as_written(stored).data.item() == written


HUGE = DOSES.assign(id=2**60 + N % 2, ns=2**60 + N * 10**9)


@pytest.mark.parametrize(
    "condition",
    ["id == k", "id < k", "id %in% k", "id %% 2 == 1", "id - k == 0", "factor(id) == 1"],
)
def test_lost_digits_are_refused(condition):
    with pytest.raises(FormulaError, match="cannot be told apart"):
        lm("y ~ a", HUGE, subset=condition, env={"k": 2**60 + 1})


def test_huge_integers_far_apart_compare():
    assert lm("y ~ 1", HUGE, subset="ns > k", env={"k": 2**60 + 55 * 10**8}).df_residual == 5
    assert lm("y ~ 1", HUGE.astype({"id": "category"}), subset=f'id == "{2**60}"').df_residual == 5


CLOSE = DOSES.assign(id=2**60 + N * 37)


@pytest.mark.parametrize("term", ["id", "I(id - min(id))", "scale(id)", "a + offset(id)"])
@pytest.mark.parametrize("dtype", ["int64", "Int64"])
def test_a_spread_in_the_lost_digits_is_refused(term, dtype):
    table = CLOSE.astype({"id": dtype})
    if dtype == "Int64":
        table.loc[0, "id"] = None
    with pytest.raises(DataError, match="Subtract a start from the column"):
        lm(f"y ~ {term}", table)


def test_a_spread_in_the_lost_digits_is_refused_on_dask():
    with pytest.raises(DataError, match="Subtract a start from the column"):
        lm("y ~ I(id - min(id))", dd.from_pandas(CLOSE, npartitions=2))


def test_huge_integers_far_apart_are_fitted_and_close_ones_predicted():
    fit = lm("y ~ I(ns - min(ns))", HUGE)
    assert fit.coefficients.iloc[1] * 1e9 == pytest.approx(np.polyfit(N, HUGE.y, 1)[0])
    close = CLOSE.rename(columns={"id": "ns"})
    assert fit.predict(close).to_numpy() == pytest.approx(fit.coefficients.iloc[0], abs=1e-5)


INF = np.inf


@pytest.mark.parametrize(
    ("type_", "wanted"),
    [
        (1, [-INF, 1, 1, 2, 4, INF]),
        (2, [-INF, 1, 1, 3, 4, INF]),
        (3, [-INF, -INF, 1, 2, 4, 4]),
        (4, [-INF, -INF, -INF, 2, 3.2, INF]),
        (5, [-INF, -INF, 1, 3, INF, INF]),
        (6, [-INF, -INF, -INF, 3, INF, INF]),
        (7, [-INF, 1, 1.25, 3, 4, INF]),
        (8, [-INF, -INF, -INF, 3, INF, INF]),
        (9, [-INF, -INF, -INF, 3, INF, INF]),
    ],
)
def test_quantiles_with_infinities_are_rs(type_, wanted):
    quantiles = f"quantile(x, c(0, 0.2, 0.25, 0.5, 0.6, 0.75), type = {type_})"
    fit = lm(f"pmax(-9, pmin(9, {quantiles})) ~ 1", env={"x": [-INF, 1, 2, 4, INF, INF]})
    np.testing.assert_allclose(fit.fitted_values + fit.residuals, np.clip(wanted, -9, 9))


@pytest.mark.parametrize(
    ("type_", "wanted"),
    [(1, [8, 29, 57, 56, 15]), (2, [8, 29.5, 57.5, 56, 15]), (3, [7, 29, 57, 56, 15])],
)
def test_quantiles_at_a_step_are_rs(type_, wanted):
    fit = lm(f"quantile(1:100, c(0.07, 0.29, 0.57, 0.555, 0.145), type = {type_}) ~ 1")
    np.testing.assert_allclose(fit.fitted_values + fit.residuals, wanted)


def test_median_beside_an_infinity():
    fit = lm("y ~ I(x > median(x))", {"y": [1, 2, 4], "x": [1, 2, INF]})
    np.testing.assert_allclose(fit.coefficients, [1.5, 2.5])
