"""Generalized linear models."""

from functools import partial

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks import tables
from benchmarks.chapters.least_squares import R_MATRIX
from benchmarks.contenders import answering, estimates, on_arrays, on_table
from benchmarks.job import Job, MakeTable, Peers, R


def binary(rows: int, width: int, active: int | None = None) -> pd.DataFrame:
    table, rng = tables.numeric(rows, width), np.random.default_rng(2)
    x = table.iloc[:, : active or width].to_numpy()
    eta = x @ rng.normal(size=x.shape[1]) / np.sqrt(x.shape[1]) - 0.5
    return table.assign(y=(rng.logistic(size=rows) < eta).astype(float))


def counts(rows: int, **levels: int) -> pd.DataFrame:
    table = tables.with_factors(rows, 2, **levels)
    return table.assign(y=np.random.default_rng(2).poisson(np.exp(table.y / 4)))


def _sklearn(y: np.ndarray, x: np.ndarray) -> None:
    from sklearn.linear_model import LogisticRegression

    LogisticRegression(C=np.inf, solver="newton-cholesky", fit_intercept=False).fit(x, y)


def _glum(formula: str, table: pd.DataFrame, **options: float | None) -> list[np.ndarray]:
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(
        family="poisson", formula=formula, drop_first=True, **options
    )
    errors = model.fit(table).std_errors(table, table.y, dispersion=1, robust=False)
    # glum's errors have a correction for small samples, which R's do not.
    errors *= np.sqrt(1 - len(errors) / len(table))
    return [np.append(model.intercept_, model.coef_), errors]


def _fitting(name: str, table: MakeTable, formula: str, family: str, peers: Peers) -> Job:
    return Job(name, table, on_table(lambda d: estimates(r.glm(formula, family, d))), peers)


def _poisson(levels: str, table: MakeTable, formula: str) -> Job:
    """As in R, the errors are from the last step's weights, so they differ in the fifth digit."""
    timed, converged = (on_table(partial(_glum, formula, gradient_tol=at)) for at in (None, 1e-10))
    peers: Peers = {"glum": answering(timed, converged)}
    job = _fitting(f"Poisson, 200,000 rows, {levels} levels", table, formula, "poisson", peers)
    return job._replace(tolerance=1e-5)


def _in_r(formula: str, family: str) -> Peers:
    return {"R": R(f"coef(summary(glm({formula}, {family}, d)))[, 1:2]")}


def _profile(size: str, table: MakeTable, count: int) -> Job:
    """Of the first `count` coefficients. R interpolates, so its bounds agree to fewer digits."""
    return Job(
        f"logistic profile `confint`, {size}",
        table,
        on_table(lambda d: r.confint(r.glm("y ~ .", "binomial", d), list(range(count)))),
        {"R": R(f"suppressMessages(confint(glm(y ~ ., binomial, d), 1:{count}))")},
        tolerance=2e-6,
    )


_TWENTY, _FIFTEEN = f"y ~ {tables.plus(20)}", f"y ~ {tables.plus(15)}"
_SPRAYS = "count ~ spray"
_MEDIUM = partial(binary, 5000, 15, active=5)
_LARGE = partial(binary, 120_000, 25)

JOBS = [
    _fitting(
        "logistic, 1,000,000 x 20",
        partial(binary, 1_000_000, 20),
        _TWENTY,
        "binomial",
        {
            "fastglm": R(
                "f <- fastglm(X, y, binomial(), method = 2); cbind(coef(f), f$se)",
                f"library(fastglm); {R_MATRIX}",
            ),
            "scikit-learn": on_arrays(_sklearn),
        },
    ),
    _poisson("50 and 200", partial(counts, 200_000, a=50, b=200), "y ~ x1 + x2 + a + b"),
    _poisson("2,000", partial(counts, 200_000, a=2000), "y ~ x1 + x2 + a"),
    _fitting(
        "logistic, 200 x 6",
        partial(binary, 200, 6),
        "y ~ .",
        "binomial",
        _in_r("y ~ .", "binomial"),
    ),
    _fitting(
        "Poisson, InsectSprays",
        partial(r.data, "InsectSprays"),
        _SPRAYS,
        "poisson",
        _in_r(_SPRAYS, "poisson"),
    ),
    Job(
        "logistic `step`, 5,000 x 15",
        _MEDIUM,
        on_table(lambda d: r.step(r.glm(_FIFTEEN, "binomial", d), trace=0).coefficients),
        {"R": R(f"coef(step(glm({_FIFTEEN}, binomial, d), trace = 0))")},
    ),
    _profile("5,000 x 15", _MEDIUM, 16),
    _profile("120,000 x 25, one interval", _LARGE, 1),
    # R takes minutes for them all.
    _profile("120,000 x 25, all intervals", _LARGE, 26)._replace(peers={}),
]
