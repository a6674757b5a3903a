"""The table that `stargazer` returns, which shows and saves itself."""

from dataclasses import dataclass
from pathlib import Path

from rlinreg.display.markup import OPENING, escaped
from rlinreg.errors import RlinregError
from rlinreg.regression_tables.writers.cells import Table
from rlinreg.regression_tables.writers.html import as_html, as_html_document
from rlinreg.regression_tables.writers.latex import as_latex, as_latex_document
from rlinreg.regression_tables.writers.text import as_text

WRITERS = {"latex": as_latex, "html": as_html, "text": as_text}
_DOCUMENTS = {"latex": as_latex_document, "html": as_html_document, "text": as_text}
EXTENSIONS = {".tex": "latex", ".htm": "html", ".html": "html", ".txt": "text"}


@dataclass(frozen=True, repr=False)
class ModelTable:
    """Models side by side. Its `str` is in the form that `type` names."""

    table: Table
    type: str

    def __repr__(self) -> str:
        return WRITERS[self.type](self.table)

    def _repr_html_(self) -> str:
        notes = "".join(f"\n<p>Note: {escaped(each)}</p>" for each in self.table.departures)
        return f"{OPENING}{as_html(self.table)}{notes}\n</div>"


def save(result: ModelTable, path: Path, is_document: bool) -> None:
    """The extension chooses the form, and `type` does where there is none."""
    form = EXTENSIONS.get(path.suffix.lower(), result.type)
    text = (_DOCUMENTS if is_document else WRITERS)[form](result.table) + "\n"
    if form == "html":
        # A bare table cannot declare its encoding, and a browser would guess.
        text = text.encode("ascii", "xmlcharrefreplace").decode()
    try:
        path.write_text(text, "utf-8")
    except (OSError, ValueError) as error:
        raise RlinregError(f"out cannot be written ({error}). Give another path.") from error
