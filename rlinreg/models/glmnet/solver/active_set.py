"""Minimise a quadratic with an elastic-net penalty exactly, by an active set.

With the signs of the non-zero coefficients fixed, the minimum solves a linear system. A step
towards it stops where a coefficient reaches zero, and that one leaves the set. At the minimum, the
columns whose gradients exceed their penalties join. The objective only falls, so this ends
(Osborne, Presnell and Turlach, 2000). A gradient here has its sign reversed,
so that it is Xᵀ(y - μ).
"""

from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.errors import DataError
from rlinreg.models.glmnet.solver.hessians import Among, Dependent, Hessian

# The share of its scale below which a gradient or a loss is only rounding.
NOISE = 1e-13
# Columns join in a block, of this many or of half as many as there are, the steepest first.
_FEWEST_JOINING = 12
_MOST_ROUNDS = 10_000
_NEGLIGIBLE = 1e-9


class Penalty(NamedTuple):
    """Σ lasso |β| + Σ ridge β² / 2. An infinite `lasso` holds a coefficient at zero."""

    lasso: Floats
    ridge: Floats | None

    def of(self, beta: Floats) -> float:
        used = beta.nonzero()[0]
        total = self.lasso[used] @ np.abs(beta[used])
        return float(total if self.ridge is None else total + self.ridge @ np.square(beta) / 2)


class ActiveSet:
    """A solver that keeps its set in order between calls, so that the Hessian's factor stands.

    `noise` is the size below which a gradient is rounding.
    """

    def __init__(self, hessian: Hessian, noise: float) -> None:
        self.hessian, self.noise = hessian, noise
        self.active: Integers = np.empty(0, np.intp)

    def minimise(
        self, start: Floats, gradient: Floats, penalty: Penalty, among: Among
    ) -> tuple[Floats, Floats]:
        """The minimum over the coefficients `among`, and the gradient there, valid for those."""
        if not start[self.active].all():
            self.active = self.active[start[self.active] != 0]
        if len(self.active) != np.count_nonzero(start):
            self.active = start.nonzero()[0]
        beta, current = start.copy(), np.zeros(len(start))
        current[among] = gradient[among]
        threshold = penalty.lasso + self.noise
        signs, joining = np.sign(beta[self.active]), self.active[:0]
        for _ in range(_MOST_ROUNDS):
            if len(self.active):
                self._minimise_with_signs(beta, current, signs, penalty)
                current[among] = gradient[among] - self.hessian.times((beta - start)[among], among)
            if len(joining) and not beta[joining].any():
                # One of them would have moved if the steepest's excess were more than rounding.
                threshold[joining[0]] = np.inf
            excess = np.abs(current) - threshold
            excess[self.active] = 0
            joining = (excess > 0).nonzero()[0]
            if not len(joining):
                return beta, current
            if len(joining) > 1:
                joining = self._steepest(joining, excess[joining], penalty)
            signs = np.sign(np.concatenate([beta[self.active], current[joining]]))
            self.active = np.concatenate([self.active, joining])
        raise DataError("The columns are too nearly dependent to solve at so small a lambda.")

    def _steepest(self, columns: Integers, excess: Floats, penalty: Penalty) -> Integers:
        # Rounded, so that of equal columns the first joins.
        columns = columns[np.argsort(-excess.astype(np.float32), stable=True)]
        if penalty.ridge is not None and not penalty.lasso[columns].any():
            return columns
        return columns[: max(_FEWEST_JOINING, len(self.active) // 2)]

    def _minimise_with_signs(
        self, beta: Floats, gradient: Floats, signs: Floats, penalty: Penalty
    ) -> None:
        """Move `beta` to the minimum with these signs, less the columns that reach zero first."""
        active, ridge = self.active, penalty.ridge
        values, subgradient = beta[active], penalty.lasso[active] * signs
        # `subgradient` is 0 for a coefficient with no lasso penalty, which may change its sign.
        descent = gradient[active] - subgradient
        if ridge is not None:
            descent -= ridge[active] * values
        while len(active):
            try:
                step = self.hessian.solve(active, ridge, descent)
            except Dependent as dependent:
                values, stays = self._exchange_dependent(
                    active, ridge, values, subgradient, descent, dependent.place
                )
            else:
                moved = values + step
                crossing = moved * subgradient < 0
                if not crossing.any():
                    values = moved
                    break
                share, stays = _first_zero(values, step, crossing)
                values, descent = values + share * step, (1 - share) * descent
            beta[active] = 0
            active, values, subgradient, descent = (
                a[stays] for a in (active, values, subgradient, descent)
            )
        beta[active] = values
        self.active = active if values.all() else active[values != 0]

    def _exchange_dependent(
        self,
        active: Integers,
        ridge: Floats | None,
        values: Floats,
        subgradient: Floats,
        descent: Floats,
        place: int,
    ) -> tuple[Floats, np.ndarray]:
        """Trade a dependent column against the others, which leaves the fit as it is.

        Returns the coefficients, and which stay in the set.
        """
        places = np.arange(len(active))
        if not values[place] and not values[:place].all():
            # It may join again once the others that have just joined are solved for.
            return values, (places < place) | (values != 0)
        direction = (places == place).astype(float)
        shared = self.hessian.block(active[: place + 1], place)[:place, 0]
        try:
            direction[:place] = -self.hessian.solve(active[:place], ridge, shared)
        except Dependent as earlier:
            return self._exchange_dependent(
                active, ridge, values, subgradient, descent, earlier.place
            )
        direction[np.abs(direction) < _NEGLIGIBLE] = 0
        direction *= np.copysign(1, descent @ direction)
        crossing = direction * subgradient < 0
        if not crossing.any():
            return values - values[place] * direction[place] * direction, places != place
        share, stays = _first_zero(values, direction, crossing)
        return values + share * direction, stays


def _first_zero(values: Floats, step: Floats, crossing: np.ndarray) -> tuple[float, np.ndarray]:
    """The share of the step at which a crossing coefficient is first zero, and which are not."""
    shares = np.full(len(values), np.inf)
    shares[crossing] = -values[crossing] / step[crossing]
    share = shares.min()
    return max(float(share), 0.0), shares > share
