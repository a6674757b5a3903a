"""Principal components and partial least squares, on the triangular factor of [1 X y]."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.linalg.dense import column_norms, solve_upper
from rlinreg.linalg.svd import NEGLIGIBLE, decompose
from rlinreg.linalg.triangle import Triangle

# A column that varies by less than this share of its size is constant, but for rounding.
_CONSTANT = 1e-13


class Components(NamedTuple):
    """A column for each component. Past the rank of X there are none left, and all are zeros.

    The scores are the centred and scaled X times `projection`. X is about the scores times the
    transpose of `loadings`, and y about the scores times `slopes`. `explained` is each one's
    part of the sum of squares of X.
    """

    projection: Floats
    loadings: Floats
    slopes: Floats
    explained: Floats

    def padded(self, count: int) -> "Components":
        spare = count - len(self.slopes)
        return Components(*(np.hstack([a, np.zeros((*a.shape[:-1], spare))]) for a in self))


# From X, y and how many components are wanted.
Extraction = Callable[[Floats, Floats, int], Components]


def principal_components(x: Floats, y: Floats, count: int) -> Components:
    svd = decompose(x, column_norms(x))
    order = np.argsort(-svd.values, stable=True)[:count]
    values, directions = svd.values[order], svd.right_times(np.eye(len(svd.values))[:, order])
    # The sign is free. This one is the same however the factor was reached.
    signs = np.sign(directions[np.abs(directions).round(9).argmax(axis=0), np.arange(len(order))])
    directions *= signs
    return Components(directions, directions, signs * (y @ svd.left[:, order]) / values, values**2)


def partial_least_squares(x: Floats, y: Floats, count: int) -> Components:
    """NIPALS, which deflates both X and y, and so stays accurate for as many as X has."""
    norms = column_norms(x)
    x, y = x.copy(), y.copy()
    weights, loadings = np.zeros((2, count, x.shape[1]))
    slopes, sizes = np.zeros((2, count))
    found = 0
    while found < count:
        weight = y @ x
        weight /= max(float(np.abs(weight).max()), 1e-300)
        weight /= np.sqrt(weight @ weight) or 1
        score = x @ weight
        size = np.sqrt(score @ score)
        if size <= NEGLIGIBLE * (norms @ np.abs(weight)):
            break
        score /= size
        loading, effect = score @ x, score @ y
        x -= score[:, None] * loading
        y -= effect * score
        weights[found], loadings[found] = weight, loading / size
        slopes[found], sizes[found] = effect / size, size
        found += 1
    weights, loadings = weights[:found], loadings[:found]
    projection = solve_upper(loadings @ weights.T, weights, transposed=True)
    explained = np.square(loadings * sizes[:found, None]).sum(axis=1)
    return Components(projection.T, loadings.T, slopes[:found], explained)


class ComponentRegression(NamedTuple):
    """`means` are those of X and y, or zeros. `total` is the sum of squares of the scaled X."""

    components: Components
    means: Floats
    scales: Floats
    total: float

    def scaled_path(self) -> Floats:
        """The slopes of the scaled columns, with 0, 1, 2, ... components."""
        steps = self.components.projection * self.components.slopes
        return np.column_stack([np.zeros(len(steps)), steps.cumsum(axis=1)])

    def path(self) -> Floats:
        """The intercept and the slopes of the columns as they are."""
        slopes = self.scaled_path() / self.scales[:, None]
        return np.vstack([self.means[-1] - self.means[:-1] @ slopes, slopes])

    def score_weights(self) -> Floats:
        """What [1 X] is multiplied by to give the scores."""
        slopes = self.components.projection / self.scales[:, None]
        return np.vstack([-self.means[:-1] @ slopes, slopes])


def regression(
    triangle: Triangle, extract: Extraction, count: int, center: bool, scale: bool | Floats
) -> ComponentRegression:
    """`scale` divides the columns by those numbers or, if it is True, by their deviations."""
    factor = triangle.unshifted()
    # Under the first row lies the factor of the centred columns.
    spreads = column_norms(factor[1:, 1:-1])
    varies = spreads > _CONSTANT * np.abs(factor[0, 1:-1])
    if isinstance(scale, bool):
        deviations = spreads / np.sqrt(max(triangle.observations - 1, 1))
        scale = np.where(varies & scale, deviations, 1.0)
    if center:
        x, y = factor[1:, 1:-1] * varies / scale, factor[1:, -1]
        means = factor[0, 1:] / factor[0, 0]
    else:
        x, y, means = factor[:, 1:-1] / scale, factor[:, -1], np.zeros(len(scale) + 1)
    components = extract(x, y, count).padded(count)
    return ComponentRegression(components, means, scale, float(np.square(x).sum()))


def total_squares(triangle: Triangle) -> float:
    """The sum of squares of y about its mean."""
    return float(np.square(triangle.shifted[1:, -1]).sum())
