"""`cv_glm`, and its route for any model and cost."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import EPSILON, Floats, Integers
from rlinreg.design.pieces import augmented, linear_predictor
from rlinreg.display.layout import blocks_text, with_notes
from rlinreg.display.numbers import format_numbers
from rlinreg.errors import DataError, RlinregError, counted, listing, warn
from rlinreg.fitting.extras import with_extras
from rlinreg.formula.syntax import Node
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.links import LINKS, Link
from rlinreg.inference.update import update
from rlinreg.interface.dispatch import NoMethod, has_method
from rlinreg.interface.generics import deviance, nobs
from rlinreg.interface.hooks import Refitter, estimates, link, refitter
from rlinreg.interface.model import Model
from rlinreg.linalg.least_squares import least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.porting import public, with_field_hints
from rlinreg.progress import progress
from rlinreg.selection.cross_validation import folds as folding
from rlinreg.selection.cross_validation.left_out import Downdate
from rlinreg.selection.cross_validation.relearning import Relearner, relearned_variables
from rlinreg.selection.cross_validation.squared_error import Losses, short_of, squared_errors

Cost = Callable[[Floats, Floats], Any]

# R keeps what these learn for prediction, but only where one is the whole of a variable.
_KEPT_BY_R = ("poly", "polym", "scale", "ns", "bs")
# Beyond these, a probability or its complement has lost most of its digits.
_NEAR_ZERO, _NEAR_ONE = 1e-320, 1 - 1e-10


@with_field_hints
@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """What `cv_glm` returns.

    Attributes:
        K: The number of folds.
        delta: The cross-validated cost, and then that cost corrected for the folds' smaller
            training sets.
        notes: Why R's numbers would differ, if they would.
    """

    K: int
    delta: Floats
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        delta = " ".join(format_numbers(self.delta))
        return blocks_text(with_notes([f"$K\n[1] {self.K}\n\n$delta\n[1] {delta}", ""], self.notes))


@public
def cv_glm(
    data: Any,
    glmfit: Model,
    cost: Cost | None = None,
    K: int | None = None,
    *,
    folds: Any = None,
    seed: int | None = None,
) -> CrossValidation:
    """The cross-validated error of a fit from `glm` or `lm`: R's `boot::cv.glm`.

    It is taken over the rows that were fitted, other than those of zero weight. As in R, the
    weights enter each refit but not the cost, and each training set finds its own spline knots.

    Args:
        data: The table that the fit was made from. None means the fit's own rows.
        glmfit: The fit.
        cost: A function of two arrays, the observed responses and the predicted means, that gives
            their average cost. By default, the mean squared error.
        K: The number of folds. By default, one row is left out at a time.
        folds: Instead, a label for each row, as an array or as R text such as a column's name.
        seed: Other random folds. Without it, every run has the same.

    Returns:
        `K`, and `delta`: the cost, and then that cost corrected for the smaller training sets.

    >>> from rlinreg import cv_glm, data, lm
    >>> cars = data("mtcars")
    >>> cv_glm(cars, lm("mpg ~ poly(hp, 2)", cars)).delta.round(3)
    array([10.561, 10.524])
    """
    if isinstance(data, Model):
        raise RlinregError("The table comes first, as in cv_glm(data, fit).")
    if not has_method(refitter, glmfit):
        raise NoMethod(glmfit, "cv_glm")
    if not (cost is None or callable(cost)):
        raise checks.refusal("cost", "a function of the responses and their predictions", cost)
    fit, chosen = _folded(_on_data(glmfit, data), K, folds, folding.read_seed("seed", seed))
    fit_without, variables = refitter(fit), relearned_variables(fit)
    if fit_without is None and cost is None and not variables:
        losses, apparent = squared_errors(fit, chosen)
    else:
        fit_without = fit_without or partial(_least_squares, fit)
        losses, apparent = _costs(fit, fit_without, cost or _mean_squared_error, chosen)
    if losses.short:
        warn(
            f"In {counted(losses.short, 'fold')}, the held-out rows alone decide a coefficient, as "
            "those of a rare level do. It is taken as 0 to predict them."
        )
    if math.isnan(losses.held_out):
        warn("The cost is NaN. A held-out row's mean may be out of the link's range.")
    raw = losses.held_out / losses.rows
    delta = np.array([raw, raw + apparent - losses.overall / losses.rows])
    return CrossValidation(losses.folds, delta, tuple(_departures(fit, variables)))


def _departures(fit: Model, relearned: list[Node]) -> Iterator[str]:
    if fit.tally.dropped or "subset" in fit.call.per_row:
        yield "Only the fitted rows are scored. R mixes them up with those that were left out."
    if nobs(fit) < fit.tally.kept:
        yield "Rows of zero weight are not scored. R scores them."
    if own := [each.text for each in relearned if getattr(each, "function", "") not in _KEPT_BY_R]:
        yield (
            f"The constants in {listing(own)} are those of each training set. R finds them again "
            "from the held-out rows."
        )


def _on_data(fit: Model, data: Any) -> Model:
    """The fit on `data`, whose order the folds follow. Other values would be another model."""
    refit = fit if data is None else update(fit, data=data)
    way_out = "Pass the fit's own table, or refit with update(fit, data=df)."
    if refit.tally.kept != fit.tally.kept:
        raise DataError(
            f"data has {counted(refit.tally.kept, 'row')} for this model, but the fit has "
            f"{fit.tally.kept:,}. {way_out}"
        )
    # Rows that were not fitted also place knots, so a table without them gives another fit.
    if not (
        _is_same_fit(fit, refit)
        or (relearned_variables(fit) and np.array_equal(_outcomes(fit), _outcomes(refit)))
    ):
        raise DataError(
            f"data is not what the model was fitted to: it gives another fit. {way_out}"
        )
    return refit


def _is_same_fit(one: Model, other: Model) -> bool:
    """Rounding can swamp a coefficient of 0 or a perfect fit's deviance, so either may agree."""
    mine, theirs = estimates(one), estimates(other)
    rounding = 1e-12 * np.abs(np.nan_to_num(mine)).max(initial=0)
    return mine.shape == theirs.shape and bool(
        np.isclose(deviance(one), deviance(other), rtol=1e-8, atol=0)
        or np.allclose(mine, theirs, rtol=1e-6, atol=rounding, equal_nan=True)
    )


