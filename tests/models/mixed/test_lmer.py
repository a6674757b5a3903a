"""`lmer` against R's recorded answers, and what it does with formulas, new data and bad input."""

import json
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlinreg as r

R = json.loads((Path(__file__).parent / "r_answers.json").read_text())
d = pd.DataFrame(R["data"])
each_case = pytest.mark.parametrize("case", R["cases"], ids=lambda case: case["call"]["formula"])


def words(printout):
    """Without the numbers, whose last digit R's optimiser decides."""
    lines = [
        line
        for line in str(printout).splitlines()
        if "Control:" not in line and "deleted" not in line
    ]
    return [word for word in " ".join(lines).split() if word.strip("-.0123456789e")]


@each_case
def test_the_fit_is_rs(case):
    fit = r.lmer(data=d, **case["call"])
    assert_allclose(r.summary(fit).coefficients, case["coefficients"], rtol=1e-4, atol=1e-8)
    assert_allclose(r.logLik(fit), case["logLik"], rtol=1e-8)
    assert_allclose(r.fitted(fit)[:6], case["fitted"], atol=1e-5)
    assert_allclose(r.VarCorr(fit).to_frame()["sdcor"], case["sdcor"], atol=1e-5)
    effects = r.ranef(fit).to_frame()
    assert effects["grp"].tolist() == case["levels"]
    assert_allclose(effects[["condval", "condsd"]], case["ranef"], atol=1e-5)
    assert words(r.summary(fit)) == words("\n".join(case["summary"]))
    assert words(fit) == words("\n".join(case["print"]))


@each_case
def test_the_tests_and_intervals_are_rs(case):
    fit = r.lmer(data=d, **case["call"])
    for kind, table in enumerate(case["anova"], 1):
        assert_allclose(r.anova(fit, type=kind), table, rtol=1e-4, atol=1e-8)
    assert_allclose(r.drop1(fit), case["drop1"], rtol=1e-4, atol=1e-8)
    if case["ranova"]:
        assert_allclose(r.ranova(fit)["LRT"][1:], case["ranova"], atol=1e-4)
    if case["confint"]:
        assert_allclose(r.confint(fit), case["confint"], atol=5e-4)


def test_means_name_their_degrees_of_freedom():
    fit = r.lmer("y ~ a + b + (1 | g/b)", d)
    assert str(r.pairs(r.emmeans(fit, "a"))).split() == " ".join(R["means"]).split()
    assert "Inf" in str(r.emmeans(fit, "a", lmer_df="asymptotic"))
    for refused in (
        lambda: r.emmeans(fit, "a", lmer_df="kenward-roger"),
        lambda: r.anova(fit, ddf="Kenward-Roger"),
    ):
        with pytest.raises(r.RlinregError, match="Kenward and Roger"):
            refused()


def test_print_takes_rs_options(capsys):
    fit = r.lmer("y ~ x + (x | g)", d)
    r.print(fit, digits=2, ranef_comp="Var")
    r.print(summary := r.summary(fit), digits=3, correlation=False)
    r.print(r.VarCorr(fit), comp=["Variance", "Std.Dev."], end="")
    printed = [line for line in capsys.readouterr().out.splitlines() if "deleted" not in line]
    wanted = [line for line in R["styled"] if "Control:" not in line]
    assert " ".join(printed).split() == " ".join(wanted).split()
    r.print(summary, 1, sep="|")
    assert capsys.readouterr().out == f"{r.summary(fit)}|1\n"
    r.print(summary, digits=1)
    assert "Fixed effects" in capsys.readouterr().out and "print" not in r.__all__
    for thing, options in (fit, {"comp": "Var"}), (summary, {"digits": -1}), (d, {"digits": 3}):
        with pytest.raises(r.RlinregError, match=next(iter(options))):
            r.print(thing, **options)


def test_wald_tests_print_as_cars():
    assert words(r.Anova(r.lmer("y ~ a + b + (1 | g/b)", d))) == words("\n".join(R["wald"]))


@pytest.mark.parametrize("kind", [2, 3])
def test_a_term_is_tested_over_all_the_levels_nested_in_it(kind):
    nested, crossed = (r.anova(r.lmer(f"y ~ b {op} a + (1 | g)", d), type=kind) for op in "/*")
    relabelled = r.anova(r.lmer("y ~ b / a + (1 | g)", d.replace({"a": {"p": "z"}})), type=kind)
    assert_allclose(nested.loc["b"], relabelled.loc["b"], rtol=1e-5)
    assert "nested" in str(nested) and not crossed.notes
    assert bool(r.anova(r.lmer("y ~ 0 + b * a + (1 | g)", d), type=kind).notes) == (kind == 3)


