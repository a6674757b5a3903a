"""What all distributions share: R's conventions at the edges, `lower_tail`, and the log scale."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import EPSILON
from rlinreg.classical.central import INF, Distribution
from rlinreg.classical.noncentral import NONCENTRAL
from rlinreg.classical.variables import labelled_like, numeric, paired
from rlinreg.errors import RlinregError, warn
from rlinreg.frame.table import row_labels

# Below these, SciPy's tails near underflow and some of its inverses lose digits.
_FAR_TAIL, _FAR_QUANTILE = 1e-200, 1e-50
_FLAGS = ("log", "lower_tail", "log_p")
_SIGN_BIT = np.int64(-(2**63))


def evaluate(formula: Callable[..., Any], dist: Distribution, arguments: dict[str, Any]) -> Any:
    """`arguments` are the caller's: its variable, the parameters in R's order, and the flags."""
    flags = {name: checks.flag(name, arguments[name]) for name in _FLAGS if name in arguments}
    given = {name: each for name, each in arguments.items() if name not in flags}
    if (ncp := given.get("ncp")) is None or (isinstance(ncp, int | float) and ncp == 0):
        given.pop("ncp", None)
    else:
        dist = NONCENTRAL[dist]
    given, labelled = paired(given)
    if len({each.ndim for each in given.values() if row_labels(each) is not None}) > 1:
        raise RlinregError("A DataFrame does not broadcast with a Series. Pass a column at a time.")
    x, *parameters = arrays = [numeric(name, each) for name, each in given.items()]
    shape = _common_shape(dict(zip(given, arrays, strict=True)), labelled)
    with np.errstate(all="ignore"):
        if not (valid := dist.is_valid(*parameters)).all():
            if (~valid & ~np.isnan(sum(map(np.abs, parameters)))).any():
                warn(f"NaNs produced: this distribution needs {dist.needs}.")
            parameters = [np.where(valid, each, np.nan) for each in parameters]
        x = np.broadcast_to(x, shape or (1,))
        for each in parameters:
            x = _replaced(x, np.isnan(each), np.nan)
        result = formula(dist, x, *flags.values(), *parameters)
    return labelled_like(labelled, result) if shape else float(result[0])


def _common_shape(arrays: dict[str, Any], labelled: Any) -> tuple[int, ...]:
    try:
        shape = np.broadcast_shapes(*(each.shape for each in arrays.values()))
        if labelled is None or labelled.shape == shape:
            return shape
    except ValueError:
        pass
    sizes = [f"{name} has {' x '.join(map(str, a.shape))}" for name, a in arrays.items() if a.ndim]
    raise RlinregError(
        f"The lengths differ ({', '.join(sizes)}), and vectors are never recycled. Give each "
        "argument one value, or as many as the others have."
    )


def _replaced(array: Any, where: Any, values: Any) -> Any:
    return np.where(where, values, array) if where.any() else array


def _picked(where: Any, *arrays: Any) -> list[Any]:
    """The elements of each where the mask holds. A scalar stays one."""
    return [np.broadcast_to(each, where.shape)[where] if each.ndim else each for each in arrays]


def _once_per_count(formula: Callable[..., Any], k: Any, *rest: Any) -> Any:
    """Many counts from one distribution repeat, so each is worked out once."""
    if k.size > 100 and not any(map(np.ndim, rest)) and np.ptp(k) < k.size / 2:
        low = k.min()
        return formula(low + np.arange(np.ptp(k) + 1), *rest)[(k - low).astype(np.intp)]
    return formula(k, *rest)


def density(dist: Distribution, x: Any, log: bool, *parameters: Any) -> Any:
    low, high = dist.support(*parameters)
    if dist.is_discrete:
        given, x = x, np.rint(x)
        if (fractional := np.abs(given - x) > 1e-9 * np.maximum(np.abs(x), 1)).any():
            warn(f"x = {given[fractional][0]:g} is not a whole number, so its probability is 0.")
        logs = _replaced(_once_per_count(dist.log_density, x, *parameters), fractional, -INF)
    else:
        logs = dist.log_density(x, *parameters)
    logs = _replaced(logs, (x < low) | (x > high) | np.isinf(x), -INF)
    if (is_degenerate := ~np.isnan(point := dist.point_mass(*parameters))).any():
        mass = np.where(fractional, -INF, 0) if dist.is_discrete else INF
        logs = np.where(is_degenerate & ~np.isnan(x), np.where(x == point, mass, -INF), logs)
    return logs if log else np.exp(logs)


def probability(dist: Distribution, q: Any, lower: bool, log: bool, *parameters: Any) -> Any:
    low, high = dist.support(*parameters)
    if dist.is_discrete:
        q = np.floor(q + 1e-7)
        tail = _once_per_count(dist.tail, q, lower, *parameters)
    else:
        tail = dist.tail(q, lower, *parameters)
    below, above = q < low if dist.is_discrete else q <= low, q >= high
    if not np.isnan(point := dist.point_mass(*parameters)).all():
        below, above = below | (q < point), above | ((q >= point) & ~below)
    tail = _replaced(_replaced(tail, below, float(not lower)), above, float(lower))
    tail = _replaced(tail, np.isnan(q), np.nan)  # SciPy 1.13 has gammaincc(nan, 0) = 1.
    result = np.log(tail) if log else tail
    if dist.log_far_tail and (far := (tail < _FAR_TAIL) & ~(below | above)).any():
        far_q, *rest = _picked(far, q, *parameters)
        logs = dist.log_far_tail(far_q, lower, *rest)
        result[far] = logs if log else np.exp(logs)
    if log and (near_one := tail > 0.99).any():
        near_q, *rest = _picked(near_one, q, *parameters)
        result[near_one] = np.log1p(-probability(dist, near_q, not lower, False, *rest))
    return result


def quantile(dist: Distribution, p: Any, lower: bool, log: bool, *parameters: Any) -> Any:
    none, whole = (-INF, 0) if log else (0, 1)
    if (invalid := (p < none) | (p > whole)).any():
        warn(f"NaNs produced: p must be {'0 or less, with log_p' if log else 'from 0 to 1'}.")
        p = np.where(invalid, np.nan, p)
    tail = np.exp(p) if log else p
    x = dist.quantile(tail, lower, *parameters)
    if log and (near_one := tail > 0.5).any():
        near_p, *rest = _picked(near_one, p, *parameters)
        x[near_one] = dist.quantile(-np.expm1(near_p), not lower, *rest)
    low, high = dist.support(*parameters)
    point = dist.point_mass(*parameters)
    unsure = (p > none) & (p < whole)
    if dist.is_discrete:
        # Rounding in p must not push the quantile past a count whose probability p is.
        slack = p * (1 - (4 if lower != log else -4) * EPSILON)
        target, x = np.where(slack < whole, slack, p), np.clip(x, low, high)
        for _ in range(3):
            step = 1.0 - _reaches(dist, x, target, lower, log, parameters)
            step -= _reaches(dist, x - 1, target, lower, log, parameters)
            x += step
            if not (unsure := unsure & (step != 0)).any():
                break
    else:
        target = p
        unsure &= np.isnan(x) | (tail < _FAR_QUANTILE) | (log and p > -_FAR_QUANTILE)
    if unsure.any():
        unsure_p, *rest = _picked(unsure, target, *parameters)
        x[unsure] = _bisected(dist, unsure_p, lower, log, rest)
    first, last = (low, high) if lower else (high, low)
    x = _replaced(
        _replaced(_replaced(x, ~np.isnan(point), point), p == none, first), p == whole, last
    )
    return _replaced(x, np.isnan(p), np.nan)


def _reaches(dist: Distribution, x: Any, p: Any, lower: bool, log: bool, parameters: Any) -> Any:
    tail = probability(dist, x, lower, log, *parameters)
    return tail >= p if lower else tail <= p


def _bisected(dist: Distribution, p: Any, lower: bool, log: bool, parameters: Any) -> Any:
    """The least double that reaches p. Doubles are ordered as the integers with their bits are."""

    def double(rank: Any) -> Any:
        return np.where(rank < 0, -rank | _SIGN_BIT, rank).view(float)

    above = np.full(p.shape, math.inf).view(np.int64)
    below = -above
    for _ in range(64):
        middle = (below >> 1) + (above >> 1) + (below & above & 1)
        reaches = _reaches(dist, double(middle), p, lower, log, parameters)
        below, above = np.where(reaches, below, middle), np.where(reaches, middle, above)
    x = double(above)
    if dist.is_discrete:
        return np.rint(x) + 0.0
    # A quantile beyond the range of doubles rounds to their end.
    return np.where(np.isinf(double(below)), -INF, np.where(np.abs(x) < 1e-307, 0, x))
