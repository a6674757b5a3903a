"""Minimise a sum of squares within bounds, and judge whether that is its minimum."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import lapack

from rlinreg.arrays import EPSILON, Floats, Mask
from rlinreg.linalg.dense import column_norms, upper_factor

# Below this singular value of the gradient's unit columns, parameters cannot be told apart.
_SINGULAR = 1e-9
# The relative offset at which the estimates are final, and the most at which they have converged.
_SETTLED, CONVERGED = 1e-8, 1e-5


class Solution(NamedTuple):
    """`offset` is Bates and Watts's: residuals along the tangent plane, over those across it."""

    estimates: Floats
    rss: float
    offset: float
    step: Floats
    is_singular: bool
    iterations: int = 0

    @property
    def is_minimum(self) -> bool:
        return self.offset < CONVERGED and not self.is_singular


@dataclass(frozen=True)
class Problem:
    """`misses` gives the curve less the response and, if asked, its gradient. Both are weighted.

    `size` is the weighted response's norm. A parameter whose bounds are equal is held there.
    """

    misses: Callable[[Floats, bool], tuple[Floats, Floats]]
    size: float
    lower: Floats
    upper: Floats
    most_steps: int
    settled: float = _SETTLED

    def holding(self, place: int, value: float) -> "Problem":
        lower, upper = self.lower.copy(), self.upper.copy()
        lower[place] = upper[place] = value
        # A profile starts near each minimum, and needs only the sum of squares, whose error is
        # the square of the offset.
        return replace(self, lower=lower, upper=upper, most_steps=60, settled=CONVERGED)

    @cached_property
    def _has_bounds(self) -> bool:
        return bool(np.isfinite([self.lower, self.upper]).any())

    def within(self, point: Floats) -> Floats:
        return np.minimum(np.maximum(point, self.lower), self.upper) if self._has_bounds else point

    @np.errstate(all="ignore")
    def solve(self, start: Floats) -> Solution:
        """Tries the quickest method first. Each that follows copes with a worse start."""
        start = self.within(start)
        found, free = [self._gauss_newton(start, 0)], self.lower < self.upper
        # A step that is cut off at a bound can end in a poor corner.
        point = found[0].estimates
        is_cut = self._has_bounds and (free & ((point == self.lower) | (point == self.upper))).any()
        if (found[0].is_minimum and not is_cut) or found[0].rss == np.inf or not free.any():
            return found[0]
        # Levenberg-Marquardt takes no bounds, and can leap onto a plateau.
        is_bounded = np.isfinite([self.lower[free], self.upper[free]]).any()
        methods: list[Literal["lm", "trf", "dogbox"]] = ["dogbox" if is_bounded else "lm", "trf"]
        for method in methods:
            # SciPy stops when the sum of squares is level to rounding, at half the digits.
            found.append(self._gauss_newton(*self._search(start, free, method)))
            if minima := [each for each in found if each.is_minimum]:
                return min(minima, key=lambda each: each.rss)
        return min(found, key=lambda each: each.rss)

    @np.errstate(all="ignore")
    def covariance_root(self, point: Floats) -> tuple[Floats, Mask]:
        """With the parameters that cannot be told apart."""
        upper = upper_factor(self.misses(point, True)[1])
        norms = self._norms(upper)
        _, values, directions = np.linalg.svd(upper / norms)
        confounded = (np.abs(directions[values < _SINGULAR]) > 1e-3).any(axis=0)
        return directions.T / values / norms[:, None], confounded

    def _norms(self, gradient: Floats) -> Floats:
        """Infinite for a parameter that does nothing, so that its column becomes 0."""
        norms = column_norms(gradient)
        norms[norms < 1e-150 * self.size] = np.inf
        return norms

    def _gauss_newton(self, point: Floats, iterations: int) -> Solution:
        """Halves a step that does not help, as Bates and Watts do, and so takes R's path."""
        best, share = self._linearised(point), 1.0
        for _ in range(60):
            if best.offset < self.settled or share < 1e-3:
                break
            trial = self._linearised(self.within(best.estimates + share * best.step))
            rounding = 100 * EPSILON * self.size * math.sqrt(best.rss)
            gain = best.rss - trial.rss
            if gain > rounding or (gain >= -rounding and trial.offset < best.offset):
                best, share, iterations = trial, min(2 * share, 1), iterations + 1
            else:
                share /= 2
        return best._replace(iterations=iterations)

    def _linearised(self, point: Floats) -> Solution:
        misses, gradient = self.misses(point, True)
        if not math.isfinite(rss := float(misses @ misses)):
            return Solution(point, np.inf, np.inf, 0 * point, False)
        norms, free = self._norms(gradient), len(point)
        if self._has_bounds:
            pull = misses @ gradient
            held = (point <= self.lower) & (pull >= 0) | (point >= self.upper) & (pull <= 0)
            norms[held], free = np.inf, free - int(np.count_nonzero(held))
        gradient /= norms
        # NumPy's lstsq takes several times as long to call on a few rows.
        _, solution, _, rank, *_ = lapack.dgelss(gradient, misses, _SINGULAR)
        step = solution[: len(point)]
        along = gradient @ step
        gain = float(along @ along)
        # An exact fit leaves only rounding error, in no particular direction.
        offset = math.sqrt(gain) / max(math.sqrt(max(rss - gain, 0)), 1e-9 * self.size)
        return Solution(point, rss, offset, -step / norms, rank < free)

    def _search(
        self, start: Floats, free: Mask, method: Literal["lm", "trf", "dogbox"]
    ) -> tuple[Floats, int]:
        from scipy.optimize import least_squares

        # SciPy sees neither the response's units nor the parameters'.
        reach = self.size / self._norms(self.misses(start, True)[1])
        units = np.where(start, np.abs(start), np.where(reach, reach, 1))[free]

        def whole(scaled: Floats) -> Floats:
            point = start.copy()
            point[free] = scaled * units
            return point

        def misses(scaled: Floats) -> Floats:
            found = self.misses(whole(scaled), False)[0] / self.size
            return found if found @ found < 1e200 else np.full(len(found), 1e100)

        def gradient(scaled: Floats) -> Floats:
            return self.misses(whole(scaled), True)[1][:, free] * (units / self.size)

        found = least_squares(
            misses,
            start[free] / units,
            gradient,
            (self.lower[free] / units, self.upper[free] / units),
            method,
            ftol=max(self.settled**2 / 100, 1e-14),
            xtol=1e-14,
            gtol=1e-15 if method == "lm" else None,
            x_scale="jac" if method == "lm" else 1.0,
            max_nfev=self.most_steps,
        )
        at_bound = [found.active_mask < 0, found.active_mask > 0]
        point = whole(found.x)
        point[free] = np.select(at_bound, [self.lower[free], self.upper[free]], point[free])
        return point, found.njev or 0
