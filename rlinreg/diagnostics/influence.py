"""Leverage and leave-one-out diagnostics, from each row and the triangular factor alone."""

from functools import cached_property, partial
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import DataError, RlinregError
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.estimates import kept_names, require_tests, sigma
from rlinreg.inference.extractors import copied
from rlinreg.interface.dispatch import generic
from rlinreg.interface.generics import df_residual
from rlinreg.interface.hooks import (
    Scores,
    deletion_diagnostics,
    estfun,
    leverages,
    residual_scale,
    solution,
)
from rlinreg.interface.model import Model, remembered
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.least_squares import Solution, least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import Stored, TallMatrix
from rlinreg.porting import public
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import Labelling, PerRow

LinearResidual = Literal["sd.1", "predictive"]
# A difference under this share of the RSS has few correct digits.
_CANCELLED = 1e-12


def slacks(leverage: Floats) -> Floats:
    """1 - h, which is the variance of a residual over that of an error."""
    return np.where(leverage < 1, 1 - leverage, np.nan)


class Influence:
    """The diagnostics of one frame's rows, by the formulas of least squares.

    Where the leverage is 1, most are NaN.
    """

    def __init__(
        self,
        scores: OfFrame[Scores],
        solution: Solution,
        df: float,
        sigma: float,
        frame: ModelFrame,
    ) -> None:
        self.regressors, self.residuals = scores(frame)
        self.solution = solution
        self.df = df
        self.sigma = sigma
        self.frame = frame

    @classmethod
    def of(cls, fit: Model) -> OfFrame["Influence"]:
        return partial(cls, estfun(fit), solution(fit), df_residual(fit), residual_scale(fit))

    @cached_property
    def leverage(self) -> Floats:
        return self.solution.leverages(self.regressors)

    @cached_property
    def slack(self) -> Floats:
        return slacks(self.leverage)

    @cached_property
    def left_out(self) -> Floats:
        """The residual from the fit without the row."""
        return self.residuals / self.slack

    @cached_property
    def sigma_without(self) -> Floats:
        rss = self.solution.rss - np.nan_to_num(self.residuals * self.left_out)
        # A row of zero weight takes no degree of freedom with it.
        df = self.df - (1 if self.frame.weights is None else np.sign(self.frame.weights))
        if self.df > 1:
            for row in np.flatnonzero(np.abs(rss) < _CANCELLED * self.solution.rss):
                rss[row] = self._rss_without(int(row))
        return np.sqrt(np.maximum(rss, 0) / np.where(df > 0, df, np.nan))

    def _rss_without(self, row: int) -> float:
        """Summed over the other rows, for an outlier that has nearly all of the RSS."""
        weights, rows = self.frame.weights, self.df + self.solution.model_df
        if (self.frame.size if weights is None else np.count_nonzero(weights)) < round(rows):
            raise DataError(
                f"Row {self.frame.index[row]} has nearly all of the RSS, so the fit without it "
                "needs the other rows in memory. Correct or drop it, or fit to data.compute()."
            )
        root = self.solution.zero_filled(self.solution.leverage_root)
        own = self.regressors.take(slice(row, row + 1)).times(root)[0]
        others = self.residuals + self.regressors.times(root @ own) * self.left_out[row]
        return float(np.square(np.delete(others, row)).sum())

    @property
    def standardized(self) -> Floats:
        return finite(self.residuals / (self.sigma * np.sqrt(self.slack)))

    @property
    def studentized(self) -> Floats:
        return finite(self.residuals / (self.sigma_without * np.sqrt(self.slack)))

    @property
    def cooks(self) -> Floats:
        return self.standardized**2 * self.leverage / (self.slack * self.solution.model_df)

    @property
    def dffits(self) -> Floats:
        return self.studentized * np.sqrt(self.leverage / self.slack)

    @property
    def covratio(self) -> Floats:
        return (self.sigma_without / self.sigma) ** (2 * self.solution.model_df) / self.slack

    @property
    def dfbeta(self) -> Floats:
        root = self.solution.covariance_root
        changes = self.regressors.times(self.solution.zero_filled(root @ root.T))
        changes *= np.nan_to_num(self.left_out)[:, None]
        return changes

    @property
    def dfbetas(self) -> Floats:
        changes = self.dfbeta
        changes /= self.sigma_without[:, None]
        changes /= column_norms(self.solution.covariance_root.T)
        return changes


