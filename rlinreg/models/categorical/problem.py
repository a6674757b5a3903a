"""What is to be maximised: a likelihood on a model's rows, in memory or on Dask."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from rlinreg.arrays import Floats, Integers
from rlinreg.design.pieces import regressors
from rlinreg.design.specification import Design
from rlinreg.errors import LimitError
from rlinreg.fitting.preparation import Prepared
from rlinreg.fitting.reduced import Reduced, reduce_rows
from rlinreg.frame.model_frame import OUTCOMES, ModelFrame
from rlinreg.frame.outcomes import is_counts, trials_of
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.linalg.tall import RowIndex, TallMatrix
from rlinreg.models.categorical.solver import (
    ORDINAL,
    Block,
    Derivatives,
    Maximum,
    Multinomial,
    Ordinal,
    newton,
)
from rlinreg.rows.base import OfFrame, Total

Likelihood = Multinomial | Ordinal
_MOST_COEFFICIENTS = 5000
# A block's products of classes and columns must stay in the processor's cache.
_BLOCK_ROWS = 2048
# Past so many parameters, and rows times their square, the information is most of a fit's cost.
_WIDE, _MUCH_WORK = 150, 1e8


def likelihood_of(model: Prepared) -> Likelihood:
    return ORDINAL.get(model.call.options.get("method", "")) or Multinomial()


def shares_of(classes: Integers, frame: ModelFrame, rows: RowIndex = slice(None)) -> Floats:
    """The share of each row that is in each of these classes, with a row for each class."""
    assert frame.response is not None
    if not is_counts(outcomes := frame.extras[OUTCOMES]):
        return 1.0 * (classes[:, None] == frame.response[rows])
    counts = outcomes.data[rows].T
    return counts[classes] / np.where((totals := counts.sum(axis=0)) > 0, totals, 1)


class Observations(NamedTuple):
    """The rows of positive weight, and the `classes` that they have, by place among the levels."""

    frame: ModelFrame
    x: TallMatrix
    classes: Integers

    @classmethod
    def of(cls, design: Design, classes: Integers, frame: ModelFrame) -> "Observations":
        x, weights = regressors(design, frame), frame.weights
        if weights is not None and not weights.all():
            x = x.take(np.flatnonzero(weights))
        return cls(frame, x, classes)

    def block(self, basis: Floats, part: Any) -> Block:
        x, offset = self.x.take(part), self.frame.offset
        rows = x.source()
        return Block(basis.T @ x.read().T, self.counts(rows), 0 if offset is None else offset[rows])

    def counts(self, rows: RowIndex) -> Floats:
        shares, weights = shares_of(self.classes, self.frame, rows), self.frame.weights
        return shares if weights is None else shares * weights[rows]


@dataclass(frozen=True)
class Problem:
    """The fit is to an orthonormal basis of the `columns`, so that their units cost no digits.

    `totals` has the weight in each level of the response, and `lightest` is the least in any row.
    `offsets` are the least, the mean and the greatest.
    A function of the rows may go to a worker, so it must not refer to the problem itself.
    """

    model: Prepared
    reduced: Reduced
    totals: Floats
    lightest: float
    offsets: Floats
    columns: Sequence[int]

    @classmethod
    def of(cls, model: Prepared) -> "Problem":
        reduced = reduce_rows(model)
        totals, lightest, lows, sums, highs = zip(*model.rows.reduce(_sums).value, strict=True)
        levels = max(map(len, totals))
        total = np.sum([np.pad(each, (0, levels - len(each))) for each in totals], axis=0)
        offsets = np.array([min(lows), sum(sums) / reduced.triangle.weight, max(highs)])
        return cls(model, reduced, total, min(lightest), offsets, range(model.design.width))

    def select(self, columns: Sequence[int]) -> "Problem":
        return replace(self, columns=sorted(columns))

    @property
    def classes(self) -> Integers:
        return np.flatnonzero(self.totals)

    @cached_property
    def solution(self) -> LeastSquares:
        """It knows which columns are aliased."""
        tolerances = self.model.tolerances[list(self.columns)]
        return least_squares(self.reduced.triangle.select(self.columns), tolerances)

    @cached_property
    def basis(self) -> Floats:
        """The design times this has a mean square of 1. Thresholds stand in for the intercept."""
        root = self.solution.covariance_root * np.sqrt(self.totals.sum())
        basis = np.zeros((self.model.design.width, len(root)))
        basis[np.array(self.columns, dtype=int)[self.solution.kept]] = root
        return basis[:, int(likelihood_of(self.model).has_thresholds) :]

    @cached_property
    def to_estimates(self) -> Floats:
        """Times the parameters of the basis, this gives the coefficients that are not aliased."""
        others, basis = len(self.classes) - 1, self.basis[self.basis.any(axis=1)]
        is_ordinal = likelihood_of(self.model).has_thresholds
        if (
            size := basis.shape[1] + others if is_ordinal else len(basis) * others
        ) > _MOST_COEFFICIENTS:
            raise LimitError(
                f"With {others + 1:,} classes the model has {size:,} coefficients, past the limit "
                f"of {_MOST_COEFFICIENTS:,}. Merge classes, or use fewer terms."
            )
        if not is_ordinal:
            return block_diag(*[basis] * others)
        slopes = self.basis[1:]
        change = block_diag(slopes[slopes.any(axis=1)], np.eye(others))
        change[-others:, :-others] = -self.basis[0]
        return change

    @cached_property
    def read(self) -> OfFrame[Observations]:
        return self.model.rows.memoized(partial(Observations.of, self.model.design, self.classes))

    def maximum(self) -> Maximum:
        likelihood = likelihood_of(self.model)
        found = self.climb(likelihood, self._start(likelihood))
        if likelihood is not ORDINAL["cauchit"]:
            return found
        # Only this likelihood can have several maxima, as steep fits give up on some rows.
        logistic = self.climb(ORDINAL["logistic"], self._start(ORDINAL["logistic"])).at
        others = (self.climb(likelihood, steepness * logistic) for steepness in (1, 10))
        return min(found, *others, key=lambda each: each.deviance - 1e-7 * each.converged)

    def _start(self, likelihood: Likelihood) -> Floats:
        # With an intercept, the first column of the basis is 1 or -1, and the rest are centred.
        means = np.zeros(self.basis.shape[1])
        means[:1] = self.model.design.intercept * np.sign(self.basis[:1, :1].sum())
        shares = self.totals[self.classes] / self.totals.sum()
        start, rows = likelihood.start(shares, means, self.offsets), self.model.rows
        is_costly = len(start) > _WIDE and self.reduced.tally.kept * len(start) ** 2 > _MUCH_WORK
        if likelihood.has_thresholds or not (is_costly and rows.are_in_memory):
            return start
        return self._nearer(start, shares[1:], self.read(rows.whole("multinom()"))).ravel()

    def _nearer(self, start: Floats, shares: Floats, rows: Observations) -> Floats:
        """Steps that need only the score, so that Newton's method needs the information just once.

        In their coordinates, one case's information at the start is the identity.
        """
        from scipy.optimize import minimize

        root = np.linalg.inv(np.linalg.cholesky(np.diag(shares) - np.outer(shares, shares)))
        origin, weight = start.reshape(len(shares), -1), self.totals.sum()

        def at(move: Floats) -> Floats:
            return origin + root.T @ move.reshape(origin.shape)

        def objective(move: Floats) -> tuple[float, Floats]:
            deviance, score = _deviance_and_score(rows, at(move) @ self.basis.T)
            return deviance / weight / 2, -(root @ score @ self.basis).ravel() / weight

        least = math.sqrt(self.tolerance / weight / len(start))
        options: Any = {"ftol": 0, "gtol": least, "maxfun": 100, "maxls": 5, "maxcor": 30}
        return at(minimize(objective, 0 * start, jac=True, method="L-BFGS-B", options=options).x)

    @property
    def tolerance(self) -> float:
        """A fall in the deviance that is too small to matter."""
        return max(1e-10 * self.lightest, 1e-22 * self.totals.sum())

    def climb(self, likelihood: Likelihood, start: Floats, free: Floats | None = None) -> Maximum:
        free = np.eye(len(self.to_estimates)) if free is None else free
        of_frame = partial(_derivatives, likelihood, self.read, self.basis)

        def evaluate(at: Floats) -> Derivatives:
            return self.model.rows.reduce(partial(of_frame, at))

        maxit = self.model.call.options["maxit"]
        return newton(evaluate, start, free, self.totals.sum(), self.tolerance, maxit)


def _sums(frame: ModelFrame) -> Total:
    assert frame.response is not None
    weights = np.ones(frame.size) if frame.weights is None else frame.weights
    if (trials := trials_of(frame)) is None:
        totals = np.bincount(frame.response.astype(np.intp), weights)
    else:
        totals = weights / np.where(trials > 0, trials, 1) @ frame.extras[OUTCOMES].data
    least = partial(np.min, initial=np.inf, where=weights > 0)
    offset = frame.offset
    offsets = (0, 0, 0) if offset is None else (least(offset), weights @ offset, -least(-offset))
    return Total([(totals, least(weights), *offsets)])


@np.errstate(all="ignore")
def _derivatives(
    likelihood: Likelihood,
    read: OfFrame[Observations],
    basis: Floats,
    at: Floats,
    frame: ModelFrame,
) -> Derivatives:
    rows = read(frame)
    blocks = (rows.block(basis, part) for part in rows.x.parts(_BLOCK_ROWS) or [slice(0)])
    return reduce(Derivatives.merge, (likelihood.derivatives(at, block) for block in blocks))


def _deviance_and_score(rows: Observations, coefficients: Floats) -> tuple[float, Floats]:
    """The multinomial's, in the design's columns. A wide factor is summed by level."""
    (dense, columns, factors), deviance = rows.x.split(), 0.0
    effects = [factor._replace(coding=factor.coding @ coefficients.T[at]) for at, factor in factors]
    score, sums = np.zeros(coefficients.shape), [0 * each.coding.T for each in effects]
    for part in dense.parts(_BLOCK_ROWS):
        some = dense.source(part)
        offsets = sum(each.read(some).T for each in effects)
        block = Block(dense.read(part).T, rows.counts(some), offsets)
        own, p = Multinomial().fitted(coefficients[:, columns], block)
        deviance, residuals = deviance + own, block.counts[1:] - block.counts.sum(axis=0) * p
        score[:, columns] += residuals @ block.x.T
        for (cells, coding, slope), total in zip(effects, sums, strict=True):
            pulls = residuals if slope is None else residuals * slope[some]
            total += [np.bincount(cells[some], each, len(coding)) for each in pulls]
    for (at, factor), total in zip(factors, sums, strict=True):
        score[:, at] = total @ factor.coding
    return deviance, score
