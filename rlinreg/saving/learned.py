"""What the terms learned from the data, and the user's values that they name."""

import math
from collections.abc import Mapping
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.errors import RlinregError
from rlinreg.frame.factors import Levels
from rlinreg.frame.functions.polynomials import Recurrence
from rlinreg.frame.functions.summaries import ColumnMoments
from rlinreg.frame.learning import Memory, Moments
from rlinreg.frame.panel_index import IndexName
from rlinreg.frame.values import Kind, Value
from rlinreg.saving.codecs import (
    AMOUNT,
    COUNT,
    FLAG,
    NUMBER,
    TEXT,
    floats,
    mapping,
    record,
    require,
    same,
    sequence,
    tagged,
)
from rlinreg.saving.expressions import EXPRESSION
from rlinreg.saving.needs import Needs
from rlinreg.saving.variables import KIND, LEVELS, TEXTS, VALUE, check_unit

_TAGS = {
    bool: "choice",
    tuple: "column_names",
    Levels: "levels",
    Moments: "moments",
    ColumnMoments: "scaling",
    Recurrence: "polynomials",
    np.ndarray: "quantiles",
    Value: "values",
}


def _tag(fact: Any) -> str:
    if type(fact) not in _TAGS:
        raise RlinregError(
            f"A function in the formula learned a {type(fact).__name__}, which a file cannot "
            "hold. Compute that term as a column, and fit with that."
        )
    return _TAGS[type(fact)]


def _scaling(present: int, mean: float, spread: float) -> Moments:
    """Scaling has no use for the extremes, each of which is one row's value."""
    return Moments(present, 0, math.nan, mean, spread, math.nan, math.nan)


def _is_sound(each: Recurrence) -> bool:
    has_shape = len(each.centers) == len(each.norms) + 1 == each.degree + 1
    return has_shape and each.weight > 0 and bool((each.norms > 0).all())


_SPREAD = {"count": COUNT.of("present"), "mean": NUMBER, "sum_of_squares": AMOUNT.of("spread")}
_FACT = tagged(
    _tag,
    choice=FLAG,
    column_names=TEXTS,
    levels=LEVELS,
    moments=record(
        Moments,
        **_SPREAD,
        missing=COUNT,
        sum=NUMBER.of("total"),
        min=NUMBER.of("lowest"),
        max=NUMBER.of("highest"),
    ),
    scaling=sequence(record(_scaling, **_SPREAD))
    .where(len, "it is empty")
    .via(list, ColumnMoments),
    polynomials=record(
        Recurrence,
        degree=COUNT,
        count=AMOUNT.of("weight"),
        centers=floats(None),
        norms=floats(None),
    ).where(_is_sound, "it is no recurrence"),
    quantiles=floats(None, finite=False),
    values=VALUE,
)
_FACTS = sequence(
    record(
        lambda expression, turn, fact: ((expression, turn), fact),
        expression=TEXT.of(lambda item: item[0][0]),
        turn=COUNT.of(lambda item: item[0][1]),
        fact=_FACT.of(itemgetter(1)),
    )
).via(dict.items, dict)


class _Constant(Value):
    """With no dimensions, so that no refit takes it for a column, however few its rows."""

    ndim = 0


_CONSTANT = tagged(
    lambda thing: "values" if isinstance(thing, Value) else "contrasts",
    values=VALUE.via(same, _Constant._make),
    contrasts=record(
        lambda values, index, columns: pd.DataFrame(values, list(index), list(columns)),
        matrix=floats(None, None).of("values"),
        row_names=TEXTS.of("index"),
        column_names=TEXTS.of("columns"),
    ),
)


def _needs(
    kinds: Mapping[str, Kind], index: Any, constants: Any, functions: Any, **parts: Any
) -> Needs:
    for name, kind in kinds.items():
        check_unit(kind, parts["units"].get(name, ""))
    require(all(type(each) is IndexName for each in index), "the index is of other variables")
    by_name = {node.name: node for node in index}
    require(len(by_name) == len(index) in (0, 2), "the index is not of two variables")
    memory = Memory(kinds=dict(kinds), index=by_name, **parts)
    return Needs(memory, constants, list(functions))


NEEDS = record(
    _needs,
    types=mapping(KIND).of("memory.kinds"),
    units=mapping(TEXT).of("memory.units"),
    index=sequence(EXPRESSION).of(lambda needs: needs.memory.index.values()),
    facts=_FACTS.of("memory.facts"),
    summaries=mapping(VALUE).of("memory.summaries"),
    constants=mapping(_CONSTANT),
    functions=TEXTS,
)
