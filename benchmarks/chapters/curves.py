"""Nonlinear least squares and local regression."""

from functools import partial

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks.contenders import on_table
from benchmarks.job import Job, R

_MICHAELIS = "rate ~ Vm * conc / (K + conc)"
_LOGISTIC = "y ~ SSlogis(x, Asym, xmid, scal)"


def _growth(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    x = random.uniform(0, 10, rows)
    return pd.DataFrame({"x": x, "y": 5 / (1 + np.exp(4 - x)) + random.normal(0, 0.5, rows)})


def _smooth(table: pd.DataFrame) -> object:
    return r.predict(r.loess("y ~ x", table), np.arange(1, 10), se=True).se_fit


# R's nls stops at about five digits, so its answer is not compared. The tests do that.
JOBS = [
    Job(
        "`nls` and its summary, Puromycin",
        partial(r.data, "Puromycin"),
        on_table(lambda d: r.summary(r.nls(_MICHAELIS, d, {"Vm": 200, "K": 0.1})).coefficients),
        {"R": R(f"{{summary(nls({_MICHAELIS}, d, list(Vm = 200, K = 0.1))); NULL}}")},
    ),
    Job(
        "`nls` and `confint`, Puromycin",
        partial(r.data, "Puromycin"),
        on_table(lambda d: r.confint(r.nls(_MICHAELIS, d, {"Vm": 200, "K": 0.1}))),
        {
            "R": R(
                f"{{suppressMessages(confint(nls({_MICHAELIS}, d, c(Vm = 200, K = 0.1)))); NULL}}"
            )
        },
    ),
    Job(
        "`nls` with `SSlogis`, 50,000 rows",
        partial(_growth, 50_000),
        on_table(lambda d: r.summary(r.nls(_LOGISTIC, d)).coefficients),
        {"R": R(f"{{summary(nls({_LOGISTIC}, d)); NULL}}")},
    ),
    *(
        Job(
            f"`loess` and its fitted values, {rows:,} rows",
            partial(_growth, rows),
            on_table(lambda d: r.fitted(r.loess("y ~ x", d))),
            {"R": R("fitted(loess(y ~ x, d))")},
        )
        for rows in (50, 5000)
    ),
    Job(
        "`loess` and the errors of predictions, 3,000 rows",
        partial(_growth, 3000),
        on_table(_smooth),
        {"R": R("predict(loess(y ~ x, d), 1:9, se = TRUE)$se.fit")},
    ),
    Job(
        "`lowess`, 100,000 rows",
        partial(_growth, 100_000),
        on_table(lambda d: r.lowess(d)["y"]),
        {"R": R("lowess(d$x, d$y)$y")},
    ),
]
