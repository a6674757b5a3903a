"""Many λ solved at once agree with the same λ solved one at a time."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

from rlinreg import coef, cv_glmnet
from rlinreg.models.glmnet.solver import elastic_net
from rlinreg.models.glmnet.solver.batches import are_independent, pivoted_minima
from rlinreg.models.glmnet.solver.hessians import updated


def problem(family, rows, width, awkward):
    rng = np.random.default_rng(rows + width)
    x = rng.normal(size=(rows, width)) + rng.normal(size=(rows, 1))
    eta = (x[:, 0] - x[:, 1] + x[:, 2] / 2) / 2
    y = {
        "gaussian": eta + rng.normal(size=rows),
        "binomial": rng.binomial(1, expit(eta)),
        "poisson": rng.poisson(np.exp(eta)),
    }[family]
    options = {"family": family, "foldid": np.arange(rows) % 3, "nlambda": 30, "keep": True}
    if awkward:
        x[:, 3] = 7
        x[:, 4] = np.isin(np.arange(rows), [0, 3, 6, 9])  # Constant without the first fold.
        x[1, 5] = 30
        options["weights"] = rng.choice([0, 0.2, 1, 7], rows)
        options["offset"] = rng.normal(size=rows) / 2
        options["intercept"] = family != "poisson"
    return x, y, options


@pytest.mark.parametrize("awkward", [False, True])
@pytest.mark.parametrize("alpha", [1, 0.3, 0])
@pytest.mark.parametrize(
    ("family", "rows", "width"),
    [
        ("gaussian", 200, 20),
        ("binomial", 300, 8),
        ("poisson", 300, 8),
        ("binomial", 8000, 30),
        ("poisson", 8000, 30),
    ],
)
def test_batches_agree_with_single_lambdas(family, rows, width, alpha, awkward, monkeypatch):
    x, y, options = problem(family, rows, width, awkward)
    singles, solve = [], elastic_net._Sequence._solve
    monkeypatch.setattr(
        elastic_net._Sequence, "_solve", lambda *given: singles.append(solve(*given))
    )
    batched, few = cv_glmnet(x, y, alpha=alpha, **options), len(singles)
    monkeypatch.setattr(elastic_net, "_FEWEST_IN_A_BATCH", np.inf)
    plain = cv_glmnet(x, y, alpha=alpha, **options)
    assert awkward or few < len(singles) / 5
    # Newton's last step is below 1e-6, and least squares has only rounding.
    close = 1e-10 if family == "gaussian" else 1e-5
    assert_allclose(coef(batched.glmnet_fit), coef(plain.glmnet_fit), atol=close)
    assert_allclose(batched.fit_preval, plain.fit_preval, rtol=close, atol=10 * close)
    assert_allclose(batched.glmnet_fit.dev_ratio, plain.glmnet_fit.dev_ratio, atol=close / 100)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    family=st.sampled_from(["binomial", "poisson"]),
    error=st.sampled_from([0.1, 3, 1e3]),
)
def test_where_the_folds_start_changes_nothing(seed, family, error):
    x, y, options = problem(family, 300, 8, awkward=True)
    expected, rng = cv_glmnet(x, y, **options).fit_preval, np.random.default_rng(seed)
    standardised, spoiled = elastic_net._Scaling.standardised, []

    def spoil(*given):
        spoiled.append(standardised(*given))
        return rng.normal(spoiled[-1], error)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(elastic_net._Scaling, "standardised", spoil)
        assert_allclose(cv_glmnet(x, y, **options).fit_preval, expected, rtol=1e-5, atol=1e-5)
    assert len(spoiled) == 3


@settings(max_examples=50, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), width=st.integers(1, 12), alpha=st.sampled_from([1, 0.5]))
def test_pivoting_returns_only_minima_from_any_guess(seed, width, alpha):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(20, width)) + rng.choice([0, 5]) * rng.normal(size=(20, 1))
    hessians, at_zero = np.tile(x.T @ x, (8, 1, 1)), np.tile(rng.normal(size=20) @ x, (8, 1))
    sizes = np.outer(np.geomspace(100, 0.01, 8), rng.choice([0, 1, 2], width))
    lasso, ridge = alpha * sizes, (1 - alpha) * sizes
    signs = rng.choice([-1.0, 0, 1], sizes.shape)
    betas, gradients = pivoted_minima(hessians, at_zero, signs, lasso, ridge, 1e-12)
    lasso, ridge = lasso[: len(betas)], ridge[: len(betas)]
    assert len(betas)
    assert_allclose(gradients, at_zero[0] - betas @ hessians[0], atol=1e-9)
    pull = np.where(betas, lasso * np.sign(betas), gradients.clip(-lasso, lasso))
    assert_allclose(gradients - ridge * betas, pull, atol=1e-9)


def test_twins_are_dependent_but_a_column_of_zeros_is_not():
    x = np.random.default_rng(0).normal(size=(9, 3))
    twins, zeros = np.column_stack([x, x[:, 0]]), np.column_stack([x, np.zeros(9)])
    assert not are_independent(twins.T @ twins)
    assert are_independent(zeros.T @ zeros)


def test_bfgs_learns_only_credible_changes():
    steps = np.array([[1.0, 2], [1, 2], [0, 0]])
    changes = np.array([[2.0, 3], [-1, 0], [1, 1]])
    hessians = updated(np.tile(np.eye(2), (3, 1, 1)), steps, changes)
    assert_allclose(hessians[0] @ steps[0], changes[0])
    assert_allclose(hessians[1:], [np.eye(2)] * 2)
