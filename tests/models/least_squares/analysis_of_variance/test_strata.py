"""`aov` with `Error()`, against R and against projections on dense dummies."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from r_answers import assert_same, read_answers
from scipy import linalg, stats

import rlinreg as r

D = pd.read_csv(Path(__file__).with_name("repeated.csv"))
CASES = read_answers(Path(__file__).with_name("strata.jsonl"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['formula']}, {case['subset']}")
def test_the_answers_are_those_of_r(case):
    fit = r.aov(case["formula"], D, subset=case["subset"])
    assert_same(r.summary(fit), case["summary"])
    assert_same(str(fit).partition("\n\n")[2], case["fit"])
    assert_same(r.coef(fit), case["coef"])
    columns = case["tidy"]["columns"]
    assert_same(r.tidy(fit)[columns], case["tidy"])


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.sampled_from(["s", "s/(a*b)", "s + a + b", "g/s/a", "s:a + s:b"]))
def test_any_rows_in_any_unit_give_the_dense_sums_of_squares(seed, error):
    d = D.sample(40, replace=True, random_state=seed)
    d = d.assign(y=d.y + np.random.default_rng(seed).normal(size=40))
    formula = f"y ~ I(x / 1e9) + I(2 * x) + a + Error({error})"
    found = r.tidy(r.aov(formula, pd.concat([d, D[:1].assign(s=None)], ignore_index=True)))
    spanned, earlier = np.ones((40, 1)), np.full((40, 40), 1 / 40)
    for term in [*(term.label for term in r.lm(f"y ~ {error}", d).design.terms), "Within"]:
        cells = range(40) if term == "Within" else d[term.split(":")].sum(axis=1)
        spanned = linalg.orth(np.c_[spanned, pd.get_dummies(cells)], 1e-9)
        projection, earlier = spanned @ spanned.T - earlier, spanned @ spanned.T
        rows, x = found[found.stratum == term].set_index("term"), projection @ d.x
        assert_allclose(
            [rows.df.sum(), rows.sumsq.sum()],
            [projection.trace(), d.y @ projection @ d.y],
            atol=1e-7,
        )
        if x @ x > 1e-9:
            assert_allclose(rows.sumsq.iloc[0], (x @ d.y) ** 2 / (x @ x), atol=1e-7)


def test_many_subjects_need_no_dummies():
    y = np.random.default_rng(0).normal(size=(30_000, 2))
    d = {"y": y.ravel(), "a": ["u", "v"] * len(y), "s": np.repeat(range(len(y)), 2)}
    result = r.summary(r.aov("y ~ a + Error(factor(s) / a)", d))
    assert result[1] is result["Error: factor(s):a"]
    assert_allclose(result[1]["Pr(>F)"]["a"], stats.ttest_rel(*y.T).pvalue)
    with pytest.raises(r.LimitError, match="lmer"):
        r.aov("y ~ 1 + Error(factor(s) + a)", d)


def test_update_keeps_adds_and_removes_the_strata():
    fit = r.update(r.aov("y ~ a + Error(s/a)", D), ". ~ . + b")
    assert r.formula(fit) == "y ~ a + b + Error(s/a)"
    plain = r.update(fit, ". ~ . - Error(s/a)", data=D.drop(columns="s"))
    assert_allclose(r.coef(plain), r.coef(r.lm("y ~ a + b", D)))
    assert str(r.summary(r.update(plain, ". ~ . + Error(s/a)", data=D))) == str(r.summary(fit))


def test_an_offset_is_subtracted():
    fit = r.aov("y ~ a + offset(x) + Error(s)", D)
    assert_allclose(r.coef(fit), r.coef(r.aov("I(y - x) ~ a + Error(s)", D)))
    assert "R ignores it" in str(r.summary(fit))


def test_a_factor_is_split_in_its_stratum():
    table = r.summary(r.aov("y ~ a + Error(s)", D), split={"a": {"q": 1, "r": 2}})["Error: Within"]
    wanted = r.summary(r.aov("y ~ s + a", D), split={"a": {"q": 1, "r": 2}})
    assert_allclose(table, wanted[1:])


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (lambda: r.aov("y ~ a + Error(x)", D), r"factor\(x\)"),
        (lambda: r.aov("y ~ a * Error(s)", D), "one Error"),
        (lambda: r.aov("y ~ Error(s) + Error(a)", D), "one Error"),
        (lambda: r.aov("y ~ a + Error(s)", D, weights="x"), "no weights.*lmer"),
        (lambda: r.TukeyHSD(r.aov("y ~ a + Error(s)", D)), "strata.*lmer"),
        (lambda: r.aov("y ~ Error(s)", D[:1]), "two rows"),
        (lambda: r.lm("y ~ a + Error(s)", D), "aov"),
    ],
)
def test_what_does_not_hold_is_refused(code, message):
    with pytest.raises(r.RlinregError, match=message):
        code()
