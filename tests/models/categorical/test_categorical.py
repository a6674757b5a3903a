"""`multinom` and `polr` against R, against a plain optimiser, and on awkward data."""

import json
import re
import warnings
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import rlinreg as r
from rlinreg.models.categorical import problem
from rlinreg.models.categorical.multinom import multinom
from rlinreg.models.categorical.polr import polr

ANSWERS = json.loads(Path(__file__).with_name("answers.json").read_text())
LOOMS = r.data("warpbreaks").assign(breaks=lambda d: d.breaks / 10, w=np.resize([1, 2, 3, 4], 54))
ERRORS = {
    "logistic": stats.logistic,
    "probit": stats.norm,
    "loglog": stats.gumbel_r,
    "cloglog": stats.gumbel_l,
    "cauchit": stats.cauchy,
}
EACH = pytest.mark.parametrize("method", ["multinom", *ERRORS])
BOTH = pytest.mark.parametrize("method", ["multinom", "logistic"])
NUMBER = re.compile(r"-?\d+\.?\d*(?:e-\d+)?")


def fit_by(method, *arguments, **options):
    if method == "multinom":
        return multinom(*arguments, **options)
    return polr(*arguments, method=method, **options)


def sample(rows=120, seed=0, classes=4):
    random = np.random.default_rng(seed)
    x, g = random.normal(size=rows), np.resize(list("abc"), rows)
    y = pd.qcut(x + random.logistic(size=rows), classes, labels=False)
    return pd.DataFrame({"x": x, "g": g, "y": y, "w": random.integers(0, 4, rows)})


def row_likelihoods(method, fit, table, at, offset=0):
    x, y = r.model_matrix(fit).to_numpy(), table.y.to_numpy()
    if method == "multinom":
        eta = x @ np.append(np.zeros(x.shape[1]), at).reshape(-1, x.shape[1]).T
        return special.log_softmax(eta, axis=1)[np.arange(len(y)), y]
    slopes, thresholds = np.split(at, [x.shape[1] - 1])
    edges, eta = np.r_[-np.inf, thresholds, np.inf], x[:, 1:] @ slopes + offset
    with np.errstate(all="ignore"):
        between = ERRORS[method].cdf(edges[y + 1] - eta) - ERRORS[method].cdf(edges[y] - eta)
    return np.log(np.maximum(between, 1e-300))


def assert_prints_alike(ours, theirs):
    ours, theirs = (re.sub(r"(?s)Call:.*?\n\n", "", str(each)) for each in (ours, theirs))
    theirs = theirs.replace("\u2018", "'").replace("\u2019", "'")
    assert NUMBER.sub("#", ours).split() == NUMBER.sub("#", theirs).split()
    assert_allclose(*(np.array(NUMBER.findall(each), float) for each in (ours, theirs)), 1e-3)


@pytest.mark.parametrize("method", ANSWERS)
def test_against_r(method):
    fit, in_r = fit_by(method, "tension ~ breaks + wool", LOOMS, "w"), ANSWERS[method]
    assert r.vcov(fit).index.tolist() == in_r["names"]
    assert_allclose(r.tidy(fit)["estimate"], in_r["estimates"], atol=1e-5)
    assert_allclose(r.tidy(fit)["std.error"], in_r["errors"], 1e-4)
    assert_allclose(r.fitted(fit), in_r["probs"], atol=1e-5)
    assert r.predict(fit).tolist() == in_r["classes"]
    assert_allclose([r.nobs(fit), r.BIC(fit)], [in_r["nobs"], in_r["BIC"]])
    assert_allclose(r.Anova(fit)["LR Chisq"], in_r["Anova"], atol=1e-4)
    assert_prints_alike(fit, in_r["print"])
    assert_prints_alike(r.summary(fit), in_r["summary"])
    assert_prints_alike(r.anova(fit, r.update(fit, ". ~ . - wool")), in_r["anova"])
    if method != "multinom":
        assert_allclose(r.confint(fit), in_r["confint"], atol=1e-3)
        assert_prints_alike(r.drop1(fit, test="Chisq"), in_r["drop1"])


