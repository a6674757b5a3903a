"""Fits to some of a design's columns, all on one held matrix."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.fitting.preparation import Prepared
from rlinreg.linalg.dense import upper_factor
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glm.estimation import Estimate, estimate, refit, warn_if_unfinished
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.likelihood import Likelihood
from rlinreg.models.glm.model import GLM, final_estimate
from rlinreg.models.glm.problem import Problem, ResponseSummary
from rlinreg.models.glm.solver.irls import TOLERANCE, Minimum
from rlinreg.models.glm.solver.scoring import Observations


class Submodels(NamedTuple):
    """Models of the fit's kind, on the columns of a pool. Columns are given in rising order."""

    fit: GLM
    pool: Prepared
    problem: Problem
    responses: ResponseSummary

    @classmethod
    def of(cls, fit: GLM, pool: Prepared | None = None) -> "Submodels":
        final_estimate(fit)
        pool = pool or fit
        responses = fit.responses if pool.rows is fit.rows else ResponseSummary.of(pool, fit.family)
        return cls(fit, pool, Problem.of(pool), responses)

    def is_own(self, columns: Sequence[int]) -> bool:
        return self.pool.design is self.fit.design and len(columns) == self.problem.width

    def estimate(self, columns: Sequence[int]) -> Estimate:
        """All that a call of the fitting function would estimate."""
        if self.is_own(columns):
            return self.fit.estimate
        found = self.fit.estimate_again(self.problem.select(columns), self.responses)
        warn_if_unfinished(found, "One of the models")
        return found

    def minimum(
        self, columns: Sequence[int], family: Family, guess: Floats | None
    ) -> Minimum | Estimate:
        found = refit(self.problem.select(columns), family, self.responses, self.fit.control, guess)
        warn_if_unfinished(found, "One of the models")
        return found

    def score(self, smaller: Sequence[int], larger: Sequence[int], family: Family) -> float:
        """Rao's statistic, unscaled. To be R's, it is from the weights of a fit started as R's."""
        control = replace(self.fit.control, trace=False)
        found = estimate(self.problem.select(smaller), family, self.responses, control)
        warn_if_unfinished(found, "One of the models")
        at, problem = np.searchsorted(larger, smaller), self.problem.select(larger)
        factor = partial(
            _score_factor, family, at.tolist(), found.previous, found.solution.effective
        )
        effects = least_squares(problem.reduce(factor), TOLERANCE).effects[int(problem.intercept) :]
        return float(effects @ effects)


@np.errstate(all="ignore")
def _score_factor(
    family: Family, columns: list[int], previous: Floats | None, final: Floats, rows: Observations
) -> Triangle:
    own, exact = rows.select(columns), Likelihood(family)
    last, now = (exact.terms(rows.y.values, own.predictor(exact, at)) for at in (previous, final))
    scores = now.scores * (last.information / now.information)
    _, weights, residuals = exact.step(rows.y, last._replace(scores=scores))
    return triangulate(rows.regression(weights, residuals))


def guess_at(wanted: Sequence[int], known: Sequence[int], solution: LeastSquares) -> Floats:
    """The coefficients of other columns, by the quadratic approximation at a known fit."""
    shared, places, known_places = np.intersect1d(wanted, known, True, return_indices=True)
    guess = np.zeros(len(wanted))
    if len(shared) == len(known):
        guess[places] = solution.effective
    elif len(solution.kept):
        factor = upper_factor(solution.rows[:, [*known_places, -1]])
        triangle = Triangle(factor, np.zeros(len(shared) + 1), len(factor), 1.0)
        guess[places] = least_squares(triangle, TOLERANCE).effective
    return guess
