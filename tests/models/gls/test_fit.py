"""`gls` against a dense likelihood, on awkward designs."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from saving.alike import reloaded
from scipy import optimize, stats

import rlinreg as r
from rlinreg import corAR1, corCompSymm, gls, varExp, varFixed, varIdent, varPower

SERIAL, EXCHANGEABLE = corAR1(form="~ t | g"), corCompSymm(form="~ 1 | g")


def table(sizes, rho=0.5, steps=(1, 1, 2, 5), seed=0):
    rng, n = np.random.default_rng(seed), sum(sizes)
    d = pd.DataFrame({"g": np.repeat(range(len(sizes)), sizes), "t": rng.choice(steps, n).cumsum()})
    d = d.assign(
        x=rng.normal(size=n), v=rng.uniform(1, 4, n), s=rng.permutation(np.resize([*"abc"], n))
    )
    errors = np.linalg.cholesky(correlations(d, SERIAL, rho)) @ rng.normal(size=n)
    return d.assign(y=2 + d.x + errors).sample(frac=1, random_state=seed)


def correlations(d, structure, rho):
    lags = abs(np.subtract.outer(d.t.values, d.t.values))
    return np.equal.outer(d.g.values, d.g.values) * rho ** (
        lags if structure is SERIAL else lags > 0
    )


def dense(d, structure, rho, deviations, method):
    """The log-likelihood, the coefficients, sigma and the normalized residuals' sum of squares."""
    v, x = (
        correlations(d, structure, rho) * np.outer(deviations, deviations),
        np.c_[d.x * 0 + 1, d.x],
    )
    information = x.T @ np.linalg.solve(v, x)
    beta = np.linalg.solve(information, x.T @ np.linalg.solve(v, d.y))
    e, n = d.y.values - x @ beta, len(d) - 2 * (method == "REML")
    variance = e @ np.linalg.solve(v, e) / n
    logs = np.linalg.slogdet(v)[1] + (method == "REML") * np.linalg.slogdet(information)[1]
    return -(n * np.log(2 * np.pi * variance) + n + logs) / 2, beta, variance**0.5, n


WEIGHTS = {
    None: lambda d, p: np.ones(len(d)),
    varFixed("~ v"): lambda d, p: d.v**0.5,
    varIdent(form="~ 1 | s"): lambda d, p: d.s.map(p),
    varPower(form="~ v | s"): lambda d, p: d.v ** d.s.map(p),
    varExp(form="~ v"): lambda d, p: np.exp(d.v * p["expon"]),
}
DESIGNS = {
    "groups of one row": table([1] * 20 + [2, 3, 4, 6] * 2),
    "one huge group": table([70, 2, 2, 3, 1]),
    "near 1": table([6] * 9, 0.99999),
    "near -1": table([2] * 25, -0.9999, steps=[1]),
    "long gaps": table([8] * 8, 0.9999, steps=[1] + [2001, 3000] * 9),
    "even gaps": table([5] * 10, 0.8, steps=[2, 4]),
    "no unit gap": table([5] * 10, -0.8, steps=[2, 3]),
}


def check_optimum(d, structure, weights, method):
    fit = gls("y ~ x + I(2 * x)", d, structure, weights, method=method)
    rho, names = fit.corStruct.iloc[0], fit.varStruct.index

    def at(p):
        return dense(d, structure, p[0], WEIGHTS[weights](d, pd.Series(p[1:], names)), method)

    best = np.r_[rho, fit.varStruct]
    value, beta, sigma, counted = at(best)
    rtol = 1e-6 if fit.converged else 1e-3  # At the edge, the dense matrix is all but singular.
    assert_allclose([r.logLik(fit), *fit.coef[:2], fit.sigma], [value, *beta, sigma], rtol)
    assert_allclose((r.resid(fit, "normalized") ** 2).sum(), counted, 1e-6)
    lowest = -1 if structure is SERIAL else -1 / (d.g.value_counts().max() - 1)
    for other in np.linspace(lowest, 1, 12)[1:-1]:
        assert at(np.r_[other, best[1:]])[0] < value + 1e-7
    best[0] = max(best[0], lowest + 1e-8)
    bounds = [(lowest + 1e-8, 1 - 1e-8)] + [(None, None)] * len(names)
    found = optimize.minimize(
        lambda p: -at(p)[0], best, method="Nelder-Mead", bounds=bounds, options={"maxfev": 40}
    )
    assert -found.fun < value + rtol


