"""`vignette()`. The examples in the pages are run by the hook in conftest.py."""

import base64
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from rlinreg import RlinregError, vignette
from rlinreg.resources import bundled_folder
from rlinreg.vignettes import READING_ORDER

FOLDER = bundled_folder("vignettes")


def test_the_list_is_in_reading_order():
    listed = vignette()
    assert listed["Item"].tolist() == list(READING_ORDER)
    assert listed["Title"].iloc[1] == "From R to Python"


def test_the_folder_that_ships_holds_only_the_pages_and_their_figures():
    pages = {FOLDER / f"{name}.md" for name in READING_ORDER}
    text = "".join(page.read_text("utf-8") for page in pages)
    figures = {FOLDER / name for name in re.findall(r"figures/[\w-]+\.png", text)}
    assert set(FOLDER.rglob("[!.]*.*")) == pages | figures


@pytest.mark.parametrize("topic", READING_ORDER)
def test_text_is_shown_once_with_no_fences_or_links(topic, capsys, monkeypatch):
    monkeypatch.setattr("pydoc.pager", print)
    assert vignette(topic) is None
    text = capsys.readouterr().out
    assert len(re.findall(r"^# ", text, re.MULTILINE)) == 1
    assert "\n    #> " in text
    assert "```" not in text
    assert "](" not in text


def test_a_script_shows_it_whatever_the_encoding(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    script = "import rlinreg; rlinreg.vignette('introduction')"
    text = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert text.startswith("# Introduction")
    assert 'vignette("ridge")' in text


def test_a_notebook_gets_the_page_with_its_figure(capsys, monkeypatch):
    shown = []
    ipython = SimpleNamespace(
        get_ipython=lambda: SimpleNamespace(kernel=None),
        display=SimpleNamespace(display=lambda forms, raw: shown.append(forms)),
    )
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "IPython", ipython)
        vignette("factors")
    [forms] = shown
    [encoded] = re.findall(r"data:image/png;base64,([^)]+)", forms["text/markdown"])
    assert base64.b64decode(encoded) == (FOLDER / "figures/teeth-curves.png").read_bytes()
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("topic", "message"),
    [("introdution", "introduction"), ("../README", "no vignette named"), (1, "a name in quotes")],
)
def test_an_unknown_topic_is_refused(topic, message):
    with pytest.raises(RlinregError, match=message):
        vignette(topic)
