import copy
import pickle
from itertools import product

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from r_answers import dataset

import rlinreg as r

pytestmark = pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
quick = settings(max_examples=15, derandomize=True, deadline=None)
MIXED = dataset("mixed")
FIT = r.lm("y ~ a * b + log(z)", MIXED)
MEANS = r.emmeans(r.lm("y ~ a + b * log(z)", MIXED), "b")
FORMULAS = [
    "y ~ a * b + o + log(z) + poly(x, 2) + l + gap",
    "y ~ a * factor(k) + b:x + offset(sqrt(z))",
    "y ~ a / o + l * scale(x) + b",
]


def numbers(means):
    return r.summary(means).select_dtypes("number").to_numpy()


@quick
@given(st.lists(st.sampled_from("abol"), unique=True, min_size=1, max_size=3))
def test_means_are_averages_of_predictions(names):
    fit = r.lm(FORMULAS[0], MIXED)
    rows = MIXED.dropna()
    grid = pd.DataFrame(product(*(rows[name].unique() for name in "abol")), columns=[*"abol"])
    grid["y"] = r.predict(fit, grid.assign(**rows[["x", "z", "gap"]].mean()))
    wanted = grid.assign(l=grid.l.astype(str).str.upper()).groupby(names).y.mean()
    got = r.summary(r.emmeans(fit, names)).astype(dict.fromkeys(names, str)).set_index(names)
    assert_allclose(got["emmean"], wanted.loc[got.index])


@pytest.mark.parametrize("weights", ["equal", "cells"])
@pytest.mark.parametrize("formula", FORMULAS)
def test_on_dask_it_is_the_same(formula, weights):
    specs = "~ o | b" if "/" in formula else "~ b | a"
    formula = formula.replace("poly(x, 2)", "I(x^2)")
    wanted = numbers(r.emmeans(r.lm(formula, MIXED, weights="w"), specs, weights=weights))
    assert np.isfinite(wanted).any()
    # In this order, each partition lacks some levels.
    parts = dd.from_pandas(MIXED.sort_values(["l", "k"], ignore_index=True), 3)
    means = r.emmeans(r.lm(formula, parts, weights="w"), specs, weights=weights)
    assert_allclose(numbers(means), wanted)


def test_forty_factors_are_averaged_without_their_grid():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.choice([*"pqr"], (400, 40))).add_prefix("f")
    fit = r.lm("y ~ .", rows.assign(y=random.normal(size=400)))
    means = r.emmeans(fit, "f7", weights="proportional")
    wanted = [r.predict(fit, rows.assign(f7=level)).mean() for level in "pqr"]
    assert_allclose(r.predict(means), wanted)
    with pytest.raises(r.LimitError, match="fewer variables"):
        r.emmeans(fit, rows.columns[:20])


def test_a_factor_that_the_data_nest_is_averaged_within_its_groups():
    rows = MIXED.assign(inner=MIXED.a.astype(str) + (MIXED.k % (2 + MIXED.a.cat.codes)).astype(str))
    wanted = rows.groupby(["a", "inner"], observed=True).y.mean().groupby("a", observed=True).mean()
    assert_allclose(r.predict(r.emmeans(r.lm("y ~ a + inner", rows), "a")), wanted)


def test_a_covariate_may_be_a_time_a_matrix_or_the_caller_s():
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(MIXED.k, "D")
    wanted = numbers(r.emmeans(r.lm("y ~ a + k + x + z", MIXED), "a"))
    env = {"m": MIXED[["x", "z"]].to_numpy(), "d": MIXED, "power": 1}
    for formula in ("y ~ a + day + m", "y ~ a + I(d$k^power) + x + z"):
        fit = r.lm(formula, MIXED.assign(day=day), env=env)
        assert_allclose(numbers(r.emmeans(pickle.loads(pickle.dumps(fit)), "a")), wanted)


def test_nesting_is_noted_and_takes_the_frequencies_within_each_group():
    fit = r.lm("y ~ a / l", MIXED)
    means = r.emmeans(fit, "a", weights="proportional")
    assert_allclose(r.predict(means), MIXED.groupby("a", observed=True).y.mean())
    assert "l %in% a" in str(means)
    assert "l %in% a" in r.pairs(means)._repr_html_()
    assert "Note:" not in str(r.pairs(MEANS))
    with pytest.raises(r.RlinregError, match="Name a scheme"):
        r.emmeans(fit, "a", weights=[1, 2])


def test_an_adjustment_that_r_approximates_is_noted():
    assert "Note: Dunnett" in str(r.contrast(MEANS, "trt.vs.ctrl"))
    assert "Note: R simulates" in str(r.contrast(MEANS, "consec"))
    assert "Note:" not in str(r.contrast(MEANS, "trt.vs.ctrl", include=[1, 2]))
    assert "Note:" not in str(r.contrast(MEANS, "trt.vs.ctrl", adjust="holm"))


