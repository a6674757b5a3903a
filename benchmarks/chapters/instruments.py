"""Instrumental variables, and clustered and autocorrelation-consistent errors."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks import tables
from benchmarks.contenders import estimates, on_table
from benchmarks.job import Job, R, of_fit
from benchmarks.tables import plus

MTCARS = partial(r.data, "mtcars")
Y_ON_TEN = f"y ~ {plus(10)}"
FIXEST = "nthreads = threads, notes = FALSE"


def _instrumented(rows: int, width: int, **levels: int) -> pd.DataFrame:
    """The last predictor shares a shock with y, and z1 and z2 move it."""
    table = tables.with_factors(rows, width, **levels)
    table["z1"], table["z2"], shock = np.random.default_rng(1).normal(size=(3, rows))
    table[f"x{width}"] += table.z1 + table.z2 / 2 + shock
    table["y"] += shock
    return table


def _clustered(rows: int, width: int, clusters: int) -> pd.DataFrame:
    table, rng = tables.numeric(rows, width), np.random.default_rng(1)
    table["firm"] = rng.integers(0, clusters, rows)
    table["y"] += rng.normal(size=clusters)[table.firm]
    return table


def _errors(covariance: pd.DataFrame) -> np.ndarray:
    return np.diag(covariance) ** 0.5


def _of_series(name: str, ours: Callable[..., pd.DataFrame], rows: int) -> Job:
    return of_fit(
        f"`{name}`, {rows:,} x 5",
        partial(tables.numeric, rows, 5),
        f"y ~ {plus(5)}",
        ours=lambda fit, _: _errors(ours(fit)),
        in_r=R(f"sqrt(diag({name}(fit)))", "library(sandwich)"),
    )


_LARGE_IV = f"y ~ x10 + {plus(9)} | z1 + z2 + {plus(9)}"
_SMALL_IV = "mpg ~ wt + hp | disp + drat + hp"

JOBS = [
    Job(
        "`ivreg`, 1,000,000 x 10",
        partial(_instrumented, 1_000_000, 10),
        on_table(lambda d: r.summary(r.ivreg(_LARGE_IV, d)).coefficients.iloc[:, :2]),
        {
            "fixest": R(
                f"coeftable(feols(y ~ {plus(9)} | x10 ~ z1 + z2, d, 'iid', {FIXEST}))[, 1:2]",
                "library(fixest)",
            )
        },
    ),
    Job(
        "`ivreg`, 250,000 x 2, a factor of 4,000 levels",
        partial(_instrumented, 250_000, 2, g=4000),
        on_table(lambda d: estimates(r.ivreg("y ~ x1 + x2 + g | x1 + z1 + z2 + g", d))[1:3]),
        {
            "fixest, absorbed": R(
                f"coeftable(feols(y ~ x1 | g | x2 ~ z1 + z2, d, 'iid', {FIXEST}))[, 1:2]",
                "library(fixest)",
            )
        },
    ),
    Job(
        "`lm` with `vcovCL`, 1,000,000 x 10, 10,000 clusters",
        partial(_clustered, 1_000_000, 10, 10_000),
        on_table(lambda d: _errors(r.vcovCL(r.lm(Y_ON_TEN, d), "firm"))),
        {"fixest": R(f"se(feols({Y_ON_TEN}, d, cluster = ~firm, {FIXEST}))", "library(fixest)")},
    ),
    Job(
        "`ivreg` with diagnostics, mtcars",
        MTCARS,
        on_table(
            lambda d: r.summary(r.ivreg(_SMALL_IV, d), diagnostics=True).diagnostics["statistic"]
        ),
        {
            "R": R(
                f"summary(ivreg({_SMALL_IV}, data = d), diagnostics = TRUE)$diagnostics[, 3]",
                "library(AER)",
            )
        },
    ),
    *(
        of_fit(
            f"`vcovCL` {kind}, 5,000 x 3, 500 clusters",
            partial(_clustered, 5000, 3, 500),
            f"y ~ {plus(3)}",
            ours=lambda fit, _, kind=kind: _errors(r.vcovCL(fit, "firm", kind)),
            in_r=R(f"sqrt(diag(vcovCL(fit, ~firm, '{kind}')))", "library(sandwich)"),
        )
        for kind in ("HC1", "HC2")
    ),
    _of_series("NeweyWest", r.NeweyWest, 200),
    _of_series("NeweyWest", r.NeweyWest, 100_000),
    _of_series("vcovHAC", r.vcovHAC, 200),
]
