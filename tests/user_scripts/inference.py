"""A user's tests and means, for a type checker, which must object to just the marked lines."""

from typing import Any, assert_type

import pandas as pd

import rlinreg as r
from rlinreg.models.least_squares.fit import LeastSquaresFit


def refitting(fit: LeastSquaresFit, d: pd.DataFrame) -> None:
    assert_type(r.update(fit, ". ~ . + hp", data=d), LeastSquaresFit)
    assert_type(r.update(fit, ridge=2), Any)
    assert_type(r.model_matrix("~ wt", d, env={"k": 2}), pd.DataFrame)
    assert_type(r.model_matrix(fit), pd.DataFrame)
    assert_type(r.model_frame("mpg ~ wt", d), pd.DataFrame)
    assert_type(r.weights(fit), pd.Series | None)
    assert_type(r.AIC(fit), float)
    assert_type(r.BIC(fit, fit), pd.DataFrame)
    print(r.summary(r.update(fit, subset="am == 1")).r_sqared)  # mistake
    r.weights(fit, "piror")  # mistake


def testing(fit: LeastSquaresFit) -> None:
    tests = r.coeftest(fit, vcov=r.vcovHC, type="HC1")
    assert_type(r.confint(tests), pd.DataFrame)
    assert_type(r.tidy(r.Anova(fit, type=3, white_adjust="hc1")), pd.DataFrame)
    r.coeftest(r.bgtest(fit))
    r.deltaMethod({"a": 1.0}, "exp(a)", vcov=[[1]])
    r.augment(fit, interval="prediction", new_levels="na")
    r.vcovHC(fit, "HC9")  # mistake
    r.Anova(fit, type=1)  # mistake
    r.waldtest(fit, test="chisq")  # mistake
    r.linearHypothesis(fit, "wt", white_adjust="HC1")  # mistake


def means(fit: LeastSquaresFit) -> None:
    both = r.emmeans(fit, "pairwise ~ g", type="response", adjust="sidak")
    assert_type(r.summary(both.contrasts).footer, tuple[str, ...])
    assert_type(r.summary(r.pairs(r.emmeans(fit, "g"))).by, tuple[str, ...])
    assert_type(r.confint(both.emmeans, adjust="sidak"), pd.DataFrame)
    assert_type(r.vcov(both[0]), pd.DataFrame)
    print(both.contrats)  # mistake
    r.emmeans(fit, "g", type="respnse")  # mistake
