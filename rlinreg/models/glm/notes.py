"""What a fit says of itself: what is amiss, which outcome is success, and where R differs."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from rlinreg.design.specification import Design
from rlinreg.errors import counted, listing
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.factors import Levels
from rlinreg.frame.model_frame import OUTCOMES
from rlinreg.models.glm.estimation import MORE_ITERATIONS, Estimate
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.likelihood import Likelihood
from rlinreg.models.glm.problem import Problem, ResponseSummary
from rlinreg.models.glm.separation import Separation
from rlinreg.models.glm.solver.scoring import Observations


def failures(design: Design, found: Estimate, separation: Separation | None) -> Iterator[str]:
    """The ways in which the estimates are not those of an ordinary maximum."""
    if separation:
        yield _separation_note(design, found, separation)
    if not found.converged:
        advice = "" if separation else f" {MORE_ITERATIONS}"
        yield (
            f"The fit did not converge in {counted(found.iterations, 'iteration')}, so its "
            f"numbers are not final.{advice}"
        )
    if found.boundary:
        yield (
            "The fit stopped where a mean is at the edge of its range, so its errors and tests "
            f"do not hold. The {found.family.link} link may not suit the data."
        )


def _separation_note(design: Design, found: Estimate, separation: Separation) -> str:
    columns, rows = set(separation.columns.tolist()), counted(separation.rows, "row")
    terms = [label for label, span in design.labelled_spans() if columns.intersection(span)]
    names = design.names[separation.columns].tolist()
    if found.family.has_narrow_link:
        cause = f"The best mean for {rows} is one that the {found.family.link} link never reaches"
    elif found.family.ends[1] > 1:
        cause = f"The model can fit a mean of exactly 0 to {rows} whose response is 0"
    else:
        extent = "complete" if separation.rows == found.observations else "partial"
        cause = f"There is {extent} separation: the model predicts {rows} perfectly"
    owners = "" if set(terms) <= set(names) else f" (from {listing(terms, 20)})"
    return (
        f"{cause}. So these estimates are infinite: {listing(names, 20)}{owners}. Their values, "
        "errors and Wald tests only mark where the iterations stopped. Test the terms with "
        'drop1(fit, test="LRT"), or merge levels, or leave a term out.'
    )


def fraction_warnings(family: Family, count: int) -> Iterator[str]:
    rows = counted(count, "row")
    if count and family.name == "binomial":
        yield (
            f"The number of successes is not whole in {rows}, so the AIC is of rounded counts. "
            "Give proportions their numbers of trials as weights, or use quasibinomial."
        )
    elif count:
        yield f"The count is not whole in {rows}, so the AIC is infinite. Use quasipoisson."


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


def departures(problem: Problem, found: Estimate) -> Iterator[str]:
    family, responses = found.family, problem.responses
    if found.departure:
        yield found.departure
    if family.name == "gaussian" and responses.observations < responses.tally.kept:
        yield "Rows of zero weight are not counted. In R they make the AIC infinite."
    if family.theta == math.inf:
        yield "Theta is infinite, so this is Poisson's fit. R stops at some large theta instead."
    if family.varfun == "mu^2" and problem.total(partial(_negative_terms, found)):
        yield (
            "Some responses of 0 add negative terms to the deviance. R raises those to 0, so its "
            "deviances differ, and their differences are no tests."
        )


def _negative_terms(found: Estimate, rows: Observations) -> int:
    deviances = Likelihood(found.family).terms_at(rows, found.coefficients).deviances
    return int(np.sum((deviances < 0) & (rows.y.values == 0)))
