"""Minimise a deviance by iteratively reweighted least squares.

`fisher_scoring` takes R's steps and stops where R does, so that a printout can be R's. It may
diverge or stop short. `newton` searches along each step, and so ends at a minimum.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import DataError
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glm.solver.scoring import Likelihood, Observations, deviance_at, linearise
from rlinreg.progress import progress

# R's limit for a column to count as aliased in a reweighted fit.
TOLERANCE = 1e-11
_MOST_HALVINGS = 60
_MOST_NEWTON_STEPS = 100
# Convergence is slow if a step's predicted fall in deviance is over this share of the last one's.
_SLOW = 0.1
# R adds this to the deviance of which `epsilon` is a share.
_R_MARGIN = 0.1

# Applies a function to each part of the rows, and merges the results.
Reduce = Callable[[Callable[[Observations], Any]], Any]


@dataclass(frozen=True)
class Control:
    """A fit has converged when its deviance changes by less than `epsilon` of itself."""

    epsilon: float = 1e-8
    maxit: int = 25
    trace: bool = False

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Control":
        """A setting that was passed directly overrides that in `control`."""
        direct = {name: options[name] for name in cls.__match_args__ if options[name] is not None}
        return cls(**(options["control"] or {}) | direct)


class NoValidStart(DataError):
    def __init__(self, *_: Any) -> None:
        super().__init__(
            "No coefficients were found from which to start, since some means are out of the "
            "family's range. Pass start= with values that keep them in it, or use another link."
        )


class Scored(NamedTuple):
    """`solution` has the last regression's factor, whose weights are those at `previous`.

    That is None for the starting values.

    Attributes:
        totals: What `summarise` made of the last two sets of coefficients.
        halved: Whether the last step left the range of the means, and was halved.
        rose: Whether the last step raised the deviance.
        is_slow: Whether the steps were shrinking too slowly to show that the minimum is near.
        is_regular: Whether the last step was whole, and no vanishing weights have hidden a column.
        r_stops_sooner: Whether small units make R stop at other coefficients.
    """

    solution: LeastSquares
    previous: Floats | None
    totals: Any
    iterations: int
    converged: bool
    halved: bool = False
    rose: bool = False
    is_slow: bool = False
    is_regular: bool = False
    r_stops_sooner: bool = False


def fisher_scoring(
    reduce: Reduce,
    likelihood: Likelihood,
    current: Floats | None,
    control: Control,
    scale: float,
    summarise: Callable[[Floats | None, Floats, Observations], Any],
    check: Callable[[Triangle], None] | None = None,
) -> Scored:
    """One pass over the rows for each iteration, and a last one for `summarise`.

    Its result must have the `deviance`. `scale` is a deviance typical of the data, such as the
    null one. `check` may refuse the first factor.
    """
    # In small units R's margin would swamp the deviance, and stop the fit anywhere.
    margin = _R_MARGIN if scale > _R_MARGIN / 10 else scale / 1000
    here, fall, early_stop = reduce(partial(linearise, likelihood, current)), math.inf, None
    if here.triangle is None:
        raise NoValidStart
    if check:
        check(here.triangle)
    for iteration in progress(iter(range(1, control.maxit + 1)), "Iterations done:"):
        last_fall, (solution, fall) = fall, _solved(here.triangle, current)
        if iteration == 1:
            first_rank = len(solution.kept)
        previous, current, before = current, solution.effective, here.deviance
        # A step that should gain so little is likely to be the last, and then needs no factor.
        is_last = fall < control.epsilon * (abs(before) + margin)
        task = partial(summarise, previous) if is_last else partial(linearise, likelihood)
        here = reduce(partial(task, current))
        if halved := not math.isfinite(here.deviance):
            if previous is None:
                raise NoValidStart
            current = previous + _halved(reduce, likelihood, previous, current - previous, math.inf)
            here, is_last = reduce(partial(linearise, likelihood, current)), False
        if control.trace:
            print(f"Deviance = {here.deviance:.7g} Iterations - {iteration}")
        change, size = abs(here.deviance - before) / control.epsilon, abs(here.deviance)
        if converged := change < size + margin:
            break
        if early_stop is None and change < size + _R_MARGIN:
            early_stop = current
        if is_last:
            here = reduce(partial(linearise, likelihood, current))
        if here.triangle is None:
            break
    assert current is not None
    if not is_last or not converged:
        here = reduce(partial(summarise, previous, current))
    tolerance = control.epsilon * (size + margin)
    return Scored(
        with_coefficients(solution, current) if halved else solution,
        previous,
        here,
        iteration,
        converged,
        halved,
        here.deviance > before + tolerance,
        previous is not None and fall > min(_SLOW * last_fall, 10 * tolerance),
        not halved and len(solution.kept) >= first_rank,
        early_stop is not None and not np.allclose(early_stop, current, rtol=1e-4, atol=0),
    )


def _solved(triangle: Triangle, coefficients: Floats | None) -> tuple[LeastSquares, float]:
    """The next coefficients, and the fall in deviance that the step predicts."""
    if coefficients is None:
        return least_squares(triangle, TOLERANCE), math.inf
    factor = triangle.unshifted()
    factor[:, -1] += factor[:, :-1] @ coefficients
    moved = Triangle(factor, 0 * triangle.shift, triangle.observations, triangle.weight)
    solution = least_squares(moved, TOLERANCE)
    change = factor[:, :-1] @ (solution.effective - coefficients)
    return solution, float(change @ change)


def with_coefficients(solution: LeastSquares, coefficients: Floats) -> LeastSquares:
    """The solution with the same linear predictor as these, to which aliased columns may add."""
    values = coefficients
    if not solution.is_full_rank:
        aliased = np.isnan(solution.coefficients)
        spare = solution.covariance_root @ (solution.rows[:, :-1] @ (coefficients * aliased))
        values = np.where(aliased, np.nan, coefficients + solution.zero_filled(spare))
    rows = np.column_stack([solution.rows[:, :-1], solution.rows[:, :-1] @ coefficients])
    return replace(solution, coefficients=values, rows=rows)


class Minimum(NamedTuple):
    """`solution` is that of the last step's regression, and tells which columns are aliased."""

    coefficients: Floats
    deviance: float
    solution: LeastSquares
    iterations: int
    converged: bool

    @property
    def rank(self) -> int:
        return len(self.solution.kept)


