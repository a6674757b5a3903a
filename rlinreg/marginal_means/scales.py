"""The scale of a model's linear predictor, and the back-transformation to that of its response."""

import math
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError
from rlinreg.formula.syntax import Call, Chain, Constant, Group, Name, Node, walk
from rlinreg.inference.links import LINKS
from rlinreg.interface.hooks import link, mean_name
from rlinreg.interface.model import Model
from rlinreg.marginal_means.steps import (
    FUNCTION_STEPS,
    LOG,
    Affine,
    Power,
    Steps,
    link_step,
    undone,
)
from rlinreg.marginal_means.transformation import NoInverse, Transformation, function_name

_KNOWN_TO_R = ("log", "log2", "log10", "log1p", "sqrt", "exp", "logit", "atanh", "asin.sqrt")
_ROUNDINGS = ("round", "floor", "ceiling", "trunc")


class Scale(NamedTuple):
    """`steps` is None if there is no known inverse, and empty for contrasts that must stay here.

    `column` names a back-transformed value, and `inner` a transformation under the link.
    `steps_in_r` and `ratios_in_r` are what emmeans undoes in R, for these and for their contrasts.
    """

    name: str
    steps: Steps | None
    column: str = "response"
    inner: str = ""
    steps_in_r: Steps = ()
    ratios_in_r: Steps = ()
    allows_ratios: bool = True
    # Such as y/100, which the printout need not point out.
    is_change_of_units: bool = False

    @property
    def full_name(self) -> str:
        return f"{self.inner}[{self.name}]" if self.inner else self.name

    def invertible(self) -> Steps:
        """The steps, or a refusal."""
        if self.steps is None:
            raise RlinregError(
                f"The response {self.inner or self.name} has no known inverse, so its means cannot "
                "be back-transformed. Ask for them on the model's scale and transform them "
                "yourself. If it is the response of interest, make it a column and fit that."
            )
        return self.steps

    def of_contrasts(self, are_differences: bool) -> "Scale":
        in_r = self.ratios_in_r if are_differences else ()
        scale = self._replace(steps=(), steps_in_r=in_r, ratios_in_r=in_r)
        ratios = _as_ratios(self.steps or ()) if are_differences and self.allows_ratios else None
        if ratios is None:
            return scale
        steps, is_odds = ratios
        if is_odds or self.column == "odds.ratio":
            return scale._replace(name="log odds ratio", steps=steps, column="odds.ratio")
        return scale._replace(steps=steps, column="ratio")

    def notes(self, estimates: Floats) -> tuple[str, ...]:
        """For back-transformed estimates, if R's are not the same."""
        ours, in_r = (undone(s, estimates, estimates) for s in (self.steps or (), self.steps_in_r))
        if np.allclose(ours, in_r, rtol=1e-7, atol=0, equal_nan=True):
            return ()
        if not self.steps:
            return (
                "R back-transforms these contrasts, into numbers that do not compare responses.",
            )
        share = "undoes only part of it" if self.steps_in_r else "leaves it in place"
        return (f"the response's whole transformation is undone. R {share}.",)


def _as_ratios(steps: Steps) -> tuple[Steps, bool] | None:
    """What turns a difference into a ratio, if anything does, and whether it is one of odds."""
    start = next((at for at, step in enumerate(steps) if not isinstance(step, Affine)), None)
    if start is None or steps[start].name not in ("log", "logit"):
        return None
    is_odds = steps[start].name == "logit"
    slope = math.prod(step.slope for step in steps[:start] if isinstance(step, Affine))
    # Within the logarithm a multiple cancels and a power comes out, but nothing else does.
    for step in steps[start + 1 :]:
        if isinstance(step, Power) and not is_odds:
            slope *= step.exponent
        elif not isinstance(step, Affine) or step.shift:
            return None
    return (Affine(slope), LOG), is_odds


def scale_of(fit: Model) -> Scale | None:
    """None if the linear predictor is on the response's own scale."""
    response = fit.recipe.terms.response
    own = link(fit) or LINKS["identity"]
    has_link = own.name != "identity"
    # A probability is the mean of the response as written, be that dead/20 or 1 - alive.
    is_final = mean_name(fit) == "prob" or (has_link and _is_rounded_count(response))
    written = None if response is None or is_final else _written_scale(fit, response)
    if not has_link:
        return written
    step = link_step(own)
    ratios = (LOG,) if step.name in ("log", "logit") else ()
    linked = Scale(step.name, (step,), mean_name(fit), "", (step,), ratios)
    if written is None:
        return linked
    return Scale(
        step.name,
        written.steps and (step, *written.steps),
        inner=written.name,
        steps_in_r=(step, *written.steps_in_r),
        ratios_in_r=(*ratios, *written.steps_in_r),
    )


def _is_rounded_count(response: Node | None) -> bool:
    match response:
        case Call(_, function, ((_, Name()),)):
            return function in _ROUNDINGS
    return False


def _written_scale(fit: Model, response: Node) -> Scale | None:
    transformation = Transformation(fit)
    try:
        steps = transformation.steps(response)
    except NoInverse:
        return Scale(response.text, None)
    if not steps:
        return None
    is_asis = isinstance(response, Call) and response.function == "I"
    name = response.text[2:-1] if is_asis else response.text
    scale = Scale(name, steps, is_change_of_units=not any(step.name for step in steps))
    return _as_read_by_r(scale, transformation, response)


def _as_read_by_r(scale: Scale, transformation: Transformation, response: Node) -> Scale:
    """The scale with what R would undo of it, and under R's name if that is a true one.

    R looks for one function that it knows, with a number before it and one added within it. It
    overlooks any other arithmetic, and gives up at parentheses or at a second function.
    """
    multiple: Steps = ()
    prefix = ""
    match response:
        case Call(_, "scale"):
            own = scale.invertible()[:1]
            return scale._replace(name=own[0].name, steps_in_r=own)
        case Chain(_, Constant() | Name() as first, (("*", Call() as call),)):
            if size := transformation.number(first):
                multiple, prefix, response = (Affine(size),), f"{size:.3g}*", call
    nodes = [node for node in walk(response) if isinstance(node, Call | Group)]
    functions = [*dict.fromkeys(function_name(n) if isinstance(n, Call) else "(" for n in nodes)]
    if (name := ".".join(functions)) not in _KNOWN_TO_R:
        return scale
    own = (*multiple, *(step for each in functions for step in FUNCTION_STEPS[each]))
    match response:
        case Call(_, _, ((_, Chain(_, _, (("+", last),))),)):
            if shift := transformation.number(last):
                name, own = f"{name}(mu + {shift:.3g})", (*own, Affine(shift=shift))
    ratios = None if multiple else _as_ratios(own)
    is_outermost = isinstance(response, Call) and len(response.arguments) == 1
    return scale._replace(
        name=prefix + name.replace("asin.sqrt", "asin(sqrt(mu))") if is_outermost else scale.name,
        steps_in_r=own,
        ratios_in_r=ratios[0] if ratios else (),
        # As in R, the contrasts of 100 * log(y) stay as they are: symmetric percentages.
        allows_ratios=not multiple,
    )
