"""M-estimation by iteratively reweighted least squares, on arrays."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import chdtr, chdtrc

from rlinreg.arrays import EPSILON, Floats
from rlinreg.errors import DataError
from rlinreg.linalg.dense import column_norms, invert_upper, solve_upper
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import Stored, TallMatrix

# The median size of a standard normal error, as R rounds it.
_NORMAL_MAD = 0.6745
# At the solution, a step moves the fitted values by less than this share of the scale.
_TOLERANCE = 1e-8
_MOST_FURTHER_STEPS = 2000
_MOST_SECANT_STEPS = 12
_BLOCK_ROWS = 2048


class Step(NamedTuple):
    """`change` is that of the residuals, relative to their size, on which R's rule stops."""

    coefficients: Floats
    scale: float
    change: float
    is_solution: bool
    is_exact: bool = False


@dataclass(frozen=True)
class Problem:
    """Rows whose errors have one variance. `counts` are case weights, if there are any.

    `k2` is the constant of Huber's proposal 2 for the scale, or None for the median.
    """

    x: Floats
    y: Floats
    counts: Floats | None
    psi: Callable[..., Floats]
    k2: float | None

    @property
    def cases(self) -> float:
        return len(self.y) if self.counts is None else float(self.counts.sum())

    def total(self, values: Floats) -> float:
        return float(values.sum() if self.counts is None else self.counts @ values)

    def scale(self, residuals: Floats, previous: float | None) -> float:
        """The median absolute residual, rescaled, or the next step of proposal 2."""
        if self.k2 is None or previous is None:
            return _median(np.abs(residuals), self.counts) / _NORMAL_MAD
        square = self.k2**2
        if_normal = chdtr(3, square) + square * chdtrc(1, square)
        clipped = np.minimum(np.abs(residuals / previous), self.k2)
        return previous * math.sqrt(
            self.total(clipped**2) / ((self.cases - self.x.shape[1]) * if_normal)
        )

    def stddev(self, step: Step) -> float:
        """The scale of the standard errors, with the correction of Huber (1981, section 7.6)."""
        cases, rank = self.cases, self.x.shape[1]
        if step.is_exact:
            return 0.0 if cases > rank else math.nan
        u = (self.y - self.x @ step.coefficients) / step.scale
        slopes = self.psi(u, deriv=1)
        mean = self.total(slopes) / cases
        if mean <= 0 or cases <= 1:
            return math.nan
        correction = 1 + rank / cases * self.total((slopes / mean - 1) ** 2) / (cases - 1)
        spread = math.sqrt(self.total((u * self.psi(u)) ** 2) / (cases - rank))
        return step.scale * spread * correction / mean


def solve(
    problem: Problem, start: Floats, upper: Floats, maxit: int, acc: float
) -> tuple[list[Step], Step]:
    """The steps up to where R stops and, if it does within `maxit`, the solution beyond them."""
    steps, path = _steps(problem, start, upper, acc), []
    for step in islice(steps, maxit):
        path.append(step)
        if step.is_solution or step.change <= acc:
            further = _MOST_FURTHER_STEPS
            while not step.is_solution and further:
                step, further = next(steps), further - 1
            break
    return path, step


