"""Awkward fits against a plain optimiser of deviances that are written out here."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_ndtr, xlogy

import rlinreg as r

CARS = r.data("mtcars")


def _cloglog(y, eta):
    log_p = np.where(eta < -30, eta, np.log(-np.expm1(-np.exp(eta))))
    return 2 * np.where(y == 1, -log_p, np.exp(eta))


def _negative_binomial(y, eta):
    return 2 * (xlogy(y, y) - y * eta - (y + 2) * (np.log(y + 2) - np.logaddexp(eta, np.log(2))))


def _poisson(y, mu):
    return np.where(mu > 0, 2 * (xlogy(y, y / mu) - y + mu), np.inf)


DEVIANCES = {
    r.binomial(): lambda y, eta: 2 * np.logaddexp(0, (1 - 2 * y) * eta),
    r.binomial("probit"): lambda y, eta: -2 * log_ndtr((2 * y - 1) * eta),
    r.binomial("cloglog"): _cloglog,
    r.binomial("cauchit"): lambda y, eta: -2 * stats.cauchy.logcdf((2 * y - 1) * eta),
    r.poisson(): lambda y, eta: 2 * (xlogy(y, y) - y * eta - y + np.exp(eta)),
    r.negative_binomial(2): _negative_binomial,
    r.Gamma("log"): lambda y, eta: 2 * (y * np.exp(-eta) - 1 - np.log(y) + eta),
    r.poisson("identity"): _poisson,
}
FAMILIES = list(DEVIANCES)
DEVIANCES |= {
    r.inverse_gaussian("log"): lambda y, eta: (y * np.exp(-eta) - 1) ** 2 / y,
    r.Gamma("identity"): lambda y, eta: 2 * (y / eta - 1 - np.log(y / eta)),
}


def with_sentinel(family, seed, value, rows=400):
    """One row is far out, and its response is the opposite of what the others predict."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    if family.name == "binomial":
        y = 1.0 * (rng.random(rows) < expit(2 * x))
        y[0] = value < 0
    else:
        y = np.exp(1 + x) * rng.gamma(2, 0.5, rows)
        y = y if family.name in ("Gamma", "inverse.gaussian") else 1.0 * rng.poisson(y)
        y[0] = 1
    x[0] = value
    return pd.DataFrame({"x": x, "y": y})


@np.errstate(all="ignore")
def deviance(family, table, intercept, slope):
    terms = DEVIANCES[family](table.y.to_numpy(), intercept + slope * table.x.to_numpy())
    return np.nan_to_num(terms.sum(), nan=1e300, posinf=1e300)


def assert_is_the_maximum(fit, table):
    best = minimize(lambda b: deviance(fit.family, table, *b), fit.coef, method="Nelder-Mead")
    assert fit.converged and not fit.infinite
    assert fit.deviance == pytest.approx(deviance(fit.family, table, *fit.coef), rel=1e-10)
    assert fit.deviance - best.fun < 1e-4
    assert np.square(r.resid(fit)).sum() == pytest.approx(fit.deviance)


@pytest.mark.filterwarnings("ignore:.*edge of its range")
@given(st.sampled_from(FAMILIES), st.integers(0, 999), st.sampled_from([6, 20, 99, -99, -999]))
@settings(max_examples=40, derandomize=True, deadline=None)
def test_a_badly_fitted_row_leaves_the_fit_at_its_maximum(family, seed, value):
    table = with_sentinel(family, seed, value)
    assert_is_the_maximum(r.glm("y ~ x", family, table), table)


@given(
    st.sampled_from([r.binomial("cauchit"), r.inverse_gaussian("log"), r.Gamma("identity")]),
    st.integers(0, 999),
    st.sampled_from([99, 999, 1e6]),
)
@settings(max_examples=20, derandomize=True, deadline=None)
def test_a_far_row_does_not_hold_a_fit_at_a_lower_maximum(family, seed, value):
    table = with_sentinel(family, seed, value)
    fit = r.glm("y ~ x", family, table)
    for start in [family.linkfun(table.y.mean()), 0], r.glm("y ~ x", family, table[1:]).coef:
        best = minimize(lambda b: deviance(family, table, *b), start, method="Nelder-Mead")
        assert fit.deviance - best.fun < 1e-4


