"""R's own numbers and printouts are replayed in tests/marginal_means."""

import pickle

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from r_answers import dataset

import rlinreg as r

MIXED, BREAKS = dataset("mixed"), r.data("warpbreaks")


def test_it_is_a_least_squares_fit_that_stays_an_aov():
    fit, plain = r.aov("y ~ a + x + I(2 * x)", MIXED), r.lm("y ~ a + x + I(2 * x)", MIXED)
    for function in (r.predict, r.confint, r.rstudent, r.anova, r.AIC, r.drop1, r.coeftest):
        assert_allclose(function(fit), function(plain))
    assert_allclose(fit.coefficients, plain.coefficients)
    assert_allclose(r.coef(fit), r.coef(plain).dropna())
    assert_allclose(r.summary_lm(fit).coefficients, r.summary(plain).coefficients)
    for twin in (r.aov(plain), r.update(fit), pickle.loads(pickle.dumps(fit))):
        assert repr(r.summary(twin)[0]) == repr(r.summary(fit))
    assert str(r.stargazer(fit, type="text")) == str(r.stargazer(plain, type="text"))
    assert r.tidy(fit)["term"].tolist() == ["a", "x", "Residuals"]
    assert r.glance(fit)["r.squared"].item() == r.summary(plain).r_squared


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: r.aov("cbind(y, x) ~ a", MIXED), "Several responses"),
        (lambda: r.aov(r.lm("y ~ a", MIXED), weights="z"), "no other argument"),
        (lambda: r.TukeyHSD(r.aov("y ~ k", MIXED)), r"write factor\(x\)"),
        (lambda: r.TukeyHSD(r.aov("y ~ a + k", MIXED), "k"), "made of factors"),
        (lambda: r.summary(r.aov("y ~ a", MIXED), split={"a": {"L": 0}}), "from 1 to 2"),
        (lambda: r.pairwise_t_test(MIXED.a, MIXED.y), "needs numbers"),
        (lambda: r.pairwise_t_test(MIXED.y, MIXED.a, paired=True), "groups of one size"),
        (lambda: r.pairwise_t_test(MIXED.y, MIXED.a[1:]), "lengths differ"),
    ],
)
def test_what_is_not_supported_is_refused(call, words):
    with pytest.raises(r.RlinregError, match=words):
        call()


@pytest.mark.parametrize(
    "fit",
    [
        r.aov("breaks ~ wool * tension", BREAKS),
        r.aov("y ~ a", MIXED, weights="100 * w"),
        r.aov("y ~ x + a", MIXED),
        r.aov("y ~ b * a", MIXED, offset="z"),
        r.aov("y ~ poly(z, 2) + l + x * a + offset(log(z))", MIXED, weights="w"),
        r.aov("y ~ 0 + b + x + I(2 * x) + o", MIXED),
    ],
)
@pytest.mark.filterwarnings("ignore:.*interacts with")
def test_tukey_s_differences_are_those_of_the_marginal_means(fit):
    term = fit.design.terms[-1].variables[-1]
    wanted = r.summary(r.pairs(r.emmeans(fit, term)), infer=True)
    got = r.TukeyHSD(fit, term)[term]
    assert_allclose(got * [-1, -1, -1, 1], wanted[["estimate", "upper.CL", "lower.CL", "p.value"]])


@pytest.mark.parametrize("factor", ["factor(k > 4)", "cut(z, 3)", "l", "I(z > 3)", "C(a, sum)"])
def test_tukey_s_differences_do_not_depend_on_the_terms_order(factor):
    fits = [r.aov(f"y ~ {each}", MIXED) for each in (f"{factor} + b + x", f"x + b + {factor}")]
    first, last = (r.TukeyHSD(fit)[factor] for fit in fits)
    assert_allclose(first, last)
    gain = r.predict(fits[0], type="terms")[factor]
    assert first["diff"].abs().max() == pytest.approx(gain.max() - gain.min())


