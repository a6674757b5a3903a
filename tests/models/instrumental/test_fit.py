import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import rlinreg as r

FORMULA = "y ~ x + w | z + v + w"


def market(rows=80, seed=0):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.normal(size=(rows, 5)), columns=["z", "v", "w", "shock", "noise"])
    d["x"] = d.z + d.v / 2 + d.shock + d.noise
    d["y"] = 1 + 2 * d.x - d.w + d.shock
    return d.assign(g=rng.choice(list("abcdefghij"), rows), n=rng.uniform(0.5, 3, rows))


def everything(fit, **options):
    result = r.summary(fit, diagnostics=True, **options)
    parts = result.coefficients, result.diagnostics, result.waldtest, result.adj_r_squared
    return np.concatenate([np.ravel(part) for part in parts])


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.integers(0, 999), st.sampled_from([30, 80, 7000]))
def test_it_is_least_squares_twice(seed, rows):
    d = market(rows, seed)
    fit = r.ivreg("y ~ x + w * g | z + v + w * g", d) if rows > 80 else r.ivreg(FORMULA, d)
    rest = "w * g" if rows > 80 else "w"
    second = r.lm(f"y ~ x + {rest}", d.assign(x=r.fitted(r.lm(f"x ~ z + v + {rest}", d))))
    assert_allclose(fit.coef, second.coef, atol=1e-9)
    assert_allclose(r.vcov(fit) / fit.sigma**2, r.summary(second).cov_unscaled, atol=1e-9)
    assert_allclose(r.deviance(fit), (fit.residuals**2).sum())
    assert fit.endogenous == ["x"]


@pytest.mark.parametrize("vcov", [{}, {"vcov": r.vcovHC}, {"vcov": r.vcovCL, "cluster": "g"}])
def test_partitions_give_the_same(vcov):
    d = market(12_000).assign(flag=lambda d: d.index < 100)
    d.loc[5000:5100, "z"], d.loc[7, "w"] = np.nan, 300
    tables = d, dd.from_pandas(d, npartitions=7)
    fits = [
        r.ivreg("y ~ x + scale(w) + flag | . - x + z * g", each, weights="n") for each in tables
    ]
    assert_allclose(*(everything(fit, **vcov) for fit in fits), rtol=1e-6, atol=1e-12)


def test_the_tests_use_a_clustered_covariance_as_separate_fits_would():
    d = market()
    tests = r.summary(r.ivreg(FORMULA, d), r.vcovCL, diagnostics=True, cluster="g").diagnostics
    first = r.lm("x ~ z + v + w", d)
    weak = r.linearHypothesis(first, ["z", "v"], vcov=r.vcovCL(first, "g"))
    control = r.lm("y ~ x + w + left", d.assign(left=first.residuals))
    hausman = r.linearHypothesis(control, "left", vcov=r.vcovCL(control, "g"))
    assert_allclose(tests.statistic.iloc[:2], [weak.F[2], hausman.F[2]])


def test_weights_are_a_rescaling_and_zero_drops_a_row():
    d = market().assign(n=lambda d: d.n * (d.g != "a"), one=1.0)
    used = d[d.n > 0]
    fit, kept = (r.ivreg(FORMULA, each, weights="n") for each in (d, used))
    assert_allclose(everything(fit, vcov=r.vcovHC), everything(kept, vcov=r.vcovHC))
    scaled = used.drop(columns="g").mul(used.n**0.5, axis=0)
    plain = r.ivreg("y ~ 0 + one + x + w | 0 + one + z + v + w", scaled)
    assert_allclose(r.hatvalues(fit), r.hatvalues(plain))
    assert_allclose(r.vcovHC(fit), r.vcovHC(plain))
    sargans = (r.glance(each, diagnostics=True)["statistic.Sargan"] for each in (fit, plain))
    assert_allclose(*sargans)


def test_a_hat_value_is_how_far_a_response_moves_its_own_fit():
    d = market()
    fit, moved = (
        r.ivreg(FORMULA, each, weights="n") for each in (d, d.assign(y=d.y + (d.index == 3)))
    )
    assert_allclose(r.hatvalues(fit)[3], moved.fitted_values[3] - fit.fitted_values[3])


def test_an_offset_is_part_of_the_fit():
    d = market()
    fit = r.ivreg("y ~ x + offset(3 * w) | . - x + z + v", d)
    moved = r.ivreg("I(y - 3 * w) ~ x | z + v", d)
    assert_allclose(everything(fit), everything(moved))
    assert_allclose(r.predict(fit, d), moved.fitted_values + 3 * d.w)


def test_new_data_needs_no_instruments_and_keeps_the_fitted_basis():
    d = market()
    d.loc[1, "z"] = np.nan
    fit = r.ivreg("y ~ x + poly(w, 2) | z + g + poly(w, 2)", d, na_action="exclude")
    predicted = r.predict(pickle.loads(pickle.dumps(fit)), d[["x", "w"]].head(4))
    assert predicted.notna().all()
    assert_allclose(predicted.mask(d.z.head(4).isna()), fit.fitted_values.head(4))


