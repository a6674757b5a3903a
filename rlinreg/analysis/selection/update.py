"""Fit a model again with a changed formula or other arguments."""

from dataclasses import replace
from typing import Any, TypeVar

from rlinreg import checks
from rlinreg.errors import RlinregError, suggestion
from rlinreg.formula import syntax
from rlinreg.formula.syntax import Node
from rlinreg.formula.terms import updated
from rlinreg.frame.scope import capture
from rlinreg.model import arguments
from rlinreg.model.fit import Fit, require_fit
from rlinreg.model.problem import prepare
from rlinreg.model.request import Request

SomeFit = TypeVar("SomeFit", bound=Fit)

_ROW_ARGUMENTS = ("subset", "weights", "offset")
_OTHER_ARGUMENTS = (
    *("data", "env", "ridge", "penalize_intercept", "standardize"),
    *("na_action", "missing_action", "contrasts", "tol"),
)


def update(fit: SomeFit, formula: str | None = None, **changes: Any) -> SomeFit:
    """Fit again with changes: R's `update`.

    In `formula`, a dot is that side of the old formula. The other changes are arguments of `lm`
    or `linreg`, such as `data`, `subset` or `ridge`. None removes one.

    >>> from rlinreg import data, lm, update
    >>> fit = lm("mpg ~ wt + hp", data("mtcars"))
    >>> update(fit, ". ~ . - hp + qsec", subset="cyl > 4").coefficients.round(2).to_dict()
    {'(Intercept)': 16.85, 'wt': -3.45, 'qsec': 0.73}
    """
    problem = require_fit(fit, "update").problem
    for name in changes.keys() - {*_ROW_ARGUMENTS, *_OTHER_ARGUMENTS}:
        advice = suggestion(name, (*_ROW_ARGUMENTS, *_OTHER_ARGUMENTS))
        raise RlinregError(f"update() has no argument {name!r}.{advice}")
    request = _with_settings(problem.request, changes)
    if "data" in changes:
        require_formula(fit, "update() with data")
        table, data_name = arguments.read_data(changes["data"])
        request = replace(request, table=table, data_name=data_name)
    given = {name: changes[name] for name in _ROW_ARGUMENTS if name in changes}
    request = arguments.with_row_arguments(request, **given)
    written: list[Node] = [
        getattr(request, name) for name, text in given.items() if isinstance(text, str)
    ]
    if formula is not None:
        require_formula(fit, "update() with a formula")
        change = arguments.read_formula(formula)
        written += filter(None, change)
        request = replace(request, formula=updated(problem.terms, change), screened=())
    return fit.of(prepare(with_current_variables(request, written)))


def require_formula(fit: Fit, purpose: str) -> None:
    if fit.problem.request.matrix_form:
        raise RlinregError(
            f"{purpose} needs a fit made from a formula, and this one is of the matrix form. "
            'Put the columns in a DataFrame and fit "y ~ .".'
        )


def with_current_variables(request: Request, written: list[Node]) -> Request:
    """Names in newly written text mean what they do now. The rest keep their fitted values."""
    nodes = [node for root in written for node in syntax.walk(root)]
    return replace(
        request, captured=request.captured | capture(nodes, request.table, request.env, {})
    )


def _with_settings(request: Request, changes: dict[str, Any]) -> Request:
    readers: dict[str, Any] = {
        "env": arguments.read_env,
        "ridge": lambda given: checks.non_negative("ridge", 0 if given is None else given),
        "na_action": arguments.read_na_action,
        "contrasts": arguments.read_contrasts,
        "tol": arguments.read_tol,
    }
    settings = {name: read(changes[name]) for name, read in readers.items() if name in changes}
    if "missing_action" in changes:
        settings["na_action"] = arguments.read_missing_action(changes["missing_action"])
    flags = {n: checks.flag(n, changes[n]) for n in request.convention._fields if n in changes}
    if settings.get("ridge"):
        settings["function"] = "linreg"
    return replace(request, convention=request.convention._replace(**flags), **settings)
