"""`coefplot` and `emmip` draw the numbers that the tables give."""

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

import rlinreg as r
from rlinreg import coefplot, data, emmeans, emmip, glm, lm
from rlinreg.errors import RlinregError, RlinregWarning

CARS, BREAKS = data("mtcars"), data("warpbreaks")
FIT = lm("mpg ~ wt + factor(cyl)", CARS)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def texts(labels):
    return [label.get_text() for label in labels]


def bars(ax, series=0, along=0):
    return np.array([ends[:, along] for ends in ax.collections[series].get_segments() if len(ends)])


def test_intervals_and_labels():
    ax = coefplot(FIT, conf_level=0.9)
    assert texts(ax.get_yticklabels()) == ["wt", "cyl: 6", "cyl: 8"]
    assert_allclose(ax.lines[0].get_xdata(), r.coef(FIT)[1:])
    assert_allclose(bars(ax), r.confint(FIT, level=0.9)[1:])


def test_robust_ratios_on_a_log_axis():
    fit = glm("breaks ~ wool * tension", r.poisson, BREAKS)
    ax = coefplot(fit, vcov=r.vcovHC, exponentiate=True, intercept=True, omit=":")
    assert ax.get_xscale() == "log"
    assert_allclose(bars(ax), np.exp(r.confint(r.coeftest(fit, vcov=r.vcovHC)))[:4])


def test_several_fits_share_rows_and_names_stay_text():
    _, own = pyplot.subplots()
    other = lm("mpg ~ `$^{$` + wt", CARS.rename(columns={"hp": "$^{$"}))
    ax = coefplot({"_a $^{$": FIT, "b": other}, vcov=[None, r.vcovHC], main="$^{$", ax=own)
    ax.figure.canvas.draw()
    assert ax is own
    assert texts(ax.get_legend().get_texts()) == ["_a $^{$", "b"]
    assert ax.lines[1].get_ydata().round().tolist() == [3, 0]
    assert_allclose(bars(ax, 1), r.confint(r.coeftest(other, vcov=r.vcovHC))[1:])


def test_an_event_study_has_its_baseline_in_place():
    fit = lm('mpg ~ am * relevel(factor(cyl), ref = "6")', CARS)
    ax = coefplot(fit, keep="^am:", baseline=True)
    assert (texts(ax.get_xticklabels()), ax.get_xlabel()) == (["4", "6", "8"], "cyl")
    assert dict(ax.lines[0].get_xydata()) == {0: r.coef(fit).iloc[4], 1: 0, 2: r.coef(fit).iloc[5]}
    assert ax.lines[1].get_xydata().tolist() == [[1, 0]]


def test_other_contrasts_are_not_taken_for_levels():
    with pytest.warns(RlinregWarning, match="baseline"):
        ax = coefplot(lm("mpg ~ ordered(cyl)", CARS), baseline=True)
    assert texts(ax.get_yticklabels()) == ["ordered(cyl).L", "ordered(cyl).Q"]


def test_each_class_is_a_series_and_thresholds_are_left_out():
    fit = r.multinom("tension ~ breaks + wool", BREAKS)
    ax = coefplot(fit, vcov="HC0")
    assert texts(ax.get_yticklabels()) == ["breaks", "wool: B"]
    assert texts(ax.get_legend().get_texts()) == ["M", "H"]
    assert_allclose(bars(ax, 1), r.confint(fit, vcov="HC0")[4:])
    assert texts(coefplot(r.polr("tension ~ breaks", BREAKS)).get_yticklabels()) == ["breaks"]


def test_means_against_a_factor():
    fit = lm("breaks ~ wool * tension", BREAKS)
    means = emmeans(fit, "~ tension * wool")
    for ax in (emmip(fit, "wool ~ tension", CIs=True), emmip(means, "wool ~ tension", CIs=True)):
        assert texts(ax.get_xticklabels()) == ["L", "M", "H"]
        wanted = BREAKS[BREAKS.wool == "B"].groupby("tension", observed=True).breaks.mean()
        assert_allclose(ax.lines[1].get_ydata(), wanted)
        assert_allclose(bars(ax, 1, 1), r.confint(means).iloc[3:, -2:])


def test_means_against_a_number_in_panels():
    fit = glm("am ~ wt + factor(vs)", r.binomial, CARS)
    ax = emmip(fit, "~ wt | vs", type="response").axes[1]
    x, y = ax.lines[0].get_data()
    assert (ax.get_title(), x[0], x[-1]) == ("vs = 1", CARS.wt.min(), CARS.wt.max())
    assert_allclose(y, r.predict(fit, {"wt": x, "vs": np.ones(len(x))}, type="response"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: coefplot(FIT, keep="nothing"), "nothing to draw"),
        (lambda: coefplot(FIT, keep="("), "regular expressions"),
        (lambda: coefplot([FIT, FIT], vcov=[None]), "one for each"),
        (lambda: coefplot([FIT, 3]), "needs a fit"),
        (lambda: emmip(FIT, "cyl ~ cyl"), "no variable twice"),
        (lambda: emmip(emmeans(FIT, "cyl"), "~ wt"), "must name those"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(RlinregError, match=message):
        call()
    assert not pyplot.get_fignums()
