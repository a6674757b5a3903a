"""`lm`'s own arguments and notes, and its restricted likelihood."""

import numpy as np
import pandas as pd
import pytest

import rlinreg as r

CARS = r.data("mtcars")


def test_singular_ok_refuses_only_an_aliased_fit():
    assert r.lm("mpg ~ wt", CARS, singular_ok=False).rank == 2
    with pytest.raises(r.DataError, match=r"singular.*I\(2 \* wt\)"):
        r.lm("mpg ~ wt + I(2 * wt)", CARS, singular_ok=False)


def test_the_restricted_likelihood_is_rs():
    fit = r.lm("mpg ~ wt + I(2 * wt) + hp", CARS, weights=np.r_[0, CARS["carb"].iloc[1:]])
    likelihood = r.logLik(fit, REML=True)
    assert (likelihood, likelihood.df, likelihood.nobs) == (pytest.approx(-74.0542182329), 4, 28)


@pytest.mark.parametrize(("step", "is_noted"), [("s", True), ("D", False)])
def test_a_slope_that_r_would_drop_is_noted(step, is_noted):
    times = pd.date_range("2024-01-01", periods=6, freq=step)
    fit = r.lm("y ~ t", pd.DataFrame({"t": times, "y": [1, 3, 2, 5, 4, 6]}))
    assert ["Note: R drops 't'" in repr(each) for each in (fit, r.summary(fit))] == [is_noted] * 2


def test_the_empty_model_notes_rows_of_zero_weight():
    assert "Note:" in repr(r.summary(r.lm("mpg ~ 0", CARS, weights="am")))
    assert "Note:" not in repr(r.summary(r.lm("mpg ~ 0", CARS, weights="wt")))
