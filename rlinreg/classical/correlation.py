"""R's `cor`, `cov`, `var` and `sd`."""

import math
from collections.abc import Sequence
from typing import Any, Literal, get_args, overload

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.classical import variables
from rlinreg.classical.variables import is_table, numeric
from rlinreg.errors import DataError, warn
from rlinreg.porting import public

Use = Literal["everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs"]
# The abbreviations that R's users write.
ShortUse = Literal["complete", "pairwise", "pairwise.complete"]
Method = Literal["pearson", "kendall", "spearman"]
Vector = pd.Series | Sequence[float]
# Up to so many rows, comparing every pair of them is quicker than SciPy's sorting.
_FEW_ROWS = 300


def _matrix(name: str, given: Any) -> tuple[Floats, Any]:
    """A row for each variable, and their names, which a vector lacks."""
    if not is_table(given):
        data = np.atleast_1d(numeric(name, given))
        if data.ndim > 2:
            raise checks.refusal(name, "a vector, a matrix or a table", given)
        return (data.T, range(data.shape[1])) if data.ndim == 2 else (data[None], None)
    if isinstance(given, pd.DataFrame) and all(each.kind in "fiub" for each in given.dtypes):
        return numeric(name, given).T, given.columns
    columns = list(variables.columns(given))
    named = variables.paired({f"Column {key!r} of {name}": each for key, each in columns})[0]
    if not 0 < len(named) == len(columns):
        raise DataError(f"{name} must have columns, each with a name of its own.")
    rows = {label: numeric(label, each).ravel() for label, each in named.items()}
    variables.check_lengths({label: len(row) for label, row in rows.items()})
    names = given.columns if isinstance(given, pd.DataFrame) else list(dict(columns))
    return np.array(list(rows.values())), names


def _rescaled(x: Floats) -> Floats:
    """Variables in extreme units are rescaled, or their squares would overflow or vanish."""
    powers = np.frexp(np.fmax.reduce(np.abs(x), axis=1, initial=0, keepdims=True))[1]
    return np.ldexp(x, -powers) if (np.abs(powers) > 300).any() else x


def _scores(x: Floats, method: str) -> Floats:
    """What the method multiplies and sums, for each variable."""
    if method != "pearson":
        x = pd.DataFrame(x.T).rank().to_numpy().T
    if method == "kendall":
        first, second = np.triu_indices(x.shape[1], 1)
        return np.sign(x[:, first] - x[:, second])
    # Taking away one of its values first leaves a constant variable exactly zero.
    x = x - x[:, :1]
    x -= x.mean(axis=1, keepdims=True)
    return x


def _untied_pairs(x: Floats) -> float:
    ties = np.unique(x, return_counts=True)[1].astype(float)
    return math.nan if np.isnan(x).any() else (len(x) ** 2 - ties @ ties) / 2


def _products(x: Floats, y: Floats, method: str) -> list[Any]:
    """The sums of products, the sums of squares of x and of y, and the number of rows."""
    if (n := x.shape[1]) < 2:
        return [np.full((len(x), len(y)), np.nan), np.nan, np.nan, n]
    if method == "kendall" and n > _FEW_ROWS:
        from scipy.stats import kendalltau

        xx, yy = (np.array(list(map(_untied_pairs, each))) for each in (x, y))
        xy = np.sqrt(np.outer(xx, yy))
        for i, j in np.argwhere(xy > 0):
            if x is not y or i != j:
                is_known = x is y and j < i
                xy[i, j] = xy[j, i] if is_known else xy[i, j] * kendalltau(x[i], y[j])[0]
        return [xy, xx[:, None], yy, n]
    a = _scores(x, method)
    b = a if x is y else _scores(y, method)
    return [a @ b.T, np.vecdot(a, a)[:, None], np.vecdot(b, b), n]


def _pairwise_products(x: Floats, y: Floats, method: str) -> list[Any]:
    """As `_products`, with each pair of variables on the rows where both are present."""
    has_x, has_y = ~np.isnan(x), ~np.isnan(y)
    in_x, in_y = has_x.astype(float), has_y.astype(float)
    n = in_x @ in_y.T
    a, b = (np.where(has, v, 0) for v, has in ((x, has_x), (y, has_y)))
    for v, inside in ((a, in_x), (b, in_y)):
        v -= inside * (v.sum(axis=1) / inside.sum(axis=1))[:, None]
    sum_a, sum_b, raw_a, raw_b = a @ in_y.T, in_x @ b.T, (a * a) @ in_y.T, in_x @ (b * b).T
    xy, xx, yy = a @ b.T - sum_a * sum_b / n, raw_a - sum_a**2 / n, raw_b - sum_b**2 / n
    # Ranks depend on the rows, and the sums above cancel where a pair's rows are far from the mean.
    is_sound = (xx > raw_a / 100) & (yy > raw_b / 100) & (method == "pearson")
    for i, j in np.argwhere(~is_sound):
        if x is y and j < i and not is_sound[j, i]:
            xy[i, j], xx[i, j], yy[i, j] = xy[j, i], yy[j, i], xx[j, i]
        else:
            both = has_x[i] & has_y[j]
            sums = _products(x[i, both][None], y[j, both][None], method)
            xy[i, j], xx[i, j], yy[i, j] = (np.ravel(each)[0] for each in sums[:3])
    return [xy, xx, yy, n]


