"""Means, contrasts and trends on the response's scale, against plain computation."""

import pickle

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special

import rlinreg as r

_random = np.random.default_rng(0)
ROWS = pd.DataFrame({"g": pd.Categorical([*"abc"] * 20), "x": _random.uniform(1, 2, 60)})
ROWS["y"] = _random.uniform(0.3, 0.5, 60) + 0.1 * ROWS.g.cat.codes
ROWS["h"] = _random.choice([*"uv"], 60)
ROWS["n"] = _random.poisson(4 * ROWS.x)
LEVELS = np.array([0.2, 0.5, 0.7])
# Each group's values are so close to its level that any mean of them is that level.
TIGHT = ROWS.assign(y=LEVELS[ROWS.g.cat.codes] + np.repeat([-1e-6, 1e-6], 30))
ENV = {"k": 3, "third": 1 / 3}
# Each takes positive numbers to positive numbers.
LINKS_OF_A_CHAIN = [
    *("I({})", "({}) + k", "2 + ({})", "({}) * 2", "k * ({})", "({})/4", "1/({})", "k/({})"),
    *("({})^2", "({})^third", "({})^-1.5", "sqrt({})", "log1p({})", "log(({}) + 1, k)"),
    *("exp(-atan({}))", "2 - tanh(({})/100)", "asinh({})", "log10(1 + ({}))"),
]


def back(response, rows=ROWS, env=ENV, **options):
    return r.emmeans(r.lm(f"{response} ~ g", rows, env=env), "g", type="response", **options)


def check_recovers_the_levels(means):
    table = r.summary(means)
    assert_allclose(table["response"], LEVELS, rtol=1e-8)
    assert_allclose(r.predict(means), LEVELS, rtol=1e-8)
    assert (table["lower.CL"] < LEVELS).all()
    assert (table["upper.CL"] > LEVELS).all()
    assert_allclose(table["upper.CL"] - table["lower.CL"], 2 * 2.0025 * table["SE"], rtol=1e-3)
    assert_allclose(r.summary(r.regrid(means))[["response", "SE"]], table[["response", "SE"]])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(LINKS_OF_A_CHAIN), max_size=3))
def test_any_chain_is_undone(chain):
    response = "y"
    for each in chain:
        response = each.format(response)
    check_recovers_the_levels(back(f"-log({response})", TIGHT))


@pytest.mark.parametrize(
    "response",
    [
        *("100 * log(y)", "log(y, base = 2)", "log(base = 5, y)", "log(1 - y)", "y/100", "2^y"),
        *("scale(log(y))", "scale(y, 1, k)", "scale(y, scale = FALSE)", "(y - mean(y))/sd(y)"),
        *("asin(sqrt(y))", "acos(y)", "atanh(y)", "sinh(y)", "acosh(y + 1)", "expm1(y)"),
        *("qlogis(y, 1, 2)", "logit(y, adjust = 0.025)", "logit(100 * y, percents = TRUE)"),
        *("log(y/(1 - y))", "log(y/(k - y))", "(y^third - 1)/third", "(y - 0.6)^3", "1/(y - 0.6)"),
        *("I((y - 1)^2)", "as.numeric(log(y))"),
    ],
)
def test_each_known_function_is_undone(response):
    check_recovers_the_levels(back(response, TIGHT))


@pytest.mark.parametrize("response", ["100 * log(y + k)", "scale(sqrt(y))", "log(y/mean(y))"])
def test_it_is_the_same_on_dask_pickled_and_loaded(response, tmp_path):
    wanted = r.summary(back(response))
    r.save(r.lm(f"{response} ~ g", ROWS, env=ENV), tmp_path / "fit.json")
    loaded = r.emmeans(r.load(tmp_path / "fit.json"), "g", type="response")
    for means in (back(response, dd.from_pandas(ROWS, 2)), pickle.loads(pickle.dumps(loaded))):
        pd.testing.assert_frame_equal(r.summary(means), wanted)


@pytest.mark.parametrize("link", ["log", "inverse", "sqrt"])
def test_a_transformation_under_a_link_is_undone_too(link):
    fit = r.glm("10 * sqrt(y + k) ~ g", r.Gamma(link), ROWS, env=ENV)
    wanted = np.sqrt(ROWS.y + 3).groupby(ROWS.g, observed=True).mean() ** 2 - 3
    assert_allclose(r.predict(r.emmeans(fit, "g"), type="response"), wanted, rtol=1e-5)


def test_a_proportion_a_rounded_count_and_a_combination_are_responses():
    def means(values):
        return values.groupby(ROWS.g, observed=True).mean()

    for fit, wanted in [
        (r.glm("n/20 ~ g", r.quasibinomial, ROWS), means(ROWS.n / 20)),
        (r.glm("round(x) ~ g", r.poisson, ROWS), means(ROWS.x.round())),
        (r.lm("(x + y)/2 ~ g", ROWS), means((ROWS.x + ROWS.y) / 2)),
        (r.lm("log(y/x * 10) ~ g", ROWS), np.exp(means(np.log(10 * ROWS.y / ROWS.x)))),
    ]:
        assert_allclose(r.predict(r.emmeans(fit, "g"), type="response"), wanted, rtol=1e-6)


