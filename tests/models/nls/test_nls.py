from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from r_answers import assert_same, read_answers
from scipy import optimize, stats

import rlinreg as r
from rlinreg.models.nls.fit import nls

ENZYME = r.data("Puromycin")
MICHAELIS, START = "rate ~ Vm * conc / (K + conc)", {"Vm": 200, "K": 0.1}


def best_rss(K):
    shape = (ENZYME.conc / (K + ENZYME.conc)).to_numpy()
    return np.linalg.lstsq(shape[:, None], ENZYME.rate)[1][0]


@pytest.mark.parametrize("case", read_answers(Path(__file__).with_name("answers.jsonl")))
def test_against_r(case, tmp_path):
    d = r.data(case["data"])
    fit = nls(case["formula"], d, **eval(f"dict({case['arguments']})"))  # noqa: S307
    assert_same(r.coef(r.summary(fit)), case["table"], 1e-4)
    assert_same(r.vcov(fit), case["vcov"], 1e-4)
    assert_allclose(r.AIC(fit), case["AIC"])
    assert_allclose(r.resid(fit, "pearson"), case["pearson"], atol=1e-5)
    if case["confint"] and "pmin" not in case["formula"]:
        assert_same(r.confint(fit), case["confint"], 2e-3)  # R interpolates the profile.
    for ours, theirs in ((fit, "printed"), (r.summary(fit, correlation=True), "summary")):
        assert str(ours).split("Number of")[0] == case[theirs].split("Number of")[0]
    r.save(fit, tmp_path / "fit.json")
    for each in (fit, r.load(tmp_path / "fit.json")):
        assert_allclose(r.predict(each, d[:5]), case["predicted"], 1e-5)


@pytest.mark.parametrize("start", [(1, 1), (1e5, 30), (0, 1e-4), (-50, 5), (200, -0.3)])
def test_a_far_start_reaches_the_minimum(start):
    plain = optimize.minimize_scalar(best_rss, (0.01, 0.05, 1), tol=1e-12)
    fit = nls(MICHAELIS, ENZYME, dict(zip(START, start, strict=True)))
    assert_allclose([fit.coef["K"], r.deviance(fit)], [plain.x, plain.fun], 1e-6)


def test_a_local_minimum_worse_than_a_constant_is_left_with_a_note():
    fit = nls(MICHAELIS, ENZYME, START | {"K": -0.08})
    assert_allclose(fit.coef, nls(MICHAELIS, ENZYME, START).coef, 1e-6)
    assert "changing the sign" in str(fit)
    assert "Note" not in str(nls("rate ~ a * conc", ENZYME, {"a": 1}))


def test_rows_of_zero_weight_leave_the_profile_alone():
    fit = nls(MICHAELIS, ENZYME, START, weights="1 * (conc > 0.02)")
    assert_allclose(r.confint(fit), r.confint(nls(MICHAELIS, ENZYME, START, subset="conc > 0.02")))
    assert "zero weight" in str(r.summary(fit))


def test_the_profile_reaches_t_at_each_bound():
    fit = nls(MICHAELIS, ENZYME, START)
    rises = [best_rss(K) - r.deviance(fit) for K in r.confint(fit, "K", 0.9).iloc[0]]
    assert_allclose(np.sqrt(rises) / r.sigma(fit), stats.t.ppf(0.95, 21), 1e-5)


def test_a_profile_that_levels_off_has_no_bound():
    fit = nls("y ~ SSmicmen(x, V, K)", {"x": [1, 2, 3, 4, 5], "y": [1.3, 1.8, 3.3, 3.6, 4.7]})
    with pytest.warns(r.RlinregWarning, match="levels off"):
        ends = r.confint(fit, "K").iloc[0]
    assert 0 < ends.iloc[0] < fit.coef["K"] and np.isnan(ends.iloc[1])


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(-12, 12), st.integers(-12, 12), st.sampled_from([np.inf, 180]))
@example(-170, -100, np.inf)
def test_units_change_nothing(x_power, y_power, most):
    def fit(x, y):
        d = ENZYME.assign(conc=ENZYME.conc * x, rate=ENZYME.rate * y)
        found = nls(MICHAELIS, d, {"Vm": 0, "K": x}, upper={"Vm": most * y})
        return np.column_stack([found.coef, r.confint(found)]) / [[y], [x]]

    assert_allclose(fit(10.0**x_power, 10.0**y_power), fit(1, 1), 1e-5)


@pytest.mark.parametrize(
    ("curve", "truth"),
    [
        ("SSlogis(x, a, b, c)", lambda x: -3e6 / (1 + np.exp((x - 2004) / 1.5))),
        ("SSasymp(x - 2000, a, b, c)", lambda x: 2 + 5 * np.exp(-0.4 * (x - 2000))),
        ("SSmicmen(Vm = a, K = b, x - 2000)", lambda x: 1e-7 * (x - 2000) / (x - 1990)),
    ],
)
def test_a_self_starting_curve_finds_exact_data_with_ties(curve, truth):
    x = np.repeat([2000.0, 2002, 2005, 2007, 2012], 200)
    assert_allclose(r.fitted(nls(f"y ~ {curve}", {"x": x, "y": truth(x)})), truth(x), 1e-9)


