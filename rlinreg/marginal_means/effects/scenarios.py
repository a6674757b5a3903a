"""Sum a model's means, or their slopes, over rows in which some variables are changed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats, Mask
from rlinreg.formula.syntax import Name, Node, walk
from rlinreg.frame.evaluate import Evaluator
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.table import DictTable
from rlinreg.frame.values import Kind, Value
from rlinreg.marginal_means.effects.responses import Groups, Response
from rlinreg.rows.frames import FrameMaker

# A slope's first step, as a share of the variable's range, and how it shrinks in each round.
_FIRST_STEP, _SHRINKAGE, _ROUNDS = 2.0**-11, 16, 20
# The error goes with the step's square, so that of the smaller of two is 256 times less than this.
_AGREEMENT = 2e-5


class Scenario(NamedTuple):
    """Variables that are `fixed` at values, or one that is `moved` by a `shift`.

    With the variable's `span` in place of a shift, it is the slope that is wanted.
    """

    fixed: tuple[tuple[str, float], ...] = ()
    moved: str = ""
    shift: float = 0.0
    span: float | None = None


def names_in(*roots: Node) -> set[str]:
    return {node.name for root in roots for node in walk(root) if isinstance(node, Name)}


@dataclass(frozen=True)
class Counterfactuals:
    """A frame with the `columns` from which `maker` computes its predictors and offsets.

    `types` has each variable that may be fixed, with the levels to which its codes refer.
    """

    response: Response
    coefficients: Floats
    maker: FrameMaker
    types: dict[str, Value]
    frame: ModelFrame
    columns: dict[str, Value]
    groups: Groups

    @np.errstate(all="ignore")
    def totals(self, scenario: Scenario) -> Floats:
        """By groups and classes: the sum, and then its gradient."""
        if scenario.span is not None:
            return self._slopes(scenario.moved, scenario.span)
        changes = {}
        for name, number in scenario.fixed:
            like = self.types[name]
            changes[name] = like.holding(np.full(self.frame.size, number, like.data.dtype))
        if scenario.moved:
            changes |= self._moved(scenario.moved, scenario.shift)
        frame, means = self._at(changes)
        return self._joined(means, self.response.gradients(frame, means, self.groups))

    def _joined(self, values: Floats, gradients: Floats) -> Floats:
        return np.concatenate([self.groups.totals(values)[..., None], gradients], axis=2)

    def _moved(self, name: str, shift: Floats | float) -> dict[str, Value]:
        value = self.columns[name]
        kind = Kind.NUMBER if value.kind is Kind.INTEGER else value.kind
        return {name: value.holding(value.data + shift)._replace(kind=kind)}

    def _evaluator(self, changes: dict[str, Value]) -> Evaluator:
        return self.maker.evaluator(DictTable(self.columns | changes))

    def _at(self, changes: dict[str, Value], is_slope: bool = False) -> tuple[ModelFrame, Floats]:
        """The changed frame and its means, which are NaN where the formula has no value."""
        evaluator, frame = self._evaluator(changes), self.frame
        predictors, offset = dict(frame.predictors), frame.offset
        unknown = np.zeros(frame.size, dtype=bool)
        for text, variable in (self.maker.variables or {}).items():
            # A step such as I(x > 0) adds nothing to the slope on either side of it.
            if names_in(variable.node).isdisjoint(changes) or (is_slope and variable.levels):
                continue
            value, old = variable.conform(evaluator.value(variable.node)), predictors[text]
            data, lost = value.data.reshape(old.data.shape), _is_lost(value)
            if lost.any():
                data, unknown = np.where(lost, old.data.T, data.T).T, unknown | lost
            predictors[text] = old.holding(data.astype(old.data.dtype, copy=False))
        for node in self.maker.spec.offsets:
            if offset is not None and not names_in(node).isdisjoint(changes):
                change = evaluator.value(node).data - self._evaluator({}).value(node).data
                offset = offset + change.reshape(-1)
        frame = replace(frame, predictors=predictors, offset=offset) if changes else frame
        means = self.response.means(frame).reshape(frame.size, -1)
        return frame, np.where(unknown[:, None], np.nan, means) if unknown.any() else means

    @cached_property
    def _rounding(self) -> Floats:
        """Of each mean, which is larger where large terms cancel."""
        frame, means = self._at({})
        size = frame.size
        evenly = Groups(np.zeros(size, dtype=np.intp), 1, np.full(size, 1 / size))
        gradient = self.response.gradients(frame, means, evenly)[0, :, : len(self.coefficients)]
        terms = np.abs(np.nan_to_num(gradient)) @ np.abs(self.coefficients)
        return 8 * np.finfo(float).eps * (np.abs(means) + terms)

    def _slopes(self, name: str, span: float) -> Floats:
        """Central differences. Each row's step shrinks until the slope no longer depends on it.

        So log(x) is as accurate at 1e-9 as at 1e9, and a row that has no slope gets NaN.
        """
        x = self.columns[name].data
        steps = np.maximum(_FIRST_STEP * span, 2.0**-24 * np.abs(x))
        unsettled, slopes = self.groups.weights > 0, None
        for _ in range(_ROUNDS):
            high, low = (self._at(self._moved(name, s), is_slope=True) for s in (steps, -steps))
            widths = (x + steps) - (x - steps)
            coarser, slopes = slopes, (high[1] - low[1]) / widths[:, None]
            if coarser is not None:
                allowed = _AGREEMENT * np.abs(slopes) + self._rounding / widths[:, None]
                unsettled &= ~(np.abs(slopes - coarser) <= allowed).all(axis=1)
            if not unsettled.any():
                break
            steps = np.where(unsettled, steps / _SHRINKAGE, steps)
        assert slopes is not None
        slopes[unsettled] = np.nan
        groups = self.groups.times(1 / widths)
        upper, lower = (self.response.gradients(*side, groups) for side in (high, low))
        return self._joined(slopes, upper - lower)


def _is_lost(value: Value) -> Mask:
    if value.data.dtype.kind == "i":
        return value.missing()
    return ~np.isfinite(value.data).reshape(value.size, -1).all(axis=1)
