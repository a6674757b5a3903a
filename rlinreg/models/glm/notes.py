"""What a fit's printout adds to R's: which outcome is success, and where R's numbers differ."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from rlinreg.errors import listing
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.factors import Levels
from rlinreg.frame.model_frame import OUTCOMES
from rlinreg.models.glm.estimation import Estimate
from rlinreg.models.glm.likelihood import Likelihood
from rlinreg.models.glm.problem import Problem, ResponseSummary
from rlinreg.models.glm.solver.scoring import Observations
from rlinreg.rows.base import Total


def success_notes(model: Prepared, responses: ResponseSummary) -> Iterator[str]:
    """Which outcome is success, unless the response is a factor that was given two levels."""
    levels = model.recipe.memory.facts.get((OUTCOMES, 1))
    if not isinstance(levels, Levels):
        return
    first, *others = levels.without_unused().labels
    if len(others) > 1 or responses.is_text:
        success = f"any of {listing(others)}" if len(others) > 1 else listing(others)
        yield f"Success is {success}, and failure is {listing([first])}."
    elif not others and first != levels.labels[0]:
        yield f"Every response is {listing([first])}, which is success. R counts it as failure."


def departures(problem: Problem, responses: ResponseSummary, found: Estimate) -> Iterator[str]:
    family = found.family
    if found.departure:
        yield found.departure
    if family.name == "gaussian" and responses.observations < responses.tally.kept:
        yield "Rows of zero weight are not counted. In R they make the AIC infinite."
    if family.theta == math.inf:
        yield "Theta is infinite, so this is Poisson's fit. R stops at some large theta instead."
    if family.varfun == "mu^2" and problem.reduce(partial(_negative_terms, found)).value:
        yield (
            "Some responses of 0 add negative terms to the deviance. R raises those to 0, so its "
            "deviances differ, and their differences are no tests."
        )


def _negative_terms(found: Estimate, rows: Observations) -> Total:
    exact, y = Likelihood(found.family), rows.y.values
    deviances = exact.terms(y, rows.predictor(exact, found.coefficients)).deviances
    return Total(np.count_nonzero((deviances < 0) & (y == 0)))
