"""Codecs, each of which writes one kind of thing as JSON data, and checks it when reading."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np

from rlinreg.errors import listing

# JSON has no such numbers, so they are R's words for them, in quotes.
_WORDS = {"NaN": math.nan, "Inf": math.inf, "-Inf": -math.inf}
_LARGEST_COUNT = 2**53


class Damage(Exception):
    """Data that no release wrote. `place` gathers the keys that lead to it."""

    def __init__(self, fault: str) -> None:
        super().__init__(fault)
        self.place: list[str] = []


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise Damage(fault)


@dataclass
class Context:
    """`fit` is the model that is being written. A size gets its value where it is first read."""

    fit: Any = None
    sizes: dict[str, int] = field(default_factory=dict)

    def check_size(self, size: str | int | None, found: int) -> None:
        wanted = self.sizes.setdefault(size, found) if isinstance(size, str) else size
        require(wanted in (None, found), f"it has {found:,} items in place of {wanted}")


@dataclass(frozen=True)
class Codec:
    write: Callable[[Any, Context], Any]
    read: Callable[[Any, Context], Any]
    source: str | Callable[[Any], Any] | None = None

    def of(self, source: str | Callable[[Any], Any]) -> "Codec":
        """As a record's field, whose value is an attribute of another name, or a function's."""
        return replace(self, source=source)

    def via(self, plain: Callable[[Any], Any], restored: Callable[[Any], Any]) -> "Codec":
        """For a thing that is stored in another form."""
        return Codec(
            lambda thing, context: self.write(plain(thing), context),
            lambda data, context: restored(self.read(data, context)),
        )

    def where(self, holds: Callable[[Any], Any], fault: str) -> "Codec":
        def checked(thing: Any) -> Any:
            require(holds(thing), fault)
            return thing

        return self.via(same, checked)

    def read_at(self, key: str, data: Any, context: Context) -> Any:
        try:
            return self.read(data, context)
        except Damage as damage:
            damage.place.insert(0, key)
            raise


def same(thing: Any) -> Any:
    return thing


def _exactly(kind: type, wanted: str) -> Codec:
    def read(data: Any, _: Context) -> Any:
        require(type(data) is kind, f"it is not {wanted}")
        return data

    return Codec(lambda thing, _: kind(thing), read)


def _write_number(number: Any, _: Context | None = None) -> float | str:
    if math.isfinite(number):
        return float(number)
    return "NaN" if math.isnan(number) else "Inf" if number > 0 else "-Inf"


def _read_number(data: Any, _: Context | None = None) -> float:
    if type(data) is str and data in _WORDS:
        return _WORDS[data]
    require(type(data) in (float, int), "it is not a number")
    return float(data)


ANYTHING = Codec(lambda thing, _: thing, lambda data, _: data)
TEXT = _exactly(str, "text")
FLAG = _exactly(bool, "true or false")
INTEGER = _exactly(int, "a whole number")
COUNT = INTEGER.where(lambda count: 0 <= count <= _LARGEST_COUNT, "it is not a count")
POSITIVE_COUNT = COUNT.where(bool, "it is 0")
NUMBER = Codec(_write_number, _read_number)
# Such as a sum of squares, which may also be undefined.
AMOUNT = NUMBER.where(lambda number: not number < 0, "it is negative")
_LIST, _OBJECT = _exactly(list, "a list"), _exactly(dict, "an object")


def choice(names: Collection[str]) -> Codec:
    return TEXT.where(names.__contains__, f"it is none of {listing(names, 12)}")


def named(things: Mapping[str, Any]) -> Codec:
    """One of some things, by the name that it has here."""
    return choice(things).via({thing: name for name, thing in things.items()}.get, things.get)


def optional(codec: Codec) -> Codec:
    return Codec(
        lambda thing, context: None if thing is None else codec.write(thing, context),
        lambda data, context: None if data is None else codec.read(data, context),
    )


def sequence(codec: Codec, size: str | int | None = None) -> Codec:
    """A list, which is read as a tuple."""

    def read(data: Any, context: Context) -> tuple[Any, ...]:
        context.check_size(size, len(_LIST.read(data, context)))
        return tuple(codec.read(each, context) for each in data)

    return Codec(lambda things, context: [codec.write(each, context) for each in things], read)


def mapping(codec: Codec) -> Codec:
    return Codec(
        lambda things, context: {key: codec.write(each, context) for key, each in things.items()},
        lambda data, context: {
            key: codec.read_at(key, each, context)
            for key, each in _OBJECT.read(data, context).items()
        },
    )


def record(make: Callable[..., Any], /, **fields: Codec) -> Codec:
    """An object with just these keys. Each is an attribute of the thing, and a keyword of `make`.

    A field that is `of` an attribute, such as "path.lambdas", has its last name as the keyword.
    """
    sources = {key: codec.source or key for key, codec in fields.items()}
    getters = {key: attrgetter(s) if isinstance(s, str) else s for key, s in sources.items()}
    keywords = {key: s.split(".")[-1] if isinstance(s, str) else key for key, s in sources.items()}

    def write(thing: Any, context: Context) -> dict[str, Any]:
        return {key: codec.write(getters[key](thing), context) for key, codec in fields.items()}

    def read(data: Any, context: Context) -> Any:
        odd = sorted(_OBJECT.read(data, context).keys() ^ fields.keys())
        require(not odd, f"it has or lacks {listing(odd)}")
        parts = {key: codec.read_at(key, data[key], context) for key, codec in fields.items()}
        return make(**{keywords[key]: part for key, part in parts.items()})

    return Codec(write, read)


def items(**fields: Codec) -> Codec:
    """A tuple, as an object with a key for each of its items."""
    placed = {key: codec.of(itemgetter(at)) for at, (key, codec) in enumerate(fields.items())}
    return record(lambda **parts: tuple(parts.values()), **placed)


def tagged(tag_of: Callable[[Any], str], /, **codecs: Codec) -> Codec:
    """One of several kinds of thing, as an object whose one key names the kind."""

    def write(thing: Any, context: Context) -> dict[str, Any]:
        tag = tag_of(thing)
        return {tag: codecs[tag].write(thing, context)}

    def read(data: Any, context: Context) -> Any:
        tags = list(_OBJECT.read(data, context))
        require(len(tags) == 1 and tags[0] in codecs, f"it is none of {listing(codecs, 12)}")
        return codecs[tags[0]].read_at(tags[0], data[tags[0]], context)

    return Codec(write, read)


def _write_floats(array: Any, _: Context | None = None) -> list[Any]:
    array = np.asarray(array, dtype=float)
    if np.isfinite(array).all():
        return array.tolist()
    return list(map(_write_floats if array.ndim > 1 else _write_number, array))


def _read_vector(data: Any, size: str | None, context: Context) -> list[float]:
    context.check_size(size, len(_LIST.read(data, context)))
    return data if set(map(type, data)) <= {float} else list(map(_read_number, data))


def floats(*sizes: str | None, finite: bool = True) -> Codec:
    """A vector, or a matrix as a list of its rows, with a name or None for each of its sizes.

    Sizes of one name must agree. "columns" is the width of the model's design.
    """

    def read(data: Any, context: Context) -> np.ndarray:
        if len(sizes) == 1:
            array = np.array(_read_vector(data, sizes[0], context), dtype=float)
        else:
            context.check_size(sizes[0], len(_LIST.read(data, context)))
            rows = [_read_vector(row, sizes[1], context) for row in data]
            widths = set(map(len, rows)) or {context.sizes.get(sizes[1] or "", 0)}
            require(len(widths) == 1, "its rows differ in length")
            array = np.array(rows, dtype=float).reshape(len(rows), *widths)
        require(not finite or np.isfinite(array).all(), "it has a number that is not finite")
        return array

    return Codec(_write_floats, read)


def amounts(size: str | None) -> Codec:
    """A vector of such things as sums of squares."""
    return floats(size, finite=False).where(lambda each: not (each < 0).any(), "one is negative")


def positions(among: str, size: str | None = None) -> Codec:
    """Distinct places, counted from 0, among as many things as a size that was read before."""
    counts = sequence(COUNT, size)

    def read(data: Any, context: Context) -> np.ndarray:
        places = counts.read(data, context)
        require(len(set(places)) == len(places), "a position is repeated")
        require(max(places, default=-1) < context.sizes[among], "a position is out of range")
        return np.array(places, dtype=np.intp)

    return Codec(counts.write, read)
