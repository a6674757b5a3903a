"""Iterative refinement, for the digits lost to ill-conditioning, outliers or a near-perfect fit."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from rlinreg.arrays import EPSILON, Floats
from rlinreg.linalg.compensated import Misfit
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.least_squares import LeastSquares, Solution
from rlinreg.linalg.triangle import Triangle

S = TypeVar("S", bound=Solution)

_MOST_STEPS = 4
# So small a t value is not chance: the estimate is zero, or an outlier has inflated the variance.
_TINY_T = 1e-7
# The error assumed then. Only the largest fits, where a pass is dearest, tolerate it.
_ERROR_AT_TINY_T = 1e-8


def refined(
    solution: S,
    triangle: Triangle,
    measure: Callable[[Floats], Misfit],
    tolerated: float,
    penalty: Callable[[Floats], Floats] = np.zeros_like,
) -> S:
    """The solution, refined if its estimated relative error is more than `tolerated`.

    `measure` makes one pass over the rows. For ridge, `penalty` multiplies by the matrix λP.
    """
    kept = solution.kept
    if not len(kept):
        return solution
    with np.errstate(all="ignore"):
        error, scale = _estimated_error(solution, triangle)
        if not error > tolerated:
            return solution
        root, previous = solution.leverage_root, np.inf
        for _ in range(_MOST_STEPS):
            start = solution.effective
            high, low, rss = measure(start)
            effects = (high - penalty(start) + low)[kept] @ root
            step = solution.zero_filled(root @ effects)
            change = np.abs(step[kept] / scale).max()
            # A step that is not small, or not shrinking, shows that the factor is too poor to help.
            if not change < min(0.1, previous / 2):
                break
            rss -= float(effects @ effects + penalty(step) @ (2 * start + step))
            rss = triangle.left_over(solution.model_df, max(rss, 0.0))
            solution = replace(solution, coefficients=solution.coefficients + step, rss=rss)
            previous = change
            # Each step shrinks the error by about the relative error of the first solution.
            if change * error < EPSILON**1.5:
                break
        if isinstance(solution, LeastSquares):
            solution = replace(solution, rows=_with_refined_effects(solution))
    return solution


def _with_refined_effects(solution: LeastSquares) -> Floats:
    """The effects are R times the coefficients: used where its terms are smaller than y."""
    coefficients, rows = solution.coefficients[solution.kept], solution.rows.copy()
    terms = column_norms(solution.upper) * np.abs(coefficients)
    is_better = np.cumsum(terms[::-1])[::-1] < np.abs(solution.effects).max()
    rows[is_better, -1] = (solution.upper @ coefficients)[is_better]
    return rows


def _estimated_error(solution: Solution, triangle: Triangle) -> tuple[float, Floats]:
    """The first-order bound on the relative error, and each coefficient's scale for a step."""
    kept = solution.kept
    sizes = np.abs(solution.coefficients[kept])
    all_norms = column_norms(triangle.shifted)
    norms, sensitivity = all_norms[kept], column_norms(solution.leverage_root.T)
    cancelled = all_norms[-1] + norms.dot(sizes)
    residual_norm = np.sqrt(solution.rss)
    # The first column's sensitivity includes the shift, which does not affect the others.
    condition = max([1.0, *(norms * sensitivity).tolist()[1:]])
    errors, shift = sensitivity * (cancelled + condition * residual_norm), np.abs(triangle.shift)
    errors[0] += shift[-1] + shift[kept].dot(sizes)
    # A coefficient that is lost in the noise is measured against the noise.
    relative = errors / np.maximum(sizes, residual_norm / norms)
    error = EPSILON * max(cancelled / residual_norm, relative.max())

    tiny = _TINY_T * residual_norm / triangle.observations**0.5
    is_tiny = sizes < tiny * sensitivity
    # Centred data explains an intercept of zero.
    is_tiny[0] &= abs(triangle.shifted[0, -1] + triangle.shifted[0, 0] * triangle.shift[-1]) > tiny
    scale = np.maximum(sizes, max(residual_norm, 1e-5 * cancelled) / norms)
    return max(error, _ERROR_AT_TINY_T * is_tiny.any()), scale
