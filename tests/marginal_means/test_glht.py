import pickle
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from r_answers import assert_same, dataset, read_answers
from scipy import stats

import rlinreg as r
from rlinreg.interface.dispatch import register
from rlinreg.interface.hooks import contrast_df

ANSWERS = read_answers(Path(__file__).with_name("glht.jsonl"))


@cache
def fits():
    d = dataset("mixed").astype({"k": "category"})
    return {
        "one": r.aov("weight ~ group", dataset("PlantGrowth")),
        "two": r.lm("y ~ a + o + x", d),
        "crossed": r.lm("y ~ a * b + x", d),
        "cells": r.lm("y ~ k - 1", d),
        "counts": r.glm("breaks ~ wool + tension", r.poisson, dataset("warpbreaks")),
    }


def run(code):
    return eval(code, vars(r) | fits())  # noqa: S307 (the calls are these tests' own)


def lines(text):
    """Without the call, which names the data."""
    return re.sub(r"(?s)Fit:.*?\n\n", "", str(text)).rstrip().splitlines()


@pytest.mark.filterwarnings("ignore:covariate interactions")
@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: answer["python"])
def test_the_numbers_and_printouts_are_r_s(answer):
    h = run(answer["python"])
    assert lines(h) == lines(answer["printed"])
    assert_allclose(h.linfct, answer["linfct"]["values"], atol=1e-12)
    assert_same(r.vcov(h).round(14), answer["vcov"], rtol=1e-5)
    for test, printed in answer["summaries"].items():
        assert lines(r.summary(h, test=test)) == lines(printed)
    intervals = r.confint(h, level=0.9, calpha=r.univariate_calpha())
    assert lines(intervals) == lines(answer["intervals"])
    assert_allclose(r.summary(h).test.pvalues, answer["p"], atol=5e-4)
    assert_allclose(r.confint(h).calpha, answer["calpha"], atol=0.01)


def test_tukey_s_contrasts_of_equal_groups_are_tukey_s_test():
    h, exact = run("glht(one, mcp(group='Tukey'))"), r.TukeyHSD(fits()["one"])["group"]
    got = r.tidy(h, conf_int=True)[["estimate", "conf.low", "conf.high", "adj.p.value"]]
    assert_allclose(got, exact, atol=1e-4)
    assert r.tidy(h).equals(r.tidy(run("glht(one, mcp(group='Tukey'))")))
    assert r.tidy(r.confint(h))["conf.low"].equals(got["conf.low"])
    assert "Note: R simulates" in str(r.summary(h))
    assert str(pickle.loads(pickle.dumps(r.confint(h)))) == str(r.confint(h))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 9), st.integers(1, 9), st.integers(-9, 9))
def test_parentheses_are_multiplied_out(a, b, c):
    h = run(f"glht(two, '{a} * (x - ((Intercept) + ahi + 1)/{b}) = {c}')")
    assert_allclose(h.linfct.iloc[0][["x", "(Intercept)", "ahi"]], [a, -a / b, -a / b])
    assert_allclose(h.rhs, c + a / b, atol=1e-12)


def test_labels_are_matched():
    rows = pd.DataFrame({"trt2": [1, 0], "ctrl": [-1, -1], "trt1": [0, 1]}, ["b", "a"])
    h = r.glht(fits()["one"], r.mcp(group=rows), rhs=pd.Series({"a": 1, "b": 2}))
    assert_allclose(r.coef(h)[["a", "b"]], r.coef(fits()["one"]).iloc[1:])
    assert h.rhs.tolist() == [2, 1]


@pytest.mark.parametrize("coding", ["contr.treatment", "contr.sum", "contr.helmert"])
def test_averaged_comparisons_are_those_of_marginal_means_in_any_coding(coding):
    fit = r.lm("y ~ b * a + l", dataset("mixed"), contrasts={"a": coding, "b": coding})
    with pytest.warns(r.RlinregWarning, match="covariate interactions found"):
        r.glht(fit, r.mcp(a="Tukey"))
    with pytest.warns(r.RlinregWarning):
        wanted = r.predict(r.pairs(r.emmeans(fit, "a")))
    assert_allclose(r.coef(r.glht(fit, r.mcp(a="Tukey", interaction_average=True))), -wanted)


