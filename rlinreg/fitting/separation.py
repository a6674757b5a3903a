"""Find the rows that infinite coefficients would fit exactly, so that a likelihood has no maximum.

A row's side is 1 or -1 if its deviance falls to 0 as its linear predictor runs off that way, and
else 0. Rows are separated by a direction of the coefficients that moves each towards its side,
and moves no other row at all. A model says which rows it knows that no such direction moves, and
linear programmes settle the others. Every row must have a positive weight.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rlinreg.arrays import EPSILON, Floats, Integers, Mask
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.least_squares import least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import Stored, TallMatrix
from rlinreg.linalg.triangle import Triangle
from rlinreg.rows.base import Total

# A column that has less than this share of its norm to itself is aliased.
_TOLERANCE = 1e-11
# A move below this, where a typical row's is 1, is rounding.
_LEAST_MOVE = 1e-9
# So that such a move is well above the tolerances of the programme's solver.
_MAGNIFICATION = 1e3
_ROWS_ADDED_AT_ONCE = 200


class Sided(NamedTuple):
    """`x` has no weights, and its pieces have no rows but these."""

    x: TallMatrix
    sides: Floats

    def factor(self, chosen: Mask) -> Triangle:
        pieces = [*self.x.pieces, Stored(self.sides)]
        return triangulate(
            TallMatrix(pieces, self.x.rows, chosen.astype(float), self.x.has_constant)
        )


# Applies a function to each part of the rows, and merges the results.
Reduce = Callable[[Callable[[Sided], Any]], Any]


class Separation(NamedTuple):
    """How many rows are fitted exactly, and the columns whose coefficients the rest leave free."""

    rows: int
    columns: Integers


def separation_of(whole: Triangle, rest: Triangle, directions: list[Floats]) -> Separation | None:
    """From the factors of all the rows, and of those that the directions leave."""
    if rest.observations == whole.observations:
        return None
    kept, units = least_squares(whole, _TOLERANCE).kept, _norms(_regressors(whole), 1.0)
    loose = _null_space(_regressors(rest)[:, kept], units[kept])
    if not loose.size:
        if not directions:
            return None
        loose = directions[0][kept, None]  # The rest overlap by less than a move that counts.
    loose = np.linalg.qr(loose * units[kept, None]).Q
    return Separation(whole.observations - rest.observations, kept[column_norms(loose.T) > 1e-7])


def unseparated(
    reduce: Reduce, rest: Triangle, inseparable: Triangle, coefficients: Floats
) -> tuple[Triangle, list[Floats]]:
    """The factor of the rows that no direction separates, and the directions that were found."""
    units, directions = _norms(_regressors(rest), 1.0), list[Floats]()
    free = _null_space(_regressors(inseparable), units)
    while free.size and rest.observations:
        basis, least = _moving(free, rest, units)
        if not basis.size:
            break
        # The fit has usually run off along a separating direction already.
        factor = _regressors(rest)
        guess = (factor @ basis).T @ (factor @ free @ np.linalg.lstsq(free, coefficients)[0])
        if (direction := _direction(reduce, directions, basis, guess, least)) is None:
            break
        directions.append(direction)
        before, rest = rest, reduce(partial(_factor_of_rest, directions))
        if rest.observations == before.observations:
            break
    return rest, directions


def _factor_of_rest(directions: list[Floats], rows: Sided) -> Triangle:
    return rows.factor(_is_left(directions, rows))


def _is_left(directions: list[Floats], rows: Sided) -> Mask:
    """The rows that none of the directions moves by as much as 1."""
    is_left = np.ones(rows.x.height, dtype=bool)
    for direction in directions:
        is_left &= rows.sides * rows.x.times(direction) <= 1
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
    return turns[np.count_nonzero(sizes > _TOLERANCE) :].T / norms[:, None]


def _moving(directions: Floats, rows: Triangle, units: Floats) -> tuple[Floats, float]:
    """A basis of those that move the rows, by 1 in mean square, and the least move that counts."""
    norms = _norms(factor := _regressors(rows), units)
    axes = np.linalg.qr(directions * norms[:, None]).Q
    _, sizes, turns = np.linalg.svd(factor / norms @ axes, full_matrices=False)
    sizes = sizes[sizes > _TOLERANCE]
    basis = axes @ turns[: len(sizes)].T / norms[:, None] / sizes * math.sqrt(rows.observations)
    return basis, max(_LEAST_MOVE, 32 * EPSILON / sizes.min(initial=1))


def _regressors(rows: Triangle) -> Floats:
    return rows.unshifted()[:, :-1]


def _direction(
    reduce: Reduce, earlier: list[Floats], basis: Floats, guess: Floats, least: float
) -> Floats | None:
    """One that separates more rows, in units of the `least` move that counts, or None.

    The programme maximises the rows' total move. It starts with no rows as constraints, and each
    pass adds those that its solution breaks.
    """
    from scipy.optimize import linprog

    def trial(rows: Sided) -> Total:
        """With each row facing its side: their sum, the furthest move, and the worst rows."""
        sides = rows.sides * _is_left(earlier, rows)
        moves = sides * rows.x.times(basis @ direction)
        sums = (sides[part] @ block for part, block in rows.x.products(basis))
        wrong = np.flatnonzero(moves < -least)
        worst = wrong[np.unique(moves[wrong], return_index=True)[1][:_ROWS_ADDED_AT_ONCE]]
        turned = sides[worst, None] * (rows.x.take(worst).read() @ basis)
        return Total([(sum(sums, np.zeros(len(guess))), moves.max(initial=0), turned)])

    direction = guess / (np.abs(guess).max() or 1)
    constraints, is_optimal = np.empty((0, len(guess))), False
    while True:
        totals, furthest, broken = zip(*reduce(trial).value, strict=True)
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
