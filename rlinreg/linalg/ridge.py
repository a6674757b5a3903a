"""Ridge regression for every λ at once, from one singular value decomposition of the factor."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.least_squares import Solution
from rlinreg.linalg.svd import NEGLIGIBLE, Svd, decompose
from rlinreg.linalg.triangle import Triangle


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

    If the columns were centred at `means`, the first direction is the intercept's. `penalised` is
    0 for a free intercept and otherwise 1. `floor` is the RSS of least squares.
    """

    svd: Svd
    scales: Floats
    means: Floats | None
    singular: Floats
    penalised: Floats
    effects: Floats
    floor: float

    def combine(self, amounts: Floats) -> Floats:
        """Coefficients on the data's scale, from each column of amounts of the directions."""
        if self.means is None:
            return self.svd.right_times(amounts) / self.scales[:, None]
        slopes = self.svd.right_times(amounts[1:]) / self.scales[:, None]
        return np.vstack([amounts[0] - self.means @ slopes, slopes])

    def _eigenvalues(self, lambdas: Floats) -> Floats:
        """Those of the penalised cross-products, XᵀX + λI."""
        return self.singular[:, None] ** 2 + self.penalised[:, None] * lambdas

    def shrinkage(self, lambdas: Floats) -> Floats:
        """The share of each direction that the penalty takes away."""
        return self.penalised[:, None] * lambdas / self._eigenvalues(lambdas)

    def coefficients(self, lambdas: Floats) -> Floats:
        return self.combine((self.singular * self.effects)[:, None] / self._eigenvalues(lambdas))

    def rss(self, lambdas: Floats) -> Floats:
        return self.floor + np.square(self.effects[:, None] * self.shrinkage(lambdas)).sum(axis=0)

    def effective_df(self, lambdas: Floats) -> Floats:
        return (self.singular[:, None] ** 2 / self._eigenvalues(lambdas)).sum(axis=0)

    def penalty(self, ridge: float, coefficients: Floats) -> Floats:
        """λP times coefficients on the data's scale."""
        if self.means is None:
            return ridge * self.scales**2 * coefficients
        intercept = self.penalised[0] * (coefficients[0] + self.means @ coefficients[1:])
        slopes = self.scales**2 * coefficients[1:] + intercept * self.means
        return ridge * np.append(intercept, slopes)

    def solution(self, ridge: float) -> "Ridge":
        lambdas = np.array([ridge])
        coefficients = self.coefficients(lambdas)[:, 0]
        rss, model_df = float(self.rss(lambdas)[0]), float(self.effective_df(lambdas)[0])
        eigenvalues = self._eigenvalues(lambdas)[:, 0]
        return Ridge(coefficients, np.arange(len(coefficients)), rss, model_df, self, eigenvalues)


@dataclass(frozen=True)
class Ridge(Solution):
    path: RidgePath
    eigenvalues: Floats

    @cached_property
    def covariance_root(self) -> Floats:
        return self.path.combine(np.diag(self.path.singular / self.eigenvalues))

    @cached_property
    def leverage_root(self) -> Floats:
        return self.path.combine(np.diag(self.eigenvalues**-0.5))


def ridge_path(triangle: Triangle, intercept: bool, convention: Convention) -> RidgePath:
    factor = triangle.unshifted()
    # Below its first row, the factor of a design with an intercept is that of the centred columns.
    centred = intercept and (convention.standardize or not convention.penalize_intercept)
    block = factor[1:, 1:] if centred else factor
    x, y = block[:, :-1], block[:, -1]
    norms = column_norms(x)
    if centred:
        constant = norms <= NEGLIGIBLE * np.abs(factor[0, 1:-1])
        x[:, constant] = norms[constant] = 0
    scales = np.ones(len(norms))
    if convention.standardize:
        scales[norms > 0] = norms[norms > 0] / np.sqrt(triangle.weight)
        x /= scales
    svd = decompose(x, norms / scales)
    effects = y @ svd.left
    floor = float(np.square(y - svd.left @ effects).sum())
    penalised = np.ones(len(effects))
    if not centred:
        return RidgePath(svd, scales, None, svd.values, penalised, effects, floor)

    root_weight, means = abs(factor[0, 0]), factor[0, 1:] / factor[0, 0]
    return RidgePath(
        svd,
        scales,
        means=means[:-1],
        singular=np.append(root_weight, svd.values),
        penalised=np.append(float(convention.penalize_intercept), penalised),
        effects=np.append(root_weight * means[-1], effects),
        floor=floor,
    )
