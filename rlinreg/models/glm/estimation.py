"""Find the maximum of a family's likelihood, and gather what a summary needs.

A fit first takes R's steps. Where they have plainly reached the maximum, its numbers are R's to
the last digit. Otherwise Newton's method, on the exact likelihood, checks them or goes on. A
likelihood that can have several maxima is also climbed from a second start.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import warn
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.linalg.tall import TallMatrix
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.likelihood import Clipped, Likelihood, Observed, Totals
from rlinreg.models.glm.problem import Problem
from rlinreg.models.glm.separation import find_separation
from rlinreg.models.glm.solver import irls
from rlinreg.models.glm.solver.irls import Control, Minimum, NoValidStart, Scored, newton
from rlinreg.models.glm.solver.scoring import Observations

MORE_ITERATIONS = "Fit with a larger maxit=, or with start=."
_STOPS_SHORT = (
    "R's iterations do not reach the maximum of the likelihood for these data, so its numbers "
    "differ from these."
)
_LOWER_MAXIMUM = (
    "The likelihood has more than one maximum. R's iterations do not reach the highest, so its "
    "numbers differ from these. Look for outlying rows."
)
_CLIPS = (
    "R keeps every fitted mean 2e-16 from the ends of its range. Some here are nearer, so its "
    "deviance, and what follows from that, differ from these exact ones."
)


class Estimate(NamedTuple):
    """As in R, the covariance is from the last iteration's weights, which are those at `previous`.

    `parameters` are those that an AIC counts. `is_finite` says that the last step proved that no
    estimate is infinite. `departure` says why R's numbers would differ, if they would.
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
    departure: str = ""

    @property
    def coefficients(self) -> Floats:
        return self.solution.effective

    @property
    def rank(self) -> int:
        return len(self.solution.kept)

    @property
    def df_residual(self) -> int:
        return self.observations - self.rank

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.log_likelihood

    @property
    def has_free_theta(self) -> bool:
        return self.family.theta is not None and self.parameters > self.rank

    def selection_score(self, k: float) -> float:
        """As in MASS, an estimated theta costs nothing here."""
        return self.aic - 2 * self.has_free_theta + (k - 2) * self.rank


@np.errstate(all="ignore")
def estimate(
    problem: Problem, start: Floats | None = None, check: Callable[[Triangle], None] | None = None
) -> Estimate:
    """`check` may refuse the first factor."""
    clipped, totals = Clipped(problem.family), partial(Totals.of, problem.family)
    for each in chain([start], problem.flat_starts() if start is None else ()):
        with suppress(NoValidStart):
            found = irls.fisher_scoring(
                problem.reduce, clipped, each, problem.control, problem.scale, totals, check
            )
            first = _checked(problem, found)
            other = _other_maximum(problem, first)
            if other and other.deviance < first.deviance:
                return _at_maximum(problem, found, other, _LOWER_MAXIMUM)
            return first
    raise NoValidStart


def _checked(problem: Problem, found: Scored) -> Estimate:
    """The fit by R's steps if that is at the maximum, and otherwise the maximum."""
    first, epsilon, scale = _gathered(problem, found), problem.control.epsilon, problem.scale
    tolerance = epsilon * (abs(first.deviance) + scale / 1000)
    is_clipped = not abs(found.totals.deviance - first.deviance) <= 100 * tolerance
    is_plain = found.is_regular and not (found.is_slow or is_clipped)
    # Fewer iterations than the default are a request to stop there.
    if is_plain if found.converged else problem.control.maxit < Control.maxit:
        return first
    if problem.responses.mean in problem.family.distribution.ends:
        return first  # Every response is at that end, which no mean reaches.

    best = _maximum(problem, [*problem.flat_starts(), first.coefficients], epsilon / 1e4)
    if best.deviance == -math.inf:
        return first
    # By default, this is the gain from moving by 0.003 standard errors.
    negligible = 1000 * epsilon * abs(best.deviance) / first.observations + tolerance / 1e4
    if found.totals.overshoot > 0.5:
        # Rows that run off leave about as much to gain as the last step did.
        negligible += 10 * (tolerance + epsilon * min(scale, 1))
    is_near = first.deviance - best.deviance <= negligible
    if found.converged and is_near:
        return (
            _at_maximum(problem, found, best._replace(iterations=0), _CLIPS)
            if is_clipped
            else first
        )
    # With no maximum to find, R's stopping point is as good as any.
    if not (is_clipped or found.converged or found.rose) and find_separation(problem, first):
        return first
    return _at_maximum(problem, found, best, "" if is_near and not is_clipped else _STOPS_SHORT)


def _at_maximum(problem: Problem, found: Scored, best: Minimum, departure: str) -> Estimate:
    """Its covariance is from the expected information there."""
    family, mean = problem.family, problem.responses.mean
    factor = problem.factor(partial(Likelihood(family).weights, coefficients=best.coefficients))
    # Weights that vanish, as under separation, can hide a column that an earlier factor has.
    solutions = least_squares(factor, irls.TOLERANCE), best.solution, found.solution
    widest = max(solutions, key=lambda each: len(each.kept))
    solution = irls.with_coefficients(widest, best.coefficients)
    at = solution.effective
    totals = problem.reduce(partial(Totals.of, family, at, at))
    at_edge = problem.total(partial(_rows_at_edge, family, mean, at)) > 0
    moved = Scored(solution, at, totals, found.iterations + best.iterations, best.converged)
    return _gathered(problem, moved)._replace(boundary=at_edge, departure=departure)


def _rows_at_edge(family: Family, mean: float, coefficients: Floats, rows: Observations) -> int:
    y = rows.y.values
    misses = y - family.linkinv(rows.predictor(coefficients))
    if math.inf in family.edges:
        return int(np.sum(misses < -1e4 * y))
    return int(np.sum((np.abs(misses) <= 1e-5 * np.abs(y - mean)) & np.isin(y, family.edges)))


