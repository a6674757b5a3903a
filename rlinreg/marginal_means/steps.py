"""The invertible steps of which a link or a transformed response is made.

A sequence of steps runs from the outermost function inwards, which is the order of undoing them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from rlinreg.arrays import Floats
from rlinreg.inference.links import LINKS, Curve, Link


class Affine(NamedTuple):
    """slope * x + shift. Plain arithmetic has no `name`."""

    slope: float = 1.0
    shift: float = 0.0
    name: str = ""

    def undo(self, values: Floats, estimates: Floats) -> Floats:
        return (values - self.shift) / self.slope

    def derivative(self, values: Floats) -> Floats:
        return np.full_like(values, 1 / self.slope)


class Power(NamedTuple):
    """Only an odd power takes negative values."""

    exponent: float
    name: str = "power"

    def undo(self, values: Floats, estimates: Floats) -> Floats:
        if self.exponent % 2 != 1:
            return np.maximum(values, 0) ** (1 / self.exponent)
        if self.exponent < 0:
            # An interval that reaches the pole at 0 is unbounded on its estimate's side.
            values = np.where(values * estimates < 0, np.copysign(0.0, estimates), values)
        return np.copysign(np.abs(values) ** (1 / self.exponent), values)

    def derivative(self, values: Floats) -> Floats:
        sizes = np.abs(values) if self.exponent % 2 == 1 else np.maximum(values, 0)
        return sizes ** (1 / self.exponent - 1) / self.exponent


class Monotone(NamedTuple):
    """A function whose values lie from `low` to `high`. `inverse_slope` is that of `inverse`."""

    name: str
    inverse: Curve
    inverse_slope: Curve
    low: float = -math.inf
    high: float = math.inf

    def undo(self, values: Floats, estimates: Floats) -> Floats:
        return self.inverse(np.clip(values, self.low, self.high))

    def derivative(self, values: Floats) -> Floats:
        return self.inverse_slope(np.clip(values, self.low, self.high))


Step = Affine | Power | Monotone
Steps = tuple[Step, ...]


def undone(steps: Sequence[Step], values: Floats, estimates: Floats) -> Floats:
    """Values that belong to the estimates, as the ends of their intervals do, transformed back."""
    with np.errstate(all="ignore"):
        for step in steps:
            values, estimates = step.undo(values, estimates), step.undo(estimates, estimates)
    return values


def derivative(steps: Sequence[Step], values: Floats) -> Floats:
    """Of the back-transformation, by the chain rule."""
    product = np.ones_like(values)
    with np.errstate(all="ignore"):
        for step in steps:
            product, values = product * step.derivative(values), step.undo(values, values)
    return product


def link_step(link: Link) -> Step:
    if link.turns_at_zero:
        return Power(link.exponent, link.name)
    return Monotone(link.name, link.inverse, link.derivative)


# Each is the derivative of the function in its name. A lambda would not pickle.
def _log1p_slope(x: Floats) -> Floats:
    return 1 / (1 + x)


def _cos_slope(x: Floats) -> Floats:
    return -np.sin(x)


def _tan_slope(x: Floats) -> Floats:
    return np.cos(x) ** -2


def _tanh_slope(x: Floats) -> Floats:
    return np.cosh(x) ** -2


def _asinh_slope(x: Floats) -> Floats:
    return 1 / np.hypot(1, x)


def _atanh_slope(x: Floats) -> Floats:
    return 1 / (1 - np.square(x))


LOG = Monotone("log", np.exp, np.exp)
LOGIT = Monotone("logit", special.expit, LINKS["logit"].derivative)
EXP = Monotone("exp", np.log, np.reciprocal, 0)
_RIGHT_ANGLE = math.pi / 2

FUNCTION_STEPS: dict[str, Steps] = {
    **dict.fromkeys(["log", "logb"], (LOG,)),
    **dict.fromkeys(["logit", "qlogis"], (LOGIT,)),
    "log2": (Affine(1 / math.log(2)), LOG),
    "log10": (Affine(1 / math.log(10)), LOG),
    "log1p": (Monotone("log1p", np.expm1, np.exp),),
    "exp": (EXP,),
    "expm1": (Monotone("expm1", np.log1p, _log1p_slope, -1),),
    "sqrt": (Power(0.5, "sqrt"),),
    "qnorm": (link_step(LINKS["probit"]),),
    "asin": (Monotone("asin", np.sin, np.cos, -_RIGHT_ANGLE, _RIGHT_ANGLE),),
    "acos": (Monotone("acos", np.cos, _cos_slope, 0, math.pi),),
    "atan": (Monotone("atan", np.tan, _tan_slope, -_RIGHT_ANGLE, _RIGHT_ANGLE),),
    "sinh": (Monotone("sinh", np.arcsinh, _asinh_slope),),
    "tanh": (Monotone("tanh", np.arctanh, _atanh_slope, -1, 1),),
    "asinh": (Monotone("asinh", np.sinh, np.cosh),),
    "acosh": (Monotone("acosh", np.cosh, np.sinh, 0),),
    "atanh": (Monotone("atanh", np.tanh, _tanh_slope),),
}