def _outcomes(fit: Model) -> Floats:
    """The weighted responses, whatever the order of the rows."""
    frame = fit.rows.whole("cv_glm() with a term that each fold must learn again")
    assert frame.response is not None
    return np.sort(frame.response * (1 if frame.weights is None else frame.weights))


def _folded(
    fit: Model, count: Any, labels: Any, seed: int | None
) -> tuple[Model, folding.Folding | None]:
    """The fit with any labels among its rows, and the folds. None is one row at a time."""
    if labels is None:
        rows = fit.tally.kept
        is_single = count is None or checks.count("K", count, 2, rows) == rows
        return fit, None if is_single else folding.shuffled(int(count), seed)
    if count is not None or seed is not None:
        raise RlinregError("folds gives each row its fold, so leave out K and seed.")
    labelled, keys = with_extras(fit, "folds", labels)
    if len(keys) > 1:
        raise RlinregError("folds must be one variable, with a label for each row.")
    return replace(fit, rows=labelled), folding.Labelled(keys[0])


def _mean_squared_error(observed: Floats, predicted: Floats) -> float:
    misses = observed - predicted
    return float(misses @ misses) / len(misses)


def _costs(
    fit: Model, fit_without: Refitter, cost: Cost, chosen: folding.Folding | None
) -> tuple[Losses, float]:
    """The folds' losses, and the whole fit's own cost."""
    purpose = "cv_glm() with a cost, a link or a term that each fold must learn again"
    frame = fit.rows.whole(purpose)
    observed, weights = frame.response, frame.weights
    assert observed is not None
    counts = np.ones(frame.size, dtype=bool) if weights is None else weights > 0
    everything = np.flatnonzero(counts)
    every = folding.fold_members(fit, chosen, purpose).values() if chosen else everything[:, None]
    folds = [rows[counts[rows]] for rows in every]
    folding.check_fold_count(len(folds))
    functions = link(fit) or LINKS["identity"]

    def scored(frame: ModelFrame, coefficients: Floats, *parts: Integers) -> list[float]:
        eta = linear_predictor(fit.design, np.nan_to_num(coefficients), frame)
        return [_cost_at(cost, functions, observed[rows], eta[rows]) for rows in parts]

    losses, rank = Losses(), int(np.sum(~np.isnan(estimates(fit))))
    refits = progress(_refits(fit, fit_without, frame, folds), "Cross-validating", len(folds))
    for (own_frame, coefficients), rows in zip(refits, folds, strict=True):
        held_out, overall = scored(own_frame, coefficients, rows, everything)
        size, short = len(rows), short_of(rank, coefficients)
        losses = losses.merge(Losses(1, size, size * held_out, size * overall, short))
    return losses, scored(frame, estimates(fit), everything)[0]


