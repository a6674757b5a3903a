"""Held-out residual sums of squares for a grid of λ, without refitting from the rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats, pooled
from rlinreg.errors import DataError
from rlinreg.linalg.dense import column_norms, squared_norms
from rlinreg.linalg.least_squares import TOLERANCE, LeastSquares, least_squares
from rlinreg.linalg.ridge import Convention, RidgePath, ridge_path
from rlinreg.linalg.tall import TallMatrix
from rlinreg.linalg.triangle import Triangle

# Nearer to 1 than this, a leverage leaves its complement too few digits.
_LEVERAGE_MARGIN = 1e-9
# So many stay in the cache.
_MOST_SCORES_AT_ONCE = 100_000


class Scores(NamedTuple):
    """For each λ, the mean of the folds' scores and their sum of squares about it."""

    folds: int
    mean: Floats
    spread: Floats

    @classmethod
    def of(cls, by_fold: Floats) -> "Scores":
        mean = by_fold.sum(axis=0) / max(len(by_fold), 1)
        return cls(len(by_fold), mean, np.square(by_fold - mean).sum(axis=0))

    @classmethod
    def weighted(cls, by_fold: Floats, weights: Floats) -> "Scores":
        """Of all the folds at once, each counting as much as its weight."""
        shares = weights / weights.sum()
        mean = shares @ by_fold
        return cls(len(by_fold), mean, len(by_fold) * shares @ np.square(by_fold - mean))

    def merge(self, other: "Scores") -> "Scores":
        return Scores(*pooled(self, other))

    @property
    def standard_error(self) -> Floats:
        return np.sqrt(self.spread / (self.folds - 1) / self.folds)


def coefficient_path(
    triangle: Triangle, lambdas: Floats, intercept: bool, convention: Convention, tol: Floats
) -> Floats:
    """A column of coefficients for each λ. At 0 that is least squares, with NaN where aliased."""
    path = ridge_path(triangle, intercept, convention).coefficients(lambdas)
    if not lambdas.all():
        path[:, lambdas == 0] = least_squares(triangle, tol).coefficients[:, None]
    return path


def training_factors(folds: Sequence[Triangle], *outside: Triangle) -> Iterator[Triangle]:
    """For each fold, the factor of all the others. Halving takes k log k merges, not k²."""
    if len(folds) == 1:
        yield outside[0]
        return
    first, second = folds[: len(folds) // 2], folds[len(folds) // 2 :]
    for inside, others in ((first, second), (second, first)):
        yield from training_factors(inside, reduce(Triangle.merge, [*outside, *others]))


def held_out_rss(
    folds: Sequence[Triangle], estimate: Callable[[Triangle], Floats]
) -> Iterator[Floats]:
    """Each fold's RSS for each column of coefficients that `estimate` makes from the others."""
    for held_out, training in zip(folds, training_factors(folds), strict=True):
        yield held_out.rss(np.nan_to_num(estimate(training), copy=False))


def fold_scores(folds: Sequence[Triangle], estimate: Callable[[Triangle], Floats]) -> Scores:
    return reduce(Scores.merge, (Scores.of(rss[None]) for rss in held_out_rss(folds, estimate)))


def lost_rank(folds: Sequence[Triangle], whole: Triangle, tol: Floats) -> int:
    """Over the training sets, how many coefficients only the held-out fold could estimate."""

    def rank(triangle: Triangle) -> int:
        if not whole.is_wide:
            return len(least_squares(triangle, tol).kept)
        # The rank of wide data is only its count of rows, so count the columns that vary.
        factor = triangle.unshifted()[:, :-1]
        return int((column_norms(factor[1:]) > tol * np.abs(factor[0])).sum())

    full = rank(whole)
    # Two folds that each have the full rank leave it to every training set.
    if all(rank(fold) == full for fold in folds[:2]):
        return 0
    return sum(full - rank(training) for training in training_factors(folds))


def leave_one_out_scores(
    tall: TallMatrix, path: RidgePath, ordinary: LeastSquares, observations: int, lambdas: Floats
) -> Scores:
    """Each row's squared residual when it is left out, which is r / (1 - h) of the full fit."""
    total = Scores.of(np.empty((0, len(lambdas))))
    shrinkage = path.shrinkage(lambdas)
    shrunk_effects = path.effects[:, None] * shrinkage
    to_basis = path.combine(np.diag(1 / path.singular))
    for part in tall.parts(min(tall.block_height, _MOST_SCORES_AT_ONCE // len(lambdas))):
        block, weights = tall.weighted(tall.read(part), part), tall.row_weights(part)
        block = block if weights is None else block[weights > 0]
        x, y = block[:, :-1], block[:, -1]
        basis = x @ to_basis
        squares = basis * basis
        # Start from least squares and add what the penalty gives back, so that nothing cancels.
        complement = 1 - squares.sum(axis=1)
        misses = y - basis @ path.effects
        if (near_one := complement <= _LEVERAGE_MARGIN).any():
            complement[near_one], misses[near_one] = _from_other_rows(
                tall, x[near_one], ordinary, observations
            )
        residuals = basis @ shrunk_effects + misses[:, None]
        penalised_complements = squares @ shrinkage + complement[:, None]
        with np.errstate(divide="ignore", invalid="ignore"):
            residuals /= penalised_complements
        if not lambdas.all():
            unpenalised = _left_out_residuals(x, y, ordinary)
            np.divide(misses, complement, out=unpenalised, where=near_one & (complement > 0))
            residuals[:, lambdas == 0] = unpenalised[:, None]
        total = total.merge(Scores.of(np.square(residuals, out=residuals)))
    return total


def _from_other_rows(
    tall: TallMatrix, x: Floats, solution: LeastSquares, observations: int
) -> tuple[Floats, Floats]:
    """1 - h and the residual of rows whose leverage is so near 1 that subtraction loses both.

    Since H = H² and Hr = 0, they are sums over the other rows. Both are 0 if the row alone
    determines some coefficient, but not if it is only a gross outlier.
    """
    root = solution.zero_filled(solution.covariance_root)
    to_hats = np.vstack([root @ (x @ root).T, np.zeros(len(x))])
    squares, products = np.zeros((2, len(x)))
    for _, block in tall.products(np.column_stack([to_hats, np.append(-solution.effective, 1)])):
        hats = np.where(block[:, :-1] > 0.5, 0, block[:, :-1])  # Each row's own is near 1.
        squares += squared_norms(hats.T)
        products -= block[:, -1] @ hats
    is_outlier, weights = squares > solution.leverage_rounding**2, tall.row_weights()
    at_hand = tall.height if weights is None else np.count_nonzero(weights)
    if is_outlier.any() and at_hand < observations:
        raise DataError(
            "A row is so far out that leaving it out needs all the others in memory. Use folds of "
            "several rows, as with folds=10."
        )
    return squares * is_outlier, products * is_outlier


def _left_out_residuals(x: Floats, y: Floats, solution: LeastSquares) -> Floats:
    root, coefficients = solution.covariance_root, solution.coefficients[solution.kept]
    basis = x @ solution.zero_filled(root)
    complement = 1 - squared_norms(basis)
    residuals = (y - x @ solution.effective) / np.maximum(complement, _LEVERAGE_MARGIN)
    for row in np.flatnonzero(complement <= _LEVERAGE_MARGIN):
        # Without this row one combination of coefficients is free, and the last of them is dropped.
        freed = root @ basis[row]
        involved = np.abs(freed) * column_norms(solution.upper)
        last = np.flatnonzero(involved > TOLERANCE * involved.max())[-1]
        residuals[row] = coefficients[last] / freed[last]
    return residuals
