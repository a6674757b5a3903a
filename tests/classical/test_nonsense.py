"""Input that makes no sense gets one of our own errors, and gets it at once."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot

import rlinreg as r

X, GROUPS, VAST = [1.0, 4, 2, 8, 5, 7], list("aaabbb"), [-1.7e308, 1.0, 1.7e308]


@pytest.fixture(autouse=True)
def headless():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.t_test(X, 10**400), "y"),
        (lambda: r.hist([10**400, 1]), "x"),
        (lambda: r.leveneTest(X, GROUPS, center=np.sort), "one number for a group"),
        (lambda: r.chisq_test([[1e17, 1], [3, 1e18]]), "past 1e15"),
        (lambda: r.chisq_test([3, 4], p=[1e308, 1e308], rescale_p=True), "probability in p"),
        (lambda: r.fisher_test(np.full((3, 3), 1e11), simulate_p_value=True), "takes a total"),
        (lambda: r.prop_test(5e-324, 5e-324), "must hold counts"),
        (lambda: r.prop_test([1, 2], [1e308, 1e308]), "1e15 trials"),
        (lambda: r.binom_test([3, 4], [7, 7]), "n must be a whole number"),
        (lambda: r.table(GROUPS, dnn=pd.NA), "one name for each factor"),
        (lambda: r.table(GROUPS, GROUPS, dnn=[["a", "b"], ["c"]]), "one name for each factor"),
        (lambda: r.ptukey(3, 3, 10, nranges=pd.NA), "nranges"),
        (lambda: r.shapiro_test(VAST), "past 1e300"),
        (lambda: r.boxplot(VAST), "past 1e300"),
        (lambda: r.qqPlot(VAST), "past 1e300"),
        (lambda: r.plot(X, ylim=VAST[::2]), "past 1e300"),
        (lambda: r.abline(h=VAST), "h must be"),
        (lambda: r.plot(X, cex=1e18), "cex must be a size"),
        (lambda: r.lines(X, lwd=1e18), "lwd must be a size"),
        (lambda: r.lines(X, col=pl.LazyFrame({"a": X})), "col must be"),
        (lambda: r.abline(0, 1, lty=pl.DataFrame({"a": X})), "lty must be"),
        (lambda: r.qqline(X, distribution=len), "quantile function"),
        (lambda: r.acf(X, ci=np.array([0.9, 0.95])), "ci must be"),
    ],
)
def test_it_is_refused(call, message):
    with pytest.raises(r.RlinregError, match=message):
        call()


@pytest.mark.parametrize(("nmeans", "df"), [(1e300, 10), (3, 1e-300)])
def test_a_studentized_range_that_cannot_be_integrated_is_nan(nmeans, df):
    with pytest.warns(r.RlinregWarning, match="nmeans from 2"):
        assert np.isnan(r.ptukey(3, nmeans, df))


def test_extremes_that_have_a_meaning_keep_it():
    assert r.pgamma(1, 2, rate=1e-300) == 0
    assert r.hist(X, col=8 * 10**400 + 1).patches[0].get_facecolor() == (0, 0, 0, 1)
    # The dashes of a line are in proportion to its width.
    assert r.abline(0, 1, lty=2, lwd=1e-310).get_linewidth() == 0.01
