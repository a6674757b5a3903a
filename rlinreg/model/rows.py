"""A model's rows, behind one interface whether they are in memory or in partitions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.design.variables import Variable, conformed
from rlinreg.frame.building import build_frame
from rlinreg.frame.evaluate import Evaluator
from rlinreg.frame.learning import Memory, Stage
from rlinreg.frame.model_frame import FrameSpec, ModelFrame, Tally
from rlinreg.frame.scope import Scope
from rlinreg.frame.table import Table


class Mergeable(Protocol):
    def merge(self, other: Self, /) -> Self: ...


Result = TypeVar("Result", bound=Mergeable)
# A pandas Series or DataFrame, or a lazy Dask one for partitioned rows.
PerRow = Any


class Total(NamedTuple):
    """Something that merges by addition."""

    value: Any

    def merge(self, other: "Total") -> "Total":
        return Total(self.value + other.value)


@dataclass(frozen=True)
class FrameMaker:
    """All that it takes to turn a table into a model frame. It is small, and can go to a worker."""

    spec: FrameSpec
    captured: dict[str, Any]
    memory: Memory
    stage: Stage
    variables: dict[str, Variable] | None = None

    def evaluator(self, table: Table) -> Evaluator:
        scope = Scope(table, self.captured, is_new=self.stage is Stage.PREDICTION)
        return Evaluator(scope, self.memory, self.stage)

    def __call__(self, table: Table) -> ModelFrame:
        frame = build_frame(self.spec, self.evaluator(table))
        return frame if self.variables is None else conformed(frame, self.variables)


class Survey(NamedTuple):
    """The predictors' types and levels over some rows. `tally` is None until rows are read."""

    variables: dict[str, Variable]
    tally: Tally | None

    @classmethod
    def of(cls, spec: FrameSpec, frame: ModelFrame) -> "Survey":
        variables = {
            text: Variable.of(node, frame.predictors[text])
            for text, node in spec.predictors.items()
        }
        return cls(variables, frame.tally)

    def merge(self, other: "Survey") -> "Survey":
        assert self.tally and other.tally
        variables = {
            text: each.merge(other.variables[text]) for text, each in self.variables.items()
        }
        return Survey(variables, self.tally.merge(other.tally))


class Layout(NamedTuple):
    """How a per-row result is labelled.

    `columns` makes it a DataFrame. `fill` stands for a dropped row, if both the layout and the
    frame are `padded`. With `weighted_only`, rows of zero weight are left out, as R leaves them
    out of its diagnostics.
    """

    columns: Sequence[Any] | pd.Index | None = None
    fill: float = np.nan
    weighted_only: bool = False
    padded: bool = True

    def label(self, values: Floats, frame: ModelFrame) -> pd.Series | pd.DataFrame:
        shown = frame.weights > 0 if self.weighted_only and frame.weights is not None else None
        if self.padded and frame.padded and frame.complete is not None:
            index = frame.selected
            padded = np.full((len(index), *values.shape[1:]), self.fill, float)
            padded[frame.complete] = values
            values = padded
            if shown is not None:
                shown, among_complete = np.ones(len(index), dtype=bool), shown
                shown[frame.complete] = among_complete
        else:
            index = frame.index
        if shown is not None:
            values, index = values[shown], index[shown]
        # A view has its own name, so that renaming the result's index leaves the data's alone.
        if self.columns is None:
            return pd.Series(values, index.view(), copy=False)
        return pd.DataFrame(values, index.view(), pd.Index(self.columns).view(), copy=False)


SERIES = Layout()


class Rows(ABC):
    @abstractmethod
    def reduce(self, summarise: Callable[[ModelFrame], Result]) -> Result:
        """Summarise each part, and merge the summaries in row order."""

    @abstractmethod
    def reduce_with(
        self, summarise: Callable[[ModelFrame, Any], Result], per_row: Callable[[int], Any]
    ) -> Result:
        """Likewise, giving each part its slice of the array that `per_row` makes from a length."""

    @abstractmethod
    def per_row(self, compute: Callable[[ModelFrame], Floats], layout: Layout = SERIES) -> PerRow:
        """A labelled result for every row. `compute` must return an array of its own."""

    @abstractmethod
    def whole(self, purpose: str) -> ModelFrame:
        """All the rows at once, for a purpose that can do with no less."""


@dataclass(frozen=True)
class InMemory(Rows):
    frame: ModelFrame

    def reduce(self, summarise: Callable[[ModelFrame], Result]) -> Result:
        return summarise(self.frame)

    def reduce_with(
        self, summarise: Callable[[ModelFrame, Any], Result], per_row: Callable[[int], Any]
    ) -> Result:
        return summarise(self.frame, per_row(self.frame.size))

    def per_row(self, compute: Callable[[ModelFrame], Floats], layout: Layout = SERIES) -> PerRow:
        return layout.label(compute(self.frame), self.frame)

    def whole(self, purpose: str) -> ModelFrame:
        return self.frame
