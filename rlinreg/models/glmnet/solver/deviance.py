"""The loss of a binomial or Poisson elastic net, and its minimum by proximal Newton steps."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from rlinreg.arrays import EPSILON, Floats
from rlinreg.errors import DataError
from rlinreg.models.glmnet.solver.active_set import NOISE, ActiveSet, Penalty
from rlinreg.models.glmnet.solver.batches import Minimum, are_independent, leading, pivoted_minima
from rlinreg.models.glmnet.solver.hessians import ALL, Among, Gram, Hessian, Products, updated

# Newton's method ends with a step that changes the linear predictor by less than this, in root
# mean square. What then remains is far smaller again.
_STEP_TOLERANCE = 1e-6
# Towards a minimum at infinity, steps may shrink no further than this.
_LOOSE_STEP_TOLERANCE = 1e-3
_MOST_COLUMNS_OF_A_GRAM = 150
# A batch of λ solves afresh at each step. With more columns, that only pays if rows are many.
_FEW_COLUMNS = 48
# In a batch, the Hessians are formed anew after a long step, and a diverging λ is given up.
_LONG_STEP, _DIVERGING_STEP = 0.1, 5.0
# Single precision serves until the steps are this short. Only an exact gradient ends them.
_SHORT_STEP = 1e-4
# Over a shorter step than this, its rounding would mislead the update of a Hessian.
_ROUNDED_STEP = 1e-5
_BATCH_SIZE, _PENALTIES_A_HESSIAN = 16, 20
_MOST_BATCH_STEPS = 15
_CACHED_CELLS = 32_000
# A Hessian is kept, from one λ to the next too, while it makes each step this share of the last.
_CONTRACTION = 0.05
# A row's weight in the Hessian is at least this share of its residual, which keeps the step from a
# grossly misfitted row finite. The gradient is exact, so the minimum is the same.
_LEAST_WEIGHT = 1e-10
# An outlier's linear predictor converges in this many more steps, and a separated row's never.
_EXTRA_STEPS = 3
_MOST_STEPS = 200
# A probability is 1 well before this, and single precision overflows soon after.
_LARGEST_EXPONENT = 80.0


class Canonical(NamedTuple):
    """A family with its canonical link, whose log-likelihood is yη - b(η).

    `curves` gives both the mean and b from η, and `saturated` the greatest log-likelihood from y.
    """

    curves: Callable[[Floats], tuple[Floats, Floats]]
    variance: Callable[[Floats], Floats]
    saturated: Callable[[Floats], Floats]

    def deviances(self, y: Floats, eta: Floats) -> Floats:
        return 2 * (self.curves(eta)[1] - y * eta + self.saturated(y))


def _logistic(eta: Floats) -> tuple[Floats, Floats]:
    odds = np.exp(np.minimum(eta, _LARGEST_EXPONENT))
    total = 1 + odds
    odds /= total
    return odds, np.maximum(np.log(total, out=total), eta, out=total)


def _exponential(eta: Floats) -> tuple[Floats, Floats]:
    means = np.exp(eta)
    return means, means


def _binomial_saturated(y: Floats) -> Floats:
    return np.asarray(xlogy(y, y) + xlogy(1 - y, 1 - y))


def _poisson_saturated(y: Floats) -> Floats:
    return np.subtract(xlogy(y, y), y, dtype=float)


BINOMIAL = Canonical(_logistic, lambda means: means * (1 - means), _binomial_saturated)
POISSON = Canonical(_exponential, np.asarray, _poisson_saturated)


class Deviance:
    """Half the mean deviance, with the interface of `Squares`. The rows' `shares` sum to 1.

    `guesses`, if given, has a row from which to start for each penalty of the first batch.
    """

    beta: Floats
    gradient: Floats
    value: float
    # Whether some minimum lay at infinity.
    has_diverged = False
    tolerance = 2e-8

    def __init__(
        self,
        family: Canonical,
        transposed: Floats,
        y: Floats,
        shares: Floats,
        offset: Floats | None,
        start: Floats,
        guesses: Floats | None,
    ) -> None:
        self.family, self.transposed, self.start = family, transposed, start
        self.y, self.shares, self.offset, self.shared_y = y, shares, offset, shares * y
        self.saturated = float(shares @ family.saturated(y))
        self.is_screened = len(transposed) > min(len(y), _MOST_COLUMNS_OF_A_GRAM)
        self.solver, self.scale, self.guesses = ActiveSet(Hessian(), 0.0), 0.0, guesses
        self.restart()

    @property
    def batch_size(self) -> int:
        return _BATCH_SIZE if self.guesses is None else len(self.guesses)

    def restart(self) -> None:
        self.move(self.start)

    def move(self, beta: Floats) -> None:
        self._move(beta, ALL)
        self._renew_hessian()

    def minimise(self, penalty: Penalty, among: Among) -> None:
        last = math.inf
        extra_steps = 0 if self.has_diverged else _EXTRA_STEPS
        for steps in range(_MOST_STEPS):
            target, gradient = self.solver.minimise(self.beta, self.gradient, penalty, among)
            step = target - self.beta
            size = math.sqrt(abs(step @ (self.gradient - gradient)) / self.scale)
            if size < (_STEP_TOLERANCE if steps < _MOST_STEPS / 2 else _LOOSE_STEP_TOLERANCE):
                diverges = size >= _STEP_TOLERANCE or self._moves_a_row_far(step, among)
                if not (diverges and extra_steps):
                    break
                extra_steps, last = extra_steps - 1, 0.0
            if not self._descend(target, penalty, among) or size > _CONTRACTION * last:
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

    @np.errstate(all="ignore")
    def minimise_batch(self, lasso: Floats, ridge: Floats) -> list[Minimum]:
        """Newton steps for all the penalties together, with a row of each array for each.

        There is no line search: a λ is solved once its step vanishes, and one that diverges is left
        to `minimise`. Cross-validation on 1,000 x 30 takes twice as long without it.
        """
        gram, guesses, self.guesses = self.solver.hessian, self.guesses, None
        if self.has_diverged or len(self.beta) > max(_FEW_COLUMNS, math.sqrt(len(self.shares))):
            return []
        if not (isinstance(gram, Gram) and are_independent(gram.matrix)):
            return []
        if guesses is None:
            betas, gradients, hessians = (
                each[None].repeat(len(lasso), axis=0)
                for each in (self.beta, self.gradient, gram.matrix)
            )
        else:
            betas = guesses[: len(lasso)]
            _, gradients = self._values_and_gradients(betas, is_exact=False)
            hessians = self._interpolated_hessians(betas)
        values, minima, is_exact = np.full(len(betas), self.value), list[Minimum](), guesses is None
        signs = np.sign(np.where(betas, betas, gradients * (np.abs(gradients) > lasso)))
        for _ in range(_MOST_BATCH_STEPS):
            at_zero = gradients + (hessians @ betas[..., None])[..., 0]
            targets, expected = pivoted_minima(
                hessians, at_zero, signs, lasso, ridge, self.solver.noise
            )
            steps, gradients = targets - betas[: len(targets)], gradients[: len(targets)]
            sizes = np.sqrt(np.abs(np.vecdot(steps, gradients - expected)) / self.scale)
            # These Hessians are approximate, and so leave more of the last step to go.
            are_small = np.abs(steps).max(axis=1) < _LOOSE_STEP_TOLERANCE
            done = leading(are_small & (sizes < _STEP_TOLERANCE / 5)) if is_exact else 0
            values = values[:done] - np.vecdot(steps[:done], gradients[:done])
            minima += zip(targets[:done], values.tolist(), strict=True)
            self.solver.hessian = Gram(hessians[done - 1]) if done else self.solver.hessian
            left = slice(done, leading(sizes < _DIVERGING_STEP))
            if left.start == left.stop:
                break
            betas, before, lasso, ridge = targets[left], gradients[left], lasso[left], ridge[left]
            signs, size = np.sign(betas), sizes[left].max()
            is_exact = size < _SHORT_STEP
            values, gradients = self._values_and_gradients(betas, is_exact)
            if size > _LONG_STEP:
                hessians = self._interpolated_hessians(betas)
            else:
                steps[sizes < _ROUNDED_STEP] = 0
                hessians = updated(hessians[left], steps[left], before - gradients)
        if minima:
            self._move(minima[-1][0], ALL)
        return minima

    def expanded(self, betas: Floats) -> tuple[Floats, Floats, Floats]:
        """The value, the gradient and the Hessian's weights, at each row of `betas`."""
        eta = self._eta(betas, ALL)
        means, cumulants = self.family.curves(eta)
        values = self.saturated + (cumulants - self.y * eta) @ self.shares
        gradients = (self.shared_y - self.shares * means) @ self.transposed.T
        return values, gradients, self.shares * self.family.variance(means)

    @cached_property
    def _single_precision(self) -> Floats:
        return self.transposed.astype(np.float32)

    def _values_and_gradients(self, betas: Floats, is_exact: bool) -> tuple[Floats, Floats]:
        """At each row of `betas`, reading the data in blocks that stay in the cache.

        Unless `is_exact`, the gradients are in single precision, and the values are left out.
        """
        transposed = self.transposed if is_exact else self._single_precision
        betas, shares, shared_y = (
            each.astype(transposed.dtype) for each in (betas, self.shares, self.shared_y)
        )
        values, gradients = np.full(len(betas), self.saturated), np.zeros(betas.shape)
        height = 1 + _CACHED_CELLS // len(betas)
        for rows in (slice(start, start + height) for start in range(0, len(self.y), height)):
            eta = betas @ transposed[:, rows]
            if self.offset is not None:
                eta += self.offset[rows]
            means, cumulants = self.family.curves(eta)
            if is_exact:
                values += cumulants @ shares[rows] - eta @ shared_y[rows]
            gradients += (shared_y[rows] - shares[rows] * means) @ transposed[:, rows].T
        return values, gradients

    def _interpolated_hessians(self, betas: Floats) -> Floats:
        """Formed at a few rows that are evenly spaced along the path, and linear between those."""
        along = np.linalg.norm(np.diff(betas, axis=0, prepend=betas[:1]), axis=1).cumsum()
        marks = np.linspace(0, along[-1], 2 + len(betas) // _PENALTIES_A_HESSIAN)
        knots = np.unique(along.searchsorted(marks))
        variances = self.family.variance(self.family.curves(self._eta(betas[knots], ALL))[0])
        formed = [_gram(self._single_precision, self.shares * each) for each in variances]
        mixes = [np.interp(along, along[knots], each) for each in np.eye(len(knots))]
        return np.tensordot(mixes, formed, (0, 0))

    def _eta(self, beta: Floats, among: Among) -> Floats:
        eta = beta[..., among] @ self.transposed[among]
        return eta if self.offset is None else eta + self.offset

    def _moves_a_row_far(self, step: Floats, among: Among) -> bool:
        """A step that gains nothing can do so only if that row is separated, or an outlier."""
        if np.abs(step).max() < _LOOSE_STEP_TOLERANCE:
            return False
        return bool(np.abs(step[among] @ self.transposed[among]).max() > 0.1)

    @np.errstate(over="ignore", invalid="ignore")  # A step that overflows is halved.
    def _descend(self, target: Floats, penalty: Penalty, among: Among) -> bool:
        """Go as far towards the target as lowers the objective, and say if that was all the way."""
        beta, gradient, hessian = self.beta, self.gradient, self.solver.hessian
        rounding = NOISE * (self.scale + abs(self.saturated) + self.value)
        ceiling = self.value + penalty.of(beta) + rounding
        for halvings in range(60):
            self._move(target, among)
            if self.value + penalty.of(target) <= ceiling:
                if isinstance(hessian, Gram):
                    matrix = updated(hessian.matrix, target - beta, gradient - self.gradient)
                    self.solver.hessian = Gram(matrix)
                return not halvings
            target = (target + beta) / 2
        self._move(beta, among)
        return False

    def _move(self, beta: Floats, among: Among, everywhere: bool = False) -> None:
        eta = self._eta(beta, among)
        self.means, cumulants = self.family.curves(eta)
        # Row by row, since the two terms of an outlier are huge and cancel.
        self.value = self.saturated + float(self.shares @ (cumulants - self.y * eta))
        among = ALL if everywhere else among
        self.beta, self.gradient = beta, np.zeros(len(beta))
        self.gradient[among] = self.transposed[among] @ (self.shared_y - self.shares * self.means)

    def _renew_hessian(self) -> None:
        least = _LEAST_WEIGHT * np.abs(self.y - self.means) + EPSILON**2 * self.scale
        weights = self.shares * np.maximum(self.family.variance(self.means), least)
        # The curvature fades where the fit is near perfect, and must not take the tolerances along.
        # Nor may a start whose means are far above the counts leave them loose.
        self.scale = max(min(self.scale, float(self.shared_y.sum())), float(weights.sum()))
        self.solver.noise = NOISE * self.scale
        if self.is_screened:
            self.solver.hessian = Products(self.transposed, weights)
        else:
            self.solver.hessian = Gram(_gram(self.transposed, weights))


def _gram(transposed: Floats, weights: Floats) -> Floats:
    weighted = transposed * np.sqrt(weights, dtype=transposed.dtype)
    return weighted @ weighted.T