def _association(given_x: Any, given_y: Any, use: str, method: str, function: str) -> Any:
    use, scaled = checks.choice("use", use, get_args(Use)), function == "cor"
    method = checks.choice("method", method, get_args(Method))
    given = variables.paired({"x": given_x, "y": given_y})[0]
    x, rows = _matrix("x", given["x"])
    if rows is None and given_y is None and function != "var":
        raise DataError(f"{function}() needs both x and y, or a table or matrix as x.")
    y, names = (x, rows) if given_y is None else _matrix("y", given["y"])
    variables.check_lengths({"x": x.shape[1], "y": y.shape[1]})
    if scaled and method == "pearson":
        x, y = (_rescaled(x),) * 2 if x is y else (_rescaled(x), _rescaled(y))
    pairwise = use == "pairwise.complete.obs"
    complete = np.True_ if use == "everything" else ~(np.isnan(x).any(0) | np.isnan(y).any(0))
    if use == "all.obs" and not complete.all():
        raise DataError('There are missing values. To leave them out, use="complete.obs".')
    if use == "complete.obs" and not complete.any():
        raise DataError('No row is complete. Try use="pairwise.complete.obs".')
    if not pairwise and not complete.all():
        x, y = (x[:, complete],) * 2 if x is y else (x[:, complete], y[:, complete])
    with np.errstate(all="ignore"):
        has_gaps = pairwise and not complete.all()
        xy, xx, yy, n = (_pairwise_products if has_gaps else _products)(x, y, method)
        if not scaled:
            result = 2 * xy if method == "kendall" else xy / (n - 1)
        else:
            if np.any(xx == 0) or np.any(yy == 0):
                warn("A standard deviation is zero, so its correlations are NaN.")
            result = np.clip(xy / (np.sqrt(xx) * np.sqrt(yy)), -1, 1)
            if x is y and x.shape[1] > 1:
                np.fill_diagonal(result, np.where(pairwise & np.isnan(np.diag(result)), np.nan, 1))
    if rows is None and names is None:
        return float(result[0, 0])
    return pd.DataFrame(result, rows, names, copy=False)


@overload
def cor(
    x: pd.DataFrame, y: Any = None, use: Use | ShortUse = ..., method: Method = ...
) -> pd.DataFrame: ...
@overload
def cor(x: Vector, y: Vector, use: Use | ShortUse = ..., method: Method = ...) -> float: ...
@overload
def cor(x: Any, y: Any = None, use: Use | ShortUse = ..., method: Method = ...) -> Any: ...
@public
def cor(
    x: Any, y: Any = None, use: Use | ShortUse = "everything", method: Method = "pearson"
) -> Any:
    """The correlation of two vectors, or of each pair of columns: R's `cor`.

    Args:
        x: A vector, a matrix or a table of numbers.
        y: Another, by default `x`. pandas' rows are paired by their labels.
        use: With "everything", a missing value makes the result NaN. "complete.obs" leaves out
            its row, as does "na.or.complete", which allows none to be left.
            "pairwise.complete.obs" does so for each pair of columns, and "all.obs" refuses it.
        method: "pearson", "kendall" or "spearman".

    Returns:
        A float for two vectors, and otherwise a DataFrame.

    >>> from rlinreg import cor, data
    >>> cars = data("cars")
    >>> round(cor(cars["speed"], cars["dist"]), 4)
    0.8069
    """
    return _association(x, y, use, method, "cor")


@overload
def cov(
    x: pd.DataFrame, y: Any = None, use: Use | ShortUse = ..., method: Method = ...
) -> pd.DataFrame: ...
@overload
def cov(x: Vector, y: Vector, use: Use | ShortUse = ..., method: Method = ...) -> float: ...
@overload
def cov(x: Any, y: Any = None, use: Use | ShortUse = ..., method: Method = ...) -> Any: ...
@public
def cov(
    x: Any, y: Any = None, use: Use | ShortUse = "everything", method: Method = "pearson"
) -> Any:
    """The covariance of two vectors, or of each pair of columns: R's `cov`.

    `x`, `y`, `use` and `method` are as in `cor`.

    Returns:
        A float for two vectors, and otherwise a DataFrame.
    """
    return _association(x, y, use, method, "cov")


@overload
def var(
    x: pd.DataFrame, y: Any = None, na_rm: bool = ..., use: Use | ShortUse | None = None
) -> pd.DataFrame: ...
@overload
def var(
    x: Vector, y: Vector | None = None, na_rm: bool = ..., use: Use | ShortUse | None = None
) -> float: ...
@overload
def var(x: Any, y: Any = None, na_rm: bool = ..., use: Use | ShortUse | None = None) -> Any: ...
@public
def var(x: Any, y: Any = None, na_rm: bool = False, use: Use | ShortUse | None = None) -> Any:
    """The variance of a vector, with divisor n - 1, or else the covariances: R's `var`.

    `x`, `y` and `use` are as in `cor`. `na_rm` leaves out the rows with a missing value.

    Returns:
        A float for vectors, and otherwise a DataFrame.
    """
    default = "na.or.complete" if checks.flag("na_rm", na_rm) else "everything"
    return _association(x, y, default if use is None else use, "pearson", "var")


@public
def sd(x: Any, na_rm: bool = False) -> float:
    """The standard deviation of `x`, with divisor n - 1: R's `sd`.

    Returns:
        A float, which is NaN if a value is missing, unless `na_rm` leaves those out.
    """
    if is_table(x):
        raise DataError("sd() takes one column. For each of a DataFrame's, write d.apply(sd).")
    return math.sqrt(var(numeric("x", x).ravel(), na_rm=na_rm))
