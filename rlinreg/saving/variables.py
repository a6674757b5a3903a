"""R's values, and what a fit knows of each variable: its type, levels and contrasts."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import limits
from rlinreg.design.variables import Variable
from rlinreg.formula.syntax import Node
from rlinreg.frame.collation import sort_key
from rlinreg.frame.contrasts import SCHEMES, Contrast
from rlinreg.frame.factors import Levels
from rlinreg.frame.times import SECONDS
from rlinreg.frame.values import CATEGORICAL, CODED, TIMES, Kind, Value
from rlinreg.saving.codecs import (
    FLAG,
    POSITIVE_COUNT,
    TEXT,
    choice,
    floats,
    named,
    optional,
    record,
    require,
    sequence,
    tagged,
)
from rlinreg.saving.plain import LABEL

KIND = named(
    {
        "numeric": Kind.NUMBER,
        "integer": Kind.INTEGER,
        "logical": Kind.LOGICAL,
        "date": Kind.DATE,
        "timestamp": Kind.TIMESTAMP,
        "zoned timestamp": Kind.ZONED,
        "duration": Kind.DURATION,
        "text": Kind.TEXT,
        "factor": Kind.FACTOR,
        "ordered": Kind.ORDERED,
        "matrix": Kind.MATRIX,
        "missing": Kind.MISSING,
    }
)
TEXTS = sequence(TEXT)
DISTINCT_TEXTS = TEXTS.where(lambda texts: len(set(texts)) == len(texts), "one is repeated")


def check_unit(kind: Kind, unit: str) -> None:
    if kind is Kind.DURATION:
        require(unit in SECONDS, "a duration has no unit")
    elif kind is Kind.ZONED:
        require(unit, "a timestamp has no zone")
        pd.Timestamp(0, tz=unit)


def _categories(factor: Levels | Value) -> tuple[Any, ...] | None:
    """What the labels stand for, or None if they are just text, whose keys follow from it."""
    is_text = factor.keys and factor.keys == tuple(map(sort_key, factor.labels))
    return None if is_text else factor.keys


def _keys(labels: tuple[str, ...], categories: tuple[Any, ...] | None) -> tuple[Any, ...]:
    keys = tuple(map(sort_key, labels)) if categories is None else categories
    require(len(keys) in (0, len(labels)), "its labels and categories differ in number")
    return keys


def _levels(labels: tuple[str, ...], categories: Any, unused: Any, ordered: bool) -> Levels:
    return Levels(labels, _keys(labels, categories), frozenset(labels).difference(unused), ordered)


_CATEGORIES = optional(sequence(LABEL)).of(_categories)
LEVELS = record(
    _levels,
    labels=DISTINCT_TEXTS,
    categories=_CATEGORIES,
    unused=TEXTS.of(lambda levels: [each for each in levels.labels if each not in levels.used]),
    ordered=FLAG,
)


def _is_sound(contrast: Contrast) -> bool:
    if contrast.given is None:
        return not (contrast.names or contrast.rows)
    height, width = contrast.given.shape
    return width > 0 and len(contrast.names) in (0, width) and len(contrast.rows) in (0, height)


CONTRAST = record(
    Contrast,
    scheme=choice(SCHEMES),
    base=POSITIVE_COUNT,
    how_many=optional(POSITIVE_COUNT).of("width"),
    matrix=optional(floats(None, None)).of("given"),
    column_names=TEXTS.of("names"),
    row_names=TEXTS.of("rows"),
).where(_is_sound, "its names do not match its matrix")


def _value(data: Any, kind: Kind, labels: Any, categories: Any, unit: str) -> Value:
    check_unit(kind, unit)
    if kind in CODED:
        are_codes = np.isin(data, np.arange(-1, len(labels))).all()
        require(data.ndim == 1 and are_codes, "it has a code with no label")
        return Value(data.astype(np.intp), kind, labels, _keys(labels, categories), unit=unit)
    require((data.ndim == 2) == (kind is Kind.MATRIX), "its shape is not that of its type")
    require(not labels or (len(labels),) == data.shape[1:], "its labels are not of its columns")
    return Value(data, kind, labels, unit=unit)


VALUE = record(
    _value,
    type=KIND.of("kind"),
    values=tagged(
        lambda data: "matrix" if data.ndim > 1 else "vector",
        vector=floats(None, finite=False),
        matrix=floats(None, None, finite=False),
    ).of("data"),
    labels=TEXTS,
    categories=_CATEGORIES,
    unit=TEXT,
)


def _variable(node: Node, **parts: Any) -> Variable:
    variable = Variable(node, **parts)
    kind, columns, levels = variable.kind, variable.columns, variable.levels
    require(variable.unit in (SECONDS if kind in TIMES else [""]), "its unit is not of its type")
    require(bool(variable.zone) == (kind is Kind.ZONED), "its zone is not of its type")
    check_unit(kind, variable.zone or variable.unit)
    if kind not in CATEGORICAL:
        require(levels is variable.contrast is None, "only a factor has levels")
        require(columns == ("",) or (columns and kind is Kind.MATRIX), "it is no matrix")
        return variable
    require(levels and variable.contrast and not columns, "a factor needs levels and contrasts")
    assert levels and variable.contrast
    require(2 <= len(levels.labels) <= limits.LEVELS, "it has too few or too many levels")
    require(kind in CODED or levels.labels == ("FALSE", "TRUE"), "its levels are not logical")
    require(not variable.contrast.rows, "its contrasts are not in the order of its levels")
    variable.contrast.check(node.text, levels.labels)
    return variable


# What is read is a function of the variable's expression, which the formula has.
VARIABLE = record(
    lambda **parts: partial(_variable, **parts),
    type=KIND.of("kind"),
    columns=TEXTS,
    levels=optional(LEVELS),
    contrasts=optional(CONTRAST).of("contrast"),
    unit=TEXT,
    zone=TEXT,
)
