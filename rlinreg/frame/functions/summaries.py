"""Functions that summarise a whole variable, and `scale`, which applies such summaries."""

import math
from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.frame import times
from rlinreg.frame.functions.registry import function
from rlinreg.frame.learning import Learner, Moments
from rlinreg.frame.values import (
    FALSE,
    INSTANTS,
    TIMES,
    TRUE,
    Kind,
    Misuse,
    Value,
    column_numbers,
    flag,
    matrix,
    numbers,
    vector,
    whole,
)

_QUARTILES = vector([0, 0.25, 0.5, 0.75, 1])
_SEVEN = vector(7)
# Hyndman and Fan (1996): for types 4 to 9, the kth of n values is at (k - a) / (n + 1 - a - b).
_PLOTTING_POSITIONS = {
    4: (0, 1),
    5: (0.5, 0.5),
    6: (0, 0),
    7: (1, 1),
    8: (1 / 3,) * 2,
    9: (3 / 8,) * 2,
}
_FUZZ = 4 * np.finfo(float).eps
Pick = Callable[[Moments], float | list[float]]
# Gives a summary of times its type, from the times and the summary's numbers.
Typed = Callable[[Value, Value], Value]


def _plain(x: Value, result: Value) -> Value:
    return result


def _as_duration(x: Value, result: Value) -> Value:
    return times.duration(result.data, times.unit_of(x)) if x.kind in TIMES else result


def _as_total(x: Value, result: Value) -> Value:
    return result if x.kind in INSTANTS else times.like(x, result)


def _of_all(
    pick: Pick, typed: Typed, learn: Learner, x: Value, *others: Value, na_rm: Value = FALSE
) -> Value:
    values = times.alike([x, *others])
    moments = reduce(Moments.merge, [learn(Moments.of, each) for each in values])
    result = vector(pick(moments))
    unknown = moments.missing and not flag(na_rm, "na.rm")
    return typed(values[0], result.holding(result.data * math.nan) if unknown else result)


def _of_one(pick: Pick, typed: Typed, learn: Learner, x: Value, *, na_rm: Value = FALSE) -> Value:
    return _of_all(pick, typed, learn, x, na_rm=na_rm)


function("mean", summary=True)(partial(_of_one, lambda moments: moments.mean, times.like))
function("var", summary=True)(partial(_of_one, lambda moments: moments.variance, _plain))
function("sd", summary=True)(partial(_of_one, lambda m: math.sqrt(m.variance), _as_duration))
function("sum", summary=True)(partial(_of_all, lambda moments: moments.total, _as_total))
function("min", summary=True)(partial(_of_all, lambda moments: moments.lowest, times.like))
function("max", summary=True)(partial(_of_all, lambda moments: moments.highest, times.like))
function("range", summary=True)(partial(_of_all, lambda m: [m.lowest, m.highest], times.like))


@function("length", summary=True)
def length(learn: Learner, x: Value) -> Value:
    moments = learn(Moments.of, Value(x.data.astype(float)))
    return vector(moments.present + moments.missing, Kind.INTEGER)


def _quantiles(data: Floats, probabilities: Floats, type_: int) -> Floats:
    """NumPy's own gives NaN beside an infinity, and at a step its types 1 to 3 round otherwise."""
    count = len(data)
    if type_ > 3:
        a, b = _PLOTTING_POSITIONS[type_]
        place = a + probabilities * (count + 1 - a - b)
    else:
        place = count * probabilities - (type_ == 3) / 2
    rank = np.floor(place * (1 + _FUZZ))
    if type_ > 3:
        share = np.where(place - rank < _FUZZ, 0, place - rank)
    elif type_ == 3:
        share = np.where((place != rank) | (rank % 2 == 1), 1, 0)
    else:
        share = np.where(place > rank, 1, (type_ == 2) / 2)
    neighbours = np.minimum(np.maximum([rank - 1, rank], 0), count - 1).astype(np.intp)
    low, high = np.partition(data, [*{*neighbours.ravel().tolist()}])[neighbours]
    between = np.where(share == 1, high, (1 - share) * low + share * high)
    return np.where((share == 0) | (low == high), low, between)


def learn_quantiles(
    learn: Learner, x: Value, probabilities: Floats, way_out: str, type_: int = 7
) -> Floats:
    """The quantiles of the values that are not missing."""

    def quantiles(value: Value) -> Floats:
        present = value.data[~np.isnan(value.data)]
        if not present.size:
            return probabilities * math.nan
        return _quantiles(present, probabilities, type_)

    return learn.from_all_rows(quantiles, Value(numbers(x)), way_out)


@function("quantile", summary=True)
def quantile(
    learn: Learner,
    x: Value,
    probs: Value = _QUARTILES,
    na_rm: Value = FALSE,
    names: Value = TRUE,
    type_: Value = _SEVEN,
) -> Value:
    probabilities = column_numbers(probs)
    if not ((probabilities >= 0) & (probabilities <= 1)).all():
        raise Misuse("probs must lie between 0 and 1")
    if x.missing().any() and not flag(na_rm, "na.rm"):
        raise Misuse("there are missing values. Add na.rm = TRUE")
    way_out = "Compute it first, and write the number in the formula"
    found = learn_quantiles(learn, x, probabilities, way_out, whole(type_, "type", 1, 9))
    return times.like(x, Value(found))


@function("median", summary=True)
def median(learn: Learner, x: Value, na_rm: Value = FALSE) -> Value:
    if x.missing().any() and not flag(na_rm, "na.rm"):
        return times.like(x, vector(math.nan))
    return quantile(learn, x, vector(0.5), TRUE)


class ColumnMoments(list[Moments]):
    @classmethod
    def of(cls, value: Value) -> "ColumnMoments":
        return cls(Moments.of(Value(column)) for column in value.data.T)

    def merge(self, other: "ColumnMoments") -> "ColumnMoments":
        return ColumnMoments(map(Moments.merge, self, other))


@function("scale")
def scale_(learn: Learner, x: Value, center: Value = TRUE, scale: Value = TRUE) -> Value:
    data = numbers(x)
    columns = data if data.ndim > 1 else data[:, None]
    width = columns.shape[1]
    if center.kind in TIMES:
        center = times.converted(center, x)
    if scale.kind is Kind.DURATION:
        scale = times.converted(scale, _as_duration(x, x))
    centers, divisors = _given(center, "center", width, 0), _given(scale, "scale", width, 1)
    if centers is None or divisors is None:
        present, _, _, means, spreads, _, _ = np.array(learn(ColumnMoments.of, matrix(columns))).T
        if len(means) != width:
            raise Misuse(f"it has {width} columns, but was fitted with {len(means)}")
        centers = means if centers is None else centers
        if divisors is None:
            # R divides by the root mean square about the centre, whatever the centre is.
            divisors = np.sqrt((spreads + present * (means - centers) ** 2) / (present - 1))
    if not divisors.all():
        raise Misuse("the variable is constant, so it cannot be scaled. Leave it out")
    return matrix((columns - centers) / divisors, x.labels)


def _given(argument: Value, what: str, width: int, neutral: float) -> Floats | None:
    """The numbers to centre or scale by, or None if they are to be learned."""
    if argument.kind is Kind.LOGICAL:
        return None if flag(argument, what) else np.full(width, neutral, dtype=float)
    if argument.data.size != width:
        raise Misuse(f"{what} must be TRUE, FALSE, or one number for each column")
    return numbers(argument).reshape(-1)
