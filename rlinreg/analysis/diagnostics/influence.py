"""Leverage and leave-one-out diagnostics, from each row and the triangular factor alone."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from operator import attrgetter
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from rlinreg import checks
from rlinreg.analysis.estimates import kept_names
from rlinreg.analysis.extractors import check_per_row_size, pearson_residuals
from rlinreg.arrays import Floats
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.model.fit import Fit, require_fit, require_least_squares
from rlinreg.model.rows import InMemory, Layout, PerRow
from rlinreg.solver.least_squares import Solution
from rlinreg.solver.linear_algebra import column_norms, squared_norms


def leverages(solution: Solution, basis: Floats) -> Floats:
    """From rows of the weighted design times the solution's `leverage_root`."""
    values = squared_norms(basis)
    values[values > 1 - solution.leverage_rounding] = 1
    return values


def slacks(leverage: Floats) -> Floats:
    return np.where(leverage < 1, 1 - leverage, np.nan)


class Influence:
    """The diagnostics of one frame's rows. Where the leverage is 1, most are NaN."""

    def __init__(self, design: Design, solution: Solution, df: float, frame: ModelFrame) -> None:
        self.design = design
        self.solution = solution
        self.df = df
        self.frame = frame
        self.sigma = math.sqrt(solution.rss / df) if df > 0 else math.nan

    @cached_property
    def leverage(self) -> Floats:
        root = self.solution.zero_filled(self.solution.leverage_root)
        return predictors(self.design, self.frame, weighted=True).times(
            root, partial(leverages, self.solution)
        )

    @cached_property
    def residuals(self) -> Floats:
        return pearson_residuals(self.design, self.solution.effective, self.frame)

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
        return np.sqrt(np.maximum(rss, 0) / np.where(df > 0, df, np.nan))

    @property
    def standardized(self) -> Floats:
        return _finite(self.residuals / (self.sigma * np.sqrt(self.slack)))

    @property
    def studentized(self) -> Floats:
        return _finite(self.residuals / (self.sigma_without * np.sqrt(self.slack)))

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
        changes = predictors(self.design, self.frame, weighted=True).times(
            self.solution.zero_filled(root @ root.T)
        )
        changes *= np.nan_to_num(self.left_out)[:, None]
        return changes

    @property
    def dfbetas(self) -> Floats:
        changes = self.dfbeta
        changes /= self.sigma_without[:, None]
        changes /= column_norms(self.solution.covariance_root.T)
        return changes


def _finite(values: Floats) -> Floats:
    values[np.isinf(values)] = np.nan
    return values


def _measured(
    measure: Callable[[Influence], Any],
    design: Design,
    solution: Solution,
    df: float,
    frame: ModelFrame,
) -> Any:
    with np.errstate(all="ignore"):
        return measure(Influence(design, solution, df, frame))


def of_influence(fit: Fit, measure: Callable[[Influence], Any]) -> Callable[[ModelFrame], Any]:
    """A function of a frame that carries the fit's numbers, but not its rows."""
    return partial(_measured, measure, fit.design, fit.solution, fit.df_residual)


# Diagnostics are usually asked for several at a time, and they share their dearest parts.
_IN_MEMORY: WeakKeyDictionary[Fit, Influence] = WeakKeyDictionary()


def _labelled(fit: Fit, attribute: str, layout: Layout) -> PerRow:
    if not isinstance(fit.rows, InMemory):
        return fit.rows.per_row(of_influence(fit, attrgetter(attribute)), layout)
    if fit not in _IN_MEMORY:
        _IN_MEMORY[fit] = Influence(fit.design, fit.solution, fit.df_residual, fit.rows.frame)
    with np.errstate(all="ignore"):
        return layout.label(getattr(_IN_MEMORY[fit], attribute).copy(), fit.rows.frame)


def _per_row(fit: Fit, function: str, attribute: str) -> PerRow:
    require_least_squares(fit, function)
    return _labelled(fit, attribute, Layout(weighted_only=True))


def _per_coefficient(fit: Fit, function: str) -> PerRow:
    require_least_squares(fit, function)
    check_per_row_size(fit, f"The result of {function}()")
    layout = Layout(kept_names(fit), fill=0, weighted_only=True)
    return fit.rows.per_row(of_influence(fit, attrgetter(function)), layout)


def hatvalues(fit: Fit) -> PerRow:
    """Each row's leverage: R's `hatvalues`. For ridge, the diagonal of the ridge hat matrix.

    >>> from rlinreg import data, hatvalues, lm
    >>> hatvalues(lm("mpg ~ wt", data("mtcars"))).idxmax()
    'Lincoln Continental'
    """
    return _labelled(require_fit(fit, "hatvalues"), "leverage", Layout(fill=0, weighted_only=True))


def rstandard(fit: Fit, type: str = "sd.1") -> PerRow:
    """Standardized residuals, or with "predictive" the leave-one-out ones: R's `rstandard`.

    >>> from rlinreg import data, lm, rstandard
    >>> rstandard(lm("mpg ~ wt", data("mtcars"))).nlargest(1).round(3).to_dict()
    {'Fiat 128': 2.335}
    """
    is_predictive = checks.choice("type", type, ("sd.1", "predictive")) == "predictive"
    return _per_row(fit, "rstandard", "left_out" if is_predictive else "standardized")


def rstudent(fit: Fit) -> PerRow:
    """Residuals scaled by the error of the fit without each row: R's `rstudent`.

    >>> from rlinreg import data, lm, rstudent
    >>> rstudent(lm("mpg ~ wt", data("mtcars"))).nlargest(1).round(3).to_dict()
    {'Fiat 128': 2.538}
    """
    return _per_row(fit, "rstudent", "studentized")


def cooks_distance(fit: Fit) -> PerRow:
    """How far each row moves all the fitted values: R's `cooks.distance`.

    >>> from rlinreg import cooks_distance, data, lm
    >>> cooks_distance(lm("mpg ~ wt", data("mtcars"))).nlargest(1).round(3).to_dict()
    {'Chrysler Imperial': 0.532}
    """
    return _per_row(fit, "cooks_distance", "cooks")


def dffits(fit: Fit) -> PerRow:
    """How far each row moves its own fitted value, in standard errors: R's `dffits`.

    >>> from rlinreg import data, dffits, lm
    >>> dffits(lm("mpg ~ wt", data("mtcars"))).idxmax()
    'Chrysler Imperial'
    """
    return _per_row(fit, "dffits", "dffits")


def covratio(fit: Fit) -> PerRow:
    """How leaving each row out changes the determinant of the covariance: R's `covratio`.

    >>> from rlinreg import covratio, data, lm
    >>> covratio(lm("mpg ~ wt", data("mtcars"))).idxmin()
    'Fiat 128'
    """
    return _per_row(fit, "covratio", "covratio")


def dfbeta(fit: Fit) -> PerRow:
    """How far each row moves each coefficient: R's `dfbeta`.

    >>> from rlinreg import data, dfbeta, lm
    >>> dfbeta(lm("mpg ~ wt", data("mtcars")))["wt"].idxmax()
    'Chrysler Imperial'
    """
    return _per_coefficient(fit, "dfbeta")


def dfbetas(fit: Fit) -> PerRow:
    """How far each row moves each coefficient, in standard errors: R's `dfbetas`.

    >>> from rlinreg import data, dfbetas, lm
    >>> dfbetas(lm("mpg ~ wt", data("mtcars")))["wt"].nlargest(1).round(3).to_dict()
    {'Chrysler Imperial': 1.006}
    """
    return _per_coefficient(fit, "dfbetas")
