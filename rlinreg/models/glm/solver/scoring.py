"""One step of Fisher scoring: a pass over the rows that leaves a deviance and a factor."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.linalg.centring import sampled_shift
from rlinreg.linalg.dense import self_product
from rlinreg.linalg.reduction import CrossProducts, is_tall, triangulate
from rlinreg.linalg.tall import RowIndex, Stored, TallMatrix
from rlinreg.linalg.triangle import Triangle

# A block's dozen temporary vectors must stay in the processor's cache beside it.
_BLOCK_ROWS = 16_384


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

    def plus_offset(self, values: Floats, part: slice = slice(None)) -> Floats:
        return values if self.offset is None else (values.T + self.offset[part]).T

    def predictor(self, likelihood: Likelihood, coefficients: Floats | None) -> Floats:
        """With no coefficients, the one from which a fit starts."""
        if coefficients is None:
            return likelihood.starting_predictor(self.y)
        return self.plus_offset(self.x.times(coefficients))

    def predictors(self, coefficients: Floats) -> Iterator[tuple[slice, Response, Floats]]:
        """Blocks of rows, with the linear predictor of each column of coefficients."""
        for part, block in self.x.products(coefficients, most_rows=_BLOCK_ROWS):
            yield part, self.y.take(part), self.plus_offset(block, part)

    def responses(self) -> Iterator[tuple[slice, Response]]:
        return ((part, self.y.take(part)) for part in self.x.parts(_BLOCK_ROWS))

    def regression(self, weights: Floats, response: Floats) -> TallMatrix:
        x = self.x
        return TallMatrix([*x.pieces, Stored(response)], x.rows, weights, x.has_constant)


class Sweep(NamedTuple):
    """The factor is that of the step's regression. It is None if the deviance is not finite."""

    deviance: float
    triangle: Triangle | None = None

    def merge(self, other: "Sweep") -> "Sweep":
        both = self.triangle and other.triangle and self.triangle.merge(other.triangle)
        return Sweep(self.deviance + other.deviance, both)


@np.errstate(all="ignore")
def deviance_at(likelihood: Likelihood, coefficients: Floats, rows: Observations) -> Sweep:
    blocks = rows.predictors(coefficients[:, None])
    return Sweep(sum(likelihood.deviance(y, eta[:, 0]) for _, y, eta in blocks))


@np.errstate(all="ignore")
def sweep(likelihood: Likelihood, coefficients: Floats | None, rows: Observations) -> Sweep:
    """The regression's solution is the change in the coefficients or, with none, their values."""

    def working(part: slice, product: Floats | None) -> Working:
        y = rows.y.take(part)
        if product is not None:
            return likelihood.working(y, rows.plus_offset(product, part))
        eta = likelihood.starting_predictor(y)
        deviance, weights, residuals = likelihood.working(y, eta)
        return Working(deviance, weights, residuals - rows.plus_offset(-eta, part))

    x, products = rows.x, None
    if not is_tall(x):
        product = None if coefficients is None else x.times(coefficients)
        deviance, weights, residuals = working(slice(None), product)
    else:
        deviance, weights, residuals = 0.0, np.empty(x.height), np.empty(x.height)
        # Grouped columns are summed by cell and never written out, so there is no block to share.
        fused = None if x.split()[2] else _Fused(x)
        for part, product in (fused.products if fused else _Products(x))(coefficients):
            share, weights[part], residuals[part] = working(part, product)
            deviance += share
            if fused:
                fused.add(weights[part], residuals[part])
        products = fused.total if fused else None
    if not math.isfinite(deviance):
        return Sweep(math.nan)
    return Sweep(deviance, triangulate(rows.regression(weights, residuals), products))


class _Products(NamedTuple):
    x: TallMatrix

    def __call__(self, coefficients: Floats | None) -> Iterator[tuple[slice, Floats | None]]:
        if coefficients is None:
            return ((part, None) for part in self.x.parts(_BLOCK_ROWS))
        blocks = self.x.products(coefficients[:, None], most_rows=_BLOCK_ROWS)
        return ((part, block[:, 0]) for part, block in blocks)


class _Fused:
    """Reads each block once, for its linear predictor and then for its cross-products."""

    def __init__(self, x: TallMatrix) -> None:
        self.x, self.height = x, min(x.height, x.block_height, _BLOCK_ROWS)
        self.block = self.buffer = np.empty((self.height, x.width + 1), order="F")
        gram = np.zeros((x.width + 1, x.width + 1))
        self.total = CrossProducts(gram, np.append(sampled_shift(x), 0))

    def products(self, coefficients: Floats | None) -> Iterator[tuple[slice, Floats | None]]:
        shift = self.total.shift[:-1]
        for part in self.x.parts(self.height):
            centred = self.x.read(part, shift, self.buffer[:, :-1])
            self.block = self.buffer[: len(centred)]
            if coefficients is None:
                yield part, None
            else:
                yield part, centred @ coefficients + shift @ coefficients

    def add(self, weights: Floats, residuals: Floats) -> None:
        self.block[:, -1] = residuals
        self.block *= np.sqrt(weights)[:, None]
        self.total.gram[:] += self_product(self.block)