@np.errstate(all="ignore")
def newton(
    reduce: Reduce,
    likelihood: Likelihood,
    current: Floats,
    epsilon: float,
    scale: float,
    is_slow: bool = False,
) -> Minimum:
    """Step until the predicted fall is under `epsilon` of the deviance, whatever its units.

    `is_slow` says that the start is where slow steps have led.
    """
    here, fall, widest = reduce(partial(linearise, likelihood, current)), math.inf, None
    if here.triangle is None:
        raise NoValidStart
    for iteration in progress(iter(range(1, _MOST_NEWTON_STEPS + 1)), "Iterations done:"):
        solution = least_squares(here.triangle, TOLERANCE)
        # Vanishing weights can hide a column, whose coefficient their rows still need.
        widest = solution if widest is None or len(solution.kept) >= len(widest.kept) else widest
        last_fall, fall = fall, float(solution.effects @ solution.effects)
        step, before, start = solution.effective, here.deviance, current
        tolerance = epsilon * (abs(before) + 1e-6 * scale)
        is_slow = fall > _SLOW * last_fall if iteration > 1 else is_slow
        stretch = _stretch(reduce, likelihood, start, step, tolerance) if is_slow else 1
        if stretch == math.inf:
            return Minimum(start, -math.inf, widest, iteration, False)
        if fall < tolerance and stretch == 1:
            return Minimum(start + step, before - fall, widest, iteration, True)
        step = stretch * step
        ceiling = before + 1e-14 * (abs(before) + scale)
        here = reduce(partial(linearise, likelihood, current := start + step))
        if not here.deviance <= ceiling:
            step = _halved(reduce, likelihood, start, step, before)
            here = reduce(partial(linearise, likelihood, current := start + step))
            if not before - here.deviance > tolerance / 1000:
                # Only rounding, or the edge of the means' range, stops every part of a step.
                is_near = fall < 1e-6 * (abs(before) + 1e-3 * scale)
                return Minimum(start, before, widest, iteration, is_near)
    assert widest
    return Minimum(current, here.deviance, widest, iteration, False)


def _halved(
    reduce: Reduce, likelihood: Likelihood, start: Floats, step: Floats, ceiling: float
) -> Floats:
    """The step, halved until its deviance is under the ceiling."""
    for _ in range(_MOST_HALVINGS):
        step = step / 2
        if reduce(partial(deviance_at, likelihood, start + step)).deviance < ceiling:
            return step
    return np.zeros_like(step)


def _stretch(
    reduce: Reduce, likelihood: Likelihood, start: Floats, step: Floats, least_gain: float
) -> float:
    """How many times the step to go, by doubling while the deviance falls, if that gains enough.

    A row far out in an exponential tail holds each step to about 1 of its own linear predictor.
    The multiple is infinite if the deviance falls without end.
    """
    first = lowest = reduce(partial(deviance_at, likelihood, start + step)).deviance
    best = 1.0
    for _ in range(_MOST_HALVINGS):
        deviance = reduce(partial(deviance_at, likelihood, start + 2 * best * step)).deviance
        if not lowest - deviance > least_gain / 1e6:
            return best if first - lowest > least_gain else 1
        best, lowest = 2 * best, deviance
    return math.inf
