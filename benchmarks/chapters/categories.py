"""Ordered and unordered categories."""

from functools import partial

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks import tables
from benchmarks.contenders import on_arrays, on_table
from benchmarks.job import Job, MakeTable, R


def _five_classes(rows: int, is_ordered: bool, width: int = 10) -> pd.DataFrame:
    x, random = tables.numeric(rows, width).drop(columns="y"), np.random.default_rng(1)
    eta = x.to_numpy() @ random.normal(0, (2.5 / width) ** 0.5, (width, 5))
    if is_ordered:
        return x.assign(y=pd.qcut(eta[:, 0] + random.logistic(size=rows), 5, labels=False))
    return x.assign(y=(eta + random.gumbel(size=eta.shape)).argmax(axis=1))


def _sklearn(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """It finds no errors."""
    from sklearn.linear_model import LogisticRegression

    fit = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8).fit(x[:, 1:], y)
    coefficients = np.column_stack([fit.intercept_, fit.coef_])
    return coefficients[1:] - coefficients[0]


def _polr(name: str, table: MakeTable) -> Job:
    """R stops at about four digits of the estimates, so the deviances are compared."""
    return Job(
        f"`polr` with errors, {name}",
        table,
        on_table(lambda d: r.summary(r.polr("y ~ .", d)).deviance),
        {"R": R("summary(polr(factor(y) ~ ., d, Hess = TRUE))$deviance", "library(MASS)")},
    )


JOBS = [
    *(
        Job(
            f"`multinom` with errors, five classes, {rows:,} x {width}",
            partial(_five_classes, rows, False, width),
            on_table(lambda d: r.summary(r.multinom("y ~ .", d)).coefficients),
            {"scikit-learn": on_arrays(_sklearn)},
        )
        for rows, width in [(200_000, 10), (30_000, 100)]
    ),
    _polr("five classes, 50,000 x 10", partial(_five_classes, 50_000, True)),
    _polr("five classes, 200 x 10", partial(_five_classes, 200, True)),
]
