"""The rows over which effects are averaged, with their groups and weights."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import limits
from rlinreg.arrays import Floats, Integers
from rlinreg.errors import DataError, LimitError, RlinregError, RlinregWarning, listing, warn
from rlinreg.fitting.extras import with_extras
from rlinreg.formula.syntax import Name, spelled
from rlinreg.frame.factors import Levels, as_factor
from rlinreg.frame.learning import Stage
from rlinreg.frame.model_frame import FrameSpec, ModelFrame, Tally
from rlinreg.frame.values import CATEGORICAL, CODED, Kind, Value
from rlinreg.interface.hooks import estimates
from rlinreg.interface.model import Model
from rlinreg.marginal_means.effects.responses import Groups, Response
from rlinreg.marginal_means.effects.scenarios import Counterfactuals, Scenario, names_in
from rlinreg.marginal_means.reference import Axis
from rlinreg.rows.base import Absent, Rows, Total
from rlinreg.rows.frames import FrameMaker


class Source(NamedTuple):
    """Where a frame holds each variable as it was before the formula, and the weights."""

    keys: dict[str, str]
    weights: str | bool = False

    def column(self, frame: ModelFrame, name: str) -> Value:
        value = (frame.extras | frame.predictors)[self.keys[name]]
        return Value(value.data * 1.0, value.kind) if value.kind is Kind.LOGICAL else value

    def row_weights(self, frame: ModelFrame) -> Floats:
        """A row that had no weight in the fit has none here."""
        if self.weights is True:
            if frame.weights is None:
                raise RlinregError("wts=True is for the rows of a weighted fit. Name a column.")
            return frame.weights
        counts = np.ones(frame.size) if frame.weights is None else np.sign(frame.weights)
        if not self.weights:
            return counts
        value = frame.extras[self.weights]
        if value.kind in CODED or not value.is_finite() or (value.data < 0).any():
            raise DataError("wts must be finite numbers, each 0 or more.")
        return value.data * counts

    def counted(self, frame: ModelFrame, name: str) -> Value:
        """The variable in the rows that have weight."""
        return self.column(frame, name).take(np.flatnonzero(self.row_weights(frame)))


class Averages(NamedTuple):
    """`values` has each average and then its gradient, by scenarios, groups and classes."""

    groups: pd.DataFrame
    values: Floats
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Population:
    fit: Model
    response: Response
    newdata: Any = None
    wts: Any = None

    @property
    def is_loaded(self) -> bool:
        return isinstance(self.fit.rows, Absent)

    @property
    def fitted(self) -> "Population":
        """The fitted rows say what a variable is like. A loaded fit has only the new ones."""
        return Population(self.fit, self.response, self.newdata if self.is_loaded else None)

    @cached_property
    def maker(self) -> FrameMaker:
        recipe = self.fit.recipe
        designs = (recipe.design, *self.response.designs)
        variables = {text: each for design in designs for text, each in design.variables.items()}
        spec = FrameSpec({text: v.node for text, v in variables.items()}, recipe.spec.offsets)
        return FrameMaker(spec, recipe.constants, recipe.memory, Stage.PREDICTION, variables)

    def rows(self, names: Sequence[str]) -> tuple[Rows, Source]:
        """With these variables, and the weights."""
        fit, wts, recipe = self.fit, self.wts, self.fit.recipe
        nodes = self.maker.spec.predictors.items()
        held = {n.name: text for text, n in nodes if isinstance(n, Name) and n.name in names}
        others = {name: spelled(name) for name in names if name not in held}
        is_given = not (wts is None or isinstance(wts, bool))
        if self.newdata is not None:
            extras = {f"variable: {name}": Name(text, name) for name, text in others.items()}
            spec = replace(recipe.spec, extras={**recipe.spec.extras, **extras})
            recipe = replace(recipe, spec=spec)
            needs = self.response.designs, [*self.response.extras, *extras]
            rows = recipe.new_rows(self.newdata, wts if is_given else None, fit.call.env, *needs)
            found = dict(zip(others, extras, strict=True))
            return rows, Source(held | found, is_given or bool(wts))
        given = [*others.values(), *[f"I({wts})" if isinstance(wts, str) else wts] * is_given]
        rows, keys = with_extras(fit, "wts", dict(enumerate(given))) if given else (fit.rows, [])
        found = dict(zip(others, keys, strict=False))
        return rows, Source(held | found, keys[-1] if is_given else bool(wts))

    def averages(
        self, scenarios: Sequence[Scenario], types: dict[str, Value], by: Sequence[str]
    ) -> Averages:
        spec, recipe = self.maker.spec, self.fit.recipe
        nodes = [node for node in spec.evaluated() if not names_in(node).isdisjoint(types)]
        names = sorted(names_in(*nodes).difference(recipe.constants).union(by))
        rows, source = self.rows(names)
        coefficients = np.nan_to_num(estimates(self.fit))
        # The test of estimability is not needed by the workers, and may hold the fit.
        response = self.response._replace(is_estimable=None)
        begin = partial(Counterfactuals, response, coefficients, self.maker, types)
        width = len(scenarios) * (len(response.classes) or 1) * (len(coefficients) + 1)
        with warnings.catch_warnings():
            if any(scenario.span for scenario in scenarios):
                # A slope's trial steps may leave a spline's range, or a logarithm's.
                warnings.simplefilter("ignore", RlinregWarning)
            parts = rows.reduce(partial(_sums, begin, scenarios, source, by, width)).value
        tally = reduce(Tally.merge, (part.tally for part in parts))
        if self.newdata is not None and tally.dropped:
            warn(f"{tally.describe_missing()} Those rows of newdata are left out of the averages.")
        if not sum(part.weights.sum() for part in parts):
            raise DataError("There are no rows to average over, or all their weights are 0.")
        differs = self.newdata is None and self.wts is not True
        differs &= any(part.has_zero_weights for part in parts)
        notes = ("Rows of zero weight do not count in the averages. In R they do.",) * differs
        return Averages(*_merged([part for part in parts if part.tally.kept], by), notes)


class _Sums(NamedTuple):
    """Over one frame. `labels` has each group's value of each variable."""

    tally: Tally
    labels: dict[str, Value]
    weights: Floats
    totals: Floats
    has_zero_weights: bool = False


