"""`C`, which attaches contrasts to a factor, and the `contr.` functions."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from rlinreg import limits
from rlinreg.frame.columns import read_object
from rlinreg.frame.contrasts import SCHEMES, Contrast
from rlinreg.frame.factors import as_factor, strings
from rlinreg.frame.functions.registry import function
from rlinreg.frame.table import row_labels
from rlinreg.frame.values import CODED, ONE, Kind, Misuse, Value, matrix, whole


def read_contrast(value: Value) -> Contrast:
    """The contrast that a name such as "contr.sum", or a matrix, stands for."""
    if value.kind in CODED:
        scheme = " ".join(strings(value, "contr")).removeprefix("contr.")
        if scheme not in SCHEMES:
            known = ", ".join(f"contr.{each}" for each in SCHEMES)
            raise Misuse(f"there are no contrasts {scheme!r}. Choose from {known}")
        return Contrast(scheme)
    if not (value.is_finite() and value.data.size):
        raise Misuse("a contrast matrix must hold finite numbers")
    given = value.data.reshape(value.size, -1).copy()
    return Contrast(given=given, names=value.labels, width=given.shape[1])


def with_row_labels(contrast: Contrast, given: Any) -> Contrast:
    """The contrast with the labels of the table that gave it. pandas' default index is none."""
    index = row_labels(given)
    if index is None or (isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)):
        return contrast
    labels = read_object(index.to_series(), "The index of a contrast matrix")
    return replace(contrast, rows=tuple(strings(as_factor(labels), "a row label")))


@function("C")
def with_contrast(
    object_: Value,
    contr: Value | None = None,
    how_many: Value | None = None,
    base: Value | None = None,
) -> Value:
    default = Contrast("poly" if object_.kind is Kind.ORDERED else "treatment")
    chosen = read_contrast(contr) if contr else default
    if base and (chosen.scheme != "treatment" or chosen.given is not None):
        raise Misuse("only treatment contrasts have a base")
    baseline = whole(base or ONE, "base", 1, limits.LEVELS)
    width = whole(how_many, "how.many", 1, limits.LEVELS) if how_many else None
    contrast = Contrast(chosen.scheme, baseline, width, chosen.given, chosen.names)
    return as_factor(object_)._replace(contrast=contrast)


def _contrast_matrix(scheme: str, n: Value, base: Value = ONE) -> Value:
    if n.size == 1:
        levels = [str(level + 1) for level in range(whole(n, "n", 2, limits.LEVELS))]
    else:
        levels = strings(n, "n")
    if not 2 <= len(levels) <= limits.LEVELS:
        raise Misuse(f"it needs from 2 to {limits.LEVELS:,} levels")
    contrast = Contrast(scheme, whole(base, "base", 1, len(levels)))
    contrast.check(f"contr.{scheme}", levels)
    return matrix(contrast.matrix(len(levels)), contrast.column_names(levels))


for _scheme in SCHEMES:
    function(f"contr.{_scheme}")(partial(_contrast_matrix, _scheme))
