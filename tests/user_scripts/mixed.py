"""A user's script for a type checker, which must object to the marked lines and no others."""

from typing import assert_type

import pandas as pd

import rlinreg as r


def mixed(d: pd.DataFrame) -> None:
    fit = r.lmer("y ~ x + (x | g)", d, REML=False, weights="w")
    assert_type(r.fixef(fit), pd.Series)
    assert_type(r.ranef(fit)["g"], pd.DataFrame)
    assert_type(r.coef(fit).g, pd.DataFrame)
    assert_type(r.VarCorr(fit).to_frame(), pd.DataFrame)
    assert_type(r.summary(fit).ngrps, pd.Series)
    assert_type(r.isSingular(fit), bool)
    assert_type(r.predict(fit, d, re_form="~0"), pd.Series)
    print(r.ranova(fit), r.anova(fit, type=2), r.confint(fit, method="Wald"))
    r.ranef(r.lm("y ~ x", d))  # mistake
    print(r.summary(fit).r_squared)  # mistake
