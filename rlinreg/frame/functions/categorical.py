"""Functions that make and rearrange factors."""

import math
from itertools import product

import numpy as np

from rlinreg import limits
from rlinreg.errors import listing
from rlinreg.frame.factors import Levels, as_factor, factor_of, recoded, strings
from rlinreg.frame.functions.registry import function
from rlinreg.frame.learning import Learner, Moments
from rlinreg.frame.values import (
    CODED,
    FACTORS,
    FALSE,
    NA,
    TRUE,
    Excess,
    Kind,
    Misuse,
    Value,
    common_size,
    flag,
    scalar,
    text,
)

_DOT = text(".")


def _with_levels(factor: Value, labels: list[str]) -> Value:
    """The factor on other levels. Values that are not among them become NA."""
    position = {label: code for code, label in enumerate(labels)}
    targets = [position.get(label, -1) for label in factor.labels]
    return factor_of(recoded(factor.data, targets), labels)


@function("factor")
def factor(
    learn: Learner,
    x: Value,
    levels: Value | None = None,
    labels: Value | None = None,
    exclude: Value | None = NA,
    ordered: Value | None = None,
) -> Value:
    def named(argument: Value) -> list[str]:
        # Numbers are spelled as x spells them.
        both_numeric = x.kind is Kind.INTEGER and argument.kind is Kind.NUMBER
        if both_numeric and not (argument.data % 1 > 0).any():
            argument = argument._replace(kind=Kind.INTEGER)
        return strings(argument.take(~argument.missing()), "levels")

    result = as_factor(x)._replace(contrast=None)
    if levels:
        wanted = named(learn.from_all_rows(lambda value: value, levels, "List the levels in c()"))
        if len(set(wanted)) < len(wanted):
            raise Misuse("a level is listed twice")
        result = _with_levels(result, wanted)
    elif labels or learn.first_choice(x.kind in FACTORS):
        result = learn.imposed(learn(Levels.of, result).without_unused(), result)
    if not levels and (exclude is None or not exclude.missing().any()):
        result = _with_na_level(learn, result)
    if exclude and not exclude.missing().all():
        unwanted = set(named(exclude))
        kept = [code for code, label in enumerate(result.labels) if label not in unwanted]
        keys = tuple(result.keys[code] for code in kept) if result.keys else ()
        result = _with_levels(result, [result.labels[code] for code in kept])._replace(keys=keys)
    if labels:
        result = factor_of(result.data, _new_labels(strings(labels, "labels"), result))
    is_ordered = flag(ordered, "ordered") if ordered else x.kind is Kind.ORDERED
    return result._replace(kind=Kind.ORDERED if is_ordered else Kind.FACTOR)


def _with_na_level(learn: Learner, x: Value) -> Value:
    """The factor with a last level for its missing values, if the training data had any."""
    fitted = learn.with_fitted_levels(x)
    if not learn(Moments.of, Value(fitted.missing().astype(float))).total:
        return fitted
    codes = np.where(fitted.missing(), len(fitted.labels), fitted.data)
    return factor_of(codes, [*fitted.labels, "NA"])


def _new_labels(labels: list[str], factor: Value) -> list[str]:
    count = len(factor.labels)
    if len(labels) == count:
        return labels
    if len(labels) == 1:
        return [f"{labels[0]}{number}" for number in range(1, count + 1)]
    raise Misuse(f"there are {len(labels)} labels for {count} levels ({listing(factor.labels)})")


@function("ordered", "as.ordered")
def ordered(
    learn: Learner,
    x: Value,
    levels: Value | None = None,
    labels: Value | None = None,
    exclude: Value | None = NA,
) -> Value:
    return factor(learn, x, levels, labels, exclude, ordered=TRUE)


@function("droplevels")
def droplevels(learn: Learner, x: Value) -> Value:
    return factor(learn, x)


@function("relevel")
def relevel(learn: Learner, x: Value, ref: Value) -> Value:
    """R refuses an ordered factor, and its factor() keeps the order. Here the order is dropped."""
    if x.kind not in (*CODED, Kind.MISSING):
        raise Misuse(
            f"it needs a factor or text but got {x.kind.value}. Make a factor and put the level in "
            'quotes, as in relevel(factor(x), "2")'
        )
    fitted = learn.with_fitted_levels(x)
    labels = list(fitted.labels)
    if ref.kind in CODED:
        first = " and ".join(strings(ref, "ref"))
    elif (position := scalar(ref, "ref")) in range(1, len(labels) + 1):
        first = labels[int(position) - 1]
    else:
        raise Misuse(
            f"a number is a position, from 1 to {len(labels)}. Write a level in quotes: "
            + listing(labels, 10)
        )
    if first not in labels:
        raise Misuse(f"{first!r} is not among the levels {listing(labels, 10)}")
    return _with_levels(fitted, [first, *(label for label in labels if label != first)])


@function("interaction")
def interaction(
    learn: Learner,
    x: Value,
    *others: Value,
    drop: Value = FALSE,
    sep: Value = _DOT,
    lex_order: Value = FALSE,
) -> Value:
    rows = common_size([x, *others])
    parts = learn.all_with_fitted_levels([x, *others])
    count = math.prod(len(part.labels) for part in parts)
    if count > limits.DISTINCT_VALUES:
        raise Excess(
            f"it has {count:,} levels, past the limit of {limits.DISTINCT_VALUES:,}. "
            "Cross fewer factors"
        )
    # The first factor varies fastest, unless the order is lexical.
    step = 1 if flag(lex_order, "lex.order") else -1
    codes, missing = np.zeros(rows, dtype=np.intp), np.zeros(rows, dtype=bool)
    for part in parts[::step]:
        codes = codes * len(part.labels) + part.data
        missing |= part.missing()
    separator = "".join(strings(sep, "sep"))
    cells = product(*(part.labels for part in parts[::step]))
    labels = [separator.join(cell[::step]) for cell in cells]
    if len(set(labels)) < count:
        raise Misuse(f"two combinations have the same label. Choose a sep other than {separator!r}")
    result = factor_of(np.where(missing, -1, codes), labels)
    return factor(learn, result) if flag(drop, "drop") else result