def test_smaller_models_and_dask_find_the_higher_maximum_too():
    family = r.binomial("cauchit")
    table = with_sentinel(family, 0, 1e6, rows=3000).assign(z=np.arange(3000) % 7)
    fit, larger = (r.glm(formula, family, table) for formula in ("y ~ x", "y ~ x + z"))
    assert fit.coef.x > 1 and "more than one maximum" in fit.notes[0]
    assert r.drop1(larger).Deviance.z == pytest.approx(fit.deviance)
    assert r.anova(larger)["Resid. Dev"].x == pytest.approx(fit.deviance)
    assert_allclose(r.glm("y ~ x", family, dd.from_pandas(table, 2)).coef, fit.coef, 1e-5)


def test_a_profile_moves_to_a_higher_maximum():
    rng, family = np.random.default_rng(52), r.binomial("cauchit")
    x, z = rng.normal(size=(2, rng.choice([30, 50])))
    y = rng.choice([0.3, 1]) * x + 0.4 * z
    y, x[0] = 1.0 * (rng.logistic(size=len(x)) < 2 * y), rng.choice([4, 8, 99])
    table = {"x": x, "y": y, "z": z}
    fit = r.glm("y ~ x + z", family, table)
    for bound in r.confint(fit).loc["x"]:
        held = r.glm("y ~ z", family, table, offset=bound * x)
        assert held.deviance - fit.deviance == pytest.approx(3.841459, rel=1e-4)


@pytest.mark.parametrize("family", FAMILIES[:3])
def test_a_well_fitted_row_far_out_is_as_good_as_absent(family):
    table = with_sentinel(family, 0, 1e10)
    table.loc[0, "y"] = 1
    fit, without = (r.glm("y ~ x", family, each) for each in (table, table[1:]))
    assert_allclose(r.summary(fit).coef.iloc[:, :2], r.summary(without).coef.iloc[:, :2], 1e-3)
    assert "Note: R's iterations do not reach" in str(fit)


@pytest.mark.parametrize("family", FAMILIES[:3])
def test_what_follows_from_a_fit_is_exact_too_in_memory_and_on_dask(family):
    table = with_sentinel(family, 1, 99, rows=3000)
    fit = r.glm("y ~ x", family, table)
    assert_is_the_maximum(fit, table)
    assert fit.aic == pytest.approx(fit.deviance + 4)
    assert r.drop1(fit, test="LRT").LRT.x == pytest.approx(fit.null_deviance - fit.deviance)
    for bound in r.confint(fit).loc["x"]:
        held = minimize_scalar(lambda a, b=bound: deviance(family, table, a, b), (-1, 1))
        assert held.fun - fit.deviance == pytest.approx(3.841459, rel=1e-4)
    scores = r.model_matrix(fit).mul(fit.weights * fit.residuals, axis=0)
    assert_allclose(scores.sum() / np.sqrt(np.square(scores).sum()), 0, atol=1e-5)
    assert np.isfinite([r.cooks_distance(fit), r.rstudent(fit), r.resid(fit, "pearson")]).all()
    assert all("Note: R" in str(show(fit)) for show in (r.summary, r.anova, r.drop1))
    on_dask = r.glm("y ~ x", family, dd.from_pandas(table, 2))
    assert_allclose(r.summary(on_dask).coef.iloc[:, :2], r.summary(fit).coef.iloc[:, :2], 1e-6)


@pytest.mark.parametrize(("family", "y"), [(r.binomial, 0), (r.binomial, 1), (r.poisson, 0)])
def test_a_response_that_is_all_at_one_end_has_no_maximum(family, y):
    with pytest.warns(r.RlinregWarning, match="estimates are infinite"):
        fit = r.glm("y ~ x", family, {"x": [1, 2, 4, 5], "y": [y] * 4})
    assert_allclose(r.fitted(fit), y, atol=1e-9)


