"""Score the models one term away from a given one, all from one triangular factor."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rlinreg.analysis.selection.update import with_current_variables
from rlinreg.design.specification import CodedTerm, Design, code_terms
from rlinreg.errors import warn
from rlinreg.formula import syntax
from rlinreg.formula.syntax import Formula
from rlinreg.formula.terms import Term, Terms
from rlinreg.model.fit import Fit, reduce_rows
from rlinreg.model.problem import prepare
from rlinreg.solver.least_squares import least_squares, submodel
from rlinreg.solver.linear_algebra import column_norms, solve_upper, upper_factor


class Outcome(NamedTuple):
    rank: int
    rss: float


def _identity(term: CodedTerm) -> tuple[frozenset[str], frozenset[str]]:
    """The order of a term's variables changes its label, but not the space that it spans."""
    return frozenset(term.variables), term.dummies


class Candidates:
    """A pool of columns on one set of rows: the fit's, and those of the terms in `reach`.

    The data are read again only when a term needs a coding that the pool lacks, which in a
    model with an intercept and all its marginal terms never happens.
    """

    def __init__(self, fit: Fit, reach: Terms | None = None) -> None:
        self.problem, self.reduced = fit.problem, fit.reduced
        terms = fit.problem.terms
        known = set(map(frozenset, terms.terms))
        if reach and (extra := [term for term in reach.terms if frozenset(term) not in known]):
            request = fit.problem.request
            addition = replace(reach, offsets=(), intercept=True).formula(extra).right
            right = syntax.joined("+", [terms.formula().right, addition])
            request = replace(
                request,
                formula=Formula(terms.response, right),
                screened=(*request.screened, *fit.problem.spec.screened),
            )
            self.problem = prepare(with_current_variables(request, [addition]))
            self.reduced = reduce_rows(self.problem)
            if (rows := self.reduced.tally.kept) != fit.reduced.tally.kept:
                warn(
                    f"The scope has missing values, so every model is fitted to the {rows:,} of "
                    f"{fit.reduced.tally.kept:,} rows that are complete in all of it."
                )
        self.rows = self.reduced.tally.kept
        self.tol = self.problem.request.tol
        self._pool(self.problem.design)

    def _pool(self, design: Design) -> None:
        self.design = design
        self.spans = dict(zip(map(_identity, design.terms), design.spans, strict=True))

    def _columns(self, terms: Sequence[Term]) -> list[range]:
        """Where each term's columns are in the pool, coded as in a model of these terms."""
        order = sorted(range(len(terms)), key=lambda at: len(terms[at]))
        coded = code_terms(
            [terms[at] for at in order], self.design.intercept, self.design.variables
        ).terms
        if absent := [term for term in coded if _identity(term) not in self.spans]:
            design = replace(self.design, terms=(*self.design.terms, *absent))
            design.check_size(self.rows)
            self.reduced = reduce_rows(replace(self.problem, design=design))
            self._pool(design)
        by_place = dict(zip(order, coded, strict=True))
        return [self.spans[_identity(by_place[at])] for at in range(len(terms))]

    def _flat(self, spans: Iterable[range]) -> list[int]:
        return [0] * self.design.intercept + [column for span in spans for column in span]

    def outcome(self, terms: Sequence[Term]) -> Outcome:
        columns = self._flat(self._columns(terms))
        return Outcome(*submodel(self.reduced.triangle.about(), columns, self.tol))

    def without_each(self, terms: Sequence[Term], dropped: Sequence[Term]) -> list[Outcome]:
        """As in R, a term's columns are taken out and the others are not recoded."""
        spans = self._columns(terms)
        triangle = self.reduced.triangle.select(self._flat(spans))
        solution = least_squares(triangle, self.tol)
        edges = np.cumsum([self.design.intercept, *map(len, spans)]).tolist()
        place = {term: at for at, term in enumerate(terms)}
        parts = [slice(edges[place[term]], edges[place[term] + 1]) for term in dropped]
        if not solution.is_full_rank:
            factor, columns = triangle.about(), list(range(edges[-1]))
            others = (columns[: part.start] + columns[part.stop :] for part in parts)
            return [Outcome(*submodel(factor, each, self.tol)) for each in others]

        # At full rank the loss is a Wald sum of squares, which needs no refit.
        root, coefficients = solution.covariance_root, solution.coefficients
        singly = np.square(coefficients / column_norms(root.T)).tolist()
        outcomes = []
        for part in parts:
            width, loss = part.stop - part.start, singly[part.start]
            if width > 1:
                scaled = solve_upper(
                    upper_factor(root[part].T), coefficients[part], transposed=True
                )
                loss = float(scaled @ scaled)
            outcomes.append(Outcome(len(root) - width, solution.rss + loss))
        return outcomes

    def with_each(self, terms: Sequence[Term], added: Sequence[Term]) -> list[Outcome]:
        """As in R, the columns are those of the model with all the added terms at once."""
        spans = self._columns([*terms, *added])
        base, factor = self._flat(spans[: len(terms)]), self.reduced.triangle.about()
        return [
            Outcome(*submodel(factor, [*base, *span], self.tol)) for span in spans[len(terms) :]
        ]


def droppable(terms: Sequence[Term], fixed: Iterable[Term] = ()) -> list[Term]:
    """The terms that no other term contains."""
    kept = set(map(frozenset, fixed))
    products = [frozenset(term) for term in terms if len(term) > 1]
    return [
        term
        for term, members in zip(terms, map(frozenset, terms), strict=True)
        if members not in kept and not any(members < product for product in products)
    ]


def addable(terms: Sequence[Term], reach: Sequence[Term]) -> list[Term]:
    """The terms in reach that contain no other term still to be added."""
    present = set(map(frozenset, terms))
    waiting = {frozenset(term): term for term in reach if frozenset(term) not in present}
    return [
        term
        for members, term in waiting.items()
        if len(term) == 1 or not any(other < members for other in waiting)
    ]
