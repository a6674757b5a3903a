"""The loss of a binomial or Poisson elastic net, and its minimum by proximal Newton steps."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from rlinreg.arrays import Floats
from rlinreg.errors import DataError
from rlinreg.solver.active_set import ActiveSet, Penalty
from rlinreg.solver.batches import Penalties, are_independent
from rlinreg.solver.hessians import (
    ALL,
    Among,
    Columns,
    Gram,
    Hessian,
    Products,
    combined,
    dot,
    projected,
    updated,
)
from rlinreg.solver.linear_algebra import self_product
from rlinreg.solver.losses import NOISE, Loss, Minimum
from rlinreg.solver.newton import LAST_ENDLESS_STEP, LAST_STEP, Point, minima_from, minima_near
from rlinreg.solver.surface import Surface

_MOST_COLUMNS_OF_A_GRAM = 150
# A batch of λ solves afresh at each step. With more columns, that only pays if rows are many.
_FEW_COLUMNS = 48
# With fewer rows than this for each column, the fits of two folds are too far apart to guide.
_GUIDED_ROWS = 10
_STRIDE = 16
# A Hessian is kept, from one λ to the next too, while it makes each step this share of the last.
_CONTRACTION = 0.05
# Up to this many multiplications, it is renewed at every step.
_CHEAP_HESSIAN = 1_000_000
# No row's variance counts for less than this share, so that none drops out of the Hessian.
_LEAST_VARIANCE = 1e-10
_MOST_STEPS = 200
_LARGEST_EXPONENT = 300.0

# Minima by the size of their penalties. The first loss that is given a trail lays it, and losses
# of much the same rows, such as those of the folds, start from it.
Trail = dict[float, Point]


class Canonical(NamedTuple):
    """A family with its canonical link, whose log-likelihood is yη - b(η).

    `curves` gives both the `mean` and b from η, and `saturated` the greatest log-likelihood from y.
    """

    mean: Callable[[Floats], Floats]
    curves: Callable[[Floats], tuple[Floats, Floats]]
    variance: Callable[[Floats], Floats]
    saturated: Callable[[Floats], Floats]

    def deviances(self, y: Floats, eta: Floats) -> Floats:
        return 2 * (self.saturated(y) - y * eta + self.curves(eta)[1])


def _expit(eta: Floats) -> Floats:
    """SciPy's takes several times as long."""
    return 1 / (1 + np.exp(-eta))


def _logistic(eta: Floats) -> tuple[Floats, Floats]:
    odds = np.exp(np.minimum(eta, _LARGEST_EXPONENT))
    total = 1 + odds
    odds /= total
    return odds, np.maximum(np.log(total, out=total), eta, out=total)


def _exponential(eta: Floats) -> tuple[Floats, Floats]:
    means = np.exp(np.minimum(eta, _LARGEST_EXPONENT))
    return means, means


def _binomial_variance(means: Floats) -> Floats:
    return means * (1 - means)


def _binomial_saturated(y: Floats) -> Floats:
    return np.asarray(xlogy(y, y) + xlogy(1 - y, 1 - y))


def _poisson_saturated(y: Floats) -> Floats:
    return np.subtract(xlogy(y, y), y, dtype=float)


BINOMIAL = Canonical(_expit, _logistic, _binomial_variance, _binomial_saturated)
POISSON = Canonical(np.exp, _exponential, np.asarray, _poisson_saturated)


def _nearest(trail: Trail, sizes: Floats) -> list[Point]:
    points, gaps = list(trail.values()), np.abs(sizes[:, None] - list(trail))
    return [points[place] for place in gaps.argmin(axis=1)]


