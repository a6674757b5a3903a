"""summary, table, cor and acf: R's answers from record_describing.R, properties and refusals."""

import copy
import datetime
import pickle
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from r_answers import PUBLIC, assert_same, dataset, read_answers

import rlinreg as r
from rlinreg.classical import correlation

ANSWERS = read_answers(Path(__file__).with_name("describing.jsonl"))
TABLES = {name: dataset(name) for name in ("iris", "airquality", "esoph", "mixed", "trees")}
iris, air, faithful = TABLES["iris"], TABLES["airquality"], dataset("faithful")
day = datetime.date(2020, 1, 1)
kinds = {
    "n": [1.5, None, 300, 41234.5],
    "f": pd.Categorical(["a", "bb", None, "a"]),
    "t": ["x", "y", None, "z"],
    "l": [True, None, False, True],
    "d": [day, day + datetime.timedelta(10), None, day + datetime.timedelta(101)],
    "p": pd.Timestamp(day) + pd.to_timedelta([0, 1000, None, 259201], "s"),
    "s": pd.to_timedelta([1, 2, None, 40], "s"),
    "none": [None] * 4,
    "gaps": [np.nan] * 4,
    "far": [1, np.inf, 3, 2],
    "small": [0.00001234, 0.5, 1000, 2],
}
many = {"f": [*"abcdefghijklmnopqrstuvwxyzccz", None], "h": np.arange(30) % 7 + 1}
NAMES = {
    **PUBLIC,
    **TABLES,
    "kinds": pd.DataFrame(kinds),
    "many": pd.DataFrame(many).astype("category"),
    "states": dataset("state.x77"),
    "geysers": pd.concat([faithful, faithful / 2]),
    "ozone": air["Ozone"].rename("ozone"),
    "waiting": faithful["waiting"],
}
quick = settings(max_examples=40, deadline=None, derandomize=True)
cell = st.sampled_from([np.nan, 0.1, 0.1, 1.0, 2.0, -3.5, 1e9])
grids = st.lists(st.tuples(cell, cell, cell), min_size=2, max_size=12).map(np.array)
methods = st.sampled_from(["pearson", "spearman", "kendall"])


@pytest.mark.parametrize("case", ANSWERS, ids=lambda case: case["call"])
def test_against_r(case):
    assert_same(eval(case["call"], NAMES), case["answer"])  # noqa: S307


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda frame: dd.from_pandas(frame, 3),
        lambda frame: frame.to_dict("series"),
        pd.DataFrame.convert_dtypes,
    ],
)
def test_every_kind_of_table_is_described_alike(convert):
    for frame in (air, iris):
        assert str(r.summary(convert(frame))) == str(r.summary(frame))
    other = convert(air)
    assert str(r.summary(other["Ozone"])) == str(r.summary(air["Ozone"]))
    pd.testing.assert_frame_equal(r.cor(other, use="pairwise"), r.cor(air, use="pairwise"))
    assert r.sd(other["Wind"]) == pytest.approx(air["Wind"].std())
    assert r.table(other["Month"], other["Day"]).equals(r.table(air["Month"], air["Day"]))


def test_results_are_pandas_objects_that_copy_and_show_edits():
    ozone, counts = r.summary(air)["Ozone"], r.table(iris["Species"])
    assert (ozone["Median"], ozone["NA's"], counts["setosa"]) == (31.5, 37, 50)
    assert type(counts / 150) is type(ozone.round()) is pd.Series
    assert str(pickle.loads(pickle.dumps(ozone))) == str(ozone)
    assert copy.deepcopy(ozone).equals(ozone)
    ozone["Mean"] = 777
    assert "777" in str(ozone)


def test_users_text_stays_text_in_html():
    frame = pd.DataFrame({"<b>": pd.Categorical(["<i>"])})
    for result in (r.summary(frame), r.summary(frame["<b>"]), r.table(frame)):
        assert "&lt;i&gt;" in result._repr_html_()
        assert "<b>" not in result._repr_html_()


