"""Whether a generalized linear model's likelihood has no maximum. See `fitting/separation.py`.

By Stiemke's theorem no direction separates a set of rows if and only if their regressors add to
zero under weights that have the signs of their sides. A scoring step's residuals are such weights,
unless it overshoots.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rlinreg.arrays import Floats, Mask
from rlinreg.fitting.separation import Separation, Sided, separation_of, unseparated
from rlinreg.linalg.least_squares import least_squares
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glm.likelihood import Likelihood, overshoots
from rlinreg.models.glm.problem import Problem
from rlinreg.models.glm.solver.irls import TOLERANCE
from rlinreg.models.glm.solver.scoring import Observations

if TYPE_CHECKING:
    from rlinreg.models.glm.estimation import Estimate


def find_separation(problem: Problem, found: "Estimate") -> Separation | None:
    """The rows and coefficients that run off, if the likelihood has no maximum."""
    if found.is_finite or not any(problem.family.end_sides):
        return None
    whole = problem.factor(lambda rows: np.ones(rows.x.height))
    reduce, inseparable = partial(_reduce_sided, problem), _inseparable(problem, found)
    rest, directions = unseparated(reduce, whole, inseparable, found.coefficients)
    # Responses on both sides of an end have no side, but their mean can still run off to it.
    if rest.observations == whole.observations and problem.family.has_narrow_link:
        rest, directions = problem.factor(partial(_is_settled, found, 1e-24 * problem.scale)), []
    return separation_of(whole, rest, directions)


def _reduce_sided(problem: Problem, summarise: Callable[[Sided], Any]) -> Any:
    exact = Likelihood(problem.family)
    return problem.reduce(lambda rows: summarise(Sided(rows.x, exact.sides(rows.y))))


def _is_settled(found: "Estimate", least: float, rows: Observations) -> Mask:
    """The rows whose means are neither at an end, nor closing on one as the deviance stands."""
    exact = Likelihood(found.family)
    before, after = exact.weights(rows, found.previous), exact.weights(rows, found.coefficients)
    is_closing = found.converged & (after < before / 4)
    return ~is_closing if found.family.link == "inverse" else ~is_closing & (after > least)


def _inseparable(problem: Problem, found: "Estimate") -> Triangle:
    """The factor of rows that no separating direction can move."""
    exact = Likelihood(problem.family)

    @np.errstate(all="ignore")
    def steady(rows: Observations) -> tuple[Floats, Floats, Floats]:
        """The weights, residuals and sides of the rows that the last step all but left alone."""
        eta, sides = exact.predictor(rows, found.previous), exact.sides(rows.y)
        _, weights, residuals = exact.working(rows.y, eta)
        shares = overshoots(sides, rows.predictor(found.coefficients) - eta, residuals)
        # A row that is all but fitted has too little weight to prove anything.
        has_weight = weights * residuals**2 > rows.y.weighted(np.array(1e-8))
        is_steady = (sides == 0) | (has_weight & (np.abs(shares) < 0.1))
        return weights * is_steady, residuals, sides * is_steady

    @np.errstate(all="ignore")
    def failures(rows: Observations) -> int:
        _, residuals, sides = steady(rows)
        return int(np.sum(~(overshoots(sides, rows.x.times(step.effective), residuals) < 0.5)))

    factor = problem.reduce(lambda rows: rows.factor(*steady(rows)[:2]))
    step = least_squares(factor, TOLERANCE)
    if step.leverage_rounding < 1e-6 and not problem.total(failures):
        return factor
    return problem.factor(lambda rows: exact.sides(rows.y) == 0)
