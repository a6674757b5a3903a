"""Panel models, from the table to the estimates with their clustered standard errors."""

from functools import partial

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks import tables
from benchmarks.contenders import on_table
from benchmarks.job import Job, R

FORMULA = f"y ~ {tables.plus(5)}"


def panel(rows: int, individuals: int, periods: int) -> pd.DataFrame:
    """Each individual is seen in some of the periods, and every variable has both effects."""
    table, rng = tables.numeric(rows, 5), np.random.default_rng(1)
    cells = np.sort(rng.choice(individuals * periods, rows, replace=False))
    firm, year = np.divmod(cells, periods)
    for name in table:
        table[name] += rng.normal(size=individuals)[firm] + rng.normal(size=periods)[year]
    return table.assign(firm=firm, year=year)


def _ours(table: pd.DataFrame, model: str = "within", effect: str = "twoways") -> np.ndarray:
    fit = r.plm(FORMULA, table, index=["firm", "year"], model=model, effect=effect)
    return np.column_stack([fit.coefficients, np.sqrt(np.diag(r.vcovHC(fit)))])


def _pyfixest(table: pd.DataFrame) -> np.ndarray:
    import pyfixest

    plain = pyfixest.ssc(k_adj=False, G_adj=False)
    fit = pyfixest.feols(f"{FORMULA} | firm + year", table, vcov={"CRV1": "firm"}, ssc=plain)
    return np.column_stack([fit.coef(), fit.se()])


_FIXEST = R(
    f"coeftable(feols({FORMULA} | firm + year, d, cluster = ~firm, nthreads = threads, "
    "ssc = ssc(K.adj = FALSE, G.adj = FALSE), notes = FALSE))[, 1:2]",
    "library(fixest)",
)


def _large(periods: int) -> Job:
    return Job(
        f"`plm`, two-way within, clustered, 1,000,000 x 5, 50,000 x {periods:,} levels",
        partial(panel, 1_000_000, 50_000, periods),
        on_table(_ours),
        {"fixest": _FIXEST, "pyfixest": on_table(_pyfixest)},
    )


def _small(model: str, effect: str) -> Job:
    fit = f"plm({FORMULA}, d, index = c('firm', 'year'), model = '{model}', effect = '{effect}')"
    return Job(
        f"`plm`, {model}, {effect}, clustered, 330 x 5",
        partial(panel, 330, 48, 7),
        on_table(partial(_ours, model=model, effect=effect)),
        {"R": R(f"{{fit <- {fit}; cbind(coef(fit), sqrt(diag(vcovHC(fit))))}}", "library(plm)")},
    )


JOBS = [
    _large(25),
    _large(5000),
    _small("within", "twoways"),
    _small("random", "individual"),
]
