"""A model's rows as the solver sees them, held once if they are in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rlinreg.arrays import Floats, Mask
from rlinreg.design.pieces import regressors
from rlinreg.design.specification import Design
from rlinreg.errors import DataError, counted, listing, shortened
from rlinreg.fitting.preparation import Prepared, check_tally
from rlinreg.frame.model_frame import OUTCOMES, ModelFrame, Tally
from rlinreg.frame.outcomes import trials_of
from rlinreg.frame.values import Kind
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.solver.scoring import BLOCK_ROWS, Observations, Response
from rlinreg.rows.base import OfFrame, Result, Rows, Total


def response_of(frame: ModelFrame) -> Response:
    assert frame.response is not None
    return Response(frame.response, frame.weights, trials_of(frame))


def observations(design: Design, frame: ModelFrame) -> Observations:
    return Observations(regressors(design, frame), response_of(frame), frame.offset)


def _weighted_only(design: Design, frame: ModelFrame) -> Observations:
    return observations(design, frame).weighted_only()


def _then(
    change: Callable[[Observations], Any], read: OfFrame[Observations], frame: ModelFrame
) -> Any:
    return change(read(frame))


def _without(rule: Callable[[Observations], Mask], rows: Observations) -> Observations:
    return rows.take(np.flatnonzero(~rule(rows)))


def _pinned(column: int, value: float, rows: Observations) -> Observations:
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
    """The rows of positive weight. No other row can affect a fit."""

    rows: Rows
    read: OfFrame[Observations]
    width: int
    intercept: bool
    has_offset: bool

    @classmethod
    def of(cls, model: Prepared) -> "Problem":
        design, has_offset = model.design, bool(model.recipe.spec.offsets)
        read = model.rows.memoized(partial(_weighted_only, design))
        return cls(model.rows, read, design.width, design.intercept, has_offset)

    def reduce(self, summarise: Callable[[Observations], Result]) -> Result:
        return self.rows.reduce(partial(_then, summarise, self.read))

    def _changed(self, change: Callable[[Observations], Observations]) -> OfFrame[Observations]:
        return self.rows.memoized(partial(_then, change, self.read))

    def select(self, columns: Sequence[int]) -> "Problem":
        """The columns must be in rising order."""
        if len(columns) == self.width:
            return self
        read = self._changed(partial(Observations.select, columns=columns))
        intercept = self.intercept and 0 in columns[:1]
        return replace(self, read=read, width=len(columns), intercept=intercept)

    def without(self, rule: Callable[[Observations], Mask]) -> "Problem":
        """The problem of the rows that the rule does not pick."""
        return replace(self, read=self._changed(partial(_without, rule)))

    def spread(self, column: int) -> float:
        """A column's root mean square."""
        squares, count = self.select([column]).reduce(_squares).value
        return float(np.sqrt(squares / count))

    def offset_range(self) -> tuple[float, float]:
        ends = self.reduce(_offset_ends).value
        return min(ends), max(ends)

    def pinned(self, column: int, value: float) -> "Problem":
        """The problem of the other coefficients, when this one is held at a value."""
        read = self._changed(partial(_pinned, column, value))
        return Problem(self.rows, read, self.width - 1, self.intercept and column > 0, True)


class ResponseSummary(NamedTuple):
    """What the response alone tells, over the rows of positive weight.

    `is_text` says that its outcomes were text. `deviance` is that about the mean response, and
    `scale` is a positive deviance in the same units, to which tolerances refer.
    """

    tally: Tally
    observations: int
    weight: float
    total: float
    fractions: int
    is_text: bool
    deviance: float = 0.0
    scale: float = 0.0

    @classmethod
    def of(cls, model: Prepared, family: Family) -> "ResponseSummary":
        """It refuses a response outside the family's range."""
        response = model.recipe.terms.response
        assert response
        responses = model.rows.reduce(partial(cls._of_frame, family, shortened(response.text)))
        check_tally(responses.tally, model.call)
        if not responses.observations:
            raise DataError("There are no rows to fit: every weight or count of trials is 0.")
        about_mean = model.rows.reduce(partial(_deviance_about, family, responses.mean))
        return responses._replace(
            deviance=about_mean.value, scale=_scale(family, responses, about_mean.value)
        )

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def _of_frame(cls, family: Family, name: str, frame: ModelFrame) -> "ResponseSummary":
        y, distribution = response_of(frame), family.distribution
        is_weighted = True if y.weights is None else y.weights > 0
        if (outside := distribution.outside(y.values) & is_weighted).any():
            raise DataError(
                f"{name} is out of range in {counted(int(outside.sum()), 'row')} "
                f"({listing(frame.index[outside][:5].tolist(), 4)}), where it is "
                f"{listing(y.values[outside][:5].tolist(), 4)}. For the {family.name} family it "
                f"must be {distribution.range_text}."
            )
        y = _weighted_response(frame)
        fractions, count = distribution.fractions(y) if family.has_likelihood else 0, len(y.values)
        weight = float(count if y.weights is None else y.weights.sum())
        is_text = OUTCOMES in frame.extras and frame.extras[OUTCOMES].kind is Kind.TEXT
        return cls(frame.tally, count, weight, y.total(y.values), fractions, is_text)

    def merge(self, other: "ResponseSummary") -> "ResponseSummary":
        sums = (np.add(one, two).item() for one, two in zip(self[1:], other[1:], strict=True))
        return ResponseSummary(self.tally.merge(other.tally), *sums)

    @property
    def mean(self) -> float:
        return self.total / self.weight

    @np.errstate(all="ignore")
    def level(self, family: Family) -> Floats:
        """The linear predictor that gives every row the mean response."""
        return family.link_functions.forward(np.array([self.mean]))


@np.errstate(all="ignore")
def _scale(family: Family, responses: ResponseSummary, deviance: float) -> float:
    """The deviance about the mean, unless the response is constant and that is only rounding."""
    mean = np.float64(responses.mean)
    size = responses.weight * float(np.square(mean) / family.variance(mean))
    size = size if 0 < size < np.inf else responses.weight
    return abs(deviance) if abs(deviance) > 1e-14 * size else size


def _weighted_response(frame: ModelFrame) -> Response:
    y = response_of(frame)
    return y if y.weights is None or y.weights.all() else y.take(np.flatnonzero(y.weights))


@np.errstate(all="ignore")
def _deviance_about(family: Family, mean: float, frame: ModelFrame) -> Total:
    if mean in family.distribution.ends:
        return Total(0.0)  # Every response is at that end too.
    y, mu = _weighted_response(frame), np.array([mean])
    blocks = (y.take(slice(at, at + BLOCK_ROWS)) for at in range(0, len(y.values), BLOCK_ROWS))
    return Total(sum(each.total(family.distribution.deviances(each.values, mu)) for each in blocks))
