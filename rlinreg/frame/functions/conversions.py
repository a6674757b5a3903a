"""R's `as.` functions."""

import numpy as np
import pandas as pd

from rlinreg.errors import listing, shortened, warn
from rlinreg.frame import factors
from rlinreg.frame.functions.registry import function
from rlinreg.frame.learning import Learner
from rlinreg.frame.operators import parse_times
from rlinreg.frame.values import CODED, FACTORS, Kind, Value, column_numbers, logical


@function("as.numeric", "as.double")
def as_numeric(learn: Learner, x: Value) -> Value:
    if x.kind in FACTORS:
        codes = learn.settled(x).data
        return Value(np.where(codes < 0, np.nan, codes + 1.0))
    if x.kind is not Kind.TEXT:
        return Value(column_numbers(x))
    labels = pd.Series(x.labels, dtype=object)
    parsed = pd.to_numeric(labels.str.strip(), errors="coerce").to_numpy(dtype=float)
    if unread := labels[np.isnan(parsed) & factors.used_levels(x)].tolist():
        warn(f"NAs introduced by coercion: {shortened(learn.text)} cannot read {listing(unread)}.")
    return Value(np.append(parsed, np.nan)[x.data])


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


@function("as.Date")
def as_date(x: Value) -> Value:
    dates = Value(x.data, Kind.DATE)
    if x.kind in CODED:
        return dates.holding(parse_times(x, dates))
    return dates.holding(x.data // 86_400 if x.kind is Kind.TIMESTAMP else column_numbers(x))
