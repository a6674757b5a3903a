import numpy as np
import pandas as pd
import pytest

from rlinreg import DataError, LimitError, RlinregWarning, lm, model_matrix

ROWS = np.arange(12.0)
TABLE = pd.DataFrame(
    {"y": ROWS**3, "x": ROWS, "z": ROWS % 5, "a": list("pq") * 6, "b": list("uuvv") * 3}
)


@pytest.mark.parametrize(
    ("right", "columns"),
    [
        ("a * b", "1 aq bv aq:bv"),
        ("a:b", "1 ap:bu aq:bu ap:bv aq:bv"),
        ("a + a:b", "1 aq ap:bv aq:bv"),
        ("a:x", "1 ap:x aq:x"),
        ("x + a:x", "1 x x:aq"),
        ("x:z + a:x", "1 x:z x:aq"),
        ("0 + x + a + b", "x ap aq bv"),
    ],
)
def test_which_factors_get_contrasts(right, columns):
    names = model_matrix(lm(f"y ~ {right}", TABLE)).columns
    assert list(names) == columns.replace("1", "(Intercept)").split()


def test_a_contrast_matrix_can_be_given():
    fit = lm("y ~ a", TABLE, contrasts={"a": pd.DataFrame({"Half": [-0.5, 0.5]})})
    assert fit.coefficients.to_dict() == pytest.approx({"(Intercept)": 363, "aHalf": 126})


def test_contrasts_go_with_an_unused_level():
    with pytest.warns(RlinregWarning, match="contrasts of .* were dropped"):
        fit = lm("y ~ C(factor(z), sum)", TABLE, subset="z > 2")
    assert fit.coefficients.index[-1] == "C(factor(z), sum)4"


def test_a_factor_needs_two_levels():
    with pytest.raises(DataError, match=r"a has only one level \('p'\)"):
        lm("y ~ a", TABLE, subset="a == 'p'")


@pytest.mark.parametrize("rows", [12_000, 110_000])
@pytest.mark.parametrize("dtype", ["str", "category"])
def test_an_identifier_is_refused(rows, dtype):
    table = {"y": np.ones(rows), "id": pd.Series([f"u{n}" for n in range(rows)], dtype=dtype)}
    with pytest.raises(LimitError, match=rf"id.* {rows:,} .*limit.*10,000.*y ~ \. - id"):
        lm("y ~ .", table)


def test_a_huge_interaction_is_refused():
    with pytest.raises(LimitError, match=r"limit.*widest term is factor\(i\):factor\(-i\)"):
        lm("i ~ factor(i):factor(-i)", {"i": np.arange(1000)})
