"""What the toolbox does with a ridge fit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rlinreg as r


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


def test_a_ridge_summary_has_its_penalty_and_no_tests():
    table = {"y": [1, 3, 3, 2, 5, 6, None], "x": [1, 2, 4, 3, 5, 6, 7]}
    text = str(r.linreg("y ~ 0 + x", table, 9, "omit").summary())
    # The slope is 86 / (91 + 9), the effective degrees of freedom 91 / 100, and the RSS 3.3836.
    assert [line.rstrip() for line in text.split("\n")][-9:] == [
        "  Estimate Std. Error",
        "x  0.86000    0.07778",
        "",
        "Ridge penalty: lambda = 9 (no intercept, columns unscaled)",
        "Residual standard error: 0.8153 on 5.09 degrees of freedom",
        "  (1 observation deleted due to missingness)",
        "Effective degrees of freedom: 0.91,  RSS: 3.384,  GCV: 0.7836",
        "Ridge estimates are biased, so there are no t tests or p-values.",
        "",
    ]


def test_ridge_lists_its_residuals_only_when_they_are_few(mtcars):
    assert "Median" in str(r.linreg("mpg ~ .", mtcars.head(8), 1e-3).summary())
    assert "Mazda RX4" in str(r.linreg("mpg ~ .", mtcars.head(2), 1).summary())
