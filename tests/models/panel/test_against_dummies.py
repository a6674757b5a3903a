"""The within estimator is least squares with a dummy for every level."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import rlinreg as r

DUMMIES = {"individual": "factor(i)", "time": "factor(t)", "twoways": "factor(i) + factor(t)"}

pytestmark = pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")


def panel(seed, individuals=12, periods=6, share=0.7, parts=1):
    """Shuffled and unbalanced, with singletons. Its parts share no individual and no period."""
    rng = np.random.default_rng(seed)
    i, t = np.nonzero(rng.random((individuals, periods)) < share)
    i, t = np.append(i, [individuals, individuals + 1]), np.append(t, [0, 1])
    t = t + periods * (i % parts)
    table = pd.DataFrame(rng.normal(size=(len(i), 3)), columns=["x", "z", "y"])
    table = table.assign(i=i, t=t, own=np.sin(i) * 1e3, common=np.cos(t), c=(i + t) % 5)
    table = table.assign(
        x=table.x + table.own, y=table.y + table.x + t, w=rng.uniform(1, 3, len(i))
    )
    return table.sample(frac=1, random_state=seed)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10_000),
    shape=st.sampled_from([(12, 6, 0.7), (5, 14, 0.6), (9, 5, 1.0), (50, 30, 0.09)]),
    parts=st.integers(1, 3),
    effect=st.sampled_from(list(DUMMIES)),
    weights=st.sampled_from([None, "w", "w * (z > -1)"]),
    more=st.sampled_from(["", "+ own + common", "+ I(x - own) + I(own + common)", "+ offset(w)"]),
)
def test_within_is_lm_with_dummies(seed, shape, parts, effect, weights, more):
    table = panel(seed, *shape, parts)
    table.loc[table.index[3], "x"] = np.nan
    dummies = r.lm(f"y ~ {DUMMIES[effect]} + x + z {more}", table, weights=weights, tol=1e-9)
    assume(dummies.df_residual > 2)
    fit = r.plm(f"y ~ x + z {more}", table, index=["i", "t"], effect=effect, weights=weights)
    wanted = dummies.coefficients.dropna().filter(regex="^(?!factor|.Intercept)")
    names = wanted.index
    assert fit.coefficients.index.tolist() == names.tolist()
    assert (fit.df_residual, r.nobs(fit)) == (dummies.df_residual, r.nobs(dummies))
    assert_allclose(fit.coefficients, wanted, rtol=1e-6, atol=1e-8)
    assert_allclose(fit.residuals, r.resid(dummies, "pearson")[fit.residuals.index], atol=1e-7)
    used = fit.residuals.index
    assert_allclose(r.predict(fit)[used], r.fitted(dummies)[used], atol=1e-7)
    pairs = [
        (r.vcov(fit), r.vcov(dummies)),
        (r.vcovHC(fit), r.vcovCL(dummies, "i", "HC0", cadjust=False)),
        (r.vcovCL(fit, "~ c + i"), r.vcovCL(dummies, "~ c + i")),
    ]
    for ours, theirs in pairs:
        assert_allclose(ours, theirs.loc[names, names], atol=1e-6 * ours.abs().max().max())


@pytest.mark.parametrize("kind", ["level", "dfirst", "dmean"])
def test_effects_and_their_errors_are_those_of_the_dummies(kind):
    table = panel(1)
    dummies = r.lm("y ~ 0 + factor(i) + x + z", table, weights="w")
    sizes = table.groupby("i").w.sum().to_numpy()
    eye = np.eye(len(sizes))
    by = {"level": eye, "dfirst": eye[1:] - eye[0], "dmean": eye - sizes / sizes.sum()}[kind]
    effects = r.fixef(r.plm("y ~ x + z", table, index=["i", "t"], weights="w"), type=kind)
    assert_allclose(effects, by @ dummies.coefficients[:-2])
    assert_allclose(effects.se**2, np.diag(by @ r.vcov(dummies).to_numpy()[:-2, :-2] @ by.T))
    assert str(r.summary(pickle.loads(pickle.dumps(effects)))) == str(r.summary(effects))


def test_two_way_effects_are_intercepts_at_the_other_index_s_first_level():
    table = panel(2)
    fit = r.plm("y ~ x", table, index=["i", "t"], effect="twoways")
    dummies = r.lm("y ~ x + factor(i) + factor(t)", table)
    for effect, own, other in (("individual", "i", "t"), ("time", "t", "i")):
        found = r.fixef(fit, effect)
        assert_allclose(found, r.predict(dummies, {own: found.index, other: 0, "x": 0}))
    assert_allclose(r.fixef(fit, "twoways"), r.predict(dummies, table.assign(x=0)))


@pytest.mark.parametrize("more", ["", "+ own", "+ offset(z)"])
@pytest.mark.parametrize("parts", [1, 2])
def test_new_rows_are_predicted_only_where_the_dummies_can_estimate_them(parts, more):
    table = panel(3, parts=parts)
    new = table.assign(t=table.t.to_numpy()[::-1], x=np.where(table.z > 1, np.nan, table.x + 1))
    new["own"] += new.z < -1
    fit = r.plm(f"y ~ x {more}", table, index=["i", "t"], effect="twoways")
    wanted = r.predict(r.lm(f"y ~ factor(i) + factor(t) + x {more}", table), new)
    assert wanted.notna().sum() > 10
    assert_allclose(r.predict(fit, new), wanted)
    assert_allclose(r.predict(fit, new.set_index(["i", "t"])), wanted)


def test_a_large_offset_costs_no_digits():
    table = panel(4).assign(x=lambda d: (d.z * 64).round())
    with warnings.catch_warnings(action="error"):
        fits = [
            r.plm(f"y ~ I(x + {size} * i)", table, index=["i", "t"], effect="twoways")
            for size in (0, 2**36)
        ]
    assert_allclose(*(fit.residuals for fit in fits), atol=1e-12)


@pytest.mark.parametrize("weights", [None, "w * (z > -1)"])
def test_a_design_too_large_to_build_whole_is_absorbed_alike(weights):
    table = panel(5, individuals=250, periods=200, share=0.12)
    table = table.assign(g=table.c.astype(str), x=table.x.where(table.c != 2, 0.0))
    assert len(table) > 5000
    fit = r.plm("y ~ g * x + own", table, index=["i", "t"], effect="twoways", weights=weights)
    dummies = r.lm("y ~ factor(i) + factor(t) + g * x + own", table, weights=weights)
    wanted = r.summary(dummies).coefficients.filter(regex="^(?!factor|.Intercept)", axis=0)
    assert fit.absorbed == ("own", "g2:x")
    assert_allclose(r.summary(fit).coefficients.iloc[:, :2], wanted.iloc[:, :2], rtol=1e-7)
