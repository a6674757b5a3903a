"""A model's rows as the solver sees them, held once if they are in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.design.pieces import regressors
from rlinreg.design.specification import Design
from rlinreg.errors import DataError, counted, listing, shortened
from rlinreg.fitting.preparation import Prepared, check_tally
from rlinreg.frame.model_frame import ModelFrame, Tally
from rlinreg.frame.outcomes import trials_of
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.solver.scoring import Observations, Response
from rlinreg.rows.base import OfFrame, Result, Rows, Total


def response_of(frame: ModelFrame) -> Response:
    assert frame.response is not None
    return Response(frame.response, frame.weights, trials_of(frame))


def observations(design: Design, frame: ModelFrame) -> Observations:
    return Observations(regressors(design, frame), response_of(frame), frame.offset)


def _then(
    change: Callable[[Observations], Result], read: OfFrame[Observations], frame: ModelFrame
) -> Result:
    return change(read(frame))


def _selected(
    columns: Sequence[int], read: OfFrame[Observations], frame: ModelFrame
) -> Observations:
    return read(frame).select(columns)


def _pinned(
    column: int, value: float, read: OfFrame[Observations], frame: ModelFrame
) -> Observations:
    rows = read(frame)
    offset = rows.plus_offset(value * rows.x.select([column]).read()[:, 0])
    others = [each for each in range(rows.x.width) if each != column]
    return rows.select(others)._replace(offset=offset)


def _squares(rows: Observations) -> Total:
    return Total(np.array([np.square(rows.x.read()).sum(), rows.x.height]))


def _offset_ends(rows: Observations) -> Total:
    assert rows.offset is not None
    return Total([rows.offset.min(), rows.offset.max()] if len(rows.offset) else [])


@dataclass(frozen=True)
class Problem:
    rows: Rows
    read: OfFrame[Observations]
    width: int
    intercept: bool
    has_offset: bool

    @classmethod
    def of(cls, model: Prepared) -> "Problem":
        design, has_offset = model.design, bool(model.recipe.spec.offsets)
        read = model.rows.memoized(partial(observations, design))
        return cls(model.rows, read, design.width, design.intercept, has_offset)

    def reduce(self, summarise: Callable[[Observations], Result]) -> Result:
        return self.rows.reduce(partial(_then, summarise, self.read))

    def select(self, columns: Sequence[int]) -> "Problem":
        """The columns must be in rising order."""
        if len(columns) == self.width:
            return self
        read = self.rows.memoized(partial(_selected, columns, self.read))
        intercept = self.intercept and 0 in columns[:1]
        return replace(self, read=read, width=len(columns), intercept=intercept)

    def spread(self, column: int) -> float:
        """A column's root mean square."""
        squares, count = self.select([column]).reduce(_squares).value
        return float(np.sqrt(squares / count))

    def offset_range(self) -> tuple[float, float]:
        ends = self.reduce(_offset_ends).value
        return min(ends), max(ends)

    def pinned(self, column: int, value: float) -> "Problem":
        """The problem of the other coefficients, when this one is held at a value."""
        read = self.rows.memoized(partial(_pinned, column, value, self.read))
        return Problem(self.rows, read, self.width - 1, self.intercept and column > 0, True)


class Census(NamedTuple):
    """What the response alone tells. `observations` counts the rows of positive weight."""

    tally: Tally
    observations: int
    weight: float
    total: float
    fractions: int

    @classmethod
    def of(cls, model: Prepared, family: Family) -> "Census":
        """It refuses a response outside the family's range."""
        response = model.recipe.terms.response
        assert response
        census = model.rows.reduce(partial(cls._of_frame, family, shortened(response.text)))
        check_tally(census.tally, model.call)
        if not census.observations:
            raise DataError("There are no rows to fit: every weight or count of trials is 0.")
        return census

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def _of_frame(cls, family: Family, name: str, frame: ModelFrame) -> "Census":
        y, distribution = response_of(frame), family.distribution
        if (outside := distribution.outside(y.values)).any():
            raise DataError(
                f"{name} is out of range in {counted(int(outside.sum()), 'row')} "
                f"({listing(frame.index[outside][:5].tolist(), 4)}), where it is "
                f"{listing(y.values[outside][:5].tolist(), 4)}. For the {family.name} family it "
                f"must be {distribution.range_text}."
            )
        weights, fractions = y.weights, distribution.fractions(y) if family.has_likelihood else 0
        count = frame.size if weights is None else int(np.count_nonzero(weights))
        weight = float(count if weights is None else weights.sum())
        return cls(frame.tally, count, weight, y.total(y.values), fractions)

    def merge(self, other: "Census") -> "Census":
        sums = (np.add(one, two).item() for one, two in zip(self[1:], other[1:], strict=True))
        return Census(self.tally.merge(other.tally), *sums)

    @np.errstate(all="ignore")
    def level(self, family: Family) -> Floats:
        """The linear predictor that gives every row the mean response."""
        return family.curves.forward(np.array([self.total / self.weight]))
