"""Ridge regression for every λ at once, from one singular value decomposition of the factor."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from rlinreg.arrays import Floats
from rlinreg.solver.least_squares import Solution
from rlinreg.solver.linear_algebra import column_norms
from rlinreg.solver.triangle import Triangle

# The usual SVD rounds relative to the largest column, so it wrongs much smaller ones.
_MOST_UNEVEN_COLUMNS = 1e3
# What is left of a column, or of a combination of columns, when there is nothing but rounding.
_NEGLIGIBLE = 1e-14


class Convention(NamedTuple):
    """What the penalty applies to. The defaults are those of (XᵀX + λI)⁻¹Xᵀy."""

    penalize_intercept: bool = True
    standardize: bool = False

    def describe(self, intercept: bool) -> str:
        columns = "columns standardized" if self.standardize else "columns unscaled"
        treatment = "intercept penalised" if self.penalize_intercept else "intercept free"
        return f"{treatment if intercept else 'no intercept'}, {columns}"


@dataclass(frozen=True)
class RidgePath:
    """The fit as a sum over orthogonal directions, each shrunk by its own factor.

    `directions` are on the data's scale. `penalised` is 0 for a free intercept's direction and 1
    for the others. `floor` is the RSS of least squares. Every method takes an array of λ.
    """

    directions: Floats
    singular: Floats
    penalised: Floats
    effects: Floats
    floor: float
    scales: Floats

    def _stiffness(self, lambdas: Floats) -> Floats:
        return self.singular[:, None] ** 2 + self.penalised[:, None] * lambdas

    def shrinkage(self, lambdas: Floats) -> Floats:
        """The share of each direction that the penalty takes away."""
        return self.penalised[:, None] * lambdas / self._stiffness(lambdas)

    def coefficients(self, lambdas: Floats) -> Floats:
        return self.directions @ (
            (self.singular * self.effects)[:, None] / self._stiffness(lambdas)
        )

    def rss(self, lambdas: Floats) -> Floats:
        return self.floor + np.square(self.effects[:, None] * self.shrinkage(lambdas)).sum(axis=0)

    def effective_df(self, lambdas: Floats) -> Floats:
        return (self.singular[:, None] ** 2 / self._stiffness(lambdas)).sum(axis=0)

    def solution(self, ridge: float) -> "Ridge":
        lambdas = np.array([ridge])
        coefficients = self.coefficients(lambdas)[:, 0]
        rss, model_df = float(self.rss(lambdas)[0]), float(self.effective_df(lambdas)[0])
        stiffness = self._stiffness(lambdas)[:, 0]
        return Ridge(coefficients, np.arange(len(coefficients)), rss, model_df, self, stiffness)


@dataclass(frozen=True)
class Ridge(Solution):
    path: RidgePath
    stiffness: Floats

    @property
    def covariance_root(self) -> Floats:
        return self.path.directions * (self.path.singular / self.stiffness)

    @property
    def leverage_root(self) -> Floats:
        return self.path.directions / np.sqrt(self.stiffness)


def ridge_path(triangle: Triangle, intercept: bool, convention: Convention) -> RidgePath:
    factor = triangle.about()
    # Below its first row, the factor of a design with an intercept is that of the centred columns.
    centred = intercept and (convention.standardize or not convention.penalize_intercept)
    x, y = factor[centred:, centred:-1], factor[centred:, -1]
    norms = column_norms(x)
    varies = norms > (_NEGLIGIBLE * np.abs(factor[0, 1:-1]) if centred else 0)
    scales = np.ones(len(norms))
    if convention.standardize:
        scales[varies] = norms[varies] / np.sqrt(triangle.weight)
    sizes = norms * varies / scales
    left, singular, right = _svd(x * (varies / scales), sizes[varies])
    real = singular > _NEGLIGIBLE * (sizes @ np.abs(right))
    left, singular, directions = left[:, real], singular[real], right[:, real] / scales[:, None]
    effects = y @ left
    floor = float(np.square(y - left @ effects).sum())
    penalised = np.ones(len(singular))
    if not centred:
        return RidgePath(directions, singular, penalised, effects, floor, scales)

    root_weight, means = factor[0, 0], factor[0, 1:] / factor[0, 0]
    with_intercept = np.zeros((len(scales) + 1, len(singular) + 1))
    with_intercept[0] = [1, *(-means[:-1] @ directions)]
    with_intercept[1:, 1:] = directions
    return RidgePath(
        with_intercept,
        np.append(abs(root_weight), singular),
        np.append(float(convention.penalize_intercept), penalised),
        np.append(abs(root_weight) * means[-1], effects),
        floor,
        scales,
    )


def _svd(x: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
    """U, the singular values, and V."""
    if sizes.size and sizes.max() > _MOST_UNEVEN_COLUMNS * sizes.min():
        is_wide = len(x) < x.shape[1]
        # Jacobi's method, with full pivoting, is as accurate as if the columns were scaled.
        values, one, other, work, _, _ = lapack.dgejsv(x.T if is_wide else x, joba=2, jobp=1)
        left, right = (other, one) if is_wide else (one, other)
        return left, values * (work[0] / work[1]), right
    left, values, right = np.linalg.svd(x, full_matrices=False)
    return left, values, right.T
