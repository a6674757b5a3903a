"""What functions such as `scale` and `poly` learn from the training data.

A function asks its `Learner` for a statistic of an argument, and never computes one itself. In
memory the statistic is computed and kept. At prediction time it is recalled. For partitioned data
it is computed for each partition and merged. So each function is written once for all three.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rlinreg.arrays import pooled
from rlinreg.formula.syntax import Name
from rlinreg.frame.factors import Levels, as_factor
from rlinreg.frame.unseen import NewLevels
from rlinreg.frame.values import Kind, Misuse, Value, numbers

Fact = TypeVar("Fact")
Item = TypeVar("Item")


class Stage(Enum):
    """The rows on which a formula is being evaluated."""

    TRAINING = auto()
    PREDICTION = auto()
    # A partitioned table's columns with no rows (Dask's meta), to tell constants from columns.
    OUTLINE = auto()
    PARTITION = auto()


class Pending(Exception):
    """A statistic is not known until every partition has been seen."""


def together(compute: Callable[[Item], Fact], items: Iterable[Item]) -> list[Fact]:
    """Try every item even when one is pending, so that one pass learns all that it can."""
    results, pending = [], False
    for item in items:
        try:
            results.append(compute(item))
        except Pending:
            pending = True
    if pending:
        raise Pending
    return results


@dataclass
class Memory:
    """Facts by the text of the call that learned them, and each variable's kind and unit.

    `index` has the variables that index a panel, by name.
    """

    facts: dict[tuple[str, int], Any] = field(default_factory=dict)
    summaries: dict[str, Value] = field(default_factory=dict)
    kinds: dict[str, Kind] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    index: dict[str, Name] = field(default_factory=dict)


class Learner:
    """The memory as one call sees it. `partial` collects this partition's share of a statistic.

    In a panel, `index` yields each row's individual and time, which are not read until then.
    """

    def __init__(
        self,
        text: str,
        memory: Memory,
        stage: Stage,
        partial: dict[tuple[str, int], Any],
        index: Iterable[Value] = (),
        new_levels: NewLevels | None = None,
    ) -> None:
        self.text = text
        self.memory = memory
        self.stage = stage
        self.partial = partial
        self.index = index
        self.new_levels = new_levels
        self.asked = 0

    def __call__(self, statistic: Callable[[Value], Fact], value: Value) -> Fact:
        """A statistic of the training value. Its result must have a `merge` method."""
        self.asked += 1
        key, facts = (self.text, self.asked), self.memory.facts
        if key not in facts:
            if self.stage is Stage.PREDICTION:
                raise Misuse(f"it got {value.kind.value}, which is not the type that was fitted")
            if self._is_part(value):
                self.partial[key] = statistic(value)
                raise Pending
            facts[key] = statistic(value)
        return facts[key]

    def first_choice(self, choice: bool) -> bool:
        """A choice as it was first made, which a new table of one row must not overturn."""
        self.asked += 1
        return self.memory.facts.setdefault((self.text, self.asked), choice)

    def from_all_rows(self, statistic: Callable[[Value], Fact], value: Value, way_out: str) -> Fact:
        """A statistic, such as a quantile, that cannot be put together from parts."""
        if self.stage is Stage.OUTLINE and not value.size:
            raise Misuse(f"the result cannot be found exactly on partitioned data. {way_out}")
        return self(statistic, value)

    def each(self, statistic: Callable[[Value], Fact], values: Sequence[Value]) -> list[Fact]:
        return together(lambda value: self(statistic, value), values)

    def all_with_fitted_levels(self, values: Sequence[Value]) -> list[Value]:
        return together(self.with_fitted_levels, values)

    def with_fitted_levels(self, value: Value) -> Value:
        """The value as a factor with all of its training levels, in their training order."""
        factor = as_factor(value)
        return self.imposed(self(Levels.of, factor), factor)

    def imposed(self, levels: Levels, factor: Value) -> Value:
        """The factor on the training levels. Another is refused, unless new levels are allowed."""
        if self.new_levels:
            factor = self.new_levels.set_missing(self.text, levels, factor)
        return levels.impose(factor)

    def _is_part(self, value: Value) -> bool:
        return self.stage is Stage.PARTITION or (self.stage is Stage.OUTLINE and not value.size)


class Moments(NamedTuple):
    """Of the values that are not missing. `spread` is the sum of squares about the mean."""

    present: int = 0
    missing: int = 0
    total: float = 0.0
    mean: float = math.nan
    spread: float = 0.0
    lowest: float = math.inf
    highest: float = -math.inf

    @classmethod
    def of(cls, value: Value) -> "Moments":
        data = numbers(value)
        absent = np.isnan(data)
        missing = int(np.count_nonzero(absent))
        data = data[~absent] if missing else data.reshape(-1)
        if not data.size:
            return cls(missing=missing)
        total = float(data.sum())
        mean = total / data.size
        # A second pass corrects the mean's rounding, so that a constant is its own mean.
        mean += float((data - mean).sum()) / data.size if math.isfinite(mean) else 0.0
        spread = float(np.square(data - mean).sum())
        return cls(data.size, missing, total, mean, spread, float(data.min()), float(data.max()))

    def merge(self, other: "Moments") -> "Moments":
        missing = self.missing + other.missing
        if not (self.present and other.present):
            return (self if self.present else other)._replace(missing=missing)
        samples = ((each.present, each.mean, each.spread) for each in (self, other))
        present, mean, spread = pooled(*samples)
        return Moments(
            present,
            missing,
            self.total + other.total,
            mean,
            spread,
            min(self.lowest, other.lowest),
            max(self.highest, other.highest),
        )

    @property
    def variance(self) -> float:
        return self.spread / (self.present - 1) if self.present > 1 else math.nan
