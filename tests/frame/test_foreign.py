"""Levels do not depend on how Polars, Arrow or Dask happen to hold the rows."""

import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlinreg import DataError, lm

Y = [1.0, 2, 3, 5, 4, 7]


def names(formula, table):
    return list(lm(formula, table).coefficients.index)


def partitioned(*columns):
    parts = [pd.DataFrame({"y": np.arange(len(g)) ** 2.0, "g": g}) for g in columns]
    return dd.from_map(lambda at: parts[at], range(len(parts)), enforce_metadata=False)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.permutations(["a", "B", "c", "a", "c", None]))
def test_polars_categoricals_are_sorted(column):
    table = pl.DataFrame({"y": Y, "g": pl.Series(column, dtype=pl.Categorical)})
    assert names("y ~ g", table) == ["(Intercept)", "gB", "gc"]


@pytest.mark.parametrize("table_of", [pl.DataFrame, pa.table])
def test_integers_beside_a_null_are_integers(table_of):
    table = table_of({"y": Y, "g": [100_000, 200_000, None] * 2})
    assert names("y ~ factor(g)", table) == ["(Intercept)", "factor(g)200000"]


@pytest.mark.parametrize("step", [1, -1])
def test_a_null_in_one_partition_splits_no_level(step):
    table = partitioned(*[[100_000, 200_000, 100_000], [100_000, 200_000, np.nan]][::step])
    assert names("y ~ factor(g)", table) == ["(Intercept)", "factor(g)200000"]


@pytest.mark.parametrize("step", [1, -1])
def test_categories_that_differ_by_partition_are_sorted(step):
    parts = [pd.Categorical(list(each), list(each)) for each in ("cab", "bc", "ca")]
    assert names("y ~ g", partitioned(*parts[::step])) == ["(Intercept)", "gb", "gc"]


def test_a_declared_order_stays():
    def part(*levels):
        return pd.Categorical(levels, levels, ordered=True)

    table = partitioned(part("low", "high"), part("low", "mid", "high"))
    assert names("y ~ 0 + g", table) == ["glow", "gmid", "ghigh"]
    with pytest.raises(DataError, match="in one partition"):
        lm("y ~ g", partitioned(part("low", "high"), part("high", "low")))


@pytest.mark.parametrize(
    "column",
    [
        pl.Series([[1]] * 6),
        pl.Series([{"a": 1}] * 6),
        pl.Series([b"a"] * 6),
        pl.Series([object()] * 6),
        pl.Series([1] * 6).cast(pl.Time),
        pa.array([(1, 1, 1)] * 6, pa.month_day_nano_interval()),
        pa.UnionArray.from_sparse(pa.array([0] * 6, pa.int8()), [pa.array(Y)]),
        pa.array([2**30] * 6, pa.date32()),
        pd.period_range("2024", periods=6, freq="M"),
        pd.interval_range(0, 6),
        np.array([b"a"] * 6),
        [[1], [1, 2]] * 3,
    ],
    ids=lambda column: str(getattr(column, "dtype", getattr(column, "type", "list"))),
)
def test_other_types_get_our_error(column):
    table_of = {pl.Series: pl.DataFrame}.get(type(column), dict)
    table = (pa.table if isinstance(column, pa.Array) else table_of)({"y": Y, "z": Y, "x": column})
    assert lm("y ~ z", table).rank == 2
    with pytest.raises(DataError, match="x"):
        lm("y ~ x", table)


@pytest.mark.parametrize(
    "table", [pl.LazyFrame({"y": Y}), pl.Series(Y), pa.array(Y), pa.table({"y": Y}).to_reader()]
)
def test_other_tables_get_our_error(table):
    with pytest.raises(DataError, match="data must be"):
        lm("y ~ 1", table)


WITHOUT_PYARROW = """
import datetime, sys
class Absent:
    def find_spec(self, name, *_):
        if name == "pyarrow":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())
import polars as pl
from rlinreg import linreg, lm, predict
n = pl.int_range(40)
table = pl.select(
    y=n.sin(), i=pl.when(n > 0).then(n**2), text=(n % 2).cast(str), truth=n % 7 > 2,
    kind=(n % 3).cast(str).cast(pl.Categorical), day=(n**3).cast(pl.Date),
    t=(n % 11 * 10**12).cast(pl.Datetime("us", "UTC")), gap=(n % 13).cast(pl.Duration("ms")),
)
assert predict(lm("y ~ .", table), table).count() == 39
y, X = table["y"][1:], table[1:].select("i", "day")
print(lm("y ~ .", table).rank, linreg(y, X, intercept=False).rank)
"""


def test_polars_needs_no_pyarrow():
    run = subprocess.run([sys.executable, "-c", WITHOUT_PYARROW], capture_output=True, text=True)
    assert run.stdout.split() == ["9", "2"], run.stderr
