"""A user's script for a type checker, which must object to the marked lines and no others."""

from typing import assert_type

import pandas as pd

import rlinreg as r


def generalized_mixed(d: pd.DataFrame) -> None:
    fit = r.glmer("y ~ x + (1 | g)", d, r.binomial, nAGQ=9, weights="n")
    r.glmer("y ~ x + (x | g)", data=d, family=r.binomial(link="probit"))
    assert_type(r.update(fit, family="poisson"), r.GeneralizedMixedFit)
    assert_type(fit.family.link, str)
    assert_type(r.summary(fit).coefficients, pd.DataFrame)
    assert_type(r.ranef(fit)["g"], pd.DataFrame)
    assert_type(r.predict(fit, d, type="response", re_form="~0"), pd.Series)
    assert_type(r.confint(fit, method="Wald"), pd.DataFrame)
    r.drop1(fit, test="Chisq")
    r.glmer("y ~ x + (1 | g)", d, "binomal")  # mistake
    r.glmer("y ~ x + (1 | g)", d, r.poisson, REML=False)  # mistake
    r.ranova(fit)  # mistake
