"""Toy models unlike any of ours, which get their inference from the hooks alone."""

import pickle
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import rlinreg as r
from rlinreg import checks
from rlinreg.design.pieces import model_matrix
from rlinreg.fitting.call import Fitter
from rlinreg.fitting.preparation import prepare
from rlinreg.formula import syntax
from rlinreg.formula.parser import parse_formula
from rlinreg.formula.parts import Extension
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.model import Model, Regression
from rlinreg.linalg.tall import Stored, TallMatrix
from rlinreg.saving.codecs import floats
from rlinreg.saving.documents import stores

toy = dataclass(frozen=True, eq=False, repr=False)


def arrays(model):
    frame = model.rows.whole("A toy model")
    return model_matrix(model.design, frame), frame.response, frame.tally


# A multinomial logit of the classes 0, 1 and 2 has two coefficients for each column.


@toy
class Multinomial(Model):
    title = "a multinomial fit"

    beta: np.ndarray
    root: np.ndarray


def chances(x, beta):
    return special.softmax(np.column_stack([0 * x[:, 0], x @ beta.reshape(2, -1).T]), axis=1)


def scores(x, y, beta):
    misses = np.eye(3)[y.astype(int)] - chances(x, beta)
    return np.hstack([x * misses[:, [1]], x * misses[:, [2]]])


def multinomial(formula, data, contrasts=None):
    return MULTINOMIAL.call(formula, data, locals()).fit()


def fit_multinomial(call):
    model = prepare(call)
    x, y, tally = arrays(model)
    beta = np.zeros(2 * x.shape[1])
    for _ in range(12):
        p = chances(x, beta)
        information = np.block(
            [[x.T * (p[:, j] * ((j == k) - p[:, k])) @ x for k in (1, 2)] for j in (1, 2)]
        )
        beta = beta + np.linalg.solve(information, scores(x, y, beta).sum(axis=0))
    return Multinomial.of(model, tally, beta, np.linalg.cholesky(np.linalg.inv(information)))


def scores_of(design, beta, frame):
    rows = scores(model_matrix(design, frame), frame.response, beta)
    return hooks.Scores(TallMatrix([Stored(rows)], range(len(rows))), np.ones(len(rows)))


MULTINOMIAL = Fitter(multinomial, fit_multinomial)
register(hooks.design_columns, Multinomial)(lambda fit: np.tile(range(fit.design.width), 2))
register(hooks.bread_root, Multinomial)(lambda fit: fit.root)
register(hooks.contrast_df, Multinomial)(lambda fit, contrasts: np.inf)
register(hooks.estfun, Multinomial)(lambda fit: partial(scores_of, fit.design, fit.beta))
register(hooks.coefficient_names, Multinomial)(
    lambda fit: pd.Index([f"c{k}:{name}" for k in (1, 2) for name in fit.design.names])
)


# The means of groups with unequal variances have Satterthwaite's degrees of freedom.


@toy
class Welch(Regression):
    title = "a Welch fit"

    beta: np.ndarray
    root: np.ndarray
    dfs: np.ndarray


def welch(formula, data):
    return WELCH.call(formula, data, locals()).fit()


def fit_welch(call):
    model = prepare(call)
    x, y, tally = arrays(model)
    cells, codes = np.unique(x, axis=0, return_inverse=True)
    groups, inverse = pd.Series(y).groupby(codes.ravel()), np.linalg.inv(cells)
    means, errors, sizes = groups.agg(["mean", "sem", "size"]).to_numpy().T
    return Welch.of(model, tally, inverse @ means, inverse * errors, sizes - 1)


@register(hooks.contrast_df, Welch)
def satterthwaite(fit, contrasts):
    shares = np.square(fit.root if contrasts is None else contrasts @ fit.root)
    return shares.sum(axis=1) ** 2 / (shares**2 / fit.dfs).sum(axis=1)


@register(hooks.joint_df, Welch)
def johansen(fit, contrasts):
    """For one row this is Satterthwaite's, and for equal means it is Welch's of 1951."""
    leverages = np.square(np.linalg.qr((contrasts @ fit.root).T)[0]).sum(axis=1)
    return len(contrasts) * (len(contrasts) + 2) / (3 * (leverages**2 / fit.dfs).sum())