def _steps(problem: Problem, coefficients: Floats, upper: Floats, acc: float) -> Iterator[Step]:
    """Each is solved from cross-products of an orthonormal basis, which lose no digits."""
    x, y = problem.x, problem.y
    root, basis, sizes = _orthonormal(problem, upper)
    usual_size = _median(np.abs(y[y != 0]), None) if y.any() else 1.0
    residuals = y - x @ coefficients
    scale = problem.scale(residuals, None)
    scale = problem.scale(residuals, scale) if scale and problem.k2 else scale
    last: tuple[Floats, Floats] | None = None
    near_steps = 0
    while scale > 4 * (rounding := 4 * EPSILON * (usual_size + sizes @ np.abs(coefficients))):
        weights = problem.psi(residuals / scale)
        if problem.counts is not None:
            weights *= problem.counts
        # Near the solution the weights hardly change, so for some steps one factor will do.
        if not 0 < near_steps <= _MOST_SECANT_STEPS:
            factor, failed = lapack.dpotrf(_cross_products(basis, weights))
            if failed or factor.diagonal().min(initial=1) < 1e-4:
                # These weights are so far from those of the basis that it must be made anew.
                root, basis, sizes = _orthonormal(problem, reweighted(x, weights).upper)
                factor = np.eye(len(root))
            last = None
        weights *= residuals
        move = solve_upper(factor, solve_upper(factor, weights @ basis, transposed=True))
        last = move, move if last is None else _by_secant(move, *last)
        coefficients = coefficients + root @ last[1]
        before, residuals = residuals, y - x @ coefficients
        size = math.sqrt(before @ before)
        before -= residuals
        moved, next_scale = math.sqrt(before @ before), problem.scale(residuals, scale)
        change, moved, margin = moved / size, moved / math.sqrt(len(y)), _TOLERANCE * scale
        # A scale that is still falling may be on its way to 0, however small its steps.
        is_still = moved <= margin + rounding and -margin <= next_scale - scale <= margin + rounding
        yield Step(coefficients, scale, change, bool(is_still))
        # Where the rows of some coefficient have little weight, they may yet lose it all.
        is_near = change <= acc and moved < 1e-3 * scale and factor.diagonal().min(initial=1) > 0.5
        near_steps += bool(near_steps or is_near)
        scale = next_scale
    yield Step(coefficients, float(100 * rounding), 0.0, is_solution=True, is_exact=True)


def _by_secant(move: Floats, last_move: Floats, last_taken: Floats) -> Floats:
    """Anderson's acceleration: from how the move has shrunk, go to where it would be 0."""
    change = move - last_move
    share = float(move @ change / (change @ change or math.inf))
    return move - min(max(share, -10), 0.5) * (last_taken + change)


def _orthonormal(problem: Problem, upper: Floats) -> tuple[Floats, Floats, Floats]:
    """The inverse of x's triangular factor, x times that, and the usual size of each column."""
    root = invert_upper(upper)
    return root, (root.T @ problem.x.T).T, column_norms(upper) / math.sqrt(problem.cases)


def _cross_products(basis: Floats, weights: Floats) -> Floats:
    """By blocks that stay in the processor's cache."""
    total = np.zeros((basis.shape[1], basis.shape[1]))
    for start in range(0, len(basis), _BLOCK_ROWS):
        block = basis[start : start + _BLOCK_ROWS]
        total += (block.T * weights[start : start + _BLOCK_ROWS]) @ block
    return total


def reweighted(x: Floats, weights: Floats) -> LeastSquares:
    """The factor of x under these weights, which must leave every column a part of its own."""
    tall = TallMatrix([Stored(x), Stored(np.zeros(len(x)))], range(len(x)), weights)
    solved = least_squares(triangulate(tall), 1e-12)
    if not solved.is_full_rank:
        raise DataError(
            "psi gives no weight to any of the rows that determine some coefficient, such as "
            'those of a small level. Use psi="psi.huber", or merge that level with another.'
        )
    return solved


def _median(sizes: Floats, counts: Floats | None) -> float:
    """Of the sizes, each repeated by its count. They may be reordered."""
    if counts is None:
        sizes.partition(half := len(sizes) // 2)
        return float(sizes[half] if len(sizes) % 2 else (sizes[half] + sizes[:half].max()) / 2)
    order = sizes.argsort()
    shares = counts[order].cumsum() / counts.sum()
    # Where exactly half lies on each side, but for rounding, two sizes are in the middle.
    return float(sizes[order[shares.searchsorted([0.5 - 1e-12, 0.5 + 1e-12])]].mean())


def least_trimmed_squares(problem: Problem, upper: Floats, seed: int) -> Floats:
    """Of 200 exact fits to a few rows each, that whose smaller half of residuals is the least."""
    (root, basis, _), y = _orthonormal(problem, upper), problem.y
    random, (height, width) = np.random.default_rng(seed), basis.shape
    samples = (random.choice(height, width, replace=False) for _ in range(200))
    half = (height + width + 1) // 2

    def trimmed(fit: Floats) -> float:
        return np.partition((y - basis @ fit) ** 2, half - 1)[:half].sum()

    return root @ min((np.linalg.lstsq(basis[rows], y[rows])[0] for rows in samples), key=trimmed)
