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
    factor, count = triangle.unshifted(), len(instruments)
    order = np.concatenate([instruments, regressors])
    kept, rows, _ = echelon(upper_factor(factor[:, [*order, -1]]), tol[order])
    chosen = kept[kept < count]
    explained, left = rows[: len(chosen), count:], rows[len(chosen) :, count:-1]
    projection = np.zeros((factor.shape[1], len(regressors)))
    projection[instruments[chosen]] = solve_upper(rows[: len(chosen), chosen], explained[:, :-1])
    # A regressor that is its own instrument is its own fitted value, with no rounding.
    own = np.flatnonzero(np.isin(regressors, instruments))
    projection[:, own] = 0
    projection[regressors[own], own] = 1

    free = echelon(upper_factor(factor[:, [*regressors, -1]]), tol[regressors]).kept
    differs = column_norms(left) > tol[regressors] * column_norms(factor[:, regressors])
    endogenous = free[differs[free]]
    return FirstStage(regressors, instruments[chosen], projection, explained, len(free), endogenous)


def second_stage(triangle: Triangle, first: FirstStage, tol: Floats) -> LeastSquares:
    """Its residual sum of squares is that of the regressors themselves, not their fitted values."""
    factor, regressors = triangle.unshifted(), first.regressors
    # What the instruments explain of a regressor is judged against all of it.
    whole, parts = column_norms(factor[:, regressors]), column_norms(first.explained[:, :-1])
    shares = tol[regressors] * whole / np.maximum(parts, 1e-16 * whole + 1e-300)
    solution = solved(triangle, first.explained, shares)
    misses = factor[:, -1] - factor[:, regressors] @ solution.effective
    return replace(solution, rss=triangle.left_over(len(solution.kept), float(misses @ misses)))


def solved(triangle: Triangle, columns: Floats, tol: float | Floats) -> LeastSquares:
    """Least squares of the last of some combinations of the factor's columns on the others."""
    square = np.pad(columns, [(0, max(columns.shape[1] - len(columns), 0)), (0, 0)])
    reduced = triangle._replace(shifted=upper_factor(square), shift=np.zeros(columns.shape[1]))
    return least_squares(reduced, tol)
