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

    def total(self, terms: Floats) -> float:
        """The weighted sum of a number for each row."""
        return float((terms if self.weights is None else terms * self.weights).sum())


class Working(NamedTuple):
    """The least-squares problem that stands in for a likelihood near some linear predictor."""

    deviance: float
    weights: Floats
    residuals: Floats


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

    def plus_offset(self, values: Floats, part: slice = slice(None)) -> Floats:
        return values if self.offset is None else (values.T + self.offset[part]).T

    def predictor(self, likelihood: Likelihood, coefficients: Floats | None) -> Floats:
        """With no coefficients, the one from which a fit starts."""
        if coefficients is None:
            return likelihood.starting_predictor(self.y)
        return self.plus_offset(self.x.times(coefficients))

    def predictors(self, coefficients: Floats) -> Iterator[tuple[slice, Response, Floats]]:
        """Blocks of rows, with the linear predictor of each column of coefficients."""
        for part, block in self.x.products(coefficients, most_rows=BLOCK_ROWS):
            yield part, self.y.take(part), self.plus_offset(block, part)

    def blocks(self, coefficients: Floats) -> Iterator[tuple[slice, Response, Floats]]:
        """Likewise, for one set of coefficients. A small matrix is not worth cutting up."""
        if self.x.height * self.x.width <= BLOCK_ROWS:
            return iter([(slice(None), self.y, self.plus_offset(self.x.read() @ coefficients))])
        return ((part, y, eta[:, 0]) for part, y, eta in self.predictors(coefficients[:, None]))

    def responses(self) -> Iterator[tuple[slice, Response]]:
        return ((part, self.y.take(part)) for part in self.x.parts(BLOCK_ROWS))

    def regression(self, weights: Floats, response: Floats) -> TallMatrix:
        x = self.x
        return TallMatrix([*x.pieces, Stored(response)], x.rows, weights, x.has_constant)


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
    return Linearised(deviance, triangulate(rows.regression(weights, residuals)))
