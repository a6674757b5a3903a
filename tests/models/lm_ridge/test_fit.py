import numpy as np
import pytest
from numpy.testing import assert_allclose

import rlinreg as r


def test_mass_figures_for_mtcars(mtcars):
    fit = r.lm_ridge("mpg ~ .", mtcars, lambda_=5)
    assert_allclose(r.coef(fit)[["(Intercept)", "wt"]], [20.72198423, -1.621993251], rtol=1e-9)
    assert_allclose(fit.GCV, 0.2305504558, rtol=1e-9)
    assert_allclose([*fit.xm, fit.ym], np.roll(mtcars.mean(), -1))
    assert r.select(r.lm_ridge("mpg ~ .", mtcars, np.arange(201) / 10)).GCV == 14.9


def test_lm_ridge_with_more_columns_than_rows(mtcars):
    few = mtcars.head(6)
    x = few.drop(columns="mpg")
    x = ((x - x.mean()) / x.std(ddof=0)).to_numpy()
    fit = r.lm_ridge("mpg ~ .", few, 2)
    assert_allclose(fit.coef, np.linalg.solve(x.T @ x + 2 * np.eye(10), x.T @ few.mpg))
    assert np.isnan([fit.kHKB, fit.kLW]).all()


def test_each_lambda_predicts_as_linreg_does(mtcars):
    path = r.lm_ridge("mpg ~ wt + factor(cyl) + offset(qsec)", mtcars, [1, 5])
    one = r.linreg(r.formula(path), mtcars, 5, standardize=True, penalize_intercept=False)
    assert_allclose(r.predict(path, mtcars.head())[5], r.predict(one, mtcars.head()))
    assert_allclose(r.resid(path)[5], r.resid(one))
    assert_allclose(r.fitted(r.update(path, lambda_=5)), r.fitted(one))


def test_a_mask_is_no_lambda(mtcars):
    mask = mtcars["am"] == 1
    for given in (mask, mask.to_numpy(), mask.tolist(), mask.astype("boolean"), True):
        with pytest.raises(r.RlinregError, match="not True and False"):
            r.lm_ridge("mpg ~ wt", mtcars, given)


@pytest.mark.parametrize("is_aliased", [False, True])
def test_a_note_says_where_r_fits_rounding_error(mtcars, capsys, is_aliased):
    formula = "mpg ~ wt + hp + qsec" + " + I(2 * wt)" * is_aliased
    r.select(fit := r.lm_ridge(formula, mtcars, [0, 1]))
    assert ("Note:" in capsys.readouterr().out) == ("Note:" in repr(fit)) == is_aliased
    assert "Note:" not in repr(r.lm_ridge(formula, mtcars, 1))
