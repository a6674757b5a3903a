"""Functions that work on each number by itself."""

from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import counted, shortened, warn
from rlinreg.frame import times
from rlinreg.frame.functions.registry import function
from rlinreg.frame.learning import Learner
from rlinreg.frame.operators import elementwise
from rlinreg.frame.values import (
    FALSE,
    ONE,
    ZERO,
    Misuse,
    Value,
    flag,
    numbers,
    scalar,
    vector,
    whole,
)

_PLAIN = {
    "sign": np.sign,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "expm1": np.expm1,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
}
_KEEPING_UNITS = {"abs": np.abs, "floor": np.floor, "ceiling": np.ceil, "trunc": np.trunc}
_SIX = vector(6)


def _within_domain(operation: Callable[[Floats], Floats], learn: Learner, x: Value) -> Value:
    """Apply the operation, and warn as R does when it makes NaN, since such rows are dropped."""
    result = elementwise(operation, [x])
    undefined = np.count_nonzero(np.isnan(result.data))
    if undefined and (made := undefined - np.count_nonzero(np.isnan(x.data))):
        values = counted(int(made), "value")
        warn(f"NaNs produced: {shortened(learn.text)} is undefined for {values}, now missing.")
    return result


def _keeping_units(operation: Callable[..., Floats], x: Value) -> Value:
    return times.like(x, elementwise(operation, [x]))


for _name, _operation in _KEEPING_UNITS.items():
    function(_name)(partial(_keeping_units, _operation))
for _name, _operation in _PLAIN.items():
    function(_name)(partial(_within_domain, _operation))


@function("log", "logb")
def log(learn: Learner, x: Value, base: Value | None = None) -> Value:
    if base is None:
        return _within_domain(np.log, learn, x)
    if base.data.tolist() in ([2], [10]):
        return _within_domain(np.log2 if base.data[0] == 2 else np.log10, learn, x)
    return elementwise(lambda top, of: top / np.log(of), [_within_domain(np.log, learn, x), base])


@function("atan2")
def atan2(y: Value, x: Value) -> Value:
    return elementwise(np.arctan2, [y, x])


def _scaled(values: Floats, digits: Floats | int) -> Floats:
    """Values times 10^digits, by a power of ten that is exact."""
    power = 10.0 ** np.abs(digits)
    return np.where(np.asarray(digits) >= 0, values * power, values / power)


@function("round")
def round_(x: Value, digits: Value = ZERO) -> Value:
    places = whole(digits, "digits", -300, 300)

    def nearest(values: Floats) -> Floats:
        # R takes the nearer of the two candidates as stored, so round(0.15, 1) is 0.1.
        scaled = _scaled(values, places)
        below = np.floor(scaled)
        down, up = _scaled(below, -places), _scaled(np.ceil(scaled), -places)
        lead = (up - values) - (values - down)
        rounded = np.where((lead > 0) | ((lead == 0) & (below % 2 == 0)), down, up)
        return np.where(np.abs(scaled) < 1e15, rounded, values)

    return _keeping_units(nearest, x)


@function("signif")
def signif(x: Value, digits: Value = _SIX) -> Value:
    figures = max(1, whole(digits, "digits", 0, 22))

    def nearest(values: Floats) -> Floats:
        places = figures - 1 - np.floor(np.log10(np.abs(values)))
        rounded = _scaled(np.rint(_scaled(values, places)), -places)
        return np.where(np.isfinite(rounded), rounded, values)

    return _keeping_units(nearest, x)


def _extreme(choose: np.ufunc, values: Sequence[Value]) -> Value:
    values = times.alike(values)
    return times.like(values[0], elementwise(lambda *arrays: reduce(choose, arrays), values))


@function("pmin")
def pmin(x: Value, *others: Value, na_rm: Value = FALSE) -> Value:
    lesser = np.fmin if flag(na_rm, "na.rm") else np.minimum
    return _extreme(lesser, [x, *others])


@function("pmax")
def pmax(x: Value, *others: Value, na_rm: Value = FALSE) -> Value:
    greater = np.fmax if flag(na_rm, "na.rm") else np.maximum
    return _extreme(greater, [x, *others])


@function("qlogis")
def qlogis(learn: Learner, p: Value, location: Value = ZERO, scale: Value = ONE) -> Value:
    centre, spread = scalar(location, "location"), scalar(scale, "scale")
    if spread <= 0:
        raise Misuse("scale must be positive")
    log_odds = log(learn, elementwise(lambda share: share / (1 - share), [p]))
    return elementwise(lambda standard: centre + spread * standard, [log_odds])


@function("logit")
def logit(
    learn: Learner, p: Value, percents: Value | None = None, adjust: Value | None = None
) -> Value:
    """car's and faraway's agree between 0 and 1. Elsewhere car guesses from the whole column."""
    shares = numbers(p) / (100 if percents and flag(percents, "percents") else 1)
    if np.any((shares < 0) | (shares > 1)):
        raise Misuse("it needs proportions from 0 to 1. For percentages, add percents = TRUE")
    if adjust is None and np.any((shares == 0) | (shares == 1)):
        raise Misuse(
            "a proportion of 0 or 1 has an infinite logit. To move all of them inwards, as car "
            "does, add adjust = 0.025"
        )
    margin = scalar(adjust or ZERO, "adjust")
    if not 0 <= margin < 0.5:
        raise Misuse("adjust must be at least 0 and below 0.5")
    return qlogis(learn, p.holding(margin + (1 - 2 * margin) * shares))
