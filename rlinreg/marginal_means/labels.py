"""The names of means, and numbers that the user labels with them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from rlinreg.display.numbers import format_number
from rlinreg.errors import RlinregError, listing

NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*", re.IGNORECASE)
_OPERATOR = re.compile(r"[-+*/]")


def as_list(given: Any) -> list[Any]:
    """As in R, one thing stands for a vector of one."""
    return list(given) if pd.api.types.is_list_like(given) else [given]


def as_texts(labels: Any) -> list[str]:
    return [each if isinstance(each, str) else _spelled(each) for each in labels]


def _spelled(label: Any) -> str:
    if isinstance(label, bool):
        return str(label).upper()
    return format_number(label, 15) if isinstance(label, float) else str(label)


def mean_names(columns: Mapping[str, Any]) -> list[str]:
    """Each row's levels. A number would not say what it is of, so its variable goes before it."""
    parts = []
    for name, labels in columns.items():
        texts = as_texts(labels)
        parts.append([name + text for text in texts] if NUMBER.fullmatch(texts[0]) else texts)
    return [" ".join(row) for row in zip(*parts, strict=True)]


def operand(name: str) -> str:
    return f"({name})" if _OPERATOR.search(name) else name


def in_order(argument: str, given: Any, *spellings: Sequence[str]) -> Any:
    """Labelled numbers in the order of the levels, with 0 for a level left out. Others stay."""
    if isinstance(given, pd.Series) and not isinstance(given.index, pd.RangeIndex):
        if not given.index.is_unique:
            raise RlinregError(f"{argument} has a label twice. Give each level once.")
    elif not isinstance(given, Mapping):
        return given
    numbers = dict(zip(as_texts(given.keys()), (n for _, n in given.items()), strict=True))
    for levels in spellings:
        if set(levels).issuperset(numbers):
            return [numbers.get(level, 0) for level in levels]
    raise RlinregError(
        f"{argument} has the labels {listing(numbers)}, but the levels are "
        f"{listing(spellings[0])}. Label it with those, or pass a list in their order."
    )