@pytest.mark.parametrize("weights", WEIGHTS, ids=repr)
@pytest.mark.parametrize("structure", [SERIAL, EXCHANGEABLE], ids=repr)
@pytest.mark.parametrize("design", DESIGNS)
def test_the_fit_is_the_optimum_of_the_dense_likelihood(design, structure, weights):
    is_at_edge = design == "one huge group" and structure is EXCHANGEABLE
    with pytest.warns(r.RlinregWarning, match="edge") if is_at_edge else nullcontext():
        check_optimum(DESIGNS[design], structure, weights, "REML")


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(1, 7), min_size=8, max_size=12), st.floats(-0.95, 0.95), st.integers(0, 99)
)
def test_so_is_one_by_maximum_likelihood(sizes, rho, seed):
    check_optimum(table([*sizes, 5, 5, 5], rho, seed=seed), SERIAL, varExp(form="~ v"), "ML")


@pytest.mark.parametrize("weights", [varExp(form="~ v"), varExp(), varPower()], ids=repr)
def test_units_change_nothing(weights):
    d = table([6] * 12, 0.7).assign(y=lambda d: d.y + 9)
    moved = d.assign(y=d.y * 1e8, x=d.x * 1e-7, v=(d.v + 1e3) * 1e6, t=d.t * 86_401 + 10**9)
    one, two = (gls("y ~ x", each, SERIAL, weights) for each in (d, moved))
    assert_allclose(r.summary(two).tTable["t-value"], r.summary(one).tTable["t-value"], 1e-5)
    assert_allclose(r.resid(two, "normalized"), r.resid(one, "normalized"), atol=1e-5)


@pytest.mark.parametrize("groups", ["", "| g"])
def test_a_dropped_row_is_a_gap_in_time(groups):
    d = table([10] * 5, steps=[1]).sort_values("t")
    d = d.iloc[np.argsort(np.arange(50) % 10, kind="stable")] if groups else d
    d = d.assign(y=d.y.mask(d.t % 7 == 3))
    fit = gls("y ~ x", d, corAR1(form=f"~ 1 {groups}"), na_action="exclude")
    assert_allclose(fit.coef, gls("y ~ x", d.dropna(), corAR1(form=f"~ t {groups}")).coef)
    assert "leaves a gap" in str(fit)
    assert r.resid(fit, "normalized").isna().equals(d.y.isna())


def test_dates_count_days():
    d = table([6] * 12, -0.7)
    dated = gls("y ~ x", d.assign(t=pd.to_datetime(d.t, unit="D")), SERIAL)
    assert_allclose(dated.corStruct, gls("y ~ x", d, SERIAL).corStruct)
    assert str(dated.call).endswith("correlation = corAR1(form = ~t | g))")


def test_phi_moves_from_0_where_no_times_are_adjacent():
    fit = gls("y ~ x", DESIGNS["even gaps"], SERIAL)
    assert fit.corStruct["Phi1"] > 0.5
    assert "R cannot move" in str(r.summary(fit))


def test_means_have_the_degrees_of_freedom_of_welch_and_of_pairs(tmp_path):
    d = r.data("sleep").assign(y=lambda d: d.extra * np.where(d.group == "1", 1, 3))
    one, two = d.y[:10], d.y[10:]
    fits = (
        gls("y ~ group", d, weights=varIdent(form="~ 1 | group")),
        gls("y ~ group", d, corCompSymm(form="~ 1 | ID")),
    )
    tests = stats.ttest_ind(one, two, equal_var=False), stats.ttest_rel(one, two)
    for fit, test in zip(fits, tests, strict=True):
        for each in fit, reloaded(fit, tmp_path):
            found = r.summary(r.pairs(r.emmeans(each, "group"))).iloc[0]
            assert_allclose([found["df"], found["p.value"]], [test.df, test.pvalue], 1e-5)


def test_fits_are_compared_by_likelihoods_that_can_be():
    full = gls("y ~ x", DESIGNS["one huge group"], SERIAL)
    plain, empty = r.update(full, correlation=None), r.update(full, ". ~ 1")
    found = r.anova(plain, full)
    assert found.index.tolist() == ["plain", "full"]
    assert_allclose(found["L.Ratio"].iloc[1], 2 * (r.logLik(full) - r.logLik(plain)))
    assert_allclose(r.logLik(plain), r.logLik(r.lm("y ~ x", DESIGNS["one huge group"]), REML=True))
    assert_allclose(r.anova(full, r.lm("y ~ x", DESIGNS["one huge group"]))["AIC"], found.AIC[::-1])
    by_ml = [r.logLik(r.update(each, method="ML")) for each in (empty, full)]
    for found in r.anova(empty, full), r.lrtest(empty, full), r.lrtest(full, "x"):
        assert_allclose(found.iloc[1, -2], 2 * np.diff(by_ml))
        assert "again by ML" in str(found)


