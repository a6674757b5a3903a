"""Turn values into factors, and match factors to one another by label."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, filterfalse, repeat
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import limits
from rlinreg.arrays import Floats, Integers, Mask
from rlinreg.display.numbers import format_number
from rlinreg.errors import DataError, listing, shortened
from rlinreg.frame import times
from rlinreg.frame.collation import sort_key
from rlinreg.frame.precision import as_written, check_exact
from rlinreg.frame.values import (
    CODED,
    FACTORS,
    INSTANTS,
    Excess,
    Kind,
    Misuse,
    Value,
    column_numbers,
)

# Up to this many values, plain Python is quicker than a call of NumPy or pandas.
SHORT = 200
_NA = np.array([-1])
ABSORB = "For fixed effects, plm() absorbs any number of levels: name the variable in its index=."


def recoded(codes: Integers, targets: Sequence[int] | Integers) -> Integers:
    """Send code i to targets[i]. The appended -1 keeps NA as NA."""
    return np.concatenate((targets, _NA), dtype=np.intp, casting="unsafe")[codes]


def codes_among(levels: Sequence[Any], cells: Sequence[Any]) -> Integers:
    """Each cell's place among the levels, or -1."""
    place = {level: code for code, level in enumerate(levels)}
    return np.fromiter(map(place.get, cells, repeat(-1)), np.intp, len(cells))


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
        present = used_levels(value).nonzero()[0].tolist()
        _check_distinct(len(present))
        ranked = sorted([(sort_key(value.labels[code]), code) for code in present])
        targets = [-1] * len(value.labels)
        for rank, (_, code) in enumerate(ranked):
            targets[code] = rank
        labels = [value.labels[code] for _, code in ranked]
        return factor_of(recoded(value.data, targets), labels, [key for key, _ in ranked])
    codes, distinct = _ranked(column_numbers(value))
    keys = as_written(value.holding(distinct)).data.tolist()
    return factor_of(codes, _labels(keys, value), keys)


def _ranked(numbers: Floats) -> tuple[Integers, Floats]:
    """Codes into the distinct numbers, which are in order."""
    if len(numbers) <= SHORT:
        cells = numbers.tolist()
        ordered = sorted(filterfalse(math.isnan, set(cells)))
        return codes_among(ordered, cells), np.array(ordered)
    codes, distinct = pd.factorize(numbers)
    _check_distinct(len(distinct))
    order = np.argsort(distinct)
    return recoded(codes, np.argsort(order)), distinct[order]


def _check_distinct(count: int) -> None:
    if count > limits.DISTINCT_VALUES:
        raise Excess(
            f"it has {count:,} distinct values, and the limit for a factor in a model is "
            f"{limits.LEVELS:,} levels. If it is an identifier, leave it out, as in y ~ . - id. "
            + ABSORB
        )


def _labels(distinct: list[float], like: Value) -> list[str]:
    """What R's as.character gives for each number."""
    if like.kind is Kind.LOGICAL:
        return ["TRUE" if number else "FALSE" for number in distinct]
    if like.kind in INSTANTS:
        return times.spelled(like.holding(np.array(distinct)))
    if like.kind is Kind.INTEGER:
        check_exact(np.array(distinct))
        return [str(int(number)) for number in distinct]
    return list(map(_number_label, distinct))


@lru_cache(maxsize=1024)
def _number_label(number: float) -> str:
    return format_number(number, 15)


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


class LabelMatch(NamedTuple):
    """The numbers that a factor is compared with, whether any is a label, and a few labels."""

    wanted: frozenset[str]
    is_found: bool
    examples: tuple[str, ...]

    @classmethod
    def of(cls, numbers: Value, factor: Value) -> "LabelMatch":
        wanted = frozenset(as_text(numbers).labels)
        return cls(wanted, not wanted.isdisjoint(factor.labels), factor.labels[:7])

    def merge(self, other: "LabelMatch") -> "LabelMatch":
        examples = tuple(dict.fromkeys(self.examples + other.examples))[:7]
        return LabelMatch(self.wanted | other.wanted, self.is_found or other.is_found, examples)

    def check(self) -> None:
        """One match is enough, since a range of years may well have some that do not occur."""
        if self.wanted and self.examples and not self.is_found:
            raise Misuse(
                f"{min(self.wanted)} is none of the labels ({listing(self.examples, 6)}), and a "
                "factor is compared by its labels, not its codes. Write a label in quotes, as in "
                f'"{shortened(self.examples[0])}". For numbers that need not occur, use '
                "as.character() on them"
            )


