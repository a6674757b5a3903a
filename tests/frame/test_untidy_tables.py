"""A saved index and a row of totals."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlinreg import DataError, data, lm

CARS = data("mtcars")[["mpg", "wt", "hp"]]
NUMBERED = CARS.reset_index(drop=True)


@pytest.mark.parametrize("table", [CARS, NUMBERED], ids=["names", "numbers"])
@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_a_saved_index_is_refused_under_the_dot(table, read):
    saved = read(io.StringIO(table.to_csv(index_label="")))
    with pytest.raises(DataError, match="index_col=0"):
        lm("mpg ~ .", saved)
    assert lm("mpg ~ wt", saved).rank == 2


def test_an_index_may_be_named_or_removed():
    saved = NUMBERED.reset_index(names="Unnamed: 0")
    assert lm("mpg ~ . - `Unnamed: 0`", saved).rank == 3
    assert lm("mpg ~ . + `Unnamed: 0`", saved).rank == 4


def test_a_column_called_index_must_also_count_the_rows():
    assert lm("mpg ~ .", NUMBERED.rename(columns={"hp": "index"})).rank == 3
    with pytest.raises(DataError, match="'index'"):
        lm("mpg ~ .", NUMBERED.reset_index())


@pytest.mark.parametrize("index", [None, "car"])
def test_the_dot_leaves_out_an_index_stored_by_arrow(index):
    table = pa.Table.from_pandas(CARS.rename_axis(index))
    for form in [table] if index else [table, pl.from_arrow(table)]:
        fit = lm("mpg ~ .", form)
        pd.testing.assert_series_equal(fit.coefficients, lm("mpg ~ .", CARS).coefficients)


def with_totals(table):
    return pd.concat([table, table.sum().to_frame().T], ignore_index=True)


@pytest.mark.parametrize("formula", ["mpg ~ .", "log(mpg) ~ log(wt)", "mpg ~ 1"])
@pytest.mark.parametrize(
    "table",
    [
        with_totals(CARS),
        with_totals(CARS).round(1),
        with_totals(CARS.mask(CARS == 21)),
        with_totals(CARS).reindex(range(35)),
        pl.from_pandas(with_totals(CARS)),
        with_totals(CARS[:3]).assign(name=["a", "b", "c", "Total"])[["mpg", "wt", "name"]],
    ],
    ids=["plain", "rounded", "with gaps", "blank rows after", "polars", "short"],
)
def test_totals_are_refused(formula, table):
    with pytest.raises(DataError, match="row of totals"):
        lm(formula, table)


def test_totals_are_found_in_variables_too():
    with pytest.raises(DataError, match="row of totals"):
        lm("mpg ~ wt", env=dict(with_totals(CARS)))


def test_totals_that_are_not_fitted_do_no_harm():
    table = with_totals(CARS)
    wanted = lm("mpg ~ wt", CARS).coefficients
    np.testing.assert_allclose(lm("mpg ~ wt", table, subset="-33").coefficients, wanted)
    np.testing.assert_allclose(lm("mpg ~ wt", table.assign(wt=NUMBERED.wt)).coefficients, wanted)
    with pytest.raises(DataError, match="row of totals"):
        lm("mpg ~ wt", table, subset="wt > 2")


@pytest.mark.parametrize("y", [[1, 2, 3, 6], 2.0 ** np.arange(30), [1, -1] * 9 + [1, 1], [0] * 9])
def test_sums_by_chance_are_fitted(y):
    assert lm("y ~ x", {"y": y, "x": np.arange(len(y)) + 10}).rank == 2


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 2**32), st.integers(6, 60), st.sampled_from([0, 5]))
def test_only_totals_are_refused(seed, rows, mean):
    table = pd.DataFrame(np.random.default_rng(seed).normal(mean, size=(rows, 2)), columns=[*"yx"])
    assert lm("y ~ x", table).rank == 2
    with pytest.raises(DataError, match="row of totals"):
        lm("y ~ x", with_totals(table.abs()))


def test_a_doubling_in_two_units_is_no_total():
    size = 2.0 ** np.arange(20)
    assert lm("y ~ size", {"y": np.sin(size), "size": size, "bytes": 8 * size}).rank == 2


@pytest.mark.parametrize("formula", ["a ~ b + hp", "a ~ X"])
def test_totals_are_found_in_any_of_the_models_columns(formula):
    table = pd.concat([NUMBERED, NUMBERED.sum().to_frame().T], ignore_index=True)
    table = table.assign(a=table.mpg / table.wt, b=table.hp / table.wt)
    with pytest.raises(DataError, match="row of totals"):
        lm(formula, table, env={"X": table[["b", "hp"]]})
    assert lm(formula, table[:-1], env={"X": table[["b", "hp"]][:-1]}).rank == 3


def test_a_few_of_many_counts_add_up_by_chance():
    counts = np.random.default_rng(0).poisson(0.1, (60, 40))
    counts[:, 5:8], counts[-1, 5:8] = np.eye(3)[np.arange(60) % 3] * (np.c_[:60] < 9), 3
    assert lm("y ~ X", env={"y": np.sin(np.arange(60)), "X": counts}).rank == 41


@pytest.mark.parametrize("argument", ["weights", "offset"])
def test_a_per_row_argument_is_no_sign_of_totals(argument):
    table = CARS[:12].assign(w=with_totals(CARS[:11]).wt.to_numpy())
    assert lm("mpg ~ hp", table, **{argument: "w"}).rank == 2


@pytest.mark.parametrize("unit", [1, 0.1, 2.0**-20, 2.0**30, np.pi])
def test_small_numbers_of_both_signs_add_up_by_chance_in_any_unit(unit):
    y = np.random.default_rng(1).integers(-9, 10, 59)
    assert y.sum()
    assert lm("y ~ x", {"y": np.append(y, y.sum()) * unit, "x": np.sin(np.arange(60))}).rank == 2


def test_one_outlier_may_equal_the_sum_of_the_other_counts():
    y = np.array([0, 3, 1, 12, 2, 0, 7, 1, 1, 4, 2, 33])
    assert lm("y ~ x", {"y": y, "x": np.arange(12), "percent": y / 0.66}).rank == 2


def test_totals_of_ratings_are_refused():
    table = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (10, 2)), columns=[*"yx"])
    with pytest.raises(DataError, match="row of totals"):
        lm("y ~ x", with_totals(table))


def test_a_subset_is_checked_only_if_it_ends_with_the_last_row():
    table = pd.DataFrame({"y": [3.1, 4.7, 5.2, 9.9, 2.4], "x": [1.2, 2.5, 2.9, 4.4, 0.7]})
    table.loc[5] = table.sum()
    table = table.assign(region=[*"abcde", "Total"]).set_axis([0] * 6)
    with pytest.raises(DataError, match="row of totals"):
        lm("y ~ x", table, subset=[0, 2, 3, 5])
    assert lm("y ~ x", table, subset=[0, 2, 3, 4]).df_residual == 2


def test_a_labelled_total_of_gains_and_losses_is_refused():
    months = pd.DataFrame({"fund": [5.0, -7, 3, 9, -8, 1], "market": [4.0, -6, 1, 7, -5, 1]})
    table = pd.concat([months, months.sum().to_frame("Total").T])
    with pytest.raises(DataError, match="row of totals: in 'fund'"):
        lm("fund ~ market", table)
    assert len(lm("fund ~ market", table.reset_index(drop=True)).residuals) == 7
