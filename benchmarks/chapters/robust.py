"""Robust regression."""

from functools import partial

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks import tables
from benchmarks.contenders import on_table
from benchmarks.job import Job, MakeTable, R


def _heavy_tailed(rows: int, width: int) -> pd.DataFrame:
    table = tables.numeric(rows, width)
    table["y"] += np.random.default_rng(1).standard_t(3, rows)
    return table


def _job(name: str, table: MakeTable, formula: str, psi: str) -> Job:
    """R stops at about four digits, so its answer is not compared. The tests do that."""
    return Job(
        f"`rlm` with `{psi}`, {name}",
        table,
        on_table(lambda d: r.summary(r.rlm(formula, d, psi=getattr(r, psi))).coefficients),
        {
            "R": R(
                f"{{summary(rlm({formula}, d, psi = {psi.replace('_', '.')})); NULL}}",
                "library(MASS)",
            )
        },
    )


JOBS = [
    _job(*case, psi)
    for case in [
        ("500,000 x 10", partial(_heavy_tailed, 500_000, 10), f"y ~ {tables.plus(10)}"),
        ("stackloss", partial(r.data, "stackloss"), "stack.loss ~ ."),
    ]
    for psi in ("psi_huber", "psi_bisquare")
]
