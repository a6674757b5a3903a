"""The scale of a model's linear predictor, and the way back to that of its response."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.display.numbers import format_significant
from rlinreg.formula.syntax import Call, Chain, Constant, Group, Name, Node, Unary
from rlinreg.frame.learning import Moments
from rlinreg.generics.dispatch import generic
from rlinreg.generics.model import Model
from rlinreg.inference.links import LINKS, Curve, link, power_link

_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0}
_LINKS = {"sqrt": "sqrt", "logit": "logit", "qlogis": "logit", "qnorm": "probit"}


class Scale(NamedTuple):
    """Without an `inverse`, there is no known way back. `column` names a value once it is back.

    A power has two branches, so it `stops_at_zero`.
    """

    name: str
    inverse: Curve | None = None
    derivative: Curve = np.ones_like
    column: str = "response"
    stops_at_zero: bool = False

    def of_differences(self) -> "Scale | None":
        """The scale of contrasts, if they can be taken back as ratios."""
        if self.name in ("logit", "log odds ratio"):
            return _logarithm("log")._replace(name="log odds ratio", column="odds.ratio")
        return _logarithm(self.name)._replace(column="ratio") if self.name in _BASES else None


@generic
def mean_name(fit: Model) -> str:
    """A primitive: what the model's mean is called, such as "prob"."""
    return "response"


def scale_of(fit: Model) -> Scale | None:
    """None if the linear predictor is on the response's own scale."""
    response = fit.recipe.terms.response
    written = _transformation(fit, response) if response else None
    if not link.handles(fit) or link(fit).name == "identity":
        return written
    name, _, inverse, derivative = link(fit)
    is_power = name in ("sqrt", "inverse") or "mu^" in name
    linked = Scale(name, inverse, derivative, mean_name(fit), is_power)
    if written is None or written.inverse is None:
        return linked
    inverse = partial(_composed, written.inverse, inverse)
    return Scale(f"{name}[{written.name}]", inverse, partial(_chain_rule, written, linked))


def _composed(outer: Curve, inner: Curve, eta: Floats) -> Floats:
    return outer(inner(eta))


def _chain_rule(outer: Scale, inner: Scale, eta: Floats) -> Floats:
    assert inner.inverse
    return outer.derivative(inner.inverse(eta)) * inner.derivative(eta)


def _exponential(multiple: float, base: float, eta: Floats) -> Floats:
    return multiple * np.exp(eta * math.log(base))


def _affine(slope: float, shift: float, eta: Floats) -> Floats:
    return slope * eta + shift


def _squared_sine(eta: Floats) -> Floats:
    return np.square(np.sin(np.clip(eta, 0, math.pi / 2)))


def _squared_sine_slope(eta: Floats) -> Floats:
    return np.sin(2 * np.clip(eta, 0, math.pi / 2))


def _logarithm(name: str) -> Scale:
    base = _BASES[name]
    return Scale(name, partial(_exponential, 1, base), partial(_exponential, math.log(base), base))


def _power(name: str, exponent: float) -> Scale:
    return Scale(name, *power_link(name, exponent)[2:], stops_at_zero=True)


def _shifted(scale: Scale, shift: float) -> Scale:
    assert scale.inverse
    name = f"{scale.name}(mu {'+' if shift > 0 else '-'} {abs(shift):.3g})"
    return scale._replace(
        name=name, inverse=partial(_composed, partial(_affine, 1, -shift), scale.inverse)
    )


def _number(node: Node) -> float | None:
    match node:
        case Constant(_, int() | float() as number):
            return float(number)
        case Group(_, inner):
            return _number(inner)
        case Unary(_, "-", operand) if size := _number(operand):
            return -size
        case Chain(_, first, (("/", last),)) if (top := _number(first)) and (by := _number(last)):
            return top / by
    return None


def _transformation(fit: Model, response: Node) -> Scale | None:
    """Other arithmetic, such as after - before, makes a response in its own right."""
    match response:
        case Group(_, inner) | Call(_, "I", ((_, inner),)):
            return _transformation(fit, inner)
        case Chain(_, first, (("/", _),)) if _number(first) == 1:
            return _power("inverse", -1)
        case Chain(_, _, (("^", last),)) if exponent := _number(last):
            return _power(f"mu^{exponent:.3g}", exponent)
        case Call(_, "asin", ((_, Call(_, "sqrt", _)),)):
            return Scale("asin(sqrt(mu))", _squared_sine, _squared_sine_slope)
        case Call(_, "scale", ((_, Name()),)):
            return _standardized(fit, response)
        case Call(_, "log1p", _):
            return _shifted(_logarithm("log"), 1)._replace(name="log1p")
        case Call(_, function, ((_, inner),)) if function in _BASES or function in _LINKS:
            return _of_function(function, inner)
        case Call(_, function, _) if not function.startswith(("as.", "[", "ifelse", "cbind")):
            return Scale(response.text)
    return None


def _of_function(function: str, argument: Node) -> Scale:
    if function in _BASES:
        scale = _logarithm(function)
    else:
        name, _, inverse, derivative = LINKS[_LINKS[function]]
        scale = Scale(name, inverse, derivative, stops_at_zero=name == "sqrt")
    match argument:
        case Chain(_, first, (("+", last),)) if shift := _number(last) or _number(first):
            return _shifted(scale, shift)
        case Chain(_, _, (("-", last),)) if shift := _number(last):
            return _shifted(scale, -shift)
    return scale


def _standardized(fit: Model, response: Node) -> Scale:
    [moments] = fit.recipe.memory.facts.get((response.text, 1), [None])
    if not isinstance(moments, Moments):
        return Scale(response.text)
    centre, spread = moments.mean, math.sqrt(moments.variance)
    name = f"scale({format_significant(centre, 3)}, {format_significant(spread, 3)})"
    return Scale(name, partial(_affine, spread, centre), partial(_affine, 0, spread))
