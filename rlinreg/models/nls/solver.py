"""Minimise a sum of squares within bounds, and judge whether that is its minimum."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from rlinreg.arrays import EPSILON, Floats, Mask

# Below this singular value of the gradient's unit columns, parameters cannot be told apart.
_SINGULAR = 1e-9
# The relative offset at which the estimates are final, and the most at which they have converged.
_SETTLED, CONVERGED = 1e-8, 1e-5


class Solution(NamedTuple):
    """`offset` is Bates and Watts's: residuals along the tangent plane, over those across it."""

    estimates: Floats
    rss: float
    offset: float
    covariance_root: Floats
    confounded: Mask
    step: Floats
    iterations: int = 0

    @property
    def is_minimum(self) -> bool:
        return self.offset < CONVERGED and not self.confounded.any()


@dataclass(frozen=True)
class Problem:
    """`misses` is the curve less the response, and `size` is the response's norm. Both weighted.

    A parameter whose bounds are equal is held there.
    """

    misses: Callable[[Floats], Floats]
    gradient: Callable[[Floats], Floats]
    size: float
    lower: Floats
    upper: Floats
    most_steps: int
    settled: float = _SETTLED

    def holding(self, place: int, value: float) -> "Problem":
        lower, upper = self.lower.copy(), self.upper.copy()
        lower[place] = upper[place] = value
        # A profile needs only the sum of squares, whose error is the square of the offset.
        return replace(self, lower=lower, upper=upper, settled=CONVERGED / 10)

    @np.errstate(all="ignore")
    def solve(self, start: Floats) -> Solution:
        """Levenberg-Marquardt is the quicker, but has no bounds, and can leap onto a plateau."""
        free, found = self.lower < self.upper, []
        is_bounded = np.isfinite([self.lower[free], self.upper[free]]).any()
        methods: list[Literal["lm", "trf", "dogbox"]] = ["dogbox" if is_bounded else "lm", "trf"]
        for method in methods:
            found.append(self._polished(*self._search(start, free, method)))
            if found[-1].is_minimum:
                return found[-1]
        return min(found, key=lambda each: each.rss)

    def _search(
        self, start: Floats, free: Mask, method: Literal["lm", "trf", "dogbox"]
    ) -> tuple[Floats, int]:
        from scipy.optimize import least_squares

        if not free.any() or not np.isfinite(self.misses(start)).all():
            return start, 0
        # SciPy sees neither the response's units nor the parameters'.
        units = np.abs(start[free])
        if not units.all():
            reach = self.size / np.linalg.norm(self.gradient(start)[:, free], axis=0)
            units = np.where(units > 0, units, np.where((reach > 0) & (reach < np.inf), reach, 1))

        def whole(scaled: Floats) -> Floats:
            point = start.copy()
            point[free] = scaled * units
            return point

        def misses(scaled: Floats) -> Floats:
            found = self.misses(whole(scaled)) / self.size
            return found if found @ found < 1e200 else np.full(len(found), 1e100)

        def gradient(scaled: Floats) -> Floats:
            return self.gradient(whole(scaled))[:, free] * (units / self.size)

        found = least_squares(
            misses,
            start[free] / units,
            gradient,
            (self.lower[free] / units, self.upper[free] / units),
            method,
            ftol=max(self.settled**2, 1e-14),
            xtol=1e-14,
            gtol=1e-15 if method == "lm" else None,
            x_scale="jac" if method == "lm" else 1.0,
            max_nfev=self.most_steps,
        )
        at_bound = [found.active_mask < 0, found.active_mask > 0]
        point = whole(found.x)
        point[free] = np.select(at_bound, [self.lower[free], self.upper[free]], point[free])
        return point, found.njev or 0

    def _polished(self, point: Floats, iterations: int) -> Solution:
        """The sum of squares is level to rounding at half the digits. The offset shows the rest."""
        best = self._judged(point)
        for _ in range(50):
            if best.offset < self.settled:
                break
            trial = self._judged((best.estimates + best.step).clip(self.lower, self.upper))
            rounding = 100 * EPSILON * self.size * np.sqrt(best.rss)
            if not (trial.offset < best.offset and trial.rss <= best.rss + rounding):
                break
            best, iterations = trial, iterations + 1
        return best._replace(iterations=iterations)

    def _judged(self, point: Floats) -> Solution:
        misses, gradient, width = self.misses(point), self.gradient(point), len(point)
        rss = float(misses @ misses)
        if not np.isfinite(rss + gradient.sum()):
            return Solution(point, np.inf, np.inf, np.eye(width), np.zeros(width, bool), 0 * point)
        upper = np.linalg.qr(np.vstack([gradient.T, misses]).T, "r")[:width]
        norms = np.hypot.reduce(upper[:, :width], axis=0)
        norms[norms < 1e-150 * self.size] = np.inf
        columns, along = upper[:, :width] / norms, upper[:, width]
        _, values, directions = np.linalg.svd(columns)
        confounded = (np.abs(directions[values < _SINGULAR]) > 1e-3).any(axis=0)
        confounded &= self.lower < self.upper
        pull, step = columns.T @ along, np.zeros(width)
        free = ~((point <= self.lower) & (pull >= 0) | (point >= self.upper) & (pull <= 0))
        step[free] = np.linalg.lstsq(columns[:, free], -along, _SINGULAR)[0]
        gain = float(np.linalg.norm(columns @ step))
        # An exact fit leaves only rounding error, in no particular direction.
        offset = gain / max(np.sqrt(max(rss - gain**2, 0)), 1e-9 * self.size)
        root = directions.T / values / norms[:, None]
        return Solution(point, rss, float(offset), root, confounded, step / norms)
