"""Read the answers that the R scripts beside the tests recorded, and compare with them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import rlinreg
from rlinreg import data

PUBLIC = {name: getattr(rlinreg, name) for name in rlinreg.__all__}


def dataset(name):
    """A bundled data set, or `mixed`, which recording.R generates."""
    if name != "mixed":
        return data(name)
    factors = {
        "a": pd.CategoricalDtype(["lo", "mid", "hi"]),
        "o": pd.CategoricalDtype(["S", "M", "L", "XL"], ordered=True),
    }
    return pd.read_csv(Path(__file__).with_name("mixed.csv"), index_col=0, dtype=factors)


def read_answers(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def assert_same(got, recorded, rtol=1e-8):
    """`recorded` is what recording.R's `numbers` or `printed` returned."""
    if isinstance(recorded, str):
        assert str(got) == recorded
        return
    table, values = pd.DataFrame(got), np.array(recorded["values"], dtype=float)
    for labels, wanted in ((table.index, recorded["rows"]), (table.columns, recorded["columns"])):
        if wanted:
            assert [str(label) for label in labels] == wanted
    assert table.shape == values.shape
    for column, wanted in zip(table.to_numpy(dtype=float).T, values.T, strict=True):
        noise = 1e-10 * np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        np.testing.assert_allclose(column, wanted, rtol=rtol, atol=noise)
