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
_TOLERANCE = 1e-9
_MOST_FURTHER_STEPS = 2000
# Products go by blocks that stay in the processor's cache, and are too small to wait for threads.
_BLOCK_ROWS = 4096


class Step(NamedTuple):
    """`change` is that of the residuals, relative to their size, on which R's rule stops.

    If most rows are fitted exactly, the `scale` is just above rounding error.
    """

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

    def residuals(self, coefficients: Floats) -> Floats:
        return np.concatenate([self.y[at] - self.x[at] @ coefficients for at in _blocks(self.y)])

    def counted(self, values: Floats) -> Floats:
        return values if self.counts is None else values * self.counts

    def total(self, values: Floats) -> float:
        return float(self.counted(values).sum())

    def scale(self, residuals: Floats, previous: float | None) -> float:
        """The median absolute residual, rescaled, or the next step of proposal 2."""
        if self.k2 is None or previous is None:
            return _median(np.abs(residuals), self.counts) / _NORMAL_MAD
        clipped = np.minimum(np.abs(residuals / previous), self.k2)
        return previous * math.sqrt(self.total(clipped**2) / self._if_normal(self.k2))

    def _if_normal(self, k2: float) -> float:
        """What proposal 2 expects of the sum of the squared clipped residuals."""
        return (self.cases - self.x.shape[1]) * (chdtr(3, k2**2) + k2**2 * chdtrc(1, k2**2))

    def first_scale(self, residuals: Floats, rounding: float) -> float:
        scale = self.scale(residuals, None)
        if self.k2 is None:
            return scale
        if scale > rounding:
            return self.scale(residuals, scale)
        # The median is 0 once half the rows are exact, but proposal 2 may take more than that.
        misses = np.abs(residuals) > rounding
        is_positive = self.total(misses.astype(float)) * self.k2**2 > self._if_normal(self.k2) > 0
        return _median(np.abs(residuals[misses]), None) if is_positive else scale

    def stddev(self, step: Step) -> float:
        """The scale of the standard errors, with the correction of Huber (1981, section 7.6)."""
        cases, rank = self.cases, self.x.shape[1]
        if step.is_exact:
            return 0.0 if cases > rank else math.nan
        u = self.residuals(step.coefficients) / step.scale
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
            return path, [step, *islice(steps, _MOST_FURTHER_STEPS)][-1]
    return path, step


def _steps(problem: Problem, coefficients: Floats, upper: Floats, acc: float) -> Iterator[Step]:
    """Each is solved from cross-products of an orthonormal basis, which lose no digits."""
    x, y = problem.x, problem.y
    root, basis, sizes = _orthonormal(problem, upper)
    usual_size = _median(np.abs(y[y != 0]), None) if y.any() else 1.0

    def rounding_error() -> float:
        return float(4 * EPSILON * (usual_size + sizes @ np.abs(coefficients)))

    residuals = problem.residuals(coefficients)
    scale = problem.first_scale(residuals, 4 * rounding_error())
    change, factored, least, is_first_basis = math.inf, np.zeros(1), 0.0, True
    while scale > 4 * (rounding := rounding_error()):
        weights = problem.counted(robustness := problem.psi(residuals / scale))
        # Past R's last step only the solution matters, and an older factor leads to the same one
        # while the weights have moved by little of its least eigenvalue.
        if change > acc or np.abs(robustness - factored).max() > 0.05 * least:
            factor, failed = lapack.dpotrf(products := _cross_products(basis, weights))
            if failed or factor.diagonal().min(initial=1) < 1e-4:
                # These weights are so far from those of the basis that it must be made anew.
                root, basis, sizes = _orthonormal(problem, reweighted(x, weights).upper)
                factor, is_first_basis = np.eye(len(root)), False
            least = np.linalg.eigvalsh(products).min(initial=1) if is_first_basis else -1
            factored = robustness
        pulls = np.sum([(weights[at] * residuals[at]) @ basis[at] for at in _blocks(y)], axis=0)
        effects = solve_upper(factor, pulls, transposed=True)
        coefficients = coefficients + root @ solve_upper(factor, effects)
        before, residuals = residuals, problem.residuals(coefficients)
        moved, next_scale = _norm(before - residuals), problem.scale(residuals, scale)
        # A scale that is still falling may be on its way to 0, however small its steps.
        is_still = (
            max(moved / math.sqrt(len(y)), next_scale - scale) <= _TOLERANCE * scale + rounding
        )
        is_solution = bool(is_still and next_scale >= (1 - _TOLERANCE) * scale)
        change = float(moved / _norm(before))
        if is_solution:
            _check_digits(y, usual_size, rounding)
        yield Step(coefficients, scale, change, is_solution)
        if is_solution:
            return
        scale = next_scale
    _check_digits(y, usual_size, rounding)
    yield Step(coefficients, float(100 * rounding), 0.0, is_solution=True, is_exact=True)


def _blocks(rows: Floats) -> list[slice]:
    return [slice(at, at + _BLOCK_ROWS) for at in range(0, len(rows), _BLOCK_ROWS)]


def _norm(values: Floats) -> np.float64:
    return np.sqrt(np.einsum("i,i", values, values))


def _cross_products(basis: Floats, weights: Floats) -> Floats:
    roots, total = np.sqrt(weights), np.zeros((basis.shape[1],) * 2)
    for at in _blocks(basis):
        block = basis[at].T * roots[at]
        total += block @ block.T
    return total


def _check_digits(y: Floats, usual_size: float, rounding: float) -> None:
    """A vast coefficient rounds every residual, which would pass for an exact fit."""
    if rounding > 1e3 * EPSILON * usual_size:
        gaps = np.abs(y - np.median(y))
        if gaps.any() and rounding > 1e-5 * _median(gaps[gaps > 0], None):
            raise DataError(
                "An outlier is so vast that rounding hides the residuals of the other rows. Drop "
                "its row or, if it is a code for a missing value, make it NaN."
            )


def _orthonormal(problem: Problem, upper: Floats) -> tuple[Floats, Floats, Floats]:
    """The inverse of x's triangular factor, x times that, and the usual size of each column."""
    root = invert_upper(upper)
    return root, (root.T @ problem.x.T).T, column_norms(upper) / math.sqrt(problem.cases)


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
