"""Find the maximum of a family's likelihood, and gather what a summary needs.

A fit first takes R's steps. Where they have plainly reached the maximum, its numbers are R's to
the last digit. Otherwise Newton's method, on the exact likelihood, checks them or goes on. A
likelihood that can have several maxima is also climbed from a second start.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats, Mask
from rlinreg.errors import warn
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import TallMatrix
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.likelihood import Clipped, Likelihood, Observed
from rlinreg.models.glm.problem import Problem, ResponseSummary
from rlinreg.models.glm.solver.irls import (
    TOLERANCE,
    Control,
    Minimum,
    NoValidStart,
    Scored,
    fisher_scoring,
    newton,
    with_coefficients,
)
from rlinreg.models.glm.solver.scoring import Observations, deviance_at
from rlinreg.models.glm.solver.separation import Separation, find_separation, left_free, overshoots
from rlinreg.rows.base import Total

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


class Totals(NamedTuple):
    """Sums over the rows at the last two sets of coefficients.

    `deviance` is R's, from clipped means. `overshoot` bounds the rows' `overshoots`.
    `pearson` is needed only where the dispersion is estimated.
    """

    deviance: float
    exact_deviance: float
    pearson: float
    likelihood_terms: float
    overshoot: float

    @classmethod
    @np.errstate(all="ignore")
    def of(
        cls, family: Family, previous: Floats | None, final: Floats, rows: Observations
    ) -> "Totals":
        total, exact = cls(0.0, 0.0, 0.0, 0.0, 0.0), Likelihood(family)
        both = np.array([final if previous is None else previous, final]).T
        for _, y, predictors in rows.predictors(both):
            before, eta = np.ascontiguousarray(predictors.T)
            if previous is None:
                before = exact.starting_predictor(y)
            now, pearson, terms = exact.terms(y.values, eta), 0.0, 0.0
            # Under a canonical link, no row that has a side has a working residual below 1.
            overshoot = np.abs(eta - before).max(initial=0)
            if overshoot >= 0.5 or not (family.is_canonical and family.has_unit_dispersion):
                _, scores, weights = exact.terms(y.values, before)
                overshoot = overshoots(exact.sides(y), eta - before, scores / weights).max(
                    initial=0
                )
                pearson = y.total((np.sqrt(weights) * now.scores / now.information) ** 2)
            clipped = deviance = y.total(now.deviances)
            if not family.is_canonical or np.abs(eta).max(initial=0) > 10:
                clipped = Clipped(family).deviance(y, eta)
            if family.has_likelihood:
                terms = family.distribution.likelihood_terms(y, partial(_deviances, exact, eta))
            total = total.merge(cls(clipped, deviance, pearson, terms, overshoot))
        return total

    def merge(self, other: "Totals") -> "Totals":
        sums = (one + two for one, two in zip(self[:-1], other[:-1], strict=True))
        return Totals._make([*sums, max(self.overshoot, other.overshoot)])


def _deviances(likelihood: Likelihood, eta: Floats, y: Floats) -> Floats:
    return likelihood.terms(y, eta).deviances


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


def _flat_starts(problem: Problem, family: Family, responses: ResponseSummary) -> Iterator[Floats]:
    """The mean response, and then intercepts that keep every offset to one side of it.

    Where no intercept can give that mean, it is all zeros.
    """
    level = responses.level(family)
    if not (problem.intercept and np.isfinite(level).all()):
        yield np.zeros(problem.width)
        return
    slopes = np.zeros(problem.width - 1)
    yield np.append(level, slopes)
    if problem.has_offset:
        for end in problem.offset_range():
            yield np.append(level - end, slopes)


def estimate(
    problem: Problem,
    family: Family,
    responses: ResponseSummary,
    control: Control,
    start: Floats | None = None,
    check: Callable[[Triangle], None] | None = None,
) -> Estimate:
    scale, totals = responses.scale, partial(Totals.of, family)
    for each in chain([start], _flat_starts(problem, family, responses) if start is None else ()):
        with suppress(NoValidStart), np.errstate(all="ignore"):
            found = fisher_scoring(
                problem.reduce, Clipped(family), each, control, scale, totals, check
            )
            first = _checked(problem, family, responses, control, found)
            if higher := _higher_maximum(problem, responses, control, first):
                fit = _at_maximum(problem, family, responses, found, higher)
                return fit._replace(departure=_LOWER_MAXIMUM)
            return first
    raise NoValidStart


def _checked(
    problem: Problem, family: Family, responses: ResponseSummary, control: Control, found: Scored
) -> Estimate:
    """The fit by R's steps if that is at the maximum, and otherwise the maximum."""
    first, scale = _gathered(problem, family, responses, found), responses.scale
    tolerance = control.epsilon * (abs(first.deviance) + scale / 1000)
    is_clipped = not abs(found.totals.deviance - first.deviance) <= 100 * tolerance
    is_plain = not (found.is_slow or found.halved or is_clipped or first.rank < found.first_rank)
    # Fewer iterations than the default are a request to stop there.
    if is_plain if found.converged else control.maxit < Control.maxit:
        return first

    if responses.mean in family.distribution.ends:
        return first  # Every response is at that end, which no mean reaches.

    starts = [*_flat_starts(problem, family, responses), first.coefficients]
    best = _maximum(problem, family, responses, starts, control.epsilon / 1e4)
    if best.deviance == -math.inf:
        return first
    gain = first.deviance - best.deviance
    # By default, this is the gain from moving by 0.003 standard errors.
    negligible = (
        1000 * control.epsilon * abs(best.deviance) / responses.observations + tolerance / 1e4
    )
    if found.totals.overshoot > 0.5:
        # Rows that run off leave about as much to gain as the last step did.
        negligible += 10 * (tolerance + control.epsilon * min(scale, 1))
    is_reached = found.converged and gain <= negligible
    if not is_clipped:
        # With no maximum to find, R's stopping point is as good as any.
        is_endless = not (found.converged or found.rose) and separation_of(problem, first, scale)
        if is_reached or is_endless:
            return first

    best = best._replace(iterations=0) if is_reached else best
    departure = _CLIPS if is_reached else _STOPS_SHORT
    return _at_maximum(problem, family, responses, found, best)._replace(
        departure="" if gain <= negligible and not is_clipped else departure
    )


