"""What a table of models says, apart from any form. Each writer escapes the text in its own way."""

from enum import Enum, auto
from typing import NamedTuple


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
    """A label, and cells that span the models. A `spaced` row has room above it in LaTeX."""

    label: Cell
    cells: tuple[Cell, ...]
    spaced: bool = False


class Rule(Enum):
    SINGLE = auto()
    DOUBLE = auto()
    # Under the caption, which leaves out the column of labels.
    SHORT = auto()


class Typesetting(NamedTuple):
    """What only LaTeX heeds. These are written unescaped, so they are checked beforehand."""

    header: bool
    float_env: str | None
    placement: str
    label: str
    font_size: str | None
    column_sep_width: str
    # The decimal mark and the digits after it, if numbers are to align there.
    alignment: tuple[str, int] | None


class Table(NamedTuple):
    """`departures` from R's numbers are for the author, so LaTeX and HTML have them as comments."""

    title: Cell
    models: int
    lines: tuple[Row | Rule, ...]
    typesetting: Typesetting
    departures: tuple[str, ...] = ()


def plain(text: str, *, italic: bool = False) -> Cell:
    return Cell((Run(text),) if text else (), italic=italic)
