"""A printout as HTML. It sets no colours, so it follows the notebook's light or dark theme."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import groupby

from rlinreg.display.layout import Block, Grid, NamedVector, blocks_text

# MathJax honours the classes, but not every notebook's renderer does. None of them reads
# a delimiter as mathematics when it stands in an element of its own.
OPENING = '<div class="rlinreg tex2jax_ignore mathjax_ignore">'
_ISOLATED_DELIMITERS = str.maketrans({"$": "<span>$</span>", "\\": "<span>\\</span>"})


class Printout(ABC):
    """A result that prints as R's does, and shows as tables in a notebook."""

    @abstractmethod
    def _blocks(self) -> list[Block]: ...

    def __repr__(self) -> str:
        return blocks_text(self._blocks())

    def _repr_html_(self) -> str:
        return blocks_html(self._blocks())


def blocks_html(blocks: Iterable[Block]) -> str:
    parts = [OPENING]
    for is_text, run in groupby(blocks, key=lambda block: isinstance(block, str)):
        if is_text:
            parts.append(_paragraph("\n".join(map(str, run)).strip("\n")))
        else:
            parts += [_table(block) for block in run if not isinstance(block, str)]
    return "\n".join([*filter(None, parts), "</div>"])


def _paragraph(text: str) -> str:
    text = text.removeprefix("---\n")  # A table's own edge does the work of this rule.
    style = "white-space: pre-wrap; font-family: monospace; margin: 0.5em 0"
    return f'<div style="{style}">{escaped(text)}</div>' if text else ""


def _table(block: NamedVector | Grid) -> str:
    if isinstance(block, NamedVector):
        header, rows = _cells("th", block.names), [_cells("td", block.cells)]
    else:
        header = _cells("th", ["", *block.column_names])
        rows = [
            _cells("th", [name], align="left") + _cells("td", cells)
            for name, *cells in zip(block.row_names, *block.columns, strict=True)
        ]
    body = "\n".join(f"<tr>{row}</tr>" for row in rows)
    return f"<table>\n<thead><tr>{header}</tr></thead>\n<tbody>\n{body}\n</tbody>\n</table>"


def _cells(tag: str, texts: Sequence[str], align: str = "right") -> str:
    opening = f'<{tag} style="text-align: {align}">'
    return "".join(f"{opening}{escaped(text.strip())}</{tag}>" for text in texts)


def escaped(text: str) -> str:
    return html.escape(text).translate(_ISOLATED_DELIMITERS)