def _at_maximum(
    problem: Problem, family: Family, responses: ResponseSummary, found: Scored, best: Minimum
) -> Estimate:
    """Its covariance is from the expected information there."""
    factor = problem.reduce(partial(_information_factor, family, best.coefficients))
    # Weights that vanish, as under separation, can hide a column that an earlier factor has.
    solutions = least_squares(factor, TOLERANCE), best.solution, found.solution
    solution = with_coefficients(max(solutions, key=lambda each: len(each.kept)), best.coefficients)
    coefficients = solution.effective
    moved = found._replace(
        solution=solution,
        previous=coefficients,
        totals=problem.reduce(partial(Totals.of, family, coefficients, coefficients)),
        iterations=found.iterations + best.iterations,
    )
    at_edge = problem.reduce(partial(_rows_at_edge, family, responses.mean, coefficients)).value
    return _gathered(problem, family, responses, moved)._replace(
        converged=best.converged, boundary=bool(at_edge), is_finite=False
    )


def _higher_maximum(
    problem: Problem, responses: ResponseSummary, control: Control, first: Estimate
) -> Minimum | None:
    """A few far rows can hold a fit at a lower maximum, so start again from a fit without them."""
    family, here = first.family, first.coefficients
    if family.is_concave or not (first.converged and first.rank):
        return None
    rest = problem.without(partial(_is_outlying, first))
    if rest.reduce(_row_count).value in (0, first.observations):
        return None
    with suppress(NoValidStart):
        flat = [*_flat_starts(rest, family, responses), here]
        move = _maximum(rest, family, responses, flat, 1e-4).coefficients - here
        # The far rows' means may be out of range there, but not all the way back to this fit.
        way = (here + move / 2**halvings for halvings in range(8))
        start = next((at for at in way if math.isfinite(_deviance(problem, family, at))), here)
        best = _maximum(problem, family, responses, [start], control.epsilon / 1e4)
        least_gain = 1000 * control.epsilon * responses.scale
        if best.converged and best.deviance < first.deviance - least_gain:
            return best
    return None


def _is_outlying(found: Estimate, rows: Observations) -> Mask:
    """With three times the mean leverage, or three times the typical deviance residual."""
    exact, count = Likelihood(found.family), found.observations
    weighted = TallMatrix(rows.x.pieces, rows.x.rows, exact.weights(rows, found.previous))
    deviances = exact.terms(rows.y.values, rows.predictor(exact, found.coefficients)).deviances
    deviances = deviances if rows.y.weights is None else deviances * rows.y.weights
    is_far = found.solution.leverages(weighted) > 3 * found.rank / count
    return is_far | (deviances > 9 * found.deviance / count)


def _row_count(rows: Observations) -> Total:
    return Total(rows.x.height)


def _deviance(problem: Problem, family: Family, coefficients: Floats) -> float:
    return problem.reduce(partial(deviance_at, Likelihood(family), coefficients)).deviance


def _maximum(
    problem: Problem,
    family: Family,
    responses: ResponseSummary,
    starts: list[Floats],
    epsilon: float,
) -> Minimum:
    """From the best of the starts or, if a barrier is needed, from the first that is in range."""
    scale, deviance = responses.scale, partial(_deviance, problem, family)
    deviances = [deviance(each) for each in starts]
    if not family.edges:
        start = starts[np.nan_to_num(deviances, nan=math.inf).argmin()]
        return newton(problem.reduce, Observed(family), start, epsilon, scale, is_slow=True)
    # The maximum may be at an edge, where steps would jam. A shrinking barrier leads up to it.
    start, iterations = starts[np.isfinite(deviances).argmax()], 0
    room = min(abs(responses.mean - edge) for edge in family.edges)
    room = room if room < math.inf else 1 / responses.mean
    for barrier in room * np.logspace(-1, -8, 8):
        found = newton(problem.reduce, Observed(family, barrier), start, epsilon, scale, True)
        iterations += found.iterations
        # Newton's last step is too small to be checked, but an edge may be nearer still.
        if math.isfinite(deviance(found.coefficients)):
            start = found.coefficients
    return found._replace(coefficients=start, deviance=deviance(start), iterations=iterations)


