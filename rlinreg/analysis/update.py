"""Fit a model again with a changed formula or other arguments."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from rlinreg import checks
from rlinreg.errors import RlinregError, suggestion
from rlinreg.formula import syntax
from rlinreg.formula.syntax import Formula, Node
from rlinreg.formula.terms import Term, Terms, changed_terms, expand
from rlinreg.frame.contrast_argument import read_contrasts
from rlinreg.frame.scope import capture
from rlinreg.model import arguments
from rlinreg.model.fit import Fit, require_fit
from rlinreg.model.problem import Problem, prepare
from rlinreg.model.request import Request

SomeFit = TypeVar("SomeFit", bound=Fit)

# For each argument that is a plain setting: the request's field, and how to read it.
_SETTINGS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "env": ("env", arguments.read_env),
    "ridge": ("ridge", lambda given: 0.0 if given is None else checks.non_negative("ridge", given)),
    "na_action": ("na_action", arguments.read_na_action),
    "missing_action": ("na_action", arguments.read_missing_action),
    "contrasts": ("contrasts", read_contrasts),
    "tol": ("tol", arguments.read_tol),
}
_CONVENTION_FLAGS = ("penalize_intercept", "standardize")
_ROW_ARGUMENTS = ("subset", "weights", "offset")
_ARGUMENTS = ("data", *_ROW_ARGUMENTS, *_CONVENTION_FLAGS, *_SETTINGS)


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
    for name in changes:
        if name not in _ARGUMENTS:
            advice = suggestion(name, _ARGUMENTS) or " It takes those of lm() and linreg()."
            raise RlinregError(f"update() has no argument {name!r}.{advice}")
    request, terms = _with_settings(problem.request, changes), problem.terms
    if "data" in changes:
        require_formula(fit, "update() with data")
        table, data_name = arguments.read_data(changes["data"])
        request = replace(request, table=table, data_name=data_name, auxiliary=(), left_behind=())
    given = {name: changes[name] for name in _ROW_ARGUMENTS if name in changes}
    request = arguments.with_row_arguments(request, **given)
    written = [getattr(request, name) for name, text in given.items() if isinstance(text, str)]
    if formula is not None:
        require_formula(fit, "update() with a formula")
        change = arguments.read_formula(formula)
        written += filter(None, change)
        terms = changed_terms(problem.formula, change)
        request = replace(request, formula=terms.formula(), auxiliary=())
    request = _with_current_variables(request, written)
    return fit.of(prepare(request) if "contrasts" in changes else prepare_again(request, terms))


def moved(formula: Formula, sign: str, terms: Sequence[Term], source: Terms) -> Formula:
    """The formula plus or minus some of the source's terms, as `update` would write it."""
    total = replace(source, offsets=(), intercept=True).formula(terms).right
    change = syntax.joined(sign, [syntax.DOT, syntax.group(total)])
    return changed_terms(formula, Formula(None, change)).formula()


def widened(problem: Problem, terms: Sequence[Term], source: Terms) -> Problem:
    """The problem with some of the source's terms added, on none but its own rows."""
    formula = moved(problem.formula, "+", terms, source)
    request = replace(problem.request, formula=formula, auxiliary=problem.spec.auxiliary)
    return prepare_again(request, expand(formula))


def prepare_again(request: Request, terms: Terms) -> Problem:
    """As in R, contrasts for a factor that is not among the terms wait until it comes back."""
    used = {text for term in terms.terms for text in term}
    contrasts = {
        name: contrast
        for name, contrast in request.contrasts.items()
        if name in used or syntax.spelled(name) in used
    }
    problem = prepare(replace(request, contrasts=contrasts))
    return replace(problem, request=replace(problem.request, contrasts=request.contrasts))


def require_formula(fit: Fit, purpose: str) -> None:
    if fit.problem.request.matrix_form:
        raise RlinregError(
            f"{purpose} needs a fit made from a formula, and this one is of the matrix form. "
            'Put the columns in a DataFrame and fit "y ~ .".'
        )


def _with_current_variables(request: Request, written: list[Node]) -> Request:
    """Names in newly written text mean what they do now. The rest keep their fitted values."""
    nodes = [node for root in written for node in syntax.walk(root) if node != syntax.DOT]
    current = capture(nodes, request.table, request.env, {})
    return replace(request, captured=request.captured | current)


def _with_settings(request: Request, changes: dict[str, Any]) -> Request:
    settings = {
        field: read(changes[name]) for name, (field, read) in _SETTINGS.items() if name in changes
    }
    if settings.get("ridge"):
        settings["function"] = "linreg"
    flags = {
        name: checks.flag(name, changes[name]) for name in _CONVENTION_FLAGS if name in changes
    }
    return replace(request, convention=request.convention._replace(**flags), **settings)
