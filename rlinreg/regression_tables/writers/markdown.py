"""A table of models as a pipe table, which pandoc, GitHub and notebooks all read."""

import re
from itertools import takewhile

from rlinreg.display.layout import console_width
from rlinreg.regression_tables.cells import Cell, Kind, Row, Rule, Run, Table

# What some dialect reads as markup, mathematics, a citation, a link, an emoji or typography.
_SIGNS = re.compile(r"""[*_|\\`<>\[\]{}&$~^#@"']|(?<=-)-|(?<=\.)\.|(?<=www)\.|:(?=//|[\w+-]+:)""")
# What makes a list, a rule or a caption of a paragraph, as in "1." and "Table:".
_OPENING = re.compile(r"^(\w*)([-+=:.()%])")


def as_markdown(table: Table) -> str:
    """It has one row of headings, so they are joined. The title and the notes are paragraphs."""
    rows = [line for line in table.lines if isinstance(line, Row)]
    headings = list(takewhile(lambda row: row.role == "heading", rows))
    header = [[""] * (table.models + 1)]
    for line, following in zip(table.lines, [*table.lines[1:], None], strict=False):
        if isinstance(line, Row) and line in headings:
            # The caption is said once, in the corner.
            is_caption = following is Rule.SHORT
            header.append([_content(line.cells[0]), *header[0][1:]] if is_caption else _cells(line))
    body = [_cells(row) for row in rows[len(headings) :] if row.role != "note"]
    grid = [
        [" ".join(filter(None, each)) for each in zip(*header, strict=True)],
        *filter(any, body),
    ]
    widths = [max(3, *map(console_width, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, [":".ljust(widths[0], "-"), *(f":{'-' * (w - 2)}:" for w in widths[1:])])
    lines = "\n".join(f"| {' | '.join(map(_padded, row, widths))} |" for row in grid)
    title = f"**{text}**" if (text := _content(table.title)) else ""
    notes = [_paragraph(row) for row in rows if row.role == "note"]
    comments = [f"<!-- Note: {each} -->" for each in table.departures]
    return "\n\n".join(filter(None, [title, lines, *notes, *comments]))


def _cells(row: Row) -> list[str]:
    """A cell is repeated in each column that it spans."""
    return [_content(cell) for cell in (row.label, *row.cells) for _ in range(cell.span)]


def _padded(text: str, width: int) -> str:
    return text + " " * (width - console_width(text))


def _paragraph(row: Row) -> str:
    cells = (row.label, *row.cells)
    text = " ".join(filter(None, map(_content, cells)))
    if any(run.kind is Kind.MARKUP for cell in cells for run in cell.runs):
        return text
    return _OPENING.sub(lambda found: found[1] + _escaped(found[2]), text)


def _content(cell: Cell) -> str:
    text = " ".join("".join(map(_run, cell.runs)).split())
    return f"*{text}*" if cell.italic and text else text


def _run(run: Run) -> str:
    if run == Run("2", Kind.RAISED):
        return "²"
    return run.text if run.kind is Kind.MARKUP else _SIGNS.sub(lambda m: _escaped(m[0]), run.text)


def _escaped(sign: str) -> str:
    """Dialects differ on which signs a backslash escapes, but all read a character's number."""
    return "\\" + sign if sign in "*_|" else "&lt;" if sign == "<" else f"&#{ord(sign)};"
