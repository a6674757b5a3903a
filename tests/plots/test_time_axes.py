"""A line whose x is a time, on each kind of axis that can show one."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt

from rlinreg import RlinregError, lm
from rlinreg.plots.curves import draw_line

N = np.arange(12.0)
DAYS = pd.date_range("2024-01-01", periods=12)
WAITS = pd.to_timedelta(N, unit="D")


def drawn(x, ax):
    fit = lm("y ~ x", {"y": N, "x": x})
    return draw_line(*fit.coefficients, ax, fit.design.variables["x"].one)


def heights(line, x):
    line.figure.canvas.draw()
    ends = (line.get_transform() - line.axes.transData).transform(line.get_xydata())
    return np.interp(x, *ends.T)


@pytest.mark.parametrize(
    ("x", "shown"),
    [
        (DAYS, DAYS),
        (DAYS.date, DAYS),
        (DAYS, DAYS.date),
        (DAYS.tz_localize("Asia/Tokyo"), DAYS.tz_localize("Asia/Tokyo")),
        (DAYS, 86_400 * (19_723 + N)),
        (DAYS.date, 19_723 + N),
        (WAITS, WAITS),
        (WAITS, WAITS.as_unit("ms")),
        (WAITS, 86_400 * N),
    ],
)
@pytest.mark.parametrize("by_pandas", [False, True])
def test_the_line_meets_its_points(x, shown, by_pandas):
    ax = plt.subplots()[1]
    pd.Series(N, shown).plot(ax=ax) if by_pandas else ax.plot(shown, N)
    points = ax.lines[0].get_xydata()
    np.testing.assert_allclose(heights(drawn(x, ax), points[:, 0]), N, atol=1e-4)


def test_the_points_may_come_later():
    ax = plt.subplots()[1]
    line = drawn(DAYS, ax)
    points = ax.scatter(DAYS, N).get_offsets()
    np.testing.assert_allclose(heights(line, points[:, 0]), N, atol=1e-4)


def test_an_axis_of_text_is_refused():
    ax = plt.subplots()[1]
    ax.plot(DAYS.strftime("%F"), N)
    with pytest.raises(RlinregError, match="not their text"):
        drawn(DAYS, ax)
