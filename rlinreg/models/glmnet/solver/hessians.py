"""The curvature of a penalised problem, and solving with it on a changing set of its columns."""

import numpy as np
from scipy.linalg import lapack

from rlinreg.arrays import Floats, Integers
from rlinreg.linalg.dense import cholesky, invert_upper

# Some of the coefficients, or `ALL` of them.
Among = Integers | slice
ALL = slice(None)
# A column counts as a combination of others if they leave less than this share of its square.
_DEPENDENT = 1e-13
# A larger factor is left to NumPy, for the reason that `linalg.dense` gives.
_SMALL = 64


class Dependent(Exception):
    """The column at `place` in a set is a combination of those before it."""

    def __init__(self, place: int) -> None:
        self.place = place


class Hessian:
    """H, which remembers the inverse of the Cholesky factor with which it last solved.

    An active set changes mostly at its end, and the factor of the columns before that stands.
    A path on 1,500 x 800 takes three times as long if it is formed afresh.
    """

    def __init__(self) -> None:
        self._columns: Integers = np.empty(0, np.intp)
        self._ridge: Floats | None = None
        self._inverse: Floats = np.empty((0, 0))

    def block(self, rows: Integers, first: int) -> Floats:
        """H[rows, rows[first:]], as a new array."""
        raise NotImplementedError

    def times(self, vector: Floats, among: Among) -> Floats:
        """H[among, among] times a vector of that length."""
        raise NotImplementedError

    def solve(self, columns: Integers, ridge: Floats | None, vector: Floats) -> Floats:
        """Solve with H + diag(ridge) on these columns, or raise `Dependent`."""
        if columns is not self._columns or ridge is not self._ridge:
            self._factorise(columns, ridge)
        return self._inverse @ (vector @ self._inverse)

    def _factorise(self, columns: Integers, ridge: Floats | None) -> None:
        kept = _shared_start(columns, self._columns) if ridge is self._ridge else 0
        inverse = old = self._inverse[:kept, :kept]
        if kept < len(columns):
            block = self.block(columns, kept)
            corner = block[kept:]
            if ridge is not None:
                corner[np.diag_indices(len(corner))] += ridge[columns[kept:]]
            above = old.T @ block[:kept]
            new = invert_upper(_checked_factor(corner - above.T @ above, corner.diagonal(), kept))
            inverse = np.zeros((len(columns), len(columns)))
            inverse[:kept, :kept], inverse[kept:, kept:] = old, new
            inverse[:kept, kept:] = old @ (above @ -new)
        self._columns, self._ridge, self._inverse = columns, ridge, inverse


def _shared_start(one: Integers, other: Integers) -> int:
    length = min(len(one), len(other))
    differing = (one[:length] != other[:length]).nonzero()[0]
    return int(differing[0]) if len(differing) else length


def _checked_factor(matrix: Floats, squares: Floats, first: int) -> Floats:
    """Cholesky's factor. The columns had these `squares`, and begin at `first` in their set."""
    try:
        factor, failed = (cholesky(matrix), 0) if len(matrix) > _SMALL else lapack.dpotrf(matrix)
    except np.linalg.LinAlgError:
        factor, failed = lapack.dpotrf(matrix)  # Only LAPACK's own routine says where it failed.
    weak = np.square(factor.diagonal()) <= _DEPENDENT * squares
    if failed:
        weak[failed - 1] = True
    if weak.any():
        raise Dependent(first + int(weak.argmax()))
    return factor


class Gram(Hessian):
    """H held whole."""

    def __init__(self, matrix: Floats) -> None:
        super().__init__()
        self.matrix = matrix

    def block(self, rows: Integers, first: int) -> Floats:
        return self.matrix.take(rows[first:], 0).take(rows, 1).T

    def times(self, vector: Floats, among: Among) -> Floats:
        return self.matrix[among][:, among] @ vector


def updated(hessians: Floats, steps: Floats, changes: Floats) -> Floats:
    """A Hessian, or each of a stack, made by BFGS to turn its step into that change of gradient."""
    pairs = np.stack([(hessians @ steps[..., None])[..., 0], changes], axis=-2)
    bends = pairs @ steps[..., None]
    expected, seen = bends[..., :1, :], bends[..., 1:, :]
    # A change that is far from the one expected may be only rounding.
    is_credible = (expected < 4 * seen) & (seen < 4 * expected)
    return hessians + (pairs.mT * (-1, 1)) @ (pairs / np.where(is_credible, bends, np.inf))


class Products(Hessian):
    """H = ZᵀWZ, of which only the parts that are needed are formed. `transposed` is Zᵀ."""

    def __init__(self, transposed: Floats, weights: Floats | None = None) -> None:
        super().__init__()
        self.transposed, self.weights = transposed, weights

    def block(self, rows: Integers, first: int) -> Floats:
        part = self.transposed.take(rows, 0)
        if self.weights is not None:
            part *= np.sqrt(self.weights)
        return part @ part[first:].T

    def times(self, vector: Floats, among: Among) -> Floats:
        part = self.transposed[among]
        image = vector @ part
        return part @ (image if self.weights is None else image * self.weights)

    def solve(self, columns: Integers, ridge: Floats | None, vector: Floats) -> Floats:
        if ridge is None or len(columns) <= 2 * self.transposed.shape[1]:
            return super().solve(columns, ridge, vector)
        part = self.transposed[columns]
        weighted = part if self.weights is None else part * np.sqrt(self.weights)
        return _solve_by_rows(weighted, ridge[columns], vector)


def _solve_by_rows(part: Floats, ridge: Floats, vector: Floats) -> Floats:
    """Solve with part partᵀ + diag(ridge) by Woodbury's identity, the unpenalised columns last.

    A path on 100 x 2,000 with alpha = 0.02 takes four times as long without it.
    """
    free = ridge == 0
    slack = np.divide(1, ridge, out=np.zeros(len(ridge)), where=~free)
    scaled = part * np.sqrt(slack)[:, None]
    inner = scaled.T @ scaled + np.eye(part.shape[1])

    def solution(right: Floats) -> Floats:
        solved = np.linalg.solve(inner, np.vstack([(slack * right) @ part, part[free]]).T)
        through = part[free] @ solved
        own = np.linalg.lstsq(through[:, 1:], right[free] - through[:, 0], rcond=None)[0]
        step = slack * (right - part @ (solved[:, 0] + solved[:, 1:] @ own))
        step[free] = own
        return step

    # The identity loses digits to a light ridge, and one refinement gets them back.
    step = solution(vector)
    return step + solution(vector - part @ (step @ part) - ridge * step)
