"""The code that is timed, for rlinreg and for its Python peers.

A `Contender` takes the table, does any set-up, and returns what to time. A peer's library is
imported inside its function, so that one that is absent is just left out.
"""

import subprocess
import sys
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import lapack

import rlinreg as r

Timed = Callable[[], Any]
Contender = Callable[[pd.DataFrame], Timed]
# Something done with a fit and with new data.
Use = Callable[[Any, pd.DataFrame], Any]

LAMBDAS = np.linspace(0.2, 20, 100)


def on_table(run: Callable[[pd.DataFrame], Any]) -> Contender:
    return lambda table: partial(run, table)


def on_arrays(run: Callable[[np.ndarray, np.ndarray], Any]) -> Contender:
    """Time a function of y and X, where X has its column of ones."""

    def set_up(table: pd.DataFrame) -> Timed:
        x = np.column_stack([np.ones(len(table)), table.drop(columns="y")])
        return partial(run, table.y.to_numpy(), x)

    return set_up


def on_fit(fitter: Callable[..., Any], formula: str, use: Use, rows: int | None) -> Contender:
    """Time a use of a fit that is already made, with the table's first `rows` as new data."""
    return lambda table: partial(use, fitter(formula, table), table[:rows])


def discarded(run: Callable[..., Any]) -> Callable[..., None]:
    """For a contender whose answer cannot be compared."""

    def run_and_discard(*arguments: Any) -> None:
        run(*arguments)

    return run_and_discard


def answering(timed: Contender, converged: Contender) -> Contender:
    """Time a peer at its defaults, but take the answer from one run of it to convergence."""

    def set_up(table: pd.DataFrame) -> Timed:
        run, answer = timed(table), converged(table)()
        return lambda: (run(), answer)[1]

    return set_up


def importing(modules: str) -> Contender:
    command = [sys.executable, "-c", f"import {modules}"]
    return lambda _: discarded(lambda: subprocess.run(command, check=True))


def factor_and_inverse(table: pd.DataFrame) -> Timed:
    """Of a dense matrix with a column for each level of g."""
    gram = np.eye(table.g.nunique(), order="F") + 1
    return discarded(lambda: lapack.dtrtri(lapack.dpotrf(gram)[0], overwrite_c=True))


# rlinreg


def estimates(fit: Any) -> np.ndarray:
    """The coefficients and their standard errors."""
    return r.summary(fit).coefficients.to_numpy()[:, :2]


def lm(formula: str, weights: str | None, table: pd.DataFrame) -> Timed:
    return lambda: estimates(r.lm(formula, table, weights=weights))


def lm_on_polars(table: pd.DataFrame) -> Timed:
    import polars as pl

    frame = pl.from_pandas(table)
    return lambda: estimates(r.lm("y ~ .", frame))


def diagnostics(fit: Any, _: pd.DataFrame) -> list[Any]:
    # A copy of the fit has not yet worked out its leverages.
    fit = copy(fit)
    return [r.hatvalues(fit), r.rstandard(fit), r.cooks_distance(fit)]


# statsmodels


def statsmodels_fit(formula: str, table: pd.DataFrame, weights: str | None = None) -> Any:
    import statsmodels.formula.api as smf

    model = smf.wls(formula, table, weights=table[weights]) if weights else smf.ols(formula, table)
    return model.fit()


def _statsmodels_estimates(fit: Any) -> list[Any]:
    return [fit.params, fit.bse]


def statsmodels(formula: str, weights: str | None, table: pd.DataFrame) -> Timed:
    return lambda: _statsmodels_estimates(statsmodels_fit(formula, table, weights))


def statsmodels_ols(y: np.ndarray, x: np.ndarray) -> list[Any]:
    import statsmodels.api as sm

    return _statsmodels_estimates(sm.OLS(y, x).fit())


def statsmodels_diagnostics(fit: Any, _: pd.DataFrame) -> list[Any]:
    influence = fit.get_influence()
    return [
        influence.hat_matrix_diag,
        influence.resid_studentized_internal,
        influence.cooks_distance[0],
    ]


# scikit-learn


def sklearn_ridge(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import Ridge

    return Ridge(5, fit_intercept=False).fit(x, y).coef_


def sklearn_ridge_cv(y: np.ndarray, x: np.ndarray) -> float:
    from sklearn.linear_model import RidgeCV

    return -RidgeCV(LAMBDAS, fit_intercept=False).fit(x, y).best_score_


def sklearn_sgd(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import SGDRegressor

    model = SGDRegressor(
        learning_rate="constant",
        eta0=0.01,
        max_iter=100,
        penalty=None,
        fit_intercept=False,
        shuffle=False,
        tol=None,
    )
    return model.fit(x, y).coef_


# pyfixest and polars-ols


def pyfixest(formula: str, weights: str | None, table: pd.DataFrame) -> Timed:
    from pyfixest import feols

    return lambda: feols(formula, table, vcov="iid", weights=weights).tidy().iloc[:, :2]


def polars_ols(table: pd.DataFrame) -> Timed:
    import polars as pl
    from polars_ols import compute_least_squares

    frame, names = pl.from_pandas(table), table.columns.drop("y")

    def run() -> Any:
        fit = compute_least_squares(
            pl.col("y"), *map(pl.col, names), add_intercept=True, mode="statistics"
        )
        row = frame.select(fit).item()
        return [row["coefficients"], row["standard_errors"]]

    return run
