"""The likelihood at one covariance of the random effects, with its exact gradient.

The model is that of Bates, Mächler, Bolker and Walker (2015). The response's covariance is the
errors' variance times V = I + ZΛΛ'Z', and P is the inverse of V after X is projected out. The first
factor is eliminated level by level, and the rest by one dense Cholesky factor. No step reads a row.

That factor is SciPy's work, so products with its matrix use `einsum`, which wakes no rival threads.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from rlinreg.arrays import Floats
from rlinreg.linalg.dense import solve_upper
from rlinreg.models.mixed.solver.covariances import Pattern
from rlinreg.models.mixed.solver.sums import Split, by_level, dense, inverse_roots, times

_CELLS_AT_ONCE = 4_000_000


class Likelihood:
    """At these `roots`, which are each factor's Λ. With `reml` it is the restricted likelihood."""

    def __init__(self, split: Split, roots: Sequence[Floats], rows: int, reml: bool) -> None:
        self.split, self.roots, self.rows, self.reml = split, roots, rows, reml
        fixed = split.fixed
        self.df = rows - (fixed.stop - fixed.start) * reml
        # How many columns of A are integrated out, rather than maximised over.
        self.integrated = fixed.stop if reml else fixed.start
        spread = roots[0].T @ split.own
        variances = np.einsum("acl,bcl->abl", spread, spread)
        variances += np.eye(len(spread))[:, :, None]
        self.shrinkage = inverse_roots(variances)
        self.between = by_level(self.shrinkage, split.between)
        # A's cross-products under the covariance that the first factor alone would give.
        self.products = split.within + dense(self.between @ self.between.T)
        penalised = self._scaled(self._scaled(self.products).T)
        penalised.flat[: fixed.start * (len(penalised) + 1) : len(penalised) + 1] += 1
        self.upper, failed = lapack.dpotrf(penalised.T, overwrite_a=True)
        self.rss = float(self.upper[-1, -1]) ** 2
        self.log_determinant = self.deviance = math.inf
        self.is_exact_fit = bool(failed) or not self.rss > 1e-12 * rows
        if not failed and self.shrinkage.diagonal().all():
            pivots = np.log(self.upper.diagonal()[: self.integrated]).sum()
            self.log_determinant = 2 * float(pivots - np.log(self.shrinkage.diagonal()).sum())
            fit = self.df * (1 + math.log(2 * math.pi * self.rss / self.df))
            self.deviance = self.log_determinant + fit

    def at(self, roots: Sequence[Floats]) -> "Likelihood":
        return Likelihood(self.split, roots, self.rows, self.reml)

    def _further(self) -> Iterator[tuple[slice, Floats]]:
        return zip(self.split.spans, self.roots[1:], strict=True)

    def _scaled(self, matrix: Floats, transposed: bool = True) -> Floats:
        """Λ', or Λ, times something with a row for each column of A."""
        scaled = matrix.copy()
        for span, root in self._further():
            rows = scaled[span].reshape(len(root), -1)
            if len(root) == 1:
                rows *= root
            else:
                rows[:] = (root.T if transposed else root) @ rows
        return scaled

    @cached_property
    def own(self) -> Floats:
        return times(self.shrinkage, self.split.own)

    @property
    def fixed_factor(self) -> Floats:
        """The triangular factor of [X y] under V."""
        return self.upper[self.split.fixed.start :, self.split.fixed.start :]

    def _combination(self, moved: Floats | None = None) -> Floats:
        """The multipliers of A that leave y less its fitted parts.

        If the fixed effects are not at their optimum, `moved` is their factor times the change.
        """
        target = np.zeros(len(self.upper))
        target[-1] = self.upper[-1, -1]
        if moved is not None:
            target[self.split.fixed] = -moved
        return self._scaled(solve_upper(self.upper, target), transposed=False)

    def _scores(self, combination: Floats) -> list[Floats]:
        """Z'Py for each factor, as effects by levels."""
        left = (combination @ self.between).reshape(len(self.own), -1)
        rest = np.einsum("ij,j", self.products, combination)
        further = [rest[span].reshape(len(root), -1) for span, root in self._further()]
        return [np.einsum("bal,bl->al", self.own, left), *further]

    @cached_property
    def scores(self) -> list[Floats]:
        return self._scores(self._combination())

    @property
    def modes(self) -> list[Floats]:
        """Each factor's conditional modes, as effects by levels."""
        return [root @ root.T @ each for root, each in zip(self.roots, self.scores, strict=True)]

    def _inverse(self, size: int) -> tuple[Floats, Floats]:
        """Λ times the inverse of the first `size` penalised columns, and that times Λ'."""
        inverse = np.zeros(self.upper.shape)
        if size:
            half = lapack.dpotri(self.upper[:size, :size])[0]
            np.add(half, half.T, out=inverse[:size, :size])
            inverse.flat[:: len(inverse) + 1] /= 2
        once = self._scaled(inverse, transposed=False)
        return once, self._scaled(once.T, transposed=False)

    @cached_property
    def _determinant_slopes(self) -> list[Floats]:
        """Half the derivative of `log_determinant` in each root."""
        once, twice = self._inverse(self.integrated)
        width, _, count = self.own.shape
        with_rest = by_level(self.own.transpose(1, 0, 2), self.between)
        if isinstance(with_rest, np.ndarray):
            pair = (each.reshape(-1, width, count) for each in (with_rest, twice @ with_rest))
            explained = np.einsum("mal,mbl->ab", *pair)
        else:
            parts = [with_rest[:, a * count : (a + 1) * count] for a in range(width)]
            explained = [[np.einsum("ij,ij", dense(a @ b.T), twice) for b in parts] for a in parts]
        slopes = [(np.einsum("cal,cbl->ab", self.own, self.own) - explained) @ self.roots[0]]
        for span, root in self._further():
            shape = len(root), -1, len(once)
            pair = (each[span].reshape(shape) for each in (self.products, once.T))
            slopes.append(np.einsum("alm,blm->ab", *pair))
        return slopes

    def slopes(self, variance: float | None = None, moved: Floats | None = None) -> list[Floats]:
        """The deviance's derivative in each root, by default with all else at its best."""
        variance = variance or self.rss / self.df
        scores = self.scores if moved is None else self._scores(self._combination(moved))
        return [
            2 * (slope - each @ each.T @ root / variance)
            for slope, each, root in zip(self._determinant_slopes, scores, self.roots, strict=True)
        ]

    def curvature(self, pattern: Pattern, slopes: Sequence[Floats]) -> Floats:
        """Nearly the Hessian, from the average information of Gilmour and others (1995)."""
        # For each parameter, the effects that Z turns into V's derivative times Py.
        changes, bend = [], np.zeros((pattern.size, pattern.size))
        for each, root, scores, slope in zip(
            pattern.derivatives, self.roots, self.scores, slopes, strict=True
        ):
            changes.append((each @ root + root @ each) @ scores)
            # The covariance is the square of its root, which adds a term.
            in_covariance = lapack.dgesv(root, slope.T)[2]
            bend += (in_covariance @ each).reshape(len(each), -1) @ each.reshape(len(each), -1).T
        first = by_level(self.own, changes[0].reshape(pattern.size, -1))
        with_rest, inner = self.between @ first.T, first @ first.T
        if changes[1:]:
            further = np.hstack([each.reshape(pattern.size, -1) for each in changes[1:]])
            inner += (further @ with_rest[: further.shape[1]]).T
            with_rest += np.einsum("ij,kj->ik", self.products[:, : further.shape[1]], further)
            inner += further @ with_rest[: further.shape[1]]
        # One column at a time, since several would wake SciPy's threads to compete with NumPy's.
        columns = self._scaled(with_rest).T
        explained = np.array([blas.dtrsv(self.upper, each, trans=1) for each in columns])
        return (inner - explained @ explained.T) * (self.df / self.rss) + (bend + bend.T) / 2

    def conditional_variances(self) -> list[Floats]:
        """For each factor, the stack of its effects' covariances over σ², given X's effects."""
        inverse, root = self._inverse(self.split.fixed.start)[1], self.roots[0]
        width, _, count = self.own.shape
        weighted = times(self.shrinkage, root.T @ self.split.own)
        pull = np.einsum("ac,bcl->abl", root, weighted)
        first = (root @ root.T)[:, :, None] - times(pull, pull.transpose(1, 0, 2))
        if self.split.spans:
            through, step = by_level(pull, self.between), max(1, _CELLS_AT_ONCE // len(inverse))
            for levels in np.array_split(np.arange(count), math.ceil(count * width / step)):
                part = through[:, (np.arange(width)[:, None] * count + levels).ravel()]
                shape = len(inverse), width, len(levels)
                pair = dense(part).reshape(shape), (part.T @ inverse).T.reshape(shape)
                first[:, :, levels] += np.einsum("mal,mbl->abl", *pair)
        blocks = (
            inverse[s, s].reshape(2 * (len(r), (s.stop - s.start) // len(r)))
            for s, r in self._further()
        )
        return [first, *(np.einsum("albl->abl", block) for block in blocks)]
