"""Many fits to resampled or grouped rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rlinreg import DataError, data, lm, model_matrix, update

CARS = data("mtcars").assign(gear=lambda cars: cars["gear"].astype("category"))
FIT = lm("mpg ~ poly(hp, 2) + wt + gear", CARS, weights=CARS["qsec"])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 31), max_size=40))
def test_a_resampled_fit_keeps_the_basis_and_the_weights(more):
    rows = np.array([*more, *range(0, 32, 2)])
    root = np.sqrt(CARS["qsec"].to_numpy())[rows]
    x, y = model_matrix(FIT).to_numpy()[rows], CARS["mpg"].to_numpy()[rows]
    expected = np.linalg.lstsq(x * root[:, None], y * root)[0]
    refit = update(FIT, subset=rows)
    assert_allclose(refit.coef, expected, rtol=1e-8, atol=1e-10)
    assert refit.residuals.index.equals(CARS.index[rows])
    sample = CARS.iloc[rows]
    copied = lm("mpg ~ poly(hp, 2) + wt + gear", sample, weights=sample["qsec"])
    pd.testing.assert_series_equal(copied.fitted_values, refit.fitted_values)


def test_refits_see_the_table_as_it_was():
    table = CARS.copy()
    fit = lm("mpg ~ wt", table)
    table.loc[:, "wt"] *= 2
    assert_allclose(update(fit, subset=np.arange(32)).coef, fit.coef)
    assert update(fit, data=table).coef["wt"] == pytest.approx(fit.coef["wt"] / 2)


def test_an_error_in_a_group_is_ours():
    with pytest.raises(DataError, match="only one level"):
        CARS.groupby("cyl")[["mpg", "vs"]].apply(lambda rows: lm("mpg ~ factor(vs)", rows).coef)
