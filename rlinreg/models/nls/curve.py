"""The right side of the formula as a function of the parameters, with its derivatives."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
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
# Each operation, and its derivatives in x and in y, given those and its result z.
_OPERATORS: dict[str, tuple[Callable[..., Any], ...]] = {
    "+": (np.add, lambda *_: 1.0, lambda *_: 1.0),
    "-": (np.subtract, lambda *_: 1.0, lambda *_: -1.0),
    "*": (np.multiply, lambda x, y, z: y, lambda x, y, z: x),
    "/": (np.divide, lambda x, y, z: 1 / y, lambda x, y, z: -z / y),
    "^": (np.power, lambda x, y, z: y * x ** (y - 1), lambda x, y, z: z * np.log(x + (z == 0))),
}
# The relative step at which a central difference is most accurate.
_STEP = 6e-6


@dataclass(frozen=True)
class Curve:
    """Each name in the `tree` is a parameter, a constant or a variable of the model frame.

    `places` has each parameter's positions. The user's own functions are among the `constants`.
    """

    tree: Node
    places: dict[str, range]
    constants: dict[str, Any]

    def means(self, estimates: Floats, frame: ModelFrame) -> Floats:
        return np.zeros(frame.size) + self.on(frame.predictors, estimates, False)[0]

    @np.errstate(all="ignore")
    def on(self, variables: dict[str, Value], at: Floats, slopes: bool) -> Dual:
        return _Evaluation(self, self.constants | variables, at, slopes).of(self.tree)


@dataclass
class _Evaluation:
    curve: Curve
    known: dict[str, Any]
    at: Floats
    wants_slopes: bool

    def of(self, node: Node) -> Dual:
        places = self.curve.places
        match node:
            case Name(text, name) if name not in places:
                try:
                    return column_numbers(self.known[name]).astype(float, copy=False), {}
                except Misuse as misuse:
                    raise explained(misuse, text) from None
            case Name(_, name) if len(places[name]) == 1:
                place = places[name][0]
                return self.at[place], {place: 1.0} if self.wants_slopes else {}
            case Name(text):
                raise DataError(f"{text} has several starting values, so write {text}[group].")
            case Call(_, "[", ((_, Name(_, name)), (_, Name(_, by)))) if name in places:
                rows = _positions(node.text, self.known.get(by), len(places[name]))
                slopes = enumerate(places[name] if self.wants_slopes else ())
                return self.at[places[name].start + rows], {p: 1.0 * (rows == k) for k, p in slopes}
            case Group(_, inner) | Unary(_, "+", inner) | Call(_, "I", ((_, inner),)):
                return self.of(inner)
            case Unary(_, "-", operand):
                return _combined("-", (0.0, {}), self.of(operand))
            case Chain(_, first, links) if all(operator in _OPERATORS for operator, _ in links):
                result = self.of(first)
                for operator, right in links:
                    result = _combined(operator, result, self.of(right))
                return result
            case Call(_, name, ((_, argument),)) if (
                name in SMOOTH_FUNCTIONS and function_key(name) not in self.known
            ):
                (function, derivative), (x, inner) = SMOOTH_FUNCTIONS[name], self.of(argument)
                value = function(x)
                slope = derivative(x) if inner and derivative is not function else value
                return value, {place: slope * each for place, each in inner.items()}
        return self._by_differences(node)

    def _by_differences(self, node: Node) -> Dual:
        """For what has no rule above, such as ifelse() or the user's own function."""
        slopes = {}
        for name in names_in(node) if self.wants_slopes else ():
            for place in self.curve.places.get(name, ()):
                step = np.eye(1, len(self.at), place)[0] * _STEP * (abs(self.at[place]) or 1)
                up, down = (self._plainly(node, self.at + side * step) for side in (1, -1))
                slopes[place] = (up - down) / (2 * step[place])
        return self._plainly(node, self.at), slopes

    def _plainly(self, node: Node, at: Floats) -> Floats:
        parameters = {name: Value(at[places]) for name, places in self.curve.places.items()}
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


def _combined(operator: str, left: Dual, right: Dual) -> Dual:
    operation, *derivatives = _OPERATORS[operator]
    value, slopes = operation(left[0], right[0]), dict[int, Any]()
    for (_, inner), derivative in zip((left, right), derivatives, strict=True):
        outer = derivative(left[0], right[0], value) if inner else 0
        for place, each in inner.items():
            slope = outer * each
            if operator == "^":  # As for (x / b)^0.5 where x is 0.
                slope = np.where(each == 0, 0, slope)
            slopes[place] = slopes[place] + slope if place in slopes else slope
    return value, slopes


def _positions(text: str, index: Value | None, count: int) -> np.ndarray:
    if index is not None and index.kind in CODED and len(index.labels) == count:
        return index.data
    if index is not None and not index.labels and np.isin(index.data - 1, range(count)).all():
        return index.data.astype(np.intp) - 1
    raise DataError(
        f"In {shortened(text)}, start gives {counted(count, 'value')}, so the index must be a "
        "factor with as many levels, or whole numbers from 1 to that."
    )
