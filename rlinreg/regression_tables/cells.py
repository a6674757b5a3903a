"""What a table of models says, apart from any form. Each writer escapes the text in its own way."""

import math
from enum import Enum, auto
from typing import Literal, NamedTuple

import numpy as np

from rlinreg.arrays import EPSILON
from rlinreg.display.numbers import format_number, round_decimals

# Anything smaller is taken for rounding error, and earns no extra digits.
_NEGLIGIBLE = math.sqrt(EPSILON)


class Kind(Enum):
    TEXT = auto()
    NUMBER = auto()
    RAISED = auto()
    # HTML or LaTeX that the user has asked to have written as it stands.
    MARKUP = auto()


class Run(NamedTuple):
    text: str
    kind: Kind = Kind.TEXT


class Cell(NamedTuple):
    """`align` is "l", "c" or "r". A `decimal` cell has one number, which may align at its mark."""

    runs: tuple[Run, ...] = ()
    span: int = 1
    italic: bool = False
    align: str = "c"
    decimal: bool = False


class Row(NamedTuple):
    """A label, and cells that span the models. A `spaced` row has room above it in LaTeX.

    Markdown has no cell that spans columns, and so sets a row apart by its `role`.
    """

    label: Cell
    cells: tuple[Cell, ...]
    spaced: bool = False
    role: Literal["body", "heading", "note"] = "body"


class Rule(Enum):
    SINGLE = auto()
    DOUBLE = auto()
    # Under the caption, which leaves out the column of labels.
    SHORT = auto()


class Table(NamedTuple):
    """`departures` from R's numbers are for the author, so all but text has them as comments."""

    title: Cell
    models: int
    lines: tuple[Row | Rule, ...]
    departures: tuple[str, ...] = ()


def plain(text: str, *, italic: bool = False) -> Cell:
    return Cell((Run(text),) if text else (), italic=italic)


class Figures(NamedTuple):
    """Numbers as stargazer rounds and groups them. `digits` is None for seven significant ones."""

    digits: int | None = 3
    extra: int = 2
    mark: str = "."
    separator: str = ","
    initial_zero: bool = True

    def number(self, value: float, *, upwards: bool = False) -> Run:
        """A p-value is rounded `upwards`, so that it never seems to pass a cutoff that it fails."""
        if self.digits is None or not math.isfinite(value):
            return self.exact(float(f"{value:.7g}"))
        places = self.digits
        if abs(value) < _NEGLIGIBLE and not round_decimals(value, places + self.extra):
            value = 0.0
        most = places + self.extra if places and value else places
        while places < most and not round_decimals(value, places):
            places += 1
        rounded, unit = round_decimals(value, places), 10.0**-places
        if upwards and rounded < value and value > unit / 10:
            rounded += unit
        return self._spelled(f"{rounded:,.{places}f}")

    def exact(self, value: float) -> Run:
        """A count or a cutoff, with just the digits that it has."""
        if isinstance(value, int):
            return self._spelled(f"{value:,}")
        if not math.isfinite(value):
            return Run(format_number(value), Kind.NUMBER)
        places = len(np.format_float_positional(value, 12, fractional=False).partition(".")[2])
        return self._spelled(f"{value:,.{places}f}")

    def _spelled(self, text: str) -> Run:
        if not self.initial_zero and text.lstrip("-").startswith("0."):
            text = text.replace("0", "", 1)
        return Run(text.translate({ord(","): self.separator, ord("."): self.mark}), Kind.NUMBER)
