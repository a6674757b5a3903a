import json
from pathlib import Path

import pytest
from matplotlib import pyplot


@pytest.fixture(autouse=True)
def headless():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.fixture(scope="session")
def r_answers():
    return json.loads(Path(__file__).with_name("answers.json").read_text())
