"""R text may read another fit's rows, and rank or unclass a column."""

import dask.dataframe as dd
import numpy as np
import pytest
from numpy.testing import assert_allclose

import rlinreg as r

CARS = r.data("mtcars")
LINEAR, LOGIT = r.lm("mpg ~ wt", CARS), r.glm("am ~ wt", r.binomial, CARS)
PARTS = {
    "LINEAR$residuals": r.resid(LINEAR),
    "LINEAR$res": r.resid(LINEAR),
    "LINEAR$fitted": r.fitted(LINEAR),
    "rstandard(LINEAR)": r.rstandard(LINEAR),
    "rstudent(LINEAR)": r.rstudent(LINEAR),
    "hatvalues(LINEAR)": r.hatvalues(LINEAR),
    "cooks.distance(LINEAR)": r.cooks_distance(LINEAR),
    # As in R, a GLM's field and its function give different residuals.
    "LOGIT$residuals": r.resid(LOGIT, "working"),
    "residuals(LOGIT)": r.resid(LOGIT, "deviance"),
    'resid(LOGIT, "pearson")': r.resid(LOGIT, "pearson"),
    "LOGIT$linear.predictors": r.predict(LOGIT),
    "predict(LOGIT)": r.predict(LOGIT),
    'predict(LOGIT, type = "response")': r.fitted(LOGIT),
}


@pytest.mark.parametrize("text", PARTS)
def test_a_part_of_a_fit_is_a_variable(text):
    expected = r.lm("part ~ hp", CARS.assign(part=PARTS[text]))
    assert_allclose(r.lm(f"{text} ~ hp", CARS).coef, expected.coef)


def test_a_part_of_a_fit_never_slides_onto_other_rows():
    assert_allclose(
        r.lm("resid(LINEAR) ~ hp", CARS[::-1]).coef, r.lm("resid(LINEAR) ~ hp", CARS).coef
    )
    with pytest.raises(r.DataError, match="in another order"):
        r.lm("LINEAR$residuals ~ hp", CARS[::-1])


def test_weights_from_another_fit_survive_saving(tmp_path):
    fit = r.lm("mpg ~ wt", CARS, weights="1 / LINEAR$fitted.values^2")
    assert_allclose(fit.coef, r.lm("mpg ~ wt", CARS, weights=r.fitted(LINEAR) ** -2).coef)
    r.save(fit, tmp_path / "fit.json")
    assert_allclose(r.load(tmp_path / "fit.json").predict(CARS), fit.predict())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("LINEAR$coefficients", "has 2 values and the data has 32"),
        ("LINEAR$weights", "not a value for each row"),
        ("predict(LINEAR, CARS)", "just the name of a fit"),
        ('predict(LINEAR, type = "terms")', "not one column"),
        ("rstandard(CARS)", "no fit named"),
    ],
)
def test_what_is_no_column_of_a_fit_is_refused(text, cause):
    with pytest.raises(r.RlinregError, match=cause):
        r.lm(f"hp ~ {text}", CARS)


@pytest.mark.parametrize(
    ("method", "ranks"),
    {"average": [3.5, 1, 3.5, 2], "min": [3, 1, 3, 2], "first": [3, 1, 4, 2]}.items(),
)
def test_ranks_skip_missing_values(method, ranks):
    table = {"x": [7, 1, np.nan, 7, 2]}
    assert (
        r.model_matrix(f'~ 0 + rank(x, ties.method = "{method}")', table).iloc[:, 0].tolist()
        == ranks
    )


def test_ranks_need_all_the_fitted_rows():
    with pytest.raises(r.DataError, match="ranks are among all the fitted rows"):
        r.lm("mpg ~ rank(wt)", CARS).predict(CARS[:3])
    with pytest.raises(r.FormulaError, match="ranks are among all the fitted rows"):
        r.lm("mpg ~ rank(wt)", dd.from_pandas(CARS.reset_index(drop=True), 2))


def test_unclass_keeps_the_fitted_codes():
    fit = r.lm("mpg ~ unclass(factor(cyl))", CARS)
    assert_allclose(fit.coef, r.lm("mpg ~ I(cyl / 2 - 1)", CARS).coef)
    assert_allclose(fit.predict({"cyl": [8]}), fit.coef @ [1, 3])
