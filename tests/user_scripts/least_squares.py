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
