"""One pass over a model's rows, which leaves all that solving needs."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.design.pieces import augmented
from rlinreg.design.specification import Design
from rlinreg.errors import DataError, shortened
from rlinreg.fitting.preparation import Prepared, check_tally
from rlinreg.frame.model_frame import ModelFrame, Tally
from rlinreg.linalg.compensated import Misfit, misfit
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.triangle import Triangle


class Reduced(NamedTuple):
    """All that a fit needs to know of its rows. `log_weight` sums over the positive weights.

    If there are several `responses`, the triangle has a column for each.
    """

    triangle: Triangle
    tally: Tally
    log_weight: float = 0.0
    lightest: float = math.inf
    heaviest: float = 0.0
    responses: tuple[str, ...] = ()

    @classmethod
    def of(cls, design: Design, frame: ModelFrame) -> "Reduced":
        triangle, weights = triangulate(augmented(design, frame)), frame.weights
        if weights is None or not frame.size:
            return cls(triangle, frame.tally, responses=frame.responses)
        log_weight = float(np.log(weights if weights.all() else weights[weights > 0]).sum())
        lightest, heaviest = float(weights.min()), float(weights.max())
        return cls(triangle, frame.tally, log_weight, lightest, heaviest, frame.responses)

    def merge(self, other: "Reduced") -> "Reduced":
        return Reduced(
            self.triangle.merge(other.triangle),
            self.tally.merge(other.tally),
            self.log_weight + other.log_weight,
            min(self.lightest, other.lightest),
            max(self.heaviest, other.heaviest),
            self.responses or other.responses,
        )


def reduce_rows(model: Prepared) -> Reduced:
    reduced = model.rows.reduce(partial(Reduced.of, model.design))
    check_tally(reduced.tally, model.call)
    check_triangle(reduced.triangle, model.design)
    # A sum of squares that underflowed would pass for a perfect fit.
    sizes = np.abs(reduced.triangle.shifted[:, model.design.width :]).max(axis=0)
    if any(0 < size < 1e-150 for size in sizes.tolist()):
        scaled = (
            "The response, times the root of its weight," if reduced.heaviest else "The response"
        )
        raise DataError(f"{scaled} is too small to square in floating point. Rescale it.")
    return reduced


def misfit_of_rows(model: Prepared, coefficients: Floats) -> Misfit:
    """The further pass that each step of refinement makes."""
    return model.rows.reduce(partial(_misfit, model.design, coefficients))


def _misfit(design: Design, coefficients: Floats, frame: ModelFrame) -> Misfit:
    return misfit(augmented(design, frame), coefficients)


def check_triangle(triangle: Triangle, design: Design) -> None:
    if not triangle.observations:
        raise DataError("There are no rows to fit: every weight is 0.")
    if triangle.weight > 1e300:
        raise DataError("The weights are too large to add in floating point. Rescale them.")
    # Sums of squares must not overflow either.
    if np.count_nonzero(is_safe := np.abs(triangle.shifted) < 1e150) < is_safe.size:
        column = int(is_safe.all(axis=0).argmin())
        name = [*design.names, "The response"][min(column, design.width)]
        raise DataError(f"{shortened(name)} is too large to square in floating point. Rescale it.")
