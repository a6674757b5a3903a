"""Find the rows that infinite coefficients would fit exactly, so that a likelihood has no maximum.

A row's side is 1 or -1 if its deviance falls to 0 as its linear predictor runs off that way, and
else 0. Rows are separated by a direction of the coefficients that moves each towards its side,
and moves no other row at all. By Stiemke's theorem there is none among a set of rows if and only
if their regressors add to zero under weights that have the signs of the sides. A scoring step's
residuals are such weights, unless it overshoots. Linear programmes settle the other rows.
Every row must have a positive weight.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from rlinreg.arrays import EPSILON, Floats, Integers, Mask
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.least_squares import least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glm.solver.irls import TOLERANCE, Reduce
from rlinreg.models.glm.solver.scoring import Likelihood, Observations, Response

# A move below this, where a typical row's is 1, is rounding.
_LEAST_MOVE = 1e-9
# So that such a move is well above the tolerances of the programme's solver.
_MAGNIFICATION = 1e3
_ROWS_ADDED_AT_ONCE = 200

Rule = Callable[[Observations], Mask]


class Bounded(Likelihood, Protocol):
    def sides(self, y: Response) -> Floats: ...


class Separation(NamedTuple):
    """How many rows are fitted exactly, and the columns whose coefficients the rest leave free."""

    rows: int
    columns: Integers


def overshoots(sides: Floats, moves: Floats, residuals: Floats) -> Floats:
    """The share of its working residual by which a step moves each row that has a side."""
    return np.where(sides != 0, moves / residuals, 0)


def find_separation(
    reduce: Reduce, likelihood: Bounded, previous: Floats | None, final: Floats
) -> Separation | None:
    """Given a fit's last two sets of coefficients. It holds no more than a few of the rows."""
    left = _Unseparated(likelihood, ())
    whole = rest = reduce(partial(_factor_of, left))
    units = _norms(_regressors(whole), 1.0)
    free = _null_space(_regressors(_inseparable(reduce, likelihood, previous, final)), units)
    while free.size and rest.observations:
        basis, least = _moving(free, rest, units)
        if not basis.size:
            break
        # The fit has usually run off along a separating direction already.
        factor = _regressors(rest)
        guess = (factor @ basis).T @ (factor @ free @ np.linalg.lstsq(free, final)[0])
        if (direction := _direction(reduce, left, basis, guess, least)) is None:
            break
        left = _Unseparated(likelihood, (*left.directions, direction))
        before, rest = rest, reduce(partial(_factor_of, left))
        if rest.observations == before.observations:
            break
    if rest.observations == whole.observations:
        return None
    return _separation(whole, rest, left.directions[0])


def left_free(reduce: Reduce, rule: Rule) -> Separation | None:
    """The rows that break a rule, if the others do not determine every coefficient."""
    whole = reduce(partial(_factor_of, _all_rows))
    rest = reduce(partial(_factor_of, rule))
    return _separation(whole, rest, None) if rest.observations < whole.observations else None


def _separation(whole: Triangle, rest: Triangle, direction: Floats | None) -> Separation | None:
    kept, units = least_squares(whole, TOLERANCE).kept, _norms(_regressors(whole), 1.0)
    loose = _null_space(_regressors(rest)[:, kept], units[kept])
    if not loose.size:
        if direction is None:
            return None
        loose = direction[kept, None]  # The rest overlap by less than a move that counts.
    loose = np.linalg.qr(loose * units[kept, None]).Q
    return Separation(whole.observations - rest.observations, kept[column_norms(loose.T) > 1e-7])


def _all_rows(rows: Observations) -> Mask:
    return np.ones(rows.x.height, dtype=bool)


def _factor_of(rule: Rule, rows: Observations) -> Triangle:
    return triangulate(rows.regression(rule(rows).astype(float), rows.y.values))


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