def _information_factor(family: Family, coefficients: Floats, rows: Observations) -> Triangle:
    weights = Likelihood(family).weights(rows, coefficients)
    return triangulate(rows.regression(weights, np.zeros_like(weights)))


def _rows_at_edge(family: Family, mean: float, coefficients: Floats, rows: Observations) -> Total:
    likelihood, y = Likelihood(family), rows.y.values
    misses = y - family.link_functions.inverse(rows.predictor(likelihood, coefficients))
    if math.inf in family.edges:
        return Total(np.count_nonzero(misses < -1e4 * y))
    is_near = np.abs(misses) <= 1e-5 * np.abs(y - mean)
    return Total(np.count_nonzero(is_near & np.isin(y, family.edges)))


def _gathered(
    problem: Problem, family: Family, responses: ResponseSummary, found: Scored
) -> Estimate:
    totals, solution, count = found.totals, found.solution, responses.observations
    df = count - len(solution.kept)
    deviance = totals.exact_deviance if df else max(totals.exact_deviance, 0.0)
    log_likelihood = math.nan
    if family.has_likelihood:
        log_likelihood = family.distribution.log_likelihood(
            totals.likelihood_terms, deviance, count, responses.weight
        )
    is_known = family.has_unit_dispersion
    # Rounding must not be able to undo the proof, nor vanishing weights have hidden a column.
    is_sound = solution.leverage_rounding < 1e-8 and len(solution.kept) >= found.first_rank
    stops_early = found.early_stop is not None and not np.allclose(
        found.early_stop, solution.effective, rtol=1e-4, atol=0
    )
    return Estimate(
        family,
        replace(solution, rss=deviance),
        found.previous,
        count,
        deviance,
        float(log_likelihood),
        # As in R, a negative binomial's likelihood has no dispersion, though its tests do.
        len(solution.kept) + (not is_known and family.theta is None),
        1.0 if is_known else totals.pearson / (df or math.nan),
        is_known,
        found.iterations if problem.width else 0,
        bool(found.converged),
        found.halved,
        is_sound and not (found.halved or family.has_narrow_link) and bool(totals.overshoot < 0.5),
        _STOPS_SHORT if stops_early else "",
    )


def refit(
    problem: Problem,
    family: Family,
    responses: ResponseSummary,
    control: Control,
    guess: Floats | None,
) -> Minimum | Estimate:
    """A fit of which only the maximum matters, from a guess at its coefficients if that helps."""
    control, scale = replace(control, trace=False), responses.scale
    if guess is not None and control.maxit >= Control.maxit:
        with suppress(NoValidStart):
            found = (
                estimate(problem, family, responses, control, guess)
                if family.edges
                else newton(problem.reduce, Observed(family), guess, control.epsilon, scale)
            )
            if not family.is_concave:
                # The guess may lead to a lower maximum than a fit of its own would.
                with suppress(NoValidStart):
                    own = estimate(problem, family, responses, control)
                    found = min(found, own, key=lambda each: (not each.converged, each.deviance))
            if found.converged:
                return found
    return estimate(problem, family, responses, control)


def warn_if_unfinished(found: Minimum | Estimate, what: str) -> None:
    if not found.converged:
        warn(
            f"{what} did not converge in {found.iterations:,} iterations, so its numbers are not "
            f"final. {MORE_ITERATIONS}"
        )


def null_deviance(
    problem: Problem, family: Family, responses: ResponseSummary, control: Control
) -> float:
    """That of the intercept, if there is one, and the offset."""
    if not problem.intercept:
        return float(_deviance(problem.select([]), family, np.zeros(0)))
    if not problem.has_offset:
        return responses.deviance
    found = refit(problem.select([0]), family, responses, control, None)
    warn_if_unfinished(found, "The model of the null deviance")
    return found.deviance


def separation_of(problem: Problem, found: Estimate, scale: float) -> Separation | None:
    """The rows and coefficients that run off, if the likelihood has no maximum."""
    family, steps = found.family, (found.previous, found.coefficients)
    if found.is_finite or not any(family.end_sides):
        return None
    separation = find_separation(problem.reduce, Likelihood(family), *steps)
    # Responses on both sides of an end have no side, but their mean can still run off to it.
    if not separation and family.has_narrow_link:
        is_settled = partial(_is_settled, family, found.converged, 1e-24 * scale, *steps)
        return left_free(problem.reduce, is_settled)
    return separation


def _is_settled(
    family: Family,
    converged: bool,
    least: float,
    previous: Floats | None,
    final: Floats,
    rows: Observations,
) -> Mask:
    """The rows whose means are neither at an end, nor closing on one as the deviance stands."""
    before, after = (Likelihood(family).weights(rows, each) for each in (previous, final))
    is_closing = converged & (after < before / 4)
    return ~is_closing if family.link == "inverse" else ~is_closing & (after > least)
