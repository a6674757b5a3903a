"""The loss of a Gaussian elastic net, and its minimum under one penalty after another."""

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.models.glmnet.solver.active_set import NOISE, ActiveSet, Penalty
from rlinreg.models.glmnet.solver.batches import (
    Minimum,
    are_independent,
    pivoted_minima,
    ridge_minima,
)
from rlinreg.models.glmnet.solver.hessians import Among, Gram, Products

# Past this, a factor that is kept from one λ to the next beats solving afresh for many at once.
_MOST_PIVOTED_COLUMNS = 32


class Squares:
    """Half of |y - Zβ|², where y and the columns of Z have length 1.

    It has that `value` at `beta`, and a `gradient` whose sign is reversed, as in `active_set`.
    `is_screened` says that it pays to solve only for the columns that the strong rule keeps.
    """

    # How many penalties `minimise_batch` should be given at a time.
    batch_size = 100
    has_diverged = False
    # How near `conjugate_minima` must prove a linear predictor to be, in root mean square.
    tolerance = 1e-12

    def __init__(self, transposed: Floats, y: Floats) -> None:
        self.transposed, self.y = transposed, y
        self.is_screened = len(transposed) > len(y) + 1
        hessian = Products(transposed) if self.is_screened else Gram(transposed @ transposed.T)
        self.solver = ActiveSet(hessian, NOISE)
        self.at_zero = transposed @ y
        self.restart()

    def restart(self) -> None:
        self.beta, self.gradient, self.value = np.zeros(len(self.at_zero)), self.at_zero, 0.5

    def move(self, beta: Floats) -> None:
        values, gradients, _ = self.expanded(beta[None])
        self.beta, self.gradient, self.value = beta, gradients[0], float(values[0])

    def expanded(self, betas: Floats) -> tuple[Floats, Floats, Floats]:
        """The value, the gradient and the Hessian's weights, at each row of `betas`."""
        residuals = self.y - betas @ self.transposed
        values = np.vecdot(residuals, residuals) / 2
        return values, residuals @ self.transposed.T, np.ones(residuals.shape)

    def minimise(self, penalty: Penalty, among: Among) -> None:
        """Move the coefficients `among`, which include all that are not zero."""
        self.beta, self.gradient = self.solver.minimise(self.beta, self.gradient, penalty, among)
        if self.is_screened:
            residuals = self.y - self.beta[among] @ self.transposed[among]
            self.gradient = self.transposed @ residuals
        self.value = float(1 - self.beta @ (self.at_zero + self.gradient)) / 2

    def minimise_batch(self, lasso: Floats, ridge: Floats) -> list[Minimum]:
        """The minima under as many of the first penalties as it can. It moves to the last."""
        if not isinstance(self.solver.hessian, Gram):
            return []
        gram, (count, width) = self.solver.hessian.matrix, lasso.shape
        if ridge.all() and not lasso.any():
            betas, gradients = ridge_minima(gram, self.at_zero, ridge)
        elif width <= _MOST_PIVOTED_COLUMNS and are_independent(gram):
            grams = np.broadcast_to(gram, (count, width, width))
            at_zero = np.broadcast_to(self.at_zero, (count, width))
            signs = np.sign(at_zero) * (np.abs(at_zero) > lasso)
            betas, gradients = pivoted_minima(grams, at_zero, signs, lasso, ridge, NOISE)
        else:
            return []
        values = (1 - (betas * (self.at_zero + gradients)).sum(axis=1)) / 2
        if len(betas):
            self.beta, self.gradient, self.value = betas[-1], gradients[-1], float(values[-1])
        return list(zip(betas, values.tolist(), strict=True))
