"""A user's script for a type checker, which must object to the marked lines and no others."""

from typing import assert_type

import pandas as pd

import rlinreg as r


def robust(d: pd.DataFrame) -> None:
    fit = r.rlm("y ~ x", d, "n", psi=r.psi_bisquare, c=4, wt_method="case", init="lts")
    r.rlm("y ~ x", d, psi="psi.hampel", scale_est="proposal 2", init=fit)
    assert_type(fit.w, pd.Series)
    assert_type(fit.s, float)
    assert_type(fit.converged, bool)
    assert_type(r.summary(fit).stddev, float)
    assert_type(fit.summary("XtWX").coefficients, pd.DataFrame)
    assert_type(r.predict(fit, d), pd.Series)
    assert_type(r.predict(fit, d, interval="confidence"), pd.DataFrame)
    r.rlm("y ~ x", d, psi="huber")  # mistake
    r.rlm("y ~ x", d, method="MM")  # mistake
    print(r.summary(fit).r_squared)  # mistake
