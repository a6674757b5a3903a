"""Fit a model again with a changed formula or other arguments."""

from typing import Any, TypeVar, overload

from rlinreg.errors import RlinregError
from rlinreg.fitting import arguments
from rlinreg.fitting.call import SYNONYMS, Call
from rlinreg.formula import syntax
from rlinreg.formula.syntax import Formula
from rlinreg.frame.scope import capture
from rlinreg.interface.dispatch import generic
from rlinreg.interface.model import Model
from rlinreg.porting import check_keywords

Fit = TypeVar("Fit", bound=Model)


@overload
def update(
    fit: Model, formula: str | None = None, *, ridge: float | None, **changes: Any
) -> Any: ...
@overload
def update(fit: Fit, formula: str | None = None, **changes: Any) -> Fit: ...
@generic
def update(fit: Model, formula: str | None = None, **changes: Any) -> Any:
    """Fit again with changes: R's `update`.

    Args:
        fit: Any fit.
        formula: The new one, in which a dot is that side of the old, or that part of one with `|`.
        **changes: Arguments of the function that made the fit, or for `lm` those of `linreg` too,
            such as `data`, `subset` or `ridge`. None removes one.

    Returns:
        A new fit of the same kind, unless `ridge` changes that.

    >>> from rlinreg import data, lm, update
    >>> fit = lm("mpg ~ wt + hp", data("mtcars"))
    >>> update(fit, ". ~ . - hp + qsec", subset="cyl > 4").coefficients.round(2).to_dict()
    {'(Intercept)': 16.85, 'wt': -3.45, 'qsec': 0.73}
    """
    return updated(fit.call, fit.recipe.formula, formula, changes).fit()


def updated(call: Call, old: Formula, formula: str | None, changes: dict[str, Any]) -> Call:
    """`old` is the call's formula with its dot spelled out."""
    changes = _settings(call, changes)
    if "data" in changes:
        call.form.require_formula("update() with data")
        table, data_name = arguments.read_data(changes["data"])
        call = call.but(table=table, data_name=data_name, auxiliary=(), left_behind=())
        if "subset" in call.per_row and "subset" not in changes:
            call = call.but(captured=arguments.subset_for(table, call.captured))
    call = call.changed(changes)
    if changes.get("env"):
        # What the new env holds replaces what was captured.
        roots = filter(None, [*call.formula, *call.per_row.values()])
        named = [node for root in roots for node in syntax.walk(root) if node != syntax.DOT]
        call = call.but(captured=call.captured | capture(named, call.table, call.env, {}))
    written = [node for name, node in call.per_row.items() if isinstance(changes.get(name), str)]
    if formula is not None:
        call.form.require_formula("update() with a formula")
        change = arguments.read_formula("formula", formula)
        written += filter(None, change)
        call = call.with_formula(call.fitter.extension.changed(old, change))
    if "contrasts" in changes:
        call = call.but(keeps_unused_contrasts=False)
    # Names in newly written text mean what they do now. The rest keep their fitted values.
    nodes = [node for root in written for node in syntax.walk(root) if node != syntax.DOT]
    return call.but(captured=call.captured | capture(nodes, call.table, call.env, {}))


def _settings(call: Call, changes: dict[str, Any]) -> dict[str, Any]:
    """The changes under the function's own names, with its default in place of None."""
    defaults = call.fitter.defaults
    own = {SYNONYMS.get(name, name): name for name in defaults}
    settings = {own.get(SYNONYMS.get(name, name), name): value for name, value in changes.items()}
    if len(settings) < len(changes):
        raise RlinregError("na_action and missing_action set the same thing. Pass only one.")
    check_keywords("update", settings, ["data", *defaults])
    return {name: defaults.get(name) if v is None else v for name, v in settings.items()}
