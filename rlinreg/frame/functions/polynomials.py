"""`poly` and `polym`: raw and orthogonal polynomials, of one variable or several."""

import math
from functools import partial
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh_tridiagonal

from rlinreg import limits
from rlinreg.arrays import Floats
from rlinreg.frame.functions.registry import function
from rlinreg.frame.learning import Learner
from rlinreg.frame.values import (
    FALSE,
    ONE,
    Misuse,
    Value,
    check_matrix_size,
    flag,
    matrix,
    numbers,
    whole,
)


class Recurrence(NamedTuple):
    """The three-term recurrence of the polynomials that are orthonormal over some points.

    It is shorter than `degree + 1` when the points have too few distinct values.
    """

    degree: int
    weight: float
    centers: Floats
    norms: Floats

    @classmethod
    def of(cls, degree: int, value: Value) -> "Recurrence":
        points = value.data[~np.isnan(value.data)]
        if np.isinf(points).any():
            raise Misuse("the variable has infinite values. Remove those rows")
        return cls._over(points, np.ones(len(points)), degree)

    @classmethod
    def _over(cls, points: Floats, weights: Floats, degree: int) -> "Recurrence":
        """The Lanczos process, with full reorthogonalisation."""
        weight = float(weights.sum())
        if not weight:
            return cls(degree, 0.0, np.empty(0), np.empty(0))
        mean = float((points * weights).sum()) / weight
        centred = points - mean
        negligible = 1e-11 * np.abs(centred).max()
        basis = np.empty((degree + 1, len(points)))
        basis[0] = np.sqrt(weights / weight)
        centers, norms = [], []
        for done in range(1, degree + 2):
            column = centred * basis[done - 1]
            centers.append(mean + float(column @ basis[done - 1]))
            if done > degree:
                break
            for _ in range(2):
                column -= (basis[:done] @ column) @ basis[:done]
            norm = math.sqrt(column @ column)
            if not negligible < norm < math.inf:
                break
            norms.append(norm)
            basis[done] = column / norm
        return cls(degree, weight, np.array(centers), np.array(norms))

    def merge(self, other: "Recurrence") -> "Recurrence":
        if not (self.weight and other.weight):
            return self if self.weight else other
        points, weights = np.hstack([self._quadrature(), other._quadrature()])
        return self._over(points, weights, self.degree)

    def _quadrature(self) -> Floats:
        """Gauss's few weighted points, which have all the moments that the recurrence needs."""
        mean = self.centers[0]
        points, vectors = eigh_tridiagonal(self.centers - mean, self.norms)
        return np.array([points + mean, self.weight * vectors[0] ** 2])

    def evaluate(self, x: Floats) -> Floats:
        """The polynomials of degree 1 and up at x, a row for each."""
        if len(self.norms) < self.degree:
            raise Misuse("the degree must be less than the number of distinct values")
        rows = np.empty((self.degree + 1, len(x)))
        rows[0] = self.weight**-0.5
        for k in range(self.degree):
            following = (x - self.centers[k]) * rows[k]
            if k:
                following -= self.norms[k - 1] * rows[k - 1]
            np.divide(following, self.norms[k], out=rows[k + 1])
        return rows[1:]


@function("poly")
def poly(
    learn: Learner,
    x: Value,
    *others: Value,
    degree: Value | None = None,
    raw: Value = FALSE,
    simple: Value = FALSE,
) -> Value:
    if degree is None and len(others) == 1 and learn.first_choice(others[0].size == 1):
        degree, others = others[0], ()
    return polym(learn, x, *others, degree=degree or ONE, raw=raw)


@function("polym")
def polym(
    learn: Learner, x: Value, *others: Value, degree: Value = ONE, raw: Value = FALSE
) -> Value:
    highest = whole(degree, "the degree", 1, limits.DEGREE)
    if any(other.size != x.size for other in others):
        raise Misuse("the variables differ in length. Write the degree as degree = 2")
    variables = [row for each in (x, *others) for row in np.atleast_2d(numbers(each).T)]
    if not variables:
        raise Misuse("the matrix has no columns")
    check_matrix_size(x.size, math.comb(len(variables) + highest, highest) - 1)
    if flag(raw, "raw"):
        bases = [np.array([each**k for k in range(1, highest + 1)]) for each in variables]
    else:
        recurrences = learn.each(partial(Recurrence.of, highest), [Value(v) for v in variables])
        bases = list(map(Recurrence.evaluate, recurrences, variables))
    if len(bases) == 1:
        return matrix(bases[0].T, [str(k) for k in range(1, highest + 1)])
    _, *powers = _powers(len(bases), highest)
    columns = [
        math.prod(b[k - 1] for b, k in zip(bases, each, strict=True) if k) for each in powers
    ]
    return matrix(np.array(columns).T, [".".join(map(str, each)) for each in powers])


def _powers(count: int, most: int) -> list[list[int]]:
    """All powers of `count` variables that sum to `most` or less, the first changing fastest."""
    # A product of `most` factors, each of which is 1 (numbered 0) or a variable.
    picks = combinations_with_replacement(range(count + 1), most)
    powers = (np.bincount(each, minlength=count + 1)[1:].tolist() for each in picks)
    return sorted(powers, key=lambda each: each[::-1])