def _sums(
    begin: Callable[[ModelFrame, dict[str, Value], Groups], Counterfactuals],
    scenarios: Sequence[Scenario],
    source: Source,
    by: Sequence[str],
    width: int,
    frame: ModelFrame,
) -> Total:
    if not frame.size:
        return Total([_Sums(frame.tally, {}, np.empty(0), np.empty(0))])
    columns = {name: source.column(frame, name) for name in source.keys}
    codes, members = _grouped([columns[name].data for name in by], frame.size)
    if len(members) * width > limits.CELLS:
        raise LimitError(
            f"The effects in {len(members):,} groups take more than {limits.CELLS:,} numbers. "
            "Choose fewer with variables= or by=."
        )
    groups = Groups(codes, len(members), source.row_weights(frame))
    rows = begin(frame, columns, groups)
    totals = np.stack([rows.totals(scenario) for scenario in scenarios], axis=1)
    labels = {name: columns[name].take(members) for name in by}
    weights = np.bincount(codes, groups.weights).astype(float)
    has_zero_weights = frame.weights is not None and not frame.weights.all()
    return Total([_Sums(frame.tally, labels, weights, totals, has_zero_weights)])


def _grouped(columns: Sequence[Any], size: int) -> tuple[Integers, Integers]:
    """Each row's group, in sorted order, and a row of each group."""
    codes: Any = np.zeros(size, dtype=np.intp)
    if columns:
        table = pd.DataFrame(dict(enumerate(columns)))
        codes = table.groupby(list(table), observed=True).ngroup().to_numpy(dtype=np.intp)
    members = np.empty(codes.max() + 1, dtype=np.intp)
    members[codes] = np.arange(size)
    return codes, members


def _merged(parts: Sequence[_Sums], by: Sequence[str]) -> tuple[pd.DataFrame, Floats]:
    values = {name: joined([part.labels[name] for part in parts]) for name in by}
    weights = np.concatenate([part.weights for part in parts])
    codes, members = _grouped([value.data for value in values.values()], len(weights))
    totals = np.zeros((len(members), *parts[0].totals.shape[1:]))
    np.add.at(totals, codes, np.concatenate([part.totals for part in parts]))
    sizes = np.bincount(codes, weights)
    used = np.flatnonzero(sizes)
    labels = {name: shown(value.take(members[used])) for name, value in values.items()}
    averages = totals[used] / sizes[used, None, None, None]
    return pd.DataFrame(labels, pd.RangeIndex(len(used))), averages.swapaxes(0, 1)


def joined(parts: Sequence[Value]) -> Value:
    """End to end. Each partition may have levels of its own."""
    if parts[0].kind not in CODED:
        if parts[0].data.ndim > 1:
            raise DataError(f"A matrix ({listing(parts[0].labels, 3)}) has no levels or slope.")
        return parts[0].holding(np.concatenate([part.data for part in parts]))
    factors = [as_factor(part) for part in parts]
    levels = Levels.of(factors[0])
    for factor in factors[1:]:
        levels = levels.merge(Levels.of(factor))
    codes = np.concatenate([levels.impose(factor).data for factor in factors])
    return Value(codes, parts[0].kind, levels.labels, levels.keys)


def shown(value: Value) -> Any:
    """As a column of a result."""
    if value.kind in CATEGORICAL and value.kind not in CODED:
        return value.data.astype(bool)
    return value.data.astype(int) if value.kind is Kind.INTEGER else Axis(value, True).labels