def _other_maximum(problem: Problem, first: Estimate) -> Minimum | None:
    """A few far rows can hold a fit at a lower maximum, so start again from a fit without them."""
    if problem.family.is_concave or not (first.converged and first.rank):
        return None
    here, epsilon = first.coefficients, problem.control.epsilon
    rest = problem.changed(partial(_without_outliers, first))
    if rest.total(lambda rows: rows.x.height) in (0, first.observations):
        return None
    with suppress(NoValidStart):
        move = _maximum(rest, [*rest.flat_starts(), here], 1e-4).coefficients - here
        # The far rows' means may be out of range there, but not all the way back to this fit.
        way = (here + move / 2**halvings for halvings in range(8))
        start = next((at for at in way if math.isfinite(problem.deviance(at))), here)
        best = _maximum(problem, [start], epsilon / 1e4)
        if best.converged and abs(best.deviance - first.deviance) > 1000 * epsilon * problem.scale:
            return best
    return None


def has_several_maxima(problem: Problem, found: Estimate) -> bool:
    """Whether the fit's two starts lead to different ones."""
    return found.departure == _LOWER_MAXIMUM or _other_maximum(problem, found) is not None


def _without_outliers(found: Estimate, rows: Observations) -> Observations:
    """Those with three times the mean leverage, or three times the typical deviance residual."""
    exact, count = Likelihood(found.family), found.observations
    weighted = TallMatrix(rows.x.pieces, rows.x.rows, exact.weights(rows, found.previous))
    deviances = rows.y.weighted(exact.terms_at(rows, found.coefficients).deviances)
    is_far = found.solution.leverages(weighted) > 3 * found.rank / count
    return rows.take(np.flatnonzero(~(is_far | (deviances > 9 * found.deviance / count))))


def _maximum(problem: Problem, starts: list[Floats], epsilon: float) -> Minimum:
    """From the best of the starts or, if a barrier is needed, from the first that is in range."""
    family, mean = problem.family, problem.responses.mean
    climb = partial(newton, problem.reduce, epsilon=epsilon, scale=problem.scale, is_slow=True)
    deviances = [problem.deviance(each) for each in starts]
    if not family.edges:
        return climb(Observed(family), starts[np.nan_to_num(deviances, nan=math.inf).argmin()])
    # The maximum may be at an edge, where steps would jam. A shrinking barrier leads up to it.
    start, iterations = starts[np.isfinite(deviances).argmax()], 0
    room = 1 / mean if math.inf in family.edges else min(abs(mean - at) for at in family.edges)
    for barrier in room * np.logspace(-1, -8, 8):
        found = climb(Observed(family, barrier), start)
        iterations += found.iterations
        # Newton's last step is too small to be checked, but an edge may be nearer still.
        if math.isfinite(problem.deviance(found.coefficients)):
            start = found.coefficients
    return Minimum(start, problem.deviance(start), found.solution, iterations, found.converged)


def _gathered(problem: Problem, found: Scored) -> Estimate:
    family, totals, rank = problem.family, found.totals, len(found.solution.kept)
    count, weight = problem.responses.observations, problem.responses.weight
    deviance = totals.exact_deviance if count > rank else max(totals.exact_deviance, 0.0)
    log_likelihood = family.distribution.log_likelihood(totals.terms, deviance, count, weight)
    is_known = family.has_unit_dispersion
    # Rounding must not be able to undo the proof that the estimates are finite.
    is_sound = found.is_regular and found.solution.leverage_rounding < 1e-8
    return Estimate(
        family,
        replace(found.solution, rss=deviance),
        found.previous,
        count,
        deviance,
        float(log_likelihood) if family.has_likelihood else math.nan,
        # As in R, a negative binomial's likelihood has no dispersion, though its tests do.
        rank + (not is_known and family.theta is None),
        1.0 if is_known else totals.pearson / (count - rank or math.nan),
        is_known,
        found.iterations if problem.width else 0,
        bool(found.converged),
        found.halved,
        is_sound and not family.has_narrow_link and bool(totals.overshoot < 0.5),
        _STOPS_SHORT if found.r_stops_sooner else "",
    )


def refit(problem: Problem, guess: Floats | None, is_near: bool = False) -> Minimum | Estimate:
    """A fit of which only the maximum matters, from a guess at its coefficients if that helps.

    Unless the guess `is_near` the only maximum, it may lead to a lower one than a new fit would.
    """
    family, control = problem.family, problem.control
    if guess is not None and control.maxit >= Control.maxit:
        with suppress(NoValidStart):
            found = (
                estimate(problem, guess)
                if family.edges
                else newton(problem.reduce, Observed(family), guess, control.epsilon, problem.scale)
            )
            if not (family.is_concave or is_near):
                with suppress(NoValidStart):
                    own = estimate(problem)
                    found = min(found, own, key=lambda each: (not each.converged, each.deviance))
            if found.converged:
                return found
    return estimate(problem)


def warn_if_unfinished(found: Minimum | Estimate, what: str = "One of the models") -> None:
    if not found.converged:
        warn(
            f"{what} did not converge in {found.iterations:,} iterations, so its numbers are not "
            f"final. {MORE_ITERATIONS}"
        )


def null_deviance(problem: Problem) -> float:
    """That of the intercept, if there is one, and the offset."""
    if not problem.intercept:
        return float(problem.deviance(np.zeros(problem.width)))
    if not problem.has_offset:
        return problem.mean_deviance
    found = estimate(problem.select([0]))
    warn_if_unfinished(found, "The model of the null deviance")
    return found.deviance
