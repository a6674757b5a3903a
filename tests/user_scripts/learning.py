"""A user's script for a type checker, which must object to the marked lines and no others."""

from typing import assert_type

import pandas as pd

import rlinreg as r


def paths(d: pd.DataFrame) -> None:
    fit = r.glmnet("am ~ .", d, family=r.binomial)
    assert_type(r.coef(fit, s=0.1), pd.Series)
    assert_type(r.coef(fit, s=[1, 0.1]), pd.Series | pd.DataFrame)
    assert_type(r.fitted(fit), pd.Series | pd.DataFrame)
    assert_type(r.cv_glmnet("am ~ .", d, family=r.binomial(), type_measure="auc").lambda_min, float)
    assert_type(r.select(r.lm_ridge("mpg ~ .", d, [1, 2])).kHKB, float)
    assert_type(r.selectlambda("mpg ~ .", d).curve, pd.DataFrame)
    r.glmnet("am ~ .", d, family="binomal")  # mistake
    r.cv_glmnet("am ~ .", d, type_measure="roc")  # mistake


def subsets_and_components(d: pd.DataFrame) -> None:
    assert_type(r.summary(r.regsubsets("mpg ~ .", d, method="forward")).bic, pd.Series)
    fit = r.pcr("mpg ~ .", d, validation="CV")
    assert_type(r.summary(fit).training, pd.DataFrame)
    assert_type(r.predict(fit, d, ncomp=2), pd.Series)
    assert_type(r.predict(fit, d), pd.Series | pd.DataFrame)
    assert_type(r.RMSEP(fit, ["CV", "train"]).val, pd.DataFrame)
    r.regsubsets("mpg ~ .", d, method="seqrep")  # mistake
    r.pcr("mpg ~ .", d, validation="cv")  # mistake
    r.validationplot(fit, "MSE")  # mistake
