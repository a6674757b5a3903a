"""Score changes to a least-squares fit's terms, all from one triangular factor."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from rlinreg.arrays import Floats, ratio
from rlinreg.fitting.reduced import reduce_rows
from rlinreg.formula.terms import Term
from rlinreg.inference.distributions import chi_squared_p_value
from rlinreg.inference.wald import sum_of_squares
from rlinreg.interface.dispatch import register
from rlinreg.interface.hooks import candidates_class
from rlinreg.linalg.least_squares import least_squares, submodel
from rlinreg.models.least_squares.fit import LeastSquaresFit
from rlinreg.models.least_squares.likelihood import selection_score
from rlinreg.selection.candidates import Candidates, Outcome


class _Candidates(Candidates):
    """With a `scale`, the criterion is Mallows' Cp."""

    fit: LeastSquaresFit
    tests = ("F", "Chisq", "LRT")
    from_all_rows_in_r = ("F value",)

    @property
    def criterion(self) -> str:
        return "Cp" if self.scale else "AIC"

    def read(self) -> None:
        is_own = self.pool.design is self.fit.design
        self._triangle, self.tally, *_ = self.fit.reduced if is_own else reduce_rows(self.pool)
        self.observations, self._factor = self._triangle.observations, self._triangle.unshifted()

    def _note_zero_weights(self, what: str) -> None:
        if self.observations < self.tally.kept:
            self.note(f"{what} leaves out the rows of zero weight. R counts them.")

    def _is_the_fit(self, columns: list[int]) -> bool:
        """The fit's own solution is refined, so it is used where it can be."""
        return self.pool.design is self.fit.design and columns == [*range(self.fit.design.width)]

    def fitted(self, columns: list[int]) -> Outcome:
        if self._is_the_fit(columns):
            return Outcome(self.fit.rank, self.fit.rss)
        rank, rss = submodel(self._factor, columns, self.pool.tolerances[columns])
        return Outcome(rank, self._triangle.left_over(rank, rss))

    def without_each(self, terms: Sequence[Term], dropped: Sequence[Term]) -> list[Outcome]:
        is_emptied = len(terms) == len(dropped) == 1 and not self.pool.design.intercept
        if is_emptied and self.fit.recipe.spec.offsets:
            self.note("The model with no columns keeps its offset. R loses it.")
        spans = dict(zip(terms, self.spans_of(terms), strict=True))
        columns = self.columns_in(spans.values())
        solution = self.fit.solution
        if not self._is_the_fit(columns):
            solution = least_squares(self._triangle.select(columns), self.pool.tolerances[columns])
        if not solution.is_full_rank:
            return super().without_each(terms, dropped)

        # At full rank the loss is a Wald sum of squares, which needs no refit.
        edges = accumulate(map(len, spans.values()), initial=int(self.pool.design.intercept))
        parts = {term: slice(*ends) for term, ends in zip(terms, pairwise(edges), strict=True)}
        root, coefficients = solution.covariance_root, solution.coefficients
        return [
            Outcome(
                len(coefficients) - len(spans[term]),
                solution.rss + sum_of_squares(root[parts[term]], coefficients[parts[term]]),
            )
            for term in dropped
        ]

    def score(self, outcome: Outcome) -> float:
        self._note_zero_weights(f"The {self.criterion}")
        rank, rss = outcome
        return float(selection_score(rss, rank, self.observations, self.scale, self.k))

    def columns(self, base: Outcome, others: Sequence[Outcome]) -> dict[str, Floats]:
        ranks, rss = np.array([base, *others], dtype=float).T
        # With no change of rank, any change in the RSS is rounding.
        rss[ranks == base.rank] = base.deviance
        dfs, sums = np.abs(ranks - base.rank), np.abs(rss - base.deviance)
        dfs[0] = sums[0] = np.nan
        scores = selection_score(rss, ranks, self.observations, self.scale, self.k)
        return {"Df": dfs, "Sum of Sq": sums, "RSS": rss, self.criterion: scores}

    def printed_columns(self, base: Outcome, others: Sequence[Outcome]) -> dict[str, Floats]:
        """As in R and `extractAIC`, the criterion here counts rows of zero weight."""
        columns, ranks = self.columns(base, others), np.array([base, *others])[:, 0]
        scores = selection_score(columns["RSS"], ranks, self.tally.kept, self.scale, self.k)
        return columns | {self.criterion: scores}

    def tested(
        self, test: str, base: Outcome, columns: dict[str, Floats], is_adding: bool
    ) -> dict[str, Any]:
        dfs, sums, rss = columns["Df"], columns["Sum of Sq"], columns["RSS"]
        if test == "F":
            return self.f_tests(base, dfs, rss, is_adding)
        if not self.scale:
            self._note_zero_weights("The test")
        with np.errstate(divide="ignore"):
            likelihood_ratios = self.observations * np.abs(np.log(ratio(rss, rss[0])))
        statistics = ratio(sums, self.scale) if self.scale else likelihood_ratios
        return {"Pr(>Chi)": chi_squared_p_value(statistics, dfs)}


register(candidates_class, LeastSquaresFit)(lambda fit: _Candidates)
