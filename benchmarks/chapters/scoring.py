"""Fits in bulk: the same loop of 1,000 refits here and in R."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks import tables
from benchmarks.job import Job, MakeTable, R

REFITS = 1000


def _bootstrap(size: str, table: MakeTable, formula: str, by_update: bool = True) -> Job:
    """Both sides pick rows by one arithmetic rule, so that their answers can be compared."""

    def ours(d: pd.DataFrame) -> Callable[[], np.ndarray]:
        n, fit, places = len(d), r.lm(formula, d), np.arange(1, len(d) + 1)
        picks = [(places**2 * b + places * 7919) % 10007 % n for b in range(1001, 1001 + REFITS)]

        def refit(rows: np.ndarray) -> r.LinearModel:
            return r.update(fit, subset=rows) if by_update else r.lm(formula, d.iloc[rows])

        return lambda: np.median([refit(rows).coef.to_numpy() for rows in picks], axis=0)

    # do.call hands over the rows themselves, where R would look their name up beside the formula.
    refit = (
        "do.call(update, list(fit, subset = rows))" if by_update else f"lm({formula}, d[rows, ])"
    )
    in_r = R(
        f"apply(sapply(picks, function(rows) coef({refit})), 1, median)",
        f"fit <- lm({formula}, d); n <- nrow(d); picks <- lapply(1000 + 1:{REFITS}, "
        "function(b) ((1:n)^2 * b + (1:n) * 7919) %% 10007 %% n + 1)",
    )
    name = f"1,000 refits by `{'update' if by_update else 'lm'}`, {size}"
    return Job(name, table, ours, {"R": in_r})


def _grouped() -> pd.DataFrame:
    random, rows = np.random.default_rng(0), 40 * REFITS
    columns = {name: random.normal(size=rows) for name in ("y", "x", "z")}
    return pd.DataFrame(columns | {"group": np.arange(rows) % REFITS})


def _by_group(table: pd.DataFrame) -> Callable[[], np.ndarray]:
    return lambda: np.ravel(
        [r.lm("y ~ x + z", rows).coef.to_numpy() for _, rows in table.groupby("group")]
    )


JOBS = [
    _bootstrap("500 x 12", partial(tables.numeric, 500, 12), "y ~ ."),
    _bootstrap("500 x 12", partial(tables.numeric, 500, 12), "y ~ .", by_update=False),
    _bootstrap("iris", partial(r.data, "iris"), "Sepal.Length ~ Petal.Length + Species"),
    _bootstrap("32 x 2", partial(r.data, "mtcars"), "mpg ~ wt + hp"),
    Job(
        "1,000 refits by group, 40 rows each",
        _grouped,
        _by_group,
        {"R": R("sapply(split(d, d$group), function(rows) coef(lm(y ~ x + z, rows)))")},
    ),
]
