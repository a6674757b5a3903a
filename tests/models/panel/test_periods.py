"""However time is coded, a lag is the wave before, or the time is refused with a way out."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import rlinreg as r

WAVES, INDEX = 30, ["id", "t"]
COUNT = np.arange(WAVES)
pytestmark = pytest.mark.filterwarnings("ignore:.*would span a gap")


def dates(frequency, start="2020-01-06", **options):
    return pd.date_range(start, periods=WAVES, freq=frequency, **options)


def periods(frequency):
    return pd.period_range("2020-01-06", periods=WAVES, freq=frequency)


def panel(times, individuals=6):
    rng, wave = np.random.default_rng(0), np.tile(np.arange(len(times)), individuals)
    table = pd.DataFrame(rng.normal(size=(len(wave), 2)), columns=["x", "y"])
    times = pd.Series(times).iloc[wave].array
    return table.assign(id=np.arange(len(wave)) // (wave.max() + 1), wave=wave, t=times)


def assert_as_waves(table):
    for formula, model in [("diff(y) ~ lag(x, 0:2) + lead(x)", "within"), ("y ~ x", "fd")]:
        fit, wanted = (r.plm(formula, table, index=["id", t], model=model) for t in ("t", "wave"))
        pd.testing.assert_series_equal(fit.residuals, wanted.residuals)


WORDS = [f"{chr(122 - wave % 26)}{'x' * (wave // 26)}" for wave in COUNT]
EVEN = {
    **{name: dates(name) for name in ("42D", "91D", "364D", "D", "W", "15min", "SMS", "WOM-1FRI")},
    **{name: dates(name) for name in ("MS", "ME", "BME", "QS", "BQE", "YE", "2YS")},
    **{f"Periods of {name}": periods(name) for name in ("Q", "M", "2M", "W", "D", "h")},
    "52 or 53 weeks": dates(pd.offsets.FY5253(weekday=5, startingMonth=1)),
    "13 or 14 weeks": dates(pd.offsets.FY5253Quarter(weekday=5, startingMonth=1)),
    "days across daylight saving": dates("D", "2021-03-01", tz="America/New_York"),
    "hours across daylight saving": dates("h", "2021-10-30 12:00", tz="Europe/Paris"),
    "date objects": dates("42D").date,
    "durations": pd.to_timedelta(COUNT * 42, "D"),
    "decimal years": 2001 + COUNT / 4,
    "rounded decimal years": (2001 + COUNT / 12).round(2),
    "decimal years as text": (2001 + COUNT / 4).astype(str),
    "dates as text": dates("42D").astype(str),
    "quarters as text": periods("Q").astype(str),
    "Stata's months": [f"{2001 + wave // 12}m{wave % 12 + 1}" for wave in COUNT],
    "school years": [f"{year}-{(year + 1) % 100:02}" for year in 1990 + COUNT],
    "waves as text": [f"wave {wave}" for wave in COUNT],
    "waves as default categories": pd.Categorical([f"wave {wave}" for wave in COUNT]),
    "dates as categories": pd.Categorical(dates("ME")),
    "chosen categories": pd.Categorical(WORDS, WORDS),
}
TRADING_DAYS = pd.bdate_range("2020-12-14", periods=WAVES + 2).drop(["2020-12-25", "2021-01-01"])
BUSINESS = {
    "business days": dates("B"),
    "trading days": TRADING_DAYS,
    "trading days in Tokyo": TRADING_DAYS.tz_localize("Asia/Tokyo"),
    "trading days as text": TRADING_DAYS.astype(str),
}


@pytest.mark.parametrize("name", EVEN | BUSINESS)
def test_evenly_spaced_times_are_waves(name):
    table = panel((EVEN | BUSINESS)[name]).sample(frac=0.8, random_state=0)
    assert_as_waves(table)
    if name in EVEN:
        assert_as_waves(table[table.wave != 7])


@pytest.mark.parametrize("name", EVEN | BUSINESS)
def test_new_rows_are_counted_by_the_fitted_calendar(name, tmp_path):
    table = panel((EVEN | BUSINESS)[name])
    fit, wanted = (
        r.plm("y ~ lag(x)", table[table.wave < 25], index=["id", t]) for t in ("t", "wave")
    )
    r.save(fit, tmp_path / "fit.json")
    for new in (table, table[table.wave % 2 == 0], table[table.wave.isin([8, 9, 26, 27, 29])]):
        for each in (fit, r.load(tmp_path / "fit.json")):
            assert_allclose(each.predict(new), wanted.predict(new))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(2, 800), st.integers(0, 10**6))
def test_each_individual_may_start_on_a_day_of_its_own(days, seed):
    table, rng = panel(COUNT[:12]), np.random.default_rng(seed)
    elapsed = rng.integers(0, 900, 6)[table.id] + days * table.wave
    table["t"] = pd.Timestamp("1990-01-01") + pd.to_timedelta(elapsed, "D")
    assert_as_waves(table.sample(frac=0.85, random_state=seed))


def test_one_date_a_day_early_is_still_its_wave():
    table = panel(dates("BME"))
    table.loc[40, "t"] -= pd.Timedelta(days=1)
    assert_as_waves(table)


YEARS, MONTHS = 2018 + COUNT // 12, COUNT % 12 + 1
REFUSED = {
    "YYYYMM": YEARS * 100 + MONTHS,
    "YYYYMM as text": (YEARS * 100 + MONTHS).astype(str),
    "YYMM": YEARS % 100 * 100 + MONTHS,
    "YYYYQ": (2018 + COUNT // 4) * 10 + COUNT % 4 + 1,
    "YYYYMMDD": dates("W").strftime("%Y%m%d").astype(int),
    "YYYY.MM": YEARS + MONTHS / 100,
    "YYYY.Q": 2018 + COUNT // 4 + (COUNT % 4 + 1) / 10,
    "uneven dates": pd.Timestamp("2020") + pd.to_timedelta((COUNT**1.5 * 9).round(), "D"),
    "a day, and then months": pd.Timestamp("2020") + pd.to_timedelta([0, 1, 30, 60, 90], "D"),
    "spring and summer": pd.to_datetime([f"{2000 + at // 2}-0{3 + at % 2 * 4}" for at in COUNT]),
    "weekdays and one Sunday": dates("B")[:10].insert(5, pd.Timestamp("2020-01-12")),
    "three days a week": dates(pd.offsets.CustomBusinessDay(weekmask="Mon Wed Fri")),
    "six days a week": dates(pd.offsets.CustomBusinessDay(weekmask="1111110")),
    "opening hours": dates("bh"),
    "words": sorted(WORDS),
    "words as default categories": pd.Categorical(sorted(WORDS)),
}


@pytest.mark.parametrize("name", REFUSED)
def test_other_times_are_refused_only_where_they_matter(name):
    table = panel(REFUSED[name])
    for formula, model in [("y ~ lag(x)", "within"), ("y ~ x", "fd")]:
        with pytest.raises(r.RlinregError, match=r"rank\(method|ordered=True"):
            r.plm(formula, table, index=INDEX, model=model)
    assert r.nobs(r.plm("y ~ lag(x, 0)", table, index=INDEX, effect="twoways")) == len(table)
    if name.startswith("words"):
        assert_as_waves(table.assign(t=pd.Categorical(table.t, sorted(WORDS), ordered=True)))
    else:
        assert_as_waves(table.assign(t=table["t"].rank(method="dense")))


def test_the_ways_out_that_keep_gaps_work():
    table = panel(REFUSED["YYYYMM"]).query("wave != 7")
    table["t"] = pd.to_datetime(table["t"].astype(str), format="%Y%m")
    assert_as_waves(table)
    table["t"] += pd.to_timedelta(np.random.default_rng(0).integers(0, 28, len(table)), "D")
    with pytest.raises(r.RlinregError, match=r"not evenly spaced.*to_period"):
        r.plm("y ~ lag(x)", table, index=INDEX)
    assert_as_waves(table.assign(t=table["t"].dt.to_period("M")))


def test_years_without_their_century_are_refused():
    with pytest.raises(r.RlinregError, match="century"):
        r.plm("y ~ lag(x)", panel(["FY98", "FY99", "FY00", "FY01"]), index=INDEX)


def test_without_a_time_new_rows_are_their_own_periods():
    table = panel(COUNT)
    fit = r.plm("y ~ lag(x)", table, index="id")
    assert_allclose(fit.predict(table).dropna(), fit.predict())


def test_periods_keep_their_frequency_however_seldom_they_are_seen():
    table = panel(periods("M")).query("wave % 3 == id % 3")
    fit, wanted = (r.plm("y ~ lag(x, 3)", table, index=["id", t]) for t in ("t", "wave"))
    assert_allclose(fit.coef, wanted.coef)


@pytest.mark.parametrize("name", ["waves as default categories", "decimal years as text"])
def test_serial_covariances_take_labels_in_the_order_of_time(name):
    fit = r.lm("y ~ x", panel(EVEN[name], 1).sample(frac=1, random_state=0))
    assert_allclose(r.NeweyWest(fit, 3, "t"), r.NeweyWest(fit, 3, "wave"))


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2020-01-01", periods=6, freq="MS"),
        pd.period_range("2001Q2", periods=6, freq="Q").astype(str),
        pd.Index(2001 + np.arange(6) / 4),
    ],
)
def test_unordered_categories_in_order_of_appearance_go_by_the_time_that_they_spell(times):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 2)), columns=["x", "y"])
    rows = rows.assign(id=np.arange(24) // 6, wave=np.arange(24) % 6)
    rows["t"] = pd.Categorical(times[rows.wave], times[[2, 0, 5, 1, 3, 4]])
    by_time, by_wave = (r.plm("y ~ lag(x)", rows, index=["id", t]) for t in ("t", "wave"))
    assert by_time.coef.equals(by_wave.coef)


def test_a_dash_that_may_be_a_sign_is_refused():
    rows = {"id": [1, 1, 2, 2], "t": ["day -2", "day -1"] * 2, "x": [1, 2, 4, 8], "y": [3, 1, 4, 1]}
    with pytest.raises(r.FormulaError, match="does not tell their order"):
        r.plm("y ~ x", rows, model="fd")


def test_month_ends_written_as_numbers_get_advice_that_works():
    ends = [20200131, 20200229, 20200331, 20200430]
    table = pd.DataFrame({"id": np.repeat(range(5), 4), "t": ends * 5})
    table[["x", "y"]] = np.random.default_rng(0).normal(size=(20, 2))
    with pytest.raises(r.RlinregError, match='format="%Y%m%d"'):
        r.plm("y ~ lag(x)", table)
    table["t"] = pd.to_datetime(table["t"].astype(str), format="%Y%m%d")
    assert r.nobs(r.plm("y ~ lag(x)", table)) == 15
