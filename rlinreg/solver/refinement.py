"""Win back the digits that an ill-conditioned or near-perfect fit loses to rounding."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rlinreg.arrays import EPSILON, Floats
from rlinreg.solver.compensated import Misfit
from rlinreg.solver.least_squares import LeastSquares
from rlinreg.solver.linear_algebra import column_norms, solve_upper
from rlinreg.solver.triangle import Triangle

_MOST_STEPS = 4


def refined(
    solution: LeastSquares,
    triangle: Triangle,
    measure: Callable[[Floats], Misfit],
    tolerated: float,
) -> LeastSquares:
    """Iterative refinement, where the estimated relative error is more than `tolerated`.

    `measure` makes one pass over the rows.
    """
    kept = solution.kept
    if not len(kept):
        return solution
    with np.errstate(all="ignore"):
        error, scale = _estimated_error(solution, triangle)
        if not error > tolerated:
            return solution
        coefficients, previous = solution.coefficients.copy(), np.inf
        for _ in range(_MOST_STEPS):
            high, low, rss = measure(solution.effective)
            effects = solve_upper(solution.upper, (high + low)[kept], transposed=True)
            step = solve_upper(solution.upper, effects)
            change = np.abs(step / scale).max()
            # A step that is not small, or not shrinking, shows that the factor is too poor to help.
            if not change < min(0.1, previous / 2):
                break
            coefficients[kept] += step
            least = triangle.left_over(len(kept), max(rss - float(effects @ effects), 0.0))
            solution = replace(solution, coefficients=coefficients.copy(), rss=least)
            previous = change
            # Each step shrinks the error by about the relative error of the first solution.
            if change * error < EPSILON**1.5:
                break
    return solution


def _estimated_error(solution: LeastSquares, triangle: Triangle) -> tuple[float, Floats]:
    """The first-order bound on the relative error, and what each coefficient's is relative to."""
    kept = solution.kept
    sizes = np.abs(solution.coefficients[kept])
    all_norms = column_norms(triangle.shifted)
    norms, sensitivity = all_norms[kept], column_norms(solution.covariance_root.T)
    cancelled = all_norms[-1] + norms.dot(sizes)
    left = solution.rss**0.5
    noise = max(left, 1e-5 * cancelled)
    # The first column's sensitivity includes the shift, which does not affect the others.
    condition = max([1.0, *(norms * sensitivity).tolist()[1:]])
    errors, shift = sensitivity * (cancelled + condition * left), np.abs(triangle.shift)
    errors[0] += shift[-1] + shift[kept].dot(sizes)
    # A coefficient that is lost in the noise is measured against the noise.
    scale = np.maximum(sizes, noise / norms)
    return EPSILON * max((errors / scale).max(), cancelled / noise), scale
