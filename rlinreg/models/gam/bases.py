"""Spline bases and their penalties, from arrays of points with a row for each variable."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from rlinreg.arrays import Floats
from rlinreg.linalg.tall import Built, TallMatrix

# As in mgcv, a thin-plate basis is made from no more distinct points than this.
MOST_KNOTS = 2000
_MOST_DENSE_KNOTS = 100
_BLOCK_CELLS = 200_000


class Spline(NamedTuple):
    """Cubic splines of one variable, which are straight in the first and last interval and beyond.

    `weights` has two rows for each knot: the splines' values, and their second derivatives.
    """

    knots: Floats
    weights: Floats

    @classmethod
    def natural(cls, knots: Floats, values: Floats, bends: Floats, slopes: Floats) -> "Spline":
        """`slopes` has those at the two ends."""
        reach = np.ptp(knots) * np.array([-1, 1])
        weights = np.zeros((len(knots) + 2, 2, values.shape[1]))
        weights[1:-1, 0], weights[1:-1, 1] = values, bends
        weights[[0, -1], 0] = values[[0, -1]] + reach[:, None] * slopes
        padded = np.concatenate([knots[:1] + reach[0], knots, knots[-1:] + reach[1]])
        return cls(padded, weights.reshape(-1, values.shape[1]))

    def at(self, points: Floats) -> Floats:
        [x], knots = points, self.knots
        left = knots[1:-1].searchsorted(x)
        gaps = np.diff(knots)[left]
        after = (x - knots[left]) / gaps
        before = 1 - after
        bend = before * after * gaps * gaps / -6
        shares = np.column_stack([before, bend * (1 + before), after, bend * (1 + after)])
        places = np.column_stack([2 * left + each for each in range(4)])
        layout = shares.ravel(), places.ravel(), np.arange(0, shares.size + 1, 4)
        return sparse.csr_array(layout, shape=(len(x), len(self.weights))) @ self.weights


class Plate(NamedTuple):
    """Thin-plate splines of two variables. `weights` has a row for each knot, and 3 for a plane."""

    knots: Floats
    weights: Floats

    def at(self, points: Floats) -> Floats:
        centre = self.knots.mean(axis=1, keepdims=True)
        values = self.weights[-3] + (points - centre).T @ self.weights[-2:]
        step = _BLOCK_CELLS // len(self.weights)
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
    return basis._replace(weights=basis.weights @ matrix)


def _row_products(one: Floats, other: Floats) -> Floats:
    return (one[:, :, None] * other[:, None]).reshape(len(one), one.shape[1] * other.shape[1])


def _radial(points: Floats, knots: Floats) -> Floats:
    squares = np.square(points[0, :, None] - knots[0]) + np.square(points[1, :, None] - knots[1])
    return xlogy(squares, squares) / (16 * math.pi)


def values_at(basis: Basis, points: Floats) -> TallMatrix:
    piece = Built(basis.weights.shape[1], lambda rows: basis.at(points[:, rows]))
    return TallMatrix([piece], range(points.shape[1]))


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


def thin_plate(distinct: Floats, counts: Floats, k: int) -> tuple[Basis, Penalties]:
    """Wood's (2003) best approximation of rank k. Each function has a mean square of 1."""
    knots, centre = _knots(distinct, k), distinct @ counts / counts.sum()
    centred, plane = knots - centre[:, None], len(knots) + 1
    is_line = len(knots) == 1
    kernel = partial(_summed_cubes, centred[0]) if is_line else _radial(knots, knots).dot
    values, vectors = _largest_eigenpairs(kernel, knots.shape[1], k)
    flat = np.column_stack([np.ones(knots.shape[1]), centred.T])
    # The combinations of the eigenvectors that are orthogonal to every plane, in mgcv's order.
    free = np.linalg.qr((vectors.T @ flat)[::-1], mode="complete")[0][::-1, : plane - 1 : -1]
    radial = vectors @ free
    basis: Basis
    if is_line:
        [x] = centred
        bends = np.zeros((len(x), k))
        bends[1:-1, :-2] = (radial.cumsum(axis=0)[:-2] * np.diff(x)[:-1, None]).cumsum(axis=0)
        slopes = [np.append(side * (x * x) @ radial / 4, [0, 1]) for side in (-1, 1)]
        heights = np.hstack([vectors * values @ free, flat])
        basis = Spline.natural(knots[0], heights, bends, np.array(slopes))
    else:
        weights = np.zeros((len(radial) + plane, k))
        weights[:-plane, :-plane], weights[-plane:, -plane:] = radial, np.eye(plane)
        weights[-plane, -2:] = centred.mean(axis=1)
        basis = Plate(knots, weights)
    squares = sum(counts[part] @ block**2 for part, block in values_at(basis, distinct).blocks())
    scales = np.sqrt(counts.sum() / squares)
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
    edges = np.linspace(0, count, max(min(MOST_KNOTS, count // 5), k) + 1).astype(np.intp)
    return np.add.reduceat(distinct, edges[:-1], axis=1) / np.diff(edges)


def _summed_cubes(x: Floats, weights: Floats) -> Floats:
    """Σ w |x - knot|³ / 12 at each of the sorted knots, from running sums of their powers."""
    columns = weights.T
    sums = np.array([columns, columns * x, columns * (x * x), columns * (x * x * x)]).cumsum(-1)
    sums -= sums[..., -1:] / 2
    return (((sums[0] * x - 3 * sums[1]) * x + 3 * sums[2]) * x - sums[3]).T / 6


def _largest_eigenpairs(
    times: Callable[[Floats], Floats], size: int, count: int
) -> tuple[Floats, Floats]:
    """Those of largest magnitude, from the highest down. Each vector starts above 0."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    if size <= max(_MOST_DENSE_KNOTS, 3 * count):
        values, vectors = np.linalg.eigh(times(np.eye(size)))
    else:
        start = np.random.default_rng(0).normal(size=size)
        # ARPACK's tolerance is absolute for tiny eigenvalues, so they must have no unit.
        unit = np.abs(times(start)).max() / 1e6
        operator = LinearOperator((size, size), lambda v: times(v) / unit, dtype=float)
        values, vectors = eigsh(operator, count, v0=start)
        values *= unit
    chosen = np.sort(np.argsort(-np.abs(values))[:count])[::-1]
    return values[chosen], vectors[:, chosen] * np.copysign(1, vectors[0, chosen])


def by_values(basis: Basis, penalties: Penalties, ends: Floats) -> tuple[Basis, Penalties]:
    """The same curves, with their values at evenly spaced points as coefficients."""
    axes, [diagonal] = penalties
    inverse = np.linalg.inv(basis.at(np.linspace(*ends, len(axes))[None]))
    root = (axes * np.sqrt(diagonal)).T[diagonal > 0] @ inverse
    return combined(basis, inverse), Penalties.of(root)


def tensor(margins: list[tuple[Spline, Penalties]]) -> tuple[Tensor, Penalties]:
    """Wood's (2006) product, with a penalty on the roughness along each variable."""
    axes = reduce(np.kron, [each.axes for _, each in margins])
    grids = np.meshgrid(*(each.diagonals[0] for _, each in margins), indexing="ij")
    basis = Tensor(tuple(each for each, _ in margins), np.eye(len(axes)))
    return basis, Penalties(axes, np.array([grid.ravel() for grid in grids]))
