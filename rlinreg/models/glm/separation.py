"""Find the rows that infinite coefficients would fit exactly, so that a likelihood has no maximum.

A row's side is 1 or -1 if its deviance falls to 0 as its linear predictor runs off that way, and
else 0. Rows are separated by a direction of the coefficients that moves each towards its side,
and moves no other row at all. By Stiemke's theorem there is none among a set of rows if and only
if their regressors add to zero under weights that have the signs of the sides. A scoring step's
residuals are such weights, unless it overshoots. Linear programmes settle the other rows.
Every row must have a positive weight.
"""

import math
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rlinreg.arrays import EPSILON, Floats, Integers, Mask
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.least_squares import least_squares
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glm.likelihood import Likelihood, overshoots
from rlinreg.models.glm.problem import Problem
from rlinreg.models.glm.solver.irls import TOLERANCE
from rlinreg.models.glm.solver.scoring import Observations

if TYPE_CHECKING:
    from rlinreg.models.glm.estimation import Estimate

# A move below this, where a typical row's is 1, is rounding.
_LEAST_MOVE = 1e-9
# So that such a move is well above the tolerances of the programme's solver.
_MAGNIFICATION = 1e3
_ROWS_ADDED_AT_ONCE = 200


class Separation(NamedTuple):
    """How many rows are fitted exactly, and the columns whose coefficients the rest leave free."""

    rows: int
    columns: Integers


def find_separation(problem: Problem, found: "Estimate") -> Separation | None:
    """The rows and coefficients that run off, if the likelihood has no maximum."""
    if found.is_finite or not any(problem.family.end_sides):
        return None
    whole = problem.factor(lambda rows: np.ones(rows.x.height))
    rest, directions = _unseparated(problem, found, whole)
    # Responses on both sides of an end have no side, but their mean can still run off to it.
    if rest.observations == whole.observations and problem.family.has_narrow_link:
        rest, directions = problem.factor(partial(_is_settled, found, 1e-24 * problem.scale)), []
    if rest.observations == whole.observations:
        return None
    kept, units = least_squares(whole, TOLERANCE).kept, _norms(_regressors(whole), 1.0)
    loose = _null_space(_regressors(rest)[:, kept], units[kept])
    if not loose.size:
        if not directions:
            return None
        loose = directions[0][kept, None]  # The rest overlap by less than a move that counts.
    loose = np.linalg.qr(loose * units[kept, None]).Q
    return Separation(whole.observations - rest.observations, kept[column_norms(loose.T) > 1e-7])


def _is_settled(found: "Estimate", least: float, rows: Observations) -> Mask:
    """The rows whose means are neither at an end, nor closing on one as the deviance stands."""
    exact = Likelihood(found.family)
    before, after = exact.weights(rows, found.previous), exact.weights(rows, found.coefficients)
    is_closing = found.converged & (after < before / 4)
    return ~is_closing if found.family.link == "inverse" else ~is_closing & (after > least)


def _unseparated(
    problem: Problem, found: "Estimate", rest: Triangle
) -> tuple[Triangle, list[Floats]]:
    """The factor of the rows that no direction separates, and the directions that were found."""
    units, directions = _norms(_regressors(rest), 1.0), list[Floats]()
    free = _null_space(_regressors(_inseparable(problem, found)), units)
    while free.size and rest.observations:
        basis, least = _moving(free, rest, units)
        if not basis.size:
            break
        # The fit has usually run off along a separating direction already.
        factor = _regressors(rest)
        guess = (factor @ basis).T @ (factor @ free @ np.linalg.lstsq(free, found.coefficients)[0])
        if (direction := _direction(problem, directions, basis, guess, least)) is None:
            break
        directions.append(direction)
        before, rest = (
            rest,
            problem.factor(partial(_is_left, Likelihood(problem.family), directions)),
        )
        if rest.observations == before.observations:
            break
    return rest, directions


def _is_left(exact: Likelihood, directions: list[Floats], rows: Observations) -> Mask:
    """The rows that none of the directions moves by as much as 1."""
    is_left, sides = np.ones(rows.x.height, dtype=bool), exact.sides(rows.y)
    for direction in directions:
        is_left &= sides * rows.x.times(direction) <= 1
    return is_left


def _norms(factor: Floats, units: Floats | float) -> Floats:
    """The `units` stand in for those of empty columns."""
    norms = column_norms(factor)
    return np.where(norms > 0, norms, units)


def _null_space(factor: Floats, units: Floats) -> Floats:
    """A column for each way in which the coefficients can change without moving a row.

    The rows that are left tend to be nearly dependent too, which misleads any test but this.
    """
    norms = _norms(factor, units)
    _, sizes, turns = np.linalg.svd(factor / norms)
    return turns[np.count_nonzero(sizes > TOLERANCE) :].T / norms[:, None]


def _moving(directions: Floats, rows: Triangle, units: Floats) -> tuple[Floats, float]:
    """A basis of those that move the rows, by 1 in mean square, and the least move that counts."""
    norms = _norms(factor := _regressors(rows), units)
    axes = np.linalg.qr(directions * norms[:, None]).Q
    _, sizes, turns = np.linalg.svd(factor / norms @ axes, full_matrices=False)
    sizes = sizes[sizes > TOLERANCE]
    basis = axes @ turns[: len(sizes)].T / norms[:, None] / sizes * math.sqrt(rows.observations)
    return basis, max(_LEAST_MOVE, 32 * EPSILON / sizes.min(initial=1))


def _regressors(rows: Triangle) -> Floats:
    return rows.unshifted()[:, :-1]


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


def _direction(
    problem: Problem, earlier: list[Floats], basis: Floats, guess: Floats, least: float
) -> Floats | None:
    """One that separates more rows, in units of the `least` move that counts, or None.

    The programme maximises the rows' total move. It starts with no rows as constraints, and each
    pass adds those that its solution breaks.
    """
    from scipy.optimize import linprog

    def trial(rows: Observations) -> list[tuple[Floats, float, Floats]]:
        """With each row facing its side: their sum, the furthest move, and the worst rows."""
        sides = exact.sides(rows.y) * _is_left(exact, earlier, rows)
        moves = sides * rows.x.times(basis @ direction)
        sums = (sides[part] @ block for part, block in rows.x.products(basis))
        wrong = np.flatnonzero(moves < -least)
        worst = wrong[np.unique(moves[wrong], return_index=True)[1][:_ROWS_ADDED_AT_ONCE]]
        turned = sides[worst, None] * (rows.x.take(worst).read() @ basis)
        return [(sum(sums, np.zeros(len(guess))), moves.max(initial=0), turned)]

    exact, direction = Likelihood(problem.family), guess / (np.abs(guess).max() or 1)
    constraints, is_optimal = np.empty((0, len(guess))), False
    while True:
        totals, furthest, broken = zip(*problem.total(trial), strict=True)
        if not any(map(len, broken)) and max(furthest) > _MAGNIFICATION * least:
            return basis @ direction / (_MAGNIFICATION * least)
        grown = np.unique(np.vstack([constraints, *broken]), axis=0)
        if is_optimal and len(grown) == len(constraints):
            return None
        constraints, is_optimal = grown, True
        zeros = np.zeros(len(constraints))
        solved = linprog(-np.sum(totals, 0), -_MAGNIFICATION * constraints, zeros, bounds=(-1, 1))
        if solved.x is None:
            return None
        direction = solved.x
