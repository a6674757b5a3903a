"""The interface to a model's rows, and its two simple cases: all in memory, and none at all."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn, Protocol, Self, TypeVar

import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.errors import LimitError, NeedsData
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.limits import CELLS
from rlinreg.rows.labels import SERIES, Labelling, PerRow


class Mergeable(Protocol):
    def merge(self, other: Self, /) -> Self: ...


Result = TypeVar("Result", bound=Mergeable)
Thing = TypeVar("Thing")
# Such a function may go to a worker, so it must pickle, and must not hold a fit.
OfFrame = Callable[[ModelFrame], Thing]


class Total(NamedTuple):
    """Something that merges by addition."""

    value: Any

    def merge(self, other: "Total") -> "Total":
        return Total(self.value + other.value)


class Rows(ABC):
    are_in_memory = False

    @abstractmethod
    def reduce(self, summarise: OfFrame[Result]) -> Result:
        """Summarise each part, and merge the summaries in row order."""

    @abstractmethod
    def reduce_with(
        self, summarise: Callable[[ModelFrame, Any], Result], per_row: Callable[[int], Any]
    ) -> Result:
        """Likewise, giving each part its slice of the array that `per_row` makes from a length."""

    @abstractmethod
    def per_row(self, compute: OfFrame[Floats], labelling: Labelling = SERIES) -> PerRow:
        """A labelled result for every row. `compute` must return an array of its own."""

    @abstractmethod
    def whole(self, purpose: str) -> ModelFrame:
        """All the rows at once, for a purpose that can do with no less."""

    def if_in_memory(self, compute: OfFrame[Floats]) -> pd.Series | None:
        """A value for each row used, or None if they would have to be read again."""
        return None

    def memoized(self, compute: OfFrame[Thing]) -> OfFrame[Thing]:
        """The function, made to keep its result if these rows can afford that."""
        return compute

    def for_pickle(self) -> "Rows":
        return self


@dataclass(frozen=True)
class InMemory(Rows):
    frame: ModelFrame
    are_in_memory = True

    def reduce(self, summarise: OfFrame[Result]) -> Result:
        return summarise(self.frame)

    def reduce_with(
        self, summarise: Callable[[ModelFrame, Any], Result], per_row: Callable[[int], Any]
    ) -> Result:
        return summarise(self.frame, per_row(self.frame.size))

    def per_row(self, compute: OfFrame[Floats], labelling: Labelling = SERIES) -> PerRow:
        rows, most = self.frame.size, 10 * CELLS
        if labelling.columns is not None and rows * len(labelling.columns) > most:
            raise LimitError(
                f"The result would have {rows:,} x {len(labelling.columns):,} numbers, past the "
                f"limit of {most:,}. Use fewer rows, or a Dask DataFrame, for which it is lazy."
            )
        return labelling.label(compute(self.frame), self.frame)

    def whole(self, purpose: str) -> ModelFrame:
        return self.frame

    def if_in_memory(self, compute: OfFrame[Floats]) -> pd.Series:
        return pd.Series(compute(self.frame), self.frame.index, copy=False)

    def memoized(self, compute: OfFrame[Thing]) -> OfFrame[Thing]:
        result = compute(self.frame)
        return lambda _: result


@dataclass(frozen=True)
class Absent(Rows):
    """`cause` says how the fit came to lose its rows."""

    cause: str

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise NeedsData(self.cause)

    reduce = reduce_with = per_row = whole = _refuse
