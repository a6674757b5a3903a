"""Best subsets, components and cross-validation, beside leaps, pls and boot."""

from functools import partial

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks import tables
from benchmarks.contenders import on_table
from benchmarks.job import Job, R


def _mostly_noise(rows: int, width: int) -> pd.DataFrame:
    """Three predictors matter. The rest leave branch and bound little to cut."""
    table = tables.numeric(rows, width)
    table["y"] = table.x1 + table.x2 + table.x3 + np.random.default_rng(1).normal(size=rows)
    return table


def _binary(rows: int, width: int) -> pd.DataFrame:
    table = tables.numeric(rows, width)
    return table.assign(y=1.0 * (table.y > 1))


def _subsets(rows: int, width: int, method: str = "exhaustive") -> Job:
    in_r = f"summary(regsubsets(y ~ ., d, nvmax = {width}, method = '{method}'))$rss"
    return Job(
        f"`regsubsets`, {method}, {rows:,} x {width}",
        partial(_mostly_noise, rows, width),
        ours=on_table(
            lambda d: r.summary(r.regsubsets("y ~ .", d, nvmax=width, method=method)).rss
        ),
        peers={"leaps": R(in_r, "library(leaps)")},
    )


def _components(function: str, rows: int, width: int) -> Job:
    fit = partial(getattr(r, function), scale=True, validation="CV", segment_type="interleaved")
    options = "scale = TRUE, validation = 'CV', segment.type = 'interleaved'"
    return Job(
        f"`{function}`, 10 folds, {rows:,} x {width}",
        partial(tables.numeric, rows, width),
        ours=on_table(lambda d: r.RMSEP(fit("y ~ .", data=d)).val),
        peers={"pls": R(f"c(RMSEP({function}(y ~ ., data = d, {options}))$val)", "library(pls)")},
    )


def _leave_one_out(family: str) -> Job:
    return Job(
        f"`cv_glm`, leave-one-out, {family}, 400 rows",
        partial(_binary if family == "binomial" else tables.numeric, 400, 4),
        ours=on_table(lambda d: r.cv_glm(d, r.glm("y ~ .", family, d)).delta),
        peers={"boot": R(f"cv.glm(d, glm(y ~ ., {family}, d))$delta", "library(boot)")},
    )


JOBS = [
    _subsets(50_000, 25),
    _subsets(300, 19),
    _subsets(1000, 35),
    _subsets(5000, 200, "forward"),
    *(_components(name, *size) for name in ("pcr", "plsr") for size in ((263, 19), (20_000, 50))),
    _leave_one_out("gaussian"),
    _leave_one_out("binomial"),
]
