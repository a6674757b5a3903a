"""`bs` and `ns`: R's B-spline and natural spline bases, on SciPy's B-splines."""

from typing import TYPE_CHECKING

import numpy as np

from rlinreg import limits
from rlinreg.arrays import Floats
from rlinreg.errors import shortened, warn
from rlinreg.frame.functions.registry import function
from rlinreg.frame.functions.summaries import learn_quantiles
from rlinreg.frame.learning import Learner, Moments, Stage
from rlinreg.frame.times import converted
from rlinreg.frame.values import (
    FALSE,
    TRUE,
    Misuse,
    Value,
    check_matrix_size,
    column_numbers,
    flag,
    matrix,
    vector,
    whole,
)

if TYPE_CHECKING:
    from scipy.interpolate import BSpline

_CUBIC = vector(3)
_MOST_KNOTS = 2000


@function("bs")
def bs(
    learn: Learner,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value = _CUBIC,
    intercept: Value = FALSE,
    boundary_knots: Value | None = None,
    warn_outside: Value = TRUE,
) -> Value:
    order = whole(degree, "degree", 1, limits.DEGREE)
    dropped = not flag(intercept, "intercept")
    data = column_numbers(x)
    low, high, interior = _knots(learn, x, df, knots, boundary_knots, order + 1 - dropped)
    if flag(warn_outside, "warn.outside") and ((data < low) | (data > high)).any():
        warn(
            f"{shortened(learn.text)} has values beyond its boundary knots, where the outer "
            "polynomials are extended. ns() extends a straight line."
        )
    combination = np.eye(len(interior) + order + 1)[:, dropped:]
    return matrix(_spline(low, high, interior, order, combination)(data))


@function("ns")
def ns(
    learn: Learner,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: Value = FALSE,
    boundary_knots: Value | None = None,
) -> Value:
    dropped = not flag(intercept, "intercept")
    data = column_numbers(x)
    low, high, interior = _knots(learn, x, df, knots, boundary_knots, 2 - dropped)
    cubics = np.eye(len(interior) + 4)[:, dropped:]
    # Natural splines are the combinations with no curvature at either boundary.
    curvature = _spline(low, high, interior, 3, cubics)([low, high], nu=2) + 0.0
    spline = _spline(low, high, interior, 3, cubics @ _null_space(curvature))
    inside = np.minimum(np.maximum(data, low), high)
    basis = spline(inside)
    if len(beyond := (data != inside).nonzero()[0]):
        basis[beyond] += (data - inside)[beyond, None] * spline(inside[beyond], nu=1)
    return matrix(basis)


def _null_space(rows: Floats) -> Floats:
    """The columns of the transpose's Householder Q that are orthogonal to the rows, as in R."""
    return np.linalg.qr(rows.T, mode="complete").Q[:, len(rows) :]


def _spline(
    low: float, high: float, interior: Floats, degree: int, combination: Floats
) -> "BSpline":
    # scipy.interpolate is slow to import, and few formulas need it.
    from scipy.interpolate import BSpline

    # A knot on or beyond a boundary adds a B-spline that is zero between the boundaries.
    inside = interior[(interior > low) & (interior < high)]
    knots = np.sort(np.concatenate([[low, high] * (degree + 1), inside]))
    first = np.count_nonzero(interior <= low)
    coefficients = np.ascontiguousarray(combination[first : first + len(inside) + degree + 1])
    return BSpline.construct_fast(knots, coefficients, degree)


def _knots(
    learn: Learner,
    x: Value,
    df: Value | None,
    knots: Value | None,
    boundary: Value | None,
    fewest_columns: int,
) -> tuple[float, float, Floats]:
    """The two boundary knots and the interior ones."""
    data = column_numbers(x)
    if boundary:
        ends = np.sort(column_numbers(converted(boundary, x)))
    else:
        moments = learn(Moments.of, Value(data))
        ends = np.array([moments.lowest, moments.highest])
    if not (len(ends) == 2 and np.isfinite(ends).all() and ends[0] < ends[1]):
        raise Misuse("it needs two different, finite boundary knots. Is the variable constant?")
    low, high = ends.tolist()

    interior = np.empty(0)
    if knots:
        interior = column_numbers(converted(knots, x))
    elif df:
        count = whole(df, "df", 1, _MOST_KNOTS) - fewest_columns
        if count < 0 and learn.stage is not Stage.PREDICTION:
            warn(f"df is too small in {shortened(learn.text)}; {fewest_columns} was used.")
        if count > 0:
            within = Value(data[(data >= low) & (data <= high)])
            probabilities = np.arange(1, count + 1, dtype=np.float64) * (1 / (count + 1))
            way_out = "Its df puts knots at quantiles: give knots = c(...) instead"
            interior = learn_quantiles(learn, within, probabilities, way_out)
            interior = _off_boundaries(interior, low, high)
    if len(interior) > _MOST_KNOTS or not np.isfinite(interior).all():
        raise Misuse(f"it takes up to {_MOST_KNOTS:,} knots, all finite")
    check_matrix_size(len(data), len(interior) + fewest_columns)
    return low, high, interior


def _off_boundaries(knots: Floats, low: float, high: float) -> Floats:
    """As in R, a knot on a boundary moves an eighth of the way to the next knot."""
    for boundary in (low, high):
        others = knots[knots != boundary]
        if 0 < others.size < knots.size:
            nearest = others.min() if boundary == low else others.max()
            knots = np.where(knots == boundary, boundary + (nearest - boundary) / 8, knots)
    return knots
