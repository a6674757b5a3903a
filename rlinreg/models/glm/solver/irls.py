"""Iteratively reweighted least squares, with R's starting values and stopping rule."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import DataError
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glm.solver.scoring import Likelihood, Observations, Sweep, deviance_at, sweep
from rlinreg.progress import progress

# R's limit for a column to count as aliased in a reweighted fit.
TOLERANCE = 1e-11
_MOST_HALVINGS = 60

# Applies a function to each part of the rows, and merges the results.
Reduce = Callable[[Callable[[Observations], Any]], Any]


def in_memory(rows: Observations) -> Reduce:
    return lambda summarise: summarise(rows)


@dataclass(frozen=True)
class Control:
    """A fit has converged when its deviance changes by less than `epsilon` of itself."""

    epsilon: float = 1e-8
    maxit: int = 25
    trace: bool = False


DEFAULT_CONTROL = Control()


class NoValidStart(DataError):
    """No coefficients were found that keep every mean in range."""


class Iterated(NamedTuple):
    """`solution` has the last regression's factor, whose weights are those at `previous`.

    That is None for the starting values. `closing` is the last pass's summary, with its deviance.
    `shortened` says that the last step was halved, and `boundary` that it had left the range.
    """

    solution: LeastSquares
    previous: Floats | None
    closing: Any
    iterations: int
    converged: bool
    shortened: bool
    boundary: bool
    first_rank: int


def irls(
    reduce: Reduce,
    likelihood: Likelihood,
    start: Floats | None = None,
    control: Control = DEFAULT_CONTROL,
    fallbacks: Iterable[Floats] = (),
    close: Callable[[Floats | None, Floats, Observations], Any] | None = None,
    check: Callable[[Triangle], None] | None = None,
) -> Iterated:
    """Minimise a deviance, in one pass over the rows for each iteration and one to close.

    A step is halved while it leaves the valid range or raises the deviance. If the very first
    fails, the fit starts again from each of the `fallbacks`. The closing pass calls `close` with
    the last two sets of coefficients. `check` may refuse the first factor.
    """
    run = _Run(reduce, likelihood, control, close, check)
    for each in chain([start], fallbacks if start is None else ()):
        with suppress(NoValidStart):
            return run.iterate(each)
    raise _no_valid_start()


def _solved(triangle: Triangle, coefficients: Floats | None) -> tuple[LeastSquares, float]:
    """The next coefficients, and the fall in deviance that the step promises."""
    if coefficients is None:
        return least_squares(triangle, TOLERANCE), math.inf
    factor = triangle.unshifted()
    factor[:, -1] += factor[:, :-1] @ coefficients
    moved = Triangle(factor, 0 * triangle.shift, triangle.observations, triangle.weight)
    solution = least_squares(moved, TOLERANCE)
    change = factor[:, :-1] @ (solution.effective - coefficients)
    return solution, float(change @ change)


def _moved_to(solution: LeastSquares, coefficients: Floats) -> LeastSquares:
    """The solution with the same linear predictor as these, to which aliased columns may add."""
    aliased, values = np.isnan(solution.coefficients), solution.coefficients.copy()
    spare = solution.rows[:, :-1] @ (coefficients * aliased)
    values[~aliased] = coefficients[~aliased] + solution.covariance_root @ spare
    return replace(solution, coefficients=values)


class _Run(NamedTuple):
    reduce: Reduce
    likelihood: Likelihood
    control: Control
    close: Callable[[Floats | None, Floats, Observations], Any] | None
    check: Callable[[Triangle], None] | None

    def sweep(self, coefficients: Floats | None) -> Sweep:
        return self.reduce(partial(sweep, self.likelihood, coefficients))

    def closing(self, previous: Floats | None, coefficients: Floats) -> Any:
        if self.close is None:
            return self.reduce(partial(deviance_at, self.likelihood, coefficients))
        return self.reduce(partial(self.close, previous, coefficients))

    def rounds(self) -> Iterable[int]:
        return progress(iter(range(1, self.control.maxit + 1)), "Iterations done:")

    def iterate(self, current: Floats | None) -> Iterated:
        here, epsilon = self.sweep(current), self.control.epsilon
        if self.check and here.triangle:
            self.check(here.triangle)
        for iteration in self.rounds():
            if here.triangle is None:
                raise _no_valid_start()
            solution, promise = _solved(here.triangle, current)
            if iteration == 1:
                first_rank = len(solution.kept)
            if len(solution.kept) >= first_rank:
                whole = solution
            previous, current, before = current, solution.effective, here.deviance
            slack = epsilon * (abs(before) + 0.1)
            # A step that promises so little should be the last, and then needs no factor.
            is_last = promise < slack or iteration == self.control.maxit
            here = self.closing(previous, current) if is_last else self.sweep(current)
            boundary = not math.isfinite(here.deviance)
            halved = boundary or (previous is not None and here.deviance > before + slack)
            if halved:
                current, here = self.shortened(previous, current, before + slack)
                is_last = False
            if self.control.trace:
                print(f"Deviance = {here.deviance:.7g} Iterations - {iteration}")
            # A deviance can also stand still far from its minimum, where the promise is large.
            size = abs(here.deviance) + 0.1
            is_settled = previous is None or promise < math.sqrt(epsilon) * size
            converged = is_settled and abs(here.deviance - before) < epsilon * size
            if converged or iteration == self.control.maxit:
                break
            if is_last:
                here = self.sweep(current)
        assert current is not None
        if self.close and not is_last:
            here = self.closing(previous, current)
        if halved:
            # Vanishing weights can hide a column, whose coefficient their rows still need.
            converged &= solution is whole
            solution = _moved_to(whole, current)
        return Iterated(
            solution, previous, here, iteration, converged, halved, boundary, first_rank
        )

    def shortened(self, start: Floats | None, end: Floats, most: float) -> tuple[Floats, Sweep]:
        if start is None:
            raise _no_valid_start()
        for _ in range(_MOST_HALVINGS):
            end = (start + end) / 2
            if self.reduce(partial(deviance_at, self.likelihood, end)).deviance <= most:
                return end, self.sweep(end)
        return start, self.sweep(start)


def _no_valid_start() -> NoValidStart:
    return NoValidStart(
        "No coefficients were found from which to start, since some means are out of the "
        "family's range. Pass start= with values that keep them in it, or use another link."
    )
