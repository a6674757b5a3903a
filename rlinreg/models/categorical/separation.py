"""Whether the likelihood has no maximum. See `fitting/separation.py`.

There, a row is a pair of a case and a rival to its class, and a column is an estimate.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.fitting.separation import Separation, Sided, separation_of, unseparated
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.linalg.tall import Built, RowIndex, TallMatrix
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.categorical.problem import Likelihood, Observations, Problem, likelihood_of
from rlinreg.models.categorical.solver import Maximum


def find_separation(problem: Problem, found: Maximum) -> Separation | None:
    likelihood, estimates = likelihood_of(problem.model), problem.to_estimates @ found.at
    kept = problem.solution.kept[int(likelihood.has_thresholds) :]
    pairs = partial(_pairs, likelihood, np.eye(len(problem.basis))[:, kept], len(estimates))
    read, rows = problem.read, problem.model.rows
    paired = rows.memoized(lambda frame: pairs(read(frame)))

    def of_pairs(summarise: Callable[[Sided], Any]) -> Any:
        return rows.reduce(lambda frame: summarise(paired(frame)[0]))

    # At convergence, a rival that can be ruled out is far behind the case's likeliest class.
    behind = 1.5 if found.converged and not problem.model.recipe.spec.offsets else -np.inf

    def close(frame: ModelFrame) -> Triangle:
        sided, cases = paired(frame)
        margins, least = sided.x.times(estimates), np.zeros(len(cases))
        np.minimum.at(least, cases, margins)
        is_close = np.flatnonzero(margins - least[cases] < behind)
        return _factor(Sided(sided.x.copy_of(is_close), sided.sides[is_close]))

    whole = of_pairs(_factor)
    return separation_of(whole, *unseparated(of_pairs, whole, rows.reduce(close), estimates))


def _factor(pairs: Sided) -> Triangle:
    return pairs.factor(pairs.sides > 0)


def _pairs(
    likelihood: Likelihood, kept: Floats, width: int, rows: Observations
) -> tuple[Sided, Integers]:
    """The pairs, and the case of each. A row of counts is a case for each class that it has."""
    count = len(rows.classes)
    own, places = np.nonzero(rows.counts(rows.x.source()))
    rivals = likelihood.rivals(own, count)
    cases, which = np.nonzero(rivals >= 0)

    def read(some: RowIndex) -> Floats:
        case = cases[some]
        x = kept.T @ rows.x.take(places[case]).read().T
        return likelihood.margins(x, own[case], rivals[case, which[some]], count).T

    return Sided(TallMatrix([Built(width, read)], range(len(cases))), np.ones(len(cases))), cases
