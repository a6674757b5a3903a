"""Each λ meets the optimality conditions, whatever the columns."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit

from rlinreg import DataError, coef, deviance, glmnet
from rlinreg.models.glmnet.solver import elastic_net

INVERSES = {"gaussian": lambda eta: eta, "binomial": expit, "poisson": np.exp}


def problem(seed, family, rows, width):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, width)) + rng.choice([0, 0.5, 10]) * rng.normal(size=(rows, 1))
    eta = (x[:, 0] - x[:, -1] / 2) / x[:, 0].std()
    y = {
        "gaussian": 50 + eta + rng.normal(size=rows),
        "binomial": np.append([0, 1], rng.binomial(1, expit(eta[2:]))),
        "poisson": np.append([0, 2], rng.poisson(np.exp(eta[2:]))),
    }[family]
    return rng, x * rng.choice([0.1, 1, 30], width) + rng.choice([0, 5]), y


def worst_violation(fit, x, y, family, weights, offset, alpha, factors, standardize, intercept):
    """Of the conditions on the gradient, for unit columns and as a share of y's scale."""
    shares, used = weights / weights.sum(), np.ptp(x[weights > 0], axis=0) > 0
    used &= np.isfinite(factors)
    path = np.asarray(coef(fit)).reshape(x.shape[1] + 1, -1)
    assert not path[1:][~used].any()
    assert intercept or not path[0].any()
    factors = np.where(np.isfinite(factors), factors, 1)
    factors, x, slopes = (factors / factors.mean())[used, None], x[:, used], path[1:][used]
    eta = path[0] + x @ slopes + offset[:, None]
    residuals = shares[:, None] * (y[:, None] - INVERSES[family](eta * (weights > 0)[:, None]))
    spread = np.sqrt(shares @ (x - shares @ x) ** 2)[:, None]
    unit, scale = spread if standardize else 1, 1.0
    if family == "gaussian":
        scale = np.sqrt(shares @ (y - offset - intercept * shares @ (y - offset)) ** 2)
    x = x - intercept * shares @ x
    gradient = x.T @ residuals - fit.lambda_ * (1 - alpha) * factors * unit**2 * slopes / scale
    bound = fit.lambda_ * alpha * factors * unit
    off = np.where(slopes, np.abs(gradient - bound * np.sign(slopes)), np.abs(gradient) - bound)
    off = np.vstack([off / np.sqrt(shares @ x**2)[:, None], intercept * np.abs(residuals.sum(0))])
    # A default ridge path begins, as R's does, with the fit at an endless λ.
    first = int(alpha == 0 and fit.call.options["lambda_"] is None)
    return off[:, first:].max(initial=0) / (scale if family == "gaussian" else 1 + shares @ y)


@pytest.mark.filterwarnings("ignore:Predictors that are not penalised")
@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    family=st.sampled_from(list(INVERSES)),
    shape=st.sampled_from([(40, 1), (50, 8), (12, 11), (12, 12), (10, 45), (30, 90), (900, 40)]),
    alpha=st.sampled_from([1, 1, 0, 0.02, 0.5, 0.999]),
    awkward=st.sets(st.sampled_from(["constant", "twin", "sum", "weights", "offset", "factors"])),
    grid=st.sampled_from([None, None, [0.01], [100, 0.3, 0.3, 1e-3], [1, 0]]),
    standardize=st.booleans(),
    intercept=st.booleans(),
)
def test_every_lambda_is_optimal(seed, family, shape, alpha, awkward, grid, standardize, intercept):
    rng, x, y = problem(seed, family, *shape)
    extra = {"constant": 0 * y + 0.1, "twin": x[:, 0], "sum": x[:, 0] - 2 * x[:, -1]}
    x = np.column_stack([x, *(column for name, column in extra.items() if name in awkward)])
    weights, offset, factors = np.ones(len(y)), np.zeros(len(y)), np.ones(x.shape[1])
    if "weights" in awkward:
        weights[2:] = rng.choice([0, 0.2, 1, 7], len(y) - 2)
    if "offset" in awkward:
        offset = rng.normal(size=len(y))
    if "factors" in awkward:
        factors[1:] = rng.choice([np.inf, 0.5, 1, 3], len(factors) - 1)
        factors[1:][-2:] = 0
    chosen = {"alpha": alpha, "standardize": standardize, "intercept": intercept}
    fit = glmnet(
        x, y, family, weights, offset, nlambda=12, lambda_=grid, penalty_factor=factors, **chosen
    )
    worst = worst_violation(fit, x, y, family, weights, offset, factors=factors, **chosen)
    assert worst < (1e-9 if family == "gaussian" else 1e-6)


