"""Row-by-row gradient descent, computed a block of rows at a time.

Within a block, each row's error depends linearly on the errors before it, so the errors solve one
triangular system. A whole epoch is therefore an affine map of the coefficients, found once.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas

from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError
from rlinreg.linalg.dense import squared_norms
from rlinreg.linalg.tall import TallMatrix
from rlinreg.linalg.triangle import Triangle
from rlinreg.progress import progress

_STEP_ROWS = 32
_CACHED_ROWS = 128 * _STEP_ROWS
# This many times the RSS of all-zero coefficients is no fit at all.
_DIVERGENCE_RATIO = 100


def descend(
    tall: TallMatrix, triangle: Triangle, alpha: float, epochs: int
) -> tuple[Floats, Floats]:
    """The last coefficients and the RSS after each epoch over [X y], starting from zeros."""
    previous, losses, first_move = np.zeros(tall.width - 1), np.empty(epochs), 0.0
    factor = triangle.unshifted()
    at_start = float(factor[:, -1] @ factor[:, -1])
    with np.errstate(all="ignore"):
        for epoch, state in enumerate(progress(_states(tall, alpha, epochs), "Epochs", epochs)):
            errors, coefficients = factor @ state, state[:-1]
            losses[epoch] = loss = errors @ errors
            move = float(np.linalg.norm(coefficients - previous))
            previous, first_move = coefficients, first_move or move
            if not loss <= _DIVERGENCE_RATIO * at_start:
                raise _divergence(tall, alpha, epoch + 1)
    # A stable descent can end above where it started, but not with moves that have grown.
    if loss > at_start and move > first_move:
        raise _divergence(tall, alpha, epochs)
    return previous, losses


def _divergence(tall: TallMatrix, alpha: float, epoch: int) -> RlinregError:
    longest = max(squared_norms(block[:, :-1]).max() for _, block in tall.blocks())
    return RlinregError(
        f"Gradient descent diverged by epoch {epoch}: the RSS grows with alpha={alpha:g}. Use a "
        f"smaller alpha ({0.5 / longest:.1g} is safe here), or scale the predictors, as in "
        "y ~ scale(x)."
    )


def _states(tall: TallMatrix, alpha: float, epochs: int) -> Iterator[Floats]:
    # With -1 under the coefficients, a row of [X y] times this state is that row's error.
    state = np.zeros((tall.width, 1))
    state[-1] = -1
    # Finding the map costs about as much as one epoch, and one more for every few columns.
    is_worth_mapping = tall.width < min(8 * (epochs - 1), tall.height)
    epoch_map = _epoch(tall, alpha, np.eye(tall.width)) if is_worth_mapping else None
    for _ in range(epochs):
        state = _epoch(tall, alpha, state) if epoch_map is None else epoch_map @ state
        yield state[:, 0]


def _epoch(tall: TallMatrix, alpha: float, state: Floats) -> Floats:
    state = state.copy()
    coefficients = state[:-1]
    for part in tall.parts(min(tall.block_height, _CACHED_ROWS)):
        block = tall.read(part)
        # Rows of zeros fill the last batch, and change nothing.
        batches = np.zeros((math.ceil(len(block) / _STEP_ROWS), _STEP_ROWS, tall.width))
        batches.reshape(-1, tall.width)[: len(block)] = block
        steps = alpha * batches[:, :, :-1].mT
        for rows, step, coupling in zip(batches, steps, batches[:, :, :-1] @ steps, strict=True):
            errors = blas.dtrsm(1.0, coupling.T, rows.dot(state).T, side=1, diag=1)
            coefficients -= step.dot(errors.T)
    return state
