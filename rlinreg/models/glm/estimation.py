"""Fit a family to a problem, and gather what a summary needs."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import warn
from rlinreg.linalg.least_squares import LeastSquares
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.problem import Census, Problem
from rlinreg.models.glm.solver.irls import Control, Iterated, NoValidStart, irls
from rlinreg.models.glm.solver.scoring import Observations
from rlinreg.models.glm.solver.separation import overshoots
from rlinreg.rows.base import Total

# A warm start that needs more iterations than this was not a good one.
_MOST_WARM_ITERATIONS = 10
MORE_ITERATIONS = "Fit with a larger maxit=, or with start=."


class Closing(NamedTuple):
    """The last pass over the rows. `overshoot` is the largest of their `overshoots`."""

    deviance: float
    pearson: float
    likelihood_terms: float
    overshoot: float

    @classmethod
    @np.errstate(all="ignore")
    def of(
        cls, family: Family, previous: Floats | None, final: Floats, rows: Observations
    ) -> "Closing":
        total = cls(0.0, 0.0, 0.0, 0.0)
        both = np.array([final if previous is None else previous, final]).T
        for _, y, predictors in rows.predictors(both):
            before, eta = predictors.T
            if previous is None:
                before = family.starting_predictor(y)
            weights, residuals = family.linearised(y, before)
            overshoot = overshoots(family.sides(y), eta - before, residuals).max(initial=0)
            mu = family.curves.inverse(eta)
            pearson = terms = 0.0
            if not family.has_unit_dispersion:
                pearson = float((weights * family.linearised(y, eta)[1] ** 2).sum())
            if family.has_likelihood:
                terms = family.distribution.likelihood_terms(y, mu)
            total = total.merge(cls(family.deviance_of(y, eta, mu), pearson, terms, overshoot))
        return total

    def merge(self, other: "Closing") -> "Closing":
        return Closing(
            self.deviance + other.deviance,
            self.pearson + other.pearson,
            self.likelihood_terms + other.likelihood_terms,
            max(self.overshoot, other.overshoot),
        )


class Estimate(NamedTuple):
    """As in R, the covariance is from the last iteration's weights, which are those at `previous`.

    `parameters` are those that an AIC counts. `is_finite` says that the last step proved that no
    estimate is infinite.
    """

    family: Family
    solution: LeastSquares
    previous: Floats | None
    observations: int
    deviance: float
    log_likelihood: float
    parameters: int
    dispersion: float
    has_known_dispersion: bool
    iterations: int
    converged: bool
    boundary: bool
    is_finite: bool

    @property
    def rank(self) -> int:
        return len(self.solution.kept)

    @property
    def df_residual(self) -> int:
        return self.observations - self.rank

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.log_likelihood


def _flat_starts(problem: Problem, family: Family, census: Census) -> Iterator[Floats]:
    """The mean response, and then intercepts that keep every offset to one side of it."""
    if not problem.intercept:
        return
    slopes = np.zeros(problem.width - 1)
    yield np.append(census.level(family), slopes)
    if problem.has_offset:
        for end in problem.offset_range():
            yield np.append(census.level(family) - end, slopes)


def estimate(
    problem: Problem,
    family: Family,
    census: Census,
    control: Control,
    start: Floats | None = None,
    check: Callable[[Triangle], None] | None = None,
) -> Estimate:
    flat, close = _flat_starts(problem, family, census), partial(Closing.of, family)
    found = irls(problem.reduce, family, start, control, flat, close, check)
    closing, solution, count = found.closing, found.solution, census.observations
    df = count - len(solution.kept)
    deviance = closing.deviance if df else max(closing.deviance, 0.0)
    log_likelihood = math.nan
    if family.has_likelihood:
        with np.errstate(all="ignore"):
            log_likelihood = family.distribution.log_likelihood(
                closing.likelihood_terms, deviance, count, census.weight
            )
    is_known = family.has_unit_dispersion
    # Rounding must not be able to undo the proof, nor vanishing weights have hidden a column.
    is_sound = solution.leverage_rounding < 1e-8 and len(solution.kept) >= found.first_rank
    return Estimate(
        family,
        replace(solution, rss=deviance),
        found.previous,
        count,
        deviance,
        float(log_likelihood),
        # As in R, a negative binomial's likelihood has no dispersion, though its tests do.
        len(solution.kept) + (not is_known and family.theta is None),
        1.0 if is_known else closing.pearson / (df or math.nan),
        is_known,
        found.iterations if problem.width else 0,
        found.converged,
        found.boundary,
        is_finite=is_sound
        and not (found.shortened or family.has_narrow_link)
        and closing.overshoot < 0.5,
    )


def refit(
    problem: Problem, family: Family, census: Census, control: Control, guess: Floats | None
) -> Iterated:
    """A fit of which only the minimum matters, from a guess at its coefficients if that helps."""
    control = replace(control, trace=False)
    if guess is not None:
        brief = replace(control, maxit=min(control.maxit, _MOST_WARM_ITERATIONS))
        with suppress(NoValidStart):
            if (found := irls(problem.reduce, family, guess, brief)).converged:
                return found
    return irls(problem.reduce, family, None, control, _flat_starts(problem, family, census))


def warn_if_unfinished(found: Iterated | Estimate, what: str) -> None:
    if not found.converged:
        warn(
            f"{what} did not converge in {found.iterations:,} iterations, so its numbers are not "
            f"final. {MORE_ITERATIONS}"
        )


def null_deviance(problem: Problem, family: Family, census: Census, control: Control) -> float:
    """That of the intercept, if there is one, and the offset."""
    if problem.intercept and problem.has_offset:
        found = refit(problem.select([0]), family, census, control, None)
        warn_if_unfinished(found, "The model of the null deviance")
        return found.closing.deviance
    mean = census.total / census.weight if problem.intercept else None
    return problem.reduce(partial(_flat_deviance, family, mean)).value


@np.errstate(all="ignore")
def _flat_deviance(family: Family, mean: float | None, rows: Observations) -> Total:
    total = 0.0
    for part, y in rows.responses():
        if mean is None:
            mu = family.curves.inverse(rows.plus_offset(np.zeros(len(y.values)), part))
        elif mean in family.distribution.ends:
            continue  # Every response is at that end too.
        else:
            mu = np.array([mean])
        total += y.total(family.distribution.deviances(y.values, mu))
    return Total(total)