def test_rows_of_zero_weight_and_partitions_change_nothing():
    dd, d = pytest.importorskip("dask.dataframe"), dataset("mixed")
    got = [
        r.coef(r.glht(r.lm("y ~ factor(k)", rows, weights="w"), r.mcp(**{"factor(k)": "AVE"})))
        for rows in (d, d[d["w"] > 0], dd.from_pandas(d, 3))
    ]
    assert_allclose(got[1:], [got[0]] * 2)


@pytest.mark.parametrize(
    ("model", "formula"), [(r.rlm, "y ~ a + x"), (r.ivreg, "y ~ a + x | a + z")]
)
def test_other_models_have_the_tests_of_coeftest(model, formula):
    fit = model(formula, dataset("mixed"))
    result, wanted = r.summary(r.glht(fit), r.univariate()), r.coeftest(fit)
    assert_allclose(np.column_stack(result.test[:4]), wanted)
    assert ("R's are z tests" in str(result).replace("\n", " ")) == ("t value" in wanted)


def test_each_hypothesis_has_its_own_degrees_of_freedom():
    class Varying(type(fits()["two"])):
        pass

    register(contrast_df, Varying)(
        lambda _, rows: np.full(7, 3.0) if rows is None else 3 + rows[:, 1]
    )
    fit = object.__new__(Varying)
    vars(fit).update(vars(fits()["two"]))
    h = r.glht(fit, r.mcp(a="Tukey"))
    tests, dfs = r.summary(h, r.univariate()).test, [4, 3, 2]
    assert_allclose(tests.pvalues, 2 * stats.t.sf(abs(tests.tstat), dfs))
    assert_allclose(r.confint(h, calpha="univariate").calpha, stats.t.ppf(0.975, dfs))


def test_the_plot_shows_the_intervals():
    h = run("glht(one, mcp(group='Tukey'))")
    ax = r.plot(r.confint(h, level=0.9))
    assert ax.get_title(loc="left") + ax.get_title() == "90% family-wise confidence level"
    ends = [segment[:, 0] for segment in ax.collections[0].get_segments()]
    assert_allclose(ends, r.confint(h, level=0.9)[["lwr", "upr"]])


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("mcp()", "needs a factor"),
        ("glht(two, mcp(x='Tukey'))", "no factor with a main effect"),
        ("glht(two, mcp(a='Tuky'))", "Tukey"),
        ("glht(two, mcp(a=[1, 0, 0]))", "sum to 0"),
        ("glht(two, mcp(a=[1, -1]))", "3 columns"),
        ("glht(cells, mcp(k='2 - 1 = 0'))", "backticks"),
        ("glht(two, ['x <= 0', 'ahi = 0'])", "mix"),
        ("glht(two, 'x <= 0', 'less')", "one alternative"),
        ("glht(two, 'x = 1', rhs=2)", "Leave out rhs"),
        ("glht(two, rhs=[1, 2])", "2 values"),
        ("glht(two, 'x * ahi = 0')", "sum of multiples"),
        ("glht(two, '(' * 500)", "parentheses"),
        ("glht(two, [])", "hypothesis"),
        ("glht(two, df=-1)", "df"),
        ("summary(glht(two), adjusted('Westfall'))", "holm"),
        ("glht(lm('mpg ~ factor(am) + am', data('mtcars')), 'am = 0')", "cannot be estimated"),
        ("glht(lm_ridge('mpg ~ wt', data('mtcars')))", "no method"),
    ],
)
def test_bad_input_is_refused(code, message):
    with pytest.raises(r.RlinregError, match=message):
        run(code)