@pytest.mark.parametrize(
    "response",
    [
        *("abs(y)", "log(sin(y))", "y + log(y)", "log(y, x + 1)", "(y - 0.5)^2", "round(y, 2)"),
        *("ifelse(y > 0, log(y), 0)", "own(y)", "sqrt(y)"),
    ],
)
def test_what_has_no_inverse_is_refused(response):
    means = back(response, env={"own": np.log, "sqrt": np.cbrt})
    for use in (r.summary, r.regrid, r.predict):
        with pytest.raises(r.RlinregError, match="no known inverse"):
            use(means)
    assert np.isfinite(r.predict(means, type="link")).all()


def test_no_inverse_is_refused_under_a_link_too():
    with pytest.raises(r.RlinregError, match=r"abs\(y\) has no known inverse"):
        r.emmeans(r.glm("abs(y) ~ g", r.Gamma("log"), ROWS), "g", regrid="response")


def test_the_user_s_function_is_undone_if_it_is_the_known_one():
    check_recovers_the_levels(back("qnorm(y)", TIGHT, {"qnorm": special.ndtri}))


@pytest.mark.parametrize("response", ["log(y, 3)", "1 - log(5 * y)", "log(1/y^2)", "scale(log(y))"])
def test_ratios_are_those_of_the_means(response):
    columns = ["ratio", "SE", "lower.CL", "upper.CL"]
    got, wanted = (r.confint(r.pairs(back(each)))[columns] for each in (response, "log(y)"))
    assert_allclose(got, wanted)


@pytest.mark.parametrize(
    "response", ["log(k + y)", "log(1 - y)", "log(log(y + 2))", "logit(1 - y)"]
)
def test_contrasts_that_are_no_ratios_stay_on_their_scale(response):
    table = r.summary(r.pairs(back(response)))
    assert "estimate" in table
    assert "contrasts are still on the" in str(table)
    assert "R back-transforms" in str(table)


def test_an_interval_that_leaves_the_range_ends_at_its_edge():
    for response, ends in [
        ("sqrt(y)", [0, None]),
        ("1/y", [None, np.inf]),
        ("asin(sqrt(y))", [0, 1]),
    ]:
        table = r.summary(back(response, df=0.3))
        for end, name in zip(ends, ["lower.CL", "upper.CL"], strict=True):
            assert end is None or (table[name] == end).all()


@pytest.mark.parametrize(
    ("response", "differs"),
    [("log(y + k)", False), ("100 * log(y)", False), ("log(y/10)", True), ("1/y", True)],
)
def test_a_note_marks_means_that_r_leaves_transformed(response, differs):
    means = back(response)
    assert ("Note:" in str(means)) == ("Note:" in str(r.regrid(means))) == differs
    assert "Note:" not in str(r.summary(means, type="link"))


def test_a_plot_of_a_decreasing_transformation_has_arrows_that_point_outwards():
    means = back("-log(y)")
    left, right = (line.get_xdata() for line in r.plot(means, comparisons=True).lines[:2])
    wanted = [line.get_xdata() for line in r.plot(back("log(y)"), comparisons=True).lines[:2]]
    plt.close("all")
    assert_allclose([left, right], wanted)


def test_regridded_means_and_trends_are_those_of_the_predictions():
    fit = r.glm("n ~ g * x + h + offset(log(x))", r.poisson, ROWS)

    def predicted(x):
        cells = pd.DataFrame({"g": np.repeat([*"abc"], 2), "h": [*"uv"] * 3, "x": x})
        return r.predict(fit, cells, type="response").groupby(cells.g).mean()

    options = {"at": {"x": 1.5}, "regrid": "response"}
    assert_allclose(r.predict(r.emmeans(fit, "g", **options)), predicted(1.5))
    trends = r.emtrends(fit, "g", "x", delta_var=0.01, **options)
    assert_allclose(r.predict(trends), (predicted(1.51) - predicted(1.5)) / 0.01)
    assert_allclose(r.predict(r.emtrends(fit, "g", "x")).iloc[0], r.coef(fit)["x"])


def test_a_slope_is_never_passed_off_as_the_response_s():
    fit = r.lm("log(y) ~ g * x", ROWS)
    trends = r.emtrends(fit, "g", "x")
    for call in (
        lambda: r.emtrends(fit, "g", "x", type="response"),
        lambda: r.summary(r.pairs(trends), type="response"),
        lambda: r.regrid(trends),
    ):
        with pytest.raises(r.RlinregError, match='regrid="response"'):
            call()
