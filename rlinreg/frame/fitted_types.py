"""Give a variable in a partition, or in new data, the type that the fit first saw it with."""

import numpy as np

from rlinreg.errors import DataError, shortened
from rlinreg.formula.syntax import Name, Node
from rlinreg.frame.factors import as_factor
from rlinreg.frame.learning import Memory
from rlinreg.frame.values import FACTORS, TIMES, Kind, Value, vector


def changed_type(node: Node, fitted: Kind, given: Kind) -> DataError:
    advice = "Convert it to the type that it had in the fit"
    if {fitted, given} == {Kind.TIMESTAMP, Kind.ZONED}:
        advice += ", with .dt.tz_localize"
    return DataError(
        f"{shortened(node.text)} was fitted as {fitted.value}, but newdata gives it as "
        f"{given.value}. {advice}."
    )


def as_first_seen(node: Name, value: Value, memory: Memory) -> Value:
    """A variable of the training data. Its type is noted, and other partitions keep to it."""
    first = memory.kinds.setdefault(node.name, value.kind)
    if value.unit:
        memory.units.setdefault(node.name, value.unit)
    if first is Kind.INTEGER and value.kind is Kind.NUMBER and not (value.data % 1 > 0).any():
        # A null turns the integers of one partition into floats.
        return value._replace(kind=first)
    if first in TIMES and value.kind is Kind.MISSING:
        return value._replace(kind=first, unit=memory.units.get(node.name, ""))
    if first in TIMES and value.kind in TIMES and value.kind is not first:
        raise DataError(
            f"{shortened(node.text)} holds {first.value} in one partition and {value.kind.value} "
            "in another. Give the column one type with astype."
        )
    return value


def as_fitted(node: Name, value: Value, memory: Memory) -> Value:
    """A variable of new data."""
    fitted, unit = memory.kinds.get(node.name, Kind.MISSING), memory.units.get(node.name, "")
    if fitted is value.kind is Kind.MATRIX and value.unit != unit:
        raise DataError(
            f"{shortened(node.text)} was fitted with {unit or 'only numbers'}, but newdata has "
            f"{value.unit or 'only numbers'}. Give its columns the types that they had in the fit."
        )
    if fitted is value.kind is Kind.ZONED:
        # The instants stay. Text such as "2024-01-31" is read in the zone that it was fitted in.
        return value._replace(unit=unit)
    if fitted is value.kind or fitted is Kind.MISSING:
        return value
    if value.missing().all():
        value = vector(np.full(value.size, np.nan), Kind.MISSING)
        if fitted in TIMES:
            return value._replace(kind=fitted, unit=unit)
    elif fitted in TIMES or value.kind in TIMES:
        raise changed_type(node, fitted, value.kind)
    if fitted in FACTORS:
        # New data may give a factor's levels as plain text or numbers.
        return as_factor(value)._replace(kind=fitted)
    if fitted is Kind.TEXT and value.kind in FACTORS:
        return Value(value.data, Kind.TEXT, value.labels)
    return value
