import dask.dataframe as dd
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from r_answers import dataset

import rlinreg as r

MIXED = dataset("mixed")
CODINGS = st.sampled_from(["contr.treatment", "contr.SAS", "contr.helmert", "contr.poly"])


@settings(max_examples=20, derandomize=True, deadline=None)
@given(CODINGS, CODINGS, st.permutations(["a", "o", "x"]), st.sampled_from([2, 3]), st.booleans())
def test_neither_contrasts_nor_the_terms_order_matter(first, second, order, kind, white):
    def statistics(formula, contrasts):
        table = r.Anova(r.lm(formula, MIXED, contrasts=contrasts), kind, white_adjust=white)
        return table.rename(index=lambda term: ":".join(sorted(term.split(":")))).sort_index()

    wanted = statistics("y ~ a * o * x", dict.fromkeys("ao", "contr.sum"))
    got = statistics("y ~ " + " * ".join(order), {"a": first, "o": second})
    assert_allclose(got, wanted, rtol=1e-6)


def test_a_factor_with_fewer_contrasts_keeps_its_model():
    scores = MIXED.assign(s=(MIXED.a == "mid") - 1 / 3)
    wanted = r.Anova(r.lm("y ~ s * b", scores), 3)
    assert_allclose(r.Anova(r.lm("y ~ C(a, treatment, 1) * b", MIXED), 3), wanted)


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