def finite(values: Floats) -> Floats:
    values[np.isinf(values)] = np.nan
    return values


def _measured(name: str, influence: OfFrame[Influence], frame: ModelFrame) -> Floats:
    with np.errstate(all="ignore"):
        values = getattr(influence(frame), name)
    # The fit keeps some of the vectors, and the user may edit the result.
    return values.copy() if values.ndim == 1 else values


def measure(fit: Model, name: str) -> OfFrame[Floats]:
    """An attribute of `Influence`. In memory, all of them share one pass for the leverages."""
    return partial(_measured, name, remembered(deletion_diagnostics, fit))


def sigmas_without(fit: Model) -> PerRow:
    return fit.rows.per_row(measure(fit, "sigma_without"), Labelling(None, sigma(fit), True))


def check_infl(fit: Model, infl: object) -> None:
    """R's `infl=` only spares a second computation, as the fit's own cache does here."""
    if infl is not None and not np.array_equal(
        getattr(infl, "sigma", np.nan), sigmas_without(fit), equal_nan=True
    ):
        raise RlinregError("infl must be influence(fit) of this same fit. Leave it out.")


def per_row_measure(fit: Model, name: str, infl: object = None) -> PerRow:
    require_tests(fit)
    check_infl(fit, infl)
    labelling = Labelling(kept_names(fit), fill=0) if name in ("dfbeta", "dfbetas") else Labelling()
    return fit.rows.per_row(measure(fit, name), labelling._replace(weighted_only=True))


@generic
def hatvalues(fit: Model, *, infl: object = None) -> pd.Series:
    """Each row's leverage: R's `hatvalues`. For ridge, the diagonal of the ridge hat matrix.

    Args:
        fit: A fit of `lm`, `linreg`, `glm` or the like.
        infl: R's way to reuse `influence(fit)`, which is never needed here.

    Returns:
        A Series on the data's index, without the rows of zero weight. On Dask it is lazy.

    >>> from rlinreg import data, hatvalues, lm
    >>> hatvalues(lm("mpg ~ wt", data("mtcars"))).idxmax()
    'Lincoln Continental'
    """
    check_infl(fit, infl)
    values = partial(copied, remembered(leverages, fit))
    return fit.rows.per_row(values, Labelling(fill=0, weighted_only=True))


@generic
def rstandard(
    fit: Model,
    type: LinearResidual | Literal["deviance", "pearson"] = "sd.1",
    *,
    infl: object = None,
) -> pd.Series:
    """The residuals over their standard errors: R's `rstandard`.

    `fit` is from `lm` or `glm`, and `infl` is as in `hatvalues`.

    Args:
        type: For `lm`, "sd.1", or "predictive" for the residuals of the fits without each row. For
            `glm`, "deviance" or "pearson".

    Returns:
        A Series, as from `hatvalues`.

    >>> from rlinreg import data, lm, rstandard
    >>> rstandard(lm("mpg ~ wt", data("mtcars"))).nlargest(1).round(3).to_dict()
    {'Fiat 128': 2.335}
    """
    is_predictive = checks.choice("type", type, get_args(LinearResidual)) == "predictive"
    return per_row_measure(fit, "left_out" if is_predictive else "standardized", infl)


@generic
def rstudent(fit: Model, *, infl: object = None) -> pd.Series:
    """Residuals scaled by the error of the fit without each row: R's `rstudent`.

    `fit` is from `lm` or `glm`, and `infl` is as in `hatvalues`.

    Returns:
        A Series, as from `hatvalues`.

    >>> from rlinreg import data, lm, rstudent
    >>> rstudent(lm("mpg ~ wt", data("mtcars"))).nlargest(1).round(3).to_dict()
    {'Fiat 128': 2.538}
    """
    return per_row_measure(fit, "studentized", infl)


