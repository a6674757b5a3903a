from functools import partial

import dask.dataframe as dd
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from r_answers import dataset

import rlinreg as r

MIXED = dataset("mixed")
CODINGS = st.sampled_from([None, "contr.sum", "contr.helmert", "contr.poly"])


@settings(max_examples=20, derandomize=True, deadline=None)
@given(CODINGS, CODINGS, st.permutations(["a", "o", "x"]), st.sampled_from([2, 3]), st.booleans())
def test_neither_centred_contrasts_nor_the_order_matter(first, second, order, kind, white):
    def statistics(formula, contrasts):
        table = r.Anova(r.lm(formula, MIXED, contrasts=contrasts), kind, white_adjust=white)
        return table.rename(index=lambda term: ":".join(sorted(term.split(":")))).sort_index()

    wanted = statistics("y ~ a * o * x", dict.fromkeys("ao", "contr.sum"))
    contrasts = {name: each for name, each in {"a": first, "o": second}.items() if each}
    got = statistics("y ~ " + " * ".join(order), contrasts)
    assert_allclose(got, wanted, rtol=1e-6)


def test_a_factor_with_fewer_contrasts_keeps_its_model():
    scores = MIXED.assign(s=(MIXED.a == "mid") * 1.0)
    wanted = r.Anova(r.lm("y ~ s * b", scores), 3)
    assert_allclose(r.Anova(r.lm("y ~ C(a, treatment, 1) * b", MIXED), 3), wanted)


@pytest.mark.parametrize("fitter", [r.lm, partial(r.glm, family=r.poisson)])
def test_type_three_honours_given_contrasts_and_notes_its_own(fitter):
    def table(formula, **options):
        return r.Anova(fitter(formula, data=MIXED, **options), 3)

    dummies = table("k ~ I(1 * l) * x")
    for given_ in (
        table("k ~ l * x", contrasts={"l": "contr.treatment"}),
        table("k ~ C(l, treatment) * x"),
    ):
        assert_allclose(given_, dummies)
        assert not given_.notes
    for default in (table("k ~ l * x"), table("k ~ C(l) * x")):
        assert_allclose(default, table("k ~ I(l - 0.5) * x"))
        assert "'x'" in default.notes[0]
        assert "Note:" in str(default)
    assert_allclose(table("k ~ C(l, treatment) * a"), table("k ~ I(1 * l) * C(a, sum)"))
    assert not table("k ~ o * x").notes
    # With no interaction only the intercept changes, and a GLM's table has no row for it.
    assert bool(table("k ~ a + x").notes) == (fitter is r.lm)


def test_a_covariance_that_r_would_ignore_is_noted():
    fit = r.glm("k ~ a + x", r.poisson, MIXED)
    assert r.Anova(fit, vcov=r.sandwich).notes
    assert not r.Anova(fit, test_statistic="Wald", vcov=r.sandwich).notes


def test_an_aliased_column_does_not_stop_robust_tests():
    wanted = r.Anova(r.lm("y ~ a * l + x", MIXED), white_adjust=True)
    got = r.Anova(r.lm("y ~ a * l + x + I(2 * x)", MIXED), white_adjust=True)
    assert_allclose(got.loc[["a", "l", "a:l"]], wanted.loc[["a", "l", "a:l"]])
    assert got.loc[["x", "I(2 * x)"], "Df"].tolist() == [0, 0]


def test_a_within_fit_gets_the_tests_of_its_dummies_or_none():
    rows = MIXED.assign(id=np.arange(120) // 6, time=np.arange(120) % 6)
    within = r.plm("y ~ a + x * z", rows, index=["id", "time"])
    wanted = r.Anova(r.lm("y ~ factor(id) + a + x * z", rows), 3, "Wald")
    assert_allclose(r.Anova(within, 3), wanted.iloc[2:])
    with pytest.raises(r.RlinregError, match="Use type II"):
        r.Anova(r.update(within, ". ~ a * x"), 3)


def test_a_covariance_matrix_is_of_the_fit_s_own_coefficients():
    fit = r.lm("y ~ a * b", MIXED)
    assert_allclose(r.Anova(fit, 3, vcov=r.vcov(fit))["F"], r.Anova(fit, 3)["F value"])
    assert_allclose(r.Anova(fit, vcov=r.vcovHC), r.Anova(fit, white_adjust=True))


@pytest.mark.parametrize("formula", ["y ~ a * b + x", "y ~ a * b * o"])
def test_dask_gives_the_same_table(formula):
    wanted = r.Anova(r.lm(formula, MIXED))
    assert_allclose(r.Anova(r.lm(formula, dd.from_pandas(MIXED, 3))), wanted)


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ a", {"type": 1}, "call anova"),
        ("y ~ a * b * o", {"type": 3}, "aliased"),
        ("y ~ a:x + a:b", {"type": 3}, "changes with its contrasts"),
        ("y ~ a", {"white_adjust": True, "vcov": r.vcovHC}, "only one"),
        ("y ~ a", {"vcov": np.ones((3, 3))}, "singular"),
        ("y ~ a", {"test_statistic": "LR"}, "for a GLM"),
        ("y ~ a", {"error_estimate": "pearson"}, "only to a GLM"),
    ],
)
def test_what_has_no_meaning_is_refused(formula, options, words):
    with pytest.raises(r.RlinregError, match=words):
        r.Anova(r.lm(formula, MIXED), **options)
