"""Maximise the likelihood by BFGS, check the result by the Hessian, and profile it."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.models.mixed.generalized.laplace import Laplace
from rlinreg.models.mixed.solver.newton import newton_step
from rlinreg.progress import progress

# At the optimum, Newton's step promises to lower the deviance by less than this.
_SETTLED = 1e-8
# Rounding may stop the search sooner, which matters only if more than this was promised.
_NEGLIGIBLE = 1e-4


def maximised(point: Laplace, most: int = 300) -> tuple[Laplace, Floats, bool]:
    """The optimum, its Hessian, and whether the gradient is 0 and no direction curves down."""
    hessian, is_exact = 2 * point.information(), False
    for _ in progress(iter(range(most)), "Fitting"):
        step = newton_step(point.parameters, point.gradient, hessian)
        promised, trial = -point.gradient @ step, _lower(point, step)
        gain = point.deviance - trial.deviance if trial else 0
        is_settled = max(promised, gain) < _SETTLED
        if is_exact and (is_settled or not trial):
            return trial or point, hessian, bool(promised < _NEGLIGIBLE)
        if trial and not is_settled:
            move, change = trial.parameters - point.parameters, trial.gradient - point.gradient
            expected = hessian @ move
            if move @ change > 0 and move @ expected > 0:
                hessian = hessian + np.outer(change, change) / (move @ change)
                hessian -= np.outer(expected, expected) / (move @ expected)
                point, is_exact = trial, False
                continue
        point = trial or point
        exact = _differences(point)
        if not np.isfinite(exact).all():
            break
        hessian, is_exact = exact, True
    return point, hessian, False


def _lower(point: Laplace, step: Floats) -> Laplace | None:
    """The first of ever shorter steps that lowers the deviance, up to rounding."""
    rounding = 1e-13 * (abs(point.deviance) + len(point.eta))
    trials = (point.at(point.parameters + step / 3**cuts) for cuts in range(12))
    return next((each for each in trials if each.deviance <= point.deviance + rounding), None)


def _differences(point: Laplace) -> Floats:
    """The Hessian, from the gradient. Steps this small need just one iteration for the mode."""
    steps = np.diag(1e-7 * (1 + np.abs(point.parameters)))
    moved = (point.at(point.parameters + step) for step in progress(steps, "Differentiating"))
    changes = np.array([each.gradient for each in moved]) - point.gradient
    hessian = changes / steps.diagonal()[:, None]
    return (hessian + hessian.T) / 2


def fixed_factor(point: Laplace, hessian: Floats | None = None) -> Floats:
    """The triangular factor of β's precision. Without a Hessian, the variances count as known."""
    split = len(point.theta)
    if hessian is not None:
        # A direction in which the likelihood is flat changes nothing.
        slopes = np.linalg.lstsq(hessian[:split, :split], hessian[:split, split:], 1e-9)[0]
        left = hessian[split:, split:] - hessian[split:, :split] @ slopes
        with suppress(np.linalg.LinAlgError):
            return np.linalg.cholesky(left).T * 0.5**0.5
    own = point.information()[split:, split:]
    # Under separation it is singular up to rounding.
    return np.linalg.cholesky(own + 1e-14 * np.trace(own) * np.eye(len(own))).T


class Region:
    """The parameters at which the deviance is at most `rise` above the `best`."""

    def __init__(self, best: Laplace, rise: float) -> None:
        self.best, self.rise, pattern = best, rise, best.model.pattern
        roots = pattern.rounded(pattern.roots(best.theta), least=0.3)
        self.origin = np.append(pattern.parameters(roots), best.beta)
        # Along these axes the region is roughly the unit ball.
        values, vectors = np.linalg.eigh(_differences(best))
        floor = 1 / np.square((1 + np.abs(best.parameters)) @ np.abs(vectors))
        self.axes = vectors * np.sqrt(2 * rise / np.maximum(values, floor))

    def ends(self, function: Callable[[Floats], float]) -> Floats:
        """A function's least and greatest value here, which bound its profile interval."""
        from scipy.optimize import approx_fprime, minimize

        point = lru_cache(1)(lambda *x: self.best.at(self.origin + self.axes @ x))
        inside: Any = {
            "type": "ineq",
            "fun": lambda x: 1 - min(point(*x).deviance - self.best.deviance, 1e9) / self.rise,
            "jac": lambda x: -np.nan_to_num(point(*x).gradient) @ self.axes / self.rise,
        }

        def value(x: Floats, unit: float = 1) -> float:
            return function(self.origin + self.axes @ x) / unit

        ends, slope = [], approx_fprime(np.zeros(len(self.axes)), value)
        options: Any = {"constraints": inside, "bounds": [(-100, 100)] * len(slope), "tol": 1e-9}
        for unit in (math.hypot(*slope), -math.hypot(*slope)):
            found = minimize(value, -slope / unit / 2, (unit,), "SLSQP", **options)
            if not found.success:
                # It starts again with a fresh estimate of the curvature.
                found = minimize(value, 0.9 * found.x, (unit,), "SLSQP", **options)
            ends.append(value(found.x) if found.success and abs(found.x).max() < 99 else math.nan)
        return np.array(ends)