def _cost_at(cost: Cost, functions: Link, observed: Floats, eta: Floats) -> float:
    """The log loss needs 1 - p, which a probability near 1 has lost.

    A cost that treats successes and failures alike gets such rows with the two exchanged.
    """
    means = functions.inverse(eta)
    found = _checked(cost(observed, means))
    if functions.complement is None or _NEAR_ZERO < means.min() <= means.max() < _NEAR_ONE:
        return found

    def is_same(one: float, y: Floats, p: Floats) -> bool:
        return math.isclose(one, _checked(cost(y, p)), rel_tol=1e-8)

    is_lost = (means > _NEAR_ONE) & (observed < 1)
    nudged = np.where(is_lost, means - EPSILON, means)
    is_exact = is_same(found, observed, nudged)
    if not is_exact:
        as_given = _checked(cost(observed, nudged))
        observed = np.where(is_lost, 1 - observed, observed)
        is_exact = is_same(as_given, observed, np.where(is_lost, 1 - nudged, means))
        means = np.where(is_lost, functions.complement(eta), means)
        found = _checked(cost(observed, means))
    nudged = np.where((means < _NEAR_ZERO) & (observed > 0), 2 * means, means)
    if math.isfinite(found) and not (is_exact and is_same(found, observed, nudged)):
        raise DataError(
            "This cost depends on a probability that is too near 0 or 1 to hold as a number. Look "
            "for an outlying row, or use a bounded cost, such as the default."
        )
    return found


def _checked(cost: Any) -> float:
    if np.size(cost) != 1 or not isinstance(number := np.ravel(cost).tolist()[0], Real):
        raise checks.refusal("The result of cost", "one number, such as a mean over the rows", cost)
    return float(number)


def _refits(
    fit: Model, fit_without: Refitter, frame: ModelFrame, folds: list[Integers]
) -> Iterator[tuple[ModelFrame, Floats]]:
    """For each fold, all the rows as its training set codes them, and that set's coefficients."""
    if not (variables := relearned_variables(fit)):
        yield from ((frame, each) for each in fit_without(frame, folds))
        return
    relearner = Relearner(fit, frame, variables)
    for rows in folds:
        own_frame = relearner.without(rows)
        yield from ((own_frame, each) for each in fit_without(own_frame, [rows]))


def _least_squares(fit: Model, frame: ModelFrame, folds: Sequence[Integers]) -> Iterator[Floats]:
    tall, tol = augmented(fit.design, frame), fit.tolerances
    if len(folds) == nobs(fit) and all(a[0] < b[0] for a, b in pairwise(folds)):
        downdate = Downdate(least_squares(triangulate(tall), tol), tol, len(folds))
        for _, coefficients in downdate.without_each(tall):
            yield from coefficients.T
        return
    for rows in folds:
        training = tall.take(np.delete(np.arange(frame.size), rows))
        yield least_squares(triangulate(training), tol).coefficients
