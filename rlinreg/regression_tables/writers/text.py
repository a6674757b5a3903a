"""A table of models as plain text."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from rlinreg.display.layout import console_width, note_blocks
from rlinreg.regression_tables.cells import Cell, Row, Rule, Table


def as_text(table: Table) -> str:
    widths = _column_widths(table)
    whole = _room(widths)
    rules = {
        Rule.SINGLE: "-" * whole,
        Rule.DOUBLE: "=" * whole,
        Rule.SHORT: " " * (widths[0] + 1) + "-" * _room(widths[1:]),
    }
    lines = ["", _content(table.title)] if table.title.runs else [""]
    for line, following in zip(table.lines, [*table.lines[1:], None], strict=False):
        if isinstance(line, Row):
            lines.append(" ".join(_padded(cell, _room(widths[at])) for cell, at in _placed(line)))
        else:
            # R draws a single rule double when a double one follows it.
            lines.append(rules[Rule.DOUBLE if following is Rule.DOUBLE else line])
    return "\n".join([*lines, *map(str, note_blocks(table.departures))])


def _content(cell: Cell) -> str:
    return "".join(run.text for run in cell.runs)


def _room(widths: Sequence[int]) -> int:
    return sum(widths) + len(widths) - 1


def _placed(row: Row) -> Iterator[tuple[Cell, slice]]:
    """Each cell with the columns that it covers."""
    start = 0
    for cell in (row.label._replace(align="l"), *row.cells):
        yield cell, slice(start, start + cell.span)
        start += cell.span


def _column_widths(table: Table) -> list[int]:
    """As in R, a cell widens its columns in turn until it fits, but none past one to its left."""
    widths = [0] * (table.models + 1)
    cells = [each for line in table.lines if isinstance(line, Row) for each in _placed(line)]
    for cell, at in sorted(cells, key=lambda each: each[0].span > 1):
        lacking = console_width(_content(cell)) - sum(widths[at])
        turns = cycle(range(at.start, at.stop))
        while lacking > 0:
            place = next(turns)
            if place == at.start or widths[place] < min(widths[at.start : place]):
                widths[place] += 1
                lacking -= 1
    return widths


def _padded(cell: Cell, room: int) -> str:
    text = _content(cell)
    spare = room - console_width(text)
    before = {"l": 0, "c": spare // 2, "r": spare}[cell.align]
    return " " * before + text + " " * (spare - before)
