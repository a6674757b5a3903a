"""Generalized least squares, and the analysis of variance with error strata."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks import tables
from benchmarks.contenders import on_table
from benchmarks.job import Job, MakeTable, R


def _repeated(subjects: int) -> pd.DataFrame:
    table = tables.with_factors(10 * subjects, 4, s=3)
    table["y"] += np.random.default_rng(2).normal(size=subjects).repeat(10)
    subject, time = np.divmod(np.arange(len(table)), 10)
    return table.assign(g=[f"g{each}" for each in subject], t=time, a=np.where(time < 5, "u", "v"))


def _job(name: str, table: MakeTable, fit: Callable[..., Any], code: str) -> Job:
    """R stops at about four digits, so its answer is not compared. The tests do that."""
    peer = R(f"{{summary({code}); NULL}}", "library(nlme)")
    part: Callable[..., Any] = operator.itemgetter(0) if "Error" in code else r.coef
    return Job(name, table, on_table(lambda d: part(r.summary(fit(d)))), {"R": peer})


_FORMULA, _STRATA = f"y ~ {tables.plus(4)}", "y ~ a * s + Error(g / a)"
JOBS = [
    _job(
        "`gls` with `varPower`, cars",
        partial(r.data, "cars"),
        lambda d: r.gls("dist ~ speed", d, weights=r.varPower()),
        "gls(dist ~ speed, d, weights = varPower())",
    )
]
for subjects in 20, 10_000:
    JOBS += [
        _job(
            f"`gls` with `corAR1`, {subjects:,} subjects x 10",
            partial(_repeated, subjects),
            lambda d: r.gls(_FORMULA, d, r.corAR1(form="~ t | g")),
            f"gls({_FORMULA}, d, corAR1(form = ~ t | g))",
        ),
        _job(
            f"`gls` with `corCompSymm` and `varIdent`, {subjects:,} subjects x 10",
            partial(_repeated, subjects),
            lambda d: r.gls(_FORMULA, d, r.corCompSymm(form="~1|g"), r.varIdent(form="~1|s")),
            f"gls({_FORMULA}, d, corCompSymm(form = ~1|g), varIdent(form = ~1|s))",
        ),
    ]
JOBS += [
    _job(
        f"`aov` with `Error()`, {subjects:,} subjects x 10",
        partial(_repeated, subjects),
        partial(r.aov, _STRATA),
        f"aov({_STRATA}, d)",
    )
    for subjects in (20, 500)
]
