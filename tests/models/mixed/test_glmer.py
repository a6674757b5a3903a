"""`glmer` against its likelihood, written plainly with dense matrices or integrated on a grid."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats
from scipy.linalg import block_diag

import rlinreg as r
from rlinreg.models.mixed.generalized import precision


def table(seed=0, rows=90, sd=0.8, g=None):
    random = np.random.default_rng(seed)
    g = np.arange(rows) % 9 if g is None else g
    h, x = random.integers(4, size=len(g)), random.normal(size=len(g))
    a, b = sd * random.normal(size=(2, g.max() + 1))
    eta = 0.2 + 0.5 * x + a[g] + 0.6 * b[g] * x + sd * np.array([-0.7, 0, 0.2, 0.6])[h]
    won = random.binomial(5, special.expit(eta))
    columns = {"g": g, "h": h, "x": x, "level": np.sin(g), "row": np.arange(len(g))}
    counts = {"won": won, "lost": 5 - won, "n": random.poisson(np.exp(eta))}
    return pd.DataFrame(columns | counts | {"y": 1 * (random.logistic(size=len(g)) < eta)})


D = table()
TRIALS = "cbind(won, lost) ~ x + "


def log_density(d, family, eta):
    mu = family.linkinv(eta)
    return (
        stats.poisson.logpmf(d.n, mu)
        if family.name == "poisson"
        else stats.binom.logpmf(d.won, d.won + d.lost, mu)
    )


def dense_laplace(d, family, terms, roots, beta):
    """Each term is a grouping and its columns."""
    z = [
        (pd.get_dummies(d[g]).to_numpy()[:, :, None] * d.assign(one=1)[c].to_numpy()[:, None])
        for g, c in terms
    ]
    a = np.hstack([(each @ root).reshape(len(d), -1) for each, root in zip(z, roots, strict=True)])
    trials = 1 if family.name == "poisson" else (d.won + d.lost).to_numpy()
    y, u = (d.n if family.name == "poisson" else d.won / trials).to_numpy(), np.zeros(a.shape[1])
    for _ in range(300):
        eta = beta[0] + beta[1] * d.x.to_numpy() + a @ u
        mu, slope = family.linkinv(eta), family.mu_eta(eta)
        hessian = np.eye(len(u)) + a.T * (trials * slope**2 / family.variance(mu)) @ a
        step = np.linalg.solve(hessian, a.T @ (trials * (y - mu) * slope / family.variance(mu)) - u)
        u = u + step / max(1, np.abs(a @ step).max())
        if np.abs(step).max() < 1e-11:
            break
    value = log_density(d, family, eta).sum() - u @ u / 2 - np.linalg.slogdet(hessian)[1] / 2
    return value, np.linalg.inv(hessian)


def roots_of(fit):
    pairs = map(np.linalg.eigh, r.VarCorr(fit).values())
    return [vectors * np.sqrt(values.clip(0)) for values, vectors in pairs]


ONE, SLOPE = [("g", ["one"])], [("g", ["one", "x"])]
LOPSIDED = np.append(np.zeros(150, int), np.arange(1, 13))
DESIGNS = {
    "intercept": (D, r.binomial(), "(1 | g)", ONE),
    **{link: (D, r.binomial(link), "(1 | g)", ONE) for link in ("probit", "cloglog", "cauchit")},
    "log of a probability": (D.assign(lost=D.lost + 20), r.binomial("log"), "(1 | g)", ONE),
    **{
        link: (D.assign(n=D.n + 9), r.poisson(link), "(1 | g)", ONE)
        for link in ("sqrt", "identity")
    },
    "slope": (D, r.poisson(), "(x | g)", SLOPE),
    "uncorrelated": (D, r.binomial(), "(x || g)", [*ONE, ("g", ["x"])]),
    "crossed": (D, r.binomial("probit"), "(x | g) + (x | h)", [*SLOPE, ("h", ["one", "x"])]),
    "a level for each row": (D[:45], r.poisson(), "(1 | row) + (1 | g)", [("row", ["one"]), *ONE]),
    "one huge group, and groups of one": (table(g=LOPSIDED), r.binomial(), "(x | g)", SLOPE),
    "slope constant within groups": (D, r.binomial(), "(level | g)", [("g", ["one", "level"])]),
    "no variance": (table(3, sd=0), r.binomial(), "(x | g)", SLOPE),
    "huge counts": (D.assign(n=D.n * 1000), r.poisson(), "(1 | g)", ONE),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_the_fit_is_the_maximum_of_the_dense_laplace_likelihood(name):
    d, family, bars, terms = DESIGNS[name]
    fit = r.glmer(("n ~ x + " if family.name == "poisson" else TRIALS) + bars, d, family)
    roots, beta = roots_of(fit), r.fixef(fit).to_numpy()
    best = dense_laplace(d, family, terms, roots, beta)[0]
    assert fit.converged
    assert r.logLik(fit) == pytest.approx(best, abs=1e-6)
    random = np.random.default_rng(0)
    for size in np.repeat([1e-3, 3e-2], 4):
        *moves, shift = (size * random.normal(size=each.shape) for each in (*roots, beta))
        for way in (-1, 1):
            near = [root + way * move for root, move in zip(roots, moves, strict=True)]
            assert dense_laplace(d, family, terms, near, beta + way * shift)[0] < best + 1e-8


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.integers(0, 1000),
    st.sampled_from(["logit", "probit", "cloglog"]),
    st.sampled_from([("(1 | g)", 1), ("(0 + x | g)", 5), ("(x | g) + (1 | h)", 1)]),
)
def test_the_gradient_is_exact(seed, link, model):
    best = r.glmer(TRIALS + model[0], table(seed), r.binomial(link), nAGQ=model[1]).optimum()
    point = best.at(best.parameters + np.random.default_rng(seed).normal(size=len(best.parameters)))
    steps = 1e-4 * np.eye(len(best.parameters))
    rises = [
        point.at(point.parameters + s).deviance - point.at(point.parameters - s).deviance
        for s in steps
    ]
    assert point.gradient == pytest.approx(np.divide(rises, 2e-4), rel=1e-4, abs=1e-4)


def test_the_higher_of_two_maxima_is_found():
    """The first start leads to one at -120.07."""
    d = table(283, sd=1.5, g=np.repeat(range(5), [15, 15, 2, 2, 2]))
    fit = r.glmer("n ~ x + (x | g)", d, r.poisson)
    assert dense_laplace(d, r.poisson(), SLOPE, roots_of(fit), r.fixef(fit).to_numpy())[0] > -119.6


def integrated(family, parameters):
    sd, intercept, slope = parameters
    u = np.linspace(-8, 8, 401)[:, None]
    rows = log_density(D, family, intercept + slope * D.x.to_numpy() + sd * u)
    levels = rows @ pd.get_dummies(D.g).to_numpy() + stats.norm.logpdf(u)
    return special.logsumexp(levels, axis=0, b=0.04).sum()


@pytest.mark.parametrize(
    "family", [r.binomial(), r.binomial("probit"), r.poisson()], ids=["logit", "probit", "log"]
)
def test_quadrature_maximises_the_integral_and_has_its_errors(family):
    fit = r.glmer(
        ("n ~ x + " if family.name == "poisson" else TRIALS) + "(1 | g)", D, family, nAGQ=25
    )
    found = np.array([roots_of(fit)[0].item(), *r.fixef(fit)])
    best = optimize.minimize(lambda at: -integrated(family, at), found + 0.05)
    assert r.logLik(fit) == pytest.approx(-best.fun, abs=1e-7)
    assert found == pytest.approx(best.x, abs=1e-4)
    steps = 1e-3 * np.eye(3)
    hessian = [
        [
            sum(a * b * integrated(family, found + a * s + b * t) for a in (-1, 1) for b in (-1, 1))
            for t in steps
        ]
        for s in steps
    ]
    assert r.vcov(fit).to_numpy() == pytest.approx(
        np.linalg.inv(np.divide(hessian, -4e-6))[1:, 1:], rel=1e-3, abs=1e-6
    )
    assert "R leaves a constant out" in " ".join(fit.notes)


def test_conditional_variances_are_those_of_the_dense_precision(monkeypatch):
    monkeypatch.setattr(precision, "_CELLS_AT_ONCE", 40)
    d, family, bars, terms = DESIGNS["crossed"]
    fit = r.glmer(TRIALS + bars, d, family)
    g, h = roots_of(fit)
    root = block_diag(*[g] * 9, *[h] * 4)
    dense = root @ dense_laplace(d, family, terms, [g, h], r.fixef(fit).to_numpy())[1] @ root.T
    blocks = [dense[at : at + 2, at : at + 2] for at in range(0, 26, 2)]
    assert np.vstack(list(r.ranef(fit).condVar.values())) == pytest.approx(
        np.array(blocks), abs=1e-7
    )


def test_forms_of_one_model_agree():
    fit, d = r.glmer(TRIALS + "(x | g)", D, r.binomial), D.assign(five=5)
    single = D.loc[D.index.repeat(5)].assign(y=(np.arange(5) < D.won.to_numpy()[:, None]).ravel())
    empty = pd.concat([D, D[:2].assign(won=0, lost=0, g=[0, 99], x=1e6)], ignore_index=True)
    for other in (
        r.glmer("won / 5 ~ x + (x | g)", d, "binomial", weights="five"),
        r.glmer("y ~ x + (x | g)", single.reset_index(), r.binomial),
        r.glmer(TRIALS + "I(2 * x) + (x | g)", D, r.binomial),
        r.glmer(TRIALS + "(x | g)", empty, r.binomial),
    ):
        assert r.summary(other).coefficients.to_numpy() == pytest.approx(
            r.summary(fit).coefficients.to_numpy(), rel=1e-4
        )
        assert r.ranef(other).condVar["g"][:9] == pytest.approx(r.ranef(fit).condVar["g"], rel=1e-4)


@pytest.mark.parametrize("x", [D.x * 1e9, D.x * 1e-9, D.x + 1e5], ids=["large", "small", "far"])
def test_units_and_origins_change_nothing(x):
    fit, other = (r.glmer("n ~ x + (x | g)", d, r.poisson) for d in (D, D.assign(x=x)))
    assert r.logLik(other) == pytest.approx(r.logLik(fit), abs=1e-7)
    assert r.summary(other).coefficients.iloc[1, 2] == pytest.approx(
        r.summary(fit).coefficients.iloc[1, 2], rel=1e-4
    )


def test_an_offset_moves_its_coefficient_and_enters_predictions():
    fit = r.glmer("n ~ x + (1 | g)", D, r.poisson)
    for other in (r.update(fit, offset="2 * x"), r.update(fit, ". ~ . + offset(2 * x)")):
        assert r.fixef(other).to_numpy() == pytest.approx(r.fixef(fit) - [0, 2], abs=1e-6)
        assert r.predict(other, D, "response").to_numpy() == pytest.approx(r.fitted(fit), rel=1e-5)


def test_a_crossed_level_may_have_only_rows_of_no_weight():
    d, formula = D.assign(w=1 * (D.h < 3)), "n ~ x + (1 | g) + (1 | h)"
    fit, rest = r.glmer(formula, d, r.poisson, weights="w"), r.glmer(formula, d[d.h < 3], r.poisson)
    assert r.logLik(fit) == pytest.approx(r.logLik(rest))
    assert r.ranef(fit).h.iloc[:, 0].tolist() == pytest.approx([*r.ranef(rest).h.iloc[:, 0], 0])


def test_the_error_of_an_odds_ratio_is_on_its_own_scale():
    fit = r.glmer(TRIALS + "(1 | g)", D, r.binomial)
    logs, odds = (r.tidy(fit, exponentiate=each, effects="fixed") for each in (False, True))
    assert odds["std.error"].to_numpy() == pytest.approx(logs["std.error"] * np.exp(logs.estimate))


def test_residuals():
    fit = r.glmer(TRIALS + "(1 | g)", D, r.binomial)
    p = r.fitted(fit)
    assert r.resid(fit, "pearson").to_numpy() == pytest.approx(
        (D.won - 5 * p) / np.sqrt(5 * p * (1 - p))
    )
    assert r.weights(fit, "working").to_numpy() == pytest.approx(5 * p * (1 - p))
    saturated = stats.binom.logpmf(D.won, 5, D.won / 5) - stats.binom.logpmf(D.won, 5, p)
    assert np.square(r.resid(fit)).to_numpy() == pytest.approx(2 * saturated)
    assert r.deviance(fit) == pytest.approx(2 * saturated.sum())
    with pytest.raises(r.RlinregError, match="type must be one of"):
        r.resid(fit, "normalized")


def test_with_no_variance_it_is_glm_and_says_so():
    d = pd.concat([D[:10].assign(g=g) for g in range(5)], ignore_index=True)
    fit, plain = r.glmer("n ~ x + (1 | g)", d, r.poisson), r.glm("n ~ x", r.poisson, d)
    assert r.VarCorr(fit)["g"].iloc[0, 0] == 0
    assert "singular" in str(fit)
    assert r.logLik(fit) == pytest.approx(r.logLik(plain))
    assert r.vcov(fit).to_numpy() == pytest.approx(r.vcov(plain).to_numpy(), rel=1e-3)


def test_separation_is_named_and_the_rest_is_the_fit_of_the_other_rows():
    d = D.assign(y=D.y.where(D.h != 3, 1))
    with pytest.warns(r.RlinregWarning, match=r"partial separation.*infinite: .factor\(h\)3"):
        fit = r.glmer("y ~ x + factor(h) + (1 | g)", d, r.binomial)
    rest = r.update(fit, subset="h != 3")
    assert fit.infinite == ("factor(h)3",)
    assert r.logLik(fit) == pytest.approx(r.logLik(rest), abs=1e-5)
    assert r.fixef(fit)[:4].to_numpy() == pytest.approx(r.fixef(rest), abs=1e-4)
    with pytest.warns(r.RlinregWarning, match="complete separation"):
        assert "infinite" in str(r.summary(r.glmer("I(x > 0) ~ x + (1 | g)", D, r.binomial)))
    with pytest.warns(r.RlinregWarning, match="No level of g has both"):
        assert r.glmer("I(g > 4) ~ x + (1 | g)", D, r.binomial).infinite == ("g",)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("n ~ x + (1 | g)", {"family": None}, "a family"),
        ("n ~ x + (1 | g)", {"family": r.quasipoisson}, "binomial and poisson"),
        ("n ~ x + (1 | g)", {"family": r.binomial}, "out of range"),
        ("n ~ x + (1 | g)", {"family": r.poisson("identity")}, "edge of their range"),
        ("n ~ x + (1 | g)", {"nAGQ": -1}, "nAGQ"),
        ("n ~ x + (1 | g)", {"nAGQ": 0}, "nAGQ=0"),
        ("n ~ x + (x | g)", {"nAGQ": 5}, "one effect"),
        ("n ~ x + (1 | g)", {"subset": "g == 1"}, "only one level"),
        ("n ~ x + (1 | g)", {"data": dd.from_pandas(D, 2)}, "memory"),
        ("n / 3 ~ x + (1 | g)", {}, "not whole"),
        ("n * 0 ~ x + (1 | g)", {}, "Every response is 0"),
        ("n ~ x", {}, "no random term"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(r.RlinregError, match=message):
        r.glmer(formula, **{"data": D, "family": r.poisson} | options)


def test_profile_bounds_are_where_the_dense_likelihood_has_fallen_enough():
    fit, family = r.glmer(TRIALS + "(x | g)", table(1, sd=1.2), r.binomial), r.binomial()
    components = r.VarCorr(fit).to_frame().sdcor
    best, bounds = np.array([*components, *r.fixef(fit)]), r.confint(fit)
    assert list(bounds.index) == [".sig01", ".sig02", ".sig03", "(Intercept)", "x"]

    def deviance(others, place, value):
        a, b, cor, *beta = np.insert(others, place, value)
        root = np.array([[a, 0], [b * cor, b * np.sqrt(1 - cor**2)]])
        return -2 * dense_laplace(d, family, SLOPE, [root], beta)[0]

    d, limits = table(1, sd=1.2), np.array([(0, 9), (0, 9), (-1, 1), (-9, 9), (-9, 9)])
    for place, side in [(0, 1), (2, 0), (4, 0)]:
        start, held = np.delete(best, place), (place, bounds.iloc[place, side])
        found = optimize.minimize(
            deviance, start, held, bounds=np.delete(limits, place, 0), tol=1e-6
        )
        assert found.fun + 2 * r.logLik(fit) == pytest.approx(stats.chi2.ppf(0.95, 1), abs=5e-3)


def test_a_variance_that_may_be_zero_frees_its_correlation():
    bounds = r.confint(r.glmer(TRIALS + "(x | g)", table(3, sd=0), r.binomial), "theta_")
    assert bounds.iloc[:, 0].tolist() == [0, 0, -1]
    assert bounds.iloc[2, 1] == 1


def test_drop1_and_anova_compare_fits_to_the_same_rows():
    d = D.assign(x=D.x.mask(D.row < 4))
    fit = r.glmer(TRIALS + "factor(h) + offset(level) + (1 | g)", d, r.binomial)
    smaller = r.update(fit, ". ~ . - x", data=d.dropna())
    rise = 2 * (r.logLik(fit) - r.logLik(smaller))
    assert r.drop1(fit, test="Chisq").loc["x", ["npar", "LRT"]].tolist() == pytest.approx([1, rise])
    assert r.anova(fit, smaller)["Chisq"].iloc[1] == pytest.approx(rise)
    assert r.anova(fit)["Sum Sq"].iloc[-1] == pytest.approx(
        r.Anova(fit)["Chisq"].iloc[-1], rel=0.05
    )


def test_rs_choice_of_optimiser_changes_nothing():
    control = r.glmerControl(optimizer="bobyqa", optCtrl={"maxfun": 2e5})
    for fit in r.glmer("y ~ x + (1 | g)", D, r.binomial), r.lmer("n ~ x + (1 | g)", D):
        assert str(r.summary(r.update(fit, control=control))) == str(r.summary(fit))
    with pytest.raises(r.RlinregError, match="lmerControl"):
        r.lmer("n ~ x + (1 | g)", D, control="bobyqa")
    with pytest.raises(r.RlinregError, match="check_nobs_vs_nlev"):
        r.lmerControl(check_nobs_vs_nlev="ignore")
