"""What is to be maximised: a family's likelihood on a model's rows, held once if in memory."""

from collections.abc import Callable, Iterator, Sequence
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
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.likelihood import Likelihood
from rlinreg.models.glm.solver.irls import Control
from rlinreg.models.glm.solver.scoring import Observations, Response, deviance_at
from rlinreg.rows.base import OfFrame, Result, Rows, Total


def _response(frame: ModelFrame) -> Response:
    assert frame.response is not None
    return Response(frame.response, frame.weights, trials_of(frame))


def observations(design: Design, frame: ModelFrame) -> Observations:
    return Observations(regressors(design, frame), _response(frame), frame.offset)


class ResponseSummary(NamedTuple):
    """Sums over the rows of positive weight. `is_text` says that the outcomes were text."""

    tally: Tally
    observations: int
    weight: float
    total: float
    fractions: int
    is_text: bool

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, family: Family, name: str, frame: ModelFrame) -> "ResponseSummary":
        """It refuses a response outside the family's range."""
        y, distribution = _response(frame), family.distribution
        is_weighted = True if y.weights is None else y.weights > 0
        if (outside := distribution.outside(y.values) & is_weighted).any():
            raise DataError(
                f"{name} is out of range in {counted(int(outside.sum()), 'row')} "
                f"({listing(frame.index[outside][:5].tolist(), 4)}), where it is "
                f"{listing(y.values[outside][:5].tolist(), 4)}. For the {family.name} family it "
                f"must be {distribution.range_text}."
            )
        y = y if y.weights is None else y.take(np.flatnonzero(is_weighted))
        fractions = distribution.fractions(y) if family.has_likelihood else 0
        is_text = OUTCOMES in frame.extras and frame.extras[OUTCOMES].kind is Kind.TEXT
        return cls(frame.tally, len(y.values), y.weight, y.total(y.values), fractions, is_text)

    def merge(self, other: "ResponseSummary") -> "ResponseSummary":
        sums = (np.add(one, two).item() for one, two in zip(self[1:], other[1:], strict=True))
        return ResponseSummary(self.tally.merge(other.tally), *sums)

    @property
    def mean(self) -> float:
        return self.total / self.weight


@dataclass(frozen=True)
class Problem:
    """It has the rows of positive weight, since no other row can affect a fit.

    `mean_deviance` is that about the mean response, and `scale` is a positive deviance in the same
    units, to which tolerances refer. A function of the rows may go to a worker, so it must not
    refer to the problem itself.
    """

    rows: Rows
    read: OfFrame[Observations]
    width: int
    intercept: bool
    has_offset: bool
    family: Family
    control: Control
    responses: ResponseSummary
    mean_deviance: float = 0.0
    scale: float = 0.0

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, model: Prepared, family: Family) -> "Problem":
        design, response = model.design, model.recipe.terms.response
        assert response
        responses = model.rows.reduce(partial(ResponseSummary.of, family, shortened(response.text)))
        check_tally(responses.tally, model.call)
        if not responses.observations:
            raise DataError("There are no rows to fit: every weight or count of trials is 0.")
        read = model.rows.memoized(lambda frame: observations(design, frame).weighted_only())
        control = replace(Control.of(model.call.options), trace=False)
        shape = design.width, design.intercept, bool(model.recipe.spec.offsets)
        problem = cls(model.rows, read, *shape, family, control, responses)

        mean = np.float64(responses.mean)
        deviance = problem.total(partial(_deviance_about, family, mean))
        size = responses.weight * float(np.square(mean) / family.variance(mean))
        size = size if 0 < size < np.inf else responses.weight
        # A constant response has a deviance that is only rounding.
        scale = abs(deviance) if abs(deviance) > 1e-14 * size else size
        return replace(problem, mean_deviance=deviance, scale=scale)

    def reduce(self, summarise: Callable[[Observations], Result]) -> Result:
        read = self.read
        return self.rows.reduce(lambda frame: summarise(read(frame)))

    def total(self, measure: Callable[[Observations], Any]) -> Any:
        """The sum over the parts of the rows. Lists are joined."""
        return self.reduce(lambda rows: Total(measure(rows))).value

    def factor(self, weigh: Callable[[Observations], Floats | Mask]) -> Triangle:
        """That of the regressors under these weights."""
        return self.reduce(lambda rows: rows.factor(weigh(rows).astype(float), rows.y.values))

    def deviance(self, coefficients: Floats) -> float:
        return self.reduce(partial(deviance_at, Likelihood(self.family), coefficients)).deviance

    def changed(self, change: Callable[[Observations], Observations], **fields: Any) -> "Problem":
        read = self.read
        return replace(self, read=self.rows.memoized(lambda frame: change(read(frame))), **fields)

    def on(self, rows: Observations) -> "Problem":
        """The problem of other rows, which are in memory."""
        count, y = rows.x.height, rows.y
        sums = self.responses._replace(observations=count, weight=y.weight, total=y.total(y.values))
        return replace(self, read=lambda _: rows, responses=sums)

    def select(self, columns: Sequence[int]) -> "Problem":
        """The columns must be in rising order."""
        if len(columns) == self.width:
            return self
        intercept = self.intercept and 0 in columns[:1]
        return self.changed(
            lambda rows: rows.select(columns), width=len(columns), intercept=intercept
        )

    def pinned(self, column: int, value: float) -> "Problem":
        """The problem of the other coefficients, when this one is held at a value."""

        def with_offset(rows: Observations) -> Observations:
            return rows._replace(offset=rows.plus_offset(value * rows.column(column)))

        others = [each for each in range(self.width) if each != column]
        return self.changed(with_offset, has_offset=True).select(others)

    def flat_starts(self) -> Iterator[Floats]:
        """The mean response, and then intercepts that keep every offset to one side of it.

        Where no intercept can give that mean, it is all zeros.
        """
        with np.errstate(all="ignore"):
            level = self.family.linkfun(self.responses.mean)
        if not (self.intercept and np.isfinite(level)):
            yield np.zeros(self.width)
            return
        slopes = np.zeros(self.width - 1)
        yield np.append(level, slopes)
        if self.has_offset:
            ends = self.total(_offset_ends)
            yield from (np.append(level - end, slopes) for end in (min(ends), max(ends)))


def _offset_ends(rows: Observations) -> list[float]:
    assert rows.offset is not None
    return [rows.offset.min(), rows.offset.max()] if len(rows.offset) else []


@np.errstate(all="ignore")
def _deviance_about(family: Family, mean: float, rows: Observations) -> float:
    if mean in family.distribution.ends:
        return 0.0  # Every response is at that end too.
    mu = np.array([mean])
    return sum(y.total(family.distribution.deviances(y.values, mu)) for _, y in rows.responses())
