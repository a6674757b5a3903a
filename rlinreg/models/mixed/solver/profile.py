"""Profile the likelihood of a linear mixed model in one parameter.

The other parameters are log sigma and, for each term, a triangular root of its covariance in the
response's units. The profiled term's basis is turned so that its first effect, or its first two,
are those in question. Holding a standard deviation or a correlation is then a linear constraint.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.linalg.dense import solve_upper
from rlinreg.models.mixed.solver.covariances import Pattern
from rlinreg.models.mixed.solver.likelihood import Likelihood


class Target(NamedTuple):
    """A combination of the fixed effects, sigma, or the sd or correlation of one or two `rows`.

    Those are combinations of the effects in a `block` of a `factor`'s root.
    """

    kind: str
    rows: Floats = np.empty((0, 0))
    factor: int = 0
    block: slice = slice(0)


class _Profile:
    def __init__(self, best: Likelihood, pattern: Pattern, target: Target) -> None:
        self.best, self.target = best, target
        sigma = math.sqrt(best.rss / best.rows)
        starts = pattern.rounded(best.roots, least=0.3)
        # For each parameter but log sigma, the derivative of each factor's root.
        entries, start, sizes = [], list[float](), []
        for factor, blocks in enumerate(pattern.blocks):
            for block in blocks:
                turn = np.eye(block.stop - block.start)
                if (factor, block) == (target.factor, target.block):
                    turn, upper = np.linalg.qr(target.rows.T, mode="complete")
                    signs = np.ones(len(turn))
                    signs[: len(target.rows)] = np.sign(upper.diagonal())
                    turn, self.upper, self.at = turn * signs, upper * signs[:, None], len(start)
                root = sigma * turn.T @ starts[factor][block, block]
                lower = np.linalg.cholesky(root @ root.T)
                for i, j in zip(*np.tril_indices(len(turn)), strict=True):
                    entries.append([np.zeros_like(each) for each in starts])
                    entries[-1][factor][block, block.start + j] = turn[:, i]
                    start.append(lower[i, j])
                    sizes.append((sigma + lower[i, i]) / best.scores[factor].shape[1] ** 0.5)
        self.derivatives = [np.array(each) for each in zip(*entries, strict=True)]
        self.start = np.array([*start, math.log(sigma)])
        self.sizes = np.array([*sizes, best.rows**-0.5])

    def reach(self) -> tuple[float, float, float, float]:
        """The estimate, a rough standard error, and the least and the greatest possible value."""
        kind, rows, factor, block = self.target
        sigma = math.exp(self.start[-1])
        if kind == "sigma":
            return self.start[-1], self.sizes[-1], -math.inf, math.inf
        if kind == "fixed":
            estimate, direction = _combined(self.best, rows)
            return estimate, sigma * math.hypot(*direction), -math.inf, math.inf
        root = sigma * rows @ self.best.roots[factor][block, block]
        deviations = np.linalg.norm(root, axis=1)
        if kind == "sd":
            return deviations[0], self.upper[0, 0] * self.sizes[self.at], 0, math.inf
        return np.clip(root[0] @ root[1] / (deviations.prod() or 1), -1, 1), 0.1, -1, 1

    def deviance(self, x: Floats, value: float) -> tuple[float, Floats]:
        """And its gradient."""
        sigma = math.exp(x[-1])
        point = self.best.at([np.tensordot(x[:-1], each, 1) / sigma for each in self.derivatives])
        rss, moved = point.rss, None
        if self.target.kind == "fixed":
            estimate, direction = _combined(point, self.target.rows)
            moved = direction * (value - estimate) / (direction @ direction)
            rss += float(moved @ moved)
        pairs = zip(self.derivatives, point.slopes(sigma**2, moved), strict=True)
        gradient = np.add.reduce([np.tensordot(each, slope) for each, slope in pairs]) / sigma
        deviance = point.log_determinant + point.rows * math.log(2 * math.pi * sigma**2)
        in_sigma = 2 * point.rows - 2 * rss / sigma**2 - gradient @ x[:-1]
        return deviance + rss / sigma**2, np.append(gradient, in_sigma)

    def rise(self, value: float) -> float:
        """In the deviance, when the target is held at this value."""
        from scipy.optimize import minimize

        start, moves = self.start.copy(), np.diag(self.sizes)
        # With very few rows, sigma may shrink without end.
        lowest = np.append(np.full(len(start) - 1, -np.inf), -15 / self.sizes[-1])
        if self.target.kind == "sigma":
            start[-1], moves[-1] = value, 0
        elif self.target.kind == "sd":
            start[self.at], moves[self.at] = value / self.upper[0, 0], 0
        elif self.target.kind == "cor":
            # The two standard deviations move, and stay positive.
            own, lean = slice(self.at, self.at + 3), self.upper[0, 1] / self.upper[1, 1]
            a, b, c = start[own]
            deviations = np.array([a, 0, math.hypot(lean * a + b, c)])
            shape = np.array([[1, 0, 0], [-lean, 0, value], [0, 0, math.sqrt(1 - value**2)]])
            start[own], moves[own, own] = shape @ deviations, shape * self.sizes[own]
            lowest[own] = -deviations / self.sizes[own]

        def objective(steps: Floats) -> tuple[float, Floats]:
            deviance, gradient = self.deviance(start + moves @ steps, value)
            return deviance - self.best.deviance, gradient @ moves

        bounds = [(each, None) for each in lowest]
        options: Any = {"gtol": 1e-4, "ftol": 1e-9, "maxcor": 30}
        found = minimize(
            objective, 0 * start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        return max(found.fun, 0)


def _combined(point: Likelihood, row: Floats) -> tuple[float, Floats]:
    """A combination's estimate, and its multipliers where the covariance is the identity."""
    factor = point.fixed_factor[:-1]
    direction = solve_upper(factor[:, :-1], row, transposed=True)
    return float(direction @ factor[:, -1]), direction


def profile_interval(best: Likelihood, pattern: Pattern, target: Target, z: float) -> Floats:
    """Where the deviance is z² above that of the `best` fit by maximum likelihood."""
    profile = _Profile(best, pattern, target)
    estimate, error, *limits = profile.reach()
    excess = cache(lambda value: (value != estimate and math.sqrt(profile.rise(value))) - z)
    ends = [_crossing(excess, estimate, limit, z * error) for limit in limits]
    return np.exp(ends) if target.kind == "sigma" else np.array(ends)


def _crossing(excess: Callable[[float], float], inner: float, limit: float, step: float) -> float:
    from scipy.optimize import brentq

    for _ in range(60):
        outer = max(inner - step, limit) if limit < inner else min(inner + step, limit)
        if excess(outer) > 0:
            return brentq(excess, inner, outer, xtol=1e-5 * step)
        if outer == limit:
            break
        inner, step = outer, 2 * step
    return limit
