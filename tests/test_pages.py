"""The harness that runs the examples in Markdown pages."""

import re

import pytest
from pages import Page, rewrite

import rlinreg
from rlinreg.interface import hooks

DRAW = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()"


def block(language, body):
    return f"```{language}\n{body}\n```\n\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "page.md"


def faults(path, text):
    path.write_text(text)
    page = Page(path)
    page.run()
    return page.faults


@pytest.mark.parametrize(
    "text",
    [
        block("python", "x = 2") + block("python", "print('a  \\n')\nx") + block("text", "a\n\n2"),
        block("python", "x = 2") + block("pycon", ">>> y = x\n>>> y\n2") + block("python", "z = y"),
        block("r", "stop()") + block("text", "Error") + block("py", "1 / 0"),
        block("python", "import os\nos.listdir()") + block("text", "[]"),
        block("python", "import rlinreg\nraise rlinreg.DataError('No.')")
        + block("text", "DataError: No."),
    ],
)
def test_a_true_page_passes(path, text):
    assert faults(path, text) == []


@pytest.mark.parametrize(
    "text",
    [
        block("python", "1 + 1") + block("text", "3"),
        block("python", "print('a  b')") + block("text", "a b"),
        block("python", "1 + 1"),
        block("python", "x = 1") + block("text", "1"),
        block("pycon", ">>> 1 + 1\n3"),
        block("python", "import rlinreg, warnings\nwarnings.warn('!', rlinreg.RlinregWarning)"),
        block("python", "import rlinreg\nrlinreg.data('none')"),
        block("python", DRAW) + "![A line](absent.png)",
        block("python", "x = 1") + "![A line](page.md)",
    ],
)
def test_a_false_page_fails_at_its_line(path, text):
    [fault] = faults(path, "# Title\n\n" + text)
    assert "page.md:3: " in fault


def test_other_errors_are_never_taken_for_output(path):
    with pytest.raises(ZeroDivisionError):
        faults(path, block("python", "1 / 0"))


def test_other_warnings_are_passed_on(path):
    with pytest.warns(FutureWarning):
        assert (
            faults(path, block("python", "import warnings\nwarnings.warn(FutureWarning())")) == []
        )


def test_the_reference_lists_every_public_name(pytestconfig):
    text = "\n".join(
        page.read_text("utf-8") for page in pytestconfig.rootpath.glob("docs/reference/*.md")
    )
    listed = {getattr(rlinreg, name) for name in re.findall(r"::: rlinreg\.(\w+)\n", text)}
    assert listed == {getattr(rlinreg, name) for name in (*rlinreg.__all__, "df", "dt", "print")}


def test_rewriting_mends_outputs_and_draws_figures(path):
    end = block("python", DRAW) + "![A line](figures/line.png)\n"
    path.write_text(block("python", "2") + block("python", "x = 1") + block("text", "old") + end)
    assert rewrite([path]) == []
    mended = block("python", "2") + block("text", "2") + block("python", "x = 1") + end
    assert path.read_text() == mended
    assert faults(path, mended) == []


def test_the_guide_lists_every_hook(pytestconfig):
    guide = (pytestconfig.rootpath / "docs/contributing.md").read_text("utf-8")
    table = guide.partition("| Hook |")[2].partition("\n\n")[0]
    listed = {
        name for row in table.splitlines()[2:] for name in re.findall(r"\w+", row.split("|")[1])
    }
    declared = {
        name
        for name, each in vars(hooks).items()
        if hasattr(each, "dispatch") and each.__module__ == hooks.__name__
    }
    assert listed == declared
