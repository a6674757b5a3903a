"""MASS's ridge, and what the toolbox does with a ridge fit."""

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


@pytest.mark.parametrize("penalize_intercept", [True, False])
def test_a_ridge_fit_uses_the_ridge_quantities(mtcars, penalize_intercept):
    fit = r.linreg("mpg ~ wt + hp", mtcars, 3, weights="cyl", penalize_intercept=penalize_intercept)
    root = np.sqrt(mtcars.cyl.to_numpy())
    x, y = r.model_matrix(fit).to_numpy() * root[:, None], mtcars.mpg.to_numpy() * root
    estimator = np.linalg.solve(x.T @ x + 3 * np.diag([penalize_intercept, 1, 1]), x.T)
    hat = x @ estimator
    rss, df = np.sum((y - hat @ y) ** 2), 32 - hat.trace()
    covariance = rss / df * estimator @ estimator.T
    assert_allclose(r.vcov(fit), covariance)
    assert_allclose(r.hatvalues(fit), hat.diagonal())
    assert_allclose(r.augment(fit)[".hat"], hat.diagonal())
    assert_allclose(r.tidy(fit).set_index("term").T, [estimator @ y, covariance.diagonal() ** 0.5])
    wanted = [3, (rss / df) ** 0.5, hat.trace(), 32 * rss / df**2, rss, df, 32]
    assert_allclose(r.glance(fit).iloc[0], wanted)
    assert_allclose(r.plot(fit, which=5).collections[0].get_offsets()[:, 0], hat.diagonal())


@pytest.mark.parametrize(
    "function",
    [
        *(r.anova, r.confint, r.logLik, r.AIC, r.BIC, r.extractAIC, r.vcovHC, r.coeftest, r.bptest),
        *(r.rstandard, r.rstudent, r.cooks_distance, r.dffits, r.dfbeta, r.dfbetas, r.covratio),
        *(r.vif, r.boxcox, r.drop1, r.step, r.add1, r.linearHypothesis),
    ],
)
def test_the_rest_refuse_a_ridge_fit(fit, function):
    arguments = ["wt"] if function in (r.add1, r.linearHypothesis) else []
    with pytest.raises(r.RlinregError, match=rf"{function.__name__}\(\) has no valid meaning for"):
        function(r.update(fit, ridge=1), *arguments)
