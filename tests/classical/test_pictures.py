"""Pictures of data show the right rows in the right places. The quoted numbers are R's."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.dates import date2num
from numpy.testing import assert_allclose

import rlinreg as r
from rlinreg.plots.colours import rgba

CARS, MTCARS, TEETH = map(r.data, ("cars", "mtcars", "ToothGrowth"))
SAMPLES = st.lists(st.integers(-500, 500), min_size=1, max_size=40).map(lambda x: np.divide(x, 10))


@pytest.fixture(autouse=True)
def headless():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


def drawn(ax, layer=0):
    return np.asarray(ax.collections[layer].get_offsets())


def ticks(ax):
    return [label.get_text() for label in ax.get_xticklabels()]


@pytest.mark.parametrize(
    "draw",
    [
        lambda d: r.plot(d["wt"], d["mpg"]),
        lambda d: r.plot(x=d["wt"], y=d["mpg"].sort_values()),
        lambda d: r.plot(d["wt"].tolist(), d["mpg"].astype("Float64")),
        lambda d: r.plot("mpg ~ wt", d),
        lambda d: r.plot("mpg ~ wt", data=pl.from_pandas(d)),
        lambda d: r.plot(formula="mpg ~ wt", data=d),
        lambda d: r.plot("~ wt + mpg", d),
        lambda d: r.plot(d[["wt", "mpg"]]),
        lambda d: r.plot(pl.from_pandas(d[["wt", "mpg"]])),
        lambda d: r.plot(d[["wt", "mpg"]].to_numpy()),
        lambda d: r.points({"x": d["wt"], "y": d["mpg"]}),
        lambda d: r.pairs(d[["wt", "mpg"]]).axes[2],
    ],
)
def test_each_spelling_draws_the_same_points(draw):
    assert_allclose(drawn(draw(MTCARS)), MTCARS[["wt", "mpg"]])


def test_styles_follow_their_rows_through_a_subset_and_gaps():
    d = pd.DataFrame(
        {"x": [1, 2, 3, 4, 5], "y": [1, None, 3, 4, 5], "g": list("baabb")}, [*"edcba"]
    )
    d["keep"] = [1, 1, 1, None, 1]
    for col in ("g", "as.numeric(factor(g))", d["g"].astype("category")[::-1], [2, 1, 1, 2, 2]):
        ax = r.plot("y ~ x", d, subset="keep > 0", col=col)
        assert drawn(ax)[:, 0].tolist() == [1, 3, 5]
        colours = [*map(to_hex, ax.collections[0].get_edgecolors())]
        assert colours == ["#df536b", "#000000", "#df536b"]


def test_a_point_with_a_missing_style_is_not_seen():
    groups = pd.Categorical(["a", None, "b"])
    points = r.plot([1, 2, 3], col=groups, pch=groups, cex=[1, np.nan, 2]).collections[0]
    seen = points.get_edgecolors()[:, 3], points.get_sizes(), [*map(len, points.get_paths())]
    assert (np.array(seen) > 0).tolist() == [[True, False, True]] * 3


def test_pairs_loses_a_row_only_where_it_is_missing():
    air = r.data("airquality")
    axes = r.pairs("~ Ozone + Wind + Temp", air).axes
    assert [len(drawn(axes[at])) for at in (1, 5)] == [116, 153]


def test_a_picture_takes_empty_axes_and_additions_go_to_the_last():
    first = pyplot.subplot(121)
    assert r.plot(CARS, type="n") is first
    second = r.hist(CARS["dist"])
    assert second.figure is not first.figure
    limits = second.get_xlim()
    assert r.lines([0, 999], [1, 2]) is second
    assert second.get_xlim() == limits
    r.plot(CARS, ax=first)
    assert r.abline(h=0).axes is first
    for unknown in (first.inset_axes([0, 0, 0.5, 0.5]), pyplot.Figure().subplots()):
        assert r.plot(CARS, ax=unknown) is unknown


def test_dates_and_a_fitted_line_share_the_axis():
    d = pd.DataFrame({"t": pd.date_range("2020-01-01", periods=9, tz="Asia/Tokyo"), "y": range(9)})
    points = drawn(r.plot("y ~ t", d))
    assert_allclose(points[:, 0], date2num(d["t"]), rtol=1e-12)
    line = r.abline(r.lm("y ~ t", d))
    assert_allclose(line.get_xy1()[1] + line.get_slope() * points[:, 0], d["y"], atol=1e-6)


def test_a_log_axis_says_what_it_leaves_out():
    with pytest.warns(r.RlinregWarning, match="leaves out 2 values"):
        assert drawn(r.plot([1, 2, 3, 4], [-1, 0, 1, 9], log="y")).tolist() == [[3, 1], [4, 9]]


def test_a_crowd_is_thinned_within_the_view_and_on_its_scale():
    x, y = np.exp(np.random.default_rng(0).normal(0, 4, (2, 50_000)))
    for options in ({"log": "xy"}, {"xlim": (0, 1), "ylim": (0, 1)}):
        points = drawn(r.plot(x, y, **options))
        assert 1000 < (points < 1).all(axis=1).sum() <= len(points) < 15_000
    tips = [tip[1] for _, tip in r.plot(y - x, type="h").collections[0].get_segments()]
    assert (min(tips), max(tips)) == ((y - x).min(), (y - x).max())
    parts = r.plot(y, type="l").lines
    assert np.array_equal(np.concatenate([y[:1], *(each.get_ydata()[1:] for each in parts)]), y)


@pytest.mark.parametrize(
    ("options", "breaks", "counts"),
    [
        ({}, range(0, 121, 20), [10, 18, 11, 6, 4, 1]),
        ({"right": False}, range(0, 121, 20), [8, 18, 12, 6, 5, 1]),
        ({"breaks": 3}, [0, 50, 100, 150], [33, 16, 1]),
        ({"breaks": [120, 2, 20]}, [2, 20, 120], [10, 40]),
    ],
)
def test_hist_has_rs_bins(options, breaks, counts):
    bins = r.hist(CARS["dist"], plot=False, **options)
    assert (bins.breaks.tolist(), bins.counts.tolist()) == (list(breaks), counts)
    heights = [bar.get_height() for bar in r.hist(CARS["dist"], prob=True, **options).patches]
    assert_allclose(heights * np.diff(breaks) * 50, counts)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(SAMPLES, st.booleans(), st.sampled_from(["Sturges", "Scott", "FD", 1, 30]))
def test_hist_counts_each_value_once_in_its_own_bin(x, right, breaks):
    bins = r.hist([*x, np.nan], breaks, right=right, plot=False)
    places = np.digitize(x, bins.breaks[1:-1], right)
    assert bins.counts.tolist() == np.bincount(places, minlength=len(bins.counts)).tolist()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(SAMPLES)
def test_a_box_has_tukeys_hinges_and_splits_off_its_outliers(x):
    boxes, depth = r.boxplot(x, plot=False), (len(x) + 3) // 2 / 2
    bottom, low, median, high, top = boxes.stats[:, 0]
    at_depths = np.interp([depth, len(x) + 1 - depth], np.arange(1, len(x) + 1), np.sort(x))
    assert_allclose([low, high, median], [*at_depths, np.median(x)], atol=1e-12)
    assert boxes.out.tolist() == x[(x < bottom) | (x > top)].tolist()
    assert (np.maximum(boxes.out - high, low - boxes.out) > 1.5 * (high - low) - 1e-9).all()


def test_boxes_are_in_rs_order_with_a_place_for_an_empty_cell():
    boxes = r.boxplot("len ~ supp * dose", TEETH, subset="dose > 0.5 | supp == 'OJ'", plot=False)
    assert boxes.names == ["OJ.0.5", "VC.0.5", "OJ.1", "VC.1", "OJ.2", "VC.2"]
    assert boxes.n.tolist() == [10, 0, 10, 10, 10, 10]
    assert (boxes.out.tolist(), boxes.group.tolist()) == ([22.5], [4])
    assert ticks(r.plot(["b", "B", "a", "b"], [1, 2, 3, 4])) == ["a", "b", "B"]
    assert r.boxplot([1, 2, 3], [4, np.nan], plot=False).stats[2].tolist() == [2, 4]


def test_a_factor_and_its_table_give_the_same_bars():
    for x in (MTCARS["cyl"].astype("category"), r.table(MTCARS["cyl"])):
        ax = r.plot(x)
        assert ([bar.get_height() for bar in ax.patches], ticks(ax)) == ([11, 7, 14], [*"468"])


def test_interaction_plot_pairs_by_label_and_names_its_lines():
    ax = r.interaction_plot(TEETH["dose"], TEETH["supp"], TEETH["len"][::-1], np.median, "b")
    medians = TEETH.pivot_table("len", "supp", "dose", "median", observed=True)
    assert_allclose([line.get_ydata() for line in ax.lines], medians)
    legend = ax.get_legend()
    dashes = {
        t.get_text(): k.get_ls() for t, k in zip(legend.texts, legend.get_lines(), strict=True)
    }
    assert dashes == {"OJ": ax.lines[0].get_ls(), "VC": ax.lines[1].get_ls()}


def test_cars_plots_name_rs_rows():
    assert r.qqPlot(CARS["dist"]).tolist() == [49, 48]
    assert r.qqPlot(r.lm("Ozone ~ Wind", r.data("airquality"))).tolist() == [62, 117]
    table = r.influencePlot(r.glm("am ~ wt", "binomial", MTCARS))
    assert table.index.tolist() == ["Mazda RX4", "Toyota Corona", "Ferrari Dino", "Maserati Bora"]
    assert_allclose(table.iloc[1], [-2.3573522, 0.11538807, 0.61501703], rtol=1e-4)


def test_a_simulated_envelope_is_that_of_refitted_normal_responses():
    d = MTCARS.assign(w=np.arange(32) % 4)
    fit = r.lm("mpg ~ wt + hp", d, weights="w")
    r.qqPlot(fit, reps=20, seed=1)
    ax, kept = pyplot.gca(), d[d["w"] > 0]
    noise = np.random.default_rng(1).standard_normal((24, 20)).T / np.sqrt(kept["w"].to_numpy())
    draws = [np.sort(r.rstudent(r.update(fit, data=kept.assign(mpg=each)))) for each in noise]
    outline = np.unique(ax.collections[1].get_paths()[0].vertices[:, 1])
    assert_allclose(outline, np.unique(np.quantile(draws, [0.025, 0.975], axis=0)))
    points = pd.DataFrame(drawn(ax), columns=["x", "y"])
    assert_allclose(np.sort(points["x"]), r.qt((np.arange(24) + 0.5) / 24, 20))
    assert_allclose(ax.lines[0].get_slope(), r.rlm("y ~ x", points).coef["x"], rtol=1e-3)


def test_users_text_stays_literal():
    nasty = r"_$\nosuch^$"
    x, g = pd.Series([1.0, 2, 4], name=nasty), pd.Series([nasty, "b", "b"], name=nasty)
    table = pd.DataFrame({nasty: x, "g": g})
    axes = r.plot(g, x, main=nasty), r.hist(x), r.plot(g), r.interaction_plot(g, g, x)
    for figure in (*(ax.figure for ax in axes), r.pairs(table, main=nasty)):
        figure.canvas.draw()
    assert axes[3].get_legend().texts[1].get_text() == nasty


@pytest.mark.parametrize(
    ("name", "code"),
    {
        "red2": "#ee0000",
        "green4": "#008b00",
        "steelblue1": "#63b8ff",
        "Navy Blue": "#000080",
        10.0: "#df536b",
    }.items(),
)
def test_rs_colours(name, code):
    assert to_hex(rgba(name)) == code


def test_the_arguments_of_plot_lm():
    fit = r.lm("mpg ~ wt", MTCARS, subset="cyl > 4")
    ax = r.plot(fit, 1, id_n=1, labels_id=MTCARS["hp"][::-1], add_smooth=False)
    assert [text.get_text() for text in ax.texts] == [
        str(int(MTCARS["hp"][fit.residuals.abs().idxmax()]))
    ]
    assert len(ax.lines) == len(r.plot(fit, 1).lines) - 1
    assert not r.plot(fit, 2, qqline=False).lines
    assert {t.get_text() for t in r.plot(fit, 5, id_n=0, cook_levels=0.1).texts} == {"0.1"}
    assert list(r.avPlot(r.lm("mpg ~ wt + hp", MTCARS), variable="hp")) == ["hp"]


REFUSALS = {
    "The lengths differ": lambda: r.plot([1, 2, 3], [1, 2]),
    "does not match": lambda: r.plot(CARS["speed"][:20], CARS["dist"][20:40]),
    "Call .compute": lambda: r.plot("dist ~ speed", dd.from_pandas(CARS, 2)),
    "go with a formula": lambda: r.plot(CARS, subset="speed > 9"),
    "no row where both": lambda: r.plot([1, np.nan], [np.nan, 1]),
    "no mosaic": lambda: r.plot(TEETH["supp"], TEETH["supp"]),
    "make them a factor": lambda: r.plot([1, 2], col=["one", "two"]),
    "type must be": lambda: r.plot(CARS, type="q"),
    "Did you mean 'xlab'": lambda: r.plot(CARS, xla="a"),
    "needs numbers": lambda: r.hist(TEETH["supp"]),
    "must cover the values": lambda: r.hist(CARS["dist"], [0, 50, 100]),
    "bins are past the limit": lambda: r.hist(CARS["dist"], 10**9),
    "not a fit": lambda: r.hist(r.lm("dist ~ speed", CARS)),
    "columns are past the limit": lambda: r.pairs(np.ones((3, 21))),
    "a name for each": lambda: r.boxplot(CARS, names=["one"]),
    "need not be normal": lambda: r.qqPlot(r.glm("am ~ wt", "binomial", MTCARS)),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_bad_input_is_refused_before_a_figure_opens(message):
    with pytest.raises(r.RlinregError, match=message):
        REFUSALS[message]()
    assert not pyplot.get_fignums()


@pytest.mark.parametrize(
    ("formula", "log"),
    [("log10(mpg) ~ log10(wt)", "xy"), ("log10(mpg) ~ wt", "y"), ("mpg ~ log10(wt)", "x")],
)
def test_on_log_axes_the_line_of_a_fit_to_logs_passes_through_its_predictions(formula, log):
    fit, ax = r.lm(formula, MTCARS), r.plot("mpg ~ wt", MTCARS, log=log)
    limits, line = ax.axis(), r.abline(fit)
    x, y = np.transpose([line.get_xy1(), line.get_xy2()])
    assert_allclose(np.log10(y) if "y" in log else y, r.predict(fit, {"wt": x}))
    assert ax.axis() == limits
    for other in ("mpg ~ wt", "log(mpg) ~ log(wt)"):
        with pytest.raises(r.RlinregError, match="log10"):
            r.abline(r.lm(other, MTCARS))


def test_a_short_log_axis_is_labelled_at_1_2_and_5():
    ax = r.plot([11, 640], [1, 1e6], log="xy")
    shown = {label.get_text() for label in ax.get_xticklabels(which="both")}
    assert {"20", "50", "100", "200", "500"} <= shown
    assert "30" not in shown
    assert not any(label.get_text() for label in ax.get_yticklabels(minor=True))


@pytest.mark.parametrize("levels", [["VC"], ["VC", "OJ"], ["none", "OJ", "VC"]])
def test_added_points_go_to_the_box_of_their_level(levels):
    ax = r.boxplot("len ~ supp", TEETH)
    r.points(pd.Categorical(["VC", None], levels), [10, 20])
    assert drawn(ax, -1).tolist() == [[2, 10]]
    with pytest.raises(r.DataError, match="levels that the plot lacks"):
        r.points(["VC", "other"], [10, 20])


def test_counts_of_numbers_stand_at_those_numbers():
    bars = r.plot(r.table(MTCARS["carb"])).patches
    assert_allclose([bar.get_center()[0] for bar in bars], [1, 2, 3, 4, 6, 8])


def test_a_series_of_colours_is_matched_to_the_boxes_by_label():
    ax = r.boxplot("mpg ~ cyl", MTCARS, col=pd.Series({8: "red", 4: "blue", 6: "black"}))
    assert [*map(to_hex, ax.collections[0].get_facecolor())] == ["#0000ff", "#000000", "#ff0000"]


def test_a_polars_enum_colours_as_a_categorical_does():
    groups = pl.Series(["b", "a", "b"], dtype=pl.Enum(["b", "a"]))
    edges = r.plot([1, 2, 3], [1, 2, 3], col=groups, pch=groups).collections[0].get_edgecolor()
    assert_allclose(edges, [rgba(1), rgba(2), rgba(1)])


def test_a_plot_with_nothing_to_show_does_not_pass_on_its_log_axis():
    with pytest.warns(r.RlinregWarning, match="log axis"):
        r.plot([-1, -2], log="y")
    assert r.plot([1, 2]).get_yscale() == "linear"


def test_limits_may_be_dates():
    days = pd.Series(pd.date_range("2020-01-01", periods=9))
    assert_allclose(r.plot(days, range(9), xlim=days[[2, 5]]).get_xlim(), date2num(days[[2, 5]]))


def test_labels_reach_the_legend():
    ax = r.plot("dist ~ speed", CARS)
    r.points(10, 10, label="one")
    r.lines([5, 9], [5, 9], type="b", label="two")
    r.lines([5, 9], [9, 5])
    assert [text.get_text() for text in ax.legend().get_texts()] == ["one", "two"]


def test_cells_lost_to_missing_values_are_reported():
    with pytest.warns(r.RlinregWarning, match="nanmean"):
        r.interaction_plot(TEETH["dose"], TEETH["supp"], TEETH["len"].mask(TEETH["len"] < 5))


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda: r.boxplot(pd.date_range("2020", periods=5)), "in the unit"),
        (lambda: r.hist(pd.to_timedelta([1, 2], unit="D")), "in the unit"),
        (lambda: r.hist([-1e308, 1e308]), "Rescale"),
        (lambda: r.boxplot(TEETH["len"], TEETH["supp"]), "two samples"),
        (lambda: r.plot("mpg ~ factor(cyl)", MTCARS, col="factor(cyl)"), "for each box"),
        (lambda: r.boxplot("I(mpg - 15) ~ cyl", MTCARS, log="y"), "log axis"),
        (lambda: r.plot("mpg ~ wt", MTCARS, log="y", ylim=(0, 40)), "log axis"),
        (lambda: r.plot(MTCARS[["mpg", "wt", "hp"]], log="xy"), "one x and one y"),
        (lambda: r.plot([1, 2], log=np.ones(2)), "log must"),
        (lambda: r.pairs(CARS, labels=3), "a name for each"),
        (lambda: r.qqPlot(CARS["dist"], CARS["speed"]), "distribution must"),
        (lambda: r.interaction_plot([1, 2], [1, 2], [1, 2], np.sort), "one number"),
    ],
)
def test_what_would_mislead_is_refused(draw, cause):
    with pytest.raises(r.RlinregError, match=cause):
        draw()
