"""`drop1` and `add1`: tables of the models one term away from a fit."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.analysis.distributions import chi_squared_test, f_test, ratio
from rlinreg.analysis.selection.candidates import Candidates, Criterion, Outcome
from rlinreg.analysis.selection.scope import (
    addable,
    beyond,
    check_selectable,
    droppable,
    lists_terms,
    read_scope,
)
from rlinreg.arrays import Floats
from rlinreg.display.deparse import wrapped
from rlinreg.display.numbers import format_number
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import RlinregError, listing, suggestion
from rlinreg.formula.terms import Term, label
from rlinreg.model.fit import Fit


def drop1(
    fit: Fit, scope: Any = None, test: str | None = "none", k: float = 2, scale: float = 0
) -> AnovaTable:
    """What dropping each term costs: R's `drop1`.

    By default it tries the terms that no interaction contains. `test` is "none", "F" or "Chisq".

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
    check_selectable(fit, "drop1")
    terms = fit.problem.terms.terms
    dropped = droppable(terms) if scope is None else _terms_to_drop(fit, scope)
    candidates = Candidates(fit)
    outcomes = dict(zip(dropped, candidates.without_each(terms, dropped), strict=True))
    criterion = Criterion.read(candidates.rows, k, scale)
    return _table("deletions", fit, candidates, outcomes, criterion, test)


def _terms_to_drop(fit: Fit, scope: Any) -> list[Term]:
    terms, wanted = fit.problem.terms.terms, read_scope(fit, scope).terms
    if absent := list(map(label, beyond(wanted, terms))):
        labels = list(map(label, terms))
        advice = suggestion(absent[0], labels) or f" Its terms are: {listing(labels) or 'none'}."
        raise RlinregError(f"The model has no term {listing(absent)} to drop.{advice}")
    as_fitted = {frozenset(term): term for term in terms}
    return [as_fitted[frozenset(term)] for term in wanted]


def add1(
    fit: Fit, scope: Any, test: str | None = "none", k: float = 2, scale: float = 0
) -> AnovaTable:
    """What adding each term of the scope gains: R's `add1`.

    With a formula as `scope`, an interaction is tried only once the model has its lower terms.

    >>> from rlinreg import add1, data, lm
    >>> add1(lm("mpg ~ wt", data("mtcars")), "~ . + hp + qsec")["AIC"].round(2).to_dict()
    {'<none>': 73.22, 'hp': 63.84, 'qsec': 63.91}
    """
    check_selectable(fit, "add1")
    terms, reach = fit.problem.terms.terms, read_scope(fit, scope)
    added = beyond(reach.terms, terms) if lists_terms(scope) else addable(terms, reach.terms)
    if not added:
        raise RlinregError('The scope has no term to add. Write it as in "~ . + x".')
    candidates = Candidates(fit, replace(reach, terms=tuple(added)))
    outcomes = dict(zip(added, candidates.with_each(terms, added), strict=True))
    criterion = Criterion.read(candidates.rows, k, scale)
    return _table("additions", fit, candidates, outcomes, criterion, test)


def _table(
    kind: str,
    fit: Fit,
    candidates: Candidates,
    outcomes: dict[Term, Outcome],
    criterion: Criterion,
    test: str | None,
) -> AnovaTable:
    test = checks.choice("test", "none" if test is None else test, ("none", "F", "Chisq", "LRT"))
    base = candidates.outcome(fit.problem.terms.terms)
    columns = criterion.columns(base, list(outcomes.values()))
    dfs, sums, rss = columns["Df"], columns["Sum of Sq"], columns["RSS"]
    if test == "F":
        # The larger model of each pair gives the error variance.
        residual_df = candidates.observations - base.rank - (dfs if kind == "additions" else 0)
        f = ratio(ratio(sums, dfs), ratio(np.minimum(rss, base.rss), residual_df))
        columns |= {"F value": f, "Pr(>F)": f_test(f, dfs, residual_df)}
    elif test != "none":
        columns["Pr(>Chi)"] = chi_squared_test(_deviances(columns, criterion), dfs)
    heading = [f"Single term {kind}", "\nModel:", wrapped(fit.problem.formula.text)]
    if criterion.scale:
        heading.append(f"\nscale:  {format_number(criterion.scale)} \n")
    return AnovaTable.of(pd.DataFrame(columns, ["<none>", *map(label, outcomes)]), heading)


def _deviances(columns: dict[str, Floats], criterion: Criterion) -> Floats:
    """Twice the log of the likelihood ratio between each model and the first."""
    if criterion.scale:
        return ratio(columns["Sum of Sq"], criterion.scale)
    with np.errstate(divide="ignore"):
        return criterion.rows * np.abs(np.log(ratio(columns["RSS"], columns["RSS"][0])))
