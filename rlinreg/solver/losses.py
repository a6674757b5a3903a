"""What an elastic net minimises beside its penalty.

Each loss is at a point, `beta`, which it moves to the minimum under one penalty after another.
"""

from collections.abc import Callable

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.solver.active_set import ActiveSet, Penalty
from rlinreg.solver.hessians import (
    ALL,
    Among,
    Columns,
    Gram,
    Products,
    combined,
    projected,
)

# The share of its scale below which a gradient or a loss is only rounding.
NOISE = 1e-13


class Loss:
    """`gradient` points downhill. `is_screened` says that fewer columns make for less work."""

    beta: Floats
    gradient: Floats
    value: float
    is_screened: bool
    # Whether some minimum lay at infinity.
    has_diverged = False

    def minimise(self, penalty: Penalty, among: Among) -> None:
        """Move the coefficients `among`, which include all that are not zero."""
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
        self.at_zero = projected(transposed, y)
        self.restart()

    def restart(self) -> None:
        self.beta, self.gradient, self.value = np.zeros(len(self.at_zero)), self.at_zero, 0.5

    def minimise(self, penalty: Penalty, among: Among) -> None:
        self.beta, self.gradient = self.solver.minimise(self.beta, self.gradient, penalty, among)
        if self.is_screened:
            residuals = self.y - combined(self.beta[among], self.columns[among])
            self.gradient = projected(self.columns[ALL], residuals)
        self.value = float(1 - self.beta @ (self.at_zero + self.gradient)) / 2


class Rotated(Loss):
    """A ridge with more columns than rows, solved in the span of the rows, where its minimum lies.

    `make` gives the loss of some columns. Those whose `ridge` factor is 0 stay first, unchanged.
    """

    is_screened = False

    def __init__(self, make: Callable[[Floats], Loss], transposed: Floats, ridge: Floats) -> None:
        self.free = ridge == 0
        self.roots = np.sqrt(ridge[~self.free])
        self.basis, factor = np.linalg.qr(transposed[~self.free] / self.roots[:, None])
        # The tolerances of a loss are for columns of about the size that these had.
        self.unit = float(np.linalg.norm(factor) / np.linalg.norm(transposed[~self.free]))
        self.inner = make(np.vstack([transposed[self.free], factor / self.unit]))
        self._read()

    def restart(self) -> None:
        self.inner.restart()
        self._read()

    def minimise(self, penalty: Penalty, among: Among) -> None:
        ridge = np.zeros(len(self.inner.beta))
        if penalty.ridge is not None:
            ridge[self.free.sum() :] = (
                penalty.ridge[~self.free][0] / (self.roots[0] * self.unit) ** 2
            )
        self.inner.minimise(Penalty(np.zeros(len(ridge)), ridge if ridge.any() else None), ALL)
        self._read()

    def _read(self) -> None:
        inner, first = self.inner, self.free.sum()
        self.value, self.has_diverged = inner.value, inner.has_diverged
        self.beta, self.gradient = np.empty((2, len(self.free)))
        self.beta[self.free], self.gradient[self.free] = inner.beta[:first], inner.gradient[:first]
        scales = self.roots * self.unit
        self.beta[~self.free] = projected(self.basis, inner.beta[first:]) / scales
        self.gradient[~self.free] = projected(self.basis, inner.gradient[first:]) * scales
