"""The printed call has only arguments of its function, and all that change the fit."""

import numpy as np
import pytest

import rlinreg as r

d = r.data("mtcars")


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (
            lambda: r.lm("mpg ~ factor(am)", d, contrasts={"factor(am)": "contr.sum"}, tol=1e-9),
            'lm(formula = mpg ~ factor(am), data = d, contrasts = list(factor(am) = "contr.sum"), '
            "tol = 1e-09)",
        ),
        (
            lambda: r.lm("mpg ~ wt", d, weights=d.hp, na_action="exclude"),
            "lm(formula = mpg ~ wt, data = d, weights = weights, na.action = na.exclude)",
        ),
        (
            lambda: r.update(r.lm("mpg ~ wt", d, offset="hp"), ridge=2, standardize=True),
            'linreg(formula = mpg ~ wt, data = d, ridge = 2, missing_action = "omit", '
            "standardize = TRUE, offset = hp)",
        ),
        (
            lambda: r.linreg(d.mpg, d[["wt"]], intercept=False),
            "linreg(y = y, X = X, intercept = FALSE)",
        ),
        (
            lambda: r.gradient_descent("mpg ~ wt", d, epochs=3),
            "gradient_descent(formula = mpg ~ wt, data = d, epochs = 3)",
        ),
        (
            lambda: r.lm_ridge("mpg ~ wt", d, np.arange(2)),
            "lm_ridge(formula = mpg ~ wt, data = d, lambda = c(0, 1))",
        ),
    ],
)
def test_the_text(make, text):
    assert str(make().call) == text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: r.predict(fit, d, X=[[1, 2]], beta=[0, 1]), "keyword argument 'X'"),
        (lambda fit: r.predict([[1, 2]], [0, 1], beta=[1, 1]), "given twice"),
        (lambda fit: r.coeftest(fit, vcov=r.vcovHC, vcov_=r.vcov), "Pass only one"),
        (lambda fit: r.linearHypothesis(fit, "wt = 1", rhs=2), "given twice"),
        (lambda fit: r.update(fit, na_action="fail", missing_action="omit"), "Pass only one"),
        (lambda fit: r.augment(fit, data=d, newdata=d), "not both"),
        (lambda fit: r.selectlambda("mpg ~ wt", d, 50, lambdas=[1, 2]), "another grid"),
    ],
)
def test_arguments_that_contradict_each_other_are_refused(fit, call, message):
    with pytest.raises(r.RlinregError, match=message):
        call(fit)
