"""Several responses: as in R, and as each response is by itself on the same rows."""

import json
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import rlinreg as r

ANSWERS = json.loads(Path(__file__).with_name("multivariate.json").read_text(encoding="utf-8"))
cars = r.data("mtcars").assign(twice=lambda table: 2 * table.wt)


def lines(text):
    return [line.rstrip() for line in str(text).strip().splitlines()]


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: answer["formula"])
def test_as_in_r(answer):
    fit = r.lm(answer["formula"], cars)
    assert lines(fit) == lines(answer["print"])
    assert lines(fit.summary()) == lines(answer["summary"])
    assert r.vcov(fit).index.tolist() == r.confint(fit).index.tolist() == answer["names"]
    for name in ("vcov", "confint", "sigma"):
        assert_allclose(getattr(r, name)(fit), np.array(answer[name], dtype=float), 1e-9)


def table(rows, seed=0):
    random = np.random.default_rng(seed)
    made = pd.DataFrame(random.normal(size=(rows, 4)), columns=["x", "z", "a", "b"])
    return made.assign(
        g=np.resize(list("pqrstuvwy"), rows),
        w=random.integers(0, 4, rows) + (made.index == 0),
        a=(1e9 + made.a + made.x).mask(made.index == 2),
        b=(1e-9 * (made.a + made.b)).mask(made.index == 3),
        c=3 * made.x + made.z + 1e-7 * made.b,
    )


def check(made, source, right):
    options = {"weights": "w", "offset": "z * 1e-9"}
    fit = r.lm(f"cbind(a, b, c) ~ {right}", source, **options)
    residuals = r.resid(fit, "pearson")
    residuals = residuals.compute() if hasattr(residuals, "compute") else residuals
    for name in "abc":
        alone = r.lm(f"{name} ~ {right}", made.dropna(), **options)
        size = np.abs(made[name]).max()
        assert_allclose(fit.coefficients[name], alone.coefficients, 1e-6, 1e-13 * size)
        assert_allclose(r.sigma(fit)[name], r.sigma(alone), 1e-6)
        assert_allclose(residuals[name], r.resid(alone, "pearson"), 1e-6, 1e-12 * size)
    if fit.df_residual:
        expected = (residuals.T @ residuals / fit.df_residual).loc["a", "b"]
        covariance = r.vcov(fit, complete=False)
        ratio = covariance.loc["a:x", "b:x"] / covariance.loc["a:x", "a:x"]
        assert_allclose(ratio, expected / r.sigma(fit)["a"] ** 2, 1e-3, 1e-14)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(6, 30), st.sampled_from(["x + z + g", "x + I(2 * x) + z", "0 + x"]))
def test_each_is_its_own_fit_on_the_complete_rows(rows, right):
    check(made := table(rows, rows), made, right)


@pytest.mark.parametrize("partitions", [0, 3])
def test_tall_and_on_dask(partitions):
    made = table(9000)
    check(made, dd.from_pandas(made, partitions) if partitions else made, "x * g + z + I(x + z)")


def test_own_function_on_dask():
    env = {"both": lambda x: np.column_stack([x, x * x])}
    fit = r.lm("both(z) ~ x", dd.from_pandas(table(20), 2), env=env)
    assert_allclose(fit.residuals.compute()["Y2"], r.lm("z^2 ~ x", table(20)).residuals)


def test_names():
    def names(left):
        return list(r.lm(f"{left} ~ wt", cars, env={"Y": cars[["mpg", "hp"]].to_numpy()}).coef)

    assert names("cbind(mpg, log(hp))") == ["mpg", "log(hp)"]
    assert names("Y") == ["Y1", "Y2"]
    assert names("log(cbind(mpg, hp))") in (["mpg", "hp"], ["Y1", "Y2"])
    with pytest.raises(r.FormulaError, match="Name each"):
        names("cbind(mpg, mpg)")


def test_update_goes_both_ways():
    one = r.lm("mpg ~ wt", cars)
    both = r.update(one, "cbind(mpg, hp) ~ .")
    assert_allclose(both.coef["mpg"], one.coef)
    assert_allclose(r.update(both, "mpg ~ .").coef, one.coef)
    assert r.update(both, ". ~ . + qsec").coef.shape == (3, 2)


def test_excluded_rows_are_padded():
    fit = r.lm("cbind(a, b) ~ x", table(10), na_action="exclude")
    assert fit.residuals.isna().sum().tolist() == [2, 2]


def test_a_row_that_an_aliased_fit_cannot_estimate():
    fit = r.lm("cbind(mpg, hp) ~ wt + twice", cars)
    with pytest.warns(r.RlinregWarning, match="cannot estimate 1 row"):
        found = fit.predict({"wt": [1, 1], "twice": [2, 3]})
    assert found.isna().sum(axis=1).tolist() == [0, 2]
    with pytest.raises(r.DataError, match="singular"):
        r.lm("cbind(mpg, hp) ~ wt + twice", cars, singular_ok=False)


@pytest.mark.parametrize(
    "ask",
    [
        r.anova,
        r.Anova,
        r.stargazer,
        r.aov,
        lambda fit: r.anova(r.lm("mpg ~ 1", cars), fit),
        lambda fit: r.waldtest(r.lm("mpg ~ 1", cars), fit),
        lambda fit: fit.predict(cars, interval="confidence"),
    ],
)
def test_what_needs_one_response_is_refused(ask):
    with pytest.raises(r.RlinregError):
        ask(r.lm("cbind(mpg, hp) ~ wt", cars))
