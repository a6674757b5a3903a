"""The index in its many forms, shifts in time, and what is refused."""

import pickle
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import rlinreg as r

FULL = pd.read_csv(Path(__file__).with_name("panel.csv"))
PANEL = FULL[FULL.gapped].sample(frac=1, random_state=0)
FORMULA = "diff(y) ~ lag(x) + z"
MONTHS = pd.date_range("2020-11-30", periods=7, freq="ME")
NAMES = np.array(["one", "two", "three", "four", "five", "six", "seven"])


def before(name, periods=1):
    by_cell = PANEL.set_index(["firm", "year"])[name]
    return by_cell.reindex([*zip(PANEL.firm, PANEL.year - periods, strict=True)]).to_numpy()


FORMS = {
    "two levels": PANEL.set_index(["firm", "year"]),
    "unnamed levels": PANEL.set_index(["firm", "year"]).rename_axis([None, None]),
    "polars": pl.from_pandas(PANEL),
    "dict": PANEL.to_dict("list"),
    "text": PANEL.astype({"firm": str, "year": str}),
    "categories": PANEL.astype({"firm": "category", "year": "category"}),
    "far apart": PANEL.assign(firm=PANEL.firm * 10**12),
    "quarters": PANEL.assign(year=PANEL.year / 4),
    "months": PANEL.assign(year=MONTHS[PANEL.year - 2001]),
    "waves": PANEL.assign(year="wave " + (PANEL.year - 1994).astype(str)),
    "ordered": PANEL.assign(year=pd.Categorical(NAMES[PANEL.year - 2001], NAMES)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_index_gives_one_fit(form):
    shifted = PANEL.assign(change=PANEL.y - before("y"), lagged=before("x"))
    wanted = r.lm("change ~ factor(firm) + factor(year) + lagged + z", shifted)
    fit = r.plm(FORMULA, FORMS[form], effect="twoways")
    for each in (fit, r.update(pickle.loads(pickle.dumps(fit)))):
        assert_allclose(each.coefficients, wanted.coefficients[-2:])
        assert_allclose(each.residuals, wanted.residuals, atol=1e-10)
    assert_allclose(r.vcovCL(fit, PANEL.g.to_numpy()), r.vcovCL(wanted, "g").iloc[-2:, -2:])
    assert len(r.fixef(fit, "time")) == 6


def test_shifts_come_before_rows_are_dropped():
    fit = r.plm("y ~ lag(x, 2) + lead(factor(g))", PANEL, "year > 2003", model="pooling")
    shifted = PANEL.assign(a=before("x", 2), b=before("g", -1))
    assert_allclose(fit.coefficients, r.lm("y ~ a + b", shifted, "year > 2003").coefficients)
    assert_allclose(r.predict(fit, PANEL)[fit.residuals.index], fit.fitted_values)


def test_first_differences_do_not_span_a_gap():
    with pytest.warns(r.RlinregWarning, match="differences would span a gap"):
        fit = r.plm("y ~ x", PANEL, model="fd", na_action="exclude")
    changes = PANEL.assign(y=PANEL.y - before("y"), x=PANEL.x - before("x"))
    wanted = r.lm("y ~ x", changes, na_action="exclude")
    assert_allclose(r.summary(fit).coefficients, r.summary(wanted).coefficients)
    pd.testing.assert_series_equal(fit.residuals, wanted.residuals)
    pd.testing.assert_series_equal(fit.fitted_values, wanted.fitted_values)
    for kind in ("HC1", "HC2"):
        assert_allclose(r.vcovCL(fit, "year", kind), r.vcovCL(wanted, "year", kind))


def test_a_period_that_everyone_lacks_is_a_gap_and_even_waves_have_none():
    for table in (FULL[FULL.year != 2004], FULL.assign(x=FULL.x.where(FULL.year != 2004))):
        with pytest.warns(r.RlinregWarning, match="14 differences"):
            assert r.nobs(r.plm("y ~ x", table, model="fd")) == 14 * 4
    waves = r.plm("y ~ x", FULL.assign(year=FULL.year * 5), model="fd")
    assert_allclose(waves.coefficients, r.plm("y ~ x", FULL, model="fd").coefficients)


def test_without_a_time_the_rows_are_the_periods():
    fit = r.plm(FORMULA, FULL, index="firm")
    assert_allclose(fit.coefficients, r.plm(FORMULA, FULL).coefficients)
    assert r.nobs(r.update(fit, data=FULL[:70])) == 60


def test_an_absorbed_regressor_is_reported():
    with pytest.warns(r.RlinregWarning, match="The effects absorb 'size'"):
        fit = r.plm("y ~ size + x", PANEL)
    assert fit.absorbed == ("size",)
    assert "Note: The effects absorb 'size'." in str(r.summary(fit))


def test_a_new_individual_has_no_prediction_unless_the_mean_effect_will_do():
    fit, new = r.plm("y ~ x", PANEL), {"firm": [99], "x": [PANEL.x.mean()]}
    with pytest.warns(r.RlinregWarning, match="no fixed effect for 1 row"):
        assert r.predict(fit, new).isna().all()
    assert_allclose(r.predict(fit, new, na_fill=True), PANEL.y.mean())


def test_more_individuals_than_a_factor_may_have_can_be_clusters():
    rng, firm = np.random.default_rng(0), np.arange(220_000) // 2
    table = {"firm": firm, "x": rng.normal(size=len(firm)), "y": rng.normal(size=len(firm))}
    fit = r.plm("y ~ x", table, index="firm")
    assert_allclose(r.vcovCL(fit, "firm", "HC0", cadjust=False), r.vcovHC(fit))


def test_clusters_follow_a_subset_that_reads_the_index():
    fit = r.plm("y ~ x", PANEL, subset="as.numeric(year) > 2 & !is.na(lag(x))")
    assert_allclose(r.vcovCL(fit, "firm", "HC0", cadjust=False), r.vcovHC(fit))


def test_the_tests_take_a_formula_or_an_lm():
    within = r.plm("y ~ x", PANEL)
    assert r.pFtest("y ~ x", PANEL) == r.pFtest(within, r.update(within, model="pooling"))
    assert r.phtest("y ~ x", data=PANEL) == r.phtest(within, r.update(within, model="random"))
    pooled, dummies = r.lm("y ~ x", PANEL), r.lm("y ~ x + factor(firm)", PANEL)
    assert_allclose(r.pFtest(within, pooled).statistic, r.anova(pooled, dummies)["F"].iloc[1])


def within(formula="y ~ x", table=PANEL, **options):
    return r.plm(formula, table, **options)


MANY = pd.DataFrame({"i": np.arange(120_000), "x": 1.0, "y": 1.0})
REFUSALS = [
    (r"1 pair .* \(1, 2001\)", lambda: within(table=pd.concat([FULL, FULL[:1]]))),
    (r"1 pair .* \(1, 2001\)", lambda: within(FORMULA, pd.concat([FULL, FULL[:1]]), subset="z<2")),
    ("Did you mean 'firm'", lambda: within(index=["frim", "year"])),
    ("index must be the names", lambda: within(index=["firm", "firm"])),
    ("absorb 'size', so there is nothing", lambda: within("y ~ size")),
    ("not tell", lambda: within(FORMULA, FORMS["ordered"].astype({"year": str}))),
    (r"lag\(x, 5\)", lambda: within(FORMULA, PANEL.assign(year=PANEL.year * 5))),
    ("must be whole", lambda: within("y ~ lag(x, 0.5)")),
    ("past 2.53", lambda: within(table=PANEL.assign(firm=PANEL.firm + 2**60))),
    ("compute", lambda: within(table=dd.from_pandas(PANEL, 2))),
    ("weights are for", lambda: within(model="random", weights="z")),
    ("effect must be", lambda: within(model="fd", effect="time")),
    ("averages one way", lambda: within(model="between", effect="twoways")),
    ("from 2 groups", lambda: within(model="random", subset="firm < 3")),
    ("predicts changes", lambda: r.predict(within(table=FULL, model="fd"), FULL)),
    ("no column 'firm'", lambda: r.predict(within(), {"x": [1]})),
    ("residual for each row", lambda: r.augment(within(table=FULL, model="fd"))),
    ("no clusters", lambda: r.vcovHC(within(model="between"))),
    ("leverage of the effects", lambda: r.vcovCL(within(), "firm", "HC2")),
    ("differ in their rows", lambda: r.pFtest(within(), r.lm("y ~ x", FULL))),
    ("without some of its effects", lambda: r.pFtest(within(), r.lm("y ~ z", PANEL))),
    ("without some of its effects", lambda: r.pFtest(within(), within(effect="time"))),
    ("same model and effect", lambda: r.waldtest(within(), within("y ~ x + z", model="random"))),
    ("undefined", lambda: r.phtest(within(), within())),
    (r"use plm\(\)", lambda: r.lm("y ~ lag(x)", PANEL)),
    (r"use plm\(\)", lambda: r.lm("y ~ lag(x)", dd.from_pandas(PANEL, 2))),
    (r"plm\(\) absorbs", lambda: r.lm("y ~ factor(i)", MANY)),
    (r"plm\(\) absorbs", lambda: r.lm("y ~ factor(i %% 11000)", MANY)),
]


@pytest.mark.parametrize(("message", "attempt"), REFUSALS)
def test_a_refusal_names_its_cause(message, attempt):
    with pytest.raises(r.RlinregError, match=message):
        attempt()


@pytest.mark.parametrize("frequency", ["Y", "Q", "M", "2M", "W", "D", "h"])
@pytest.mark.parametrize("form", ["column", "objects", "level", "dict"])
def test_periods_count_in_their_own_frequency(frequency, form):
    # A period that no firm has is still a gap.
    numbered = PANEL[PANEL.year != PANEL.year.min() + 3]
    numbered = numbered.assign(year=numbered.year.mask(np.arange(len(numbered)) == 5))
    periods = pd.Series(pd.period_range("2020-01-01", periods=7, freq=frequency))
    table = numbered.assign(year=periods.reindex(numbered.year - PANEL.year.min()).array)
    given = {
        "column": table,
        "objects": table.astype({"year": object}),
        "level": table.set_index(["firm", "year"]),
        "dict": dict(table.items()),
    }[form]
    for formula, effect in [
        (FORMULA, "individual"),
        ("y ~ x + year", "individual"),
        ("y ~ x", "twoways"),
    ]:
        fit, expected = (
            r.plm(formula, each, effect=effect, index=["firm", "year"])
            for each in (given, numbered)
        )
        assert_allclose(fit.coef, expected.coef)
        assert_allclose(r.vcovCL(fit, "year"), r.vcovCL(expected, "year"), atol=1e-12)
        assert_allclose(r.update(pickle.loads(pickle.dumps(fit))).coef, fit.coef)
        if formula != FORMULA:
            assert_allclose(fit.predict(table.iloc[7:9]), expected.predict(numbered.iloc[7:9]))
    assert_allclose(fit.predict(table.iloc[7].to_dict()), fit.predict(table.iloc[[7]]))
    assert str(r.fixef(fit, "time").index[0]) == str(periods[0])
    assert isinstance(table.year.dtype, pd.PeriodDtype)


def test_periods_of_two_frequencies_are_refused():
    mixed = [pd.Period("2020", "Q" if year % 2 else "M") + year for year in PANEL.year]
    with pytest.raises(r.RlinregError, match="Period"):
        r.plm("y ~ x", PANEL.assign(year=mixed), index=["firm", "year"])


def test_residuals_are_times_the_roots_of_the_weights():
    table = PANEL.assign(size=np.exp(PANEL.z))
    fit = r.plm("y ~ x", table, weights="size", model="pooling", index=["firm", "year"])
    plain = r.lm("y ~ x", table, weights="size")
    assert_allclose(fit.residuals, r.resid(plain, "pearson"))
    assert_allclose(r.resid(fit, "response"), plain.residuals)
    assert_allclose(r.augment(fit)[".resid"], plain.residuals)