def test_instruments_are_no_part_of_the_grid_and_offsets_add_up():
    fit = r.ivreg("y ~ a + log(x) + offset(log(z)) | a + b + k", MIXED, offset="sqrt(k)")
    grid = pd.DataFrame({"a": MIXED.a.cat.categories}).assign(**MIXED[["x", "z"]].mean(), k=0)
    assert_allclose(r.predict(r.emmeans(fit, "a")), r.predict(fit, grid) + np.sqrt(MIXED.k).mean())


def test_a_factor_made_of_numbers_takes_its_levels_either_way():
    fit = r.lm("y ~ a + factor(k)", MIXED)
    for levels in ([4, 2], ["4", "2"]):
        got = r.predict(r.emmeans(fit, "k", at={"k": levels}))
        assert_allclose(got, r.predict(r.emmeans(fit, "k"))[["k4", "k2"]])


def test_a_joint_test_of_the_pairs_is_that_of_type_three():
    joint = r.test(r.pairs(r.emmeans(FIT, "b")), joint=True).iloc[0]
    wanted = r.Anova(FIT, 3).loc["b", ["Df", "F value", "Pr(>F)"]]
    assert_allclose(joint[["df1", "F.ratio", "p.value"]], wanted)


def test_labelled_multipliers_and_weights_are_matched_by_label():
    wanted = numbers(r.contrast(MEANS, {"c": [-1, 0, 0, 1]}))
    labelled = {"Placebo": 1, "control": -1}
    for method in ({"c": labelled}, {"c": pd.Series(labelled)}, pd.DataFrame({"c": labelled})):
        assert_allclose(numbers(r.contrast(MEANS, method)), wanted)
    counted = r.emmeans(FIT, "b", weights=MIXED.a.value_counts().sort_values())
    assert_allclose(numbers(counted), numbers(r.emmeans(FIT, "b", weights="proportional")))


def test_results_become_tables_and_survive_copying():
    both = r.emmeans(r.lm("log(y + 1) ~ a + b", MIXED), "pairwise ~ a | b", type="response")
    for thing in (both, both.emmeans, r.summary(both), r.confint(both.contrasts)):
        assert repr(pickle.loads(pickle.dumps(thing))) == repr(copy.deepcopy(thing)) == repr(thing)
        assert "<table>" in thing._repr_html_()
    assert [*r.tidy(r.pairs(MEANS), conf_int=True)] == [
        *("term", "contrast", "null.value", "estimate", "std.error", "df"),
        *("conf.low", "conf.high", "statistic", "adj.p.value"),
    ]
    assert_allclose(np.diag(r.vcov(MEANS)) ** 0.5, r.tidy(MEANS)["std.error"])


def test_arrows_overlap_just_where_means_do_not_differ():
    means = r.emmeans(r.lm("I(y + k/2) ~ a + factor(k) + z + x + l", MIXED), "k")
    left, right = (line.get_xdata() for line in r.plot(means, comparisons=True).lines[:2])
    plt.close("all")
    first, second = np.triu_indices(8, 1)
    is_apart = np.fmax(left[first] - right[second], left[second] - right[first]) > 0
    assert is_apart.any()
    assert (is_apart == (r.summary(r.pairs(means))["p.value"] < 0.05)).all()


def test_averaging_over_an_interaction_warns():
    with pytest.warns(r.RlinregWarning, match="a interacts with b"):
        r.emmeans(FIT, "a")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: r.emmeans(FIT, "~ c"), "no variable of the model"),
        (lambda: r.emmeans(FIT, "a", at={"x": 1}), "no variable of the model"),
        (lambda: r.emmeans(FIT, "a", at={"b": "none"}), "never saw the level"),
        (lambda: r.emmeans(FIT, "a", at={"z": "high"}), "fitted as numbers"),
        (lambda: r.emmeans(FIT, "a", at={"z": -1}), "no value at some points"),
        (lambda: r.emmeans(FIT, "a", weights=[1, 2]), "4 numbers"),
        (lambda: r.emmeans(FIT, "a", nesting=None), "unexpected keyword"),
        (lambda: r.emmeans(FIT, "pairwise ~ z"), "nothing to compare"),
        (
            lambda: r.summary(r.emmeans(r.lm("sin(y) ~ a", MIXED), "a", type="r")),
            "no known inverse",
        ),
        (lambda: r.emtrends(FIT, "a", "b"), "has no slope"),
        (lambda: r.contrast(MEANS, "trt.vs.ctrl", ref=0), "counted from 1"),
        (lambda: r.contrast(MEANS, "pairwise", ref=1), "take no ref"),
        (lambda: r.contrast(MEANS, {"c": [1, -1]}), "4 multipliers"),
        (lambda: r.contrast(MEANS, {"c": {"Drug": 1}}), "but the levels are"),
    ],
)
def test_what_cannot_be_answered_is_refused(call, words):
    with pytest.raises(r.RlinregError, match=words):
        call()


def test_a_joint_test_has_whole_degrees_of_freedom():
    assert r.test(r.emmeans(FIT, "b"), joint=True)["df2"].dtype.kind == "i"
