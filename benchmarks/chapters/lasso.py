"""The lasso's path and its cross-validation."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import rlinreg as r
from benchmarks import tables
from benchmarks.contenders import Contender, Timed, discarded
from benchmarks.job import Job, MakeTable, Peers, R

R_ARRAYS = "library(glmnet); y <- d$y; x <- as.matrix(d[names(d) != 'y'])"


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


def _on_x_and_y(run: Callable[[np.ndarray, np.ndarray], Any]) -> Contender:
    def set_up(table: pd.DataFrame) -> Timed:
        return partial(run, table.drop(columns="y").to_numpy(), table.y.to_numpy())

    return set_up


def _lasso_cv(x: np.ndarray, y: np.ndarray) -> None:
    from sklearn.linear_model import LassoCV

    LassoCV(cv=10).fit(x, y)


def _lasso_path(x: np.ndarray, y: np.ndarray) -> None:
    from sklearn.linear_model import lasso_path

    lasso_path((x - x.mean(axis=0)) / x.std(axis=0), y - y.mean(), eps=0.01)


def _validation(size: str, table: MakeTable, family: str, **peers: Any) -> Job:
    def ours(x: np.ndarray, y: np.ndarray) -> float:
        return r.cv_glmnet(x, y, family=family, foldid=np.arange(len(y)) % 10).lambda_1se

    code = f"cv.glmnet(x, y, family = '{family}', foldid = rep_len(1:10, nrow(x)))$lambda.1se"
    everyone: Peers = {"cv.glmnet": R(code, R_ARRAYS), **peers}
    return Job(f"`cv_glmnet`, {family}, {size}", table, _on_x_and_y(ours), everyone)


def _path(size: str, table: MakeTable, alpha: float = 1, **peers: Any) -> Job:
    everyone: Peers = {"glmnet": R(f"glmnet(x, y, alpha = {alpha}); NULL", R_ARRAYS), **peers}
    ours = _on_x_and_y(discarded(partial(r.glmnet, alpha=alpha)))
    return Job(f"`glmnet` path, {size}", table, ours, everyone)


def _mtcars() -> pd.DataFrame:
    return r.data("mtcars").rename(columns={"mpg": "y"})


JOBS = [
    _validation(
        "100,000 x 50",
        partial(tables.numeric, 100_000, 50),
        "gaussian",
        LassoCV=_on_x_and_y(_lasso_cv),
    ),
    _path("200 x 5,000", partial(_sparse, 200, 5000), lasso_path=_on_x_and_y(_lasso_path)),
    _validation("20,000 x 50", partial(_two_classes, partial(_sparse, 20_000, 50)), "binomial"),
    _path("ridge, 2,000 x 300", partial(_sparse, 2000, 300), alpha=0),
    _path("mtcars", _mtcars),
    _validation("mtcars", _mtcars, "gaussian"),
    _validation("300 x 20", partial(_two_classes, partial(_sparse, 300, 20)), "binomial"),
]