class _Step(NamedTuple):
    """A scoring step on the rows that the fit's last step all but left alone."""

    likelihood: Bounded
    previous: Floats | None
    final: Floats

    @np.errstate(all="ignore")
    def parts(self, rows: Observations) -> tuple[Floats, Floats, Floats]:
        eta = rows.predictor(self.likelihood, self.previous)
        _, weights, residuals = self.likelihood.working(rows.y, eta)
        sides = self.likelihood.sides(rows.y)
        moves = rows.predictor(self.likelihood, self.final) - eta
        prior = 1 if rows.y.weights is None else rows.y.weights
        # A row that is all but fitted has too little weight to prove anything.
        has_weight = weights * residuals**2 > 1e-8 * prior
        is_steady = (sides == 0) | (
            has_weight & (np.abs(overshoots(sides, moves, residuals)) < 0.1)
        )
        return weights * is_steady, residuals, sides * is_steady

    def factor(self, rows: Observations) -> Triangle:
        return triangulate(rows.regression(*self.parts(rows)[:2]))

    def failures(self, step: Floats, rows: Observations) -> "_Count":
        _, residuals, sides = self.parts(rows)
        with np.errstate(all="ignore"):
            is_sound = overshoots(sides, rows.x.times(step), residuals) < 0.5
        return _Count(int(np.count_nonzero(~is_sound)))


class _Count(NamedTuple):
    rows: int

    def merge(self, other: "_Count") -> "_Count":
        return _Count(self.rows + other.rows)


def _has_no_side(likelihood: Bounded, rows: Observations) -> Mask:
    return likelihood.sides(rows.y) == 0


def _inseparable(
    reduce: Reduce, likelihood: Bounded, previous: Floats | None, final: Floats
) -> Triangle:
    """The factor of rows that no separating direction can move."""
    step = _Step(likelihood, previous, final)
    solution = least_squares(steady := reduce(step.factor), TOLERANCE)
    is_accurate = solution.leverage_rounding < 1e-6
    if is_accurate and not reduce(partial(step.failures, solution.effective)).rows:
        return steady
    return reduce(partial(_factor_of, partial(_has_no_side, likelihood)))


@dataclass(frozen=True)
class _Unseparated:
    """The rows that none of the directions found so far moves by as much as 1."""

    likelihood: Bounded
    directions: tuple[Floats, ...]

    def __call__(self, rows: Observations) -> Mask:
        left, sides = _all_rows(rows), self.likelihood.sides(rows.y)
        for direction in self.directions:
            left &= sides * rows.x.times(direction) <= 1
        return left


class _Trial(NamedTuple):
    """How a direction moves the rows that are left, each turned to face its side.

    `total` is their sum, and `worst` has those that move the furthest the wrong way.
    """

    total: Floats
    furthest: float
    moves: Floats
    worst: Floats

    @classmethod
    def of(
        cls, left: _Unseparated, basis: Floats, direction: Floats, rows: Observations
    ) -> "_Trial":
        sides = left.likelihood.sides(rows.y) * left(rows)
        moves = sides * rows.x.times(basis @ direction)
        total = np.zeros(basis.shape[1])
        for part, block in rows.x.products(basis):
            total += sides[part] @ block
        worst = _lowest(moves)
        turned = sides[worst, None] * (rows.x.take(worst).read() @ basis)
        return cls(total, float(moves.max(initial=0)), moves[worst], turned)

    def merge(self, other: "_Trial") -> "_Trial":
        moves, worst = np.append(self.moves, other.moves), np.vstack([self.worst, other.worst])
        kept = _lowest(moves)
        furthest = max(self.furthest, other.furthest)
        return _Trial(self.total + other.total, furthest, moves[kept], worst[kept])


def _lowest(moves: Floats) -> Integers:
    """The positions of the most negative moves, without rows that repeat one another."""
    wrong = np.flatnonzero(moves < 0)
    return wrong[np.unique(moves[wrong], return_index=True)[1][:_ROWS_ADDED_AT_ONCE]]


def _direction(
    reduce: Reduce, left: _Unseparated, basis: Floats, guess: Floats, least: float
) -> Floats | None:
    """One that separates some rows, in units of the `least` move that counts, or None.

    The programme maximises the rows' total move. It starts with no rows as constraints, and each
    pass adds those that its solution breaks.
    """
    from scipy.optimize import linprog

    direction = guess / (np.abs(guess).max() or 1)
    constraints, is_optimal = np.empty((0, len(guess))), False
    while True:
        trial = reduce(partial(_Trial.of, left, basis, direction))
        broken = trial.worst[trial.moves < -least]
        if not len(broken) and trial.furthest > _MAGNIFICATION * least:
            return basis @ direction / (_MAGNIFICATION * least)
        grown = np.unique(np.vstack([constraints, broken]), axis=0)
        if is_optimal and len(grown) == len(constraints):
            return None
        constraints, is_optimal = grown, True
        zeros = np.zeros(len(constraints))
        solved = linprog(-trial.total, -_MAGNIFICATION * constraints, zeros, bounds=(-1, 1))
        if solved.x is None:
            return None
        direction = solved.x