@pytest.mark.parametrize("formula", ["a + plot", "a / plot", "a / half", "plot + a * half"])
def test_tukey_compares_plain_means_in_a_balanced_nested_design(formula):
    plot = np.arange(24) // 4
    rows = {"a": (plot // 2).astype(str), "plot": plot.astype(str), "y": MIXED.y.to_numpy()[:24]}
    rows["half"] = (plot % 2).astype(str)
    result, means = r.TukeyHSD(r.aov(f"y ~ {formula}", rows)), rows["y"].reshape(6, 4).mean(axis=1)
    if "plot" in result:
        assert result.plot["diff"]["5-0"] == pytest.approx(means[5] - means[0])
    if "a" in result:
        assert result.a["diff"]["2-0"] == pytest.approx(means[4:].mean() - means[:2].mean())


def test_tukey_gives_no_difference_that_an_empty_cell_hides():
    fit = r.aov("mpg ~ factor(cyl) * factor(gear)", r.data("mtcars"))
    assert r.TukeyHSD(fit)["factor(cyl)"]["diff"].isna().tolist() == [False, True, True]


def test_tukey_leaves_out_a_term_that_is_confounded_with_blocks():
    n, p = np.tile([[0, 1, 0, 1], [0, 1, 1, 0]], 3)
    rows = {"block": np.arange(12) // 2, "n": n == 1, "p": p == 1, "y": MIXED.y.to_numpy()[:12]}
    whole, less = (r.TukeyHSD(r.aov(f"y ~ factor(block) + n {op} p", rows)) for op in "*+")
    assert_allclose(whole["factor(block)"], less["factor(block)"], equal_nan=False)


@pytest.mark.parametrize("scheme", ["treatment", "sum", "helmert", "poly", "SAS"])
def test_a_contrast_function_stands_for_its_name(scheme):
    fit = r.aov("y ~ a + x", MIXED, contrasts={"a": getattr(r, f"contr_{scheme}")})
    named = r.aov("y ~ a", MIXED, contrasts={"a": f"contr.{scheme}"})
    assert repr(r.update(pickle.loads(pickle.dumps(fit)), ". ~ a")) == repr(named)
    assert r.coef(r.update(fit, ". ~ a")).equals(r.coef(named))
    with pytest.raises(r.RlinregError, match="pass the matrix"):
        r.lm("y ~ a", MIXED, contrasts={"a": np.eye})


def test_tall_data_and_dask_give_the_cells_means():
    rows = MIXED[(MIXED.a != "lo") | (MIXED.o != "S")].sample(6000, replace=True, random_state=0)
    rows = rows.sort_values("o", ignore_index=True)
    wanted = rows.groupby(["a", "o"], observed=False).y.mean().unstack()
    for table in (rows, dd.from_pandas(rows, 3)):
        fit = r.aov("y ~ a * o", table)
        assert_allclose(r.model_tables(fit, "means").tables["a:o"], wanted)
        differences = r.TukeyHSD(fit, "a:o")["a:o"]["diff"]
        assert np.isnan(differences["mid:S-lo:S"])
        assert differences["hi:XL-mid:S"] == pytest.approx(wanted.XL["hi"] - wanted.S["mid"])


def test_the_plot_has_a_panel_for_each_term_and_a_line_for_each_interval():
    result = r.TukeyHSD(r.aov("breaks ~ wool + tension", BREAKS))
    _, ax = r.plot(result).axes
    plt.close("all")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["M-L", "H-L", "H-M"]
    assert_allclose(np.array(ax.collections[0].get_segments())[..., 0], result.tension.iloc[:, 1:3])
    assert r.tidy(result)["contrast"].tolist() == ["B-A", "M-L", "H-L", "H-M"]


def test_pairwise_tests_match_series_by_their_index():
    wanted = r.pairwise_t_test(MIXED.y, MIXED.b)
    assert_allclose(r.pairwise_t_test(MIXED.y, MIXED.b[::-1]).p_value, wanted.p_value)
    assert len(r.tidy(wanted)) == 6


@pytest.mark.parametrize(
    ("formula", "options", "note"),
    [
        ("breaks ~ wool * tension", {}, ""),
        ("breaks ~ 0 + wool + tension", {}, ""),
        ("breaks ~ wool / tension", {}, ""),
        ("breaks ~ tension", {"subset": "-(1:4)"}, ""),
        ("breaks ~ tension", {"weights": "0 * breaks + 2"}, ""),
        ("breaks ~ wool + tension", {"subset": "-(1:4)"}, "'wool', 'tension' differ"),
        ("breaks ~ wool + log(breaks)", {}, "'wool' differ"),
        ("breaks ~ tension", {"weights": "1 / breaks"}, "ignore the weights"),
    ],
)
def test_tukey_notes_just_the_results_that_differ_from_r_s(formula, options, note):
    text = " ".join(str(r.TukeyHSD(r.aov(formula, r.data("warpbreaks"), **options))).split())
    assert text.count("Note:") == bool(note)
    assert note in text
