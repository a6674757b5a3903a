"""`glm`: read its arguments, fit, and say what is amiss."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.specification import Design
from rlinreg.errors import RlinregError, counted, listing, warn
from rlinreg.fitting.call import Call, Fitter, Reader
from rlinreg.fitting.form import Form
from rlinreg.fitting.preparation import Prepared, prepare
from rlinreg.fitting.reduced import check_triangle
from rlinreg.frame.model_frame import OUTCOMES
from rlinreg.models.glm.estimation import (
    MORE_ITERATIONS,
    Estimate,
    estimate,
    null_deviance,
    separation_of,
)
from rlinreg.models.glm.families import gaussian, read_family
from rlinreg.models.glm.model import GeneralizedLinearModel
from rlinreg.models.glm.notes import departures, success_notes
from rlinreg.models.glm.problem import Problem, ResponseSummary
from rlinreg.models.glm.solver.irls import Control
from rlinreg.models.glm.solver.separation import Separation
from rlinreg.porting import check_keywords, public

Fit = TypeVar("Fit", bound=GeneralizedLinearModel)

_CONTROLS: dict[str, Reader] = {
    "epsilon": checks.positive,
    "maxit": partial(checks.count, lowest=1, highest=10**6),
    "trace": checks.flag,
}


@public
def glm(
    formula: str,
    family: Any = gaussian,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str = "omit",
    start: Any = None,
    *,
    offset: Any = None,
    control: Any = None,
    contrasts: Any = None,
    env: Any = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    trace: bool | None = None,
) -> GeneralizedLinearModel:
    """Fit a generalized linear model: R's `glm`. The arguments not listed are those of `lm`.

    Args:
        family: `binomial`, `"binomial"` or `binomial(link="probit")`, or likewise another family.
        weights: Prior weights. For a response of proportions, the numbers of trials.
        start: The coefficients from which to start. A Series or dict is matched by name.
        control: `glm_control(...)`, or a dict of its arguments, which may also be passed directly.

    >>> from rlinreg import binomial, data, glm
    >>> glm("am ~ wt", binomial, data("mtcars")).coefficients.round(3).to_dict()
    {'(Intercept)': 12.04, 'wt': -4.024}
    """
    return _GLM.call(formula, data, locals()).fit()


@public
def glm_control(epsilon: float = 1e-8, maxit: int = 25, trace: bool = False) -> dict[str, Any]:
    """When `glm` stops: R's `glm.control`.

    A fit has converged when an iteration changes its deviance by less than `epsilon` of itself.
    `trace` prints each iteration's deviance.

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
    return {key: _read_setting(key, value) for key, value in given.items() if value is not None}


def _read_setting(name: str, given: Any) -> Any:
    return None if given is None else _CONTROLS[name](name, given)


def _read_start(name: str, given: Any) -> Floats | dict[Any, float] | None:
    if given is None:
        return None
    table = pd.Series(given) if isinstance(given, Mapping) else given
    values = checks.float_array(name, table, "a number for each coefficient")
    if values.ndim > 1 or np.isinf(values).any():
        raise RlinregError("start must be a finite number for each coefficient.")
    values[np.isnan(values)] = 0  # As another fit's aliased coefficients are.
    if isinstance(table, pd.Series) and not pd.api.types.is_integer_dtype(table.index):
        return dict(zip(table.index, values.tolist(), strict=True))
    return values


OPTIONS = {"start": _read_start, "control": _read_control} | dict.fromkeys(_CONTROLS, _read_setting)


def control_of(call: Call) -> Control:
    direct = {name: call.options[name] for name in _CONTROLS if call.options[name] is not None}
    return Control(**(call.options["control"] or {}) | direct)


def start_of(model: Prepared) -> Floats | None:
    start = model.call.options["start"]
    if start is None:
        return None
    names = model.design.names.tolist()
    if len(start) != len(names) or (isinstance(start, dict) and set(start) != set(names)):
        raise RlinregError(
            f"start needs a value for each of the {len(names):,} coefficients "
            f"({listing(names)}), in that order or under those names."
        )
    return np.array([start[name] for name in names]) if isinstance(start, dict) else start


class FamilySecond(Form):
    def shown(self, formula: str, data: str | None) -> dict[str, str | None]:
        return {"formula": formula, "family": None, "data": data}


def _fit(call: Call) -> GeneralizedLinearModel:
    family = call.options["family"].family
    per_row = {name: node for name, node in call.per_row.items() if name != OUTCOMES}
    if family.takes_outcomes and call.formula.left:
        per_row[OUTCOMES] = call.formula.left
    model = prepare(replace(call, per_row=per_row, form=FamilySecond()))
    responses, problem = ResponseSummary.of(model, family), Problem.of(model)
    check = partial(check_triangle, design=model.design)
    found = estimate(problem, family, responses, control_of(call), start_of(model), check)
    return finished(GeneralizedLinearModel, model, problem, responses, found)


def finished(
    kind: type[Fit],
    model: Prepared,
    problem: Problem,
    responses: ResponseSummary,
    found: Estimate,
    *more: Any,
) -> Fit:
    """The fit, with a warning of each thing that is amiss."""
    control, design = control_of(model.call), model.design
    separation = separation_of(problem, found, responses.scale)
    infinite = tuple(design.names[separation.columns]) if separation else ()
    notes = [_separation_note(design, found, separation)] if separation else []
    if not found.converged:
        advice = "" if separation else f" {MORE_ITERATIONS}"
        notes.append(
            f"The fit did not converge in {counted(found.iterations, 'iteration')}, so its "
            f"numbers are not final.{advice}"
        )
    if found.boundary:
        notes.append(
            "The fit stopped where a mean is at the edge of its range, so its errors and tests "
            f"do not hold. The {found.family.link} link may not suit the data."
        )
    for note in notes:
        warn(note)
    if responses.fractions:
        _warn_of_fractions(found, responses.fractions)
    notes += [*success_notes(model, responses), *departures(problem, responses, found)]
    null = null_deviance(problem, found.family, responses, control)
    return kind.of(
        model, responses.tally, found, responses, control, null, infinite, tuple(notes), *more
    )


def _separation_note(design: Design, found: Estimate, separation: Separation) -> str:
    columns, rows = set(separation.columns.tolist()), counted(separation.rows, "row")
    terms = [label for label, span in design.labelled_spans() if columns.intersection(span)]
    names = design.names[separation.columns].tolist()
    if found.family.has_narrow_link:
        cause = f"The best mean for {rows} is one that the {found.family.link} link never reaches"
    elif found.family.ends[1] > 1:
        cause = f"The model can fit a mean of exactly 0 to {rows} whose response is 0"
    else:
        extent = "complete" if separation.rows == found.observations else "partial"
        cause = f"There is {extent} separation: the model predicts {rows} perfectly"
    owners = "" if set(terms) <= set(names) else f" (from {listing(terms, 20)})"
    return (
        f"{cause}. So these estimates are infinite: {listing(names, 20)}{owners}. Their values, "
        "errors and Wald tests only mark where the iterations stopped. Test the terms with "
        'drop1(fit, test="LRT"), or merge levels, or leave a term out.'
    )


def _warn_of_fractions(found: Estimate, count: int) -> None:
    name, rows = found.family.name, counted(count, "row")
    if name == "binomial":
        warn(
            f"The number of successes is not whole in {rows}, so the AIC is of rounded counts. "
            "Give proportions their numbers of trials as weights, or use quasibinomial."
        )
    else:
        warn(f"The count is not whole in {rows}, so the AIC is infinite. Use quasipoisson.")


_GLM = Fitter(glm, _fit, {"family": read_family, **OPTIONS})
