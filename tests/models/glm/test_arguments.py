"""The ways in which R users call `glm` and its methods."""

import pytest
from numpy.testing import assert_allclose

import rlinreg as r

CARS = r.data("mtcars")
FIT = r.glm("carb ~ wt", r.poisson, CARS, "gear", "cyl > 4")


def test_names_are_matched_first_and_the_rest_take_the_free_places():
    for fit in (
        r.glm("carb ~ wt", CARS, "gear", "cyl > 4", family=r.poisson),
        r.glm("carb ~ wt", r.poisson, "gear", "cyl > 4", data=CARS),
        r.glm(CARS, "cyl > 4", formula="carb ~ wt", family="poisson", weights="gear"),
    ):
        assert str(fit) == str(FIT)
    assert r.glm_nb(CARS, formula="hp ~ wt").theta == r.glm_nb("hp ~ wt", CARS).theta


def test_too_many_arguments_are_refused():
    with pytest.raises(r.RlinregError, match="It takes"):
        r.glm("am ~ wt", CARS, None, None, "omit", None, 1, family=r.binomial)


def test_singular_ok_can_refuse_aliased_columns():
    fit = r.glm("am ~ wt", r.binomial, CARS, singular_ok=False)
    with pytest.raises(r.RlinregError, match=r"singular: 'I\(2 \* wt\)'"):
        r.update(fit, ". ~ . + I(2 * wt)")
    assert r.update(fit, ". ~ . + I(2 * wt)", singular_ok=True).rank == 2


def test_the_methods_have_r_s_names_and_take_only_their_own_fits():
    linear = r.lm("mpg ~ wt", CARS)
    assert_allclose(r.predict_glm(FIT, CARS, "response"), r.predict(FIT, CARS, type="response"))
    assert str(r.anova_glm(object=FIT, test="Rao")) == str(r.anova(FIT, test="Rao"))
    for method in r.predict_glm, r.anova_glm:
        with pytest.raises(r.RlinregError, match=rf"{method.__name__}\(\) has no method"):
            method(linear)


def test_predict_lm_is_for_least_squares():
    linear = r.lm("mpg ~ wt", CARS)
    found = r.predict_lm(object=linear, newdata=CARS, interval="prediction")
    assert_allclose(found, r.predict(linear, CARS, interval="prediction"))
    with pytest.raises(r.RlinregError, match="has no method for a generalized"):
        r.predict_lm(FIT, CARS)


def test_white_adjust_says_that_r_ignores_it():
    assert "R ignores white_adjust" in str(r.linearHypothesis(FIT, "wt = 0", white_adjust=True))
    assert "R ignores white_adjust" in str(r.Anova(FIT, white_adjust=True))
    assert "R ignores" not in str(r.Anova(r.lm("mpg ~ wt", CARS), white_adjust=True))
