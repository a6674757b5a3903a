"""Where names are looked up."""

import pickle

import numpy as np
import pytest

from rlinreg import DataError, FormulaError, data, lm, predict

CARS = data("cars")
SLOPE = 3.932408759124


def slope(fit):
    return fit.coefficients.iloc[1]


def test_variables_need_no_table():
    y, x = CARS.dist.to_numpy(), list(CARS.speed)  # noqa: F841
    assert slope(lm("y ~ x")) == pytest.approx(SLOPE)
    assert slope(lm("CARS$dist ~ CARS$speed")) == pytest.approx(SLOPE)


def test_a_column_hides_a_variable():
    speed = np.arange(50)  # noqa: F841
    assert slope(lm("dist ~ speed", CARS)) == pytest.approx(SLOPE)


def test_inner_scopes_see_the_function_around_them():
    unit = 2  # noqa: F841

    def inner():
        return lm("dist ~ I(speed/unit)", CARS)

    fits = [inner(), *(lm("dist ~ I(speed/unit/k)", CARS) for k in (1, 2))]
    fits += [lm("dist ~ I(speed/unit/k)", CARS) for k in (3,)]
    assert [slope(fit) / SLOPE for fit in fits] == pytest.approx([2, 2, 4, 6])


def fit_elsewhere():
    return lm("dist ~ I(speed/unit)", CARS)


def test_the_variables_of_a_calling_function_stay_hidden():
    unit = 2  # noqa: F841
    with pytest.raises(FormulaError, match="'unit' is not a column of the data, nor a variable"):
        fit_elsewhere()


def test_env_replaces_the_callers_variables():
    assert slope(lm("dist ~ I(speed/SLOPE)", CARS, env={"SLOPE": 1})) == pytest.approx(SLOPE)
    with pytest.raises(FormulaError, match="'SLOPE' is not a column"):
        lm("dist ~ I(speed/SLOPE)", CARS, env={})


def test_functions_come_only_from_env():
    with pytest.raises(FormulaError, match=r"no function 'slope'.*your own function in env="):
        lm("dist ~ slope(speed)", CARS)


def test_a_fit_with_a_lambda_pickles():
    fit = lm("dist ~ part(speed, of = 2)", CARS, env={"part": lambda x, of: x / of})
    restored = pickle.loads(pickle.dumps(fit))
    assert slope(restored) == pytest.approx(2 * SLOPE)
    np.testing.assert_allclose(predict(restored, CARS), fit.fitted_values)


def test_a_series_with_other_labels_is_refused():
    backwards = CARS.speed[::-1]
    with pytest.raises(DataError, match=r"index of x .* does not match"):
        lm("dist ~ x", CARS, env={"x": backwards.set_axis(range(100, 150))})


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("dist ~ Speed", "Did you mean 'speed'"),
        ("dist ~ np.log(speed)", "Did you mean 'log'"),
        ("dist ~ poly(speed, 2, raw = True)", "R writes it TRUE"),
        ("CARS['dist'] ~ speed", r"as table\$column"),
    ],
)
def test_mistakes_get_advice(formula, advice):
    with pytest.raises(FormulaError, match=advice):
        lm(formula, CARS)


def test_an_array_of_no_dimensions_is_a_constant():
    fit = lm("dist ~ I(speed * k)", CARS, env={"k": np.array(2.0)})
    assert slope(fit) == pytest.approx(SLOPE / 2)
    np.testing.assert_allclose(predict(fit, CARS), fit.fitted_values)
