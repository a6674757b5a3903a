"""Linear mixed models."""

from functools import partial

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks.contenders import Timed, discarded, on_table
from benchmarks.job import Job, MakeTable, Peers, R

SLOPES = "y ~ x + (x | g)"
# By default lme4 stops at about five digits, which is too few to compare.
_TIGHT = "{library(lme4); tight <- lmerControl('bobyqa', optCtrl = list(rhoend = 1e-9))}"
CROSSED = "y ~ x + (1 | g) + (1 | h)"


def _slopes(rows: int, groups: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    g, x = random.integers(groups, size=rows), random.normal(size=rows)
    effects = random.normal(size=(groups, 2)) @ [[1, 0.2], [0, 0.5]]
    y = 1 + effects[g, 0] + (2 + effects[g, 1]) * x + random.normal(size=rows)
    return pd.DataFrame({"y": y, "x": x, "g": g})


def _like_sleepstudy() -> pd.DataFrame:
    """Its design and its estimates. The data themselves come with lme4."""
    random = np.random.default_rng(0)
    g, x = np.divmod(np.arange(180), 10)
    effects = random.normal(size=(18, 2)) * [24.7, 5.9]
    y = 251 + effects[g, 0] + (10.5 + effects[g, 1]) * x + 25.6 * random.normal(size=180)
    return pd.DataFrame({"y": y, "x": x, "g": g})


def _crossed() -> pd.DataFrame:
    random, rows = np.random.default_rng(0), 100_000
    g, h = random.integers(3000, size=rows), random.integers(1000, size=rows)
    x, noise = random.normal(size=(2, rows))
    y = 1 + 2 * x + random.normal(size=3000)[g] + 0.5 * random.normal(size=1000)[h] + noise
    return pd.DataFrame({"y": y, "x": x, "g": g, "h": h})


def _ours(formula: str, table: pd.DataFrame) -> np.ndarray:
    fit = r.lmer(formula, table)
    return np.column_stack([r.fixef(fit), np.sqrt(np.diagonal(r.vcov(fit)))])


def _mixedlm(formula: str, table: pd.DataFrame) -> Timed:
    import mixedlm

    def run() -> np.ndarray:
        fit = mixedlm.lmer(formula, table)
        return np.column_stack([fit.beta, np.sqrt(np.diagonal(fit.vcov()))])

    return run


def _mixedlm_rs(table: pd.DataFrame) -> Timed:
    import mixedlm_rs

    def run() -> np.ndarray:
        fit = mixedlm_rs.mixedlm("y ~ x", table, groups="g", re_formula="~x").fit()
        return np.column_stack([fit.fe_params, fit.bse_fe])

    return run


def _fitting(name: str, table: MakeTable, formula: str) -> Job:
    peers: Peers = {
        "lme4, to convergence": R(
            f"{{fit <- lmer({formula}, d, control = tight); coef(summary(fit))[, 1:2]}}",
            _TIGHT,
        ),
        "mixedlm": partial(_mixedlm, formula),
    }
    if formula == SLOPES:
        peers["mixedlm-rs"] = _mixedlm_rs
    return Job(f"`lmer`, {name}", table, on_table(partial(_ours, formula)), peers)


def _fit_and(function: str) -> Job:
    """lmerTest differentiates while it fits, and we on demand, so the fit is timed too."""
    return Job(
        f"`lmer` and its `{function}`, 180 rows",
        _like_sleepstudy,
        on_table(discarded(lambda table: getattr(r, function)(r.lmer(SLOPES, table)))),
        {"lmerTest": R(f"{{{function}(lmer({SLOPES}, d)); NULL}}", "library(lmerTest)")},
    )


JOBS = [
    _fitting(
        "a slope by group, 500,000 rows, 20,000 groups", partial(_slopes, 500_000, 20_000), SLOPES
    ),
    _fitting("a slope by group, 180 rows, 18 groups", _like_sleepstudy, SLOPES),
    _fitting("crossed intercepts, 100,000 rows, 3,000 and 1,000 levels", _crossed, CROSSED),
    *map(_fit_and, ("summary", "anova", "confint")),
]
