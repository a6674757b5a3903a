"""The loss of a binomial or Poisson elastic net, and its minimum by proximal Newton steps."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from rlinreg.arrays import EPSILON, Floats
from rlinreg.errors import DataError
from rlinreg.linalg.dense import self_product
from rlinreg.models.glmnet.solver.active_set import ActiveSet, Penalty
from rlinreg.models.glmnet.solver.batches import Penalties, are_independent
from rlinreg.models.glmnet.solver.hessians import (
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
from rlinreg.models.glmnet.solver.losses import NOISE, Loss, Minimum
from rlinreg.models.glmnet.solver.newton import (
    LOOSE_STEP_TOLERANCE,
    STEP_TOLERANCE,
    Point,
    minima_from,
    minima_near,
)
from rlinreg.models.glmnet.solver.surface import BatchLikelihood

_MOST_COLUMNS_OF_A_GRAM = 150
# A batch of λ solves afresh at each step. With more columns, that only pays if rows are many.
_FEW_COLUMNS = 48
# With fewer rows than this a column, a fold's fit is too far from the whole's to start there.
_ROWS_FOR_WARM_STARTS = 10
_BATCH_SIZE = 16
# A Hessian is kept, from one λ to the next too, while it makes each step this share of the last.
_CONTRACTION = 0.05
# Up to this many multiplications, it is renewed at every step.
_CHEAP_HESSIAN = 1_000_000
# A row's weight in the Hessian is at least this share of its residual, which keeps the step from a
# grossly misfitted row finite. The gradient is exact, so the minimum is the same.
_LEAST_WEIGHT = 1e-10
# An outlier's linear predictor converges in this many more steps, and a separated row's never.
_EXTRA_STEPS = 3
_MOST_STEPS = 200
_LARGEST_EXPONENT = 300.0

# Minima by the size of their penalties. The fit to all the rows records them, and the fit without
# each fold starts from them.
WarmStarts = dict[float, Point]


class Canonical(NamedTuple):
    """A family with its canonical link, whose log-likelihood is yη - b(η).

    `curves` gives both the `mean` and b from η, and `saturated` the greatest log-likelihood from y.
    """

    mean: Callable[[Floats], Floats]
    curves: Callable[[Floats], tuple[Floats, Floats]]
    variance: Callable[[Floats], Floats]
    saturated: Callable[[Floats], Floats]

    def deviances(self, y: Floats, eta: Floats) -> Floats:
        return 2 * (self.curves(eta)[1] - y * eta + self.saturated(y))


def _expit(eta: Floats) -> Floats:
    """SciPy's takes several times as long."""
    return 1 / (1 + np.exp(-eta))


def _logistic(eta: Floats) -> tuple[Floats, Floats]:
    odds = np.exp(np.minimum(eta, _LARGEST_EXPONENT))
    total = 1 + odds
    odds /= total
    return odds, np.maximum(np.log(total, out=total), eta, out=total)


def _exponential(eta: Floats) -> tuple[Floats, Floats]:
    means = np.exp(eta)
    return means, means


def _binomial_variance(means: Floats) -> Floats:
    return means * (1 - means)


def _binomial_saturated(y: Floats) -> Floats:
    return np.asarray(xlogy(y, y) + xlogy(1 - y, 1 - y))


def _poisson_saturated(y: Floats) -> Floats:
    return np.subtract(xlogy(y, y), y, dtype=float)


BINOMIAL = Canonical(_expit, _logistic, _binomial_variance, _binomial_saturated)
POISSON = Canonical(np.exp, _exponential, np.asarray, _poisson_saturated)


