"""A hypothesis that carries labels is matched by them."""

import pandas as pd
import pytest

import rlinreg as r


@pytest.mark.parametrize(
    "given",
    [
        pd.DataFrame([[2, -1, 0]], columns=["hp", "wt", "(Intercept)"]),
        pd.DataFrame([[0, -1, 2]]),
        pd.Series({"hp": 2, "wt": -1}),
        {"wt": -1, "hp": 2},
    ],
)
def test_columns_go_by_label(fit, given):
    assert r.linearHypothesis(fit, given).equals(r.linearHypothesis(fit, "2 * hp = wt"))


def test_the_right_side_goes_by_label(fit):
    matrix = pd.DataFrame({"wt": [1, 0], "hp": [0, 1]}, ["first", "second"])
    got = r.linearHypothesis(fit, matrix, pd.Series({"second": 0, "first": -4}))
    assert got.equals(r.linearHypothesis(fit, ["wt = -4", "hp = 0"]))


def test_an_unknown_label_is_refused(fit):
    with pytest.raises(r.RlinregError, match=r"'hpp', which is no coefficient. Did you mean 'hp'"):
        r.linearHypothesis(fit, pd.DataFrame([[0, 1, 0]], columns=["hpp", "wt", "z"]))


def test_a_covariance_goes_by_the_labels_of_both_its_sides(fit):
    covariance = r.vcovHC(fit)
    assert r.coeftest(fit, covariance.iloc[:, ::-1]).equals(r.coeftest(fit, covariance))
