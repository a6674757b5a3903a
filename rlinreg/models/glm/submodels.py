"""Fits to some of a design's columns, all on one held matrix."""

from collections.abc import Sequence

import numpy as np

from rlinreg.linalg.least_squares import least_squares
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glm.estimation import Estimate, estimate, refit, warn_if_unfinished
from rlinreg.models.glm.likelihood import Likelihood
from rlinreg.models.glm.problem import Problem
from rlinreg.models.glm.solver.irls import TOLERANCE, Minimum
from rlinreg.models.glm.solver.scoring import Observations


def submodel(
    problem: Problem, columns: Sequence[int], known: Sequence[int], near: Estimate
) -> Minimum | Estimate:
    """The fit to some columns, from one to the `known` columns. Both are in rising order."""
    shared, places, known_places = np.intersect1d(columns, known, True, return_indices=True)
    guess = np.zeros(len(columns))
    if len(shared) == len(known):
        guess[places] = near.coefficients
    elif near.rank:
        # By the quadratic approximation there, the other columns make up for those that go.
        factor = Triangle(near.solution.rows, np.zeros(len(known) + 1), near.rank, 1.0)
        guess[places] = least_squares(factor.select(known_places), TOLERANCE).effective
    found = refit(problem.select(columns), guess)
    warn_if_unfinished(found)
    return found


def rao_score(problem: Problem, smaller: Sequence[int], larger: Sequence[int]) -> float:
    """Rao's statistic, unscaled. To be R's, it is from the weights of a fit started as R's."""
    found, exact = estimate(problem.select(smaller)), Likelihood(problem.family)
    warn_if_unfinished(found)

    @np.errstate(all="ignore")
    def factor(rows: Observations) -> Triangle:
        own = rows.select(smaller)
        last, now = exact.terms_at(own, found.previous), exact.terms_at(own, found.coefficients)
        scores = now.scores * (last.information / now.information)
        _, weights, residuals = exact.step(rows.y, last._replace(scores=scores))
        return rows.select(larger).factor(weights, residuals)

    effects = least_squares(problem.reduce(factor), TOLERANCE).effects[int(problem.intercept) :]
    return float(effects @ effects)
