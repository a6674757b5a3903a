"""No fit changes when one of its inputs is edited afterwards."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rlinreg as r

N = 12
VECTORS = {
    "list": list,
    "array": np.array,
    "masked": np.ma.array,
    "Series": pd.Series,
    "nullable": lambda x: pd.Series(x, dtype="Float64"),
    "extension": lambda x: pd.array(x, dtype="Float64"),
    "Polars": pl.Series,
}
MATRICES = {
    "lists": np.ndarray.tolist,
    "arrays": list,
    "array": np.array,
    "DataFrame": pd.DataFrame,
    "Polars": lambda x: pl.DataFrame(x.tolist(), orient="row"),
}


def numbers(seed, *shape):
    return np.random.default_rng(seed).uniform(1, 2, shape or N)


def edit(thing):
    if isinstance(thing, pd.DataFrame | pd.Series):
        thing.iloc[1] = 50.0
    elif isinstance(thing, pl.DataFrame):
        thing[1, 1] = 50.0
    elif np.ndim(thing[1]):
        thing[1][1] = 50.0
    else:
        thing[1] = 50.0


def results(fit):
    found = [r.fitted(fit), r.resid(fit), r.model_matrix(fit), r.coef(r.update(fit))]
    return np.concatenate([np.array(each).ravel() for each in found])


def assert_unchanged(make_fit, inputs):
    wanted, fit = results(make_fit()), make_fit()
    for thing in inputs:
        edit(thing)
    np.testing.assert_array_equal(results(fit), wanted)


@pytest.mark.parametrize("kind", VECTORS)
@pytest.mark.parametrize(
    "fit",
    [
        lambda y, x, w: r.linreg(y, x, intercept=False),
        lambda y, x, w: r.lm("y ~ x", {"y": y, "x": x}, weights=w, offset=w),
        lambda y, x, w: r.lm("y ~ x + offset(w)", env={"y": y, "x": x, "w": w}),
        lambda y, x, w: r.lm("d$y ~ d$x", env={"d": {"y": y, "x": x}}),
        lambda y, x, w: r.glm("y ~ x", r.Gamma, {"y": y, "x": x}, weights=w),
    ],
    ids=["matrix form", "dict", "env", "member", "glm"],
)
def test_vectors(kind, fit):
    inputs = [VECTORS[kind](numbers(seed).tolist()) for seed in range(3)]
    assert_unchanged(lambda: fit(*inputs), inputs)


@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize(
    "fit",
    [
        lambda x: r.linreg(numbers(1), x, intercept=False),
        lambda x: r.lm("y ~ X", env={"y": numbers(1), "X": x}),
        lambda x: r.lm("y ~ X", {"y": numbers(1), "X": x}),
    ],
    ids=["matrix form", "env", "dict"],
)
def test_matrices(kind, fit):
    x = MATRICES[kind](numbers(0, N, 2))
    assert_unchanged(lambda: fit(x), [x])


@pytest.mark.parametrize("kind", MATRICES)
def test_contrasts(kind):
    table, coding = {"y": numbers(0), "g": [*"abc"] * 4}, MATRICES[kind](numbers(1, 3, 2))
    assert_unchanged(lambda: r.lm("y ~ g", table, contrasts={"g": coding}), [coding])


@pytest.mark.parametrize("rows", [N, 6000])
@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_tables(make, rows):
    table = make({name: numbers(seed, rows).tolist() for seed, name in enumerate("yabcw")})
    assert_unchanged(lambda: r.lm("y ~ a + b + c", table, weights=table["w"]), [table])


def test_the_array_behind_a_polars_series():
    x = numbers(0)
    assert_unchanged(lambda: r.linreg(numbers(1), pl.Series(x), intercept=False), [x])


def test_a_function_that_reuses_its_result():
    table, buffer = {"y": numbers(0), "a": numbers(1), "b": numbers(2)}, np.empty(N)
    fit = r.lm("y ~ f(a) + f(b)", table, env={"f": lambda x: np.log(x, out=buffer)})
    np.testing.assert_allclose(fit.coef, r.lm("y ~ log(a) + log(b)", table).coef)
