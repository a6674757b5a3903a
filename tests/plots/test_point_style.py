"""A point's colour, symbol and size are those of its own row."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot

import rlinreg as r
from rlinreg.plots.marks import MOST_MARKS


def untidy(size, seed=0):
    """The sign of x is that of y, of the fitted values, and of x in any plot against it."""
    random = np.random.default_rng(seed)
    x = random.choice([-1, 1], size) * random.uniform(3, 4, size)
    table = pd.DataFrame({"x": x, "y": x + random.normal(0, 0.1, size)}, random.permutation(size))
    table.iloc[::7, 1] = np.nan
    return table.assign(w=np.arange(size) % 5, kept=np.arange(size) % 4 > 0)


def fit_to(table, function=r.lm):
    return function("y ~ x", data=table, weights="w", subset="kept")


def styles(x):
    return {
        "col": np.where(x > 0, "red", "black"),
        "pch": np.where(x > 0, 19, 1),
        "cex": 1 + (x > 0) * 1.0,
    }


def assert_follows_sign(axis=0):
    [points] = pyplot.gca().collections
    is_positive = np.asarray(points.get_offsets())[:, axis] > 0
    assert 0 < is_positive.mean() < 1
    assert np.array_equal(points.get_edgecolor()[:, 0], is_positive)
    assert np.array_equal(points.get_facecolor()[:, 3], is_positive)
    assert np.array_equal(points.get_sizes() > points.get_sizes().min(), is_positive)
    pyplot.close("all")


@pytest.mark.parametrize("size", [60, 3 * MOST_MARKS])
@pytest.mark.parametrize(
    "draw",
    [
        lambda d, **style: r.plot(fit_to(d), 1, **style),
        lambda d, **style: r.plot(fit_to(d, r.glm), 3, **style),
        lambda d, **style: r.termplot(fit_to(d), partial_resid=True, **style),
        lambda d, **style: r.crPlots(fit_to(d), **style),
        lambda d, **style: r.avPlots(fit_to(d), **style),
        lambda d, **style: r.plot(r.pcr("y ~ x", data=d, subset="kept"), **style),
        lambda d, **style: r.qqnorm(d.y, datax=True, **style),
    ],
)
def test_styles_follow_the_tables_rows(draw, size):
    table = untidy(size)
    draw(table, **styles(table.x.to_numpy()))
    assert_follows_sign()


@settings(max_examples=8, deadline=None)
@given(st.integers(0, 999), st.sampled_from(["shuffled", "fitted", "repeated labels"]))
def test_so_do_series_and_vectors_of_the_fitted_rows(seed, kind):
    table = untidy(60, seed)
    table = table.set_axis(table.index % 3) if kind == "repeated labels" else table
    fit = fit_to(table)
    x = table.x.sample(frac=1, random_state=seed) if kind == "shuffled" else r.fitted(fit)
    style = styles(x.to_numpy())
    if kind != "fitted":
        style = {name: pd.Series(each, x.index) for name, each in style.items()}
    r.plot(fit, 1, **style)
    assert_follows_sign()


def test_a_rare_colour_survives_the_thinning():
    values = np.random.default_rng(0).normal(size=5 * MOST_MARKS)
    r.qqnorm(values, col=np.where(np.arange(len(values)) == 7, "red", "black"))
    [points] = pyplot.gca().collections
    assert len(points.get_offsets()) < MOST_MARKS
    assert np.array_equal(points.get_offsets()[points.get_edgecolor()[:, 0] == 1, 1], values[[7]])


@pytest.mark.parametrize(
    "col",
    [
        [1, 2, 1, 2],
        [1, 2],
        np.array([1.0, 2, 1, 2]),
        ("black", "#DF536B") * 2,
        pd.Categorical(list("bgbg")),
        pd.Categorical(["black", "#DF536B"] * 2),
    ],
)
def test_spellings_of_colours(col):
    r.qqnorm([1, 2, 3, 4], col=col)
    reds = pyplot.gca().collections[0].get_edgecolor()[:, 0]
    assert np.array_equal(reds, [0, 0xDF / 255] * 2)


def test_a_vector_that_fits_no_set_of_rows_is_refused():
    table = untidy(60)
    with pytest.raises(r.RlinregError, match="2 values"):
        r.plot(fit_to(table), 1, col=["red", "blue"])
    with pytest.raises(r.RlinregError, match="labels"):
        r.plot(fit_to(table), 1, col=pd.Series("red", table.index + 30))
    with pytest.raises(r.RlinregError, match="subset's"):
        r.plot(r.lm("y ~ x", table, subset="60:1"), 1, col=["red"] * 60)
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("size", [60, 3 * MOST_MARKS])
def test_a_bar_of_cooks_distance_has_its_rows_label_and_colour(size):
    table = untidy(size)
    fit = fit_to(table)
    ax = r.plot(fit, 4, col=styles(table.x)["col"])
    [bars] = ax.collections
    places, heights = np.array(bars.get_segments())[:, 1].T
    assert np.allclose(heights, r.cooks_distance(fit)[places.astype(int)])
    assert np.array_equal(bars.get_color()[:, 0], table.x[places.astype(int)] > 0)
    assert [float(text.get_text()) for text in ax.texts] == [text.xy[0] for text in ax.texts]
