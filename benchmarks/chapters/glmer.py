"""Generalized linear mixed models."""

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks.contenders import Timed, discarded, estimates, on_table
from benchmarks.job import Job, R

FORMULA = "y ~ x1 + x2 + (1 | g)"
# By default lme4 stops at about four digits. Past 10,000 rows its standard errors also take the
# variances as known, as mixedlm's always do, so only mixedlm's time is compared.
_TIGHT = "glmerControl('bobyqa', calc.derivs = TRUE, tolPwrss = 1e-13)"


def _table(rows: int = 50_000, groups: int = 2000) -> pd.DataFrame:
    random = np.random.default_rng(0)
    g, (x1, x2) = random.integers(groups, size=rows), random.normal(size=(2, rows))
    eta = -0.5 + x1 - 0.5 * x2 + random.normal(size=groups)[g]
    return pd.DataFrame({"y": 1.0 * (random.logistic(size=rows) < eta), "x1": x1, "x2": x2, "g": g})


def _lme4(control: str) -> str:
    return f"coef(summary(glmer({FORMULA}, d, binomial, control = {control})))[, 1:2]"


def _mixedlm(table: pd.DataFrame) -> Timed:
    import mixedlm

    def run() -> np.ndarray:
        fit = mixedlm.glmer(FORMULA, table, family=mixedlm.families.Binomial())
        return np.column_stack([fit.beta, np.sqrt(np.diagonal(fit.vcov()))])

    return discarded(run)


JOBS = [
    Job(
        "`glmer`, logistic, one intercept, 50,000 rows, 2,000 groups",
        _table,
        on_table(lambda table: estimates(r.glmer(FORMULA, table, r.binomial))),
        {
            "lme4": R(_lme4("glmerControl()"), "library(lme4)").answering(_lme4(_TIGHT)),
            "mixedlm": _mixedlm,
        },
        tolerance=1e-6,
    )
]
