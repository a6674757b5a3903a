"""Read `variables`: which ones have effects, and at which of their values."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial, reduce
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, pooled
from rlinreg.design.variables import Variable
from rlinreg.errors import RlinregError, listing, suggestion
from rlinreg.formula.syntax import Call, Name, spelled, walk
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.values import CATEGORICAL, CODED, Kind, Value
from rlinreg.marginal_means.effects.population import Population, Source, joined, shown
from rlinreg.marginal_means.effects.scenarios import Scenario, names_in
from rlinreg.marginal_means.labels import as_list, as_texts
from rlinreg.rows.base import Total

_MAKE_FACTORS = ("factor", "as.factor", "ordered", "as.ordered", "as.character", "interaction", "C")
_READ_OTHER_ROWS = ("lag", "lead", "diff")
_PAIRS: dict[str, Any] = {
    "reference": lambda places: [(places[0], other) for other in places[1:]],
    "sequential": pairwise,
    "pairwise": partial(combinations, r=2),
    "minmax": lambda places: [(places[0], places[-1])],
}


class Contrast(NamedTuple):
    """The `high` scenario against the `low`. `ends` names the two, if they are levels."""

    label: str
    high: Scenario
    low: Scenario | None = None
    ends: tuple[str, str] | None = None


class Target(NamedTuple):
    """A variable. `values` has its levels if it `is_discrete`, and else its least and greatest."""

    name: str
    values: Value
    is_discrete: bool
    sd: float = np.nan

    def at(self, number: float) -> Scenario:
        return Scenario(((self.name, number),))

    def numbers(self, given: Any) -> Floats:
        """The user's values, as the variable holds them."""
        if self.values.kind not in CATEGORICAL:
            return checks.finite_array(f"The value of {self.name} in variables", given, "numbers")
        levels, asked = self.texts(self.values.data), as_texts(np.array(as_list(given)).tolist())
        if not asked or not set(asked) <= set(levels):
            raise RlinregError(f"{self.name} has the levels {listing(levels)}, not {given!r}.")
        return self.values.data[[levels.index(text) for text in asked]]

    def column(self, numbers: Any) -> Any:
        values = self.values.holding(np.array(numbers, self.values.data.dtype))
        is_fraction = values.kind is Kind.INTEGER and (values.data % 1).any()
        return values.data if is_fraction else shown(values)

    def texts(self, numbers: Any) -> list[str]:
        return as_texts(self.column(numbers).tolist())

    def between(self, low: float, high: float) -> Contrast:
        first, second = self.texts([high, low])
        return Contrast(f"{first} - {second}", self.at(high), self.at(low), (first, second))

    def slope(self) -> Contrast:
        low, high = self.values.data
        return Contrast("dY/dX", Scenario(moved=self.name, span=high - low or abs(high) or 1.0))

    def contrasts(self, given: Any, population: Population) -> list[Contrast]:
        name, argument = self.name, f"The contrast of {self.name} in variables"
        if pd.api.types.is_list_like(given):
            if len(ends := self.numbers(given)) != 2:
                raise checks.refusal(argument, "two values, from the first to the second", given)
            return [self.between(*ends)]
        if self.is_discrete:
            pairs = _PAIRS[checks.choice(argument, "reference" if given is None else given, _PAIRS)]
            return [self.between(*pair) for pair in pairs(self.values.data)]
        if not isinstance(given, str):
            [size] = self.numbers(1 if given is None else given)
            return [Contrast(f"{size:+.15g}", Scenario(moved=name, shift=size), Scenario())]
        checks.choice(argument, given, ("sd", "2sd", "iqr", "minmax"))
        _require_fitted(population, name)
        if given == "minmax":
            return [self.between(*self.values.data)._replace(label="Max - Min", ends=None)]
        if given == "iqr":
            low, high = np.quantile(self.every(population), [0.25, 0.75])
            return [self.between(low, high)._replace(label="Q3 - Q1", ends=None)]
        text, half = ("sd/2", self.sd / 2) if given == "sd" else ("sd", self.sd)
        up, down = (Scenario(moved=name, shift=shift) for shift in (half, -half))
        return [Contrast(f"(x + {text}) - (x - {text})", up, down)]

    def grid(self, given: Any, population: Population) -> Floats:
        """The values at which to predict: by default the levels, or Tukey's five numbers."""
        if given is not None or self.is_discrete:
            return self.values.data if given is None else pd.unique(self.numbers(given))
        _require_fitted(population, self.name)
        x = np.sort(self.every(population))
        half = (len(x) + 1) // 2
        return np.unique([x[0], *map(np.median, (x[:half], x, x[-half:])), x[-1]])

    def every(self, population: Population) -> Floats:
        rows, source = population.fitted.rows([self.name])
        return source.counted(rows.whole(f"Finding the quartiles of {self.name}"), self.name).data


