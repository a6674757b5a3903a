"""`lmer` against the likelihood written plainly, with a dense covariance of all the rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize

import rlinreg as r
from rlinreg.models.mixed.solver import sums


def table(seed, g=None, root=((1, 0), (0.3, 0.6)), by_group=False):
    random = np.random.default_rng(seed)
    g = random.integers(12, size=60) if g is None else np.asarray(g)
    x = random.normal(size=60)[g if by_group else slice(None)]
    h, effects = random.integers(5, size=60), random.normal(size=(60, 2)) @ np.transpose(root)
    y = x + effects[g, 0] + effects[g, 1] * x + random.normal(size=60)
    return pd.DataFrame({"y": y, "x": x, "g": g, "h": h, "w": random.uniform(0.5, 2, 60)})


def dense(d, covariances, reml):
    """The deviance and the fixed effects, given each factor's covariance over the errors'."""
    x, v = np.column_stack([np.ones(len(d)), d.x]), np.diag(1 / d.w)
    for name, each in covariances.items():
        z, levels = x[:, : len(each)], d[name].to_numpy()
        v = v + (z @ each @ z.T) * (levels == levels[:, None])
    weighted, df = np.linalg.solve(v, x), len(d) - 2 * reml
    beta = np.linalg.solve(x.T @ weighted, weighted.T @ d.y.to_numpy())
    left = d.y.to_numpy() - x @ beta
    deviance = np.linalg.slogdet(v)[1] + reml * np.linalg.slogdet(x.T @ weighted)[1]
    return deviance + df * (1 + np.log(2 * np.pi * left @ np.linalg.solve(v, left) / df)), beta


def check_optimum(d, formula, reml):
    fit = r.lmer(formula, d, reml, weights="w")
    found = {name: each.to_numpy() / r.sigma(fit) ** 2 for name, each in r.VarCorr(fit).items()}
    deviance, beta = dense(d, found, reml)
    assert fit.converged
    assert_allclose([-2 * r.logLik(fit), *r.fixef(fit)], [deviance, *beta], rtol=1e-7)

    def plain(entries):
        roots = (np.tril(each.reshape(2, 2)) for each in np.split(entries, len(found)))
        pairs = zip(found.items(), roots, strict=True)
        return dense(d, {n: (a @ a.T)[: len(c), : len(c)] for (n, c), a in pairs}, reml)[0]

    assert deviance < optimize.minimize(plain, np.tile([1, 0, 0, 1], len(found))).fun + 1e-6
    return fit


AWKWARD = {
    "groups of one row": {"g": np.r_[np.arange(15), 15 + np.arange(45) // 9]},
    "one huge group": {"g": np.r_[np.arange(10) // 2, np.full(50, 5)]},
    "a slope constant within groups": {"by_group": True},
    "variances of zero": {"root": np.zeros((2, 2))},
    "a correlation of 1": {"root": [[1, 0], [1, 0]]},
    "a correlation of -1": {"root": [[1, 0], [-1, 0]]},
    "a huge variance": {"root": [[300, 0], [0, 0.5]]},
}


@pytest.mark.parametrize("design", AWKWARD)
@pytest.mark.parametrize(
    ("formula", "reml"),
    [("y ~ x + I(2 * x) + (x | g)", True), ("y ~ x + (1 | g) + (x | h)", False)],
)
def test_awkward_designs_reach_the_optimum(design, formula, reml):
    check_optimum(table(1, **AWKWARD[design]), formula, reml)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.floats(-6, 6), st.floats(-6, 6))
def test_units_and_origins_change_nothing(seed, of_y, of_x):
    d = table(seed)
    moved = d.assign(y=(d.y + 1e4) * 10**of_y, x=(d.x + 1e4) * 10**of_x)
    fit, other = (
        check_optimum(d, "y ~ x + (x | g)", True),
        r.lmer("y ~ x + (x | g)", moved, weights="w"),
    )
    assert r.isSingular(fit) == r.isSingular(other)
    assert_allclose(r.resid(other) / 10**of_y, r.resid(fit), atol=1e-5)
    assert_allclose(r.anova(other).iloc[:, 3:], r.anova(fit).iloc[:, 3:], rtol=1e-4)


@pytest.mark.parametrize("reml", [True, False])
def test_the_higher_of_two_maxima_is_found(reml):
    """Two large groups agree, which suits a variance of 0, and a lone row does not."""
    g, x = np.repeat([0, 1, 2], [20, 20, 1]), np.resize([-1.0, 1.0], 41)
    y = x + np.resize([1, 1, -1, -1], 41) + 3.5 * (g == 2)
    d = pd.DataFrame({"y": y, "x": x, "g": g, "w": 1.0})
    zero, small, *grid = (
        dense(d, {"g": np.array([[v]])}, reml)[0] for v in (0, 0.01, *range(1, 30))
    )
    assert min(grid) < zero < small
    assert -2 * r.logLik(r.lmer("y ~ x + (1 | g)", d, reml)) <= min(grid)


def test_a_singular_fit_is_on_the_boundary_and_says_so(capsys):
    d = table(0)
    fit = r.lmer("y ~ 1 + (1 | g)", d.assign(y=d.y - d.groupby("g").y.transform("mean")))
    r.print(fit, digits=3)
    assert r.isSingular(fit) and "singular" in str(fit) and "singular" in capsys.readouterr().out
    assert r.VarCorr(fit).g.iloc[0, 0] == r.confint(fit).iloc[0, 0] == 0


@pytest.mark.parametrize("formula", ["y ~ x + (x | g) + (x | h)", "y ~ x + (1 | g) + (1 | h)"])
def test_sparse_sums_give_what_dense_ones_do(formula, monkeypatch):
    wanted = r.lmer(formula, table(2))
    monkeypatch.setattr(sums, "_FEW_CELLS", 0)
    monkeypatch.setattr(sums, "_FULL", 1)
    fit = r.lmer(formula, table(2))
    assert_allclose(r.summary(fit).coefficients, r.summary(wanted).coefficients, rtol=1e-5)
    pd.testing.assert_frame_equal(r.ranef(fit).to_frame(), r.ranef(wanted).to_frame(), atol=1e-6)
