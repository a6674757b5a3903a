"""Spline bases and their penalties, from arrays of points with a row for each variable."""

import math
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from rlinreg.arrays import Floats, Integers

# As in mgcv, a thin-plate basis is made from no more distinct points than this.
MOST_KNOTS = 2000
_MOST_RUNS, _FEWEST_BISECTED = 500, 2000
BLOCK_CELLS = 100_000


class Spline(NamedTuple):
    """Cubic splines of one variable, which are straight in the first and last interval and beyond.

    `weights` has a row for each power from 0 to 3 and, within those, for each interval. They are
    powers of how far a point is across its interval.
    """

    knots: Floats
    weights: Floats

    @classmethod
    def natural(cls, knots: Floats, values: Floats, bends: Floats, slopes: Floats) -> "Spline":
        """From the values and second derivatives at the knots, and the slopes at the two ends."""
        reach, ends = knots[-1] - knots[0], np.zeros_like(values[:1])
        knots = np.concatenate([knots[:1] - reach, knots, knots[-1:] + reach])
        values = np.vstack([values[0] - reach * slopes[0], values, values[-1] + reach * slopes[1]])
        squares = np.diff(knots)[:, None] ** 2 / 6
        low, high = np.vstack([ends, bends]) * squares, np.vstack([bends, ends]) * squares
        powers = [values[:-1], values[1:] - values[:-1] - 2 * low - high, 3 * low, high - low]
        return cls(knots, np.vstack(powers))

    def at(self, points: Floats) -> Floats:
        [x], knots, table = points, self.knots, np.ascontiguousarray(self.weights.T)
        left, count = _intervals(knots[1:-1], x), len(knots) - 1
        across = (x - knots.take(left)) / np.diff(knots).take(left)
        values = table.take(left + 3 * count, axis=1)
        for power in (2, 1, 0):
            values *= across
            values += table.take(left + power * count, axis=1)
        return values.T


def _intervals(knots: Floats, x: Floats) -> Integers:
    """`searchsorted`. For many unsorted points, bisecting them all at once is 5 times as quick."""
    if len(x) < _FEWEST_BISECTED:
        return knots.searchsorted(x)
    padded, places = np.append(knots, np.full(len(knots), np.inf)), np.zeros(len(x), np.intp)
    for step in 2 ** np.arange(len(knots).bit_length())[::-1]:
        places += (padded[step - 1 :].take(places) < x) * step
    return places


class Plate(NamedTuple):
    """Thin-plate splines of two variables. `weights` has a row for each knot, and 3 for a plane."""

    knots: Floats
    weights: Floats

    def at(self, points: Floats) -> Floats:
        centre = self.knots.mean(axis=1, keepdims=True)
        values = self.weights[-3] + (points - centre).T @ self.weights[-2:]
        step = BLOCK_CELLS // len(self.weights)
        for start in range(0, len(values), step):
            part = slice(start, start + step)
            values[part] += _radial(points[:, part], self.knots) @ self.weights[:-3]
        return values


class Tensor(NamedTuple):
    """Sums of products of one spline from each margin. The last margin changes fastest."""

    margins: tuple[Spline, ...]
    weights: Floats

    def at(self, points: Floats) -> Floats:
        margins = [each.at(x[None]) for each, x in zip(self.margins, points, strict=True)]
        return reduce(_row_products, margins) @ self.weights


Basis = Spline | Plate | Tensor


class Penalties(NamedTuple):
    """Each row of `diagonals` is a penalty of the coordinates in the columns of `axes`.

    What no penalty touches has exact zeros there, however large a smoothing parameter grows.
    """

    axes: Floats
    diagonals: Floats

    @classmethod
    def of(cls, root: Floats) -> "Penalties":
        """From a root of one penalty, with a row for each dimension that it penalises."""
        _, values, axes = np.linalg.svd(root)
        return cls(axes.T, np.append(values**2, np.zeros(len(axes) - len(values)))[None])


def combined(basis: Basis, matrix: Floats) -> Basis:
    """The functions that the matrix's columns make of the basis."""
    return basis._replace(weights=(matrix.T @ basis.weights.T).T)


def _row_products(one: Floats, other: Floats) -> Floats:
    return (one[:, :, None] * other[:, None]).reshape(len(one), one.shape[1] * other.shape[1])


