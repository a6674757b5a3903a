import warnings

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import rlinreg as r


def quietly(*arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", r.RlinregWarning)
        return r.glm(*arguments, **options)


def infinite_by_definition(x, sides):
    """The columns in which some direction that moves rows only towards their sides is not 0."""
    x = x / np.abs(x).max()
    rows = {"A_ub": -sides[:, None] * x, "b_ub": np.zeros(len(x))}
    rows |= {"A_eq": x[sides == 0], "b_eq": np.zeros((sides == 0).sum())}
    return [
        any(linprog(sign * unit, bounds=(-1, 1), **rows).fun < -1e-6 for sign in (1, -1))
        for unit in np.eye(x.shape[1])
    ]


def check_random_table(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(6, 40)
    table = pd.DataFrame({"x": rng.integers(-2, 3, n), "z": rng.normal(size=n).round(1)})
    table["g"] = np.resize(list("abc"), n)
    eta = table.x * rng.choice([0, 1, 4]) + np.resize(2 * rng.normal(size=3), n)
    link = rng.choice(["logit", "logit", "probit", "cloglog", "cauchit", "log"])
    if link == "log":
        table["y"], family = rng.poisson(np.exp(eta / 3 - 1.5)), r.poisson
        sides = -1.0 * (table.y == 0)
    else:
        trials = rng.choice([1, 1, 2])
        table["y"] = rng.binomial(trials, 1 / (1 + np.exp(-eta))) / trials
        family, sides = r.quasibinomial(link), 1.0 * (table.y == 1) - (table.y == 0)
    formula = "y ~ " + rng.choice(["x", "x + z", "g + x", "g * x", "0 + g + z", "g + x + I(2*x)"])
    stopping = [{}, {}, {"maxit": 2}, {"maxit": 100, "epsilon": 1e-15}][rng.integers(4)]
    fit = quietly(formula, family, table, **stopping)
    kept = r.lm(formula, table).coef.dropna().index
    wanted = infinite_by_definition(r.model_matrix(fit)[kept].to_numpy(), sides.to_numpy())
    assert fit.infinite == tuple(kept[wanted])
    return bool(fit.infinite)


@given(st.integers(0, 10**6))
@settings(max_examples=25, derandomize=True, deadline=None)
def test_separation_is_found_exactly_when_it_is_there(seed):
    check_random_table(seed)


def test_complete_separation_warns_and_ends_the_summary():
    table = {"x": [1, 2, 3, 4, 5, 6], "y": [0, 0, 0, 1, 1, 1]}
    with pytest.warns(r.RlinregWarning) as caught:
        fit = r.glm("y ~ x", r.binomial, table)
    assert "complete separation" in str(caught[0].message)
    assert fit.coef.x == pytest.approx(47.23, abs=0.01)  # R's.
    note = " ".join(str(r.summary(fit)).split("Note:")[1].split())
    assert "are infinite: '(Intercept)', 'x'." in note
    lower, upper = r.confint(fit).loc["x"]
    assert upper == np.inf
    at_bound = r.glm("y ~ 1", r.binomial, table, offset=lower * np.array(table["x"]))
    assert at_bound.deviance == pytest.approx(3.841459, abs=1e-5)


def test_a_saturated_poisson_fit_has_nothing_amiss_unless_a_cell_is_empty():
    table = pd.DataFrame({"a": list("aabb"), "b": list("cdcd"), "n": [3, 5, 9, 1]})
    assert not r.glm("n ~ a * b", r.poisson, table).notes
    with pytest.warns(r.RlinregWarning, match=r"exactly 0 to 1 row.*'ab:bd' \(from 'a:b'\)"):
        r.glm("n ~ a * b", r.poisson, table.assign(n=[3, 5, 9, 0]))


@pytest.mark.parametrize("partitions", [0, 3])
def test_tall_data_is_judged_by_its_few_telling_rows(partitions):
    rng, n = np.random.default_rng(0), 30_000
    table = pd.DataFrame({"x": rng.normal(size=n), "z": 1e6 + rng.normal(size=n)})
    table["g"] = pd.Categorical(np.r_[[12] * 3, rng.integers(0, 12, n - 3)])

    def infinite(formula, y):
        data = table.assign(y=y)
        data = dd.from_pandas(data, partitions) if partitions else data
        return quietly(formula, r.binomial, data, maxit=12).infinite

    steep = rng.logistic(size=n) < 40 * table.x
    assert infinite("y ~ x + z", steep) == ()
    assert infinite("y ~ x + z", table.x > 0) == ("(Intercept)", "x", "z")
    assert infinite("y ~ x", (table.x > 0) ^ (table.index == 7)) == ()
    assert infinite("y ~ z + g", steep | (table.g == 12)) == ("g12",)


@pytest.mark.parametrize("seed", range(3))
def test_complete_separation_among_many_predictors(seed):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(20_000, 8))).add_prefix("x")
    fit = quietly("y ~ .", r.binomial, table.assign(y=table.x0 + table.x1 > 0), maxit=10)
    assert len(fit.infinite) == 9 and "complete separation" in fit.notes[0]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_neither_units_nor_origins_hide_separation(unit):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(1e5 + rng.normal(size=(300, 3)), columns=list("abc"))
    table["x"] = unit * rng.integers(-2, 3, 300)
    table["y"] = np.where(table.x == 0, rng.random(300) < 0.5, table.x > 0)
    assert quietly("y ~ .", r.binomial, table).infinite == ("x",)


def test_an_outlier_is_no_separation():
    table = {"x": [1, 2, 3, 4, 5, 6, 1e9], "y": [0, 1, 0, 1, 0, 1, 1]}
    assert not quietly("y ~ x", r.binomial, table).infinite


OTHERS = [0.1, 0.2, 0.3, 0.2, 0.4, 0.5, 0.3, 0.4]


@pytest.mark.parametrize("family", [r.gaussian("log"), r.quasi("logit"), r.quasi("probit")])
@pytest.mark.parametrize("level", ["a", "z"], ids=["baseline", "other"])
@pytest.mark.parametrize(
    ("cell", "is_reached"),
    [
        ([0, 0, 0, 0], False),
        ([-0.1, 0, -0.2, 0], False),
        ([-0.1, 0.05, -0.2, 0.02], False),
        ([-0.1, 0.1, -0.2, 0.2], False),
        ([-0.1, 0.05, 0.2, 0.02], True),
    ],
)
def test_a_mean_that_the_link_cannot_reach(family, level, cell, is_reached):
    table = pd.DataFrame({"y": cell + OTHERS, "g": [level] * 4 + [*"bbbbcccc"]})
    fit = quietly("y ~ g", family, table)
    wanted = ("gz",) if level == "z" else ("(Intercept)", "gb", "gc")
    assert fit.infinite == (() if is_reached else wanted)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", r.RlinregWarning)
        assert fit.deviance == pytest.approx(((table.y - r.fitted(fit)) ** 2).sum())


def test_zeros_under_the_inverse_link():
    table = {"y": [0] * 4 + OTHERS, "g": [*"zzzzbbbbcccc"]}
    assert quietly("y ~ g", r.gaussian("inverse"), table).infinite == ("gz",)


def test_a_decay_into_noise_has_finite_estimates():
    x = np.arange(200.0)
    y = 5 * np.exp(-x / 3) + np.random.default_rng(0).normal(0, 0.01, 200)
    fit = r.glm("y ~ x", r.gaussian("log"), {"x": x, "y": y}, start=[1.5, -0.3])
    assert fit.coefficients["x"] == pytest.approx(-1 / 3, rel=0.02)
    assert not fit.notes
