"""Where R's answer is silently wrong, ours is checked by another route."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rlinreg as r


def test_rows_of_zero_weight_count_as_absent(mixed):
    fit = r.lm("y ~ x + z + k", mixed, weights="w")
    without = r.update(fit, subset="w > 0")
    for function in (
        r.vcovHC,
        lambda fit: r.vcovHC(fit, "HC1"),
        lambda fit: r.bptest(fit).statistic,
        lambda fit: r.boxcox(fit, plotit=False).y,
        lambda fit: r.drop1(fit, test="Chisq")["Pr(>Chi)"],
        lambda fit: r.step(fit, trace=0).anova["AIC"],
        lambda fit: r.anova(r.update(fit, ". ~ x"), fit, test="Cp"),
    ):
        assert_allclose(function(fit), function(without))
    assert r.step(fit, trace=0).anova["Resid. Df"].iloc[0] == fit.df_residual
    assert_allclose(r.augment(fit).loc[mixed.w == 0, ".sigma"], r.sigma(fit))


def test_the_constant_sandwich_is_the_usual_covariance(fit):
    weighted = r.update(fit, weights="cyl")
    assert_allclose(r.vcovHC(weighted, "const"), r.vcov(weighted))


@pytest.mark.parametrize("unit", [1, 100])
def test_bptest_regresses_the_squared_weighted_residuals(mtcars, unit):
    fit = r.lm("mpg ~ wt + hp + offset(qsec)", mtcars, weights=unit * mtcars.cyl)
    squares = mtcars.assign(square=mtcars.cyl * fit.residuals**2)
    wanted = 32 * r.lm("square ~ wt + hp", squares).summary().r_squared
    assert r.bptest(fit).statistic == pytest.approx(wanted)


def test_weighted_boxcox_is_the_likelihood_of_each_power_with_its_jacobian(fit, mtcars):
    weighted, powers = r.update(fit, weights="cyl"), [-1, 0.5, 2]
    likelihoods = [
        r.logLik(r.update(weighted, f"I((mpg^{power} - 1)/{power}) ~ ."))
        + (power - 1) * np.log(mtcars.mpg).sum()
        for power in powers
    ]
    assert_allclose(np.diff(r.boxcox(weighted, powers, plotit=False).y), np.diff(likelihoods))


def test_coefficients_that_share_a_name_keep_their_own_intervals(mtcars):
    fit = r.lm("mpg ~ a + a1", mtcars.assign(a=mtcars.am.astype(int).astype(str), a1=mtcars.wt))
    assert list(fit.coefficients.index[1:]) == ["a1", "a1"]
    assert_allclose(r.confint(fit).mean(axis=1), fit.coefficients)


def test_add1_keeps_an_interaction_that_is_written_before_its_parts(mtcars):
    fit = r.lm("mpg ~ wt:hp + hp + wt", mtcars)
    assert_allclose(r.add1(fit, "~ . + am")["RSS"], [fit.rss, r.update(fit, "~ . + am").rss])


def test_drop1_keeps_the_offset_of_an_empty_model(mtcars):
    table = r.drop1(r.lm("mpg ~ 0 + wt", mtcars, offset="hp"))
    assert table.loc["wt", "RSS"] == pytest.approx(((mtcars.mpg - mtcars.hp) ** 2).sum())


def test_a_scope_with_gaps_is_judged_on_the_complete_rows():
    fit = r.lm("Ozone ~ Wind", r.data("airquality"))
    with pytest.warns(r.RlinregWarning, match="111 of 116 rows"):
        table = r.add1(fit, "~ . + Solar.R", test="F")
    assert table.loc["Solar.R", "F value"] == pytest.approx(14.585, abs=1e-3)  # R's anova


def test_step_stays_on_its_rows_when_it_drops_a_variable_with_gaps(mixed):
    chosen = r.step(r.lm("y ~ x + gap", mixed), k=8, trace=0)
    assert (r.formula(chosen), r.nobs(chosen)) == ("y ~ x", 108)
    assert r.nobs(r.update(chosen, data=mixed[["y", "x"]])) == 120


def test_an_aliased_column_leaves_the_lawless_wang_estimate_alone(mtcars):
    formula = "mpg ~ wt + hp + qsec"
    aliased, plain = (r.lm_ridge(each, mtcars, 1) for each in (f"{formula} + I(2 * wt)", formula))
    assert aliased.kLW == pytest.approx(plain.kLW)
