"""Minima under many penalties with a ridge, by Newton's method with conjugate gradients.

A ridge changes with λ, so no factor of the Hessian stands from one λ to the next, and a binomial
path on 700 x 650 that forms them takes twenty times as long. The rows of the arrays, the pivoting
of signs and the result are as in `batches`.
"""

from typing import Any

import numpy as np

from rlinreg.arrays import Floats, Mask
from rlinreg.models.glmnet.solver.batches import Minimum, are_independent, leading
from rlinreg.models.glmnet.solver.deviance import Deviance
from rlinreg.models.glmnet.solver.squares import Squares

_MOST_STEPS, _MOST_PRODUCTS = 30, 150


@np.errstate(all="ignore")
def conjugate_minima(loss: Squares | Deviance, lasso: Floats, ridge: Floats) -> list[Minimum]:
    """Only an exact gradient ends the steps, so single precision serves within them."""
    single: Any = loss.transposed.astype(np.float32)
    is_free = ridge[0] == 0
    free, minima = loss.transposed[is_free], list[Minimum]()
    betas, signs = np.tile(loss.beta, (len(lasso), 1)), np.sign(loss.beta)
    for _ in range(_MOST_STEPS if are_independent(free @ free.T) else 0):
        values, gradients, weights = loss.expanded(betas)
        leaves = betas * signs * lasso < 0
        # Of correlated columns, too many would join at once, so only the steepest do.
        excess = (np.abs(gradients) - lasso).clip(0) * (betas == 0)
        joins = excess >= np.sort(excess)[:, -1 - np.count_nonzero(betas[0]) // 4, None]
        signs = np.sign(np.where(betas, betas, gradients * excess * joins)) * ~leaves
        if leaves.any():
            gradients += _times(single, weights, betas * leaves)
            betas[leaves] = 0
        descents = (gradients - lasso * signs - ridge * betas) * (signs != 0)
        # The curvature is at least the ridge, which bounds the distance to the minimum.
        least = ridge.copy()
        least[:, is_free] = weights @ np.square(free).T + 1e-300
        distances = np.sqrt(np.vecdot(descents, descents / least) / weights.sum(axis=1))
        done = leading((distances < loss.tolerance) & ~leaves.any(axis=1))
        minima += zip(betas[:done], values[:done].tolist(), strict=True)
        left = slice(done, leading(np.isfinite(distances)))
        # Far from the minimum, or very near, a rough step does as well as an exact one.
        shares = np.maximum(np.minimum(np.sqrt(distances), 0.1), loss.tolerance / 3 / distances)
        moves = signs[left] != 0
        steps = _steps(single, weights[left], ridge[left], descents[left], moves, shares[left])
        betas, signs, lasso, ridge = (a[left][: len(steps)] for a in (betas, signs, lasso, ridge))
        if not len(steps):
            break
        betas = betas + steps
    if minima:
        loss.move(minima[-1][0])
    return minima


def _times(single: Floats, weights: Floats, vectors: Floats) -> Floats:
    images = vectors.astype(np.float32) @ single
    return np.multiply(images, weights, dtype=np.float32) @ single.T


def _steps(
    single: Floats, weights: Floats, ridge: Floats, descents: Floats, moves: Mask, shares: Floats
) -> Floats:
    """Newton's, for the coefficients that move, until these shares of the descents are left."""
    steps, used = np.zeros(moves.shape), slice(None) if moves.all() else moves.any(axis=0)
    single, ridge, left, moves = single[used], ridge[:, used], descents[:, used], moves[:, used]
    diagonal, weights = ridge + weights.sum(axis=1, keepdims=True), weights.astype(np.float32)
    ways, total = left / diagonal, np.zeros(left.shape)
    sizes = np.vecdot(left, ways)
    goals = shares**2 * sizes
    for _ in range(_MOST_PRODUCTS):
        if (at := leading(sizes <= goals)) == len(sizes):
            break
        way = ways[at:]
        images = (_times(single, weights[at:], way) + ridge[at:] * way) * moves[at:]
        lengths = (sizes[at:] / (np.vecdot(way, images) + 1e-300))[:, None]
        total[at:] += lengths * way
        left[at:] -= lengths * images
        scaled, before = left / diagonal, sizes
        sizes = np.vecdot(left, scaled)
        ways = scaled + (sizes / (before + 1e-300))[:, None] * ways
    steps[:, used] = total
    return steps[:at]