def test_fixed_values_are_not_estimated():
    d = DESIGNS["even gaps"]
    fit = gls(
        "y ~ x", d, corAR1(0.6, "~ t | g", fixed=True), varIdent(form="~ 1 | s", fixed={"a": 2})
    )
    assert_allclose([*fit.corStruct, fit.varStruct["a"], r.logLik(fit).df], [0.6, 2, 4])
    halves = (gls("y ~ x", d, weights=w) for w in (varPower(form="~ v", fixed=0.5), "~ v"))
    assert_allclose(*map(r.AIC, halves))


@pytest.mark.parametrize(
    "arguments",
    [
        {"formula": "y ~ x + (t == 2)", "weights": varIdent(form="~ 1 | (t == 2)")},
        {"formula": "y ~ x", "correlation": corCompSymm()},
        {"formula": "g ~ 1", "correlation": SERIAL},
    ],
)
def test_a_likelihood_without_a_maximum_says_so(arguments):
    with pytest.warns(r.RlinregWarning, match="no proper maximum"):
        fit = gls(data=table([6] * 5, steps=[1]), method="ML", **arguments)
    assert not fit.converged
    with pytest.raises(r.RlinregError, match="only confint"):
        r.intervals(fit)


@pytest.mark.filterwarnings("error")
def test_variances_that_overflow_raise_only_our_own_error_or_warning():
    d = {"y": [2, -2.6, 0.4, -0.6, -0.5], "g": [*"aabbc"]}
    # Rounding decides whether a fitted value reaches 0 on the way.
    with pytest.raises((r.DataError, r.RlinregWarning), match=r"no proper maximum|is 0 in some"):
        gls("y ~ g", d, corAR1(), varPower(), method="ML")


def test_one_long_series_needs_no_square_matrix():
    y = np.random.default_rng(0).normal(size=200_001)
    assert abs(gls("y ~ 1", {"y": y[1:] + y[:-1]}, corAR1()).corStruct["Phi"] - 0.5) < 0.01


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (lambda d: gls("y ~ x", d, corAR1(form="~ v")), "whole numbers"),
        (lambda d: gls("y ~ x", d, corAR1(form="~ g")), "differ within a group"),
        (lambda d: gls("y ~ x", d, corAR1(form="~ s")), "column of numbers"),
        (lambda d: gls("y ~ x", d, corCompSymm(form="~ 1 | t")), "has one row"),
        (lambda d: gls("y ~ x", d, corCompSymm(-0.5, "~ 1 | g", True)), "too large"),
        (lambda d: gls("y ~ x", d, weights=varPower(form="~ g")), "is 0 in some rows"),
        (lambda d: gls("y ~ x", d, weights=varIdent(form="~ 1 | s", fixed={"z": 2})), "no stratum"),
        (lambda d: gls("y ~ x", d, weights=d.v), "varFixed"),
        (lambda d: gls("y ~ x", d, varExp()), "corAR1"),
        (lambda d: gls("x ~ I(2 * x)", d), "exactly"),
        (lambda d: gls("y ~ x", d.assign(g=d.g.mask(d.g == 1)), SERIAL), "missing values"),
        (lambda d: r.predict(gls("y ~ x", d), d, interval="prediction"), "only for means"),
        (lambda d: gls("y ~ x", d, weights=varExp(form="~ t", fixed=50)), "too unequal"),
        (lambda d: gls("y ~ x", d, corAR1(form="~ 1 | cbind(g, t)")), "one column"),
        (lambda d: varIdent(form="~ s"), "after a bar"),
        (lambda d: corAR1("~ t"), "form="),
        (lambda d: corAR1(1), "between -1 and 1"),
        (lambda d: varPower(form="~ resid(.)"), "takes a form"),
    ],
)
def test_bad_input_is_refused(code, message):
    with pytest.raises(r.RlinregError, match=message):
        code(DESIGNS["even gaps"])