@generic
def cooks_distance(fit: Model, *, infl: object = None) -> pd.Series:
    """How far each row moves all the fitted values: R's `cooks.distance`.

    `fit` is from `lm` or `glm`, and `infl` is as in `hatvalues`.

    Returns:
        A Series, as from `hatvalues`.

    >>> from rlinreg import cooks_distance, data, lm
    >>> cooks_distance(lm("mpg ~ wt", data("mtcars"))).nlargest(1).round(3).to_dict()
    {'Chrysler Imperial': 0.532}
    """
    return per_row_measure(fit, "cooks", infl)


@generic
def dffits(fit: Model, *, infl: object = None) -> pd.Series:
    """How far each row moves its own fitted value, in standard errors: R's `dffits`.

    `fit` is from `lm` or `glm`, and `infl` is as in `hatvalues`.

    Returns:
        A Series, as from `hatvalues`.

    >>> from rlinreg import data, dffits, lm
    >>> dffits(lm("mpg ~ wt", data("mtcars"))).idxmax()
    'Chrysler Imperial'
    """
    return per_row_measure(fit, "dffits", infl)


@generic
def covratio(fit: Model, *, infl: object = None) -> pd.Series:
    """How leaving each row out changes the determinant of the covariance: R's `covratio`.

    `fit` is from `lm` or `glm`, and `infl` is as in `hatvalues`.

    Returns:
        A Series, as from `hatvalues`.

    >>> from rlinreg import covratio, data, lm
    >>> covratio(lm("mpg ~ wt", data("mtcars"))).idxmin()
    'Fiat 128'
    """
    return per_row_measure(fit, "covratio", infl)


@generic
def dfbeta(fit: Model, *, infl: object = None) -> pd.DataFrame:
    """How far each row moves each coefficient: R's `dfbeta`.

    `fit` is from `lm` or `glm`, and `infl` is as in `hatvalues`.

    Returns:
        A DataFrame with a column for each coefficient that is not aliased.

    >>> from rlinreg import data, dfbeta, lm
    >>> dfbeta(lm("mpg ~ wt", data("mtcars")))["wt"].idxmax()
    'Chrysler Imperial'
    """
    return per_row_measure(fit, "dfbeta", infl)


@generic
def dfbetas(fit: Model, *, infl: object = None) -> pd.DataFrame:
    """How far each row moves each coefficient, in standard errors: R's `dfbetas`.

    `fit` is from `lm` or `glm`, and `infl` is as in `hatvalues`.

    Returns:
        A DataFrame with a column for each coefficient that is not aliased.

    >>> from rlinreg import data, dfbetas, lm
    >>> dfbetas(lm("mpg ~ wt", data("mtcars")))["wt"].nlargest(1).round(3).to_dict()
    {'Chrysler Imperial': 1.006}
    """
    return per_row_measure(fit, "dfbetas", infl)


@public
def hat(x: Any, intercept: bool = True) -> pd.Series:
    """The leverages of the rows of a matrix: R's `hat`. For a fit, see `hatvalues`.

    Args:
        x: A vector, a matrix or a table of numbers, with none missing.
        intercept: Whether to add a column of ones. One that `x` has already does no harm.

    Returns:
        A Series, on the index of `x` if it has one.

    >>> from rlinreg import hat
    >>> hat([1, 2, 4, 8]).round(3).tolist()
    [0.513, 0.357, 0.252, 0.878]
    """
    wanted = "a matrix of numbers, such as model_matrix(fit)"
    values = checks.finite_array("x", x, wanted, most_dimensions=2)
    rows, intercept = len(values), checks.flag("intercept", intercept)
    columns = [*[Stored(np.ones(rows))] * intercept, Stored(values)]
    # The reduction expects a response, on which no leverage depends.
    with_response = TallMatrix([*columns, Stored(np.zeros(rows))], range(rows), None, intercept)
    solved = least_squares(triangulate(with_response))
    index = x.index.view() if isinstance(x, pd.Series | pd.DataFrame) else None
    return pd.Series(solved.leverages(TallMatrix(columns, range(rows))), index)
