"""A table of models as LaTeX. Settings are written unescaped, since `read_settings` checks them."""

import re

from rlinreg.regression_tables.cells import Cell, Kind, Row, Rule, Run, Table
from rlinreg.regression_tables.settings import Settings
from rlinreg.regression_tables.writers.latex_signs import with_sign_commands

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "_%&$#{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        # LaTeX's default fonts have other signs in these places.
        "<": "$<$",
        ">": "$>$",
        "|": "$|$",
        '"': r"\texttt{\char34}",
        "`": r"\`{}",
    }
)
_TIGHT = r"\\[-1.8ex]"


def as_latex(table: Table, settings: Settings) -> str:
    size = [f"\\{settings.font_size}"] if settings.font_size else []
    lines = [*size, *_tabular(table, settings)]
    if settings.float:
        lines = [
            rf"\begin{{{settings.float_env}}}[{settings.table_placement}] \centering",
            rf"  \caption{{{_content(table.title)}}}",
            rf"  \label{{{settings.label}}}",
            *lines,
            rf"\end{{{settings.float_env}}}",
        ]
    elif size:
        lines = [r"\begingroup", *lines, r"\endgroup"]
    comments = [
        "% Table created by rlinreg, in the layout of Marek Hlavac's stargazer",
        *(f"% Requires LaTeX package: {name}" for name in _packages(settings)),
    ]
    notes = [f"% Note: {each}" for each in table.departures]
    return "\n".join(["", *(comments if settings.header else []), *notes, *lines])


def as_latex_document(table: Table, settings: Settings) -> str:
    packages = [rf"\usepackage{{{name}}}" for name in _packages(settings)]
    body = [r"\begin{document}", as_latex(table, settings), r"\end{document}"]
    return "\n".join([r"\documentclass{article}", *packages, *body])


def _packages(settings: Settings) -> list[str]:
    needs = {
        "dcolumn": settings.align,
        "rotating": settings.float and settings.float_env == "sidewaystable",
        "float": settings.float and "H" in settings.table_placement,
    }
    return [name for name, is_needed in needs.items() if is_needed]


def _tabular(table: Table, settings: Settings) -> list[str]:
    mark, gap = settings.decimal_mark, settings.column_sep_width
    column = f"D{{{mark}}}{{{mark}}}{{-{settings.digits or 1}}}" if settings.align else "c"
    rules = {
        Rule.SINGLE: rf"\hline {_TIGHT}",
        Rule.DOUBLE: f"\\hline\n\\hline {_TIGHT}",
        Rule.SHORT: rf"\cline{{2-{table.models + 1}}}",
    }
    lines = [
        _row(line, settings.align) if isinstance(line, Row) else rules[line] for line in table.lines
    ]
    if table.lines and table.lines[0] is Rule.DOUBLE:
        lines[0] = _TIGHT + lines[0]
    opening = rf"\begin{{tabular}}{{@{{\extracolsep{{{gap}}}}}l{column * table.models}}}"
    return [opening, *lines, r"\end{tabular}"]


def _row(row: Row, is_aligned: bool) -> str:
    is_wide = row.label.span > 1
    label = _cell(row.label._replace(align="l"), False) if is_wide else _content(row.label)
    # The \\ that ends the row above would take either of these for its own argument.
    if label.lstrip().startswith(("[", "*")):
        label = "{}" + label
    cells = [_cell(cell, is_aligned) for cell in row.cells]
    return (_TIGHT if row.spaced else "") + " & ".join([label, *cells]) + r" \\"


def _cell(cell: Cell, is_aligned: bool) -> str:
    if is_aligned and cell.decimal:
        return "".join(map(_in_mathematics, cell.runs))
    if cell.span > 1 or cell.align != "c" or (is_aligned and cell.runs):
        return rf"\multicolumn{{{cell.span}}}{{{cell.align}}}{{{_content(cell)}}}"
    return _content(cell)


def _content(cell: Cell) -> str:
    text = "".join(map(_run, cell.runs))
    return rf"\textit{{{text}}}" if cell.italic else text


def _run(run: Run) -> str:
    if run.kind is Kind.MARKUP:
        return with_sign_commands(run.text)
    if run.kind is Kind.RAISED:
        return f"${_in_mathematics(run)}$"
    if run.kind is Kind.NUMBER and run.text.startswith("-"):
        return "$-$" + _escaped(run.text[1:])
    return _escaped(run.text)


def _in_mathematics(run: Run) -> str:
    is_safe = re.fullmatch(r"[-+*()\d.,]*", run.text)
    if run.kind is Kind.RAISED:
        return f"^{{{run.text}}}" if is_safe else rf"^{{\textrm{{{_escaped(run.text)}}}}}"
    if is_safe:
        return run.text
    return re.sub(r"[^-\d.,]+", lambda m: rf"\textrm{{{_escaped(m[0])}}}", run.text)


def _escaped(text: str) -> str:
    # Two hyphens would join into a dash.
    return with_sign_commands(re.sub("-(?=-)", "-{}", text.translate(_ESCAPES)))
