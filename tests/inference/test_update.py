import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rlinreg import formula, linreg, lm, nobs, step, update


@pytest.mark.parametrize(
    ("old", "change", "as_r_writes_it"),
    [
        ("y ~ x:z + b * z + x * a", ". ~ . + k", "y ~ b + z + x + a + k + x:z + z:b + x:a"),
        ("y ~ x:z + z + x", ". ~ k + .", "y ~ k + z + x + x:z"),
        ("y ~ x + offset(z) - 1", "log(.) ~ . + k", "log(y) ~ x + k + offset(z) - 1"),
        ("y ~ x + z", "~ .^2", "y ~ x + z + x:z"),
    ],
)
def test_the_new_formula_is_spelled_as_in_r(mixed, old, change, as_r_writes_it):
    assert formula(update(lm(old, mixed), change)) == as_r_writes_it


def test_arguments_can_be_changed_and_removed(fit, mtcars):
    assert nobs(update(fit, data=mtcars.head(20), subset="cyl > 4")) == 14
    assert nobs(update(update(fit, subset="cyl > 4"), subset=None)) == 32
    ridge = update(fit, ridge=2, standardize=True)
    assert_allclose(ridge.rss, linreg("mpg ~ wt + hp", mtcars, 2, standardize=True).rss)
    assert_allclose(update(ridge, ridge=None).coefficients, fit.coefficients)


def test_contrasts_wait_for_a_factor_that_was_dropped(mixed):
    fit = lm("y ~ x + b", mixed, contrasts={"b": "contr.sum"})
    for smaller in (update(fit, ". ~ . - b"), step(fit, k=10, trace=0)):
        assert formula(smaller) == "y ~ x"
        assert_allclose(update(smaller, ". ~ . + b").coefficients, fit.coefficients)


def test_only_newly_written_names_take_the_callers_current_values(mtcars):
    extra = mtcars.hp.to_numpy()
    fit = lm("mpg ~ extra", mtcars)
    extra = extra * 10
    assert update(fit, ". ~ .").coefficients["extra"] == pytest.approx(-0.06822828)
    assert update(fit, ". ~ extra").coefficients["extra"] == pytest.approx(-0.006822828)


def test_a_pickled_fit_can_be_updated(fit, mtcars):
    restored = pickle.loads(pickle.dumps(fit))
    assert np.isclose(update(restored, ". ~ . - hp").rss, 278.3219)
    assert np.isclose(update(restored, ". ~ . + qsec", data=mtcars).rss, 186.0593)