def _require_fitted(population: Population, name: str) -> None:
    if population.is_loaded:
        raise RlinregError(
            f"A saved model holds no rows, so the spread of {name} is not known. Give its values, "
            f"as in variables={{{name!r}: [1, 2]}}."
        )


def read_variables(population: Population, given: Any) -> list[tuple[Target, Any]]:
    """Each variable, with what was asked of it. None asks for all."""
    recipe, variables = population.fit.recipe, (population.maker.variables or {}).values()
    plain = {v.node.name: v for v in variables if isinstance(v.node, Name)}
    roots = [*(each.node for each in variables), *recipe.terms.offsets]
    known = sorted(names_in(*roots).difference(recipe.constants))
    if given is None:
        given = [name for name in known if name not in plain or len(plain[name].columns) < 2]
    # The variables of an offset that was given as an argument can be asked for by name.
    known += sorted(names_in(*recipe.spec.offsets) - {*known, *recipe.constants, "(offset)"})
    if not all(isinstance(name, str) for name in as_list(given)):
        raise checks.refusal("variables", "the names of columns", given)
    asked = dict(given) if isinstance(given, Mapping) else dict.fromkeys(as_list(given))
    if not asked:
        raise RlinregError("There is no variable to take the effect of.")
    calls = [node for root in roots for node in walk(root) if isinstance(node, Call)]
    shifted = names_in(*(call for call in calls if call.function in _READ_OTHER_ROWS))
    for name in asked:
        if name not in known:
            advice = suggestion(name, known, 0.7) or f" Its variables are: {listing(known)}."
            raise RlinregError(f"{listing([name])} is no variable of the model.{advice}")
        if name in shifted:
            raise RlinregError(
                f"{name} is lagged or differenced, so a change in it reaches other rows. Make "
                "that term a column of the data, or choose others with variables=."
            )
    makers = [call for call in calls if call.function in _MAKE_FACTORS]
    factors = {n.name for call in makers for _, n in call.arguments if isinstance(n, Name)}
    targets = {}
    for name, each in plain.items():
        if each.levels and each.kind in CODED:
            codes = np.arange(len(each.levels.labels))
            targets[name] = Target(name, Value(codes, each.kind, *each.levels[:2]), True)
    if others := [name for name in asked if name not in targets]:
        rows, source = population.fitted.rows(others)
        parts = rows.reduce(partial(_surveyed, source, factors)).value
        if not parts:
            raise RlinregError("There are no rows to average over.")
        targets |= {name: _target(name, [p[name] for p in parts], factors) for name in others}
        if population.is_loaded:
            targets |= {n: _as_fitted(targets[n], variables) for n in factors.intersection(others)}
    return [(targets[name], asked[name]) for name in asked]


def _as_fitted(target: Target, variables: Iterable[Variable]) -> Target:
    """New rows may lack some levels. A loaded fit knows those of a plain factor(x)."""
    name, values = target.name, target.values
    for each in variables:
        if each.levels and each.kind in CODED and names_in(each.node) == {name}:
            labels, keys = each.levels[:2]
            if len(values.data) >= len(labels):
                continue
            if not keys or each.node.text != f"factor({spelled(name)})":
                raise RlinregError(
                    f"A saved model holds no rows, so newdata must have every level of {name}. Or "
                    "choose others with variables=."
                )
            coded = Value(np.arange(len(labels)), values.kind, labels, keys)
            values = coded if values.kind in CODED else values.holding(np.array(keys))
    return target._replace(values=values)


class _Survey(NamedTuple):
    """A variable's distinct values or its extremes, and its count, mean and sum of squares."""

    values: Value
    is_binary: bool
    moments: tuple[int, Any, Any]


def _surveyed(source: Source, factors: set[str], frame: ModelFrame) -> Total:
    found = {}
    for name in source.keys if source.row_weights(frame).any() else ():
        value = joined([source.counted(frame, name)])
        x, is_factor = value.data, name in factors or value.kind in CODED
        values = value.holding(pd.unique(x) if is_factor else np.array([x.min(), x.max()]))
        moments = len(x), x.mean(), x.var() * len(x)
        found[name] = _Survey(values, bool(((x == 0) | (x == 1)).all()), moments)
    return Total([found] if found else [])


def _target(name: str, parts: Sequence[_Survey], factors: set[str]) -> Target:
    values = joined([part.values for part in parts])
    distinct = np.unique(values.data)
    if values.kind is Kind.LOGICAL:
        return Target(name, values.holding(np.arange(2.0)), True)
    is_binary = len(distinct) == 2 and all(part.is_binary for part in parts)
    if is_binary or name in factors or values.kind in CODED:
        return Target(name, values.holding(distinct), True)
    count, _, squares = reduce(pooled, (part.moments for part in parts))
    sd = (squares / max(count - 1, 1)) ** 0.5
    return Target(name, values.holding(distinct[[0, -1]]), False, sd)
