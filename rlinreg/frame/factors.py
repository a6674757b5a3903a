"""Turn values into factors, and match factors to one another by label."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import limits
from rlinreg.arrays import Integers, Mask
from rlinreg.display.numbers import format_number
from rlinreg.errors import listing
from rlinreg.frame.collation import sort_key
from rlinreg.frame.values import CODED, FACTORS, TIMES, Excess, Kind, Misuse, Value, column_numbers

_LARGEST_EXACT_INTEGER = 2.0**53
_NA = np.array([-1])
_LATEST_SECOND = 253_402_300_800


def recoded(codes: Integers, targets: Sequence[int] | Integers) -> Integers:
    """Send code i to targets[i]. The appended -1 keeps NA as NA."""
    return np.concatenate((targets, _NA), dtype=np.intp, casting="unsafe")[codes]


def factor_of(codes: Integers, labels: Sequence[str], keys: Sequence[Any] = ()) -> Value:
    """A factor. As in R, levels that have one label are one level."""
    if len(set(labels)) == len(labels):
        return Value(codes, Kind.FACTOR, tuple(labels), tuple(keys))
    position: dict[str, int] = {}
    targets = [position.setdefault(label, len(position)) for label in labels]
    merged_keys = dict(zip(targets, keys, strict=False)).values()
    return Value(recoded(codes, targets), Kind.FACTOR, tuple(position), tuple(merged_keys))


def used_levels(value: Value) -> Mask:
    used = np.zeros(len(value.labels) + 1, dtype=bool)
    used[value.data] = True
    return used[:-1]


def as_factor(value: Value) -> Value:
    """A factor as it is; anything else with its distinct values as levels, in R's order."""
    if value.kind in FACTORS:
        if len(value.labels) > limits.DISTINCT_VALUES:
            _check_distinct(int(used_levels(value).sum()))
        return value
    if value.kind is Kind.TEXT:
        present = np.flatnonzero(used_levels(value)).tolist()
        _check_distinct(len(present))
        ranked = sorted((sort_key(value.labels[code]), code) for code in present)
        targets = np.full(len(value.labels), -1)
        targets[[code for _, code in ranked]] = np.arange(len(ranked))
        labels = [value.labels[code] for _, code in ranked]
        return factor_of(recoded(value.data, targets), labels, [key for key, _ in ranked])
    codes, distinct = pd.factorize(column_numbers(value))
    _check_distinct(len(distinct))
    order = np.argsort(distinct)
    keys = distinct[order].tolist()
    return factor_of(recoded(codes, np.argsort(order)), _labels(keys, value), keys)


def _check_distinct(count: int) -> None:
    if count > limits.DISTINCT_VALUES:
        raise Excess(
            f"it has {count:,} distinct values, and the limit for a factor in a model is "
            f"{limits.LEVELS:,} levels. If it is an identifier, leave it out, as in y ~ . - id"
        )


def _labels(distinct: list[float], like: Value) -> list[str]:
    """What R's as.character gives for each number."""
    if like.kind is Kind.LOGICAL:
        return ["TRUE" if number else "FALSE" for number in distinct]
    if like.kind in TIMES:
        seconds = np.array(distinct) * (86_400 if like.kind is Kind.DATE else 1)
        if not (np.abs(seconds) < _LATEST_SECOND).all():
            raise Misuse("a date is beyond the year 9999. Use as.numeric() on it")
        moments = pd.DatetimeIndex(np.rint(seconds * 1e6).astype("M8[us]"), tz="UTC")
        local = moments.tz_convert(like.keys[0] if like.keys else None).tz_localize(None)
        return [str(moment).removesuffix(" 00:00:00") for moment in local]
    if like.kind is Kind.INTEGER:
        if distinct and max(-distinct[0], distinct[-1]) >= _LARGEST_EXACT_INTEGER:
            raise Misuse(
                "integers this large cannot be told apart. Convert with astype('category')"
            )
        return [str(int(number)) for number in distinct]
    return [format_number(number, 15) for number in distinct]


def as_text(value: Value) -> Value:
    coded = value if value.kind in CODED else as_factor(value)
    return Value(coded.data, Kind.TEXT, coded.labels)


def strings(value: Value, what: str) -> list[str]:
    """Each element as a Python string, for short arguments such as `labels`."""
    coded = as_text(value)
    if not coded.is_finite():
        raise Misuse(f"{what} may not hold NA")
    return [coded.labels[code] for code in coded.data.tolist()]


def shared_codes(values: Sequence[Value]) -> tuple[list[Integers], tuple[str, ...]]:
    """Codes for all the values into one list of labels, so that equal text has equal codes."""
    position: dict[str, int] = {}
    codes = [
        recoded(coded.data, [position.setdefault(label, len(position)) for label in coded.labels])
        for coded in map(as_text, values)
    ]
    return codes, tuple(position)


class Levels(NamedTuple):
    """A factor's levels in order, and which of them occur. The levels of two parts merge."""

    labels: tuple[str, ...]
    keys: tuple[Any, ...]
    used: frozenset[str]

    @classmethod
    def of(cls, factor: Value) -> "Levels":
        used = frozenset(compress(factor.labels, used_levels(factor).tolist()))
        return cls(factor.labels, factor.keys, used)

    def merge(self, other: "Levels") -> "Levels":
        keys = dict(zip(self.labels, self.keys, strict=False))
        keys.update(zip(other.labels, other.keys, strict=False))
        labels = list(dict.fromkeys(self.labels + other.labels))
        if len(keys) < len(labels):
            return Levels(tuple(labels), (), self.used | other.used)
        # Parts that each sorted their own values are sorted together. A declared order stays.
        declared = self.labels == other.labels
        if not declared and _ascending(self.keys) and _ascending(other.keys):
            labels.sort(key=keys.__getitem__)
        return Levels(tuple(labels), tuple(map(keys.get, labels)), self.used | other.used)

    def without_unused(self) -> "Levels":
        kept = [label in self.used for label in self.labels]
        labels, keys = compress(self.labels, kept), compress(self.keys, kept)
        return Levels(tuple(labels), tuple(keys), self.used)

    def impose(self, factor: Value) -> Value:
        """The factor with exactly these levels. Any other level that occurs is refused."""
        if factor.labels == self.labels:
            return factor
        position = {label: code for code, label in enumerate(self.labels)}
        targets = np.array([position.get(label, -1) for label in factor.labels], dtype=np.intp)
        if (targets < 0).any() and factor.keys:
            # R labels the integer 100000 and the number 1e+05 differently.
            by_key = {key: code for code, key in enumerate(self.keys)}
            targets = np.where(targets < 0, [by_key.get(key, -1) for key in factor.keys], targets)
        unseen = list(compress(factor.labels, (targets < 0) & used_levels(factor)))
        if unseen:
            noun = "levels" if len(unseen) > 1 else "level"
            raise Misuse(
                f"the fit never saw the {noun} {listing(unseen)}. Its "
                f"levels are {listing(self.labels, 10)}. Drop those rows, or fit on data that "
                "has them"
            )
        codes = recoded(factor.data, targets)
        return Value(codes, factor.kind, self.labels, self.keys, factor.contrast)


def _ascending(keys: tuple[Any, ...]) -> bool:
    return pd.Index(keys, dtype=object, tupleize_cols=False).is_monotonic_increasing
