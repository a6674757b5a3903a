"""Dates, timestamps and durations keep their unit."""

import datetime

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlinreg import DataError, FormulaError, coef, lm, predict, regsubsets
from rlinreg.frame.times import zone_name

N = np.arange(12)
DAYS = pd.date_range("2024-01-01", periods=12)
TABLE = pd.DataFrame(
    {
        "y": np.sin(N) + N,
        "n": N,
        "day": DAYS.date,
        "start": DAYS.date[0],
        "t": DAYS,
        "tokyo": DAYS.tz_localize("Asia/Tokyo"),
        "gap": pd.Timedelta(days=6),
        "wait": pd.to_timedelta(N, unit="D"),
    }
)
FORMS = {
    "pandas": TABLE,
    "polars": pl.from_pandas(TABLE),
    "arrow": pa.Table.from_pandas(TABLE),
    "dask": dd.from_pandas(pa.table(TABLE).to_pandas(types_mapper=pd.ArrowDtype), npartitions=3),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "first_six",
    [
        "day < start + gap",
        "day < gap + start",
        "day - gap < start",
        "day - start < gap",
        "day - start < 6",
        "t < start + gap",
        "t - min(t) < gap",
        "t - min(t) < 6 * 86400",
        "tokyo - min(tokyo) < gap",
        "wait / gap < 1",
        "wait %/% gap == 0",
        "-wait > -gap",
        "abs(start - day) < gap",
        "wait < 2 * (gap / 2)",
        "(day - start) + gap < 2 * gap",
        't < as.Date("2024-01-07")',
        'tokyo < as.Date("2024-01-07")',
        'tokyo < "2024-01-07"',
        'tokyo < "2024-01-06T15:00Z"',
        'tokyo < as.POSIXct("2024-01-06 15:00", tz = "UTC")',
        'as.POSIXct(t, tz = "Asia/Tokyo") == tokyo & n < 6',
        'as.Date(tokyo, tz = "Asia/Tokyo") < "2024-01-07"',
        'as.Date(tokyo) < "2024-01-06"',
        'day < as.Date("07/01/2024", "%d/%m/%Y")',
        'day < as.Date(6, origin = "2024-01-01")',
        "t < mean(day)",
        "day < mean(t)",
        "day < max(t) - 5 * 86400",
        "t < min(day) + 6",
        "wait < sd(day) * 1.5",
        "wait < sum(day - start) / 11",
        "ifelse(n > 2, day, t) < start + gap",
        "pmax(day, min(t)) < start + 6",
        't %in% seq(as.Date("2024-01-01"), by = 1, length.out = 6)',
        'day %in% c(as.Date("2024-01-01") + 0:4, as.POSIXct("2024-01-06"))',
        'difftime(t, start, units = "hours") < 144',
        'as.numeric(wait, units = "days") < 6',
        'wait < as.difftime(144, units = "hours")',
        'cut(t, as.Date(c("2024-01-01", "2024-01-07", "2024-02-01"))) == "2024-01-01"',
        'cut(tokyo, "6 days") == "2024-01-01"',
    ],
)
def test_conditions(form, first_six):
    fit = lm("n ~ 1", FORMS[form], subset=first_six)
    assert (fit.df_residual, fit.coefficients.iloc[0]) == (5, pytest.approx(2.5))


@pytest.mark.parametrize(
    ("term", "per_day"),
    [
        ("day", 1),
        ("I(day - median(day))", 1),
        ("I(day + gap)", 1),
        ("as.numeric(day - start)", 1),
        ("as.Date(t)", 1),
        ("I(t - quantile(t, 0.3))", 86_400),
        ("wait", 86_400),
        ('difftime(t, "2024-01-01", units = "weeks")', 1 / 7),
        ("scale(day, center = min(t), scale = max(gap))", 1 / 6),
    ],
)
def test_slopes_and_predictions(term, per_day):
    fit = lm(f"n ~ {term}", TABLE)
    assert fit.coefficients.iloc[1] == pytest.approx(1 / per_day)
    assert predict(fit, TABLE.iloc[[7]]).item() == pytest.approx(7)


@pytest.mark.parametrize(
    ("period", "starts"),
    [
        ("month", ["2024-02-01", "2024-03-01", "2024-04-01"]),
        ("quarter", ["2024-01-01", "2024-04-01"]),
        ("4 weeks", ["2024-02-12", "2024-03-11", "2024-04-08"]),
    ],
)
def test_periods_start_as_in_r(period, starts):
    table = TABLE.assign(day=pd.date_range("2024-02-14", periods=12, freq="5D").date)
    names = lm(f'y ~ 0 + cut(day, "{period}")', table).coefficients.index
    assert [name[-10:] for name in names] == starts


def test_knots_may_be_dates():
    dated = lm('y ~ ns(t, knots = as.Date("2024-01-05"))', TABLE)
    assert dated.rss == pytest.approx(lm("y ~ ns(n, knots = 4)", TABLE).rss)


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("t < tokyo", "time zone"),
        ("t - tokyo > 0", "time zone"),
        ("ifelse(n > 1, t, tokyo) > 0", "time zone"),
        ("max(t, tokyo) > t", "time zone"),
        ('t < "2024-01-07T00:00Z"', "time zone"),
        ("t < gap", "mixes"),
        ("gap - t > 0", "mixes"),
        ("t - start > 5", "difftime"),
        ('wait > "3 days"', "as.difftime"),
        ('as.Date(tokyo, tz = "Mars") > 0', "no time zone 'Mars'"),
        ('cut(t, "fortnight") == 1', "a period"),
    ],
)
def test_mixtures_are_refused(condition, cause):
    with pytest.raises(FormulaError, match=cause):
        lm("y ~ n", TABLE, subset=condition)