def test_a_deviance_that_falls_without_end_has_not_converged():
    with pytest.warns(r.RlinregWarning) as caught:
        r.glm("y ~ x", r.quasi("log", "mu^2"), {"x": range(8), "y": [0] * 5 + [1] * 3})
    assert any("did not converge" in str(each.message) for each in caught)


def test_theta_is_not_estimated_from_zeros_alone():
    with pytest.raises(r.RlinregError, match="Every count is 0"):
        r.glm_nb("y ~ 1", {"y": [0, 0, 0]})


def test_a_maximum_at_an_edge_is_found():
    rng = np.random.default_rng(3)
    x = rng.lognormal(size=300)
    y = rng.random(300) < expit(x - 2)
    with pytest.warns(r.RlinregWarning, match="edge of its range"):
        fit = r.glm("y ~ x", r.binomial("log"), {"x": x, "y": y})

    def along_the_edge(slope):
        eta = slope * (x - x.max())
        return -2 * (eta[y].sum() + np.log(-np.expm1(eta[~y])).sum())

    best = minimize_scalar(along_the_edge, bounds=(1e-3, 1))
    assert fit.deviance == pytest.approx(best.fun, abs=1e-4)


@pytest.mark.parametrize("unit", [1e-10, 1, 1e10])
def test_a_maximum_with_an_infinite_mean_is_found(unit):
    x, y = np.arange(8), unit * np.array([1, 1, 1, 2, 4, 50, 90, 2])
    with pytest.warns(r.RlinregWarning, match="edge of its range"):
        fit = r.glm("y ~ x", r.inverse_gaussian("inverse"), {"x": x, "y": y})
    # Along the edge, the deviance is a quadratic in the slope.
    slope = np.sum(x - 7) / np.sum(y * (x - 7) ** 2)
    assert fit.deviance == pytest.approx(np.sum((y * slope * (x - 7) - 1) ** 2 / y), rel=1e-5)


@pytest.mark.parametrize("unit", [1e-10, 1e10])
@pytest.mark.parametrize(
    "family",
    [r.gaussian("log"), r.gaussian("inverse"), r.quasipoisson("sqrt"), r.inverse_gaussian("log")],
)
def test_units_change_no_test(family, unit):
    def tests(table, weights=None):
        fit = r.glm("mpg ~ wt + qsec", family, table, weights)
        return [*r.drop1(fit, test="F")["F value"][1:], *r.summary(fit).coef["t value"][1:]]

    assert_allclose(tests(CARS.assign(mpg=CARS.mpg * unit)), tests(CARS), 1e-4)
    assert_allclose(tests(CARS, np.full(32, unit)), tests(CARS), 1e-4)


@pytest.mark.parametrize("unit", [1e-10, 1e10])
def test_the_unit_of_binomial_weights_changes_no_estimate(unit):
    fit = r.glm("am ~ wt", r.quasibinomial, CARS, np.full(32, unit))
    assert_allclose(fit.coef, [12.04037, -4.02397], rtol=1e-5)


@pytest.mark.parametrize("far", [-9999, 9999])
@pytest.mark.parametrize("family", [r.poisson, r.poisson("sqrt"), r.inverse_gaussian, r.Gamma])
def test_a_row_of_zero_weight_may_lie_anywhere(family, far):
    table = CARS.assign(wt=np.r_[far, CARS.wt[1:]], carb=np.r_[-1, CARS.carb[1:]])
    one = r.glm("carb ~ wt", family, table, np.sign(np.arange(32)))
    two = r.glm("carb ~ wt", family, table[1:])
    for ask in r.glance, r.vcovHC, r.rstudent, lambda fit: r.cv_glm(None, fit).delta:
        assert_allclose(ask(one), ask(two), rtol=1e-6)
    assert r.resid(one).iloc[0] == r.resid(one, "pearson").iloc[0] == one.weights.iloc[0] == 0