WELCH = Fitter(welch, fit_welch)
register(hooks.estimates, Multinomial, Welch)(lambda fit: fit.beta)
register(hooks.covariance_root, Multinomial, Welch)(lambda fit: fit.root)
register(r.nobs, Multinomial, Welch)(lambda fit: fit.tally.kept)
register(r.df_residual, Multinomial, Welch)(lambda fit: fit.tally.kept - len(fit.beta))


# Least squares between the strata that Error() names extends the formula.


@toy
class Between(Regression):
    title = "a fit between strata"

    beta: np.ndarray


class Strata(Extension):
    def split(self, formula):
        *others, (_, error) = formula.right.links
        [(_, strata)] = error.arguments
        fixed = syntax.chain(formula.right.first, others)
        return [syntax.Formula(formula.left, fixed), syntax.Formula(None, strata)]

    def join(self, parts):
        fixed, strata = parts
        return parse_formula(f"{fixed.text} + Error({strata.right.text})")


def between(formula, data, subset=None):
    return BETWEEN.call(formula, data, locals()).fit()


def fit_between(call):
    model = prepare(call)
    x, y, tally = arrays(model)
    strata = model_matrix(model.recipe.parts[1].design, model.rows.whole("between()"))
    basis = np.linalg.qr(strata)[0]
    return Between.of(model, tally, np.linalg.lstsq(basis.T @ x, basis.T @ y)[0])


BETWEEN = Fitter(between, fit_between, extension=Strata())
register(hooks.estimates, Between)(lambda fit: fit.beta)
stores("between", Between, coefficients=floats("columns", finite=False).of("beta"))


@pytest.fixture(scope="module")
def d():
    rng, n = np.random.default_rng(3), 240
    g, x = rng.choice([*"abc"], n, p=[0.1, 0.3, 0.6]), rng.normal(size=n)
    y = rng.normal(0.4 * (g == "b"), 1 + 2 * (g == "a"))
    kind = (rng.gumbel(size=(n, 3)) + np.outer(x, [0, 0.5, -0.5])).argmax(axis=1)
    return pd.DataFrame({"kind": kind, "y": y, "x": x, "g": g, "firm": rng.integers(20, size=n)})


def wald(fit, pattern, covariance=None):
    """Of the coefficients whose names match."""
    b, v = r.coef(fit).filter(regex=pattern), r.vcov(fit) if covariance is None else covariance
    return b @ np.linalg.solve(v.loc[b.index, b.index], b)


def test_a_multinomial_of_one_factor_has_the_log_odds_of_its_table(d):
    fit, counts = multinomial("kind ~ 0 + g", d), pd.crosstab(d["kind"], d["g"]).to_numpy()
    b, se = np.log(counts[1:] / counts[0]).ravel(), np.sqrt(1 / counts[1:] + 1 / counts[0]).ravel()
    table = np.column_stack([b, se, b / se, 2 * stats.norm.sf(abs(b / se))])
    bounds = np.transpose(stats.norm.interval(0.95, b, se))
    assert r.coef(fit).index.tolist() == [f"c{k}:g{g}" for k in (1, 2) for g in "abc"]
    assert_allclose(r.vcov(fit).loc["c1:ga", "c2:ga"], 1 / counts[0, 0])
    for found in r.summary(fit).coefficients, r.coeftest(fit), r.tidy(fit).iloc[:, 1:]:
        assert_allclose(found, table, atol=1e-12)
    for found in r.confint(fit), r.coefci(fit), r.tidy(fit, conf_int=True).iloc[:, -2:]:
        assert_allclose(found, bounds)
    odds, error = counts[2, 1] / counts[1, 1], np.sqrt((1 / counts[1:, 1]).sum())
    assert_allclose(r.deltaMethod(fit, "exp(`c2:gb` - `c1:gb`)").iloc[0, :2], [odds, odds * error])
    chisq = r.linearHypothesis(fit, "c2:gb = c1:gb")["Chisq"].iloc[1]
    assert_allclose(chisq, (np.log(odds) / error) ** 2)
    # In a saturated model, the sandwich is the model's own covariance.
    assert_allclose(r.sandwich(fit), r.vcov(fit), atol=1e-12)
    for printout in map(str, (fit, r.summary(fit), r.stargazer(fit, type="text"))):
        assert "c2:gc" in printout
    assert f"({se[-1]:.3f})" in str(r.stargazer(fit, type="text"))


