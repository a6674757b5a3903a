"""Read a formula's response as a chain of invertible steps around a variable."""

import math
from functools import partial

import numpy as np
from scipy import special

from rlinreg.display.numbers import format_significant
from rlinreg.fitting.extras import with_extras
from rlinreg.formula import syntax
from rlinreg.formula.syntax import Call, Chain, Constant, Group, Name, Node, Unary, walk
from rlinreg.frame.evaluate import Evaluator
from rlinreg.frame.learning import Moments, Stage
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.scope import Scope
from rlinreg.frame.table import DictTable
from rlinreg.frame.values import Kind
from rlinreg.interface.model import Model
from rlinreg.marginal_means.steps import (
    EXP,
    FUNCTION_STEPS,
    LOG,
    LOGIT,
    Affine,
    Power,
    Steps,
    undone,
)
from rlinreg.rows.base import Absent

# These leave the values of their first argument as they are.
_TRANSPARENT = ("I", "as.numeric", "as.double", "[", "head", "tail")
# These make a variable, and do not transform one.
_CONSTRUCTORS = (
    *("as.integer", "as.logical", "as.factor", "as.ordered", "factor", "ordered", "is.na"),
    *("ifelse", "cbind", "c", "rep", "seq", "difftime", "as.difftime", "as.Date", "as.POSIXct"),
)
# The steps of an outermost operation, and what they apply to.
_Layer = tuple[Steps, Node]


class NoInverse(Exception):
    """The response is not a chain of functions that can be undone."""


