"""Proximal Newton steps for a batch of penalties at once, with a row of each array for each.

The data are then read by matrix products, several times quicker than for a λ at a time. There is no
line search: a row is solved once its step from an exact gradient vanishes, and one that strays is
given up. Rough gradients and Hessians only lead the way there.
"""

from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.solver.batches import Penalties, leading, pivoted_minima
from rlinreg.solver.hessians import updated
from rlinreg.solver.losses import NOISE
from rlinreg.solver.surface import Surface

# Newton's method ends with a step that changes the linear predictor by less than this, in root
# mean square. What then remains is far smaller again.
LAST_STEP = 1e-6
# Towards a minimum at infinity, steps may shrink no further than this.
LAST_ENDLESS_STEP = 1e-3
# After steps of fewer times the last than this, the next are likely to be the last.
_LATE = 100
# A row whose step is fewer times the last than this waits for the others.
_SETTLED = 10
# After a step longer than this, the Hessians are formed anew.
_LONG_STEP = 0.02
_STRAYING_STEP = 5.0
_MOST_STEPS = 15


class Point(NamedTuple):
    """Coefficients, with the loss and its derivatives there."""

    beta: Floats
    value: float
    gradient: Floats
    hessian: Floats


def minima_from(start: Point, surface: Surface, penalties: Penalties, scale: float) -> list[Point]:
    """The leading minima that it finds from one point. `scale` is that of the curvature."""
    betas, gradients, hessians = (
        each[None].repeat(len(penalties.lasso), axis=0)
        for each in (start.beta, start.gradient, start.hessian)
    )
    return _descend(surface, betas, gradients, hessians, penalties, scale, start)


def minima_near(
    guesses: list[Point], surface: Surface, penalties: Penalties, scale: float
) -> list[Point]:
    """Likewise, each from the minimum of a similar loss, whose Hessian serves too."""
    betas = np.array([guess.beta for guess in guesses])
    hessians = np.array([guess.hessian for guess in guesses])
    return _descend(surface, betas, surface.rough.gradients(betas), hessians, penalties, scale)


def _descend(
    surface: Surface,
    betas: Floats,
    gradients: Floats,
    hessians: Floats,
    penalties: Penalties,
    scale: float,
    start: Point | None = None,
) -> list[Point]:
    signs = np.sign(np.where(betas, betas, gradients * (np.abs(gradients) > penalties.lasso)))
    # A Hessian that is not fresh leaves more of the last step to go.
    last = LAST_STEP if surface.is_small else LAST_STEP / 5
    minima: list[Point] = []
    values = None  # They are known only where the gradients are exact.
    for _ in range(_MOST_STEPS):
        at_zero = gradients + (hessians @ betas[..., None])[..., 0]
        targets, expected = pivoted_minima(hessians, at_zero, signs, penalties, NOISE * scale)
        steps, gradients = targets - betas[: len(targets)], gradients[: len(targets)]
        sizes = np.sqrt(np.abs(np.vecdot(steps, gradients - expected)) / scale)
        done = 0
        if values is not None:
            done = leading((sizes < last) & (np.abs(steps).max(axis=1) < LAST_ENDLESS_STEP))
            values = values[:done] - np.vecdot(steps[:done], gradients[:done])
            minima += map(Point, targets, values.tolist(), expected, hessians)
        left = slice(done, leading(sizes < _STRAYING_STEP))
        if left.start == left.stop:
            break
        betas, hessians, before = targets[left], hessians[left], gradients[left]
        signs, penalties = np.sign(betas), penalties.take(left)
        size, moving = sizes[left].max(), sizes[left] > _SETTLED * last
        if size < _LATE * last:
            values, gradients = surface.values_and_gradients(betas)
        else:
            values, gradients = None, expected[left]
            gradients[moving] = surface.rough.gradients(betas[moving])
        # A fresh Hessian makes the last step square the error.
        if surface.is_small and (size > _LONG_STEP or values is not None):
            hessians = surface.rough.hessians(betas)
        elif size > _LONG_STEP and start:
            hessians = _interpolated(surface.rough, start, betas)
        elif moving.any():
            hessians = updated(hessians, steps[left] * moving[:, None], before - gradients)
    return minima


def _interpolated(surface: Surface, start: Point, betas: Floats) -> Floats:
    """Hessians between those at the start and at the last row, by how far along each row is."""
    moves, change = betas - start.beta, surface.hessians(betas[-1:]) - start.hessian
    along = moves @ start.hessian @ moves[-1]
    return start.hessian + (along / along[-1])[:, None, None] * change