def test_a_multinomial_tests_a_term_in_every_equation(d):
    fit = multinomial("kind ~ x * g", d)
    both, robust = wald(fit, ":x:g"), r.sandwich(fit)
    table = r.Anova(fit)
    assert table["Df"].tolist() == [2, 4, 4]
    assert_allclose(table["Chisq"], [wald(fit, ":x") - both, wald(fit, ":g") - both, both])
    assert_allclose(r.Anova(fit, vcov=robust)["Chisq"].iloc[2], wald(fit, ":x:g", robust))
    for smaller in "x:g", ". ~ x + g", multinomial("kind ~ x + g", d):
        assert_allclose(r.waldtest(fit, smaller).iloc[1, 1:3], [-4, both])
    assert_allclose(r.waldtest(fit).iloc[1, 1:3], [-10, wald(fit, ":[xg]")])
    summed = r.update(fit, contrasts={"g": "contr.sum"})
    assert_allclose(r.Anova(fit, type=3).loc["x", "Chisq"], wald(summed, ":x$"))
    with pytest.raises(r.RlinregError, match=r"contr\.sum"):
        r.Anova(fit, type=3, vcov=robust)


def test_a_multinomial_has_sandwiches(d):
    fit = multinomial("kind ~ x + g", d)
    u = scores(r.model_matrix(fit).to_numpy(), d["kind"].to_numpy(), fit.beta) @ r.vcov(fit).values
    sums = pd.DataFrame(u).groupby(d["firm"]).sum().to_numpy()
    kernel = np.maximum(1 - abs(np.subtract.outer(d.index.values, d.index.values)) / 4, 0)
    assert_allclose(r.sandwich(fit), u.T @ u)
    assert_allclose(r.vcovCL(fit, "firm"), sums.T @ sums * 20 / 19)
    assert_allclose(r.NeweyWest(fit, lag=3, prewhite=False), u.T @ kernel @ u)
    assert_allclose(r.coeftest(fit, r.sandwich)["Std. Error"], np.sqrt((u * u).sum(axis=0)))
    assert np.isfinite(r.NeweyWest(r.update(fit, ". ~ 1"))).all(axis=None)


@pytest.mark.parametrize(
    "name",
    ["predict", "fitted", "resid", "augment", "emmeans", "emtrends", "vcovHC", "hatvalues", "vif"],
)
def test_what_needs_a_linear_predictor_refuses_a_multinomial(name, d):
    arguments = {"emmeans": ["g"], "emtrends": ["g", "x"]}.get(name, [])
    with pytest.raises(r.RlinregError, match=rf"{name}\(\) has no method for a multinomial fit"):
        getattr(r, name)(multinomial("kind ~ x + g", d), *arguments)


def welch_test(d, first, second):
    return stats.ttest_ind(d["y"][d["g"] == first], d["y"][d["g"] == second], equal_var=False)


def test_each_coefficient_has_its_own_degrees_of_freedom(d):
    fit = welch("y ~ g", d)
    tests = [stats.ttest_1samp(d["y"][d["g"] == "a"], 0), *(welch_test(d, g, "a") for g in "bc")]
    for found in r.summary(fit).coefficients, r.coeftest(fit), r.tidy(fit):
        assert_allclose(found.iloc[:, -2:], [[each.statistic, each.pvalue] for each in tests])
    tidied = (r.tidy(each, conf_int=True).iloc[:, -2:] for each in (fit, r.coeftest(fit)))
    for found in r.confint(fit), r.coefci(fit), *tidied:
        assert_allclose(found, [each.confidence_interval() for each in tests])
    found, wanted = r.linearHypothesis(fit, "gb = gc").iloc[1], welch_test(d, "b", "c")
    assert_allclose(found, [wanted.df, 1, wanted.statistic**2, wanted.pvalue])


def test_each_term_has_its_own_degrees_of_freedom(d):
    two, wanted = welch("y ~ g", d[d["g"] != "c"]), welch_test(d, "a", "b")
    found = r.Anova(two, test_statistic="F").loc["g"]
    assert_allclose(found, [wanted.statistic**2, 1, wanted.df, wanted.pvalue])
    assert_allclose(r.waldtest(two, test="F")["Pr(>F)"].iloc[1], wanted.pvalue)

    fit, groups = welch("y ~ g", d), d.groupby("g")["y"]
    shares = groups.sem() ** -2 / (groups.sem() ** -2).sum()
    df = 8 / (3 * ((1 - shares) ** 2 / (groups.size() - 1)).sum())
    assert_allclose(r.Anova(fit, test_statistic="F").loc["g", "Df.res"], df)
    assert_allclose(r.test(r.pairs(r.emmeans(fit, "g")), joint=True)["df2"], df)