class Transformation:
    def __init__(self, fit: Model) -> None:
        self.fit = fit
        scope = Scope(DictTable({}), fit.recipe.constants, is_new=True)
        self.evaluator = Evaluator(scope, fit.recipe.memory, Stage.PREDICTION)

    def steps(self, node: Node) -> Steps:
        """A combination of variables, such as (a + b)/2, is a response in its own right."""
        steps: Steps = ()
        while layer := self._outermost(node):
            steps, node = steps + layer[0], layer[1]
        if len(self._variables(node)) > 1:
            # Of the arithmetic around it, only a shift within a function is undone.
            if not any(step.name for step in steps):
                return ()
            while isinstance(last := steps[-1], Affine) and not last.name and last.slope != 1:
                steps = steps[:-1]
        return steps

    def number(self, node: Node) -> float | None:
        """The value of a constant, which may be the user's own, or a summary such as mean(y)."""
        if self.evaluator.varies_by_row(node):
            return None
        value = self.evaluator.value(node)
        is_number = value.data.size == 1 and value.kind in (Kind.NUMBER, Kind.INTEGER)
        return float(value.data.item()) if is_number else None

    def _variables(self, node: Node) -> set[str]:
        names = (each for each in walk(node) if isinstance(each, Name))
        return {each.name for each in names if self.number(each) is None}

    def _outermost(self, node: Node) -> _Layer | None:
        match node:
            case Group(_, inner) | Unary(_, "+", inner):
                return (), inner
            case Unary(_, "-", inner):
                return (Affine(-1),), inner
            case Chain(_, first, (*others, ("+" | "-" | "*" | "/" | "^" as operator, last))):
                return self._arithmetic(node, syntax.chain(first, others), operator, last)
            case Call():
                return self._call(node)
        return None

    def _arithmetic(self, node: Node, left: Node, operator: str, right: Node) -> _Layer | None:
        before, after = self.number(left), self.number(right)
        match before, operator, after:
            case None, _, None:
                sides = self._variables(left), self._variables(right)
                if sides[0] != sides[1] or len(sides[0]) != 1:
                    return None
            case None, "+" | "-", float(k):
                return (Affine(shift=k if operator == "+" else -k),), left
            case float(k), "+" | "-", None:
                return (Affine(1 if operator == "+" else -1, k),), right
            case None, "*" | "/", float(k) if k:
                return (Affine(k if operator == "*" else 1 / k),), left
            case float(k), "*", None if k:
                return (Affine(k),), right
            case float(k), "/", None if k:
                return (Affine(k), Power(-1)), right
            case None, "^", float(k) if k:
                return (Power(k), *(self._branch(left) if k % 2 == 0 else ())), left
            case float(k), "^", None if 0 < k != 1:
                return (EXP, Affine(math.log(k))), right
        raise NoInverse

    def _branch(self, base: Node) -> Steps:
        """An even power hides the sign of its base, which must be the same in every row."""
        if isinstance(self.fit.rows, Absent):
            return ()
        rows, [key] = with_extras(self.fit, "response", f"I({base.text})")
        moments = rows.reduce(partial(_moments, key))
        if moments.lowest < 0 < moments.highest:
            raise NoInverse
        return (Affine(-1, name="sign"),) if moments.lowest < 0 else ()

    def _call(self, node: Call) -> _Layer | None:
        name = function_name(node)
        places = [at for at, (key, _) in enumerate(node.arguments) if key in ("", "x", "p")]
        if not places:
            raise NoInverse
        inner = node.arguments[places[0]][1]
        if self.evaluator.scope.function(node.function):
            return self._own_function(node, name, places[0]), inner
        if name in _TRANSPARENT:
            return (), inner
        if name in _CONSTRUCTORS:
            calls = (each for each in walk(node) if isinstance(each, Call))
            if any(function_name(each) in FUNCTION_STEPS for each in calls):
                raise NoInverse
            return None
        others = [each for at, (_, each) in enumerate(node.arguments) if at != places[0]]
        if name not in (*FUNCTION_STEPS, "scale") or any(map(self.evaluator.varies_by_row, others)):
            raise NoInverse
        if others or name == "scale":
            return self._with_parameters(node, name, places[0]), inner
        return (name == "log" and self._log_odds(inner)) or (FUNCTION_STEPS[name], inner)

    def _log_odds(self, odds: Node) -> _Layer | None:
        """For log(p/(1 - p)), or the same with another total."""
        match odds:
            case Chain(_, part, (("/", Group(_, Chain(_, total, (("-", again),)))),)):
                if part == again and (size := self.number(total)):
                    return (LOGIT, *[Affine(1 / size)] * (size != 1)), part
        return None

    def _value_at(self, node: Call, place: int, x: float) -> float:
        """The call with a number in place of its variable. Its text recalls what it learned."""
        arguments = list(node.arguments)
        arguments[place] = arguments[place][0], Constant(repr(x), x)
        return float(self.evaluator.value(node._replace(arguments=tuple(arguments))).data.item())

    def _own_function(self, node: Call, name: str, place: int) -> Steps:
        """A function from env= may have a known name and another meaning."""
        if name not in FUNCTION_STEPS or len(node.arguments) > 1:
            raise NoInverse
        points = [0.1, 0.4, 0.8]
        values = np.array([self._value_at(node, place, x) for x in points])
        if not np.allclose(undone(FUNCTION_STEPS[name], values, values), points, 1e-9, 0):
            raise NoInverse
        return FUNCTION_STEPS[name]

    def _with_parameters(self, node: Call, name: str, place: int) -> Steps:
        """A base, a centre or the like adds an affine step, which two values determine."""
        at = partial(self._value_at, node, place)
        if name == "scale":
            # So far out, the centre costs the slope no digits.
            slope = at(2.0**300) / 2.0**300
            texts = (format_significant(each + 0.0, 3) for each in (-at(0.0) / slope, 1 / slope))
            return (Affine(slope, at(0.0), f"scale({', '.join(texts)})"),)
        if name == "qlogis":
            return Affine((at(0.75) - at(0.5)) / math.log(3), at(0.5)), LOGIT
        if name == "logit":
            low, high = special.expit([at(0.25), at(0.75)])
            slope = 2 * (high - low)
            return LOGIT, Affine(slope, round(low - slope / 4, 14))
        return Affine(at(math.e)), LOG


def function_name(node: Call) -> str:
    """Without its package, as in car::logit."""
    return node.function.rpartition("::")[2]


def _moments(key: str, frame: ModelFrame) -> Moments:
    return Moments.of(frame.extras[key])
