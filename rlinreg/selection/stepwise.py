"""`step` and `stepAIC`: choose a model by AIC, one term at a time."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, NoReturn, TypeVar, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import blocks_text, note_blocks
from rlinreg.display.numbers import format_number
from rlinreg.display.tables import AnovaTable, PlainTable
from rlinreg.errors import RlinregError, listing
from rlinreg.formula.syntax import Formula
from rlinreg.formula.terms import Term, Terms, expand, label, with_terms
from rlinreg.interface.dispatch import generic
from rlinreg.interface.generics import nobs
from rlinreg.interface.model import Model
from rlinreg.progress import progress
from rlinreg.selection.candidates import Candidates, Outcome, selectable
from rlinreg.selection.scope import Scope, addable, difference, droppable, read_scope

Fit = TypeVar("Fit", bound=Model)
Direction = Literal["both", "backward", "forward"]
TraceTest = Literal["none", "F", "Chisq", "LRT"]
# A step that raises the AIC by this much ends the search.
_WORSENING = 1e-7


class StepPath(PlainTable):
    """The `anova` field of a chosen fit: a row for each step."""

    def __call__(self) -> NoReturn:
        raise TypeError("fit.anova is the path that step() took. For the table, call anova(fit).")


class _Move(NamedTuple):
    sign: str
    term: Term

    def __str__(self) -> str:
        return f"{self.sign} {label(self.term)}"


class _Visited(NamedTuple):
    """A model on the path, and the move that led to it."""

    move: str
    formula: Formula
    terms: Terms
    outcome: Outcome
    score: float


@generic
def step(
    fit: Fit,
    scope: Scope | Mapping[str, Scope | None] | None = None,
    direction: Direction | None = None,
    trace: int = 1,
    k: float = 2,
    steps: int = 1000,
    scale: float = 0,
    test: TraceTest | None = "none",
) -> Fit:
    """Drop or add the term that most lowers the AIC, until none does: R's `step`.

    Args:
        fit: The starting fit, of `lm`, `glm`, `multinom` or `polr`.
        scope: The largest model, as a formula or a fit, or a dict with `lower` and `upper`.
        direction: "both", "backward" or "forward". With no scope the default is "backward".
        trace: 0 prints nothing.
        k: The penalty for each coefficient. `math.log(n)` gives BIC.
        steps: The most steps to take.
        scale: A known error variance or dispersion. For `lm` it gives Mallows' Cp.
        test: "F" or "Chisq" (also "LRT") adds tests to the trace. The AIC still decides.

    Returns:
        The chosen fit, whose `anova` lists the steps taken.

    >>> from rlinreg import data, formula, lm, step
    >>> formula(step(lm("mpg ~ .", data("mtcars")), trace=0))
    'mpg ~ wt + qsec + am'
    """
    scorer = selectable(fit, "step")
    usual = "backward" if scope is None else "both"
    way = usual if direction is None else checks.choice("direction", direction, get_args(Direction))
    traced_test = checks.choice("test", "none" if test is None else test, get_args(TraceTest))
    shows = trace if isinstance(trace, bool) else checks.count("trace", trace, 0, 1000) > 0
    steps = checks.count("steps", steps, 0, 10**9)
    lower, upper = _bounds(fit, scope)
    upper = None if way == "backward" else upper
    candidates = scorer(fit, upper, k, scale)
    search = _Search(candidates, None if way == "forward" else lower, upper, shows, traced_test)
    path = search.path(fit, steps)
    candidates.note_fewer_rows()
    if shows and candidates.notes:
        print(blocks_text(note_blocks(candidates.notes)))
    has_changed = len(path) > 1 or candidates.tally.kept < fit.tally.kept
    chosen = _refitted(candidates, path[-1].formula) if has_changed else fit
    return replace(chosen, step_path=search.table(path))


@generic
def stepAIC(
    fit: Fit,
    scope: Scope | Mapping[str, Scope | None] | None = None,
    scale: float = 0,
    direction: Direction | None = None,
    trace: int = 1,
    *,
    steps: int = 1000,
    k: float = 2,
) -> Fit:
    """The same search as `step`, with a heading on the result's `anova`: R's `MASS::stepAIC`.

    `fit`, `scope`, `scale`, `direction`, `trace`, `steps` and `k` are as in `step`.

    Returns:
        The chosen fit, whose `anova` lists the steps taken.

    >>> from rlinreg import data, formula, lm, stepAIC
    >>> formula(stepAIC(lm("mpg ~ wt + drat + hp + gear", data("mtcars")), trace=0))
    'mpg ~ wt + hp'
    """
    selectable(fit, "stepAIC")
    chosen = step(fit, scope, direction, trace, k, steps, scale)
    first, last = (wrapped(each.recipe.formula.text) for each in (fit, chosen))
    title = "Stepwise Model Path \nAnalysis of Deviance Table\n"
    heading = [title, f"Initial Model:\n{first}\n", f"Final Model:\n{last}\n\n"]
    # Unlike step's, this table gives an added term's Df no sign.
    unsigned = chosen.anova.assign(Df=chosen.anova["Df"].abs())
    path = StepPath.of(unsigned, heading).noting(*chosen.anova.notes)
    if nobs(chosen) < chosen.tally.kept:
        path.noting("R's Resid. Df subtracts the rows of zero weight twice.")
    return replace(chosen, step_path=path)


def _bounds(fit: Model, scope: Any) -> tuple[tuple[Term, ...], Terms | None]:
    """The terms that must stay, and the largest model."""
    terms = fit.recipe.terms
    if scope is None:
        return (), terms
    bounds = scope if isinstance(scope, Mapping) else {"upper": scope}
    if unknown := [key for key in bounds if key not in ("lower", "upper")]:
        raise RlinregError(f"scope takes the keys 'lower' and 'upper', not {listing(unknown)}.")
    given = {key: read_scope(fit, bound) for key, bound in bounds.items() if bound is not None}
    lower, upper = given.get("lower"), given.get("upper")
    if lower and (extra := difference(lower.terms, terms.terms)):
        raise RlinregError(
            f"The lower scope has terms that the model lacks: {listing(map(label, extra))}. "
            "Start from a model that has them."
        )
    if upper and (extra := difference(terms.terms, upper.terms)):
        raise RlinregError(
            f"The model has terms that the upper scope lacks: {listing(map(label, extra))}. "
            'A dot in a scope is the model\'s terms, as in "~ . + x".'
        )
    return lower.terms if lower else (), upper


def _refitted(candidates: Candidates, formula: Formula) -> Any:
    """The chosen model, on the rows on which it was chosen."""
    spec = candidates.pool.recipe.spec
    auxiliary = (*spec.predictors.values(), *spec.auxiliary) if candidates.tally.dropped else ()
    call = candidates.pool.call.with_formula(formula, auxiliary)
    if "start" in call.options:
        call = call.changed({"start": None})  # It was for other coefficients.
    return call.fit()


@dataclass(frozen=True)
class _Search:
    """`lower` is None when no term may be dropped, and `upper` when none may be added."""

    candidates: Candidates
    lower: tuple[Term, ...] | None
    upper: Terms | None
    shows: bool
    test: str

    def path(self, fit: Model, steps: int) -> list[_Visited]:
        here = self._visit("", fit.recipe.formula, fit.recipe.terms)
        if here.score == -math.inf:
            raise RlinregError(
                "The fit is perfect, so its AIC is -Inf and step() cannot improve on it. "
                'Start from a smaller model, with direction="forward" and a scope.'
            )
        if not here.score < math.inf:
            raise RlinregError(
                "The fit has no finite AIC, as with a quasi family, so step() cannot compare "
                'models. Choose terms with drop1(fit, test="F").'
            )
        self._announce("Start:  ", here)
        path = [here]
        # A trace is its own sign of progress.
        for _ in range(steps) if self.shows else progress(iter(range(steps)), "Steps taken:"):
            if not (move := self._best_move(here)):
                break
            formula = with_terms(
                here.formula, move.sign, [move.term], self.candidates.pool.recipe.terms
            )
            here = self._visit(str(move), formula, expand(formula))
            self._announce("\nStep:  ", here)
            path.append(here)
            # Recoding the terms that are left can undo what the move promised.
            if here.score >= path[-2].score + _WORSENING:
                break
        return path

    def table(self, path: list[_Visited]) -> StepPath:
        ranks, deviances = np.array([model.outcome for model in path], dtype=float).T
        residual_dfs = self.candidates.observations - ranks
        dfs, changes = (np.diff(each, prepend=np.nan) for each in (residual_dfs, deviances))
        columns = {
            "Step": [model.move for model in path],
            "Df": dfs,
            "Deviance": np.where(dfs == 0, 0, np.abs(changes)),
            "Resid. Df": residual_dfs.astype(int),
            "Resid. Dev": deviances,
            self.candidates.criterion: [model.score for model in path],
        }
        return StepPath(columns, range(1, len(path) + 1)).noting(*self.candidates.notes)

    def _visit(self, move: str, formula: Formula, terms: Terms) -> _Visited:
        outcome = self.candidates.visit(terms.terms)
        return _Visited(move, formula, terms, outcome, self.candidates.score(outcome))

    def _announce(self, title: str, model: _Visited) -> None:
        if self.shows:
            aic = format_number(round(model.score, 2))
            print(f"{title}AIC={aic}\n{wrapped(model.formula.text)}\n")

    def _best_move(self, here: _Visited) -> _Move | None:
        terms, rank = here.terms.terms, here.outcome.rank
        dropped = [] if self.lower is None else droppable(terms, self.lower)
        added = addable(terms, self.upper.terms) if self.upper else []
        if not (dropped or added):
            return None
        smaller = self.candidates.without_each(terms, dropped) if dropped else []
        options = {_Move("-", term): each for term, each in zip(dropped, smaller, strict=True)}
        # A term that is wholly aliased goes first, with no comparison.
        if aliased := [move for move, outcome in options.items() if outcome.rank == rank]:
            return aliased[-1]
        for term, outcome in zip(added, self.candidates.with_each(terms, added), strict=True):
            if outcome.rank > rank:
                options[_Move("+", term)] = outcome

        columns = self.candidates.columns(here.outcome, list(options.values()))
        order = np.argsort(columns[self.candidates.criterion], kind="stable")
        if self.shows:
            table = pd.DataFrame(columns, ["<none>", *map(str, options)])
            if self.test != "none":
                table = table.assign(**self._tests(here.outcome, columns, options))
            print(AnovaTable.of(table.iloc[order], []))
        moves = [None, *options]
        return moves[int(order[0])]

    def _tests(
        self, base: Outcome, columns: dict[str, Floats], moves: Iterable[_Move]
    ) -> dict[str, Floats]:
        """Each row's test, as `add1` or as `drop1` has it."""
        is_added = [False, *(move.sign == "+" for move in moves)]
        adding, dropping = (
            self.candidates.tested(self.test, base, columns, each) for each in (True, False)
        )
        return {name: np.where(is_added, adding[name], dropping[name]) for name in adding}
