"""A user's script for a type checker, which must object to the marked lines and no others."""

from typing import assert_type

import pandas as pd

import rlinreg as r


def correlated(d: pd.DataFrame) -> None:
    fit = r.gls("y ~ x", d, r.corAR1(form="~ t | g"), r.varIdent(form="~ 1 | s", fixed={"a": 2}))
    r.gls("y ~ x", d, correlation=r.corCompSymm(0.3, fixed=True), weights="~ v", method="ML")
    assert_type(r.update(fit, weights=r.varPower(fixed=1)), r.GlsFit)
    assert_type(fit.corStruct, pd.Series)
    assert_type(r.summary(fit).tTable, pd.DataFrame)
    assert_type(r.intervals(fit).sigma, pd.Series)
    assert_type(r.resid(fit, "normalized"), pd.Series)
    assert_type(r.predict(fit, d), pd.Series)
    print(r.summary(r.aov("y ~ a + Error(s / a)", d))["Error: Within"])
    r.gls("y ~ x", d, method="GEE")  # mistake
    r.gls("y ~ x", d, correlation="AR1")  # mistake
    print(r.summary(fit).r_squared)  # mistake
