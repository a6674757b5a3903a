"""A user's script for a type checker, which must object to the marked lines and no others."""

from typing import assert_type

import pandas as pd

import rlinreg as r


def comparisons(d: pd.DataFrame) -> None:
    fit = r.aov("y ~ g", d)
    hypotheses = r.glht(fit, r.mcp(g="Tukey", interaction_average=True), "less", vcov=r.vcovHC)
    r.glht(fit, linfct=["gb = 0", "gc = 0"], rhs=[1, 2], df=0)
    assert_type(r.coef(hypotheses), pd.Series)
    assert_type(hypotheses.linfct, pd.DataFrame)
    assert_type(r.summary(hypotheses, test=r.adjusted("holm")).test.pvalues, pd.Series)
    assert_type(hypotheses.summary(r.Ftest()).joint, pd.DataFrame | None)
    assert_type(r.confint(hypotheses, level=0.9, calpha=r.univariate_calpha()), pd.DataFrame)
    r.glht(fit, alternative="bigger")  # mistake
    r.adjusted("tukey")  # mistake
    print(r.summary(hypotheses).test.p_values)  # mistake
