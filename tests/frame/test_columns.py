"""Every type of column and table gives the same fit."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rlinreg import DataError, lm, predict

Y = [1.0, 3, 2, 5, 4, 7]
X = [1, 2, 3, 5, None, 8]
LINE = [34 / 77, 64 / 77]
TEXT = ["b", "a", None, "C", "a", "b"]
DAYS = [x and datetime.date(1970, 1, 1 + x) for x in X]
SECONDS = [x and datetime.datetime(1970, 1, 1, 0, 0, x) for x in X]
TRUTHS = [True, False, None, True, False, True]


def coefficients(column, formula="y ~ x"):
    return lm(formula, pd.DataFrame({"y": Y, "x": column})).coefficients


@pytest.mark.parametrize(
    "column",
    [
        *(pd.Series(X, dtype=t) for t in ["Int8", "UInt64", "Float32", "float16", "float32"]),
        pd.Series(X, dtype=object),
        pd.Series([x and Decimal(x) for x in X]),
        pd.Series(DAYS),
        pd.to_datetime(SECONDS),
        pd.to_datetime(SECONDS, utc=True).tz_convert("Asia/Tokyo"),
        pd.to_timedelta(X, unit="s"),
    ],
    ids=lambda column: str(column.dtype),
)
def test_numbers(column):
    np.testing.assert_allclose(coefficients(column), LINE)


def test_small_integers_do_not_overflow():
    small = np.array([100, 120, 90, 127, 80, 5], dtype=np.int8)
    wanted = np.polyfit(small.astype(float) ** 2, Y, 1)[::-1]
    np.testing.assert_allclose(coefficients(small, "y ~ I(x * x)"), wanted)


NUMERIC = {"(Intercept)": LINE[0], "x": LINE[1]}
SORTED = {"(Intercept)": 3.5, "xb": 0.5, "xC": 1.5}
TABLES = {
    "arrow": lambda table: table,
    "pandas": lambda table: table.to_pandas(),
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_arrow,
    "dict": lambda table: dict(zip(table.column_names, table.columns, strict=True)),
}


@pytest.mark.parametrize("form", TABLES)
@pytest.mark.parametrize(
    ("column", "wanted"),
    [
        (pa.array(X, pa.uint8()), NUMERIC),
        (pa.array([x and Decimal(x) for x in X]), NUMERIC),
        (pa.array(DAYS), NUMERIC),
        (pa.array(SECONDS, pa.timestamp("ms", "UTC")), NUMERIC),
        (pa.array(TRUTHS), {"(Intercept)": 3.5, "xTRUE": 5 / 6}),
        (pa.array(TEXT), SORTED),
        (pa.array(TEXT).dictionary_encode(), {"(Intercept)": 4, "xa": -0.5, "xC": 1}),
    ],
    ids=["integer", "decimal", "date", "timestamp", "boolean", "text", "dictionary"],
)
def test_tables(form, column, wanted):
    table = pa.table({"y": Y, "x": column})
    if form == "polars" and pa.types.is_dictionary(column.type):
        wanted = SORTED  # A Polars Categorical has no order of its own.
    fit = pickle.loads(pickle.dumps(lm("y ~ x", TABLES[form](table))))
    assert fit.coefficients.to_dict() == pytest.approx(wanted)
    pd.testing.assert_series_equal(predict(fit, table).dropna(), fit.fitted_values)


@pytest.mark.parametrize("make", [datetime.date, datetime.datetime])
def test_distant_dates_are_labelled(make):
    column = pd.Series([make(1500, 1, 1), make(9999, 12, 31)] * 3, dtype=object)
    names = coefficients(column, "y ~ 0 + factor(x)").index
    assert list(names) == ["factor(x)1500-01-01", "factor(x)9999-12-31"]


def test_string_views():
    column = pd.arrays.ArrowExtensionArray(pa.array(TEXT, pa.string_view()))
    assert coefficients(column).to_dict() == pytest.approx(SORTED)


def test_an_enum_is_an_ordered_factor():
    table = pl.DataFrame({"y": Y, "x": pl.Series(TEXT, dtype=pl.Enum(["b", "C", "a", "unused"]))})
    assert list(lm("y ~ x", table).coefficients.index) == ["(Intercept)", "x.L", "x.Q"]


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([[1]] * 6, "x holds values of type list"),
        (np.arange(6) * 1j, "x holds values of type complex"),
        (pd.Series([10**400, *range(5)], dtype=object), "x holds a number too large"),
        ([None] * 6, r"missing values in 6 rows of 6, in x \(6\)"),
        ([np.inf, *range(5)], r"x is infinite in 1 row \(0\)"),
    ],
)
def test_unusable_columns(column, cause):
    with pytest.raises(DataError, match=cause):
        coefficients(column)


@pytest.mark.parametrize(
    "index",
    [pd.Index([0, 0, 1, 1, 2, 2]), pd.MultiIndex.from_product([["a", "b"], range(3)])],
    ids=["duplicates", "two levels"],
)
def test_results_carry_the_index(index):
    table = pd.DataFrame({"y": Y, "x": X}, index)
    fit = lm("y ~ x", table, na_action="exclude")
    assert fit.residuals.index.equals(index)
    np.testing.assert_allclose(predict(fit, table), LINE[0] + LINE[1] * table.x)


@pytest.mark.parametrize("label", ["C", "log", "Intercept", "lambda", "a.b", "größe", "a b", 7])
def test_any_label_is_a_name(label):
    name = f"`{label}`" if label in ("a b", 7) else label
    fit = lm(f"y ~ {name}", pd.DataFrame({"y": Y, label: X}))
    assert fit.coefficients[name] == pytest.approx(LINE[1])


def test_a_duplicated_name_matters_only_if_used():
    table = pd.DataFrame({"y": Y, "x": X, "z": Y})[["y", "x", "z", "z"]]
    np.testing.assert_allclose(lm("y ~ x", table).coefficients, LINE)
    with pytest.raises(DataError, match="2 columns named 'z'"):
        lm("y ~ z", table)


@pytest.mark.parametrize("table_of", [pd.DataFrame, dict])
def test_fit_and_data_leave_each_other_alone(table_of):
    table = table_of({"y": np.array(Y), "x": np.array(X, dtype=float)})
    fit = lm("y ~ x", table)
    np.testing.assert_array_equal(table["y"], Y)
    if table_of is dict:
        table["x"][:] = 0
    else:
        table.loc[:, "x"] = 0.0
    np.testing.assert_allclose(fit.fitted_values, LINE[0] + LINE[1] * np.array([1, 2, 3, 5, 8]))
