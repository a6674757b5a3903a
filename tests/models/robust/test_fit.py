"""The estimates against their own definition, on awkward data."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import least_squares

import rlinreg as r

FORMULA = "y ~ x + z"
PSI = ["psi.huber", "psi.hampel", "psi.bisquare"]


def table(size=41, seed=0):
    random = np.random.default_rng(seed)
    d = pd.DataFrame(random.normal(size=(size, 2)), columns=["x", "z"])
    return d.assign(y=1 + d.x - d.z + random.standard_t(3, size), n=random.integers(1, 4, size))


def assert_solves_its_equations(fit, d):
    x, residuals = r.model_matrix(fit).to_numpy(), (d.y - r.predict(fit, d)).to_numpy()
    u = residuals / fit.s
    assert fit.converged
    assert_allclose(np.median(np.abs(residuals)) / 0.6745, fit.s, rtol=1e-6)
    terms = x.T * (u * fit.psi(u))
    assert_allclose(terms.sum(axis=1) / np.abs(terms).sum(axis=1), 0, atol=1e-6)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from(PSI), st.sampled_from([1e-100, 1e-12, 1, 1e100]))
def test_the_fit_solves_its_equations_in_any_units(seed, psi, unit):
    d = table(seed=seed)
    scaled = d.assign(y=d.y * unit, x=d.x / unit**0.5)
    fit = r.rlm(FORMULA, scaled, psi=psi, maxit=500)
    assert_solves_its_equations(fit, scaled)
    assert_allclose(fit.w, r.update(fit, data=d).w, atol=1e-6)


@pytest.mark.parametrize("size", [41, 6000])
@pytest.mark.parametrize("outlier", [50, 1e9, 1e30])
def test_an_optimiser_finds_the_same_however_gross_the_outlier(size, outlier):
    d = table(size)
    d.loc[3, "y"] = outlier
    fit = r.rlm(FORMULA, d, maxit=100)
    assert_solves_its_equations(fit, d)
    # Beyond k, it does not matter to Huber's estimates how far out a row lies.
    x, y = r.model_matrix(fit).to_numpy(), d.y.clip(upper=50).to_numpy()
    tight = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "loss": "huber"}
    best = least_squares(lambda b: y - x @ b, np.zeros(3), f_scale=1.345 * fit.s, **tight)
    assert_allclose(fit.coef, best.x, atol=1e-6)
    assert outlier < 1e9 or "Note: R stops before" in repr(fit)


def test_a_trimmed_start_resists_a_gross_predictor():
    d = table()
    d.loc[3, "x"] = 1e10
    fit = r.rlm(FORMULA, d, psi=r.psi_bisquare, init="lts", maxit=100)
    assert_solves_its_equations(fit, d)
    assert fit.w[3] == 0 and fit.coef["x"] > 0.5


@pytest.mark.parametrize("psi", PSI)
@pytest.mark.parametrize("slope", [0, 0.3])
def test_most_rows_on_a_line_give_that_line_and_a_scale_of_zero(psi, slope):
    d = table()
    d["y"] = np.where(d.index % 5, slope * d.x, d.y)
    fit = r.rlm(FORMULA, d, psi=psi, maxit=500)
    assert fit.converged and fit.s == 0 and "the scale is 0" in str(r.summary(fit))
    assert_allclose(fit.coef, [0, slope, 0], atol=1e-12)
    assert_allclose(fit.w, d.index % 5 > 0, atol=1e-9)


def test_aliased_columns_and_rows_of_zero_weight_change_nothing():
    d = table()
    fit, plain = r.rlm("y ~ x + I(2 * x) + z", d, "n - 1"), r.rlm(FORMULA, d[d.n > 1], "n - 1")
    assert_allclose(fit.coef.dropna(), plain.coef)
    assert_allclose(r.vcov(fit, complete=False), r.vcov(plain))
    assert_allclose(r.vcovHC(fit), r.vcovHC(plain))
    assert "Note: Rows of zero weight" in repr(fit)


@pytest.mark.parametrize("scale_est", ["MAD", "proposal 2"])
def test_case_weights_repeat_rows(scale_est):
    d = table()
    fit = r.rlm(FORMULA, d, "n", wt_method="case", scale_est=scale_est)
    repeated = r.rlm(FORMULA, d.loc[d.index.repeat(d.n)], scale_est=scale_est)
    assert_allclose(r.summary(fit).coefficients, r.summary(repeated).coefficients, rtol=1e-6)
    assert_allclose(r.Anova(fit), r.Anova(repeated), rtol=1e-4)


@pytest.mark.parametrize("psi", PSI)
def test_the_sandwich_is_that_of_the_estimating_equations(psi):
    d = table(200)
    fit = r.rlm(FORMULA, d, "n", psi=psi)
    x, y = r.model_matrix(fit).mul(d.n**0.5, axis=0).to_numpy(), (d.y * d.n**0.5).to_numpy()

    def terms(change):
        u = (y - x @ (fit.coef.to_numpy() + change)) / fit.s
        return x.T * (u * fit.psi(u))

    slopes = [(terms(h) - terms(-h)).sum(axis=1) / 2e-6 for h in 1e-6 * np.eye(3)]
    root = np.linalg.solve(slopes, terms(0))
    assert_allclose(r.sandwich(fit), root @ root.T, rtol=1e-5)


def test_a_sandwich_says_when_it_is_not_that_of_r():
    fit = r.rlm("stack.loss ~ .", r.data("stackloss"))
    assert "Note" not in str(r.coeftest(fit, r.sandwich))
    assert "R's do not" in str(r.coeftest(r.update(fit, weights="Air.Flow"), r.sandwich))
    assert "its sign" in str(r.coeftest(r.update(fit, psi=r.psi_bisquare), r.sandwich))


def test_a_fit_that_does_not_converge_says_so():
    with pytest.warns(r.RlinregWarning, match="did not converge"):
        fit = r.rlm("stack.loss ~ .", r.data("stackloss"), maxit=2)
    assert_allclose(fit.coef, [-41.0205128, 0.8109111, 0.9974466, -0.1322427], rtol=1e-6)
    assert not r.glance(fit).converged[0]
    for printout in (fit, r.summary(fit), r.coeftest(fit), r.stargazer(fit, type="text")):
        assert "did not converge" in str(printout)


def test_a_start_is_matched_by_name():
    fit = r.rlm(FORMULA, table())
    for start in (fit, fit.coef[::-1], fit.coef.tolist()):
        assert len(r.update(fit, init=start).conv) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "MM"}, '"MM" is not included'),
        ({"c": 3}, "psi.huber has no constant 'c'"),
        ({"psi": "psi.hampel", "b": 9}, "a <= b < c"),
        ({"psi": abs}, "psi must be one of"),
        ({"init": [1, 2]}, "a number for each"),
        ({"init": {"x": 1}}, "a number for each"),
        ({"weights": "n / 100", "wt_method": "case"}, "Case weights count rows"),
        ({"psi": "psi.bisquare", "c": 1e-6}, "no weight"),
        ({"data": dd.from_pandas(table(), 2)}, r"rlm\(\) needs all the rows in memory"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(r.RlinregError, match=message):
        r.rlm(FORMULA, **{"data": table()} | options)


@pytest.mark.parametrize("init", ["ls", "lts"])
def test_proposal_2_is_positive_though_the_median_residual_is_zero(init):
    y = np.repeat([-1.0, 0, 1], [23, 54, 23])
    fit = r.rlm("y ~ 1", {"y": y}, scale_est="Huber", init=init, maxit=100)
    k = 1.345
    inside = 2 * r.pnorm(k) - 1
    if_normal = inside + k**2 * (1 - inside) - 2 * k * r.dnorm(k)
    assert_allclose(fit.s, (46 / 99 / if_normal) ** 0.5, 1e-6)
    assert "Note: R stops" in str(fit)


@pytest.mark.parametrize("level", ["a", "alone"])
def test_an_outlier_that_rounds_all_residuals_is_no_exact_fit(level):
    y = np.append(1e20, np.random.default_rng(0).normal(size=30))
    table = {"y": y, "g": [level, *"abc" * 10]}
    with pytest.raises(r.DataError, match="rounding hides"):
        r.rlm("y ~ g", table)
    assert r.rlm("y ~ g", table | {"y": np.where(y > 9, np.nan, y)}).s > 0.1


@pytest.mark.parametrize("psi", [r.psi_huber, r.psi_bisquare])
def test_tall_data_with_a_small_level_solves_its_equations(psi):
    random = np.random.default_rng(0)
    table = {"x": random.normal(size=9000), "g": [*"zzzzz", *"abc" * 2998, "a"]}
    fit = r.rlm("y ~ x + g", table | {"y": table["x"] + random.standard_t(2, 9000)}, psi=psi)
    u = fit.residuals / fit.s
    assert_allclose((u * psi(u)) @ r.model_matrix(fit), 0, atol=1e-4)
