"""Fit a generalized linear model again without each fold, for `cv_glm`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.errors import counted, warn
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.dispatch import register
from rlinreg.interface.hooks import Refitter, refitter
from rlinreg.models.glm.estimation import Estimate, refit
from rlinreg.models.glm.model import GLM
from rlinreg.models.glm.negative_binomial import NegativeBinomialFit
from rlinreg.models.glm.problem import Problem, ResponseSummary, observations
from rlinreg.models.glm.solver.irls import Minimum, with_coefficients
from rlinreg.models.glm.solver.scoring import Observations, Response


@register(refitter, GLM)
def _refitter(fit: GLM) -> Refitter | None:
    is_least_squares = (fit.family.name, fit.family.link) == ("gaussian", "identity")
    return None if is_least_squares else partial(_without_each, fit, Problem.of(fit))


def _without_each(
    fit: GLM, whole: Problem, frame: ModelFrame, folds: Sequence[Integers]
) -> Iterator[Floats]:
    held, unfinished = observations(fit.design, frame), 0
    for fold in folds:
        training = held.take(np.delete(np.arange(frame.size), fold)).weighted_only()
        problem = replace(whole, read=partial(_given, training))
        found = _refitted(fit, problem, _summary_of(fit, training.y))
        unfinished += not found.converged
        yield with_coefficients(found.solution, found.coefficients).coefficients
    if unfinished:
        warn(f"The fit did not converge without {counted(unfinished, 'fold')}. Raise its maxit=.")


def _given(rows: Observations, _: ModelFrame) -> Observations:
    return rows


def _summary_of(fit: GLM, y: Response) -> ResponseSummary:
    weights = np.ones_like(y.values) if y.weights is None else y.weights
    count, total = len(weights), y.total(y.values)
    return fit.responses._replace(observations=count, weight=float(weights.sum()), total=total)


def _refitted(fit: GLM, problem: Problem, responses: ResponseSummary) -> Estimate | Minimum:
    if isinstance(fit, NegativeBinomialFit):
        return fit.estimate_again(problem, responses)
    # Coefficients that separate all the rows would stand still, and so keep the held-out ones.
    guess = fit.estimate.solution.effective if fit.converged and not fit.infinite else None
    return refit(problem, fit.family, responses, fit.control, guess)