class Levels(NamedTuple):
    """A factor's levels in order, and which of them occur. The levels of two parts merge."""

    labels: tuple[str, ...]
    keys: tuple[Any, ...]
    used: frozenset[str]
    ordered: bool = False

    @classmethod
    def of(cls, factor: Value) -> "Levels":
        used = frozenset(compress(factor.labels, used_levels(factor).tolist()))
        return cls(factor.labels, factor.keys, used, factor.kind is Kind.ORDERED)

    def merge(self, other: "Levels") -> "Levels":
        """An order that all parts declare stays. Otherwise the levels are sorted."""
        if self.labels == other.labels or not (self.labels and other.labels):
            return (self if self.labels else other)._replace(used=self.used | other.used)
        if not (self.keys and other.keys):
            labels = tuple(dict.fromkeys(self.labels + other.labels))
            return Levels(labels, (), self.used | other.used, self.ordered)
        pairs = [
            *zip(self.keys, self.labels, strict=True),
            *zip(other.keys, other.labels, strict=True),
        ]
        # A null turns a part's integers into floats, and 100000 into 1e+05. They are one level.
        spelling = dict(sorted(pairs, key=lambda pair: pair[1].lstrip("-").isdigit()))
        keys = {label: key for key, label in spelling.items()}
        used = frozenset(
            spelling[key] for key, label in pairs if label in self.used or label in other.used
        )
        if self.ordered and not (_ascending(self.keys) and _ascending(other.keys)):
            return self._longer(other)._replace(used=used)
        labels = tuple(sorted(keys, key=lambda label: (isinstance(keys[label], str), keys[label])))
        return Levels(labels, tuple(map(keys.get, labels)), used, self.ordered)

    def _longer(self, other: "Levels") -> "Levels":
        """Of two declared orders, the one that includes the other."""
        shorter, longer = sorted((self, other), key=lambda levels: len(levels.labels))
        remaining = iter(longer.labels)
        if not all(label in remaining for label in shorter.labels):
            raise DataError(
                f"An ordered factor has the levels {listing(self.labels)} in one partition and "
                f"{listing(other.labels)} in another. Give it one order with "
                "astype(pd.CategoricalDtype([...], ordered=True))."
            )
        return longer

    def without_unused(self) -> "Levels":
        if self.used.issuperset(self.labels):
            return self
        kept = [label in self.used for label in self.labels]
        labels, keys = compress(self.labels, kept), compress(self.keys, kept)
        return self._replace(labels=tuple(labels), keys=tuple(keys))

    def places(self, factor: Value) -> Integers:
        """Where each of the factor's levels stands among these, or -1."""
        position = {label: code for code, label in enumerate(self.labels)}
        targets = np.array([position.get(label, -1) for label in factor.labels], dtype=np.intp)
        if (targets < 0).any() and factor.keys:
            # R labels the integer 100000 and the number 1e+05 differently.
            by_key = {key: code for code, key in enumerate(self.keys)}
            targets = np.where(targets < 0, [by_key.get(key, -1) for key in factor.keys], targets)
        return targets

    def impose(self, factor: Value) -> Value:
        """The factor with exactly these levels. Any other level that occurs is refused."""
        if factor.labels == self.labels:
            return factor
        targets = self.places(factor)
        unseen = list(compress(factor.labels, (targets < 0) & used_levels(factor)))
        if unseen:
            noun = "levels" if len(unseen) > 1 else "level"
            raise Misuse(
                f"the fit never saw the {noun} {listing(unseen)}. Its "
                f"levels are {listing(self.labels, 10)}. Drop those rows, fit on data that has "
                'them, or predict with new_levels="na" to get NaN for them, or "average" for the '
                "mean effect"
            )
        codes = recoded(factor.data, targets)
        return Value(codes, factor.kind, self.labels, self.keys, factor.contrast)


def _ascending(keys: tuple[Any, ...]) -> bool:
    return pd.Index(keys, dtype=object, tupleize_cols=False).is_monotonic_increasing
