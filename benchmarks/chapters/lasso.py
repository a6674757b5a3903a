"""The lasso's path and its cross-validation."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks import tables
from benchmarks.contenders import Contender, Timed, answering
from benchmarks.job import Job, MakeTable, Peers, R

R_ARRAYS = "library(glmnet); y <- d$y; x <- as.matrix(d[names(d) != 'y'])"
# At its default threshold glmnet stops about 1e-3 short, so answers are from a tighter run.
_CONVERGED, _TOLERANCE = "thresh = 1e-18, maxit = 1e7", 1e-6
# How many penalties are compared. scikit-learn does not end a path early.
_COMPARED = 90


def _sparse(rows: int, width: int) -> pd.DataFrame:
    """Neighbouring predictors are correlated, and ten of them matter."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, width))
    x[:, 1:] += 0.5 * x[:, :-1]
    y = x[:, :: width // 10][:, :10] @ rng.normal(size=10) + 2 * rng.normal(size=rows)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def _two_classes(make: MakeTable) -> pd.DataFrame:
    table = make()
    return table.assign(y=(table.y > table.y.median()) * 1.0)


def _counts(make: MakeTable) -> pd.DataFrame:
    table = make()
    return table.assign(y=np.random.default_rng(1).poisson(np.exp(table.y / table.y.std())))


def _on_x_and_y(run: Callable[[np.ndarray, np.ndarray], Any]) -> Contender:
    def set_up(table: pd.DataFrame) -> Timed:
        return partial(run, table.drop(columns="y").to_numpy(), table.y.to_numpy())

    return set_up


def _lasso_cv(x: np.ndarray, y: np.ndarray) -> None:
    from sklearn.linear_model import LassoCV

    LassoCV(cv=10).fit(x, y)


def _lasso_path(x: np.ndarray, y: np.ndarray, **options: float) -> np.ndarray:
    from sklearn.linear_model import lasso_path

    spreads = x.std(axis=0)
    slopes = lasso_path((x - x.mean(axis=0)) / spreads, y - y.mean(), eps=0.01, **options)[1]
    return slopes[:, :_COMPARED] / spreads[:, None]


def _validation(size: str, table: MakeTable, family: str, **peers: Any) -> Job:
    def ours(x: np.ndarray, y: np.ndarray) -> list[float]:
        fit = r.cv_glmnet(x, y, family=family, foldid=np.arange(len(y)) % 10)
        return [fit.lambda_1se, *fit.cvm[:_COMPARED]]

    call = f"cv.glmnet(x, y, family = '{family}', foldid = rep_len(1:10, nrow(x))"
    converged = f"with({call}, {_CONVERGED}), c(lambda.1se, head(cvm, {_COMPARED})))"
    everyone: Peers = {"cv.glmnet": R(f"{call})", R_ARRAYS).answering(converged), **peers}
    return Job(f"`cv_glmnet`, {family}, {size}", table, _on_x_and_y(ours), everyone, _TOLERANCE)


def _path(
    size: str, table: MakeTable, alpha: float = 1, family: str = "gaussian", **peers: Any
) -> Job:
    def ours(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return r.glmnet(x, y, family, alpha=alpha).beta.to_numpy()[:, :_COMPARED]

    call = f"glmnet(x, y, '{family}', alpha = {alpha}"
    converged = f"head(t(as.matrix({call}, {_CONVERGED})$beta)), {_COMPARED})"
    everyone: Peers = {"glmnet": R(f"{call})", R_ARRAYS).answering(converged), **peers}
    return Job(f"`glmnet` path, {size}", table, _on_x_and_y(ours), everyone, _TOLERANCE)


def _mtcars() -> pd.DataFrame:
    return r.data("mtcars").rename(columns={"mpg": "y"})


_SQUARE = partial(_sparse, 700, 650)

JOBS = [
    _validation(
        "100,000 x 50",
        partial(tables.numeric, 100_000, 50),
        "gaussian",
        LassoCV=_on_x_and_y(_lasso_cv),
    ),
    _path(
        "200 x 5,000",
        partial(_sparse, 200, 5000),
        lasso_path=answering(
            _on_x_and_y(_lasso_path), _on_x_and_y(partial(_lasso_path, tol=1e-11, max_iter=10**6))
        ),
    ),
    _validation("20,000 x 50", partial(_two_classes, partial(_sparse, 20_000, 50)), "binomial"),
    _path("ridge, 2,000 x 300", partial(_sparse, 2000, 300), alpha=0),
    _path("binomial ridge, 700 x 650", partial(_two_classes, _SQUARE), 0, "binomial"),
    _path("Poisson ridge, 700 x 650", partial(_counts, _SQUARE), 0, "poisson"),
    _path("binomial, alpha = 0.05, 700 x 650", partial(_two_classes, _SQUARE), 0.05, "binomial"),
    _path("mtcars", _mtcars),
    _validation("mtcars", _mtcars, "gaussian"),
    _validation("300 x 20", partial(_two_classes, partial(_sparse, 300, 20)), "binomial"),
]