def test_a_term_that_others_span_has_no_test():
    fit = r.lmer("y ~ x + a + I(2 * x) + (1 | g)", d)
    assert r.anova(fit, type=2)["NumDF"].tolist() == [0, 2, 0]
    assert "aliased" in str(r.anova(fit, type=2)) and not r.anova(fit, type=1).notes


@pytest.mark.parametrize("terms", ["g + (1 | g)", "(1 | g) + (1 | same)", "(half | g)"])
def test_variances_that_the_data_leave_open_are_noted(terms):
    fit = r.lmer(f"y ~ {terms}", d.assign(same=d.g, half=d.g < "h"))
    assert "just as well" in str(fit) and "just as well" in str(r.summary(fit))


def test_numbers_that_agree_to_15_digits_are_one_level():
    tenths = np.where(d.index % 2, d.h * 0.1, d.h / 10)
    fit, wanted = r.lmer("y ~ (1 | h)", d.assign(h=tenths)), r.lmer("y ~ (1 | h)", d)
    assert len(set(tenths)) > 8
    assert_allclose(r.predict(fit, {"h": [0.3, 0.1 * 3]}), r.predict(wanted, {"h": [3, 3]}))


@pytest.mark.parametrize(
    "levels", [d.h.map("{}00000.0".format), d.h.map("0{}00000".format), pd.Categorical(d.h * 1e5)]
)
def test_a_fitted_level_in_another_spelling_is_not_taken_for_a_new_one(levels):
    fit = r.lmer("y ~ (1 | h)", d.assign(h=levels))
    with pytest.raises(r.DataError, match="Spell the levels"):
        r.predict(fit, {"h": ["300000"]}, allow_new_levels=True)
    assert_allclose(r.predict(fit, {"h": ["900000"]}, allow_new_levels=True), r.fixef(fit))


def test_fits_are_compared_by_maximum_likelihood():
    plain, mixed = r.lm("y ~ x", d), r.lmer("y ~ x + (1 | g)", d)
    gain = 2 * (r.logLik(r.update(mixed, REML=False)) - r.logLik(plain))
    assert_allclose(r.anova(mixed, plain).loc["mixed", ["Chisq", "Df"]], [gain, 1])
    with pytest.raises(r.RlinregError, match="different rows"):
        r.anova(mixed, r.update(mixed, ". ~ . - x"))


def test_restricted_likelihoods_are_compared_only_with_their_like():
    fit, plain, serial = r.lmer("y ~ a + (1 | g)", d), r.lm("y ~ a", d), r.gls("y ~ 1", d)
    best = r.logLik(fit, REML=False)
    fewer, further = r.update(fit, ". ~ . - a"), r.update(fit, ". ~ . + (1 | h)")
    gain = 2 * (best - r.logLik(fewer, REML=False))
    for table in r.lrtest(fewer, fit), r.lrtest(fit, "a"), r.anova(fit, fewer, refit=False):
        assert table["Chisq"].iloc[1] == pytest.approx(gain) and "again by ML" in str(table)
    assert r.lrtest(plain, fit)["Chisq"].iloc[1] == pytest.approx(2 * (best - r.logLik(plain)))
    assert r.anova(fit, serial)["logLik"].iloc[0] == pytest.approx(r.logLik(r.lm("y ~ 1", d)))
    for table in r.lrtest(fit, further), r.anova(fit, further, refit=False):
        assert table["Chisq"].iloc[1] == pytest.approx(2 * (r.logLik(further) - r.logLik(fit)))
    assert r.AIC(fit, further)["AIC"].iloc[0] == r.AIC(fit)
    for other in fewer, plain:
        with pytest.warns(r.RlinregWarning, match="same fixed effects"):
            r.BIC(other, fit)


def test_ranova_keeps_out_the_rows_that_lack_a_dropped_group():
    gappy = d.assign(h=d.h.mask(d.index < 9))
    tests = (r.ranova(r.lmer("y ~ x + (1 | g) + (1 | h)", t)) for t in (gappy, gappy.dropna()))
    assert_allclose(*tests, rtol=1e-6)


def test_update_changes_fixed_and_random_terms():
    fit = r.update(r.lmer("y ~ x + (1 | g) + a", d), ". ~ . - a - (1 | g) + (x | h)")
    assert r.formula(fit) == "y ~ x + (x | h)"
    dotted = r.lmer("y ~ . - g - 1 + (1 | g)", d[["y", "x", "g"]])
    assert r.fixef(r.update(dotted, ". ~ . + 1")).index.tolist() == ["(Intercept)", "x"]


