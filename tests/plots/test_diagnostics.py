from dataclasses import replace
from io import BytesIO
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot, rcParams
from numpy.testing import assert_allclose

from rlinreg import RlinregError, RlinregWarning, data, lm, plot
from rlinreg.plots.diagnostics import Details, Diagnostics, draw_diagnostics

ALL = range(1, 7)
ARRAYS = ("fitted", "residuals", "standardized", "leverage", "cooks")


@pytest.fixture
def fits(r_answers):
    return {
        name: Diagnostics(
            *(np.array(fit[field], dtype=float) for field in ARRAYS),
            labels=pd.Index(fit["labels"]),
            rank=fit["rank"],
            caption=name,
        )
        for name, fit in r_answers["fits"].items()
    }


def row_labels(ax, fit):
    return [text for text in ax.texts if text.get_text() in fit.labels]


def test_all_six_have_rs_titles_and_legible_labels_on_rs_rows(fits):
    fit, style = fits["mtcars"], dict(rcParams)
    figure = draw_diagnostics(fit, ALL)
    figure.canvas.draw()
    assert dict(rcParams) == style
    assert [ax.get_title().split("*")[0] for ax in figure.axes] == [
        "Residuals vs Fitted",
        "Q-Q Residuals",
        "Scale-Location",
        "Cook's distance",
        "Residuals vs Leverage",
        "Cook's dist vs Leverage",
    ]
    for ax, third in zip(figure.axes, ["Fiat 128"] * 3 + ["Maserati Bora"] * 3, strict=True):
        labels = row_labels(ax, fit)
        assert {t.get_text() for t in labels} == {"Toyota Corolla", "Chrysler Imperial", third}
        boxes = [label.get_window_extent() for label in labels]
        assert all(ax.bbox.contains(*box.min) and ax.bbox.contains(*box.max) for box in boxes)
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_draws_on_the_users_axes(fits):
    figure, grid = pyplot.subplots(2, 2)
    assert draw_diagnostics(fits["mtcars"], ax=grid) is figure
    assert draw_diagnostics(fits["mtcars"], np.int64(4), ax=grid[0, 0]) is grid[0, 0]
    assert len(pyplot.get_fignums()) == 1
    assert figure.get_suptitle() == ""


def test_qq_line_joins_the_quartiles(fits):
    (line,) = draw_diagnostics(fits["mtcars"], 2).lines
    heights = line.get_xy1()[1] + line.get_slope() * np.array([-0.67448975, 0.67448975])
    assert_allclose(heights, np.quantile(fits["mtcars"].standardized, [0.25, 0.75]))


def test_contours_follow_the_definition_of_cooks_distance(fits):
    five, six = draw_diagnostics(fits["mtcars"], (5, 6)).axes
    curves = [line.get_data() for line in five.lines if len(line.get_xdata()) == 200]
    assert {d for h, r in curves for d in np.round(r**2 / 3 * h / (1 - h), 9)} == {0.5, 1}
    assert_allclose([np.sqrt(3 * ray.get_slope()) for ray in six.lines[1:]], [0.5, 1, 1.5, 2, 2.5])


def test_only_constant_leverage_is_plotted_by_factor_level(fits):
    names = ["A:L", "A:M", "A:H", "B:L", "B:M", "$^$"]
    balanced = replace(fits["warpbreaks"], factor_cells=np.arange(54) // 9, cell_names=names)
    ax = draw_diagnostics(balanced, 5)
    ax.figure.canvas.draw()
    assert ax.get_title() == "Constant Leverage:\nResiduals vs Factor Levels"
    assert [tick.get_text() for tick in ax.get_xticklabels()] == names
    unbalanced = replace(balanced, leverage=np.linspace(0.1, 0.2, 54))
    assert draw_diagnostics(unbalanced, 5).get_title() == "Residuals vs Leverage"


def test_a_row_of_leverage_one_is_left_out_with_a_warning(fits):
    with pytest.warns(RlinregWarning, match="leverage one: 'Hornet Sportabout'"):
        figure = draw_diagnostics(fits["leverage_one"], (1, 2, 3, 5, 6))
    assert [len(ax.collections[0].get_offsets()) for ax in figure.axes] == [32, 31, 31, 31, 31]


@pytest.mark.parametrize("rows", [1, 4])
def test_a_saturated_fit_says_what_is_undefined(rows):
    ones = np.ones(rows)
    fit = Diagnostics(
        ones, 0 * ones, np.nan * ones, ones, np.nan * ones, pd.RangeIndex(rows), 1, ""
    )
    figure = draw_diagnostics(fit, ALL)
    figure.canvas.draw()
    assert {ax.texts[0].get_text() for ax in figure.axes[1:]} == {"Undefined for this fit"}


def test_users_text_stays_literal_and_short(fits):
    nasty = r"_$\nosuch^$"
    fit = replace(fits["mtcars"], labels=pd.Index([nasty + "x" * 500] * 32), caption=nasty * 99)
    ax = draw_diagnostics(fit, 1, details=Details(id_n=1))
    ax.figure.canvas.draw()
    assert ax.texts[0].get_text() == nasty + "x" * 10 + "..."
    assert ax.figure.texts[0].get_window_extent().width < ax.figure.bbox.width


@pytest.mark.parametrize(("id_n", "count"), [(0, 0), (5, 5), (99, 32)])
def test_id_n_counts_the_labels(fits, id_n, count):
    assert (
        len(row_labels(draw_diagnostics(fits["mtcars"], 1, None, Details(id_n)), fits["mtcars"]))
        == count
    )


def test_a_crowd_is_thinned_but_its_outliers_are_not():
    rows = 100_000
    x, y = np.random.default_rng(0).normal(size=(2, rows))
    y[:10] = np.arange(10, 20)
    fit = Diagnostics(x, y, y, np.full(rows, 2 / rows), y**2 / rows, pd.RangeIndex(rows), 2, "")
    figure = draw_diagnostics(fit, (1, 4), details=Details(id_n=0))
    drawn = figure.axes[0].collections[0].get_offsets()
    assert len(drawn) < rows / 10
    assert set(y[:10]) <= set(drawn[:, 1])
    assert max(tip[1] for _, tip in figure.axes[1].collections[0].get_segments()) == 19**2 / rows
    figure.savefig(svg := BytesIO(), format="svg")
    assert svg.tell() < 1_000_000


@pytest.mark.parametrize(
    ("name", "bad"),
    [("which", bad) for bad in (0, 7, (), "1", 1.5, True, None, [1, [2]])]
    + [("id_n", bad) for bad in (-1, 2.5, "3", True)],
)
def test_bad_arguments_are_refused_before_a_figure_opens(name, bad):
    with pytest.raises(RlinregError, match=f"{name} must "):
        plot(lm("mpg ~ wt", data("mtcars")), **{name: bad})
    assert not pyplot.get_fignums()
