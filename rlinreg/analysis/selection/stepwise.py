"""`step`: choose a model by AIC, one term at a time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.analysis.inference.criteria import selection_score
from rlinreg.analysis.selection.candidates import Candidates, Outcome, addable, droppable
from rlinreg.analysis.selection.single_terms import check_selectable, read_scope, score_columns
from rlinreg.analysis.selection.update import SomeFit
from rlinreg.display.deparse import wrapped
from rlinreg.display.numbers import format_number
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import RlinregError, listing
from rlinreg.formula.syntax import Formula
from rlinreg.formula.terms import Term, Terms, label
from rlinreg.model.fit import Fit
from rlinreg.model.problem import prepare


def step(
    fit: SomeFit,
    scope: Any = None,
    direction: str | None = None,
    trace: int = 1,
    k: float = 2,
    steps: int = 1000,
    scale: float = 0,
) -> SomeFit:
    """Drop or add the term that most lowers the AIC, until none does: R's `step`.

    `scope` is the largest model, as a formula or a fit, or a dict with `lower` and `upper`.
    `direction` is "both", "backward" or "forward"; with no scope it is "backward" by default.
    `k=math.log(n)` gives BIC. The result's `anova` lists the steps taken.

    >>> from rlinreg import data, formula, lm, step
    >>> formula(step(lm("mpg ~ .", data("mtcars")), trace=0))
    'mpg ~ wt + qsec + am'
    """
    check_selectable(fit, "step")
    default = "backward" if scope is None else "both"
    direction = checks.choice(
        "direction", default if direction is None else direction, ("both", "backward", "forward")
    )
    shows = trace if isinstance(trace, bool) else checks.count("trace", trace, 0, 1000) > 0
    lower, upper = _bounds(fit, scope)
    reach = upper if direction != "backward" else None
    k, scale = checks.non_negative("k", k), checks.non_negative("scale", scale)
    search = _Search(
        Candidates(fit, reach), lower if direction != "forward" else None, reach, k, scale, shows
    )

    current, written = fit.problem.terms, fit.problem.formula
    path = [("", search.candidates.outcome(current.terms))]
    if search.score(path[0][1]) == -math.inf:
        raise RlinregError(
            "The fit is perfect, so its AIC is -Inf and step() cannot improve on it."
        )
    search.announce("Start:  ", written, path[0][1])
    for _ in range(checks.count("steps", steps, 0, 10**9)):
        if not (move := search.best_move(current.terms, path[-1][1])):
            break
        current = _moved(current, *move, search.candidates.problem.terms)
        outcome, written = search.candidates.outcome(current.terms), current.formula()
        search.announce("\nStep:  ", written, outcome)
        # Recoding the terms that are left can undo what the move promised.
        is_worse = search.score(outcome) >= search.score(path[-1][1]) + 1e-7
        path.append((f"{move[0]} {label(move[1])}", outcome))
        if is_worse:
            break
    return replace(
        _refitted(fit, search.candidates, current if len(path) > 1 else None),
        anova=search.table(path),
    )


def _bounds(fit: Fit, scope: Any) -> tuple[tuple[Term, ...], Terms | None]:
    terms = fit.problem.terms
    if scope is None:
        return (), terms
    bounds = scope if isinstance(scope, Mapping) else {"upper": scope}
    if unknown := [key for key in bounds if key not in ("lower", "upper")]:
        raise RlinregError(f"scope takes the keys 'lower' and 'upper', not {listing(unknown)}.")
    lower, upper = (
        None if bounds.get(key) is None else read_scope(fit, bounds[key])[0]
        for key in ("lower", "upper")
    )
    for inner, outer, fault in (
        (lower, terms, "The lower scope has terms that the model lacks"),
        (terms, upper, "The model has terms that the upper scope lacks"),
    ):
        within = set(map(frozenset, outer.terms)) if outer else None
        if (
            inner
            and within is not None
            and (extra := [label(t) for t in inner.terms if frozenset(t) not in within])
        ):
            raise RlinregError(f"{fault}: {listing(extra)}. A dot in a scope is the model's terms.")
    return lower.terms if lower else (), upper


def _moved(current: Terms, sign: str, term: Term, pool: Terms) -> Terms:
    """The terms after one move, with the order and labels that R's `update` would give."""
    terms = [*current.terms, term] if sign == "+" else [t for t in current.terms if t != term]
    # R reads the changed formula, writes it out, and reads that again.
    for earlier in ([*current.terms, term], None):
        seen = dict.fromkeys(text for each in earlier or terms for text in each)
        position = {text: place for place, text in enumerate(seen)}.__getitem__
        terms = sorted((tuple(sorted(each, key=position)) for each in terms), key=len)
    return replace(current, terms=tuple(terms), variables=pool.variables)


