"""Two-stage least squares, on the triangular factor of the instruments, regressors and response."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.linalg.dense import column_norms, solve_upper, upper_factor
from rlinreg.linalg.least_squares import LeastSquares, echelon, least_squares
from rlinreg.linalg.triangle import Triangle


class FirstStage(NamedTuple):
    """The regressors explained by the instruments. Positions are those of the triangle's columns.

    The columns times `projection` are the regressors' fitted values. `explained` is the factor of
    those and the response's, with a row for each instrument that is not aliased. `endogenous`
    numbers the regressors that are not aliased, and that the instruments do not reproduce.
    """

    regressors: Integers
    instruments: Integers
    projection: Floats
    explained: Floats
    rank: int
    endogenous: Integers


def first_stage(
    triangle: Triangle, regressors: Integers, instruments: Integers, tol: Floats
) -> FirstStage:
    factor = triangle.unshifted()
    chosen, free = _kept(factor, instruments, tol), _kept(factor, regressors, tol)
    chosen, count = instruments[chosen], len(chosen)
    others = np.flatnonzero(~np.isin(regressors, chosen))
    order = np.concatenate([chosen, regressors[others], [-1]])
    rows, places = upper_factor(factor.take(order, axis=1)), np.zeros(factor.shape[1], np.intp)
    places[order] = np.arange(len(order))
    explained = rows[:count].take(places[np.append(regressors, -1)], axis=1)
    projection = np.zeros((factor.shape[1], len(regressors)))
    projection[np.ix_(chosen, others)] = solve_upper(rows[:count, :count], explained[:, others])
    # A regressor that is its own instrument is its own fitted value, with no rounding.
    own = np.flatnonzero(np.isin(regressors, instruments))
    projection[:, np.intersect1d(own, others)] = 0
    projection[regressors[own], own] = 1

    left, whole = column_norms(rows[count:, count:-1]), column_norms(factor[:, regressors[others]])
    endogenous = np.intersect1d(free, others[left > tol[regressors[others]] * whole])
    return FirstStage(regressors, chosen, projection, explained, len(free), endogenous)


def _kept(factor: Floats, columns: Integers, tol: Floats) -> Integers:
    return echelon(upper_factor(factor.take(np.append(columns, -1), axis=1)), tol[columns]).kept


def second_stage(triangle: Triangle, first: FirstStage, tol: Floats) -> LeastSquares:
    """Its residual sum of squares is that of the regressors themselves, not their fitted values."""
    factor, regressors = triangle.unshifted(), first.regressors
    # What the instruments explain of a regressor is judged against all of it.
    whole, parts = column_norms(factor)[regressors], column_norms(first.explained[:, :-1])
    shares = tol[regressors] * whole / np.maximum(parts, 1e-16 * whole + 1e-300)
    solution = solved(triangle, first.explained, shares)
    misses = factor[:, -1] - factor.take(regressors, axis=1) @ solution.effective
    return replace(solution, rss=triangle.left_over(len(solution.kept), float(misses @ misses)))


def solved(triangle: Triangle, columns: Floats, tol: float | Floats) -> LeastSquares:
    """Least squares of the last of some combinations of the factor's columns on the others."""
    square = np.pad(columns, [(0, max(columns.shape[1] - len(columns), 0)), (0, 0)])
    reduced = triangle._replace(shifted=upper_factor(square), shift=np.zeros(columns.shape[1]))
    return least_squares(reduced, tol)