def _radial(points: Floats, knots: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    squares = cdist(points.T, knots.T, "sqeuclidean")
    values = np.log(np.maximum(squares, 1e-300, out=squares))
    values *= squares
    values *= 1 / (16 * math.pi)
    return values


def cubic(distinct: Floats, k: int) -> tuple[Spline, Penalties]:
    """Its coefficients are the values at knots that are spread evenly among the distinct values."""
    knots = np.interp(np.linspace(0, len(distinct) - 1, k), np.arange(len(distinct)), distinct)
    gaps = np.diff(knots)
    chords = np.diff(np.eye(k), axis=0) / gaps[:, None]
    overlaps = np.diag((gaps[:-1] + gaps[1:]) / 3) + np.diag(gaps[1:-1] / 6, -1)
    lower = np.linalg.cholesky(overlaps)
    root = np.linalg.solve(lower, np.diff(chords, axis=0))
    bends = np.zeros((k, k))
    bends[1:-1] = np.linalg.solve(lower.T, root)
    slopes = np.array([chords[0] - gaps[0] * bends[1] / 6, chords[-1] + gaps[-1] * bends[-2] / 6])
    return Spline.natural(knots, np.eye(k), bends, slopes), Penalties.of(root)


def thin_plate(distinct: Floats, counts: Floats, k: int) -> tuple[Basis, Penalties] | None:
    """Wood's (2003) best approximation of rank k, unless rounding swamps its smoothest functions.

    Each function has a mean square of 1.
    """
    knots, centre = _knots(distinct, k), distinct @ counts / counts.sum()
    centred, plane = knots - centre[:, None], len(knots) + 1
    is_line = len(knots) == 1
    kernel = _summed_cubes(centred[0]) if is_line else _radial(knots, knots).dot
    values, vectors = _largest_eigenpairs(kernel, knots.shape[1], k)
    sizes = np.abs(values)
    leading = np.argsort(-sizes)[: min(10, len(vectors) // 3)]
    doubtful = leading[sizes[leading] < 1e-10 * sizes.max()]
    images = kernel(vectors[:, doubtful]) / values[doubtful]
    if not np.abs(images - vectors @ (vectors.T @ images)).max(initial=0) < 1e-2:
        return None
    flat = np.column_stack([np.ones(knots.shape[1]), centred.T])
    overlaps = vectors.T @ flat
    # Evenly spaced knots give zeros here, and the sign of their rounding must not choose the basis.
    overlaps[np.abs(overlaps) < 1e-9 * np.abs(overlaps).max(axis=0)] = 0
    # The combinations of the eigenvectors that are orthogonal to every plane, in mgcv's order.
    free = np.linalg.qr(overlaps[::-1], mode="complete")[0][::-1, : plane - 1 : -1]
    radial, heights = vectors @ free, np.hstack([vectors * values @ free, flat])
    basis: Basis
    if is_line:
        [x] = centred
        bends = np.zeros((len(x), k))
        bends[1:-1, :-2] = (radial.cumsum(axis=0)[:-2] * np.diff(x)[:-1, None]).cumsum(axis=0)
        slopes = [np.append(side * (x * x) @ radial / 4, [0, 1]) for side in (-1, 1)]
        basis = Spline.natural(knots[0], heights, bends, np.array(slopes))
    else:
        weights = block_diag(radial, np.eye(plane))
        weights[-plane, -2:] = centred.mean(axis=1)
        basis = Plate(knots, weights)
    counts = counts if knots is distinct else np.ones(len(flat))
    scales = np.sqrt(counts.sum() / (counts @ heights**2))
    roughness, axes = np.linalg.eigh(free.T * values @ free)
    root = np.zeros((k - plane, k))
    root[:, :-plane] = np.sqrt(np.abs(roughness))[:, None] * axes.T
    return combined(basis, np.diag(scales)), Penalties.of(root * scales)


def _knots(distinct: Floats, k: int) -> Floats:
    """All the points, or else a sample of them or, on a line, the means of runs of 5 or more."""
    count = distinct.shape[1]
    if count <= MOST_KNOTS:
        return distinct
    if len(distinct) > 1:
        return distinct[:, np.sort(np.random.default_rng(0).choice(count, MOST_KNOTS, False))]
    edges = np.linspace(0, count, max(min(_MOST_RUNS, count // 5), k) + 1).astype(np.intp)
    return np.add.reduceat(distinct, edges[:-1], axis=1) / np.diff(edges)


def _summed_cubes(x: Floats) -> Callable[[Floats], Floats]:
    """Σ w |x - knot|³ / 12 at each of the sorted knots, from running sums of their powers."""
    powers = np.array([np.ones_like(x), x, x * x, x * x * x])
    binomial = powers[::-1] * np.array([[1], [-3], [3], [-1]]) / 6

    def times(weights: Floats) -> Floats:
        sums = (weights.T[..., None, :] * powers).cumsum(axis=-1)
        return np.einsum("...pi,pi->i...", sums - sums[..., -1:] / 2, binomial)

    return times


def _largest_eigenpairs(
    times: Callable[[Floats], Floats], size: int, count: int
) -> tuple[Floats, Floats]:
    """Those of largest magnitude, from the highest down. Each vector starts above 0."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    if size <= 3 * count:
        values, vectors = np.linalg.eigh(times(np.eye(size)))
    else:
        start = np.random.default_rng(0).normal(size=size)
        # ARPACK's tolerance is absolute for tiny eigenvalues, so they must have no unit.
        unit = np.abs(times(start)).max() / 1e6
        operator = LinearOperator((size, size), lambda v: times(v) / unit, dtype=float)
        values, vectors = eigsh(operator, count, v0=start, ncv=2 * count + 2, tol=1e-10)
        values *= unit
    chosen = np.sort(np.argsort(-np.abs(values))[:count])[::-1]
    return values[chosen], vectors[:, chosen] * np.copysign(1, vectors[0, chosen])


def by_values(basis: Basis, penalties: Penalties, ends: Floats) -> tuple[Basis, Penalties]:
    """The same curves, with their values at evenly spaced points as coefficients."""
    axes, [diagonal] = penalties
    inverse = np.linalg.inv(basis.at(np.linspace(ends[0], ends[1], len(axes))[None])).astype(float)
    root = (axes * np.sqrt(diagonal)).T[diagonal > 0] @ inverse
    return combined(basis, inverse), Penalties.of(root)


def tensor(margins: list[tuple[Spline, Penalties]]) -> tuple[Tensor, Penalties]:
    """Wood's (2006) product, with a penalty on the roughness along each variable."""
    axes = reduce(lambda a, b: np.kron(a, b).astype(float), [each.axes for _, each in margins])
    grids = np.meshgrid(*(each.diagonals[0] for _, each in margins), indexing="ij")
    basis = Tensor(tuple(each for each, _ in margins), np.eye(len(axes)))
    return basis, Penalties(axes, np.array([grid.ravel() for grid in grids]))
