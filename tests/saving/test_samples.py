"""Files as released versions wrote them. If one fails, mend the loader, and never the file."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from saving.alike import CLOSE
from saving.cases import FITS, FUNCTIONS, predictions

import rlinreg as r
from rlinreg.saving.documents import _STORED

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.parametrize(
    "path", sorted(SAMPLES.glob("*/*.json")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_sample_predicts_what_its_fit_did(path):
    fit = r.load(path, env=FUNCTIONS)
    expected = json.loads((path.parent / "predictions" / path.name).read_text())
    assert_allclose(predictions(path.stem, fit), expected, **CLOSE)
    assert repr(fit)


def test_there_is_a_sample_of_every_case_and_model():
    paths = list(SAMPLES.glob("*/*.json"))
    assert {path.stem for path in paths} == FITS.keys()
    models = {json.loads(path.read_text())["content"]["model"] for path in paths}
    ours = {
        name for name, each in _STORED.items() if each.kinds[0].__module__.startswith("rlinreg.")
    }
    assert models == ours


def test_a_saved_glm_of_one_term_has_its_analysis_of_deviance():
    loaded = r.load(SAMPLES / "version_1" / "probit.json")
    assert_allclose(r.anova(loaded), r.anova(FITS["probit"]()), rtol=1e-6)
