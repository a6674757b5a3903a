"""`drop1` and `add1`: tables of the models one term away from a fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.analysis.distributions import chi_squared_test, f_test, ratio
from rlinreg.analysis.inference.criteria import misfit_score, selection_score
from rlinreg.analysis.selection.candidates import Candidates, Outcome, addable, droppable
from rlinreg.analysis.selection.update import require_formula
from rlinreg.arrays import Floats
from rlinreg.display.deparse import wrapped
from rlinreg.display.numbers import format_number
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import RlinregError, listing, suggestion
from rlinreg.formula.parser import parse_expression, parse_formula
from rlinreg.formula.syntax import Formula
from rlinreg.formula.terms import Terms, expand, label, updated
from rlinreg.model.fit import Fit, require_least_squares


def read_scope(fit: Fit, scope: Any) -> tuple[Terms, bool]:
    """The scope's terms, and whether they were listed by label rather than as a formula."""
    terms = fit.problem.terms
    if isinstance(scope, Fit):
        return expand(Formula(terms.response, scope.problem.terms.formula().right)), False
    if isinstance(scope, str) and "~" in scope:
        return expand(updated(terms, Formula(None, parse_formula(scope).right))), False
    labels = list(scope) if isinstance(scope, list | tuple | pd.Index) else [scope]
    if not labels or not all(isinstance(each, str) for each in labels):
        raise checks.refusal(
            "scope", 'a formula such as "~ . + x", a list of terms, or a fit', scope
        )
    return expand(updated(terms, Formula(None, parse_expression(" + ".join(labels))))), True


def score_columns(
    base: Outcome, others: Sequence[Outcome], signs: Any, rows: int, scale: float, k: float
) -> dict[str, Floats]:
    """The table's numbers, with `base` first. A sign is 1 for a drop and -1 for an addition."""
    ranks, rss = np.array([base, *others], dtype=float).T
    dfs, sums = (
        np.append(np.nan, signs * change) + 0.0
        for change in (ranks[0] - ranks[1:], rss[1:] - rss[0])
    )
    # With no change of rank, any change in the RSS is rounding.
    sums[dfs == 0], rss[dfs == 0] = 0, rss[0]
    scores = selection_score(rss, ranks, rows, scale, k)
    return {"Df": dfs, "Sum of Sq": sums, "RSS": rss, "Cp" if scale else "AIC": scores}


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
    dropped = droppable(terms)
    if scope is not None:
        present, wanted = {frozenset(term): term for term in terms}, read_scope(fit, scope)[0].terms
        if absent := [label(term) for term in wanted if frozenset(term) not in present]:
            advice = suggestion(absent[0], map(label, terms))
            raise RlinregError(f"The model has no term {listing(absent)} to drop.{advice}")
        dropped = [present[frozenset(term)] for term in wanted]
    candidates = Candidates(fit)
    outcomes = [Outcome(fit.rank, fit.rss), *candidates.without_each(terms, dropped)]
    return _table(fit, candidates, list(map(label, dropped)), outcomes, 1, test, k, scale)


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
    terms, (reach, is_listed) = fit.problem.terms.terms, read_scope(fit, scope)
    added = list(reach.terms) if is_listed else addable(terms, reach.terms)
    present = set(map(frozenset, terms))
    if not (added := [term for term in added if frozenset(term) not in present]):
        raise RlinregError('The scope has no term to add. Write it as in "~ . + x".')
    candidates = Candidates(fit, expand(reach.formula(added)))
    outcomes = [candidates.outcome(terms), *candidates.with_each(terms, added)]
    return _table(fit, candidates, list(map(label, added)), outcomes, -1, test, k, scale)


def check_selectable(fit: Fit, function: str) -> None:
    require_least_squares(fit, function)
    require_formula(fit, f"{function}()")


def _table(
    fit: Fit,
    candidates: Candidates,
    labels: list[str],
    outcomes: list[Outcome],
    sign: int,
    test: str | None,
    k: float,
    scale: float,
) -> AnovaTable:
    test = checks.choice("test", "none" if test is None else test, ("none", "F", "Chisq", "LRT"))
    k, scale = checks.non_negative("k", k), checks.non_negative("scale", scale)
    base, rows = outcomes[0], candidates.rows
    columns = score_columns(base, outcomes[1:], sign, rows, scale, k)
    dfs, sums, rss = columns["Df"], columns["Sum of Sq"], columns["RSS"]
    if test == "F":
        # The larger model of each pair gives the error variance.
        residual_df = candidates.reduced.triangle.observations - base.rank - dfs * (sign < 0)
        f = ratio(ratio(sums, dfs), ratio(rss if sign < 0 else base.rss, residual_df))
        columns |= {"F value": f, "Pr(>F)": f_test(f, dfs, residual_df)}
    elif test != "none":
        deviance = sums / scale if scale else sign * misfit_score(ratio(rss, base.rss) * rows, rows)
        columns["Pr(>Chi)"] = chi_squared_test(deviance, dfs)
    title = "Single term deletions" if sign > 0 else "Single term additions"
    heading = [title, "\nModel:", wrapped(fit.problem.formula.text)]
    heading += [f"\nscale:  {format_number(scale)} \n"] * bool(scale)
    return AnovaTable.of(pd.DataFrame(columns, ["<none>", *labels]), heading)
