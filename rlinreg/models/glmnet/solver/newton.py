"""Proximal Newton steps for a batch of penalties at once, with a row of each array for each.

The data are then read by matrix products, several times quicker than for a λ at a time. There is no
line search: a row is solved once its step from an exact gradient vanishes, and one that diverges is
given up. Single precision serves for the earlier steps.

Cross-validation of a binomial on 300 x 20 or 1,000 x 30 takes 2.5 to 3 times as long without this.
"""

from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.models.glmnet.solver.batches import Penalties, leading, pivoted_minima
from rlinreg.models.glmnet.solver.hessians import updated
from rlinreg.models.glmnet.solver.losses import NOISE
from rlinreg.models.glmnet.solver.surface import BatchLikelihood

# Newton's method ends with a step that changes the linear predictor by less than this, in root
# mean square. What then remains is far smaller again.
STEP_TOLERANCE = 1e-6
# Towards a minimum at infinity, steps may shrink no further than this.
LOOSE_STEP_TOLERANCE = 1e-3
# After steps below this multiple of the tolerance, the next are likely to be the last.
_NEARLY_CONVERGED = 100
# A row whose step is below this multiple of the tolerance waits for the others.
_WAITING = 10
# After a step longer than this, the Hessians are formed anew.
_LONG_STEP = 0.02
_DIVERGING_STEP = 5.0
_MOST_STEPS = 15


class Point(NamedTuple):
    """Coefficients, with the loss and its derivatives there."""

    beta: Floats
    value: float
    gradient: Floats
    hessian: Floats


def minima_from(
    start: Point, likelihood: BatchLikelihood, penalties: Penalties, scale: float
) -> list[Point]:
    """The leading minima that it finds from one point. `scale` is that of the curvature."""
    betas, gradients, hessians = (
        each[None].repeat(len(penalties.lasso), axis=0)
        for each in (start.beta, start.gradient, start.hessian)
    )
    return _descend(likelihood, betas, gradients, hessians, penalties, scale, start)


def minima_near(
    guesses: list[Point], likelihood: BatchLikelihood, penalties: Penalties, scale: float
) -> list[Point]:
    """Likewise, each from the minimum of a similar loss, whose Hessian serves too."""
    betas = np.array([guess.beta for guess in guesses])
    hessians = np.array([guess.hessian for guess in guesses])
    return _descend(
        likelihood, betas, likelihood.single_precision.gradients(betas), hessians, penalties, scale
    )


def _descend(
    likelihood: BatchLikelihood,
    betas: Floats,
    gradients: Floats,
    hessians: Floats,
    penalties: Penalties,
    scale: float,
    start: Point | None = None,
) -> list[Point]:
    signs = np.sign(np.where(betas, betas, gradients * (np.abs(gradients) > penalties.lasso)))
    # A Hessian that is not fresh leaves more of the last step to go.
    tolerance = STEP_TOLERANCE if likelihood.is_small else STEP_TOLERANCE / 5
    minima: list[Point] = []
    values = None  # They are known only where the gradients are exact.
    for _ in range(_MOST_STEPS):
        at_zero = gradients + (hessians @ betas[..., None])[..., 0]
        targets, expected = pivoted_minima(hessians, at_zero, signs, penalties, NOISE * scale)
        steps, gradients = targets - betas[: len(targets)], gradients[: len(targets)]
        sizes = np.sqrt(np.abs(np.vecdot(steps, gradients - expected)) / scale)
        done = 0
        if values is not None:
            done = leading((sizes < tolerance) & (np.abs(steps).max(axis=1) < LOOSE_STEP_TOLERANCE))
            values = values[:done] - np.vecdot(steps[:done], gradients[:done])
            minima += map(Point, targets, values.tolist(), expected, hessians)
        left = slice(done, leading(sizes < _DIVERGING_STEP))
        if left.start == left.stop:
            break
        betas, hessians, before = targets[left], hessians[left], gradients[left]
        signs, penalties = np.sign(betas), penalties.take(left)
        size, moving = sizes[left].max(), sizes[left] > _WAITING * tolerance
        if size < _NEARLY_CONVERGED * tolerance:
            values, gradients = likelihood.values_and_gradients(betas)
        else:
            values, gradients = None, expected[left]
            gradients[moving] = likelihood.single_precision.gradients(betas[moving])
        # A fresh Hessian makes the last step square the error.
        if likelihood.is_small and (size > _LONG_STEP or values is not None):
            hessians = likelihood.single_precision.hessians(betas)
        elif size > _LONG_STEP and start:
            hessians = _interpolated(likelihood.single_precision, start, betas)
        elif moving.any():
            hessians = updated(hessians, steps[left] * moving[:, None], before - gradients)
    return minima


def _interpolated(likelihood: BatchLikelihood, start: Point, betas: Floats) -> Floats:
    """Hessians between those at the start and at the last row, by how far along each row is."""
    moves, change = betas - start.beta, likelihood.hessians(betas[-1:]) - start.hessian
    along = moves @ start.hessian @ moves[-1]
    return start.hessian + (along / along[-1])[:, None, None] * change
