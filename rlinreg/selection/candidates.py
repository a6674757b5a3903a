"""The models one term away from a given one, all on one set of rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.design.specification import CodedTerm, Design, code_terms
from rlinreg.errors import listing, warn
from rlinreg.fitting.preparation import Prepared
from rlinreg.formula.terms import Term, Terms, label
from rlinreg.frame.model_frame import Tally
from rlinreg.inference.distributions import f_p_value
from rlinreg.interface.hooks import candidates_class
from rlinreg.interface.model import Model
from rlinreg.progress import progress
from rlinreg.selection.scope import difference

Test = Literal["none", "F", "Chisq", "LRT", "Rao"]


class Outcome(NamedTuple):
    rank: int
    deviance: float


def _identity(term: CodedTerm) -> tuple[frozenset[str], frozenset[str]]:
    """The order of a term's variables changes its label, but not the space that it spans."""
    return frozenset(term.variables), term.dummies


def _relabelled(terms: Sequence[Term], added: Sequence[Term]) -> list[Term]:
    """The terms whose variables change order when the larger model is written out."""
    order = [text for term in sorted([*terms, *added], key=len) for text in term]
    return [term for term in terms if list(term) != sorted(term, key=order.index)]


class Candidates(ABC):
    """A pool of columns, the fit's and those of the terms in `source`, which a model scores.

    The criterion charges `k` for each coefficient. `scale` is a known dispersion, or 0.
    """

    tests: tuple[str, ...]
    # The columns of `add1` that R takes from the fit's own rows, when the scope has fewer.
    from_all_rows_in_r: tuple[str, ...] = ("AIC", "F value")
    # Of the pool's rows. Observations do not count those of zero weight.
    tally: Tally
    observations: int

    def __init__(self, fit: Model, source: Terms | None, k: float, scale: float) -> None:
        self.k, self.scale = checks.non_negative("k", k), checks.non_negative("scale", scale)
        self.fit = fit
        # Where R's numbers would differ, in the comparisons made so far.
        self.notes: list[str] = []
        self.pool: Prepared = fit
        if source and (extra := difference(source.terms, fit.recipe.terms.terms)):
            self.pool = fit.with_terms(extra, source)
        self._code(self.pool.design)
        if self.tally.kept != fit.tally.kept:
            warn(
                "The scope has missing values, so every model is fitted to the "
                f"{self.tally.kept:,} of {fit.tally.kept:,} rows that are complete in all of it."
            )

    @property
    def criterion(self) -> str:
        return "AIC"

    @abstractmethod
    def read(self) -> None:
        """Find `tally`, `observations` and whatever else is needed of the pool, as now coded."""

    @abstractmethod
    def fitted(self, columns: list[int]) -> Outcome:
        """The model of these columns of the pool."""

    @abstractmethod
    def score(self, outcome: Outcome) -> float:
        """The criterion that `step` lowers."""

    @abstractmethod
    def columns(self, base: Outcome, others: Sequence[Outcome]) -> dict[str, Floats]:
        """A table of single changes, with `base` first, and with `Df` and the criterion."""

    def printed_columns(self, base: Outcome, others: Sequence[Outcome]) -> dict[str, Floats]:
        """That table as `drop1` and `add1` show it."""
        return self.columns(base, others)

    @abstractmethod
    def tested(
        self, test: str, base: Outcome, columns: dict[str, Floats], is_adding: bool
    ) -> dict[str, Any]:
        """The further columns of that table for one of the `tests`."""

    def note(self, departure: str) -> None:
        if departure not in self.notes:
            self.notes.append(departure)

    def note_fewer_rows(self) -> None:
        if self.tally.kept < self.fit.tally.kept:
            self.note(
                f"Every number is of the {self.tally.kept:,} rows complete in the scope. "
                f"R takes some from all {self.fit.tally.kept:,}."
            )

    def _code(self, design: Design) -> None:
        self.pool = self.pool.with_design(design)
        self._spans = dict(zip(map(_identity, design.terms), design.spans, strict=True))
        self.read()

    def spans_of(self, terms: Sequence[Term]) -> list[range]:
        """Where each term's columns are in the pool, coded as in a model of these terms.

        The pool grows only when a term needs a coding that it lacks, which in a model with an
        intercept and all its marginal terms never happens.
        """
        design = self.pool.design
        model = code_terms(sorted(terms, key=len), design.intercept, design.variables)
        if absent := [term for term in model.terms if _identity(term) not in self._spans]:
            design = replace(design, terms=(*design.terms, *absent))
            design.check_size(self.tally.kept)
            self._code(design)
        spans = {term.variables: self._spans[_identity(term)] for term in model.terms}
        return [spans[term] for term in terms]

    def columns_in(self, spans: Iterable[range]) -> list[int]:
        return [0] * self.pool.design.intercept + [column for span in spans for column in span]

    def f_tests(
        self, base: Outcome, dfs: Floats, deviances: Floats, is_adding: bool
    ) -> dict[str, Any]:
        # The larger model of each pair gives the error variance.
        residual_df = self.observations - base.rank - (dfs if is_adding else 0)
        variances = ratio(np.minimum(deviances, base.deviance), residual_df)
        f = ratio(ratio(np.abs(deviances - base.deviance), dfs), variances)
        return {"F value": f, "Pr(>F)": f_p_value(f, dfs, residual_df)}

    def visit(self, terms: Sequence[Term]) -> Outcome:
        """The model from which the next changes are made."""
        return self.fitted(self.columns_in(self.spans_of(terms)))

    def without_each(self, terms: Sequence[Term], dropped: Sequence[Term]) -> list[Outcome]:
        """As in R, a term's columns are taken out and the others are not recoded."""
        spans = dict(zip(terms, self.spans_of(terms), strict=True))
        return [
            self.fitted(self.columns_in(span for other, span in spans.items() if other != term))
            for term in progress(dropped, "Dropping terms")
        ]

    def with_each(self, terms: Sequence[Term], added: Sequence[Term]) -> list[Outcome]:
        """As in R, the columns are those of the model with all the added terms at once."""
        if added and (lost := _relabelled(terms, added)):
            self.note(f"R loses {listing(map(label, lost))} from the models that it adds to.")
        spans = self.spans_of([*terms, *added])
        own = spans[: len(terms)]
        others = progress(spans[len(terms) :], "Adding terms")
        return [self.fitted(self.columns_in([*own, span])) for span in others]


def selectable(fit: Model, function: str) -> type[Candidates]:
    kind = candidates_class(fit)
    fit.call.form.require_formula(f"{function}()")
    return kind
