"""What is kept between fits never shows: not in results, warnings or memory."""

import gc
import warnings
import weakref

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rlinreg as r
from rlinreg.errors import RlinregWarning
from rlinreg.frame.columns import read_column
from rlinreg.frame.factors import SHORT, as_factor

CARS = r.data("mtcars")


@pytest.mark.parametrize("formula", ["mpg ~ mpg + wt", "mpg ~ wt - offset(hp)", "mpg ~ wt + 1:hp"])
def test_every_fit_gets_the_formulas_warning(formula):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(3):
            r.lm(formula, CARS)
    assert [each.category for each in caught] == [RlinregWarning] * 3


def test_one_formula_follows_each_tables_columns_types_and_levels():
    def names(**columns):
        return r.lm("y ~ .", pd.DataFrame({"y": [1.0, 3, 2, 5], **columns})).coef.index[1:].tolist()

    assert names(x=[1, 2, 4, 3]) == ["x"]
    assert names(z=[1, 2, 4, 3]) == ["z"]
    assert names(x=list("abab")) == ["xb"]
    assert names(x=list("acdc")) == ["xc", "xd"]
    assert names(x=[True, False, True, False]) == ["xTRUE"]


def test_one_formula_follows_each_calls_arguments():
    table = CARS.assign(wt=CARS["wt"].mask(CARS["cyl"] == 6))
    choices = [{}, {"na_action": "exclude"}, {"subset": "cyl > 4"}, {"subset": "cyl < 8"}, {}]
    sizes = [len(r.lm("mpg ~ wt", table, **each).residuals) for each in choices]
    assert sizes == [25, 32, 14, 11, 25]


def test_editing_one_fits_labels_leaves_the_others_alone():
    before, edited = r.lm("mpg ~ wt", CARS), r.lm("mpg ~ wt", CARS)
    before.coef.index.name = None
    edited.design.names.name = "term"
    assert not np.shares_memory(edited.coef.index.to_numpy(), before.coef.index.to_numpy())
    assert before.coef.index.name is r.lm("mpg ~ wt", CARS).coef.index.name is None


def weak_references_to_a_fits_data():
    numbers = np.random.default_rng(0).normal(size=(20, 3))
    fit = r.lm("y ~ .", pd.DataFrame(numbers, columns=list("yab"), copy=False), subset=range(15))
    fit.predict({"a": [1], "b": [2]})
    return [weakref.ref(each) for each in (numbers, fit.call.table, fit.design, fit.rows.frame)]


def test_nothing_of_the_data_outlives_the_fit():
    held = weak_references_to_a_fits_data()
    gc.collect()
    assert [each() for each in held] == [None] * 4


def test_a_subsets_rows_keep_their_labels():
    fit = r.lm("mpg ~ wt", CARS, subset=[4, 4, 9, 2])
    assert fit.residuals.index.tolist() == CARS.index[[4, 4, 9, 2]].tolist()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.sampled_from([0.0, -0.0, 1.5, -2, 1e5, np.inf, np.nan]), min_size=1).map(pd.Series)
    | st.builds(
        pd.Series,
        st.lists(st.sampled_from(["a", "B", "b", "", "é", None])).map(lambda cells: ["z", *cells]),
        dtype=st.sampled_from([object, "string[python]", "string[pyarrow]"]),
    )
)
def test_a_short_column_gets_the_levels_of_a_long_one(column):
    long = column.iloc[np.tile(np.arange(len(column)), SHORT + 1)]
    quick, plain = (as_factor(read_column(each, "x")) for each in (column, long))
    assert (quick.labels, quick.keys) == (plain.labels, plain.keys)
    assert quick.data.tolist() == plain.data[: len(column)].tolist()