def test_series_are_paired_by_their_labels():
    x, y = air["Wind"], air["Temp"]
    assert r.cor(x, y[::-1]) == pytest.approx(x.corr(y))
    assert r.cov(air[["Wind"]], y[::-1]).iloc[0, 0] == pytest.approx(x.cov(y))
    assert r.cor({"x": x, "y": y[::-1]}).loc["x", "y"] == pytest.approx(x.corr(y))
    assert r.table(air["Month"], y[::-1]).equals(r.table(air["Month"], y))


def test_a_constant_has_no_correlation_and_units_do_not_matter():
    with pytest.warns(r.RlinregWarning, match="standard deviation is zero"):
        assert np.isnan(r.cor([0.1] * 7, range(7)))
    x, y = air["Day"], air["Temp"]
    assert r.cor(x + 1e15, y * 1e-200) == pytest.approx(x.corr(y), rel=1e-13)


@pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
@quick
@given(grids, methods, st.sampled_from([r.cor, r.cov]))
def test_pairwise_is_each_pair_on_its_own_rows(grid, method, function):
    wanted = [[function(x, y, "na.or.complete", method) for y in grid.T] for x in grid.T]
    got = function(grid, grid, "pairwise", method)
    sizes = np.nanmax(np.abs(grid), axis=0, initial=1)
    scale = 1 if function is r.cor else np.outer(sizes, sizes)
    np.testing.assert_allclose(got / scale, np.divide(wanted, scale), rtol=1e-9, atol=1e-14)


@pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
@quick
@given(grids, st.sampled_from([r.cor, r.cov]))
def test_kendalls_two_routes_agree(grid, function):
    wanted = function(grid, method="kendall")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(correlation, "_FEW_ROWS", 0)
        np.testing.assert_allclose(function(grid, method="kendall"), wanted, atol=1e-12)


@quick
@given(grids)
def test_a_tables_margins_count_every_row(grid):
    both = r.table(grid[:, 0], grid[:, 1], useNA="always")
    assert both.sum(axis=1).tolist() == r.table(grid[:, 0], useNA="always").tolist()
    assert both.to_numpy().sum() == len(grid)


def test_the_correlogram_has_its_spikes_and_band():
    ax = Figure().add_subplot()
    result = r.pacf(faithful["waiting"], 5, ax=ax, ci=0.9, main="$a")
    tops = [segment[1] for segment in ax.collections[0].get_segments()]
    np.testing.assert_allclose(tops, np.column_stack([result.lag, result.acf]))
    assert ax.lines[-1].get_ydata()[0] == pytest.approx(1.6448536 / 272**0.5)
    assert (ax.get_title(), ax.get_ylabel()) == ("$a", "Partial ACF")
    assert r.plot(result, ax=ax) is ax


@pytest.mark.parametrize(
    ("call", "message"),
    {
        "cor(iris)": "Column 'Species' of x must hold numbers, not a factor",
        "cor(kinds[['n', 'p']])": "not timestamps",
        "cor([1, 2, 3])": "both x and y",
        "cor([1, 2, 3], [1, 2])": "x has 3, y has 2",
        "cor(waiting[1:], waiting[:-1])": "paired by their labels",
        "cor(airquality, use='all.obs')": "missing values",
        "cor(kinds.n, kinds.gaps, use='complete')": "No row is complete",
        "cov(trees, method='rank')": "method must be one of",
        "sd(trees)": "one column",
        "sd(None)": "x must be",
        "var(['a', 'b'])": "not text",
        "table()": "one or two",
        "table(trees)": "one or two",
        "table([1, 2], [1])": "lengths differ",
        "table([1], dnn=['a', 'b'])": "one name for each",
        "table([1], exclude=None)": "useNA",
        "table(range(200_000))": "distinct values",
        "table(range(20_000), range(20_000))": "cells",
        "summary(table(iris.Species))": "chisq_test",
        "summary(iris, maxsum=1)": "maxsum",
        "acf(ozone)": "na_action",
        "acf(trees)": "one column",
        "acf([0.1] * 7)": "constant",
        "pacf(waiting, 0)": "lag_max",
        "acf(waiting, plot=False, lag=3)": "lag_max",
    }.items(),
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(r.RlinregError, match=message):
        eval(call, NAMES)  # noqa: S307