@EACH
def test_the_maximum_its_curvature_and_its_scores_with_an_outlier(method):
    table = sample()
    table.loc[0, ["x", "y", "w"]] = 12.0, 0, 1
    fit = fit_by(method, "y ~ x + g", table, "w")

    def rows(at):
        return table.w.to_numpy() * row_likelihoods(method, fit, table, at)

    start = np.zeros(fit.edf) if method == "multinom" else np.array([0, 0, 0, -1, 0, 1.0])
    plain = optimize.minimize(lambda at: -rows(at).sum(), start)
    assert fit.deviance == pytest.approx(2 * plain.fun, abs=1e-6)
    assert_allclose(fit.estimates, plain.x, atol=1e-4)

    def slopes(function, at):
        steps = 1e-4 * np.eye(len(at))
        return np.array([function(at + step) - function(at - step) for step in steps]) / 2e-4

    bread = np.linalg.inv(-slopes(lambda at: slopes(rows, at).sum(axis=1), fit.estimates))
    assert_allclose(r.vcov(fit), bread, atol=1e-5)
    spread = bread @ slopes(rows, fit.estimates)
    assert_allclose(r.sandwich(fit), spread @ spread.T, atol=1e-4)


@pytest.mark.parametrize("method", ERRORS)
def test_a_profile_bound_raises_the_deviance_by_the_quantile(method):
    fit = polr("y ~ x + g", table := sample(), method=method)
    for bound in r.confint(fit, "x", 0.9).iloc[0]:
        held = polr("y ~ g + offset(o)", table.assign(o=bound * table.x + 30), method=method)
        assert held.deviance - fit.deviance == pytest.approx(stats.chi2.ppf(0.9, 1), abs=1e-5)


@BOTH
@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from([1e-8, 1, 1e8]), st.sampled_from([0, 1e5]))
def test_weights_are_repeats_and_units_change_nothing(method, seed, unit, origin):
    table = sample(300, seed, 3)
    repeated = table.loc[table.index.repeat(table.w)][::-1]
    one = fit_by(method, "y ~ x + g", table, "w")
    two = fit_by(method, "y ~ x + g", repeated.assign(x=(repeated.x + origin) * unit))
    assert_allclose(r.BIC(two), r.BIC(one))
    assert_allclose(r.fitted(two), r.fitted(one).loc[repeated.index], atol=1e-7)


@BOTH
def test_blocks_and_partitions_agree_with_a_small_table(method):
    small = sample(200).astype({"g": "category"})
    tall = pd.concat([small] * 30).sort_values("y", ignore_index=True)
    expected = fit_by(method, "y ~ x * g", small, "30 * w")
    for table in tall, dd.from_pandas(tall, 5):
        fit = fit_by(method, "y ~ x * g", table, "w")
        assert_allclose(fit.estimates, expected.estimates, atol=1e-8)
        assert_allclose(r.vcov(fit), r.vcov(expected), atol=1e-7)
    assert r.predict(fit).compute().tolist() == r.predict(expected, tall).tolist()
    assert_allclose(r.fitted(fit).compute(), r.predict(expected, tall, "probs"), atol=1e-8)


def test_counts_are_weighted_rows():
    table = sample().drop(columns="w").assign(y=lambda d: d.y.map(dict(enumerate("abcd"))))
    counts = pd.crosstab(table.g, table.y).reset_index().assign(none=0)
    with pytest.warns(r.RlinregWarning, match="No case is in 'none'"):
        fit = multinom("cbind(none, a, b, c, d) ~ g", counts)
    expected = multinom("y ~ g", table)
    assert_allclose(r.tidy(fit).iloc[:, 2:], r.tidy(expected).iloc[:, 2:], atol=1e-5)
    assert_allclose(r.BIC(fit), r.BIC(expected))
    assert_allclose(r.resid(fit), 0, atol=1e-9)


def test_two_classes_are_logistic_regression():
    cars = r.data("mtcars")
    fit, expected = multinom("am ~ wt", cars), r.glm("am ~ wt", r.binomial, cars)
    pd.testing.assert_series_equal(fit.coef, expected.coef)
    pd.testing.assert_series_equal(r.resid(fit), r.resid(expected, "response"), atol=1e-7)
    assert_allclose(r.summary(fit).standard_errors, r.coeftest(expected)["Std. Error"], 1e-3)


@pytest.mark.parametrize("change", [lambda y: y, pd.Categorical, lambda y: y / 2, lambda y: y > 1])
def test_predicted_classes_equal_the_data(change, tmp_path):
    table = sample(400).assign(y=lambda d: change(d.y))
    r.save(multinom("y ~ x", table), tmp_path / "fit.json")
    classes = r.predict(r.load(tmp_path / "fit.json"), table.assign(x=table.x.shift()))
    assert pd.isna(classes[0])
    assert set(classes[1:]) == set(table.y)


