"""Notes of a given covariance, `singular_ok`, and coefficients whose names are nearly alike."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rlinreg as r

CARS = r.data("mtcars")
TESTS = {
    "waldtest": lambda fit, **options: r.waldtest(fit, "wt", ". ~ 1", **options),
    "linearHypothesis": lambda fit, **options: r.linearHypothesis(fit, "wt", **options),
    "deltaMethod": lambda fit, **options: r.deltaMethod(fit, "1 / wt", **options),
    "Anova": r.Anova,
    "emmeans": lambda fit, **options: r.pairs(r.emmeans(fit, "am", **options)),
}


@pytest.mark.parametrize("name", TESTS)
def test_a_covariance_that_differs_from_rs_is_noted_once(name):
    for weights, notes in {"carb": 0, "carb - 1": 1}.items():
        printed = str(TESTS[name](r.lm("mpg ~ wt + am", CARS, weights=weights), vcov=r.sandwich))
        assert printed.count("Note: Rows of zero weight") == notes


@pytest.mark.parametrize(
    "test", [r.hccm, *map(TESTS.get, ["linearHypothesis", "deltaMethod", "Anova"])]
)
def test_singular_ok_false_refuses_only_an_aliased_fit(test):
    plain, aliased = r.lm("mpg ~ wt + hp", CARS), r.lm("mpg ~ wt + hp + I(2 * hp)", CARS)
    wanted = test(plain, singular_ok=False).iloc[0]
    assert_allclose(test(aliased, singular_ok=True).iloc[0], wanted)
    with pytest.raises(r.RlinregError, match=r"aliased coefficients \('I\(2 \* hp\)'\)"):
        test(aliased, singular_ok=False)


def test_type_three_with_an_empty_cell_drops_each_terms_columns():
    """R's numbers under options(contrasts = c("contr.sum", "contr.poly"))."""
    d = CARS.astype({"cyl": "category", "gear": "category"})
    with pytest.raises(r.RlinregError, match="singular_ok=True"):
        r.Anova(r.lm("mpg ~ cyl * gear", d), type=3)
    for contrasts in None, {"cyl": "contr.sum", "gear": "contr.sum"}:
        table = r.Anova(r.lm("mpg ~ cyl * gear", d, contrasts=contrasts), 3, singular_ok=True)
        assert_allclose(table["Sum Sq"], [89.965, 13.674, 23.891, 269.120], atol=1e-3)
        assert table["Df"].tolist() == [1, 1, 3, 24]
        assert len(table.notes) == 1
        fit = r.glm("carb ~ cyl * gear", r.poisson, d, contrasts=contrasts)
        table = r.Anova(fit, 3, singular_ok=True)
        assert_allclose(table["LR Chisq"], [2.2293, 6.0227, 1.9739], atol=1e-4)


def test_a_hypothesis_does_not_choose_between_levels_that_differ_in_spaces():
    city = np.resize(["Boston", "New York", "NewYork", "San\xa0Jose"], len(CARS))
    fit = r.lm("mpg ~ city", CARS.assign(city=city))
    with pytest.raises(r.RlinregError, match="could be any of the coefficients"):
        r.linearHypothesis(fit, "cityNew York = 0")
    t = r.coeftest(fit)["t value"]
    assert_allclose(r.linearHypothesis(fit, [0, 1, 0, 0])["F"].iloc[1], t.iloc[1] ** 2)
    assert_allclose(r.linearHypothesis(fit, t.index[3])["F"].iloc[1], t.iloc[3] ** 2)