def test_spellings_of_one_model():
    d = market()[["y", "x", "w", "z", "v"]]
    fits = [
        r.ivreg("y ~ x + w", "~ w + z + v", d),
        r.ivreg("y ~ x + w | . - x + z + v", data=d),
        r.ivreg("y ~ . - z - v | . - x", d),
        r.update(r.ivreg("y ~ x | z", d), ". ~ . + w | w + . + v"),
        r.update(r.ivreg("y ~ x | w + z + v", d), "~ . + w"),
    ]
    for fit in fits:
        assert_allclose(fit.coef, r.ivreg(FORMULA, d).coef)
        assert_allclose(r.ivreg(r.formula(fit), d).coef, fit.coef)
    assert r.formula(fits[1]) == "y ~ x + w | w + z + v"


def test_what_is_exogenous_is_told_by_the_numbers_and_not_the_names():
    d = market()
    plain = r.summary(r.ivreg("y ~ x + w:n + g | z + w:n + g", d), diagnostics=True)
    fit = r.ivreg("y ~ 0 + g + x + w:n | z + I(2 * z) + n:w + g", d)
    assert fit.endogenous == ["x"]
    assert_allclose(r.summary(fit, diagnostics=True).diagnostics, plain.diagnostics, atol=1e-12)


def test_endogenous_regressors_that_add_up_to_an_instrument_are_tested_once():
    fit = r.ivreg("y ~ x + I(w - x) | z + v + w", market())
    assert r.summary(fit, diagnostics=True).diagnostics.df1["Wu-Hausman"] == 1


def test_a_far_origin_costs_no_accuracy():
    d = market(3000).round(3)
    far = r.ivreg(FORMULA, d.assign(x=d.x + 1e6, z=d.z - 1e6, w=d.w + 1e6))
    assert_allclose(
        everything(far, vcov=r.sandwich)[4:],
        everything(r.ivreg(FORMULA, d), vcov=r.sandwich)[4:],
        rtol=1e-5,
        atol=1e-12,
    )


def test_too_few_clusters_for_the_overall_test_leave_it_undefined():
    result = r.summary(r.ivreg(FORMULA, market()), r.vcovCL, cluster="I(z > 0)")
    assert np.isnan(result.waldtest[0])
    assert "Wald test:   NaN" in str(result)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + w", "names no instruments"),
        ("y ~ w | x | z", "has 3 parts"),
        ("y ~ x + w | z", r"too few instruments: 2 endogenous regressors \('x', 'w'\), but 1 "),
        ("y ~ x + w | I(2 * w) + w", "too few instruments"),
        ("y ~ x | 0", "too few instruments"),
        ("y ~ x | x + z", "Nothing is instrumented"),
        ("y ~ x | I(x + z) + z", "Nothing is instrumented"),
        ("y ~ 0 | z", "Nothing is instrumented"),
        ("y ~ x | unrelated", "cannot identify 'x'"),
        ("y ~ 0 + x | 0 + unrelated", "cannot identify 'x'"),
        ("y ~ x | factor(z)", "as many instruments as rows"),
    ],
)
def test_a_model_that_is_not_identified_is_refused(formula, message):
    d = market()
    with pytest.raises(r.RlinregError, match=message):
        r.ivreg(formula, d.assign(unrelated=r.lm("z ~ x", d).residuals))


def test_anova_needs_nested_fits_of_the_same_rows():
    fit = r.ivreg(FORMULA, market())
    for other, message in [
        (fit, "not nested"),
        (r.update(fit, ". ~ n | ."), "not nested"),
        (r.update(fit, ". ~ x", subset="z > 0"), "different rows"),
        (r.lm("y ~ x", market()), "cannot be compared"),
    ]:
        with pytest.raises(r.RlinregError, match=message):
            r.anova(fit, other)


def test_a_table_of_models_names_the_estimator_and_has_no_f_statistic():
    fit = r.ivreg(FORMULA, market())
    assert "instrumental" in str(r.stargazer(r.lm("y ~ x", market()), fit, type="text"))
    assert "F Statistic" not in str(r.stargazer(fit, type="text"))


def test_the_three_matrices_and_the_frame():
    cars = r.data("mtcars")
    fit = r.ivreg("mpg ~ wt + hp | log(disp) + drat + hp", cars, weights="carb")
    first = r.lm("wt ~ log(disp) + drat + hp", cars, weights="carb")
    regressors = r.model_matrix("~ wt + hp", cars)
    assert r.model_matrix(fit, component="regressors").equals(regressors)
    assert r.model_matrix(fit, component="instruments").equals(r.model_matrix(first))
    assert_allclose(r.model_matrix(fit), regressors.assign(wt=r.fitted(first)))
    assert list(r.model_frame(fit)) == ["mpg", "wt", "hp", "log(disp)", "drat", "(weights)"]


def test_waldtest_may_drop_every_endogenous_regressor_but_update_may_not(mtcars):
    fit = r.ivreg("mpg ~ wt + hp | disp + hp", mtcars)
    tests = r.waldtest(fit, "wt", "hp")
    assert tests["Chisq"].iloc[2] == pytest.approx(
        r.coeftest(r.lm("mpg ~ hp", mtcars)).iloc[1, 2] ** 2
    )
    with pytest.raises(r.FormulaError, match="Nothing is instrumented"):
        r.update(fit, ". ~ . - wt")