def test_a_bound_holds_its_parameter():
    fit = nls(MICHAELIS, ENZYME, START, lower={"K": 0.08})
    assert fit.coef["K"] == 0.08 == r.confint(fit).iloc[1, 0]
    assert_allclose(r.deviance(fit), best_rss(0.08))


def test_a_step_cut_off_at_the_bounds_does_not_end_the_search():
    d = {
        "x": [7.6, 4.7, 0.4, 8.2, 9.3, 0.5, 1.6, 3.2],
        "y": [6.2, 5.0, 0.1, 6.4, 6.5, 0.0, 0.9, 3.2],
        "w": [1.3, 1.5, 0.7, 0.6, 1.5, 0.6, 0.6, 1.6],
    }
    curve, lower = "y ~ a * exp(-b * exp(-c * x))", [3.7, 5.96, 0.13]
    far = nls(curve, d, {"a": 12.8, "b": 7.8, "c": 0.13}, weights="w", lower=lower)
    assert_allclose(far.coef, r.update(far, start={"a": 6.5, "b": 6, "c": 0.7}).coef, 1e-6)


def test_a_linear_curve_is_lm():
    d = r.data("airquality")
    fit = nls("Ozone ~ a + b * (Wind - mean(Wind)) * pi / max(Day)", d, {"a": 0, "b": 0})
    line, level = r.lm("Ozone ~ Wind", d), nls("Ozone ~ a", d, {"a": 1})
    assert_allclose(r.predict(fit, d[:3]), r.predict(line, d[:3]))
    wanted = r.anova(r.lm("Ozone ~ 1", d), line)
    assert_allclose(r.anova(level, fit), wanted)
    assert_allclose(r.anova(fit, level).iloc[1, -2:], wanted.iloc[1, -2:])


def test_a_power_of_zero_and_the_users_own_function():
    d = pd.DataFrame({"x": [0, 1, 2, 3, 4.0], "y": [0, 1.1, 1.3, 1.8, 2]})
    start, env = {"a": 1, "b": 0.4}, {"f": lambda x, a, b: (x / a) ** b}
    fit, own = nls("y ~ (x / a)^b", d, start), nls("y ~ f(x, a, b)", d, start, env=env)
    assert_allclose(r.coef(r.summary(fit)), r.coef(r.summary(own)), 1e-6)


def test_update_keeps_the_curve_as_arithmetic():
    fit = nls(MICHAELIS, ENZYME, START)
    assert (
        r.formula(r.update(fit, "sqrt(.) ~ sqrt(.)")) == "sqrt(rate) ~ sqrt(Vm * conc/(K + conc))"
    )
    assert r.deviance(r.update(fit, ". ~ . + c", start=START | {"c": 0})) < r.deviance(fit)


def test_a_fit_that_does_not_converge_says_so():
    d = {"x": [1, 2, 3, 4], "y": [-1, -2, -2, -4]}
    with pytest.raises(r.DataError, match="did not converge"):
        nls("y ~ x * abs(a - 1)", d, {"a": 3})
    with pytest.warns(r.RlinregWarning, match="did not converge"):
        fit = nls("y ~ x * abs(a - 1)", d, {"a": 3}, {"warnOnly": True})
    for printout in (fit, r.summary(fit), r.anova(fit, fit), r.coeftest(fit)):
        assert "did not converge" in str(printout)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("rate ~ a * b * conc + c", {"start": dict.fromkeys("abc", 1)}, "tell 'a', 'b' apart"),
        ("rate ~ a + b * (conc > 9)", {"start": {"a": 1, "b": 1}}, "determine 'b'"),
        ("rate ~ log(a - conc)", {"start": {"a": 0.5}}, "starting values"),
        ("rate ~ a * state", {"start": {"a": 1}}, "state"),
        ("rate ~ a[state]", {"start": {"a": [1, 2, 3]}}, "as many levels"),
        ("rate ~ a * system(conc, a)", {"start": {"a": 1}}, "no function 'system'"),
        ("rate ~ mean(a * conc)", {"start": {"a": 1}}, "summarises"),
        ("rate ~ conc", {"start": {"conc": 1}}, "both a parameter and a column"),
        ("rate ~ SSlogis(conc, a, b)", {}, "takes the arguments"),
        ("rate ~ a * offset(conc)", {"start": {"a": 1}}, "needs no offset"),
        ("rate / 1e200 ~ a * conc", {"start": {"a": 1}}, "Change its units"),
        ("rate ~ a * .", {"start": {"a": 1}}, "Name its variables"),
        (MICHAELIS, {}, "starting value"),
        (MICHAELIS, {"start": {"Vm": 1}}, "'K'"),
        (MICHAELIS, {"start": [1, 2]}, "names each parameter"),
        (MICHAELIS, {"start": START | {"z": 1}}, "'z'"),
        (MICHAELIS, {"start": START, "lower": [1, 2, 3]}, "one for each"),
        (MICHAELIS, {"start": START, "lower": 1, "upper": 0}, "above upper"),
        (MICHAELIS, {"start": START, "subset": "1"}, "1 row cannot"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(r.RlinregError, match=message):
        nls(formula, ENZYME, **options)
