"""Minimise the criterion over the log smoothing parameters, by Newton's method."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.models.gam.criteria import Criterion, coefficient_slopes
from rlinreg.models.gam.penalised import Quadratic, Reweighting, Solved, Weights
from rlinreg.progress import progress

_MOST_STEPS = 200
_LONGEST_STEP = 5.0
# The search ends when no slope is above the first. Rounding may end it at up to the second.
_SETTLED, _NEGLIGIBLE = 1e-7, 1e-3
# This far beyond the range in which it acts, a penalty is as good as 0 or infinite.
_MARGIN = 25.0
_SCAN_STEP = 1.5
# A separated row's linear predictor moves by about 1 in each step, however many are taken.
MOST_DRIFT = 0.1


class Point(NamedTuple):
    logs: Floats
    penalty: Floats
    found: Solved
    value: float
    weights: Weights | None


class Optimum(NamedTuple):
    """`has_rival` says that the search first came to a higher minimum."""

    point: Point
    gradient: Floats
    steps: int
    converged: bool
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
    def turns(self) -> list[Floats]:
        """For each penalty, the logs of the multipliers at which it halves each coefficient."""
        sizes = np.square(self.start.quadratic.upper).sum(axis=0)
        sizes = np.maximum(sizes, 1e-12 * (sizes * self.free.any(axis=0)).max(initial=1e-200))
        return [np.log(sizes[each > 0] / each[each > 0]) for each in self.free]

    def parts(self, logs: Floats) -> Floats:
        return np.exp(logs)[:, None] * self.free

    def approximate(self, logs: Floats, quadratic: Quadratic) -> Point:
        penalty = self.fixed + np.exp(logs) @ self.free
        found = quadratic.solved(penalty)
        return Point(logs, penalty, found, self.criterion.value(found, penalty), None)

    def at(self, logs: Floats, near: Solved) -> Point:
        if self.reweighting is None:
            return self.approximate(logs, near.quadratic)
        penalty = self.fixed + np.exp(logs) @ self.free
        found, weights = self.reweighting.solved(penalty, near.coefficients)
        return Point(logs, penalty, found, self.criterion.value(found, penalty), weights)

    def derivatives(self, point: Point) -> tuple[Floats, Floats]:
        """The exact gradient, and a Hessian that leaves out the change of the weights."""
        logs, penalty, found, _, weights = point
        parts, criterion = self.parts(logs), self.criterion
        gradient, hessian = criterion.derivatives(found, penalty, parts)
        if self.reweighting and weights:
            is_reml = criterion.method == "REML"
            slopes = weights.observed_slope if is_reml else weights.expected_slope
            pull = self.reweighting.trace_slopes(slopes, criterion.trace_root(found, penalty))
            extra = coefficient_slopes(found, parts) @ pull
            # Towards either limit, this part shrinks as fast as the rest of the gradient does.
            hessian += np.diag(extra * _limit_sides(gradient, hessian))
            gradient += extra
        return gradient, hessian

    def exact_hessian(self, point: Point) -> Floats:
        gradient, hessian = self.derivatives(point)
        if self.reweighting is None:
            return hessian
        nearby = (self.at(logs, point.found) for logs in point.logs + 1e-3 * np.eye(len(gradient)))
        columns = np.array([self.derivatives(each)[0] - gradient for each in nearby]) / 1e-3
        return (columns + columns.T) / 2

    def minimum(self) -> Optimum:
        """From the middle of each range, and again from any other dip that a scan finds."""
        logs = np.array([np.median(each) for each in self.turns])
        point = self.at(logs, self.start)
        for _ in range(20):
            if math.isfinite(point.value) or not len(logs):
                break
            point = self.at(point.logs + 2, point.found)  # GCV needs degrees of freedom to spare.
        best = first = self._descended(point)
        for at in [*range(len(logs))] * 2:
            for logs in self._dips(best.point, at):
                other = self._descended(self.at(logs, best.point.found))
                is_sound = other.converged and other.point.found.drift <= MOST_DRIFT
                if is_sound and other.point.value < best.point.value - 1e-6:
                    best = other._replace(has_rival=other.point.value < first.point.value - 1e-3)
            # A second round is needed only if the first has moved.
            if best is first and at == len(self.free) - 1:
                break
        return best

    def _dips(self, point: Point, at: int) -> Floats:
        """Other minima on a grid of one parameter, with the weights held, that may be lower."""
        quadratic, turns = point.found.quadratic, self.turns[at]
        point = self.approximate(point.logs, quadratic)
        grid = np.arange(turns.min() - 2, turns.max() + 4, _SCAN_STEP)
        logs = np.tile(point.logs, (len(grid), 1))
        logs[:, at] = grid
        values = np.array([self.approximate(each, quadratic).value for each in logs])
        padded = np.concatenate([[np.inf], values, [np.inf]])
        is_dip = (values < padded[:-2]) & (values < padded[2:])
        is_other = np.abs(grid - np.clip(point.logs[at], grid[0], grid[-1])) > _SCAN_STEP
        return logs[is_dip & is_other & (values < point.value + 1)]

    def _descended(self, point: Point) -> Optimum:
        lowest = np.array([each.min() - _MARGIN for each in self.turns])
        highest = np.array([each.max() + _MARGIN for each in self.turns])
        slopes: list[float] = []
        for _ in progress(iter(range(_MOST_STEPS)), "Smoothing"):
            gradient, hessian = self.derivatives(point)
            gradient[np.where(gradient > 0, point.logs <= lowest, point.logs >= highest)] = 0
            slopes.append(np.abs(gradient).max(initial=0))
            if not slopes[-1] > _SETTLED:
                break
            if len(slopes) > 8 and slopes[-1] > slopes[-3] / 10:
                hessian = self.exact_hessian(point)
            step, rounding = _newton_step(gradient, hessian), 1e-13 * self.criterion.rows
            for _ in range(12):
                trial = self.at(np.clip(point.logs + step, lowest, highest), point.found)
                if trial.value <= point.value + rounding + 1e-14 * abs(point.value):
                    break
                step /= 3
            else:
                break
            if len(slopes) > 12 and trial.value >= point.value:
                break
            point = trial
        converged = bool(slopes[-1] < _NEGLIGIBLE and point.found.converged)
        return Optimum(point, gradient, len(slopes) - 1, converged)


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
