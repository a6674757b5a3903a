"""The loss of a binomial or Poisson elastic net, and its minimum by proximal Newton steps."""

import math
from collections.abc import Callable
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
_LARGEST_EXPONENT = 300.0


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
    """Half the mean deviance, with the interface of `Squares`. The rows' `shares` sum to 1."""

    beta: Floats
    gradient: Floats
    value: float
    batch_size = 16
    # Whether some minimum lay at infinity.
    has_diverged = False

    def __init__(
        self,
        family: Canonical,
        transposed: Floats,
        y: Floats,
        shares: Floats,
        offset: Floats | None,
        start: Floats,
    ) -> None:
        self.family, self.transposed, self.start = family, transposed, start
        self.y, self.shares, self.offset, self.shared_y = y, shares, offset, shares * y
        self.saturated = float(shares @ family.saturated(y))
        self.is_screened = len(transposed) > min(len(y), _MOST_COLUMNS_OF_A_GRAM)
        self.solver, self.scale = ActiveSet(Hessian(), 0.0), 0.0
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
        gram = self.solver.hessian
        if self.has_diverged or len(self.beta) > max(_FEW_COLUMNS, math.sqrt(len(self.shares))):
            return []
        if not (isinstance(gram, Gram) and are_independent(gram.matrix)):
            return []
        betas, gradients, hessians = (
            each[None].repeat(len(lasso), axis=0)
            for each in (self.beta, self.gradient, gram.matrix)
        )
        values, minima = np.full(len(betas), self.value), list[Minimum]()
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
            done = leading(are_small & (sizes < _STEP_TOLERANCE / 5))
            values = values[:done] - np.vecdot(steps[:done], gradients[:done])
            minima += zip(targets[:done], values.tolist(), strict=True)
            self.solver.hessian = Gram(hessians[done - 1]) if done else self.solver.hessian
            left = slice(done, leading(sizes < _DIVERGING_STEP))
            if left.start == left.stop:
                break
            betas, before, lasso, ridge = targets[left], gradients[left], lasso[left], ridge[left]
            signs, (values, gradients) = np.sign(betas), self._values_and_gradients(betas)
            if sizes[left].max() > _LONG_STEP:
                hessians = self._interpolated_hessians(gram.matrix, betas)
            else:
                hessians = updated(hessians[left], steps[left], before - gradients)
        if minima:
            self._move(minima[-1][0], ALL)
        return minima

    def _values_and_gradients(self, betas: Floats) -> tuple[Floats, Floats]:
        """At each row of `betas`, reading the data in blocks that stay in the cache."""
        values, gradients = np.full(len(betas), self.saturated), np.zeros(betas.shape)
        height = _CACHED_CELLS // len(betas)
        for rows in (slice(start, start + height) for start in range(0, len(self.y), height)):
            part, shares = self.transposed[:, rows], self.shares[rows]
            eta = betas @ part if self.offset is None else betas @ part + self.offset[rows]
            means, cumulants = self.family.curves(eta)
            values += cumulants @ shares - eta @ self.shared_y[rows]
            gradients += (self.shared_y[rows] - shares * means) @ part.T
        return values, gradients

    def _interpolated_hessians(self, here: Floats, betas: Floats) -> Floats:
        """Between the Hessians here and at the last row, by how far along each row is."""
        means, moves = self.family.curves(self._eta(betas[-1], ALL))[0], betas - self.beta
        last = self._gram(self.shares * self.family.variance(means))
        along = moves @ here @ moves[-1]
        return here + (along / along[-1])[:, None, None] * (last - here)

    def _eta(self, beta: Floats, among: Among) -> Floats:
        eta = beta[among] @ self.transposed[among]
        return eta if self.offset is None else eta + self.offset

    def _gram(self, weights: Floats) -> Floats:
        weighted = self.transposed * np.sqrt(weights)
        return weighted @ weighted.T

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
            self.solver.hessian = Gram(self._gram(weights))
