"""A user's script for a type checker, which must object to the marked lines and no others."""

from typing import assert_type

import pandas as pd

import rlinreg as r


def generalized(d: pd.DataFrame) -> None:
    fit = r.glm("am ~ wt", r.binomial, d, control=r.glm_control(maxit=50))
    assert_type(r.glm("am ~ wt", d, family=r.binomial("probit")), r.GeneralizedLinearModel)
    assert_type(r.glm("am ~ wt", family="binomial", data=d).linear_predictors, pd.Series)
    assert_type(r.summary(fit).dispersion, float)
    assert_type(fit.summary(dispersion=2).deviance_resid, pd.Series)
    assert_type(r.summary(r.glm_nb("carb ~ wt", d)).SE_theta, float)
    assert_type(r.predict(fit, d, type="response"), pd.Series)
    assert_type(r.predict_glm(fit, d, "response"), pd.Series)
    assert_type(r.predict_glm(fit, d, se_fit=True).residual_scale, float)
    assert_type(r.cv_glm(d, fit, K=5).K, int)
    r.anova_glm(fit, test="Rao")
    print(r.summary(fit).dispertion)  # mistake
    r.glm("am ~ wt", "binomal", d)  # mistake
    r.quasi(variance="mu^4")  # mistake
    r.anova_glm(fit, test="Roa")  # mistake
