"""What a file holds of a panel's time."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlinreg as r


def panel(times, individuals=3):
    rows = np.arange(individuals * len(times))
    time = pd.Series(times).iloc[rows % len(times)].array
    return pd.DataFrame({"id": rows // len(times), "t": time, "x": rows**2 % 17, "y": rows**3 % 23})


BUSINESS_DAYS = panel(pd.bdate_range("2024-01-01", periods=12).delete(6))


@pytest.mark.parametrize(
    ("formula", "times", "version"),
    [
        ("y ~ lag(x)", range(2001, 2009), 1),
        ("y ~ x", 2001 + np.arange(8) / 4, 1),
        ("y ~ lag(x)", 2001 + np.arange(8) / 4, 2),
        ("diff(y) ~ x", pd.period_range("2001Q1", periods=8, freq="Q"), 2),
    ],
)
def test_only_a_file_with_a_calendar_needs_version_2(formula, times, version, tmp_path):
    r.save(r.plm(formula, panel(times)), tmp_path / "fit.json")
    assert json.loads((tmp_path / "fit.json").read_text())["version"] == version


def test_a_file_of_version_2_keeps_its_holidays():
    """The file stands for users' files, and is never written again."""
    loaded = r.load(Path(__file__).with_name("business_days.json"))
    wanted = r.plm("y ~ lag(x)", BUSINESS_DAYS).predict()
    assert_allclose(loaded.predict(BUSINESS_DAYS).dropna(), wanted)


def test_a_trend_is_saved_unless_each_row_has_its_own_time(tmp_path):
    rows = panel(range(1990, 2020))
    r.save(fit := r.plm("y ~ x + as.numeric(t)", rows), tmp_path / "fit.json")
    assert_allclose(r.load(tmp_path / "fit.json").predict(rows), fit.predict())
    with pytest.raises(r.DataError, match="values of the data"):
        r.save(r.plm("y ~ x + as.numeric(t)", rows.assign(t=rows.index)), tmp_path / "fit.json")
