"""A fit: the problem, its triangular factor and its solution, as plain frozen data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.design.pieces import augmented, predictors
from rlinreg.design.specification import Design
from rlinreg.errors import RlinregError
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.table import snapshot
from rlinreg.model.problem import Problem
from rlinreg.model.reduced import Reduced, reduce_rows
from rlinreg.model.rows import InMemory, Layout, PerRow, Rows
from rlinreg.solver.compensated import Misfit, misfit
from rlinreg.solver.least_squares import LeastSquares, Solution, least_squares
from rlinreg.solver.refinement import refined
from rlinreg.solver.ridge import ridge_path
from rlinreg.solver.triangle import Triangle


def fitted_means(design: Design, coefficients: Floats, frame: ModelFrame) -> Floats:
    means = predictors(design, frame).times(coefficients)
    return means if frame.offset is None else means + frame.offset


def raw_residuals(design: Design, coefficients: Floats, frame: ModelFrame) -> Floats:
    assert frame.response is not None
    return frame.response - fitted_means(design, coefficients, frame)


def _misfit(design: Design, coefficients: Floats, frame: ModelFrame) -> Misfit:
    return misfit(augmented(design, frame), coefficients)


def _solve(problem: Problem, triangle: Triangle) -> Solution:
    request, design = problem.request, problem.design
    if request.ridge:
        return ridge_path(triangle, design.intercept, request.convention).solution(request.ridge)

    def measure(coefficients: Floats) -> Misfit:
        return problem.rows.reduce(partial(_misfit, design, coefficients))

    solution = least_squares(triangle, request.tol)
    return refined(solution, triangle, measure, _tolerated_error(problem, triangle))


def _tolerated_error(problem: Problem, triangle: Triangle) -> float:
    """Refinement costs several passes, so the dearer a pass is, the more must be at stake."""
    cells = triangle.observations * problem.design.width
    if cells < 1e6 and isinstance(problem.rows, InMemory):
        return 1e-13
    return 1e-9 if cells < 3e7 else 1e-7


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """`anova` is the path that `step` took, for a fit that it returned."""

    problem: Problem
    reduced: Reduced
    solution: Solution
    anova: pd.DataFrame | None = None

    @classmethod
    def of(cls, problem: Problem) -> Self:
        reduced = reduce_rows(problem)
        return cls(problem, reduced, _solve(problem, reduced.triangle))

    @property
    def design(self) -> Design:
        return self.problem.design

    @property
    def rows(self) -> Rows:
        return self.problem.rows

    @property
    def coefficients(self) -> pd.Series:
        """The estimates under R's names, with NaN for an aliased column."""
        return named_coefficients(self.problem, self.solution.coefficients)

    @property
    def rss(self) -> float:
        """The residual sum of squares, weighted if the fit is."""
        return self.solution.rss

    @property
    def ridge(self) -> float:
        return self.problem.request.ridge

    @property
    def rank(self) -> int:
        """The number of coefficients that were estimated."""
        return len(self.solution.kept)

    @property
    def df_residual(self) -> float:
        """Observations less the rank or, for ridge, less the effective degrees of freedom."""
        return self.reduced.triangle.observations - self.solution.model_df

    @property
    def fitted_values(self) -> PerRow:
        return _callers_copy(self._fitted_values)

    @property
    def residuals(self) -> PerRow:
        """The response less the fitted values, unweighted."""
        return _callers_copy(self._residuals)

    @cached_property
    def _fitted_values(self) -> PerRow:
        return self._shaped_as_y(fitted_means)

    @cached_property
    def _residuals(self) -> PerRow:
        return self._shaped_as_y(raw_residuals)

    def _shaped_as_y(self, compute: Callable[[Design, Floats, ModelFrame], Floats]) -> PerRow:
        form = self.problem.request.matrix_form
        layout = Layout(form.y_column if form else None)
        return self.rows.per_row(partial(compute, self.design, self.solution.effective), layout)


def _callers_copy(cached: PerRow) -> PerRow:
    """A result that the caller can edit without changing the fit."""
    return snapshot(cached) if isinstance(cached, pd.Series | pd.DataFrame) else cached.copy()


def named_coefficients(problem: Problem, coefficients: Floats) -> pd.Series:
    series = pd.Series(coefficients, problem.design.names.view(), copy=True)
    if (form := problem.request.matrix_form) and form.y_column:
        # So that predict(X, fit.coefficients) has the shape of y too.
        series.attrs["y_column"] = form.y_column
    return series


def require_fit(given: Any, function: str) -> Fit:
    if not isinstance(given, Fit):
        raise RlinregError(
            f"{function}() needs a fit from lm() or linreg(), not a {type(given).__name__}."
        )
    return given


def require_least_squares(given: Any, function: str) -> LeastSquares:
    solution = require_fit(given, function).solution
    if not isinstance(solution, LeastSquares):
        raise RlinregError(
            f"{function}() has no valid meaning for a ridge fit: ridge estimates are biased, so "
            "the intervals, tests and criteria of least squares do not hold. Refit with "
            "update(fit, ridge=0), or compare penalties with selectlambda()."
        )
    return solution
