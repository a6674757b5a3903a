"""The variables of a reference grid: those that a formula reads, before it transforms them."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.errors import DataError, LimitError, RlinregError, listing, suggestion
from rlinreg.fitting.extras import with_extras
from rlinreg.formula.syntax import Name, Node, walk
from rlinreg.frame.columns import read_object
from rlinreg.frame.evaluate import explained
from rlinreg.frame.factors import Levels, as_factor, as_text, recoded
from rlinreg.frame.learning import Stage
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.times import counted_in
from rlinreg.frame.values import CATEGORICAL, CODED, FACTORS, INSTANTS, TIMES, Kind, Misuse, Value
from rlinreg.interface.model import Model
from rlinreg.limits import LEVELS
from rlinreg.marginal_means.labels import as_texts
from rlinreg.rows.base import Rows

_OFFSET = "(offset)"
_EXTRA = "variable"


class Axis(NamedTuple):
    """A variable's values in the grid. The rows can be counted at them if it `is_discrete`."""

    values: Value
    is_discrete: bool
    span: float = 0.0

    @property
    def size(self) -> int:
        return self.values.size

    @property
    def labels(self) -> Any:
        """Numbers as they are, and anything else as text."""
        values = self.values
        if values.kind in CATEGORICAL or values.kind in INSTANTS:
            text = as_text(values)
            return np.array(text.labels, dtype=object)[text.data]
        return values.data

    def codes(self, value: Value) -> Any:
        """The place of each row's value, or -1."""
        if value.kind in CODED:
            return recoded(value.data, pd.Index(self.labels).get_indexer(pd.Index(value.labels)))
        return pd.Index(self.values.data).get_indexer(pd.Index(value.data, dtype=float))


class _Description(NamedTuple):
    """A variable over some rows. `distinct` is None once there are over `most` values.

    `empty` has the variable's type, and none of its rows.
    """

    empty: Value
    rows: int
    most: int
    levels: Levels | None = None
    mean: Any = 0.0
    lowest: float = math.inf
    highest: float = -math.inf
    distinct: Floats | None = None

    @classmethod
    def of(cls, value: Value, most: int) -> "_Description":
        empty, data = value.holding(value.data[:0].copy()), value.data
        if not value.size:
            return cls(empty, 0, most)
        if value.kind in CODED:
            return cls(empty, value.size, most, Levels.of(as_factor(value)))
        distinct = None
        # A covariate's first rows nearly always have too many values, which spares hashing all.
        if data.ndim == 1 and len(pd.unique(data[: 50 * most])) <= most:
            distinct = np.sort(pd.unique(data)).astype(float)
        described = cls(empty, value.size, most, None, data.mean(axis=0), data.min(), data.max())
        return described._with(distinct)

    def _with(self, distinct: Floats | None) -> "_Description":
        is_few = distinct is not None and len(distinct) <= self.most
        return self._replace(distinct=distinct if is_few else None)

    def merge(self, other: "_Description") -> "_Description":
        if not (self.rows and other.rows):
            return self if self.rows else other
        rows = self.rows + other.rows
        merged = self._replace(
            rows=rows,
            levels=self.levels.merge(other.levels) if self.levels and other.levels else None,
            mean=self.mean + (other.mean - self.mean) * (other.rows / rows),
            lowest=min(self.lowest, other.lowest),
            highest=max(self.highest, other.highest),
        )
        if self.distinct is None or other.distinct is None:
            return merged._with(None)
        return merged._with(np.union1d(self.distinct, other.distinct))

    def axis(self) -> Axis:
        if self.levels:
            return _factor_axis(self.levels, self.empty.kind)
        span = float(self.highest - self.lowest)
        if self.distinct is not None:
            labels = () if self.empty.kind is Kind.LOGICAL else self.empty.labels
            return Axis(self.empty.holding(self.distinct)._replace(labels=labels), True, span)
        kind = Kind.NUMBER if self.empty.kind is Kind.INTEGER else self.empty.kind
        return Axis(self.empty.holding(np.array([self.mean]))._replace(kind=kind), False, span)


class _Descriptions(NamedTuple):
    described: dict[str, _Description]

    @classmethod
    def of(cls, most: dict[str, int], frame: ModelFrame) -> "_Descriptions":
        values = _values(frame)
        return cls({name: _Description.of(values[name], count) for name, count in most.items()})

    def merge(self, other: "_Descriptions") -> "_Descriptions":
        return _Descriptions(
            {name: each.merge(other.described[name]) for name, each in self.described.items()}
        )


class _Counts(NamedTuple):
    """The total weight in each cell that occurs, indexed by its place on each axis."""

    weights: pd.Series

    @classmethod
    def of(cls, axes: dict[str, Axis], frame: ModelFrame) -> "_Counts":
        values = _values(frame)
        codes = [pd.Series(axis.codes(values[name]), name=name) for name, axis in axes.items()]
        weights = pd.Series(np.ones(frame.size) if frame.weights is None else frame.weights)
        return cls(weights.groupby(codes, sort=False).sum())

    def merge(self, other: "_Counts") -> "_Counts":
        both = pd.concat(self + other)
        return _Counts(both.groupby(level=both.index.names, sort=False).sum())


def _values(frame: ModelFrame) -> dict[str, Value]:
    extras = {key.removeprefix(f"{_EXTRA}: "): value for key, value in frame.extras.items()}
    offset = {} if frame.offset is None else {_OFFSET: Value(frame.offset)}
    return extras | offset | frame.predictors


def _factor_axis(levels: Levels, kind: Kind) -> Axis:
    codes = np.flatnonzero([label in levels.used for label in levels.labels])
    return Axis(Value(codes, kind, levels.labels, levels.keys), True)