def _refitted(fit: SomeFit, candidates: Candidates, chosen: Terms | None) -> SomeFit:
    """The chosen model, on the rows on which it was chosen."""
    pool = candidates.problem
    if chosen is None and candidates.rows == fit.reduced.tally.kept:
        return fit
    dropped_rows = candidates.reduced.tally.dropped
    screened = (*pool.spec.predictors.values(), *pool.spec.screened) if dropped_rows else ()
    terms = chosen or fit.problem.terms
    contrasts = {
        name: contrast
        for name, contrast in pool.request.contrasts.items()
        if any(name in term for term in terms.terms)
    }
    return fit.of(
        prepare(
            replace(pool.request, formula=terms.formula(), screened=screened, contrasts=contrasts)
        )
    )


@dataclass(frozen=True)
class _Search:
    """`fixed` is None when no term may be dropped, and `reach` when none may be added."""

    candidates: Candidates
    fixed: tuple[Term, ...] | None
    reach: Terms | None
    k: float
    scale: float
    shows: bool

    def score(self, outcome: Outcome) -> float:
        """What `extractAIC` would give."""
        rows = self.candidates.rows
        edf = outcome.rank + rows - self.candidates.reduced.triangle.observations
        return float(selection_score(outcome.rss, edf, rows, self.scale, self.k))

    def announce(self, title: str, formula: Formula, outcome: Outcome) -> None:
        if self.shows:
            aic = format_number(round(self.score(outcome), 2))
            print(f"{title}AIC={aic}\n{wrapped(formula.text)}\n")

    def best_move(self, terms: tuple[Term, ...], base: Outcome) -> tuple[str, Term] | None:
        dropped = [] if self.fixed is None else droppable(terms, self.fixed)
        outcomes = self.candidates.without_each(terms, dropped) if dropped else []
        moves = [("-", term) for term in dropped]
        # A term that is wholly aliased goes first, with no comparison.
        if idle := [
            move for move, each in zip(moves, outcomes, strict=True) if each.rank == base.rank
        ]:
            return idle[-1]
        added = addable(terms, self.reach.terms) if self.reach else []
        for term, outcome in zip(added, self.candidates.with_each(terms, added), strict=True):
            if outcome.rank > base.rank:
                moves.append(("+", term))
                outcomes.append(outcome)
        if not (dropped or added):
            return None

        signs = np.array([1 if sign == "-" else -1 for sign, _ in moves])
        columns = score_columns(base, outcomes, signs, self.candidates.rows, self.scale, self.k)
        order = np.argsort(columns["Cp" if self.scale else "AIC"], kind="stable")
        if self.shows:
            labels = ["<none>", *(f"{sign} {label(term)}" for sign, term in moves)]
            print(AnovaTable.of(pd.DataFrame(columns, labels).iloc[order], []))
        return moves[order[0] - 1] if order[0] else None

    def table(self, path: list[tuple[str, Outcome]]) -> pd.DataFrame:
        ranks, rss = np.array([outcome for _, outcome in path], dtype=float).T
        residual_dfs = self.candidates.reduced.triangle.observations - ranks
        columns = {
            "Step": [move for move, _ in path],
            "Df": np.diff(residual_dfs, prepend=np.nan),
            "Deviance": np.abs(np.diff(rss, prepend=np.nan)),
            "Resid. Df": residual_dfs.astype(int),
            "Resid. Dev": rss,
            "Cp" if self.scale else "AIC": [self.score(outcome) for _, outcome in path],
        }
        return pd.DataFrame(columns, range(1, len(path) + 1))
