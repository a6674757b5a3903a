import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

from rlinreg import RlinregError
from rlinreg.plots.curves import (
    draw_boxcox,
    draw_line,
    draw_loss,
    draw_ridge_path,
    draw_validation_curve,
)


def legend_of(ax):
    ax.figure.canvas.draw()
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("lambdas", "scale"),
    [
        (np.array([0.0]), "linear"),
        (np.linspace(0, 10, 30), "linear"),
        (np.logspace(3, -3, 2000), "log"),
        (np.append(0, np.logspace(-3, 3, 20)), "symlog"),
    ],
)
def test_validation_curve_suits_its_axis_to_the_grid(lambdas, scale):
    ax = draw_validation_curve(lambdas, 5 + lambdas, 1 + lambdas, 1, 2)
    assert ax.get_xscale() == scale
    end = "" if lambdas.max() >= 2 else ", off the scale"
    assert legend_of(ax) == ["± 1 standard error", f"min λ = 1{end}", f"one-SE λ = 2{end}"]


def test_a_huge_unpenalized_error_does_not_flatten_the_curve():
    ax = draw_validation_curve(np.arange(4.0), np.array([1e20, 5, 4, 6]), np.ones(4), 2, 2)
    assert "off the scale at λ = 0: 1e+20" in legend_of(ax)
    assert ax.get_ylim()[1] < 10
    assert ax.get_xlim()[0] < 0


def test_ridge_names_stay_literal():
    names = ["_a", r"$\nosuch$"]
    assert legend_of(draw_ridge_path(np.arange(3.0), np.ones((3, 2)), names, "$^$")) == names


def test_a_wide_ridge_path_names_the_largest():
    names = [f"x{column}" for column in range(3000)]
    ax = draw_ridge_path(np.arange(3.0), np.outer([3, 2, 1], range(3000)), names, "")
    assert legend_of(ax) == [*names[-10:], "2,990 more"]
    assert len(ax.lines) < 200


def test_epochs_count_from_one():
    ax = draw_loss([1000, 10, 1])
    assert list(ax.lines[0].get_xdata()) == [1, 2, 3]
    assert ax.get_yscale() == "log"


def test_boxcox_marks_rs_maximum_and_interval(r_answers):
    answer = r_answers["boxcox"]
    ax = draw_boxcox(answer["x"], answer["y"])
    marks = [mark.get_segments()[0][0, 0] for mark in ax.collections]
    assert_allclose(marks, [answer["best"], *answer["interval"]], atol=2e-3)


def test_boxcox_marks_no_maximum_at_the_edge_of_the_grid():
    assert not draw_boxcox([0, 1], [0, 0.5]).collections


def test_a_line_spans_the_current_axes_and_leaves_their_limits():
    pyplot.scatter([100, 103], [5, 8])
    ax = pyplot.gca()
    limits = ax.axis()
    line = draw_line(-95, 1)
    ax.autoscale_view()
    assert ax.axis() == limits
    ends = (line.get_transform() - ax.transData).transform(line.get_xydata())
    assert_allclose(ends, np.reshape(limits, (2, 2)).T)


@pytest.mark.parametrize(
    "style",
    [
        {"col": 2, "lwd": 3, "lty": 2},
        {"col": "#DF536B", "lw": 3, "lty": "dashed"},
        {"c": "#DF536B", "linewidth": 3, "ls": "--"},
    ],
)
def test_a_line_takes_either_languages_style(style):
    line = draw_line(0, 1, **style)
    assert (line.get_color(), line.get_linewidth(), line.get_linestyle()) == ("#DF536B", 3, "--")


@pytest.mark.parametrize(
    "style", [{"col": 1, "color": "red"}, {"lty": 9}, {"col": "x"}, {"pch": 1}]
)
def test_a_bad_style_is_refused(style):
    with pytest.raises(RlinregError, match="Cannot style the line"):
        draw_line(0, 1, **style)


def test_a_line_that_cannot_be_drawn_is_refused():
    with pytest.raises(RlinregError, match="finite"):
        draw_line(0, np.nan)
    pyplot.yscale("log")
    with pytest.raises(RlinregError, match="linear axes"):
        draw_line(0, 1)
