"""Fits in bulk: the same loop of 1,000 refits here and in R."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks.job import Job, MakeTable, R

REFITS = 1000


def _bootstrap(name: str, formula: str) -> Job:
    """Both sides pick rows by one arithmetic rule, so that their answers can be compared."""

    def ours(table: pd.DataFrame) -> Callable[[], np.ndarray]:
        n = len(table)
        places = np.arange(1, n + 1)
        picks = [(places**2 * b + places * 7919) % 10007 % n for b in range(1001, 1001 + REFITS)]
        return lambda: np.median([r.lm(formula, table.iloc[rows]).coef for rows in picks], axis=0)

    in_r = R(
        f"apply(sapply(picks, function(rows) coef(lm({formula}, d[rows, ]))), 1, median)",
        f"n <- nrow(d); picks <- lapply(1000 + 1:{REFITS}, "
        "function(b) ((1:n)^2 * b + (1:n) * 7919) %% 10007 %% n + 1)",
    )
    return Job(f"1,000 bootstrap refits, `{formula}`", _table(name), ours, {"R": in_r}, goal=1)


def _table(name: str) -> MakeTable:
    return partial(r.data, name)


def _grouped() -> pd.DataFrame:
    random, rows = np.random.default_rng(0), 40 * REFITS
    columns = {name: random.normal(size=rows) for name in ("y", "x", "z")}
    return pd.DataFrame(columns | {"group": np.arange(rows) % REFITS})


def _by_group(table: pd.DataFrame) -> Callable[[], np.ndarray]:
    return lambda: np.ravel([r.lm("y ~ x + z", rows).coef for _, rows in table.groupby("group")])


JOBS = [
    _bootstrap("mtcars", "mpg ~ wt + hp"),
    _bootstrap("iris", "Sepal.Length ~ Petal.Length + Species"),
    Job(
        "1,000 refits by group, 40 rows each",
        _grouped,
        _by_group,
        {"R": R("sapply(split(d, d$group), function(rows) coef(lm(y ~ x + z, rows)))")},
        goal=1,
    ),
]
