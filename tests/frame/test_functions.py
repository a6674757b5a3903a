"""Refusals and warnings. What the functions compute is compared with R in tests/models."""

import pytest
from r_answers import dataset

from rlinreg import FormulaError, LimitError, RlinregWarning, lm

MIXED = dataset("mixed")


@pytest.mark.parametrize(
    ("term", "cause"),
    [
        ("log(b)", "it needs numbers but got text"),
        ("log()", "the argument x is missing"),
        ("log(x, 2, 3)", "too many arguments"),
        ("scale(x, centre = 1)", "no argument 'centre'. It takes 'x', 'center', 'scale'"),
        ("scale(0 * x)", "constant"),
        ("poly(w, 4)", "less than the number of distinct values"),
        ("cut(x, c(1, 1, 9))", "all different"),
        ("factor(w, labels = 1:2)", "2 labels for 4 levels"),
        ("relevel(a, 'top')", "'top' is not among the levels 'lo', 'mid', 'hi'"),
        ("C(a, 'summ')", "no contrasts 'summ'"),
        ("C(a, contr.sum(4))", "has 4 rows"),
        ("I(a > 'lo')", "no common order"),
        ("quantile(gap)", "Add na.rm = TRUE"),
    ],
)
def test_misuse_names_the_cause(term, cause):
    with pytest.raises(FormulaError, match=cause):
        lm(f"y ~ {term}", MIXED)


@pytest.mark.parametrize(
    "term",
    ["seq(1, 1e+12)", "rep(x, 1e+12)", "polym(x, z, k, w, degree = 40)", "interaction(x, z, y)"],
)
def test_excess_names_the_term_and_the_limit(term):
    with pytest.raises(LimitError, match="limit") as refusal:
        lm(f"y ~ {term}", MIXED)
    assert str(refusal.value).startswith(f"In {term},")


def test_rows_lost_to_nan_are_announced():
    with pytest.warns(RlinregWarning, match=r"NaNs produced: sqrt\(w - 1\)"):
        assert len(lm("y ~ sqrt(w - 1)", MIXED).residuals) == (MIXED.w > 0).sum()


def test_ifelse_keeps_a_factors_labels():
    names = lm("y ~ 0 + ifelse(l, a, 'none')", MIXED).coefficients.index
    assert [name.rpartition(")")[2] for name in names] == ["hi", "lo", "mid", "none"]
