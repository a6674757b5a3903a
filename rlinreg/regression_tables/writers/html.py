"""A table of models as HTML. It sets no colours, so it follows a light or a dark page."""

from rlinreg.display.markup import escaped
from rlinreg.regression_tables.cells import Cell, Kind, Row, Rule, Run, Table

_ALIGNMENTS = {"l": "left", "c": "center", "r": "right"}


def as_html(table: Table) -> str:
    caption = f"<caption><strong>{_content(table.title)}</strong></caption>"
    opening = '<table style="text-align:center">' + (caption if table.title.runs else "")
    # A notebook would otherwise stripe the rows, the blank ones and the rules too.
    rows = [f'<tr style="background:none">{_line(line, table.models)}</tr>' for line in table.lines]
    comments = [f"<!-- Note: {each} -->" for each in table.departures]
    return "\n".join(["", opening, *rows, "</table>", *comments])


def as_html_document(table: Table) -> str:
    head = '<head><meta charset="utf-8"></head>'
    return "\n".join(
        ["<!DOCTYPE html>", "<html>", head, "<body>", as_html(table), "</body>", "</html>"]
    )


def _line(line: Row | Rule, models: int) -> str:
    if isinstance(line, Row):
        return "".join(map(_cell, (line.label._replace(align="l"), *line.cells)))
    gap, span = ('<td style="padding:0"></td>', models) if line is Rule.SHORT else ("", models + 1)
    return f'{gap}<td colspan="{span}" style="border-bottom:1px solid;padding:0"></td>'


def _cell(cell: Cell) -> str:
    span = f' colspan="{cell.span}"' if cell.span > 1 else ""
    style = f"text-align:{_ALIGNMENTS[cell.align]};padding:0.15em 0.6em"
    return f'<td{span} style="{style}">{_content(cell)}</td>'


def _content(cell: Cell) -> str:
    text = "".join(map(_run, cell.runs))
    return f"<em>{text}</em>" if cell.italic else text


def _run(run: Run) -> str:
    if run.kind is Kind.MARKUP:
        return run.text
    # Markdown, in which tables are often set, would take the stars for emphasis.
    text = escaped(run.text).replace("*", "&#42;")
    return f"<sup>{text}</sup>" if run.kind is Kind.RAISED else text
