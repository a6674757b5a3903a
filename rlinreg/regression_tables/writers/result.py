"""The table that `stargazer` returns, which shows and saves itself."""

from dataclasses import dataclass
from pathlib import Path

from rlinreg.display.markup import OPENING, escaped
from rlinreg.errors import RlinregError
from rlinreg.regression_tables.cells import Table
from rlinreg.regression_tables.settings import EXTENSIONS, Settings
from rlinreg.regression_tables.writers.html import as_html, as_html_document
from rlinreg.regression_tables.writers.latex import as_latex, as_latex_document
from rlinreg.regression_tables.writers.markdown import as_markdown
from rlinreg.regression_tables.writers.text import as_text


@dataclass(frozen=True, repr=False)
class ModelTable:
    """Models side by side. Its `str` is in the form that `type` names."""

    table: Table
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        notes = "".join(f"\n<p>Note: {escaped(each)}</p>" for each in self.table.departures)
        return f"{OPENING}{as_html(self.table)}{notes}\n</div>"


def written(table: Table, settings: Settings, form: str, is_document: bool = False) -> str:
    if form == "latex":
        return (as_latex_document if is_document else as_latex)(table, settings)
    if form == "html":
        return (as_html_document if is_document else as_html)(table)
    return as_markdown(table) if form == "markdown" else as_text(table)


def save(table: Table, settings: Settings, path: Path) -> None:
    """The extension chooses the form, and `type` does where there is none."""
    form = EXTENSIONS.get(path.suffix.lower(), settings.type)
    text = written(table, settings, form, settings.out_header) + "\n"
    if form == "html":
        # A bare table cannot declare its encoding, and a browser would guess.
        text = text.encode("ascii", "xmlcharrefreplace").decode()
    try:
        path.write_text(text, "utf-8")
    except (OSError, ValueError) as error:
        raise RlinregError(f"out cannot be written ({error}). Give another path.") from None