class Deviance(Loss):
    """Half the mean deviance. The `shares` of the rows sum to 1."""

    means: Floats

    def __init__(
        self,
        family: Canonical,
        transposed: Floats,
        y: Floats,
        shares: Floats,
        offset: Floats | None,
        start: Floats,
        trail: Trail,
    ) -> None:
        self.family, self.columns, self.start = family, Columns(transposed), start
        self.shares, self.offset, self.shared_y = shares, offset, shares * y
        self.saturated = dot(shares, family.saturated(y))
        self.is_screened = len(transposed) > min(len(y), _MOST_COLUMNS_OF_A_GRAM)
        self.surface = Surface(
            family.mean,
            family.curves,
            family.variance,
            self.saturated,
            transposed,
            shares,
            self.shared_y,
            offset,
        )
        self.is_cheap = transposed.size * len(transposed) <= _CHEAP_HESSIAN
        self.solver, self.scale = ActiveSet(Hessian(), 0.0), 0.0
        self.trail: Trail = {} if trail else trail
        is_alike = all(len(each.beta) == len(start) for each in trail.values())
        self.guide = dict(trail) if is_alike and len(y) >= _GUIDED_ROWS * len(start) else {}
        # Its path may go a little further than the guide's.
        self.stride = max(len(self.guide) + 3, _STRIDE)
        self.restart()

    def restart(self) -> None:
        self._move(self.start, ALL)
        self._renew_hessian()
        self.earlier = self.beta, self.gradient

    def minimise(self, penalty: Penalty, among: Among) -> None:
        before, last = (self.beta, self.gradient), math.inf
        if not self.is_screened:
            self._extrapolate(penalty)
        for steps in range(_MOST_STEPS):
            target, gradient = self.solver.minimise(self.beta, self.gradient, penalty, among)
            step = target - self.beta
            size = math.sqrt(abs(step @ (self.gradient - gradient)) / self.scale)
            if size < (LAST_STEP if steps < _MOST_STEPS / 2 else LAST_ENDLESS_STEP):
                break
            is_slow = not self._descend(target, penalty, among) or size > _CONTRACTION * last
            if is_slow and not self.is_cheap:
                self._renew_hessian()
                size = math.inf
            last = size
        else:
            raise DataError("The fit does not converge. Use a larger lambda, or check the offset.")
        self.earlier = before
        if size >= LAST_STEP or self._is_idle(step, among):
            self.has_diverged = True
            self._move(self.beta, among, everywhere=True)
        elif self.is_screened:
            self._move(target, among, everywhere=True)
        else:
            self.value -= float(step @ self.gradient)
            self.beta, self.gradient = target, gradient

    def leap(self, penalties: Penalties) -> list[Minimum]:
        gram = self.solver.hessian
        if self.has_diverged or len(self.beta) > max(_FEW_COLUMNS, math.sqrt(len(self.shares))):
            return []
        if not (isinstance(gram, Gram) and are_independent(gram.matrix)):
            return []
        sizes = (penalties.lasso + penalties.ridge).sum(axis=1)
        with np.errstate(all="ignore"):  # A row that overflows is given up.
            if self.guide:
                minima = minima_near(
                    _nearest(self.guide, sizes), self.surface, penalties, self.scale
                )
            else:
                here = Point(self.beta, self.value, self.gradient, gram.matrix)
                minima = minima_from(here, self.surface, penalties, self.scale)
        self.guide, self.stride = {}, _STRIDE
        self.trail.update(zip(sizes.tolist(), minima, strict=False))
        if minima:
            self._move(minima[-1].beta, ALL)
            self.solver.hessian = Gram(minima[-1].hessian)
            self.curvature = dot(self.shares, self.family.variance(self.means))
            self.earlier = self.beta, self.gradient
        return [(each.beta, each.value) for each in minima]

    def _is_idle(self, step: Floats, among: Among) -> bool:
        """A step that gains nothing, yet moves rows far, moves those whose means are at a limit."""
        if np.abs(step).max() < LAST_ENDLESS_STEP:
            return False
        return bool(np.abs(combined(step[among], self.columns[among])).max() > 0.1)

    def _extrapolate(self, penalty: Penalty) -> None:
        """A first step that expects the Hessian to miss what it did between the last two minima."""
        beta, gradient = self.earlier
        step, change = self.beta - beta, gradient - self.gradient
        if not self.is_cheap:
            curvature = dot(self.shares, self.family.variance(self.means))
            self._learn(step, change, curvature / self.curvature)
        missed = self.solver.hessian.times(step, ALL) - change
        self._try(
            self.solver.minimise(self.beta, self.gradient + missed, penalty, ALL)[0], penalty, ALL
        )

    def _learn(self, step: Floats, change: Floats, scale: float = 1.0) -> None:
        if self.is_cheap:
            self._renew_hessian()
        elif isinstance(self.solver.hessian, Gram):
            self.solver.hessian = Gram(updated(scale * self.solver.hessian.matrix, step, change))
            self.curvature *= scale

    def _descend(self, target: Floats, penalty: Penalty, among: Among) -> bool:
        """Go as far towards the target as lowers the objective, and say if that was all the way."""
        for halvings in range(60):
            if self._try(target, penalty, among):
                return not halvings
            target = (target + self.beta) / 2
        return False

    def _try(self, target: Floats, penalty: Penalty, among: Among) -> bool:
        before = self.beta, self.gradient, self.value, self.means
        rounding = NOISE * (self.scale + abs(self.saturated) + self.value)
        ceiling = self.value + penalty.of(self.beta) + rounding
        self._move(target, among)
        if self.value + penalty.of(target) <= ceiling:
            self._learn(target - before[0], before[1] - self.gradient)
            return True
        self.beta, self.gradient, self.value, self.means = before
        return False

    def _move(self, beta: Floats, among: Among, everywhere: bool = False) -> None:
        eta = combined(beta[among], self.columns[among])
        if self.offset is not None:
            eta += self.offset
        self.means, cumulants = self.family.curves(eta)
        self.value = self.saturated + dot(self.shares, cumulants) - dot(self.shared_y, eta)
        among = ALL if everywhere else among
        self.beta, self.gradient = beta, np.zeros(len(beta))
        self.gradient[among] = projected(
            self.columns[among], self.shared_y - self.shares * self.means
        )

    def _renew_hessian(self) -> None:
        variances = np.maximum(self.family.variance(self.means), _LEAST_VARIANCE * self.scale)
        weights = self.shares * variances
        self.curvature = float(weights.sum())
        # The curvature fades where the fit is near perfect, and must not take the tolerances along.
        self.scale = max(self.scale, self.curvature)
        self.solver.noise = NOISE * self.scale
        if self.is_screened:
            self.solver.hessian = Products(self.columns, weights)
        else:
            self.solver.hessian = Gram(self_product((self.columns[ALL] * np.sqrt(weights)).T))
