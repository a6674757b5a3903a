"""How R lays out vectors and matrices on an 80-column console."""

import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from rlinreg.arrays import Floats
from rlinreg.display.numbers import format_numbers

LINE_WIDTH = 80
MODEL_DIGITS = 4  # What R shows of a fit or its summary.


@dataclass(frozen=True)
class NamedVector:
    """Formatted values, each shown under its name."""

    names: Sequence[str]
    cells: Sequence[str]
    gap: int = 1

    def lines(self) -> Iterator[str]:
        rows = [[_printable(name) for name in self.names], self.cells]
        width = max(console_width(text) for row in rows for text in row)
        per_line = max(1, LINE_WIDTH // (width + self.gap))
        for start in range(0, len(self.cells), per_line):
            for row in rows:
                shown = row[start : start + per_line]
                yield "".join(_padding(text, width) + text + " " * self.gap for text in shown)


@dataclass(frozen=True)
class Grid:
    """Columns of formatted values, with row and column names."""

    row_names: Sequence[str]
    column_names: Sequence[str]
    columns: Sequence[Sequence[str]]

    def lines(self) -> Iterator[str]:
        """The rows, repeated for each run of columns that fits the console."""
        labels = ["", *map(_printable, self.row_names)]
        label_width = max(map(console_width, labels)) if self.row_names else len("[1,]")
        margin = [label + _padding(label, label_width) for label in labels]
        panel, used = [margin], label_width
        for name, cells in zip(self.column_names, self.columns, strict=True):
            column = [_printable(name), *cells]
            width = 1 + max(map(console_width, column))
            if len(panel) > 1 and used + width >= LINE_WIDTH:
                yield from map("".join, zip(*panel, strict=True))
                panel, used = [margin], label_width
            panel.append([_padding(text, width) + text for text in column])
            used += width
        yield from map("".join, zip(*panel, strict=True))


# A printout is a list of these, so that its text and its HTML cannot drift apart.
Block = str | NamedVector | Grid


def blocks_text(blocks: Iterable[Block]) -> str:
    return "\n".join(b if isinstance(b, str) else "\n".join(b.lines()) for b in blocks)


def call_blocks(call: str) -> list[Block]:
    """The opening of a fit's printout and of its summary."""
    return ["", "Call:", call, ""]


def note_blocks(notes: Iterable[str]) -> list[Block]:
    """What R's printout does not say, such as that its numbers would differ. These come last."""
    width = LINE_WIDTH - 1
    return ["\n" + textwrap.fill(f"Note: {note}", width, break_on_hyphens=False) for note in notes]


def with_notes(printout: list[Block], notes: Iterable[str]) -> list[Block]:
    """The notes go before any blank line that ends the printout."""
    end = len(printout) - (printout[-1] == "")
    return [*printout[:end], *note_blocks(notes), *printout[end:]]


def as_labels(names: Iterable[object]) -> list[str]:
    return [str(name) for name in names]


def named_vector_text(names: Iterable[object], values: Iterable[float], digits: int = 7) -> str:
    """R's `print()` of a named numeric vector."""
    cells = format_numbers(values, digits)
    return blocks_text([NamedVector(as_labels(names), cells)]) if cells else "named numeric(0)"


def matrix_text(
    row_names: Iterable[object], column_names: Iterable[object], values: Floats, digits: int = 7
) -> str:
    """R's `print()` of a numeric matrix, which formats each column on its own."""
    columns = [format_numbers(column, digits) for column in values.T.tolist()]
    grid = Grid(as_labels(row_names), as_labels(column_names), columns)
    return "<0 x 0 matrix>" if values.shape == (0, 0) else blocks_text([grid])


def list_text(fields: Mapping[str, object]) -> str:
    """R's `print()` of a named list, whose vectors and tables print as pandas prints them."""
    return "\n".join(
        f"${name.replace('_', '.')}\n"
        + (f"[1] {format_numbers([value], 7)[0]}" if isinstance(value, int | float) else str(value))
        + "\n"
        for name, value in fields.items()
        if value is not None
    )


def estimate_blocks(names: Iterable[object], coefficients: Iterable[float]) -> list[Block]:
    """The coefficients, as R's `print()` of a fit shows them."""
    if cells := format_numbers(coefficients, MODEL_DIGITS):
        return ["Coefficients:", NamedVector(as_labels(names), cells, gap=2)]
    return ["No coefficients"]


def _printable(name: str) -> str:
    """A name with its backslashes and control characters escaped, so that it keeps to its line."""
    if name.isprintable() and "\\" not in name:
        return name
    return "".join(
        repr(c)[1:-1] if c == "\\" or unicodedata.category(c) == "Cc" else c for c in name
    )


def console_width(text: str) -> int:
    """How many console columns a text takes: two for an ideograph, none for an accent."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def _padding(text: str, width: int) -> str:
    return " " * (width - console_width(text))