@pytest.mark.parametrize(("mean", "theta"), [(1e9, 3e7), (1e12, 1e11)])
def test_theta_may_be_as_large_as_the_counts(mean, theta):
    rng = np.random.default_rng(0)
    y = rng.poisson(mean * rng.gamma(theta, 1 / theta, 200))
    fit = r.glm_nb("y ~ 1", {"y": y})
    # Such counts are all but normal.
    assert fit.theta == pytest.approx(y.mean() ** 2 / (y.var() - y.mean()), rel=1e-3)
    assert fit.twologlik == pytest.approx(2 * stats.norm.logpdf(y, y.mean(), y.std()).sum(), 1e-5)


def test_a_log_loss_is_exact_or_refused():
    def log_loss(y, p):
        return -np.mean(y * np.log(p) + (1 - y) * np.log1p(-p))

    table = with_sentinel(r.binomial(), 0, -99).assign(fold=np.arange(400) % 2)
    wanted = [
        deviance(r.binomial(), table[k::2], *r.glm("y ~ x", r.binomial, table[1 - k :: 2]).coef)
        for k in (0, 1)
    ]
    found = r.cv_glm(table, r.glm("y ~ x", r.binomial, table), log_loss, folds="fold")
    assert found.delta[0] == pytest.approx(sum(wanted) / 800)
    flipped = r.glm("I(1 - y) ~ x", r.binomial, table)
    assert_allclose(r.cv_glm(table, flipped, log_loss, folds="fold").delta, found.delta)
    with pytest.raises(r.RlinregError, match="too near 0 or 1"):
        r.cv_glm(table, flipped, lambda y, p: -np.mean((1 - y) * np.log1p(-p)), folds="fold")
    table.loc[0, "x"] = -9999
    for formula in "y ~ x", "I(1 - y) ~ x":
        fit = r.glm(formula, r.binomial, table)
        with pytest.raises(r.RlinregError, match="too near 0 or 1"):
            r.cv_glm(table, fit, log_loss, folds="fold")
        assert 0 < r.cv_glm(table, fit, folds="fold").delta[0] < 1


@pytest.mark.parametrize(
    ("formula", "options", "note"),
    [
        ("mpg ~ wt", {"subset": "cyl > 4"}, "Only the fitted rows"),
        ("mpg ~ ifelse(cyl > 4, wt, NA)", {}, "Only the fitted rows"),
        ("mpg ~ wt", {"weights": "am"}, "zero weight"),
        ("mpg ~ I(wt - mean(wt))", {}, "each training set"),
        ("mpg ~ ns(wt, 2) + poly(hp, 2)", {}, None),
    ],
)
def test_cross_validation_says_where_r_differs(formula, options, note):
    text = str(r.cv_glm(CARS, r.glm(formula, data=CARS, **options)))
    assert note in text if note else "Note:" not in text


@pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
@pytest.mark.parametrize(
    ("formula", "family", "weights", "note"),
    [
        ("kind ~ wt", r.binomial, None, "Success is 'manual', and failure is 'auto'."),
        ("factor(gear) ~ wt", r.binomial, None, "Success is any of '4', '5', and failure is '3'."),
        ("only ~ 1", r.binomial, None, "Every response is 'yes', which is success."),
        ("mpg ~ wt", r.gaussian, "am", "In R they make the AIC infinite."),
        ("I(carb - 1) ~ wt", r.quasi("log", "mu^2"), None, "R raises those to 0"),
        ("I(mpg / 1e8) ~ wt", r.gaussian("log"), None, "R's iterations do not reach"),
        ("factor(kind) ~ wt", r.binomial, None, None),
        ("carb ~ wt", r.poisson, "am", None),
        ("carb ~ wt", r.quasi("log", "mu^2"), None, None),
    ],
)
def test_the_printout_says_what_r_s_would_not(formula, family, weights, note):
    table = CARS.assign(
        kind=np.where(CARS.am, "manual", "auto"), only=pd.Categorical(["yes"] * 32, ["no", "yes"])
    )
    text = " ".join(str(r.summary(r.glm(formula, family, table, weights))).split())
    assert note in text if note else "Note:" not in text
