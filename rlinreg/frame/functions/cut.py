"""`cut`, which divides numbers or times into intervals."""

from itertools import pairwise

import numpy as np

from rlinreg import limits
from rlinreg.arrays import Floats
from rlinreg.errors import counted, shortened, warn
from rlinreg.frame import times
from rlinreg.frame.factors import factor_of, strings
from rlinreg.frame.functions.calendar import period_edges
from rlinreg.frame.functions.registry import function
from rlinreg.frame.learning import Learner, Moments, Stage
from rlinreg.frame.values import (
    CODED,
    FALSE,
    INSTANTS,
    Kind,
    Misuse,
    Value,
    column_numbers,
    flag,
    vector,
    whole,
)

_THREE = vector(3)


@function("cut")
def cut(
    learn: Learner,
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value = FALSE,
    right: Value | None = None,
    dig_lab: Value = _THREE,
    ordered_result: Value = FALSE,
) -> Value:
    data, is_instant = column_numbers(x), x.kind in INSTANTS
    if x.kind is Kind.MISSING and learn.stage is Stage.OUTLINE:
        return x  # The column shows its type only in its rows.
    edges = _edges(learn, x, breaks)
    if not (2 <= len(edges) <= limits.LEVELS + 1 and (np.diff(edges) > 0).all()):
        raise Misuse(f"it needs from 2 to {limits.LEVELS:,} breaks, all different and none NA")
    closed_right = flag(right, "right") if right else not is_instant
    outermost = flag(include_lowest, "include.lowest")

    count = len(edges) - 1
    codes = np.searchsorted(edges, data, side="left" if closed_right else "right") - 1
    if outermost:
        codes[data == edges[0 if closed_right else -1]] = 0 if closed_right else count - 1
    codes[codes == count] = -1
    if learn.stage is Stage.PREDICTION and (outside := np.sum((codes < 0) & ~np.isnan(data))):
        values = counted(int(outside), "value")
        warn(f"{shortened(learn.text)} has no interval for {values}, so the prediction is NaN.")

    if labels and labels.kind is Kind.LOGICAL and labels.size == 1 and not flag(labels, "labels"):
        return Value(np.where(codes < 0, np.nan, codes + 1.0), Kind.INTEGER)
    if labels:
        names = strings(labels, "labels")
        if len(names) != count:
            raise Misuse(f"there are {len(names)} labels for {count} intervals")
    elif is_instant:
        starts = edges[:-1]
        if breaks.size == 1 and breaks.kind not in CODED:
            starts = np.ceil(np.maximum(starts, learn(Moments.of, x).lowest))
        names = times.spelled(x.holding(starts))
    else:
        names = _interval_names(edges, whole(dig_lab, "dig.lab", 1, 22), closed_right, outermost)
    kind = Kind.ORDERED if flag(ordered_result, "ordered_result") else Kind.FACTOR
    return factor_of(codes, names)._replace(kind=kind)


def _edges(learn: Learner, x: Value, breaks: Value) -> Floats:
    if breaks.size != 1:
        return np.sort(column_numbers(times.converted(breaks, x)))
    moments = learn(Moments.of, x)
    if not np.isfinite(moments.highest - moments.lowest):
        raise Misuse("it needs finite values to find a range")
    if x.kind in INSTANTS and breaks.kind in CODED:
        return period_edges(x.holding(np.array([moments.lowest, moments.highest])), breaks).data
    return _even_edges(moments, whole(breaks, "breaks", 2, limits.LEVELS))


def _even_edges(moments: Moments, count: int) -> Floats:
    """Equal intervals, with the outer edges moved out by 0.1% of the range, as R documents."""
    low, high = moments.lowest, moments.highest
    margin = (high - low or abs(low) or 1.0) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, count + 1)
    edges = np.linspace(low, high, count + 1)
    edges[[0, -1]] = low - margin, high + margin
    return edges


def _interval_names(edges: Floats, digits: int, closed_right: bool, outermost: bool) -> list[str]:
    # More digits are used where they are needed to tell the edges apart.
    for shown in range(digits, max(digits, 12) + 1):
        texts = [f"{edge + 0.0:.{shown}g}".replace("inf", "Inf") for edge in edges.tolist()]
        if len(set(texts)) == len(texts):
            break
    else:
        return [f"Range_{number}" for number in range(1, len(edges))]
    opening, closing = "(]" if closed_right else "[)"
    if texts[0] == "-Inf":
        # R pads the two infinities to one width.
        texts[-1] = texts[-1].replace("Inf", " Inf")
    names = [f"{opening}{low},{high}{closing}" for low, high in pairwise(texts)]
    if outermost and closed_right:
        names[0] = "[" + names[0][1:]
    elif outermost:
        names[-1] = names[-1][:-1] + "]"
    return names
