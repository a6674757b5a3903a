"""The plots as users reach them, from a fit."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import dates, pyplot
from numpy.testing import assert_allclose

from rlinreg import abline, boxcox, data, linreg, lm, lm_ridge, plot


def test_as_in_r_the_first_plot_of_a_weighted_fit_has_unweighted_residuals():
    fit = lm("mpg ~ wt + hp", data("mtcars"), weights="cyl^3")
    ax = plot(fit, which=1)
    assert ax.get_ylabel() == "Residuals"
    assert_allclose(ax.collections[0].get_offsets(), np.c_[fit.fitted_values, fit.residuals])
    assert {"Toyota Corolla", "Fiat 128", "Lotus Europa"} <= {text.get_text() for text in ax.texts}


def test_rows_of_zero_weight_are_not_drawn():
    figure = plot(lm("mpg ~ wt", data("mtcars"), weights="am"))
    assert [len(ax.collections[0].get_offsets()) for ax in figure.axes] == [13] * 4


def test_abline_takes_a_missing_intercept_or_slope_as_zero():
    for formula, wanted in {
        "dist ~ speed": (-17.579095, 3.932409),
        "dist ~ 0 + speed": (0, 2.909132),
        "dist ~ 1": (42.98, 0),
    }.items():
        line = abline(lm(formula, data("cars")))
        assert_allclose((line.get_xy1()[1], line.get_slope()), wanted, rtol=1e-6)


def test_boxcox_draws_the_profile_that_it_returns():
    profile = boxcox(lm("Volume ~ .", data("trees")))
    assert_allclose(pyplot.gca().lines[0].get_ydata().max(), profile.y.max(), rtol=1e-3)


def test_the_ridge_trace_has_the_scaled_coefficients():
    fit = lm_ridge("mpg ~ wt + hp", data("mtcars"), [0, 1, 2])
    assert_allclose([line.get_ydata() for line in plot(fit).lines[-2:]], fit.coef)


@pytest.mark.parametrize("as_matrix", [False, True])
def test_abline_on_an_axis_of_dates(as_matrix):
    table = pd.DataFrame({"one": 1, "t": pd.date_range("2024-01-01", periods=4), "y": [1, 3, 2, 4]})
    pyplot.scatter(table.t, table.y)
    line = abline(linreg(table.y, table[["one", "t"]]) if as_matrix else lm("y ~ t", table))
    x, y = line.get_xy1()
    assert y + line.get_slope() * (dates.date2num(table.t[0]) - x) == pytest.approx(1.3)
