"""The tutorials that ship with the package."""

import base64
import html
import re
import sys
import textwrap
from pathlib import Path
from typing import overload

import pandas as pd

from rlinreg import checks
from rlinreg.errors import RlinregError, listing, suggestion
from rlinreg.porting import public
from rlinreg.resources import bundled_folder

READING_ORDER = {
    **dict.fromkeys(["introduction", "r-to-python"], "Start here"),
    **dict.fromkeys(["ridge", "factors", "model-checking", "from-scratch"], "Least squares"),
    **dict.fromkeys(
        ["glm", "experiments", "mixed", "curves", "choosing", "econometrics"], "Further models"
    ),
    "larger-than-memory": "In practice",
}

_FIGURE = re.compile(r"!\[(?P<caption>[^\]]*)\]\((?P<file>[^)]+)\)")
_LINK = re.compile(r"\[(?P<words>[^\]]+)\]\((?P<manual>\.\./docs/)?(?P<name>[\w-]+)\.md\)")
_BLOCK = re.compile(r"^```(?P<language>\w+)\n(?P<body>.*?)^```\n", re.MULTILINE | re.DOTALL)
_MARGINS = {"python": "    ", "r": "    R> ", "text": "    #> "}
_OUTPUT = (
    '<pre style="font-family: monospace; margin: 1em 0; padding-left: 1em; '
    'border-left: 3px solid #8886">{}</pre>\n'
)


@overload
@public
def vignette() -> pd.DataFrame: ...
@overload
@public
def vignette(topic: str) -> None: ...
@public
def vignette(topic: str | None = None) -> pd.DataFrame | None:
    """Show one of the tutorials or, with no topic, return the list of them: R's `vignette`.

    A notebook shows the page with its figures. Anywhere else it is text, paged as `help` does.

    Args:
        topic: The tutorial's name, which is its "Item" in the list.

    Returns:
        With no topic, a row for each tutorial, in reading order. Otherwise None.

    >>> from rlinreg import vignette
    >>> vignette()["Item"].tolist()[:3]
    ['introduction', 'r-to-python', 'ridge']
    """
    folder = bundled_folder("vignettes")
    pages = {name: (folder / f"{name}.md").read_text("utf-8") for name in READING_ORDER}
    if topic is None:
        titles = [page.partition("\n")[0].removeprefix("# ") for page in pages.values()]
        return pd.DataFrame(
            {"Item": list(pages), "Title": titles, "Group": list(READING_ORDER.values())}
        )
    if not isinstance(topic, str):
        raise checks.refusal("topic", "a name in quotes", topic)
    if topic not in pages:
        advice = suggestion(topic, pages) or f" There are {listing(pages, 20)}."
        raise RlinregError(f"There is no vignette named {listing([topic])}.{advice}")
    _show(_LINK.sub(_directions, pages[topic]), folder)
    return None


def _show(page: str, folder: Path) -> None:
    ipython = sys.modules.get("IPython")
    text = _as_text(page, folder)
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        forms = {"text/markdown": _for_notebook(page, folder), "text/plain": text}
        ipython.display.display(forms, raw=True)
    else:
        import pydoc  # Slow to import, and needed nowhere else.

        pydoc.pager(text)


def _directions(link: re.Match[str]) -> str:
    """A link to another page leads nowhere from here, so say how to reach that page."""
    if link["manual"]:
        return f"{link['words']} (`docs/{link['name']}.md` in the repository)"
    return f'{link["words"]} (`vignette("{link["name"]}")`)'


def _for_notebook(page: str, folder: Path) -> str:
    def embedded(figure: re.Match[str]) -> str:
        encoded = base64.b64encode((folder / figure["file"]).read_bytes()).decode()
        return f"![{figure['caption']}](data:image/png;base64,{encoded})"

    def set_apart(block: re.Match[str]) -> str:
        is_output = block["language"] == "text"
        return _OUTPUT.format(html.escape(block["body"])) if is_output else block[0]

    return _BLOCK.sub(set_apart, _FIGURE.sub(embedded, page))


def _as_text(page: str, folder: Path) -> str:
    def indented(block: re.Match[str]) -> str:
        return textwrap.indent(block["body"], _MARGINS[block["language"]], lambda _: True)

    page = _FIGURE.sub(lambda it: f"Figure: {it['caption']}\n    {folder / it['file']}", page)
    return _BLOCK.sub(indented, page)