def test_predictions_take_the_effects_that_are_asked_for():
    fit = r.lmer("y ~ x + (x | g) + (1 | factor(h))", d)
    b, effects = r.fixef(fit), r.ranef(fit)
    mean, of_g, of_h = b @ [1, 2], effects.g.loc["c"] @ [1, 2], effects["factor(h)"].loc["3"].item()
    assert_allclose(r.predict(fit, {"x": [2], "g": ["c"], "h": [3]}), mean + of_g + of_h)
    assert_allclose(r.predict(fit, {"x": [2], "g": ["c"]}, re_form="~ (x | g)"), mean + of_g)
    assert_allclose(r.predict(fit, {"x": [2]}, re_form="~0"), mean)
    new = {"x": [2, 2], "g": ["new", None], "h": [3.0, 3.0]}
    assert_allclose(r.predict(fit, new, allow_new_levels=True), [mean + of_h, np.nan])
    with pytest.raises(r.DataError, match=r"'new' of g\. Pass allow_new_levels"):
        r.predict(fit, new)
    with pytest.raises(r.RlinregError, match="interval must be one of"):
        r.predict(fit, interval=np.arange(2))


@pytest.mark.parametrize("formula", ["y ~ x + a + (x | g)", "y ~ poly(w, 2) + (b || h:a)"])
def test_dask_gives_the_same_fit(formula):
    table = d.sort_values("g").assign(w=lambda t: t.w * (t.g != "b"))
    fit, lazy = (
        r.lmer(formula, t, weights="w") for t in (table, dd.from_pandas(table.reset_index(), 4))
    )
    assert_allclose(r.summary(lazy).coefficients, r.summary(fit).coefficients, rtol=1e-5)
    assert_allclose(r.fitted(lazy).compute(), r.fitted(fit), atol=1e-6)
    pd.testing.assert_frame_equal(r.ranef(lazy).to_frame(), r.ranef(fit).to_frame(), atol=1e-6)


def test_there_may_be_more_levels_than_a_factor_can_have():
    random, g = np.random.default_rng(0), np.arange(240_000) // 2
    y = random.normal(size=120_000)[g] + random.normal(size=len(g))
    fit = r.lmer("y ~ (1 | g)", {"y": y, "g": g})
    within = np.var(y[::2] - y[1::2]) / 2
    between = np.var((y[::2] + y[1::2]) / 2, ddof=1) - within / 2
    assert_allclose(r.VarCorr(fit).to_frame()["vcov"], [between, within], rtol=1e-4)
    assert_allclose(r.predict(fit, {"g": [119_999]}), r.fitted(fit).iloc[-1])


def test_a_file_has_no_effects_of_small_groups(tmp_path):
    fit = r.lmer("y ~ x + (1 | g)", d.assign(g=d.g.mask(d.index == 0, "alone")))
    with pytest.warns(r.RlinregWarning, match="leaves out 2 levels of g"):
        r.save(fit, tmp_path / "fit.json")
    loaded = r.load(tmp_path / "fit.json")
    assert "alone" not in (tmp_path / "fit.json").read_text()
    assert repr(loaded) == repr(fit)
    assert_allclose(r.ranef(loaded).g, r.ranef(fit).g.loc[r.ranef(loaded).g.index])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x", "no random term"),
        ("y ~ x | g", "in parentheses"),
        ("y ~ x * (1 | g)", "in parentheses"),
        ("y ~ (1 | g + h)", "no grouping factor"),
        ("y ~ (0 | g)", "before the bar"),
        ("y ~ (1 | one)", "only one level"),
        ("y ~ (1 | row)", "a level for each row"),
        ("y ~ (a | pair)", "225 effects"),
        ("y ~ (x + I(2 * x) | g)", "no variance of its own"),
        ("h ~ (1 | factor(h))", "exactly"),
        ("one ~ (1 | g)", "exactly"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, message):
    with pytest.raises(r.RlinregError, match=message):
        r.lmer(formula, d.assign(one=1, row=d.index, pair=d.index // 2))


def test_what_is_too_large_or_lazy_is_refused():
    rows = np.arange(60_000)
    with pytest.raises(r.RlinregError, match="past the limit of 12,000"):
        r.lmer("y ~ (1 | g) + (1 | h)", {"y": np.sin(rows), "g": rows // 3, "h": rows % 15_000})
    with pytest.raises(r.RlinregError, match="On Dask"):
        r.lmer("y ~ (1 | g/b)", dd.from_pandas(d, 2))
    with pytest.raises(r.FormulaError, match="lmer"):
        r.lm("y ~ x + (1 | g)", d)


def test_a_weighted_profile_interval_ends_where_the_likelihood_ratio_is_critical():
    fit = r.lmer("y ~ x + (x || g)", d, REML=False, weights="w")
    for end in r.confint(fit, "x").loc["x"]:
        held = r.update(fit, ". ~ . - x", offset=f"{end} * x")
        assert_allclose(2 * (r.logLik(fit) - r.logLik(held)), 3.841459, rtol=1e-4)
