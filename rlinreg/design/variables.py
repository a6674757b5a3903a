"""What a fit remembers of each predictor: its type, and its levels or columns."""

import math
import operator
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from rlinreg import limits
from rlinreg.arrays import Floats
from rlinreg.errors import DataError, LimitError, listing, shortened, warn
from rlinreg.formula.syntax import Name, Node
from rlinreg.frame.contrasts import Contrast
from rlinreg.frame.evaluate import explained
from rlinreg.frame.factors import ABSORB, Levels, as_factor
from rlinreg.frame.fitted_types import changed_type
from rlinreg.frame.learning import Stage
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.times import SECONDS, counted_in, duration, unit_of
from rlinreg.frame.untidy_text import check_text_factor
from rlinreg.frame.values import CATEGORICAL, CODED, INSTANTS, TIMES, Kind, Misuse, Value

_TREATMENT = Contrast()
_POLYNOMIAL = Contrast("poly")
_NUMERIC = (Kind.NUMBER, Kind.INTEGER)


class Variable(NamedTuple):
    """A predictor. It has `levels` if it is categorical, and named `columns` if it is not.

    A time has the `unit` that its numbers count, such as "days", and may have a `zone`. A factor's
    `totals` are the weight of the fitted rows at each level, if that is known.
    """

    node: Node
    kind: Kind
    columns: tuple[str, ...] = ("",)
    levels: Levels | None = None
    contrast: Contrast | None = None
    unit: str = ""
    zone: str = ""
    totals: tuple[float, ...] = ()

    @property
    def shares(self) -> Floats:
        # A loaded model's are shares already, and must save as they were read.
        total = sum(self.totals)
        return np.divide(self.totals, 1 if abs(total - 1) < 1e-12 else total)

    @property
    def is_instant(self) -> bool:
        """Whether it counts from 1970, so that its size says nothing of its spread."""
        return self.kind in INSTANTS

    @property
    def one(self) -> pd.Timestamp | pd.Timedelta | None:
        """For a time, the instant or duration that its column holds as 1."""
        if not self.unit:
            return None
        step = pd.Timedelta(seconds=SECONDS[self.unit])
        return pd.Timestamp(0, tz=self.zone or None) + step if self.is_instant else step

    @classmethod
    def of(cls, node: Node, value: Value, weights: Floats | None = None) -> "Variable":
        if value.kind in CATEGORICAL:
            totals = tuple(np.bincount(value.data, weights, len(value.labels)).tolist())
            return cls(node, value.kind, (), Levels.of(value), value.contrast, totals=totals)
        if value.kind in TIMES:
            zone = value.unit if value.kind is Kind.ZONED else ""
            return cls(node, value.kind, unit=unit_of(value), zone=zone)
        if value.data.ndim == 1 or (width := value.data.shape[1]) == 1:
            return cls(node, value.kind)
        if not width:
            raise DataError(f"{shortened(node.text)} has no columns.")
        return cls(node, value.kind, value.labels or tuple(map(str, range(1, width + 1))))

    def merge(self, other: "Variable") -> "Variable":
        """The variable over two partitions."""
        if Kind.MISSING in (self.kind, other.kind):
            return other if self.kind is Kind.MISSING else self
        if _family(self.kind) != _family(other.kind):
            raise DataError(
                f"{shortened(self.node.text)} holds {self.kind.value} in one partition and "
                f"{other.kind.value} in another. Give the column one type with astype."
            )
        if self.levels and other.levels:
            levels = self.levels.merge(other.levels)
            totals = self._totals_at(levels) + other._totals_at(levels)
            return self._replace(levels=levels, totals=tuple(totals.tolist()))
        return self

    def _totals_at(self, levels: Levels) -> Floats:
        """At other levels, which have all of these that occur."""
        assert self.levels
        places = levels.places(
            Value(np.empty(0), Kind.FACTOR, self.levels.labels, self.levels.keys)
        )
        return np.bincount(places + 1, self.totals, len(levels.labels) + 1)[1:].astype(float)

    def settled(self, rows: int, chosen: Contrast | None) -> "Variable":
        """The variable as fitted: checked, without unused levels, and with its contrast."""
        if self.levels is None:
            return self
        name = shortened(self.node.text)
        levels = self.levels if self.kind is Kind.LOGICAL else self.levels.without_unused()
        if self.kind is Kind.TEXT and isinstance(self.node, Name):
            check_text_factor(name, levels.labels, rows)
        if len(levels.labels) > limits.LEVELS:
            raise LimitError(
                f"{name} has {len(levels.labels):,} levels, past the limit of {limits.LEVELS:,}. "
                f"If it is an identifier, leave it out, as in y ~ . - {name}. {ABSORB}"
            )
        if len(levels.labels) < 2:
            raise DataError(
                f"{name} has only one level ({listing(levels.labels)}) in the rows used, and a "
                "factor needs two or more. Leave it out of the formula."
            )
        attached = self.contrast
        if attached and not chosen and len(levels.labels) < len(self.levels.labels):
            warn(
                f"As in R, the contrasts of {name} were dropped, since some of its levels do not "
                "occur. To code the levels that do, use contrasts=."
            )
            attached = None
        contrast = chosen or attached or (_POLYNOMIAL if self.kind is Kind.ORDERED else _TREATMENT)
        contrast.check(name, levels.labels)
        totals = self.totals if levels is self.levels else tuple(self._totals_at(levels).tolist())
        return self._replace(
            levels=levels, contrast=contrast.in_order(levels.labels), totals=totals
        )

    def conform(self, value: Value) -> Value:
        """The value in the fitted form: the same columns, or codes of the same levels."""
        if value.kind is self.kind and value.kind in _NUMERIC:
            return value
        if not value.size:
            shape = (0, len(self.columns)) if self.levels is None else 0
            return Value(np.empty(shape, dtype=np.intp if self.levels else float), self.kind)
        if self.levels and self.kind in CODED:
            return self._on_levels(value, self.levels)
        if _family(value.kind) != _family(self.kind):
            raise changed_type(self.node, self.kind, value.kind)
        if value.kind is Kind.DURATION:
            return duration(counted_in(value, self.unit), self.unit)
        width = math.prod(value.data.shape[1:])
        if self.levels is None and width != len(self.columns):
            raise DataError(
                f"{shortened(self.node.text)} was fitted with {len(self.columns)} columns, but "
                f"now has {width}."
            )
        return value

    def _on_levels(self, value: Value, levels: Levels) -> Value:
        try:
            return levels.impose(value if value.kind in CATEGORICAL else as_factor(value))
        except Misuse as misuse:
            if value.kind not in CODED:
                raise changed_type(self.node, self.kind, value.kind) from None
            raise explained(misuse, self.node.text, Stage.PREDICTION) from None


def _family(kind: Kind) -> Kind:
    """Kinds of one family can stand for each other."""
    if kind in CODED:
        return Kind.FACTOR
    return kind if kind is Kind.LOGICAL or kind in TIMES else Kind.NUMBER


def conformed(frame: ModelFrame, variables: Mapping[str, Variable]) -> ModelFrame:
    values = {text: each.conform(frame.predictors[text]) for text, each in variables.items()}
    for text in frame.averaged:
        frame = replace(frame, shares=frame.shares | {text: variables[text].shares})
        codes = values[text].data
        values[text] = values[text].holding(np.where(codes < 0, len(variables[text].totals), codes))
    is_same = [*values] == [*frame.predictors] and all(
        map(operator.is_, values.values(), frame.predictors.values())
    )
    return frame if is_same else replace(frame, predictors=values)
