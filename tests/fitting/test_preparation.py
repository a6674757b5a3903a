"""What a fit keeps, when it is copied or pickled, and how timestamps are aliased."""

import copy
import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import rlinreg as r

SECRET = "private-0042"
TABLE = r.data("cars").assign(card=[None, *[SECRET] * 49], pin=4242.4242)


def leaks(thing):
    pickled = pickle.dumps(thing)
    return SECRET.encode() in pickled or np.float64(4242.4242).tobytes() in pickled


def test_the_search_for_a_leak_finds_one():
    assert leaks(TABLE[["card"]])
    assert leaks(TABLE[["pin"]])


@pytest.mark.parametrize(
    "convert", [pd.DataFrame, pl.from_pandas, dict, lambda table: dd.from_pandas(table, 2)]
)
@pytest.mark.parametrize("formula", ["dist ~ speed", "dist ~ . - card - pin"])
def test_a_pickle_holds_no_value_of_an_unused_column(convert, formula):
    fit = r.lm(formula, convert(TABLE))
    r.fitted(fit)
    assert not leaks(fit)
    assert not leaks(fit.summary())
    restored = pickle.loads(pickle.dumps(fit))
    assert_allclose(restored.predict({"speed": [9]}), fit.predict({"speed": [9]}))
    with pytest.raises(r.DataError, match="keeps only the columns that it uses"):
        r.update(restored, "~ . + pin")


def test_a_pickled_fit_still_drops_the_rows_that_a_removed_column_lacks():
    card = TABLE.card
    for fit in (r.lm("dist ~ speed - card", d) for d in (TABLE, TABLE[["dist", "speed"]])):
        assert not leaks(fit)
        assert r.nobs(r.update(pickle.loads(pickle.dumps(fit)))) == card.count()


def test_a_dask_graph_that_cannot_lose_its_other_columns_is_left_behind():
    frame = dd.from_pandas(TABLE, 2).map_partitions(lambda part: part)
    fit = r.lm("dist ~ speed", frame)
    assert not leaks(fit)
    restored = pickle.loads(pickle.dumps(fit))
    with pytest.raises(r.DataError, match=r"update\(fit, data=df\)"):
        r.fitted(restored)
    assert_allclose(r.update(restored, data=TABLE).coefficients, fit.coefficients)


def test_a_pickled_fit_of_parquet_files_still_reads_them(tmp_path):
    dd.from_pandas(TABLE, 2).to_parquet(tmp_path)
    fit = r.lm("dist ~ . - card - pin", dd.read_parquet(tmp_path))
    assert not leaks(fit)
    assert len(r.fitted(pickle.loads(pickle.dumps(fit))).compute()) == 49


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_keeps_all_of_a_fit_or_a_table(fit, duplicate):
    chosen = duplicate(r.step(r.lm("mpg ~ f(wt)", r.data("mtcars"), env={"f": np.log}), trace=0))
    assert len(chosen.anova) == 1
    assert r.update(chosen, "~ . + f(qsec)").rank == 3
    for table in (r.anova(fit, fit), r.coeftest(fit), r.linearHypothesis(fit, "wt")):
        assert repr(duplicate(table)) == repr(table)
        assert r.tidy(duplicate(table)).equals(r.tidy(table))


@pytest.mark.parametrize("formula", ["y ~ t", "y ~ t * g", "y ~ 0 + g + t"])
@pytest.mark.parametrize("rows", [12, 6000])
def test_timestamps_close_together_are_not_aliased(formula, rows):
    seconds = np.linspace(0, 60, rows).round(2)
    table = pd.DataFrame({"y": seconds + np.sin(np.arange(rows)), "g": np.resize([*"ab"], rows)})
    stamped = table.assign(t=pd.Timestamp("2021-03-01") + pd.to_timedelta(seconds, "s"))
    got, wanted = r.lm(formula, stamped), r.lm(formula, table.assign(t=seconds))
    assert got.coefficients["t"] == pytest.approx(wanted.coefficients["t"], rel=1e-6)
    assert_allclose(r.drop1(got)["RSS"].iloc[0], wanted.rss, rtol=1e-5)
    twice = r.update(got, "~ . + I(as.numeric(t) / 60)")
    assert twice.rank == got.rank
