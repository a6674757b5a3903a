"""Minimise the criterion over the log smoothing parameters, by Newton's method."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.models.gam.criteria import Criterion
from rlinreg.models.gam.penalised import Reweighting, Solved
from rlinreg.progress import progress

_MOST_STEPS = 200
_LONGEST_STEP = 5.0
# The search ends when no slope is above the first. Rounding may end it at up to the second.
_SETTLED, _NEGLIGIBLE = 1e-7, 1e-3
# This far beyond the range in which it acts, a penalty is as good as 0 or infinite.
_MARGIN = 25.0
_SCAN_STEP = 0.75


class Point(NamedTuple):
    logs: Floats
    found: Solved
    value: float


class Optimum(NamedTuple):
    """`has_rival` says that the search first came to a higher minimum."""

    point: Point
    gradient: Floats
    hessian: Floats
    steps: int
    converged: bool
    is_separated: bool
    has_rival: bool = False


@dataclass(frozen=True)
class Search:
    """`free` has a row for each penalty whose multiplier is sought, and `fixed` sums the others."""

    criterion: Criterion
    free: Floats
    fixed: Floats
    start: Solved
    reweighting: Reweighting | None

    @cached_property
    def turns(self) -> Floats:
        """The least, median and greatest log multiplier at which each halves a coefficient."""
        sizes = np.square(self.start.quadratic.upper).sum(axis=0)
        sizes = np.maximum(sizes, 1e-12 * (sizes * self.free.any(axis=0)).max(initial=1e-200))
        logs = [np.sort(np.log(sizes[each > 0] / each[each > 0])) for each in self.free]
        return np.reshape([each[[0, len(each) // 2, -1]] for each in logs], (-1, 3)).T

    def parts(self, logs: Floats) -> Floats:
        return np.exp(logs)[:, None] * self.free

    def at(self, logs: Floats, near: Solved) -> Point:
        penalty, rows = self.fixed + np.exp(logs) @ self.free, self.reweighting
        found = rows.solved(penalty, near) if rows else near.quadratic.solved(penalty)
        return Point(logs, found, self.criterion.value(found.measures))

    def derivatives(self, point: Point) -> tuple[Floats, Floats]:
        """The exact gradient, and a Hessian that leaves out the change of the weights."""
        parts, criterion, found = self.parts(point.logs), self.criterion, point.found
        gradient, hessian = criterion.derivatives(found, parts)
        if self.reweighting and len(parts):
            root, is_observed = criterion.trace_root(found), criterion.method == "REML"
            pull = self.reweighting.trace_slopes(found.coefficients, root, is_observed)
            extra = found.slopes(parts) @ pull
            # Towards either limit, this part shrinks as fast as the rest of the gradient does.
            hessian += np.diag(extra * _limit_sides(gradient, hessian))
            gradient += extra
        return gradient, hessian

    def exact_hessian(self, point: Point, gradient: Floats, hessian: Floats) -> Floats:
        """From the `derivatives` at the point."""
        if self.reweighting is None:
            return hessian
        nearby = (self.at(logs, point.found) for logs in point.logs + 1e-4 * np.eye(len(gradient)))
        columns = np.array([self.derivatives(each)[0] - gradient for each in nearby]) / 1e-4
        return (columns + columns.T) / 2

    def minimum(self) -> Optimum:
        """From the middle of each range, and again from any other dip that a scan finds."""
        point = self.at(self.turns[1], self.start)
        for _ in range(20):
            if math.isfinite(point.value) or not len(self.free):
                break
            point = self.at(point.logs + 2, point.found)  # GCV needs degrees of freedom to spare.
        best = first = self._descended(self._nearer(point))
        for at in [*range(len(self.free))] * 2:
            for logs in self._dips(best.point, at):
                other = self._descended(self.at(logs, best.point.found))
                is_sound = other.converged and not other.is_separated
                if is_sound and other.point.value < best.point.value - 1e-6:
                    best = other._replace(has_rival=other.point.value < first.point.value - 1e-3)
            # A second round is needed only if the first has moved.
            if best is first and at == len(self.free) - 1:
                break
        return best

    def _nearer(self, point: Point) -> Point:
        """The minimum with the weights held, which needs no pass over the rows, if it is lower.

        With few rows the weights move too much, and it can lie in the wrong dip.
        """
        if self.reweighting is None or self.criterion.rows < 100 * len(self.fixed):
            return point
        held = replace(self, reweighting=None)
        logs = held._descended(held.at(point.logs, point.found), 0.01).point.logs
        return min(point, self.at(logs, point.found), key=lambda each: each.value)

    def _dips(self, point: Point, at: int) -> Floats:
        """Other minima on a grid of one parameter, with the weights held, that may be lower."""
        low, middle, high = self.turns[:, at]
        # A penalty acts far below its turns on columns that are nearly collinear.
        grid, own = np.arange(low - 12, high + 4, _SCAN_STEP), np.arange(len(self.free)) == at
        others = self.fixed + np.exp(point.logs[~own]) @ self.free[~own]
        now = np.clip(point.logs[at], grid[0], grid[-1])
        multiples = np.exp(np.append(grid, now) - middle)
        measures = point.found.quadratic.along(others, math.exp(middle) * self.free[at], multiples)
        values = np.array([*map(self.criterion.value, measures)])
        # After rounding, a level stretch is a run of equal values, and counts as one point.
        rises = np.round(values[:-1] - values[-1], 3)
        is_new = np.diff(rises, prepend=np.inf) != 0
        grid, rises = grid[is_new], rises[is_new]
        is_dip = (np.diff(rises, prepend=np.inf) < 0) & (np.diff(rises, append=np.inf) > 0)
        is_other = (rises != 0) & (np.abs(grid - now) > _SCAN_STEP)
        return np.where(own, grid[is_dip & is_other & (rises < 1), None], point.logs)

    def _descended(self, point: Point, settled: float = _SETTLED) -> Optimum:
        lowest, highest = self.turns[0] - _MARGIN, self.turns[2] + _MARGIN
        slopes: list[float] = []
        for _ in progress(iter(range(_MOST_STEPS)), "Smoothing"):
            whole, hessian = self.derivatives(point)
            is_stopped = np.where(whole > 0, point.logs <= lowest, point.logs >= highest)
            gradient = np.where(is_stopped, 0, whole)
            slopes.append(np.abs(gradient).max(initial=0))
            if not (slopes[-1] > settled and point.found.converged):
                break
            if len(slopes) > 8 and slopes[-1] > slopes[-3] / 10:
                hessian = self.exact_hessian(point, whole, hessian)
            step, rounding = _newton_step(gradient, hessian), 1e-13 * self.criterion.rows
            for _ in range(12):
                trial = self.at(np.clip(point.logs + step, lowest, highest), point.found)
                is_lower = trial.value <= point.value + rounding + 1e-14 * abs(point.value)
                if is_lower and trial.found.converged:
                    break
                step /= 3
            else:
                break
            if len(slopes) > 12 and trial.value >= point.value:
                break
            point = trial
        converged = bool(slopes[-1] < _NEGLIGIBLE and point.found.converged)
        is_separated = bool(self.reweighting and self.reweighting.is_separated(point.found))
        return Optimum(point, gradient, hessian, len(slopes) - 1, converged, is_separated)


def _limit_sides(gradient: Floats, hessian: Floats) -> Floats:
    """The sign of the slope where the criterion is levelling off as an exponential does, else 0."""
    levels_off = np.abs(np.abs(hessian.diagonal()) - np.abs(gradient)) < 0.03 * np.abs(gradient)
    return np.sign(gradient * hessian.diagonal()) * levels_off


def _newton_step(gradient: Floats, hessian: Floats) -> Floats:
    step, moves = np.zeros_like(gradient), np.abs(gradient) > _SETTLED / 10
    values, vectors = np.linalg.eigh(hessian[np.ix_(moves, moves)])
    along = -gradient[moves] @ vectors / np.maximum(np.abs(values), 1e-12)
    step[moves] = vectors @ np.clip(along, -_LONGEST_STEP / 2, _LONGEST_STEP / 2)
    # Newton's method would approach a straight line by steps of just 1.
    is_far = (_limit_sides(gradient, hessian) != 0) & (np.abs(gradient) < 0.01)
    return step * np.where(is_far & (hessian.diagonal() > 0), _LONGEST_STEP, 1)
