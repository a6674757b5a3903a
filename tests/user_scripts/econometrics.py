"""A user's script for a type checker, which must object to the marked lines and no others."""

from pathlib import Path
from typing import assert_type

import pandas as pd

import rlinreg as r


def panels(d: pd.DataFrame) -> None:
    fit = r.plm("y ~ lag(x)", d, index=["firm", "year"], effect="twoways")
    assert_type(r.summary(fit, vcov=r.vcovHC).r_squared, pd.Series)
    assert_type(fit.summary().residuals, pd.Series)
    assert_type(r.predict(fit, d, na_fill=True), pd.Series)
    assert_type(r.summary(r.fixef(fit, type="dmean")), pd.DataFrame)
    assert_type(r.phtest(fit, r.plm("y ~ lag(x)", d, model="random")).p_value, float)
    r.pFtest("y ~ x", d, index="firm")
    r.plm("y ~ x", d, model="fixed")  # mistake
    r.fixef(fit, effect="firm")  # mistake
    print(r.summary(fit).fstatistics)  # mistake


def instruments(d: pd.DataFrame) -> None:
    fit = r.ivreg("y ~ x | z", d)
    result = r.summary(fit, vcov=r.sandwich, diagnostics=True)
    result.diagnostics.round(3)
    result.diagnostics.round("three")  # mistake
    assert_type(result.r_squared, float)
    assert_type(fit.endogenous, list[str])
    print(result.diagnostic)  # mistake


def tables_and_files(d: pd.DataFrame, path: Path) -> None:
    fit = r.ivreg("y ~ x | z", d)
    r.stargazer(fit, [fit], type="text", se=r.vcovHC, style="aer")
    r.stargazer(d, median=True, summary_stat=["n", "mean"])
    r.save(fit, path)
    loaded: r.InstrumentalFit = r.load(path)
    assert_type(loaded.sigma, float)
    r.stargazer(fit, type="word")  # mistake