@EACH
@pytest.mark.parametrize("partitions", [0, 2])
def test_separation_names_what_is_infinite(method, partitions):
    table = sample().assign(y=lambda d: d.y.where(d.g != "c", 3))
    if partitions and method not in ("multinom", "probit"):
        table = table.assign(w=table.w * 1000)
    elif partitions:
        table = dd.from_pandas(table, partitions)
    with pytest.warns(r.RlinregWarning, match="There is separation"):
        fit = fit_by(method, "y ~ x + g", table, "w")
    assert fit.infinite == (("1:gc", "2:gc", "3:gc") if method == "multinom" else ("gc",))
    assert "Note: There is separation" in str(r.summary(fit))
    if method == "logistic":
        bounds = r.confint(fit).to_numpy()
        assert bounds[-1, -1] == np.inf and np.isfinite(bounds.ravel()[:-1]).all()


@EACH
def test_complete_separation_and_a_near_miss(method):
    table = pd.DataFrame({"x": np.arange(30.0), "y": np.arange(30) // 10})
    with pytest.warns(r.RlinregWarning, match="There is separation"):
        fit = fit_by(method, "y ~ x", table)
    assert len(fit.infinite) == fit.edf and fit.deviance < 0.01
    table.loc[[9, 19], "x"] += 1.0001
    with warnings.catch_warnings(action="error"):
        assert fit_by(method, "y ~ x", table).converged


@BOTH
def test_an_empty_class_and_an_aliased_column(method):
    table = sample().assign(twice=lambda d: 2 * d.x)
    expected = fit_by(method, "y ~ x + g", table[table.y != 1])
    with pytest.warns(r.RlinregWarning, match="No case is in '1'|'twice' cannot be told"):
        fit = fit_by(method, "y ~ x + twice + g", table, "1 * (y != 1)")
    assert_allclose(r.vcov(fit, complete=False), r.vcov(expected), atol=1e-7)
    assert_allclose(r.sandwich(fit), r.sandwich(expected), atol=1e-5)
    assert r.Anova(fit)["Df"].tolist()[:2] == [0, 0]
    with pytest.warns(r.RlinregWarning, match="cannot estimate 1 row"):
        classes = r.predict(fit, {"x": [1, 1], "twice": [2, 3], "g": ["a", "a"]})
    assert classes.isna().tolist() == [False, True]


@BOTH
def test_selection_scores_are_those_of_refits(method):
    table = sample().assign(noise=np.cos(np.arange(120)))
    fit = fit_by(method, "y ~ x + noise", table)
    refits = [r.update(fit, f". ~ . {change}").AIC for change in ("", "- x", "- noise", "+ g")]
    assert_allclose([*r.drop1(fit)["AIC"], r.add1(fit, "~ . + g")["AIC"]["g"]], refits)
    assert r.formula(r.step(fit, "~ . + g", trace=0, k=5)) == "y ~ x"
    assert r.stepAIC(r.update(fit, ". ~ 1"), "~ x", trace=0).anova["Df"][2] == fit.edf // 3


def test_a_table_has_a_column_for_each_class():
    fits = [fit_by(method, "tension ~ breaks", LOOMS) for method in ("multinom", "logistic")]
    lines = [line.split() for line in str(r.stargazer(*fits, type="text", digits=2)).splitlines()]
    assert ["M", "H", "tension"] in lines
    [slopes] = [line[1:] for line in lines if line[:1] == ["breaks"]]
    expected = [*fits[0].coef["breaks"], fits[1].coef["breaks"]]
    assert [cell.rstrip("*") for cell in slopes] == [f"{each:.2f}" for each in expected]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: polr("g ~ x", d), "text has none"),
        (lambda d: polr("cbind(y, w) ~ x", d), "one column"),
        (lambda d: polr("y > 1 ~ x", d), "three or more"),
        (lambda d: polr("y ~ 0 + x", d), "intercepts"),
        (lambda d: multinom("y ~ x", d, subset="y == 1"), "two or more"),
        (lambda d: multinom("cbind(x, w) ~ g", d), "negative"),
        (lambda d: multinom("y ~ offset(x)", d), "no offset"),
        (lambda d: multinom("x ~ g", sample(1500)), "1,500 classes"),
        (lambda d: r.anova(polr("y ~ x", d), polr("y ~ 1", d, method="probit")), "families"),
        (lambda d: r.anova(multinom("y ~ x", d), multinom("w ~ 1", d)), "different responses"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(r.RlinregError, match=message):
        call(sample())


def test_an_unfinished_fit_says_so():
    with pytest.warns(r.RlinregWarning, match="did not converge"):
        fit = polr("y ~ x", sample(), maxit=1)
    assert "Note: The fit did not converge" in str(fit)


def test_separation_is_found_where_a_misfit_row_has_two_unlikely_classes():
    table = {
        "y": [2, 2, 3, 4, 1, 1, 4],
        "x": [0.0247, 28.4, 2.12, 334, 0.0796, 0.508, 0.269],
        "z": [-1.25, -0.0342, -2.54, -0.053, 0.909, -1.29, 0.0783],
        "w": [5.23, 0.000336, 0.0282, 0.0644, 11.5, 1.39, 0.0832],
    }
    with pytest.warns(r.RlinregWarning, match="There is separation"):
        assert multinom("y ~ x + z", table, "w").infinite == ("3:(Intercept)", "3:x", "3:z")


@pytest.mark.parametrize("formula", ["y ~ x + h", "y ~ 0 + g + h:x", "cbind(y, w, y * w) ~ x + h"])
@pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
def test_a_wide_fit_from_a_nearer_start_is_that_of_newtons_method(formula, monkeypatch):
    table = sample(6000, classes=3).assign(h=lambda d: (d.index % 11).astype(str))
    table.loc[table.h == "3", "w"] = 0
    table.loc[0, ["x", "w"]] = 300, 1
    plain = multinom(formula, table, "w")
    monkeypatch.setattr(problem, "_WIDE", 0)
    monkeypatch.setattr(problem, "_MUCH_WORK", 0)
    fit = multinom(formula, table, "w", maxit=1)
    assert fit.converged
    assert_allclose(fit.estimates, plain.estimates, atol=1e-7)
    assert_allclose(r.vcov(fit), r.vcov(plain), atol=1e-7)
    assert_allclose(r.drop1(fit)["AIC"], r.drop1(plain)["AIC"])


@EACH
def test_the_deviance_of_a_separated_fit_is_that_of_its_estimates(method):
    table = pd.DataFrame({"x": [-0.6, -0.4, 12.9, 1.1, -38.7], "y": [0, 1, 1, 2, 0]})
    with pytest.warns(r.RlinregWarning, match="There is separation"):
        fit = fit_by(method, "y ~ x + I(x^2)", table)
    own = r.fitted(fit).to_numpy()[table.index, table.y]
    assert fit.deviance == pytest.approx(-2 * np.log(own).sum(), abs=1e-6)


@BOTH
def test_a_vast_outlier_changes_nothing_or_is_reported(method):
    table = sample(300, classes=3)
    expected = fit_by(method, "y ~ x", table[1:])
    table.loc[0, ["x", "y"]] = 1e6, 2
    assert_allclose(r.vcov(fit_by(method, "y ~ x", table)), r.vcov(expected), atol=1e-5)
    table.loc[0, "x"] = 1e20
    with pytest.warns(r.RlinregWarning, match="extreme value"):
        assert not fit_by(method, "y ~ x", table).converged


@pytest.mark.parametrize("method", ["logistic", "probit", "loglog", "cloglog"])
@pytest.mark.parametrize("outlier", [300, 1e5])
def test_profiles_and_offsets_with_an_outlier(method, outlier):
    table = sample(40)
    table.loc[[0, 1], ["x", "y"]] = [[outlier, 3], [-outlier / 3, 0]]
    fit = polr("y ~ x + g", table, method=method)
    for bound in r.confint(fit, "x").iloc[0]:
        held = polr("y ~ g + offset(o)", table.assign(o=bound * table.x), method=method)
        assert held.deviance - fit.deviance == pytest.approx(stats.chi2.ppf(0.95, 1), abs=1e-4)


def test_predictions_include_the_offset_and_a_note_says_so():
    fit = polr("y ~ g + offset(x)", table := sample())
    assert_allclose(r.predict(fit, table, "probs"), r.fitted(fit))
    assert "Note: Predictions for new data include the offset" in str(fit)
