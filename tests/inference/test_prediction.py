"""New data that is not like the fitted data. Ordinary predictions are compared with R."""

import numpy as np
import pandas as pd
import pytest

from rlinreg import DataError, RlinregError, RlinregWarning, data, lm, predict

MTCARS = data("mtcars")
FIT = lm("mpg ~ wt + factor(cyl)", MTCARS)


@pytest.mark.parametrize(
    "cyl", [[8, 4], [8.0, 4.0], ["8", "4"], pd.Categorical([8, 4], categories=[9, 8, 4])]
)
def test_levels_match_by_label(cyl):
    predictions = predict(FIT, {"wt": [3, 3], "cyl": cyl})
    assert list(predictions) == pytest.approx([18.303095, 24.373954])


def test_a_scalar_stands_for_every_row():
    assert list(predict(FIT, {"wt": 3, "cyl": [8, 4]})) == pytest.approx([18.303095, 24.373954])


def test_every_row_is_answered():
    new = pd.DataFrame({"wt": [None, 3, 3], "cyl": [4, 4, None]}, list("cab"))
    wanted = pd.Series([np.nan, 24.373954, np.nan], new.index)
    pd.testing.assert_series_equal(predict(FIT, new), wanted)
    assert predict(FIT, new.head(0)).empty


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        ({"wt": [3], "cyl": [5]}, "never saw the level '5'. Its levels are '4', '6', '8'"),
        ({"wt": [3]}, "newdata has no column 'cyl'"),
        ({"wt": ["3"], "cyl": [4]}, "wt was fitted as numbers, but newdata gives it as text"),
        ({"wt": [3, 4], "cyl": [4]}, "The lengths differ"),
        (MTCARS.iloc[0], r"write df.iloc\[\[i\]\]"),
    ],
)
def test_unusable_new_data_names_the_cause(new, cause):
    with pytest.raises(DataError, match=cause):
        predict(FIT, new)


@pytest.mark.parametrize(
    "term",
    [
        "I(wt - mean(wt))",
        "cut(wt, 3)",
        "I(scale(wt)^2)",
        "as.numeric(factor(gear))",
        "I(wt - wt[1])",
        "poly(wt, carb)",
        "I(c(3, 1, 4, 1, 5)[gear])",
        "I(wt > median(wt))",
    ],
)
def test_one_row_is_predicted_as_it_was_fitted(term):
    fit = lm(f"mpg ~ {term}", MTCARS)
    assert predict(fit, MTCARS.tail(1)).item() == pytest.approx(fit.fitted_values.iloc[-1])


def test_constants_are_kept_but_columns_are_not():
    env = {"power": 2, "odd": range(1, 999, 2), "x": MTCARS.wt}
    fit = lm("mpg ~ I(x^power) + I(hp %in% odd)", MTCARS, env=env)
    np.testing.assert_allclose(predict(fit, MTCARS.assign(x=MTCARS.wt)), fit.fitted_values)
    with pytest.raises(DataError, match="newdata has no column 'x'"):
        predict(fit, MTCARS)


def test_an_empty_cell_cannot_be_estimated():
    fit = lm("mpg ~ factor(cyl) * factor(gear)", MTCARS)
    with pytest.warns(RlinregWarning, match="cannot estimate 1 row"):
        predictions = predict(fit, {"cyl": [8, 8], "gear": [4, 5]})
    np.testing.assert_allclose(predictions, [np.nan, 15.4])


def test_a_prediction_interval_takes_the_new_rows_weights():
    fit, new = lm("mpg ~ wt", MTCARS, weights="1/hp"), {"wt": [3], "hp": [100]}
    with pytest.warns(RlinregWarning, match="assumes weight 1"):
        predict(fit, new, interval="prediction")
    intervals = predict(fit, new, interval="prediction", weights="1/hp")
    assert list(intervals.iloc[0]) == pytest.approx([21.882058, 15.972915, 27.791201])


def test_an_offset_array_does_not_carry_over():
    with pytest.raises(DataError, match="offset was given as an array"):
        predict(lm("mpg ~ wt", MTCARS, offset=MTCARS.hp), MTCARS)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: predict(FIT, weights=2), 'only to interval="prediction" with newdata'),
        (lambda: predict(FIT, MTCARS, interval="both"), "interval must be one of"),
        (lambda: predict(FIT, MTCARS, missing_action="omit"), "'missing_action'"),
        (lambda: predict(np.ones((2, 4))), r"predict\(fit, newdata\) with a fit"),
        (lambda: predict(np.ones((2, 4)), FIT, interval="confidence"), "'interval'"),
        (lambda: predict(X=FIT, beta=FIT), r"predict\(fit, newdata\) with a fit"),
    ],
)
def test_what_predict_refuses(call, cause):
    with pytest.raises(RlinregError, match=cause):
        call()