@pytest.mark.parametrize("term", ["x", "I(x - min(x))", "cbind(x)"])
@pytest.mark.parametrize(
    ("fitted", "new"), [("tokyo", "t"), ("t", "tokyo"), ("t", "day"), ("wait", "n"), ("n", "wait")]
)
def test_new_data_of_another_type_is_refused(term, fitted, new):
    with pytest.raises(DataError, match="x was fitted as"):
        predict(lm(f"y ~ {term}", TABLE.assign(x=TABLE[fitted])), {"x": TABLE[new]})


def test_a_table_as_a_term_keeps_its_types():
    fit = lm("y ~ X", env={"y": TABLE.y, "X": TABLE[["t"]]})
    with pytest.raises(DataError, match="timestamps in 't', but newdata has dates"):
        predict(fit, {"X": pd.DataFrame({"t": TABLE.day})})


@pytest.mark.parametrize("zone", ["Asia/Tokyo", datetime.timezone(datetime.timedelta(hours=9))])
@pytest.mark.parametrize("dtype", [None, object])
def test_text_is_read_in_the_fitted_zone(zone, dtype):
    table = pd.DataFrame({"y": N >= 6, "t": pd.Series(DAYS.tz_localize(zone), dtype=dtype)})
    fit = lm('y ~ I(t >= "2024-01-07")', table)
    in_utc = {"t": DAYS.tz_localize(zone).tz_convert("UTC")}
    np.testing.assert_allclose(predict(fit, in_utc), N >= 6, atol=1e-12)


def test_a_zone_of_dateutil_has_a_name_that_pandas_reads():
    zone = pd.DatetimeTZDtype(tz="dateutil/Asia/Tokyo").tz
    assert pd.DatetimeTZDtype(tz=zone_name(zone)).tz == zone


def test_one_column_with_and_without_zones_is_refused():
    with pytest.raises(DataError, match="x mixes timestamps"):
        lm("y ~ x", {"y": [1, 2], "x": [DAYS[0], DAYS[1].tz_localize("UTC")]})


@pytest.mark.parametrize(
    ("start", "gap"),
    [
        (datetime.date(2024, 1, 1), datetime.timedelta(6)),
        (np.datetime64("2024-01-01"), np.timedelta64(6, "D")),
        (pd.Timestamp("2024-01-01"), pd.Timedelta("6D")),
    ],
)
def test_scalars(start, gap):
    assert lm("y ~ n", TABLE, subset="day < a + b", env={"a": start, "b": gap}).df_residual == 4


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 2 * 10**12), st.integers(1, 10**9), st.sampled_from(["ms", "us", "ns"]))
def test_a_start_and_a_duration_make_the_end(start, gap, unit):
    starts, gaps = pd.to_datetime(start + N, unit="ms"), pd.to_timedelta(gap * N, unit="ms")
    table = TABLE.assign(a=starts, gap=gaps, b=(starts + gaps).as_unit(unit))
    assert lm("y ~ n", table, subset="a + gap == b & b - a == gap").df_residual == 10


@pytest.mark.parametrize("subset", ["t > 2024", "day > 2024-01-04", "tokyo %in% 2023:2024"])
def test_a_time_is_not_compared_with_a_year(subset):
    with pytest.raises(FormulaError, match="looks like a year"):
        lm("y ~ n", TABLE, subset=subset)


def test_a_date_is_compared_with_its_count_of_days():
    assert len(lm("y ~ n", TABLE, subset="day > 19726").residuals) == 8


@pytest.mark.parametrize("order", [["(Intercept)", "t"], ["t", "(Intercept)"]])
def test_a_design_matrix_keeps_to_the_fitted_type_of_time(order):
    fit, x = lm("y ~ t", TABLE), TABLE.assign(**{"(Intercept)": 1.0})[order]
    np.testing.assert_allclose(predict(x, fit), fit.fitted_values, atol=1e-6)
    for beta in (fit, fit.coefficients):
        with pytest.raises(DataError, match="fitted as timestamps"):
            predict(x.assign(t=DAYS.date), beta)


def test_a_design_matrix_keeps_to_the_fitted_unit_of_a_duration():
    x = pd.DataFrame({"(Intercept)": 1.0, "I(day - start)": TABLE.wait})
    with pytest.raises(DataError, match="fitted in days"):
        predict(x, lm("y ~ I(day - start)", TABLE))


def test_timestamps_seconds_apart_in_a_matrix_of_predictors():
    x = pd.DataFrame({"t": pd.date_range("2021", periods=12, freq="5s"), "z": np.cos(N)})
    want = lm("y ~ t + z", x.assign(y=TABLE.y)).coef
    np.testing.assert_allclose(coef(regsubsets(x, TABLE.y), 2), want, rtol=1e-6)
