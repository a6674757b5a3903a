"""The right side of the formula as a function of the parameters, with its derivatives."""

import operator
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import DataError, RlinregWarning, counted, shortened
from rlinreg.formula.syntax import Call, Chain, Group, Name, Node, Unary
from rlinreg.frame.evaluate import Evaluator, explained
from rlinreg.frame.learning import Memory, Stage
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.scope import Scope, function_key
from rlinreg.frame.table import DictTable
from rlinreg.frame.values import CODED, Kind, Misuse, Value, column_numbers
from rlinreg.inference.delta import _FUNCTIONS as SMOOTH_FUNCTIONS
from rlinreg.models.nls.formula import names_in

# A value, and its derivative by the position of each parameter on which it depends.
Dual = tuple[Any, dict[int, Any]]
# Takes the parameters, and whether to differentiate.
Function = Callable[[Floats, bool], Dual]
# Each operation, and its derivatives in x and in y, given those and its result z.
_OPERATORS: dict[str, tuple[Callable[..., Any], ...]] = {
    "+": (operator.add, lambda *_: 1.0, lambda *_: 1.0),
    "-": (operator.sub, lambda *_: 1.0, lambda *_: -1.0),
    "*": (operator.mul, lambda x, y, z: y, lambda x, y, z: x),
    "/": (operator.truediv, lambda x, y, z: 1 / y, lambda x, y, z: -z / y),
    "^": (np.power, lambda x, y, z: y * x ** (y - 1), lambda x, y, z: z * np.log(x + (z == 0))),
}
# The relative step at which a central difference is most accurate.
_STEP = 6e-6


@dataclass(frozen=True)
class Curve:
    """Each name in the `tree` is a parameter, which has its `places`, or is `known`.

    What is known is the constants and the user's own functions, and then `on` adds the variables.
    """

    tree: Node
    places: dict[str, range]
    known: dict[str, Any]

    @np.errstate(all="ignore")
    def means(self, estimates: Floats, frame: ModelFrame) -> Floats:
        return np.zeros(frame.size) + self.on(frame.predictors)(estimates, False)[0]

    def on(self, variables: dict[str, Value]) -> Function:
        """Reads the tree once, since a search calls the result many times."""
        return replace(self, known=self.known | variables)._function(self.tree)

    def _function(self, node: Node) -> Function:
        places = self.places
        match node:
            case Name(text, name) if name not in places:
                try:
                    column = column_numbers(self.known[name]).astype(float, copy=False)
                except Misuse as misuse:
                    raise explained(misuse, text) from None
                return lambda *_: (column, {})
            case Name(_, name) if len(places[name]) == 1:
                place = places[name][0]
                return lambda at, slopes: (at[place], {place: 1.0} if slopes else {})
            case Name(text):
                raise DataError(f"{text} has several starting values, so write {text}[group].")
            case Call(_, "[", ((_, Name(_, name)), (_, Name(_, by)))) if name in places:
                own = places[name]
                rows = own.start + _positions(node.text, self.known.get(by), len(own))
                return lambda at, slopes: (at[rows], {p: 1.0 * (rows == p) for p in own if slopes})
            case Group(_, inner) | Unary(_, "+", inner) | Call(_, "I", ((_, inner),)):
                return self._function(inner)
            case Unary(_, "-", operand):
                return partial(_chained, lambda *_: (0.0, {}), [("-", self._function(operand))])
            case Chain(_, first, links) if all(sign in _OPERATORS for sign, _ in links):
                rest = [(sign, self._function(right)) for sign, right in links]
                return partial(_chained, self._function(first), rest)
            case Call(_, name, ((_, argument),)) if (
                name in SMOOTH_FUNCTIONS and function_key(name) not in self.known
            ):
                return partial(_composed, *SMOOTH_FUNCTIONS[name], self._function(argument))
        return partial(self._by_differences, node)

    def _by_differences(self, node: Node, at: Floats, wants_slopes: bool) -> Dual:
        """For what has no rule above, such as ifelse() or the user's own function."""
        slopes = {}
        for name in names_in(node) if wants_slopes else ():
            for place in self.places.get(name, ()):
                step = np.eye(1, len(at), place)[0] * _STEP * (abs(at[place]) or 1)
                up, down = (self._plainly(node, at + side * step) for side in (1, -1))
                slopes[place] = (up - down) / (2 * step[place])
        return self._plainly(node, at), slopes

    def _plainly(self, node: Node, at: Floats) -> Floats:
        parameters = {name: Value(at[places]) for name, places in self.places.items()}
        known = {
            name: Value(each.data.astype(float), Kind.LOGICAL) if _is_logical(each) else each
            for name, each in self.known.items()
        }
        scope = Scope(DictTable({}), known | parameters)
        # A trial value may well leave a function's domain.
        with warnings.catch_warnings(action="ignore", category=RlinregWarning):
            value = Evaluator(scope, Memory(), Stage.TRAINING).value(node)
        sizes = {1, *(each.size for each in known.values() if isinstance(each, Value))}
        if value.kind in CODED or value.data.ndim > 1 or value.size not in sizes:
            raise DataError(f"{shortened(node.text)} must give one number for each row.")
        return value.data


def _is_logical(thing: Any) -> bool:
    return isinstance(thing, Value) and thing.kind is Kind.LOGICAL


def _composed(
    function: Callable[..., Any],
    derivative: Callable[..., Any],
    argument: Function,
    at: Floats,
    wants_slopes: bool,
) -> Dual:
    x, inner = argument(at, wants_slopes)
    value = function(x)
    slope = derivative(x) if inner and derivative is not function else value
    return value, {place: slope * each for place, each in inner.items()}


def _chained(
    first: Function, links: list[tuple[str, Function]], at: Floats, wants_slopes: bool
) -> Dual:
    x, left = first(at, wants_slopes)
    for sign, function in links:
        operation, in_x, in_y = _OPERATORS[sign]
        y, right = function(at, wants_slopes)
        z = operation(x, y)
        slopes: dict[int, Any] = {}
        for inner, derivative in ((left, in_x), (right, in_y)):
            outer = derivative(x, y, z) if inner else 0
            for place, each in inner.items():
                slope = outer * each
                if sign == "^":  # As for (x / b)^0.5 where x is 0.
                    slope = np.where(each == 0, 0, slope)
                slopes[place] = slopes[place] + slope if place in slopes else slope
        x, left = z, slopes
    return x, left


def _positions(text: str, index: Value | None, count: int) -> np.ndarray:
    if index is not None and index.kind in CODED and len(index.labels) == count:
        return index.data
    if index is not None and not index.labels and np.isin(index.data - 1, range(count)).all():
        return index.data.astype(np.intp) - 1
    raise DataError(
        f"In {shortened(text)}, start gives {counted(count, 'value')}, so the index must be a "
        "factor with as many levels, or whole numbers from 1 to that."
    )
