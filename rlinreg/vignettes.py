"""The tutorials that ship with the package."""

from typing import overload

import pandas as pd

from rlinreg import checks
from rlinreg.errors import RlinregError, listing, suggestion
from rlinreg.resources import bundled_folder


class Vignette(str):
    """A tutorial's Markdown. It shows as plain text, and as a page in a notebook."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        return str(self)


@overload
def vignette() -> pd.DataFrame: ...
@overload
def vignette(topic: str) -> Vignette: ...
def vignette(topic: str | None = None) -> pd.DataFrame | Vignette:
    """One of the tutorials or, with no topic, the list of them: R's `vignette`.

    >>> from rlinreg import vignette
    >>> "introduction" in vignette()["Item"].tolist()
    True
    """
    pages = {path.stem: path for path in sorted(bundled_folder("vignettes").glob("*.md"))}
    if topic is None:
        titles = [
            path.read_text("utf-8").partition("\n")[0].lstrip("# ") for path in pages.values()
        ]
        return pd.DataFrame({"Item": list(pages), "Title": titles})
    if not isinstance(topic, str):
        raise checks.refusal("topic", "a name in quotes", topic)
    if topic not in pages:
        advice = suggestion(topic, pages) or f" There are {listing(pages, 10)}."
        raise RlinregError(f"There is no vignette named {listing([topic])}.{advice}")
    return Vignette(pages[topic].read_text("utf-8"))
