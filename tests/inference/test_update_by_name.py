"""What `update` looks up again: row labels in new data, and variables in a new env."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rlinreg import data, lm, update

CARS = data("mtcars")


@pytest.mark.parametrize("kind", [list, pd.Index])
def test_a_subset_of_labels_keeps_to_them_in_other_data(kind):
    fit = lm("mpg ~ wt", CARS, subset=kind(CARS.index[:5]))
    assert_allclose(update(fit, data=CARS.sort_values("wt")).coef, fit.coef)


def test_a_new_env_replaces_the_variables_that_it_holds():
    fit = lm("mpg ~ I(wt^k / m)", CARS, env={"k": 2, "m": 10})
    assert_allclose(update(fit, env={"k": 3}).coef, lm("mpg ~ I(wt^3 / 10)", CARS).coef)
