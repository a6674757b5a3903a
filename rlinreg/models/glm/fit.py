"""`glm`: read its arguments, and fit."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from functools import partial, wraps
from typing import Any, TypeVar, cast, overload

import numpy as np

from rlinreg import checks
from rlinreg.errors import DataError, listing, warn
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter, Form, Reader
from rlinreg.fitting.preparation import Prepared, prepare
from rlinreg.fitting.reduced import check_triangle
from rlinreg.fitting.start import matched_start, read_start
from rlinreg.frame.model_frame import OUTCOMES
from rlinreg.models.glm.estimation import Estimate, estimate, null_deviance
from rlinreg.models.glm.families import FamilyLike, gaussian, read_family
from rlinreg.models.glm.model import GeneralizedLinearModel
from rlinreg.models.glm.notes import departures, failures, fraction_warnings, success_notes
from rlinreg.models.glm.problem import Problem
from rlinreg.models.glm.separation import find_separation
from rlinreg.models.glm.solver.irls import Control
from rlinreg.porting import Function, check_keywords, public

Fit = TypeVar("Fit", bound=GeneralizedLinearModel)

_CONTROLS: dict[str, Reader] = {
    "epsilon": checks.optional(checks.positive),
    "maxit": checks.optional(partial(checks.count, lowest=1, highest=10**6)),
    "trace": checks.optional(checks.flag),
}


def names_first(function: Function) -> Function:
    """As in R, the arguments without a name take the places that the named ones leave free."""
    parameters = inspect.signature(function).parameters.values()
    places = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]

    @wraps(function)
    def matched(*given: Any, **named: Any) -> Any:
        free = [name for name in places if name not in named]
        return function(*given[len(free) :], **dict(zip(free, given, strict=False)), **named)

    return cast(Function, matched)


@overload
def glm(
    formula: str,
    family: FamilyLike = ...,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction = "omit",
    start: Any = None,
    *,
    offset: Any = None,
    control: Mapping[str, Any] | None = None,
    contrasts: Any = None,
    singular_ok: bool = True,
    env: Any = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    trace: bool | None = None,
) -> GeneralizedLinearModel: ...
@overload
def glm(
    formula: str, data: Any, /, *arguments: Any, family: FamilyLike, **options: Any
) -> GeneralizedLinearModel: ...
@public  # type: ignore[misc]  # It cannot see that `names_first` allows the second form.
@names_first
def glm(
    formula: str,
    family: FamilyLike = gaussian,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction = "omit",
    start: Any = None,
    *,
    offset: Any = None,
    control: Mapping[str, Any] | None = None,
    contrasts: Any = None,
    singular_ok: bool = True,
    env: Any = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    trace: bool | None = None,
) -> GeneralizedLinearModel:
    """Fit a generalized linear model: R's `glm`.

    `formula`, `data`, `subset`, `na_action`, `offset`, `contrasts` and `env` are as in `lm`. As in
    R, names are matched first, so `glm("y ~ x", d, family=binomial)` takes `d` as the data.

    Args:
        family: `binomial`, `"binomial"` or `binomial(link="probit")`, or likewise another family.
        weights: Prior weights. For a response of proportions, the numbers of trials.
        start: The coefficients from which to start. A Series or dict is matched by name.
        control: `glm_control(...)`, or a dict of its arguments. `epsilon`, `maxit` and `trace` may
            also be passed directly.
        singular_ok: False refuses a fit that has aliased coefficients.

    Returns:
        The fit, which has R's fields, and works with `summary`, `predict`, `anova` and the rest.

    >>> from rlinreg import binomial, data, glm
    >>> glm("am ~ wt", binomial, data("mtcars")).coefficients.round(3).to_dict()
    {'(Intercept)': 12.04, 'wt': -4.024}
    """
    return _GLM.call(formula, data, locals()).fit()


@public
def glm_control(epsilon: float = 1e-8, maxit: int = 25, trace: bool = False) -> dict[str, Any]:
    """When `glm` stops: R's `glm.control`.

    Args:
        epsilon: A fit has converged when an iteration changes its deviance by less than this share.
        maxit: The most iterations of Fisher scoring. Below 25, it also stops Newton's method.
        trace: Whether to print each iteration's deviance.

    Returns:
        A dict to pass as `control`.

    >>> glm_control(maxit=50)
    {'epsilon': 1e-08, 'maxit': 50, 'trace': False}
    """
    return _read_control("control", locals()) or {}


def _read_control(name: str, given: Any) -> dict[str, Any] | None:
    if given is None:
        return None
    if not isinstance(given, Mapping) or not all(isinstance(key, str) for key in given):
        raise checks.refusal(name, 'glm_control(...), or a dict such as {"maxit": 50}', given)
    check_keywords("glm_control", given, _CONTROLS)
    return {key: _CONTROLS[key](key, value) for key, value in given.items() if value is not None}


OPTIONS = {"start": checks.optional(read_start), "control": _read_control, **_CONTROLS}


class FamilySecond(Form):
    def shown(self, formula: str, data: str | None) -> dict[str, str | None]:
        return {"formula": formula, "family": None, "data": data}


def first_estimate(model: Prepared, problem: Problem) -> Estimate:
    """This one alone has the call's `start` and `trace`."""
    traced = replace(problem, control=Control.of(model.call.options))
    start = model.call.options["start"]
    start = None if start is None else matched_start("start", start, model.design.names)
    return estimate(traced, start, partial(check_triangle, design=model.design))


def _fit(call: Call) -> GeneralizedLinearModel:
    family = call.options["family"].family
    per_row = {name: node for name, node in call.per_row.items() if name != OUTCOMES}
    if family.name in ("binomial", "quasibinomial") and call.formula.left:
        per_row[OUTCOMES] = call.formula.left
    model = prepare(replace(call, per_row=per_row, form=FamilySecond()))
    problem = Problem.of(model, family)
    found = first_estimate(model, problem)
    if found.rank < problem.width and not call.options["singular_ok"]:
        aliased = listing(model.design.names[np.isnan(found.solution.coefficients)])
        raise DataError(
            f"The fit is singular: {aliased} cannot be told from the other columns. Leave that "
            "out, or pass singular_ok=True."
        )
    return finished(GeneralizedLinearModel, model, problem, found)


def finished(
    kind: type[Fit], model: Prepared, problem: Problem, found: Estimate, *more: Any
) -> Fit:
    """The fit, with a warning of each thing that is amiss."""
    design, responses, separation = model.design, problem.responses, find_separation(problem, found)
    infinite = tuple(design.names[separation.columns]) if separation else ()
    notes = [*failures(design, found, separation)]
    for note in (*notes, *fraction_warnings(found.family, responses.fractions)):
        warn(note)
    notes += [*success_notes(model, responses), *departures(problem, found)]
    null = null_deviance(problem)
    return kind.of(model, responses.tally, found, null, infinite, tuple(notes), *more)


_GLM = Fitter(glm, _fit, {"family": read_family, "singular_ok": checks.flag, **OPTIONS})
