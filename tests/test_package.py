"""The package's names: each is found, listed and documented, and R's others point elsewhere."""

import re
import subprocess
import sys
from pkgutil import resolve_name

import pytest

import rlinreg
from rlinreg.elsewhere import ELSEWHERE


def test_the_index_lists_every_public_function(pytestconfig):
    page = (pytestconfig.rootpath / "docs/functions.md").read_text("utf-8")
    cells = [line.split("|")[3] for line in page.splitlines() if line.startswith("| ")]
    functions = {name for name in rlinreg.__all__ if not isinstance(getattr(rlinreg, name), type)}
    assert set(re.findall(r"`(\w+)`", " ".join(cells))) == functions


def test_heavy_libraries_load_on_first_use():
    heavy = ["dask", "matplotlib", "polars", "scipy.optimize", "scipy.stats", "sklearn"]
    code = f"import sys, rlinreg; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("name", "package"),
    {
        "lme": "lmer",
        "bam": "Use gam",
        "rnorm": "default_rng",
        "visreg": "emmip",
        "prcomp": "scikit-learn",
    }.items(),
)
def test_a_function_that_is_lacking_names_a_package(name, package):
    with pytest.raises(AttributeError, match=package):
        getattr(rlinreg, name)


def test_an_import_gets_the_same_advice():
    with pytest.raises(ImportError, match="groupby"):
        from rlinreg import lm, tapply  # noqa: F401


def test_nothing_that_is_here_is_said_to_be_elsewhere():
    assert not ELSEWHERE.keys() & set(rlinreg.__all__)


@pytest.mark.parametrize(
    "path",
    sorted(
        set(
            re.findall(
                r"\b(?:statsmodels|sklearn|scipy|numpy|pandas)(?:\.\w+)+",
                " ".join(ELSEWHERE.values()),
            )
        )
    ),
)
def test_the_places_named_exist(path):
    assert resolve_name(path)
