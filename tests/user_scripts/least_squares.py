"""A user's script for a type checker, which must object to the marked lines and no others."""

from typing import assert_type

import pandas as pd

import rlinreg as r


def least_squares(d: pd.DataFrame) -> None:
    fit = r.lm("mpg ~ wt", d, weights="hp", na_action="exclude")
    assert_type(r.summary(fit).r_squared, float)
    assert_type(fit.summary().coefficients, pd.DataFrame)
    assert_type(r.coef(r.summary(fit)), pd.DataFrame)
    assert_type(r.coef(fit), pd.Series)
    assert_type(r.fitted(fit), pd.Series)
    assert_type(r.resid(fit, "partial"), pd.DataFrame)
    assert_type(r.predict(fit, d), pd.Series)
    assert_type(fit.predict(d, interval="prediction"), pd.DataFrame)
    assert_type(r.predict(fit, d, se_fit=True).residual_scale, float)
    r.predict([[1, 2]], fit, missing_action="omit")
    print(r.summary(fit).r_sqared)  # mistake
    print(fit.coeficients)  # mistake
    r.predict(fit, d, type="respnse")  # mistake
    fit.predict(d, interval="confidense")  # mistake
    r.resid(fit, "persons")  # mistake
    r.lmm("mpg ~ wt", d)  # mistake


def course_package(d: pd.DataFrame, penalty: float) -> None:
    assert_type(r.summary(r.linreg("mpg ~ wt", d)).r_squared, float)
    assert_type(r.linreg("mpg ~ wt", d, ridge=0).df_residual, int)
    assert_type(r.linreg("mpg ~ wt", d, penalty, standardize=True).convention, str)
    assert_type(r.gradient_descent("mpg ~ wt", d, missing_action="omit").rss, float)
    r.linreg("mpg ~ wt", d, standardise=True)  # mistake
    r.lm("mpg ~ wt", d, na_action="drop")  # mistake


def checking_and_choosing(d: pd.DataFrame) -> None:
    fit = r.lm("mpg ~ wt + hp", d)
    assert_type(r.summary(r.step(fit, {"upper": "~ .^2"}, "both", test="F")).sigma, float)
    assert_type(r.stepAIC(fit, trace=False).rss, float)
    assert_type(r.rstandard(fit, "predictive"), pd.Series)
    assert_type(r.dfbetas(fit), pd.DataFrame)
    assert_type(r.influence(fit).wt_res, pd.Series)
    assert_type(r.summary(r.influence_measures(fit)).is_inf, pd.DataFrame)
    assert_type(r.ncvTest(fit).p, float)
    assert_type(r.TukeyHSD(r.aov(fit))["g"], pd.DataFrame)
    assert_type(r.summary(r.aov("mpg ~ g", d)).heading, tuple[str, ...])
    r.bptest(formula="mpg ~ wt", data=d)
    r.add1(fit, ["qsec"], test="F")
    r.vif(d)
    r.step(fit, direction="backwards")  # mistake
    r.drop1(fit, test="f")  # mistake
    r.dwtest(fit, alternative="two-sided")  # mistake
    r.model_tables(fit, "averages")  # mistake
