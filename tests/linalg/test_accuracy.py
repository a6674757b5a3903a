"""Every route against exact arithmetic, with plain Householder QR as the standard to meet."""

import exact
import numpy as np
import pandas as pd
import pytest
from scipy.linalg import solve_triangular

from rlinreg import RlinregWarning, linreg, lm, model_matrix
from rlinreg.linalg.gram import MOST_INFLATION

# Tall data goes by cross-products, and in pieces.
SHORT, TALL = 60, 6000
EPSILON = np.finfo(float).eps


def generate(rows, condition, scales, offset, noise, seed=0):
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.normal(size=(5, 5))).Q
    x = rng.normal(size=(rows, 5)) * np.geomspace(1, 1 / condition, 5) @ rotation
    y = 3 + x @ rng.uniform(1, 2, 5) + noise * rng.normal(size=rows)
    return np.column_stack([np.ones(rows), (x + offset) * scales]), y + offset


def householder(x, y):
    r = np.linalg.qr(np.column_stack([x, y]), mode="r")
    inverse = solve_triangular(r[:-1, :-1], np.eye(x.shape[1]))
    errors = np.linalg.norm(inverse, axis=1) * abs(r[-1, -1]) / np.sqrt(len(y) - x.shape[1])
    return solve_triangular(r[:-1, :-1], r[:-1, -1]), errors, r[-1, -1] ** 2


def householder_errors(x, y, truth):
    """The worst over several orders of the rows, since any one of them may round luckily."""
    orders = (np.random.default_rng(seed).permutation(len(y)) for seed in range(8))
    answers = (householder(x[order], y[order]) for order in orders)
    return np.max([list(map(exact.relative_error, answer, truth)) for answer in answers], axis=0)


def errors_of(fit, truth):
    table = fit.summary().coefficients
    got = table["Estimate"], table["Std. Error"], fit.rss
    return np.array(list(map(exact.relative_error, got, truth)))


@pytest.mark.filterwarnings("ignore:This is an essentially perfect fit")
@pytest.mark.parametrize("rows", [SHORT, TALL])
@pytest.mark.parametrize("noise", [1, 1e-3, 1e-10])
@pytest.mark.parametrize(
    ("condition", "scales", "offset"),
    [
        *((condition, 1, 0) for condition in (1, 10, 30, 1e3, 1e6)),
        (10, np.geomspace(1e-60, 1e60, 5), 0),
        (1, 1, 1e6),
        (1e3, np.geomspace(1e-3, 1e9, 5), 1e3),
    ],
)
def test_at_least_as_accurate_as_householder(rows, condition, scales, offset, noise):
    x, y = generate(rows, condition, scales, offset, noise)
    truth = exact.solve(x, y)
    # A sum over the rows is off by up to their root in roundings, which inflation then magnifies.
    floor = MOST_INFLATION * np.sqrt(rows) * EPSILON
    allowed = np.maximum(10 * householder_errors(x, y, truth), floor)
    assert (errors_of(linreg(y, x), truth) <= allowed).all()


@pytest.mark.parametrize("rows", [SHORT, TALL])
@pytest.mark.parametrize("weighted", [False, True])
def test_refinement_recovers_the_digits_of_an_ill_conditioned_fit(rows, weighted):
    x, y = generate(rows, 1e6, 1, 0, 1e-4)
    weights = np.random.default_rng(1).uniform(0.1, 9, rows) if weighted else None
    coefficients, _, rss = errors_of(linreg(y, x, weights=weights), exact.solve(x, y, weights))
    assert coefficients < 8 * EPSILON
    assert rss < 8 * np.sqrt(rows) * EPSILON


def test_a_polynomial_with_whole_coefficients_is_recovered_exactly():
    x = np.arange(21.0)
    fit = lm("y ~ poly(x, 5, raw = TRUE)", {"x": x, "y": sum(x**k for k in range(6))})
    assert fit.coefficients.tolist() == [1] * 6
    with pytest.warns(RlinregWarning, match="essentially perfect"):
        fit.summary()


@pytest.mark.parametrize("formula", ["y ~ x + g + h", "y ~ 0 + g + x", "y ~ x * g"])
def test_factors_summed_by_level_are_accurate_even_with_a_rare_baseline(formula):
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"x": rng.normal(50, 1, TALL), "w": rng.uniform(1, 2, TALL)})
    frame["g"] = [f"g{level}" for level in [0] * 4 + rng.integers(1, 9, TALL - 4).tolist()]
    frame["h"] = rng.choice(list("abcdefgh"), TALL)
    frame["y"] = frame.x + 5 * frame.g.str[1].astype(int) + rng.normal(size=TALL)
    fit = lm(formula, frame, weights="w")
    truth = exact.solve(model_matrix(fit).to_numpy(), frame.y, frame.w)
    assert errors_of(fit, truth).max() < 1e-11


@pytest.mark.parametrize("rows", [SHORT, TALL])
@pytest.mark.parametrize(("gap", "is_aliased"), [(0, True), (5e-8, True), (2e-7, False)])
def test_a_column_is_aliased_by_the_share_of_its_norm_that_is_left(rows, gap, is_aliased):
    rng = np.random.default_rng(3)
    a, b, c, across = np.linalg.qr(
        np.column_stack([np.ones(rows), rng.normal(size=(rows, 4))])
    ).Q.T[1:]
    near = (a + b) / np.sqrt(2) + gap * across
    fit = lm(
        "y ~ a + b + near + c", {"a": a, "b": b, "c": c, "near": near, "y": rng.normal(size=rows)}
    )
    assert fit.coefficients.isna().tolist() == [False, False, False, is_aliased, False]


@pytest.mark.parametrize("rows", [SHORT, TALL])
@pytest.mark.parametrize("ridge", [1e-6, 1, 1e4])
@pytest.mark.parametrize("penalize_intercept", [True, False])
@pytest.mark.parametrize("scales", [1, np.geomspace(1e-6, 1e9, 5), np.geomspace(1e9, 1e-6, 5)])
def test_ridge_is_accurate_whatever_the_scales(rows, ridge, penalize_intercept, scales):
    x, y = generate(rows, 30, scales, 2, 1)
    truth = exact.solve(x, y, penalties=[ridge * penalize_intercept] + [ridge] * 5)
    fit = linreg(y, x, ridge, penalize_intercept=penalize_intercept)
    assert exact.relative_error(fit.coefficients, truth.coefficients) < 1e-10
    assert fit.rss == pytest.approx(truth.rss, rel=1e-12)


@pytest.mark.parametrize("scales", [1, np.geomspace(1e-3, 1e6, 24)])
@pytest.mark.parametrize("offset", [0, 300])
@pytest.mark.parametrize("penalize_intercept", [True, False])
def test_ridge_is_accurate_with_more_columns_than_rows(scales, offset, penalize_intercept):
    rng = np.random.default_rng(4)
    x = np.column_stack([np.ones(8), (rng.normal(size=(8, 24)) + offset) * scales])
    y = rng.normal(size=8)
    truth = exact.solve(x, y, penalties=[0.5 * penalize_intercept] + [0.5] * 24)
    fit = linreg(y, x, 0.5, penalize_intercept=penalize_intercept)
    assert exact.relative_error(fit.coefficients, truth.coefficients) < 1e-9
