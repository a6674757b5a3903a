"""R's `as.` functions for numbers, text and factors."""

import numpy as np
import pandas as pd

from rlinreg.errors import listing, shortened, warn
from rlinreg.frame import factors, times
from rlinreg.frame.functions.calendar import unit_named
from rlinreg.frame.functions.registry import function
from rlinreg.frame.learning import Learner
from rlinreg.frame.values import FACTORS, TIMES, Kind, Misuse, Value, column_numbers, logical


@function("as.numeric", "as.double")
def as_numeric(learn: Learner, x: Value, units: Value | None = None) -> Value:
    if units and x.kind is not Kind.MISSING:
        if x.kind is not Kind.DURATION:
            raise Misuse(f"only durations have units, and it got {x.kind.value}")
        return Value(times.counted_in(x, unit_named(units)))
    if x.kind in FACTORS:
        codes = learn.with_fitted_levels(x).data
        return Value(np.where(codes < 0, np.nan, codes + 1.0))
    if x.kind is not Kind.TEXT:
        return Value(column_numbers(x))
    labels = pd.Series(x.labels, dtype=object)
    parsed = pd.to_numeric(labels.str.strip(), errors="coerce").to_numpy(dtype=float)
    if unread := labels[np.isnan(parsed) & factors.used_levels(x)].tolist():
        warn(f"NAs introduced by coercion: {shortened(learn.text)} cannot read {listing(unread)}.")
    return Value(np.append(parsed, np.nan)[x.data])


@function("unclass")
def unclass(learn: Learner, x: Value) -> Value:
    return as_numeric(learn, x) if x.kind in (*FACTORS, *TIMES) else x


@function("as.integer")
def as_integer(learn: Learner, x: Value) -> Value:
    return Value(np.trunc(as_numeric(learn, x).data), Kind.INTEGER)


@function("as.logical")
def as_logical(x: Value) -> Value:
    return logical(column_numbers(x) != 0, x.missing())


@function("as.character")
def as_character(x: Value) -> Value:
    return factors.as_text(x)


@function("as.factor")
def as_factor(x: Value) -> Value:
    return factors.as_factor(x)
