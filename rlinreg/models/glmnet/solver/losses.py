"""What an elastic net minimises beside its penalty.

Each loss is at a point, `beta`, which it moves to the minimum under one penalty after another.
"""

from collections.abc import Callable

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.models.glmnet.solver.active_set import ActiveSet, Penalty
from rlinreg.models.glmnet.solver.batches import (
    Penalties,
    are_independent,
    pivoted_minima,
    ridge_minima,
)
from rlinreg.models.glmnet.solver.hessians import ALL, Among, Columns, Gram, Products

# The share of its scale below which a gradient or a loss is only rounding.
NOISE = 1e-13
# Past this, a factor that is kept from one λ to the next beats solving afresh for many at once.
_MOST_PIVOTED_COLUMNS = 32

# Coefficients, and the loss there.
Minimum = tuple[Floats, float]


class Loss:
    """`gradient` has its sign reversed, as in `active_set`.

    `is_screened` says that it pays to solve only for the columns that the strong rule keeps.
    """

    beta: Floats
    gradient: Floats
    value: float
    is_screened: bool
    # Whether some minimum lay at infinity.
    has_diverged = False
    # How many penalties it should be given to `minimise_batch` at a time.
    batch_size = 100

    def minimise(self, penalty: Penalty, among: Among) -> None:
        """Move the coefficients `among`, which include all that are not zero."""
        raise NotImplementedError

    def minimise_batch(self, penalties: Penalties) -> list[Minimum]:
        """The minima under as many of the first penalties as it can solve at once, if any.

        It moves to the last of them.
        """
        raise NotImplementedError

    def restart(self) -> None:
        """Go back to where it began."""
        raise NotImplementedError


class Squares(Loss):
    """Half of |y - Zβ|², where y and the columns of Z have length 1."""

    def __init__(self, transposed: Floats, y: Floats) -> None:
        self.columns, self.y = Columns(transposed), y
        self.is_screened = len(transposed) > len(y) + 1
        hessian = Products(self.columns) if self.is_screened else Gram(transposed @ transposed.T)
        self.solver = ActiveSet(hessian, NOISE)
        self.at_zero = transposed @ y
        self.restart()

    def restart(self) -> None:
        self.beta, self.gradient, self.value = np.zeros(len(self.at_zero)), self.at_zero, 0.5

    def minimise(self, penalty: Penalty, among: Among) -> None:
        self.beta, self.gradient = self.solver.minimise(self.beta, self.gradient, penalty, among)
        if self.is_screened:
            residuals = self.y - self.beta[among] @ self.columns[among]
            self.gradient = self.columns[ALL] @ residuals
        self.value = float(1 - self.beta @ (self.at_zero + self.gradient)) / 2

    def minimise_batch(self, penalties: Penalties) -> list[Minimum]:
        if not isinstance(self.solver.hessian, Gram):
            return []
        gram, (count, width) = self.solver.hessian.matrix, penalties.lasso.shape
        if penalties.ridge.all() and not penalties.lasso.any():
            betas, gradients = ridge_minima(gram, self.at_zero, penalties.ridge)
        elif width <= _MOST_PIVOTED_COLUMNS and are_independent(gram):
            grams = np.broadcast_to(gram, (count, width, width))
            at_zero = np.broadcast_to(self.at_zero, (count, width))
            signs = np.sign(at_zero) * (np.abs(at_zero) > penalties.lasso)
            betas, gradients = pivoted_minima(grams, at_zero, signs, penalties, NOISE)
        else:
            return []
        values = (1 - (betas * (self.at_zero + gradients)).sum(axis=1)) / 2
        if len(betas):
            self.beta, self.gradient, self.value = betas[-1], gradients[-1], float(values[-1])
        return list(zip(betas, values.tolist(), strict=True))


class Rotated(Loss):
    """A ridge with more columns than rows, solved in the span of the rows, where its minimum lies.

    `make` gives the loss of some columns. Those whose `ridge` factor is 0 stay first, unchanged.
    Cross-validation of a binomial on 60 x 1,500 takes three times as long without it.
    """

    is_screened = False

    def __init__(self, make: Callable[[Floats], Loss], transposed: Floats, ridge: Floats) -> None:
        self.free = ridge == 0
        self.roots = np.sqrt(ridge[~self.free])
        self.basis, factor = np.linalg.qr(transposed[~self.free] / self.roots[:, None])
        # The tolerances of a loss are for columns of about the size that these had.
        self.unit = float(np.linalg.norm(factor) / np.linalg.norm(transposed[~self.free]))
        self.inner = make(np.vstack([transposed[self.free], factor / self.unit]))
        self.batch_size = self.inner.batch_size
        self._read()

    def restart(self) -> None:
        self.inner.restart()
        self._read()

    def minimise(self, penalty: Penalty, among: Among) -> None:
        ridge = None if penalty.ridge is None else self._inner_ridge(penalty.ridge)
        self.inner.minimise(Penalty(np.zeros(len(self.inner.beta)), ridge), ALL)
        self._read()

    def minimise_batch(self, penalties: Penalties) -> list[Minimum]:
        ridge = self._inner_ridge(penalties.ridge)
        minima = self.inner.minimise_batch(Penalties(np.zeros(ridge.shape), ridge))
        if not minima:
            return []
        self._read()
        betas, values = zip(*minima, strict=True)
        return list(zip(self._outer(np.array(betas), -1), values, strict=True))

    def _inner_ridge(self, ridge: Floats) -> Floats:
        size = ridge[..., self.free.argmin(), None] / (self.roots[0] * self.unit) ** 2
        return np.where(np.arange(len(self.inner.beta)) < self.free.sum(), 0.0, size)

    def _outer(self, inner: Floats, power: int) -> Floats:
        """Rotate back coefficients, with a power of -1, or gradients, with 1."""
        first, outer = self.free.sum(), np.empty((*inner.shape[:-1], len(self.free)))
        outer[..., self.free] = inner[..., :first]
        rotated = inner[..., first:] @ self.basis.T
        outer[..., ~self.free] = rotated * (self.roots * self.unit) ** power
        return outer

    def _read(self) -> None:
        inner = self.inner
        self.value, self.has_diverged = inner.value, inner.has_diverged
        self.beta, self.gradient = self._outer(inner.beta, -1), self._outer(inner.gradient, 1)
