import subprocess
import sys

import pytest
from matplotlib import pyplot

from rlinreg import RlinregError
from rlinreg.plots.canvas import one_axes, several_axes


def test_importing_loads_no_slow_library():
    script = (
        "import sys, rlinreg.plots.curves, rlinreg.plots.diagnostics;"
        "print({'matplotlib', 'scipy.stats', 'scipy.interpolate'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize("count", range(1, 7))
def test_new_axes_fill_a_figure_that_pyplot_can_show(count):
    assert several_axes(None, count) == pyplot.gcf().axes
    assert len(pyplot.gcf().axes) == count


def test_a_notebook_that_displays_the_figure_has_none_left_to_flush(monkeypatch):
    monkeypatch.setattr(pyplot, "get_backend", lambda: "inline")
    figure = one_axes(None).figure
    assert pyplot.get_fignums()
    assert figure._repr_html_() is None
    assert not pyplot.get_fignums()


def test_unsuitable_axes_are_refused():
    figure, grid = pyplot.subplots(2, 2)
    for bad in (figure, grid, grid[0, 0], "left", [], [grid[0, 0], None], [grid[0], grid[1, 0]]):
        with pytest.raises(RlinregError, match=r"must hold 2 matplotlib Axes.*leave ax out"):
            several_axes(bad, 2)
