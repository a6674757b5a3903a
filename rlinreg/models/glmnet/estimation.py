"""From a call to its rows, and from some or all of those to a path."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from rlinreg import limits
from rlinreg.arrays import Floats, Integers
from rlinreg.design.pieces import predictors
from rlinreg.errors import DataError, FormulaError, LimitError, listing, shortened, warn
from rlinreg.fitting.call import Call
from rlinreg.fitting.preparation import Prepared, check_tally, prepare
from rlinreg.fitting.reduced import reduce_rows
from rlinreg.frame.factors import as_factor
from rlinreg.frame.model_frame import OUTCOMES, ModelFrame, Tally
from rlinreg.frame.outcomes import is_counts
from rlinreg.frame.values import CODED, Kind
from rlinreg.models.glmnet.families import FAMILIES, Family
from rlinreg.models.glmnet.solver.deviance import BINOMIAL
from rlinreg.models.glmnet.solver.elastic_net import Path, Settings, gaussian_path, likelihood_path
from rlinreg.rows.base import InMemory

# Past this, the exponential of an offset overflows.
_LARGEST_OFFSET = 700
_ROWS_FOR_A_MEDIAN = 30


def family_of(call: Call) -> Family:
    return FAMILIES[call.options["family"]]


def prepare_net(call: Call) -> Prepared:
    per_row = {name: node for name, node in call.per_row.items() if name != OUTCOMES}
    if family_of(call).likelihood is BINOMIAL and call.formula.left:
        per_row[OUTCOMES] = call.formula.left
    model = prepare(replace(call, per_row=per_row))
    if model.design.width == model.design.intercept:
        raise FormulaError(f"{call.fitter.name}() needs at least one predictor.")
    if OUTCOMES in per_row:
        model = replace(model, rows=InMemory(_with_successes(model)))
    # The columns are scaled about their means even when the intercept is held at 0.
    return model.with_design(replace(model.design, intercept=True))


def _with_successes(model: Prepared) -> ModelFrame:
    """As in R, any two numbers are two classes, and a matrix y has its successes second."""
    frame = model.rows.whole(in_memory_purpose(model))
    outcomes, y = frame.extras[OUTCOMES], frame.response
    assert y is not None
    if len(y) != frame.size:
        raise DataError("The response has no columns.")
    if is_counts(outcomes):
        return replace(frame, response=1 - y) if model.recipe.form.takes_matrices else frame
    counted = _with_weight(y, frame)
    if outcomes.kind in CODED or _are_proportions(counted):
        return frame
    return replace(frame, response=(y > counted.min()) * 1.0)


def _with_weight(values: Floats, frame: ModelFrame) -> Floats:
    return values if frame.weights is None else values[frame.weights > 0]


def _are_proportions(y: Floats) -> bool:
    return bool(((y >= 0) & (y <= 1)).all())


def class_names(model: Prepared) -> tuple[Any, ...]:
    """Of a binomial's failure and success, as the response holds them."""
    if OUTCOMES not in model.call.per_row:
        return ()
    frame = model.rows.whole(in_memory_purpose(model))
    outcomes = frame.extras[OUTCOMES]
    if outcomes.kind is Kind.LOGICAL:
        return False, True
    if outcomes.kind in CODED:
        factor = as_factor(outcomes)
        # A pandas Categorical of numbers keeps them as its keys.
        are_numbers = factor.keys and isinstance(factor.keys[0], Real)
        names = [
            (factor.keys if are_numbers else factor.labels)[code] for code in np.unique(factor.data)
        ]
    elif is_counts(outcomes) or _are_proportions(_with_weight(outcomes.data, frame)):
        return 0, 1
    else:
        names = np.unique(_with_weight(outcomes.data, frame)).tolist()
    if len(names) != 2:
        raise DataError(
            f"A binomial response needs two classes, or proportions, but it has {len(names):,} "
            f"({listing(names)}). Compare it with one of them, to get True and False."
        )
    return tuple(names)


def whole_path(model: Prepared, settings: Settings) -> tuple[Path, Tally]:
    if family_of(model.call).likelihood:
        sample = Sample(model)
        return sample.path(settings), sample.tally
    triangle, tally, *_ = reduce_rows(model)
    return gaussian_path(triangle, settings), tally


def in_memory_purpose(model: Prepared) -> str:
    return f'family="{model.call.options["family"].removesuffix("()")}"'


class Sample:
    """The rows of a model that is fitted by iteration. `transposed` has a column in each row.

    Those of zero weight are left out, and `positions` has the places of the others in the frame.
    """

    def __init__(self, model: Prepared) -> None:
        frame = model.rows.whole(in_memory_purpose(model))
        check_tally(frame.tally, model.call)
        likelihood, y = family_of(model.call).likelihood, frame.response
        assert likelihood is not None and y is not None
        if frame.size * model.design.width > 5 * limits.CELLS:
            raise LimitError(
                f"{in_memory_purpose(model)} holds the whole design, and {frame.size:,} x "
                f"{model.design.width:,} is past the limit of {5 * limits.CELLS:,} numbers. Fit a "
                "sample of the rows."
            )
        weights = np.ones(frame.size) if frame.weights is None else frame.weights
        self.positions = np.flatnonzero(weights)
        if not len(self.positions):
            raise DataError("There are no rows to fit: every weight is 0.")
        y, weights = y[self.positions], weights[self.positions]
        offset = None if frame.offset is None else frame.offset[self.positions]
        if y.min() < 0:
            raise DataError(f"A Poisson response must be counts, but it goes down to {y.min():g}.")
        if offset is not None and np.abs(offset).max() > _LARGEST_OFFSET:
            raise DataError(
                f"The offset reaches {np.abs(offset).max():g}, which is too far for a "
                'logarithm. For an exposure, pass offset="log(exposure)".'
            )
        transposed = predictors(model.design, frame).read().T.take(self.positions, axis=1)
        names = [*model.design.names, "The response", "weights"]
        sizes = [*np.abs(transposed).max(axis=1), y.max(), weights.max()]
        if max(sizes) > 1e100:
            name = shortened(names[int(np.argmax(sizes))])
            raise DataError(f"{name} is too large to square in floating point. Rescale it.")
        self.likelihood, self.tally = likelihood, frame.tally
        self.transposed, self.y, self.weights, self.offset = transposed, y, weights, offset
        self.medians = np.median(transposed[1:, :: 1 + len(y) // _ROWS_FOR_A_MEDIAN], axis=1)

    def path(
        self, settings: Settings, without: Integers | None = None, whole: Path | None = None
    ) -> Path:
        used = np.isin(self.positions, [] if without is None else without, invert=True)
        offset = None if self.offset is None else self.offset[used]
        x, y, weights = self.transposed.compress(used, axis=1), self.y[used], self.weights[used]
        path = likelihood_path(
            self.likelihood, x, y, weights, offset, self.medians, settings, whole
        )
        if path.has_diverged and without is None:
            warn(
                "Predictors that are not penalised separate some rows, so their coefficients are "
                "infinite, and those shown are only large. Penalise them."
            )
        return path