def test_a_main_effect_has_the_degrees_of_freedom_of_its_contrast(d):
    d = d[d["g"] != "c"].assign(h=lambda t: np.where(t["x"] > 0, "u", "v"))
    fit = welch("y ~ g * h", d)
    v = r.vcov(fit).to_numpy()
    # Type II takes out what the interaction explains, and type III averages over h.
    for kind, share in {2: -v[1, 3] / v[3, 3], 3: 0.5}.items():
        wanted = r.linearHypothesis(fit, [0, 1, 0, share]).iloc[1]
        found = r.Anova(fit, kind, "F").loc["g"]
        assert_allclose(found, wanted[["F", "Df", "Res.Df", "Pr(>F)"]])


ADJUSTED = {
    "none": lambda t, df: 2 * stats.t.sf(t, df),
    "bonferroni": lambda t, df: np.minimum(6 * stats.t.sf(t, df), 1),
    "sidak": lambda t, df: 1 - (1 - 2 * stats.t.sf(t, df)) ** 3,
    "scheffe": lambda t, df: stats.f.sf(t**2 / 2, 2, df),
    "tukey": lambda t, df: stats.studentized_range.sf(t * 2**0.5, 3, df),
}


@pytest.mark.parametrize("adjust", ADJUSTED)
def test_each_contrast_of_means_has_its_own_degrees_of_freedom(adjust, d):
    means = pickle.loads(pickle.dumps(r.emmeans(welch("y ~ g", d), "g")))
    assert_allclose(r.summary(means)["df"], d.groupby("g").size() - 1)
    table = r.summary(r.pairs(means), infer=True, adjust=adjust)
    t, df = np.transpose([[(w := welch_test(d, *p)).statistic, w.df] for p in ("ab", "ac", "bc")])
    assert_allclose(table[["t.ratio", "df"]].T, [t, df])
    assert_allclose(table["p.value"], ADJUSTED[adjust](abs(t), df), rtol=1e-7)
    critical = ((table["upper.CL"] - table["estimate"]) / table["SE"]).to_numpy()
    assert_allclose(ADJUSTED[adjust](critical, df), 0.05, rtol=1e-6)


@pytest.mark.parametrize("adjust", ["mvt", "dunnettx"])
def test_a_row_is_adjusted_as_if_all_had_its_degrees_of_freedom(adjust, d):
    differences = r.pairs(r.emmeans(welch("y ~ g", d), "g"), adjust=adjust, infer=True)
    table = r.summary(differences).iloc[:, 1:]
    for row, df in enumerate(table["df"]):
        assert_allclose(table.iloc[row], r.summary(differences, df=df).iloc[:, 1:].iloc[row])


def test_an_extended_formula_is_fitted_updated_and_saved(d, tmp_path):
    def on_means(formula, rows):
        means = rows[["y", "x", "kind"]].groupby(rows["firm"]).transform("mean")
        return r.lm(formula, means)

    fit = between("y ~ x + Error(factor(firm))", d)
    assert_allclose(r.coef(fit), r.coef(on_means("y ~ x", d)))
    fit = r.update(fit, ". ~ . + kind", subset="firm > 3")
    wanted = on_means("y ~ x + kind", d[d["firm"] > 3])
    r.save(fit, tmp_path / "fit.json")
    new = {"x": [0.0, 2.0], "kind": [1, 0]}  # New rows need no stratum.
    for each in fit, r.load(tmp_path / "fit.json"):
        assert r.formula(each) == "y ~ x + kind + Error(factor(firm))"
        assert_allclose(r.predict(each, new), r.predict(wanted, new))


def test_a_row_without_a_stratum_is_dropped(d):
    fit = between("y ~ x + Error(g)", d.assign(g=d["g"].mask(d.index < 5)))
    assert_allclose(r.coef(fit), r.coef(between("y ~ x + Error(g)", d[5:])))


def test_a_fitter_and_its_function_must_have_the_same_options():
    def toy(formula, data, tuning=1.0): ...

    with pytest.raises(TypeError, match=r"toy\(\) and its Fitter do not both have \['tuning'\]"):
        Fitter(toy, prepare)
    with pytest.raises(TypeError, match=r"do not both have \['turning'\]"):
        Fitter(toy, prepare, options=dict.fromkeys(["tuning", "turning"], checks.positive))
