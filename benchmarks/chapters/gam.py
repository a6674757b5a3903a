"""Additive models."""

from functools import partial

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks.contenders import on_table
from benchmarks.job import Job, R

_FORMULA = "y ~ s(x1) + s(x2) + s(x3)"


def _curves(rows: int) -> pd.DataFrame:
    """Three of Gu and Wahba's (1991) test functions."""
    random = np.random.default_rng(0)
    x1, x2, x3 = random.uniform(size=(3, rows))
    bumps = 0.2 * x3**11 * (10 * (1 - x3)) ** 6 + 10 * (10 * x3) ** 3 * (1 - x3) ** 10
    y = 2 * np.sin(np.pi * x1) + np.exp(2 * x2) + bumps + random.normal(0, 2, rows)
    return pd.DataFrame({"y": y, "x1": x1, "x2": x2, "x3": x3})


def _job(rows: int, with_gam: bool) -> Job:
    """`bam` rounds the data, so only the answer of `gam` is compared."""
    bam = f"{{bam({_FORMULA}, data = d, discrete = TRUE); NULL}}"
    peers = {"bam": R(bam, "library(mgcv)")}
    if with_gam:
        peers["R"] = R(f"gam({_FORMULA}, data = d, method = 'REML')$sig2", "library(mgcv)")
    ours = on_table(lambda d: np.array([r.gam(_FORMULA, data=d, method="REML").sig2]))
    return Job(
        f"`gam` of three smooths by REML, {rows:,} rows", partial(_curves, rows), ours, {**peers}
    )


JOBS = [_job(250_000, with_gam=False), _job(400, with_gam=True)]
