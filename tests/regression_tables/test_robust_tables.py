"""The statistics under a model follow its errors, and say what they are."""

import copy

import numpy as np
import pytest
from contract import TABLE

import rlinreg as r


def row(table, label):
    lines = [line for line in str(table).splitlines() if line.startswith(label)]
    return lines[0].removeprefix(label).split() if lines else None


def test_a_coeftest_keeps_its_size_and_its_response():
    tests = r.coeftest(r.lm("log(Ozone) ~ Wind", r.data("airquality")), "HC1")
    for each in (tests, copy.deepcopy(tests)):
        table = r.stargazer(each, type="text")
        assert row(table, "Observations") == ["116"]
        assert "log(Ozone)" in str(table)


@pytest.mark.parametrize("model", ["within", "random"])
def test_a_panels_f_is_walds_under_the_clusters(model):
    fit = r.plm("y ~ x + z", TABLE, index=["firm", "period"], model=model)
    slopes, covariance = fit.coef[["x", "z"]], r.vcovHC(fit).loc[["x", "z"], ["x", "z"]]
    wald = slopes @ np.linalg.solve(covariance, slopes)
    table = r.stargazer(fit, type="text", se=r.vcovHC, keep_stat="f")
    shown = row(table, "F Statistic")
    if model == "within":
        assert " ".join(shown) == f"{wald / 2:.3f}*** (df = 2; 11)"
    else:
        assert (shown, row(table, "Chi-squared")) == (None, [f"{wald:.3f}***"])


def test_f_is_left_out_beside_bare_errors_unless_they_are_its_own():
    fit = r.lm("y ~ x + z", TABLE)
    table = r.stargazer(fit, type="text", se=r.coeftest(fit, cluster="firm")["Std. Error"])
    assert row(table, "F Statistic") is None
    assert "F is left out" in str(table)
    assert str(r.stargazer(fit, se=r.coeftest(fit)["Std. Error"])) == str(r.stargazer(fit))


@pytest.mark.parametrize(
    "se", ["~ wool", lambda fit: r.coeftest(fit, "~ wool")["Std. Error"][::-1]]
)
@pytest.mark.parametrize(("model", "rows"), [(r.multinom, [1, 3]), (r.polr, [0])])
def test_each_class_takes_its_part_of_a_covariance(model, rows, se):
    fit = model("tension ~ breaks", r.data("warpbreaks"))
    errors = np.sqrt(np.diag(r.vcovCL(fit, cluster="~ wool")))[rows]
    table = r.stargazer(fit, type="text", se=se, keep="breaks", report="vs", digits=6)
    assert row(table, "breaks") == [f"({error:.6f})" for error in errors]


def test_the_basis_of_a_smooth_is_left_out():
    fit = r.gam("y ~ x + s(z)", data=TABLE)
    table = r.stargazer(fit, type="text", report="vt")
    assert row(table, "x") == ["t", "=", f"{r.summary(fit).p_table.iloc[1, 2]:.3f}"]
    assert row(table, "s(z)") is None


def test_a_fit_without_tests_does_not_pass_for_one_without_effects():
    table = r.stargazer(r.lm("y ~ x", TABLE), r.linreg("y ~ x", TABLE, ridge=1), type="text")
    assert [f"Model ({n}) has no tests" in str(table) for n in (1, 2)] == [False, True]


def test_too_few_clusters_give_no_f_and_say_so():
    fit, few, enough = r.lm("y ~ x + z", TABLE), *(np.arange(len(TABLE)) % n for n in (2, 3))
    table = r.stargazer(fit, type="text", se=[r.vcovCL(fit, cluster=few)])
    assert row(table, "F Statistic") is None
    assert "singular" in str(table)
    assert ["too few" in str(r.summary(fit, cluster=c)) for c in (few, enough)] == [True, False]


def test_a_within_r_squared_is_named():
    fits = r.lm("y ~ x", TABLE), r.plm("y ~ x", TABLE, index="firm")
    demeaned = TABLE[["x", "y"]] - TABLE.groupby("firm")[["x", "y"]].transform("mean")
    table = r.stargazer(fits, type="text", keep_stat="rsq")
    assert row(table, "Within R2") == [f"{demeaned.x.corr(demeaned.y) ** 2:.3f}"]
    assert row(table, "R2") == [f"{TABLE.x.corr(TABLE.y) ** 2:.3f}"]
    assert "Adjusted" not in str(table)