def _nearest(warm_starts: WarmStarts, sizes: Floats) -> list[Point]:
    points, gaps = list(warm_starts.values()), np.abs(sizes[:, None] - list(warm_starts))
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
        warm_starts: WarmStarts,
    ) -> None:
        self.family, self.columns, self.start = family, Columns(transposed), start
        self.y, self.shares, self.offset, self.shared_y = y, shares, offset, shares * y
        self.saturated = dot(shares, family.saturated(y))
        self.is_screened = len(transposed) > min(len(y), _MOST_COLUMNS_OF_A_GRAM)
        self.likelihood = BatchLikelihood(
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
        self.recorded: WarmStarts = {} if warm_starts else warm_starts
        is_alike = all(len(each.beta) == len(start) for each in warm_starts.values())
        self.starts = (
            dict(warm_starts) if is_alike and len(y) >= _ROWS_FOR_WARM_STARTS * len(start) else {}
        )
        # Its path may go a little further than the one that it starts from.
        self.batch_size = max(len(self.starts) + 3, _BATCH_SIZE)
        self.restart()

    def restart(self) -> None:
        self._move(self.start, ALL)
        self._renew_hessian()

    def minimise(self, penalty: Penalty, among: Among) -> None:
        last = math.inf
        extra_steps = 0 if self.has_diverged else _EXTRA_STEPS
        for steps in range(_MOST_STEPS):
            target, gradient = self.solver.minimise(self.beta, self.gradient, penalty, among)
            step = target - self.beta
            size = math.sqrt(abs(step @ (self.gradient - gradient)) / self.scale)
            if size < (STEP_TOLERANCE if steps < _MOST_STEPS / 2 else LOOSE_STEP_TOLERANCE):
                diverges = size >= STEP_TOLERANCE or self._moves_a_row_far(step, among)
                if not (diverges and extra_steps):
                    break
                extra_steps, last = extra_steps - 1, 0.0
            is_slow = not self._descend(target, penalty, among) or size > _CONTRACTION * last
            if is_slow and not self.is_cheap:
                self._renew_hessian()
                size = math.inf
            last = size
        else:
            raise DataError("The fit does not converge. Use a larger lambda, or check the offset.")
        if diverges:
            self.has_diverged = True
            self._move(self.beta, among, everywhere=True)
        elif self.is_screened:
            self._move(target, among, everywhere=True)
        else:
            self.value -= float(step @ self.gradient)
            self.beta, self.gradient = target, gradient

    def minimise_batch(self, penalties: Penalties) -> list[Minimum]:
        gram = self.solver.hessian
        if self.has_diverged or len(self.beta) > max(_FEW_COLUMNS, math.sqrt(len(self.shares))):
            return []
        if not (isinstance(gram, Gram) and are_independent(gram.matrix)):
            return []
        sizes = (penalties.lasso + penalties.ridge).sum(axis=1)
        with np.errstate(all="ignore"):  # A row that overflows is given up.
            if self.starts:
                minima = minima_near(
                    _nearest(self.starts, sizes), self.likelihood, penalties, self.scale
                )
            else:
                here = Point(self.beta, self.value, self.gradient, gram.matrix)
                minima = minima_from(here, self.likelihood, penalties, self.scale)
        self.starts, self.batch_size = {}, _BATCH_SIZE
        self.recorded.update(zip(sizes.tolist(), minima, strict=False))
        if minima:
            self._move(minima[-1].beta, ALL)
            self.solver.hessian = Gram(minima[-1].hessian)
        return [(each.beta, each.value) for each in minima]

    def _moves_a_row_far(self, step: Floats, among: Among) -> bool:
        """A step that gains nothing can do so only if that row is separated, or an outlier."""
        if np.abs(step).max() < LOOSE_STEP_TOLERANCE:
            return False
        return bool(np.abs(combined(step[among], self.columns[among])).max() > 0.1)

    def _update_hessian(self, step: Floats, change: Floats) -> None:
        if self.is_cheap:
            self._renew_hessian()
        elif isinstance(self.solver.hessian, Gram):
            self.solver.hessian = Gram(updated(self.solver.hessian.matrix, step, change))

    def _descend(self, target: Floats, penalty: Penalty, among: Among) -> bool:
        """Go as far towards the target as lowers the objective, and say if that was all the way."""
        for halvings in range(60):
            if self._try(target, penalty, among):
                return not halvings
            target = (target + self.beta) / 2
        return False

    @np.errstate(over="ignore", invalid="ignore")  # A step that overflows is halved.
    def _try(self, target: Floats, penalty: Penalty, among: Among) -> bool:
        before = self.beta, self.gradient, self.value, self.means
        rounding = NOISE * (self.scale + abs(self.saturated) + self.value)
        ceiling = self.value + penalty.of(self.beta) + rounding
        self._move(target, among)
        if self.value + penalty.of(target) <= ceiling:
            self._update_hessian(target - before[0], before[1] - self.gradient)
            return True
        self.beta, self.gradient, self.value, self.means = before
        return False

    def _move(self, beta: Floats, among: Among, everywhere: bool = False) -> None:
        eta = combined(beta[among], self.columns[among])
        if self.offset is not None:
            eta += self.offset
        self.means, cumulants = self.family.curves(eta)
        # Row by row, since the two terms of an outlier are huge and cancel.
        self.value = self.saturated + dot(self.shares, cumulants - self.y * eta)
        among = ALL if everywhere else among
        self.beta, self.gradient = beta, np.zeros(len(beta))
        self.gradient[among] = projected(
            self.columns[among], self.shared_y - self.shares * self.means
        )

    def _renew_hessian(self) -> None:
        least = _LEAST_WEIGHT * np.abs(self.y - self.means) + EPSILON**2 * self.scale
        weights = self.shares * np.maximum(self.family.variance(self.means), least)
        # The curvature fades where the fit is near perfect, and must not take the tolerances along.
        # Nor may a start whose means are far above the counts leave them loose.
        self.scale = max(min(self.scale, float(self.shared_y.sum())), float(weights.sum()))
        self.solver.noise = NOISE * self.scale
        if self.is_screened:
            self.solver.hessian = Products(self.columns, weights)
        else:
            self.solver.hessian = Gram(self_product((self.columns[ALL] * np.sqrt(weights)).T))
