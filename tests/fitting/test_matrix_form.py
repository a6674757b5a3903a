import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlinreg as r


@pytest.mark.parametrize("convert", [lambda x: x, lambda x: x.to_numpy(copy=True)])
@pytest.mark.parametrize("rows", [4, 6000])
def test_editing_x_or_y_after_the_fit_changes_no_result(convert, rows):
    table = pd.DataFrame({"one": 1.0, "x": np.arange(float(rows))}).copy()
    x, y = convert(table), convert(np.sin(table.x))
    fit, wanted = r.linreg(y, x), r.resid(r.linreg(y.copy(), x.copy()))
    getattr(x, "iloc", x)[0, 1] = getattr(y, "iloc", y)[0] = 100.0
    assert_allclose(r.resid(fit), wanted)
    assert_allclose(r.resid(r.update(fit)), wanted)


def test_a_column_keeps_its_unit_of_time():
    days = pd.date_range("2024-01-01", periods=6)
    x = pd.DataFrame({"one": 1.0, "t": days})
    fit = r.linreg([1, 3, 2, 5, 4, 6], x)
    assert_allclose(r.predict(fit, x.iloc[:, ::-1]), r.fitted(fit))
    for other in (days.date, days.tz_localize("UTC"), np.arange(6)):
        with pytest.raises(r.DataError, match="was fitted as"):
            r.predict(fit, x.assign(t=other))


def test_timestamps_seconds_apart_are_not_aliased():
    x = pd.DataFrame({"one": 1.0, "t": pd.date_range("2024-01-01", periods=4, freq="s")})
    assert r.linreg([1, 3, 2, 4], x).coefficients["t"] == pytest.approx(0.8)


@pytest.mark.parametrize("fitter", [r.glmnet, r.regsubsets])
def test_a_strange_column_of_ones_stands_for_no_predictor(fitter):
    cars = r.data("mtcars")
    fit = fitter(cars[["vs", "wt"]], cars["mpg"])
    with pytest.raises(r.DataError, match="no column 'vs'"):
        r.predict(fit, cars[["am", "wt"]].head(2))


@pytest.mark.parametrize("fitter", [r.glmnet, r.regsubsets])
def test_a_vector_of_the_predictors_is_one_row(fitter):
    cars = r.data("mtcars")
    x = cars[["vs", "wt", "hp"]]
    fit = fitter(x, cars["mpg"])
    wanted = r.predict(fit, x.head(1))
    pd.testing.assert_frame_equal(r.predict(fit, x.iloc[0, ::-1]), wanted, check_names=False)
    assert_allclose(r.predict(fit, x.to_numpy()[0]), wanted)
    with pytest.raises(r.DataError, match="no column"):
        r.predict(fit, x["wt"].head(3))
