"""Functions that summarise a whole variable, and `scale`, which applies such summaries."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Final

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.frame.functions.registry import function
from rlinreg.frame.learning import Learner, Moments
from rlinreg.frame.values import (
    FALSE,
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
# NumPy's names for R's types 1 to 9.
_QUANTILE_TYPES: Final = (
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
)
Pick = Callable[[Moments], float | list[float]]


def _summary(pick: Pick, moments: Moments, na_rm: Value) -> Value:
    result = vector(pick(moments))
    unknown = moments.missing and not flag(na_rm, "na.rm")
    return result.holding(result.data * math.nan) if unknown else result


def _of_one(pick: Pick, learn: Learner, x: Value, *, na_rm: Value = FALSE) -> Value:
    return _summary(pick, learn(Moments.of, x), na_rm)


def _of_all(pick: Pick, learn: Learner, x: Value, *others: Value, na_rm: Value = FALSE) -> Value:
    moments = reduce(Moments.merge, [learn(Moments.of, each) for each in (x, *others)])
    return _summary(pick, moments, na_rm)


function("mean", summary=True)(partial(_of_one, lambda moments: moments.mean))
function("var", summary=True)(partial(_of_one, lambda moments: moments.variance))
function("sd", summary=True)(partial(_of_one, lambda moments: math.sqrt(moments.variance)))
function("sum", summary=True)(partial(_of_all, lambda moments: moments.total))
function("min", summary=True)(partial(_of_all, lambda moments: moments.lowest))
function("max", summary=True)(partial(_of_all, lambda moments: moments.highest))
function("range", summary=True)(partial(_of_all, lambda m: [m.lowest, m.highest]))


@function("length", summary=True)
def length(learn: Learner, x: Value) -> Value:
    moments = learn(Moments.of, Value(x.data.astype(float)))
    return vector(moments.present + moments.missing, Kind.INTEGER)


def learn_quantiles(
    learn: Learner, x: Value, probabilities: Floats, way_out: str, type_: int = 7
) -> Floats:
    """The quantiles of the values that are not missing."""

    def quantiles(value: Value) -> Floats:
        present = value.data[~np.isnan(value.data)]
        if not present.size:
            return probabilities * math.nan
        return np.quantile(present, probabilities, method=_QUANTILE_TYPES[type_ - 1])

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
    return Value(learn_quantiles(learn, x, probabilities, way_out, whole(type_, "type", 1, 9)))


@function("median", summary=True)
def median(learn: Learner, x: Value, na_rm: Value = FALSE) -> Value:
    if x.missing().any() and not flag(na_rm, "na.rm"):
        return vector(math.nan)
    return quantile(learn, x, vector(0.5), TRUE)


class _ColumnMoments(list[Moments]):
    @classmethod
    def of(cls, value: Value) -> "_ColumnMoments":
        return cls(Moments.of(Value(column)) for column in value.data.T)

    def merge(self, other: "_ColumnMoments") -> "_ColumnMoments":
        return _ColumnMoments(map(Moments.merge, self, other))


@function("scale")
def scale_(learn: Learner, x: Value, center: Value = TRUE, scale: Value = TRUE) -> Value:
    data = numbers(x)
    columns = data if data.ndim > 1 else data[:, None]
    width = columns.shape[1]
    centers, divisors = _given(center, "center", width, 0), _given(scale, "scale", width, 1)
    if centers is None or divisors is None:
        present, _, _, means, spreads, _, _ = np.array(learn(_ColumnMoments.of, matrix(columns))).T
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
