"""The package's names: each is found, listed and documented, and R's others point elsewhere."""

import re
import subprocess
import sys
from importlib import import_module
from pkgutil import resolve_name

import pytest

import rlinreg
from rlinreg.elsewhere import ELSEWHERE


def test_the_index_lists_every_public_function(pytestconfig):
    page = (pytestconfig.rootpath / "docs/functions.md").read_text("utf-8")
    cells = [line.split("|")[3] for line in page.splitlines() if line.startswith("| ")]
    functions = {name for name in rlinreg.__all__ if not isinstance(getattr(rlinreg, name), type)}
    assert set(re.findall(r"`(\w+)`", " ".join(cells))) == functions


def test_every_name_of_the_chapters_is_public():
    chapters = vars(import_module("rlinreg.chapters"))
    names = {name for name in chapters if not name.startswith("_")} - {"rlinreg"}
    assert names <= set(rlinreg.__all__) <= set(dir(rlinreg))


def test_the_chapters_load_only_when_asked_for():
    code = (
        "import sys, rlinreg as r; r.lm('mpg ~ wt', r.data('mtcars')).summary();"
        "loaded = lambda: not {'rlinreg.chapters', 'rlinreg.saving'}.isdisjoint(sys.modules);"
        "print(loaded(), r.glm.__name__, loaded())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False glm True\n"


@pytest.mark.parametrize(
    ("name", "package"),
    {
        "lmer": "statsmodels",
        "gam": "pygam",
        "rlm": "statsmodels",
        "loess": "scikit-misc",
        "prcomp": "scikit-learn",
    }.items(),
)
def test_a_function_that_is_lacking_names_a_package(name, package):
    with pytest.raises(AttributeError, match=package):
        getattr(rlinreg, name)


def test_nothing_that_is_here_is_said_to_be_elsewhere():
    assert not ELSEWHERE.keys() & set(rlinreg.__all__)


@pytest.mark.parametrize(
    "path",
    sorted(
        set(re.findall(r"\b(?:statsmodels|sklearn|scipy)(?:\.\w+)+", " ".join(ELSEWHERE.values())))
    ),
)
def test_the_places_named_exist(path):
    assert resolve_name(path)
