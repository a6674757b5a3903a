"""`drop1` and `add1`: tables of the models one term away from a fit."""

from dataclasses import replace

import pandas as pd

from rlinreg import checks
from rlinreg.display.deparse import wrapped
from rlinreg.display.numbers import format_number
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import RlinregError, listing, suggestion
from rlinreg.formula.terms import Term, label
from rlinreg.interface.dispatch import generic
from rlinreg.interface.model import Model
from rlinreg.selection.candidates import Candidates, Outcome, Test, selectable
from rlinreg.selection.scope import (
    Scope,
    addable,
    difference,
    droppable,
    lists_terms,
    read_scope,
)


@generic
def drop1(
    fit: Model,
    scope: Scope | None = None,
    test: Test | None = "none",
    k: float = 2,
    scale: float = 0,
    trace: bool = False,
) -> AnovaTable:
    """What dropping each term costs: R's `drop1`.

    Args:
        fit: A fit of `lm`, `glm`, `multinom` or `polr`, made from a formula.
        scope: The terms to try, as a formula or a list. By default, those that no interaction
            contains.
        test: "none", "F" or "Chisq" (also "LRT"), or for `glm` "Rao".
        k: The AIC's penalty for each coefficient.
        scale: A known error variance or dispersion. For `lm` it gives Mallows' Cp.
        trace: R's request for progress, which a long run always shows here.

    Returns:
        A table with a row for the fit, `<none>`, and one for each term.

    >>> from rlinreg import data, drop1, lm
    >>> drop1(lm("mpg ~ wt + hp", data("mtcars")))
    Single term deletions
    <BLANKLINE>
    Model:
    mpg ~ wt + hp
           Df Sum of Sq    RSS    AIC
    <none>              195.05 63.840
    wt      1   252.627 447.67 88.427
    hp      1    83.274 278.32 73.217
    """
    checks.flag("trace", trace)
    candidates = selectable(fit, "drop1")(fit, None, k, scale)
    terms = fit.recipe.terms.terms
    dropped = droppable(terms) if scope is None else terms_to_drop(fit, scope)
    base = candidates.visit(terms)
    outcomes = dict(zip(dropped, candidates.without_each(terms, dropped), strict=True))
    return _table("deletions", candidates, base, outcomes, test)


def terms_to_drop(fit: Model, scope: Scope) -> list[Term]:
    terms, wanted = fit.recipe.terms.terms, read_scope(fit, scope).terms
    if absent := list(map(label, difference(wanted, terms))):
        labels = list(map(label, terms))
        advice = suggestion(absent[0], labels) or f" Its terms are: {listing(labels) or 'none'}."
        raise RlinregError(f"The model has no term {listing(absent)} to drop.{advice}")
    as_fitted = {frozenset(term): term for term in terms}
    return [as_fitted[frozenset(term)] for term in wanted]


@generic
def add1(
    fit: Model,
    scope: Scope,
    test: Test | None = "none",
    k: float = 2,
    scale: float = 0,
    trace: bool = False,
) -> AnovaTable:
    """What adding each term of the scope gains: R's `add1`.

    `fit`, `test`, `k`, `scale` and `trace` are as in `drop1`.

    Args:
        scope: The terms to try, as a formula, a list or a fit. Unless they are listed, an
            interaction is tried only once the model has its lower terms.

    Returns:
        A table with a row for the fit, `<none>`, and one for each term.

    >>> from rlinreg import add1, data, lm
    >>> add1(lm("mpg ~ wt", data("mtcars")), "~ . + hp + qsec")["AIC"].round(2).to_dict()
    {'<none>': 73.22, 'hp': 63.84, 'qsec': 63.91}
    """
    checks.flag("trace", trace)
    scorer = selectable(fit, "add1")
    terms, reach = fit.recipe.terms.terms, read_scope(fit, scope)
    added = difference(reach.terms, terms) if lists_terms(scope) else addable(terms, reach.terms)
    if not added:
        raise RlinregError('The scope has no term to add. Write it as in "~ . + x".')
    candidates = scorer(fit, replace(reach, terms=tuple(added)), k, scale)
    base = candidates.visit(terms)
    outcomes = dict(zip(added, candidates.with_each(terms, added), strict=True))
    return _table("additions", candidates, base, outcomes, test)


def _table(
    kind: str,
    candidates: Candidates,
    base: Outcome,
    outcomes: dict[Term, Outcome],
    test: str | None,
) -> AnovaTable:
    test = checks.choice("test", "none" if test is None else test, ("none", *candidates.tests))
    recipe = candidates.fit.recipe
    columns = candidates.printed_columns(base, list(outcomes.values()))
    if test != "none":
        columns |= candidates.tested(test, base, columns, is_adding=kind == "additions")
    heading = [f"Single term {kind}", "\nModel:", wrapped(recipe.formula.text)]
    if candidates.scale:
        heading.append(f"\nscale:  {format_number(candidates.scale)} \n")
    if columns.keys() & candidates.from_all_rows_in_r:
        candidates.note_fewer_rows()
    table = pd.DataFrame(columns, ["<none>", *map(label, outcomes)])
    return AnovaTable.of(table, heading).noting(*candidates.notes)