@pytest.mark.parametrize("family", INVERSES)
@pytest.mark.parametrize(
    ("shape", "alpha"), [((170, 160), 0), ((220, 200), 0.001), ((60, 300), 0.004)]
)
def test_conjugate_gradients_are_optimal(family, shape, alpha, monkeypatch):
    solved, conjugate_minima = [], elastic_net.conjugate_minima

    def counted(*arguments):
        solved.append(conjugate_minima(*arguments))
        return solved[-1]

    monkeypatch.setattr(elastic_net, "conjugate_minima", counted)
    rng, x, y = problem(3, family, *shape)
    x[:, 1], x[:, 2], x[0, 3] = x[:, 0], 1, 1e4
    weights, offset = rng.choice([0, 0.2, 1, 7], len(y)), rng.normal(size=len(y))
    factors = np.append(rng.choice([0.5, 1, 3], shape[1] - 1), 0)
    fit = glmnet(x, y, family, weights, offset, alpha=alpha, nlambda=40, penalty_factor=factors)
    worst = worst_violation(fit, x, y, family, weights, offset, alpha, factors, True, True)
    assert worst < (1e-9 if family == "gaussian" else 1e-6)
    assert sum(map(len, solved)) >= 5


@pytest.mark.parametrize(("shape", "alpha"), [((200, 15), 1), ((200, 15), 0.4), ((30, 80), 1)])
def test_it_agrees_with_scikit_learn(shape, alpha):
    linear_model = pytest.importorskip("sklearn.linear_model")
    _, x, y = problem(1, "gaussian", *shape)
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), (y - y.mean()) / y.std()
    fit = glmnet(x, y, alpha=alpha, nlambda=20, lambda_min_ratio=0.02)
    options = {"l1_ratio": alpha, "alphas": fit.lambda_, "tol": 1e-13, "max_iter": 10**6}
    assert_allclose(fit.beta, linear_model.enet_path(x, y, **options)[1], atol=1e-7)


def test_the_first_of_equal_columns_takes_the_lasso_and_ridge_shares_it():
    _, x, y = problem(2, "gaussian", 60, 3)
    twins = np.column_stack([x, x[:, 0]])
    assert_allclose(glmnet(twins, y).beta, [*glmnet(x, y).beta.to_numpy(), 0 * glmnet(x, y).df])
    shared = glmnet(twins, y, alpha=0.5).beta
    assert_allclose(shared.iloc[0], shared.iloc[3], atol=1e-9)


@pytest.mark.parametrize("family", INVERSES)
def test_a_constant_response_is_refused(family):
    with pytest.raises(DataError, match="response is constant"):
        glmnet(np.eye(5), np.ones(5), family)


def with_outlier(family, value, outcome):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 2))
    mean = INVERSES[family](x @ [1, 0.5] - 0.5)
    y = rng.binomial(1, mean) if family == "binomial" else rng.poisson(mean)
    x[0, 0], y[0] = value, outcome
    return x, y


@pytest.mark.parametrize("value", [-99, -1e6, -1e8, -1e10])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_an_outlier_that_is_fitted_exactly_changes_nothing(family, value):
    x, y = with_outlier(family, value, 0)
    grid = np.array([0.05, 0.01, 0.001, 0])
    fit = glmnet(x, y, family, lambda_=grid, standardize=False)
    others = glmnet(x[1:], y[1:], family, lambda_=grid * 300 / 299, standardize=False)
    assert_allclose(coef(fit), coef(others), atol=1e-5)


@pytest.mark.parametrize("value", [20, 99, 9999])
def test_a_misfitted_outlier_counts_in_full(value):
    x, y = with_outlier("binomial", value, 0)
    fit, design = glmnet(x, y, "binomial", lambda_=0), np.column_stack([y**0, x])

    def loss(beta):
        return 2 * np.logaddexp(0, (1 - 2 * y) * (design @ beta)).sum()

    best = minimize(loss, np.zeros(3), method="Nelder-Mead", tol=1e-10)
    assert_allclose(coef(fit), best.x, atol=1e-5)
    assert_allclose(deviance(fit), best.fun)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_the_units_of_y_and_of_the_weights_do_not_matter(family, unit):
    _, x, y = problem(3, family, 80, 4)
    fit, scaled = glmnet(x, y, family), glmnet(x, y * unit, family, np.full(80, unit))
    assert_allclose(scaled.lambda_ / unit, fit.lambda_)
    assert_allclose(scaled.beta / (unit if family == "gaussian" else 1), fit.beta, atol=1e-7)


@pytest.mark.parametrize("log_exposure", [0, 15, 30])
def test_a_start_far_above_the_counts_does_not_loosen_the_tolerance(log_exposure):
    groups = np.eye(3)[np.arange(30) % 3]
    y, offset = np.arange(30.0), np.full(30, log_exposure)
    fit = glmnet(groups, y, "poisson", offset=offset, lambda_=0, intercept=False)
    assert_allclose(coef(fit)[1:] + log_exposure, np.log(y @ groups / 10))