@dataclass(frozen=True, eq=False)
class Reference:
    """A fit's underlying variables, and what its rows show of them."""

    fit: Model

    @cached_property
    def variables(self) -> dict[str, Name]:
        """By their text, in the formula's order."""
        predictors = (each.node for each in self.fit.design.variables.values())
        roots = (*predictors, *self.fit.recipe.terms.offsets)
        return {node.text: node for root in roots for node in self._names(root)}

    def _names(self, root: Node) -> list[Name]:
        constants = self.fit.recipe.constants
        return [n for n in walk(root) if isinstance(n, Name) and n.name not in constants]

    def within(self, *roots: Node) -> set[str]:
        return {node.text for root in roots for node in self._names(root)}

    @cached_property
    def in_terms(self) -> list[set[str]]:
        design = self.fit.design
        return [self.within(*(design.variables[v].node for v in t.variables)) for t in design.terms]

    def find(self, argument: str, name: Any) -> str:
        """The text of the variable that an argument names, with or without its backticks."""
        for text, node in self.variables.items():
            if isinstance(name, str) and name in (text, node.name):
                return text
        known = listing(self.variables, 12) or "none"
        advice = suggestion(str(name), self.variables, 0.7) or f" Its variables are: {known}."
        raise RlinregError(
            f"{argument} names {listing([name])}, which is no variable of the model.{advice}"
        )

    @cached_property
    def _rows(self) -> Rows:
        """The fitted rows, with any variable that the model holds only transformed as an extra."""
        texts = [text for text in self.variables if text not in self.fit.design.variables]
        texts += self._offsets[1:]
        return with_extras(self.fit, _EXTRA, " + ".join(texts))[0] if texts else self.fit.rows

    @property
    def _offsets(self) -> list[str]:
        """If an offset was given as an argument, the whole offset and the formula's shares."""
        shares = [f"I({node.text})" for node in self.fit.recipe.terms.offsets]
        return [_OFFSET, *shares] if "offset" in self.fit.call.per_row else []

    def axes(self, at: Any, kept: Collection[str]) -> tuple[dict[str, Axis], float]:
        """Each variable's values, and the mean of an offset that was given as an argument.

        A factor has its levels, and a covariate its mean. A covariate has each of its values
        instead if it has only two, if the formula makes a factor of it, or if it is `kept`.
        """
        if not isinstance(at, Mapping):
            raise RlinregError('at must be a dict of variables and values, as in {"x": [1, 2]}.')
        given = {self.find("at", name): values for name, values in at.items()}
        predictors = self.fit.design.variables
        factors = [each.node for each in predictors.values() if each.kind in FACTORS]
        whole = self.within(*factors) | set(kept)
        axes = {
            text: _factor_axis(each.levels, each.kind)
            for text, each in predictors.items()
            if text in self.variables and each.levels and each.kind in CODED
        }
        most = {text: LEVELS if text in whole else 2 for text in self.variables if text not in axes}
        most |= dict.fromkeys(self._offsets, 0)
        described = self._rows.reduce(partial(_Descriptions.of, most)).described if most else {}
        axes |= {text: each.axis() for text, each in described.items()}
        for text in whole.difference(given):
            if not axes[text].is_discrete and axes[text].values.data.ndim == 1:
                raise LimitError(
                    f"{text} has over {LEVELS:,} values, too many to give each a place in the "
                    "grid. Choose some with at=, or make its groups a column of the data."
                )
        axes |= {text: _chosen(text, axes[text], values) for text, values in given.items()}
        total, *shares = [float(described[text].mean) for text in self._offsets] or [0.0]
        return {text: axes[text] for text in self.variables}, total - sum(shares)

    def counts(self, axes: dict[str, Axis]) -> tuple[dict[str, Any], Floats]:
        """The cells that have rows: their places on each discrete axis, and their weights."""
        discrete = {text: axis for text, axis in axes.items() if axis.is_discrete}
        if not discrete:
            return {}, np.ones(1)
        weights = self._rows.reduce(partial(_Counts.of, discrete)).weights
        codes = {text: weights.index.get_level_values(text).to_numpy() for text in discrete}
        used = (weights.to_numpy() > 0) & (np.min([*codes.values()], axis=0) >= 0)
        return {text: each[used] for text, each in codes.items()}, weights.to_numpy()[used]


def _chosen(name: str, axis: Axis, given: Any) -> Axis:
    """The axis with the values that `at` gives it."""
    own, value = axis.values, read_object(given, f"{name} in at")
    if own.data.ndim > 1 or value.data.ndim > 1:
        raise DataError(f"at takes a list of values for a variable of one column, unlike {name}.")
    if not value.size or not value.is_finite():
        raise DataError(f"at must give {name} at least one value, and none missing or infinite.")
    value = value.take(np.sort(np.unique(value.data, return_index=True)[1]))
    if own.kind in CODED or (axis.is_discrete and value.kind in CODED):
        labels = tuple(as_texts(axis.labels))
        try:
            places = Levels(labels, (), frozenset()).impose(as_factor(value)).data
        except Misuse as misuse:
            raise explained(misuse, f"at's {name}", Stage.PREDICTION) from None
        return axis._replace(values=own.take(places))
    if value.kind is not own.kind and {value.kind, own.kind} & {*CATEGORICAL, *TIMES}:
        raise DataError(f"{name} was fitted as {own.kind.value}, but at gives {value.kind.value}.")
    data = counted_in(value, own.unit) if own.kind is Kind.DURATION else value.data
    is_observed = axis.is_discrete and bool(np.isin(data, own.data).all())
    kind = Kind.NUMBER if own.kind is Kind.INTEGER and not is_observed else own.kind
    return Axis(own.holding(data)._replace(kind=kind), is_observed, axis.span)
