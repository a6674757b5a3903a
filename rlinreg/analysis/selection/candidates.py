"""Score the models one term away from a given one, all from one triangular factor."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from rlinreg import checks
from rlinreg.analysis.inference.criteria import selection_score
from rlinreg.analysis.inference.wald import sum_of_squares
from rlinreg.analysis.selection.scope import beyond
from rlinreg.analysis.update import widened
from rlinreg.arrays import Floats
from rlinreg.design.specification import CodedTerm, Design, code_terms
from rlinreg.errors import warn
from rlinreg.formula.terms import Term, Terms
from rlinreg.model.fit import Fit
from rlinreg.model.reduced import reduce_rows
from rlinreg.solver.least_squares import least_squares, submodel


class Outcome(NamedTuple):
    rank: int
    rss: float


def _identity(term: CodedTerm) -> tuple[frozenset[str], frozenset[str]]:
    """The order of a term's variables changes its label, but not the space that it spans."""
    return frozenset(term.variables), term.dummies


class Candidates:
    """A pool of columns on one set of rows: the fit's, and those of the terms in `source`.

    The data are read again only when a term needs a coding that the pool lacks, which in a
    model with an intercept and all its marginal terms never happens.
    """

    def __init__(self, fit: Fit, source: Terms | None = None) -> None:
        self.problem, self.reduced = fit.problem, fit.reduced
        if source and (extra := beyond(source.terms, fit.problem.terms.terms)):
            self._widen(extra, source)
        self.rows = self.reduced.tally.kept
        self.observations = self.reduced.triangle.observations
        self._pool(self.problem.design)

    def _widen(self, extra: Sequence[Term], source: Terms) -> None:
        before = self.reduced.tally.kept
        self.problem = widened(self.problem, extra, source)
        self.reduced = reduce_rows(self.problem)
        if (rows := self.reduced.tally.kept) != before:
            warn(
                f"The scope has missing values, so every model is fitted to the {rows:,} of "
                f"{before:,} rows that are complete in all of it."
            )

    def _pool(self, design: Design) -> None:
        self._design, self._factor = design, self.reduced.triangle.unshifted()
        self._spans = dict(zip(map(_identity, design.terms), design.spans, strict=True))

    def _spans_of(self, terms: Sequence[Term]) -> list[range]:
        """Where each term's columns are in the pool, coded as in a model of these terms."""
        design = self._design
        model = code_terms(sorted(terms, key=len), design.intercept, design.variables)
        if absent := [term for term in model.terms if _identity(term) not in self._spans]:
            design = replace(design, terms=(*design.terms, *absent))
            design.check_size(self.rows)
            self.reduced = reduce_rows(replace(self.problem, design=design))
            self._pool(design)
        spans = {term.variables: self._spans[_identity(term)] for term in model.terms}
        return [spans[term] for term in terms]

    def _columns(self, spans: Iterable[range]) -> list[int]:
        return [0] * self._design.intercept + [column for span in spans for column in span]

    def _fitted(self, spans: Iterable[range]) -> Outcome:
        rank, rss = submodel(self._factor, self._columns(spans), self.problem.request.tol)
        # With a column for every observation, what is left is only rounding.
        return Outcome(rank, rss if rank < self.observations else 0.0)

    def outcome(self, terms: Sequence[Term]) -> Outcome:
        return self._fitted(self._spans_of(terms))

    def without_each(self, terms: Sequence[Term], dropped: Sequence[Term]) -> list[Outcome]:
        """As in R, a term's columns are taken out and the others are not recoded."""
        spans = dict(zip(terms, self._spans_of(terms), strict=True))
        triangle = self.reduced.triangle.select(self._columns(spans.values()))
        solution = least_squares(triangle, self.problem.request.tol)
        if not solution.is_full_rank:
            return [
                self._fitted(span for other, span in spans.items() if other != term)
                for term in dropped
            ]

        # At full rank the loss is a Wald sum of squares, which needs no refit.
        edges = accumulate(map(len, spans.values()), initial=int(self._design.intercept))
        parts = {term: slice(*ends) for term, ends in zip(terms, pairwise(edges), strict=True)}
        root, coefficients = solution.covariance_root, solution.coefficients
        return [
            Outcome(
                len(coefficients) - len(spans[term]),
                solution.rss + sum_of_squares(root[parts[term]], coefficients[parts[term]]),
            )
            for term in dropped
        ]

    def with_each(self, terms: Sequence[Term], added: Sequence[Term]) -> list[Outcome]:
        """As in R, the columns are those of the model with all the added terms at once."""
        spans = self._spans_of([*terms, *added])
        return [self._fitted([*spans[: len(terms)], span]) for span in spans[len(terms) :]]


class Criterion(NamedTuple):
    """AIC with a penalty of `k` for each coefficient or, given a `scale`, Mallows' Cp."""

    rows: int
    k: float
    scale: float

    @classmethod
    def read(cls, rows: int, k: float, scale: float) -> "Criterion":
        return cls(rows, checks.non_negative("k", k), checks.non_negative("scale", scale))

    @property
    def name(self) -> str:
        return "Cp" if self.scale else "AIC"

    def columns(self, base: Outcome, others: Sequence[Outcome]) -> dict[str, Floats]:
        """The numbers of a table of single changes, with `base` first."""
        ranks, rss = np.array([base, *others], dtype=float).T
        # With no change of rank, any change in the RSS is rounding.
        rss[ranks == base.rank] = base.rss
        dfs, sums = np.abs(ranks - base.rank), np.abs(rss - base.rss)
        dfs[0] = sums[0] = np.nan
        scores = selection_score(rss, ranks, self.rows, self.scale, self.k)
        return {"Df": dfs, "Sum of Sq": sums, "RSS": rss, self.name: scores}
