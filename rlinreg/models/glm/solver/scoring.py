"""One step of reweighted least squares: a pass over the rows, for a deviance and a factor."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import RowIndex, Stored, TallMatrix
from rlinreg.linalg.triangle import Triangle

# A block's dozen temporary vectors must stay in the processor's cache beside it.
BLOCK_ROWS = 16_384


class Response(NamedTuple):
    """`weights` are the prior ones. For proportions, they are already times the `trials`."""

    values: Floats
    weights: Floats | None = None
    trials: Floats | None = None

    def take(self, rows: RowIndex) -> "Response":
        return Response._make(None if each is None else each[rows] for each in self)

    @property
    def weight(self) -> float:
        return float(len(self.values) if self.weights is None else self.weights.sum())

    def weighted(self, terms: Floats) -> Floats:
        return terms if self.weights is None else terms * self.weights

    def total(self, terms: Floats) -> float:
        """The weighted sum of a number for each row."""
        return float(self.weighted(terms).sum())


# A deviance, and the weights and residuals of the least squares that stands in for it nearby.
Working = tuple[float, Floats, Floats]


class Likelihood(Protocol):
    """A deviance is not finite where the linear predictor is out of range."""

    def starting_predictor(self, y: Response) -> Floats: ...

    def deviance(self, y: Response, eta: Floats) -> float: ...

    def working(self, y: Response, eta: Floats) -> Working: ...


class Observations(NamedTuple):
    """`x` has no weights, and its pieces have no rows but these."""

    x: TallMatrix
    y: Response
    offset: Floats | None = None

    def select(self, columns: Sequence[int]) -> "Observations":
        return self._replace(x=self.x.select(columns))

    def take(self, rows: Integers) -> "Observations":
        offset = None if self.offset is None else self.offset[rows]
        return Observations(self.x.copy_of(rows), self.y.take(rows), offset)

    def weighted_only(self) -> "Observations":
        """Without the rows of zero weight, whose means may be out of any range."""
        weights = self.y.weights
        return self if weights is None or weights.all() else self.take(np.flatnonzero(weights))

    def column(self, column: int) -> Floats:
        return self.x.select([column]).read()[:, 0]

    def plus_offset(self, values: Floats, part: slice = slice(None)) -> Floats:
        return values if self.offset is None else (values.T + self.offset[part]).T

    def predictor(self, coefficients: Floats) -> Floats:
        return self.plus_offset(self.x.times(coefficients))

    def blocks(self, coefficients: Floats) -> Iterator[tuple[slice, Response, Floats]]:
        """Blocks of rows, with the linear predictor of the coefficients, or of each column."""
        if self.x.height * self.x.width <= BLOCK_ROWS:
            yield slice(None), self.y, self.plus_offset(self.x.read() @ coefficients)
            return
        columns = coefficients.reshape(self.x.width, -1)
        for part, block in self.x.products(columns, most_rows=BLOCK_ROWS):
            eta = block if coefficients.ndim > 1 else block[:, 0]
            yield part, self.y.take(part), self.plus_offset(eta, part)

    def responses(self) -> Iterator[tuple[slice, Response]]:
        return ((part, self.y.take(part)) for part in self.x.parts(BLOCK_ROWS))

    def factor(self, weights: Floats, response: Floats) -> Triangle:
        x = self.x
        return triangulate(
            TallMatrix([*x.pieces, Stored(response)], x.rows, weights, x.has_constant)
        )


class Linearised(NamedTuple):
    """The factor is that of the step's regression. It is None if the deviance is not finite."""

    deviance: float
    triangle: Triangle | None = None

    def merge(self, other: "Linearised") -> "Linearised":
        both = self.triangle and other.triangle and self.triangle.merge(other.triangle)
        return Linearised(self.deviance + other.deviance, both)


@np.errstate(all="ignore")
def deviance_at(likelihood: Likelihood, coefficients: Floats, rows: Observations) -> Linearised:
    return Linearised(sum(likelihood.deviance(y, eta) for _, y, eta in rows.blocks(coefficients)))


@np.errstate(all="ignore")
def linearise(
    likelihood: Likelihood, coefficients: Floats | None, rows: Observations
) -> Linearised:
    """The regression's solution is the change in the coefficients or, with none, their values."""
    deviance, weights, residuals = 0.0, np.empty(rows.x.height), np.empty(rows.x.height)
    if coefficients is None:
        blocks = ((part, y, likelihood.starting_predictor(y)) for part, y in rows.responses())
    for part, y, eta in blocks if coefficients is None else rows.blocks(coefficients):
        share, weights[part], residuals[part] = likelihood.working(y, eta)
        deviance += share
        if coefficients is None:
            residuals[part] -= rows.plus_offset(-eta, part)
    if not math.isfinite(deviance):
        return Linearised(math.nan)
    return Linearised(deviance, rows.factor(weights, residuals))
