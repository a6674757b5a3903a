"""Confidence intervals from the profile likelihood."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.errors import RlinregError, listing, warn
from rlinreg.inference.distributions import t_multiplier
from rlinreg.inference.estimates import chosen_coefficients, confint, interval_table
from rlinreg.interface.dispatch import register
from rlinreg.models.glm.estimation import MORE_ITERATIONS, refit
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.likelihood import Likelihood
from rlinreg.models.glm.model import GLM
from rlinreg.models.glm.problem import Problem
from rlinreg.models.glm.solver.irls import NoValidStart
from rlinreg.models.glm.solver.scoring import BLOCK_ROWS, Observations
from rlinreg.progress import progress

# A bound is found to within about this many standard errors.
_ACCURACY = 1e-7
# A search that is this near to values at which no fit is found has met the edge of the range.
_EDGE = 1e-3
_MOST_TRIALS = 60
_FEWEST_ROWS = 256
# A linear predictor this large has brought any mean to the end of its range.
_LARGEST_PREDICTOR = 100


@register(confint, GLM)
def _confint(fit: GLM, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    level, kept = checks.proportion("level", level), fit.estimate.solution.kept.tolist()
    chosen = chosen_coefficients(fit.design.names, parm)
    if not (fit.converged or fit.infinite):
        raise RlinregError(
            "The fit did not converge, so it has no maximum from which to profile. "
            + MORE_ITERATIONS
        )
    problem, height = Problem.of(fit, fit.family).select(kept), t_multiplier(level, math.inf)
    bounds = np.full((len(chosen), 2), np.nan)
    if fit.estimate.dispersion > 0:
        rows = np.flatnonzero(np.isin(chosen, kept))
        columns = np.searchsorted(kept, np.asarray(chosen)[rows])
        if fit.family.is_concave and not (fit.family.edges or fit.infinite):
            bounds[rows] = _regular_bounds(fit, problem, columns, height)
        for place, side in progress(np.argwhere(np.isnan(bounds[rows])).tolist(), "Profiling"):
            profile = _Profile(fit, problem, columns[place], height)
            bounds[rows[place], side] = profile.bound(2 * side - 1)
        lost = np.isnan(bounds).any(axis=1) & np.isin(chosen, kept)
        if lost.any():
            warn(
                f"The profile of {listing(fit.design.names[chosen][lost])} could not be followed "
                "to a bound, which is left as NaN. confint_default() gives Wald's intervals."
            )
    return interval_table(bounds, fit.design.names[chosen], level)


@np.errstate(all="ignore")
def _regular_bounds(fit: GLM, problem: Problem, columns: Integers, height: float) -> Floats:
    """All the bounds at once, by Venzon and Moolgavkar's (1988) steps with the fit's own curvature.

    A step is one pass over the rows, with no new factor. Where steps stop shrinking, it gives NaN.
    """
    solution, dispersion = fit.estimate.solution, fit.estimate.dispersion
    root = solution.covariance_root * math.sqrt(dispersion)
    columns, sides = columns.repeat(2), np.tile([-1, 1], len(columns))
    # In the coordinates `at`, the covariance is the identity, and `ways` lead out along the traces.
    ways = root[columns] * (sides / np.linalg.norm(root[columns], axis=1))[:, None]
    best, at, last = solution.coefficients[solution.kept], height * ways, np.inf
    bounds, left = np.full(len(ways), np.nan), np.arange(len(ways))
    while len(left):
        sums = problem.total(partial(_deviances_and_scores, fit.family, best + at @ root.T))
        scores = sums[:, 1:] @ root / dispersion
        slopes = -np.vecdot(scores, ways)
        steps = scores + slopes[:, None] * ways
        falls = np.vecdot(steps, steps)
        roots = np.sqrt((sums[:, 0] - fit.deviance) / dispersion - falls)
        misses = (height - roots) * roots / slopes
        at += steps + misses[:, None] * ways
        # What a step leaves of the bound's error is less than its square.
        sizes = falls + misses**2
        is_done = (sizes < _ACCURACY / 10) & (slopes > 0)
        done = left[is_done]
        bounds[done] = best[columns[done]] + np.vecdot(at[is_done], root[columns[done]])
        goes_on = ~is_done & (sizes < last / 2)
        left, at, ways, last = left[goes_on], at[goes_on], ways[goes_on], sizes[goes_on]
    return bounds.reshape(-1, 2)


@np.errstate(all="ignore")
def _deviances_and_scores(family: Family, coefficients: Floats, rows: Observations) -> Floats:
    """A row of them for each row of coefficients."""
    sums, exact = np.zeros((len(coefficients), 1 + rows.x.width)), Likelihood(family)
    for part in rows.x.parts(max(BLOCK_ROWS // len(coefficients), _FEWEST_ROWS)):
        x, y = rows.x.read(part), rows.y.take(part)
        eta = coefficients @ x.T
        terms = exact.terms(y.values, eta if rows.offset is None else eta + rows.offset[part])
        sums[:, 0] += y.weighted(terms.deviances).sum(axis=1)
        sums[:, 1:] += y.weighted(terms.scores) @ x
    return sums


class _Profile:
    """The deviance as one coefficient is held at a value, and the others are fitted again.

    At a bound, the root of the scaled rise in deviance reaches the `height`.
    """

    def __init__(self, fit: GLM, problem: Problem, column: int, height: float) -> None:
        self.fit, self.problem, self.column, self.height = fit, problem, column, height
        solution = fit.estimate.solution
        root = solution.covariance_root
        covariances = root @ root[column]
        self.best = solution.coefficients[solution.kept]
        self.error = math.sqrt(covariances[column] * fit.estimate.dispersion)
        # How the others follow this coefficient, near the estimate.
        self.trace = covariances / covariances[column]
        self.reach = math.inf
        if fit.design.names[solution.kept[column]] in fit.infinite:
            # Its error means nothing, so distances are judged by what they do to the predictor.
            squares = problem.total(lambda rows: np.square(rows.column(column)).sum())
            self.error = min(self.error, math.sqrt(fit.estimate.observations / squares))
            self.reach = 4 * abs(self.best[column]) + _LARGEST_PREDICTOR * self.error

    def bound(self, side: int) -> float:
        """Each fit follows the last, unless a new start finds a higher maximum at the bound."""
        found = self._search(side, is_near=True)
        if self.fit.family.is_concave:
            return found
        if math.isfinite(found):
            guess = self.best + (found - self.best[self.column]) * self.trace
            if self._at(guess, is_near=False)[0] > self.height - 1e-4:
                return found
        return self._search(side, is_near=False)

    def _search(self, side: int, is_near: bool) -> float:
        """By a guarded secant."""
        inside, outside, height = 0.0, math.inf, self.height
        last, distance, trace = (0.0, 0.0), height * self.error, side * self.trace
        for _ in range(_MOST_TRIALS):
            root, coefficients = self._at(self.best + distance * trace, is_near)
            if root < height:
                inside = distance
                if inside > self.reach:
                    return side * math.inf
            else:
                outside = distance
            guess = math.nan
            if math.isfinite(root) and root != last[1]:
                guess = distance + (height - root) * (distance - last[0]) / (root - last[1])
                # The secant's error is about the product of its last two misses.
                if abs((height - root) * (height - last[1])) < _ACCURACY * height:
                    return self.best[self.column] + side * guess
                last, trace = (distance, root), (coefficients - self.best) / distance
            elif outside - inside < _EDGE * self.error:
                break
            is_bracketed = outside < math.inf
            if not inside < guess < (outside if is_bracketed else 3 * inside):
                guess = (inside + outside) / 2 if is_bracketed else 3 * inside
            distance = guess
        return math.nan

    def _at(self, guess: Floats, is_near: bool) -> tuple[float, Floats]:
        """The root is NaN where no fit could be found."""
        fit, value = self.fit, guess[self.column]
        problem, others = self.problem.pinned(self.column, value), np.delete(guess, self.column)
        try:
            found = refit(problem, others, is_near)
        except NoValidStart:
            return math.nan, guess
        root = math.sqrt(max(found.deviance - fit.deviance, 0) / fit.estimate.dispersion)
        # An unfinished fit can still show that the value is inside the interval.
        is_known = found.converged or root < self.height
        return root if is_known else math.nan, np.insert(found.coefficients, self.column, value)
