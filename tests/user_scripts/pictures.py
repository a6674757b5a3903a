"""A user's script for a type checker, which must object to the marked lines and no others."""

from typing import assert_type

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import rlinreg as r


def pictures(d: pd.DataFrame) -> None:
    fit = r.lm("y ~ x", d)
    r.plot("y ~ x", d, col="g")
    r.plot(d["x"], d["y"], type="l")
    r.abline(fit, col="red2").get_slope()
    r.abline(0, 1)
    r.abline(h=0)
    r.hist(d["x"], [0, 1, 2], plot=False).counts.sum()
    r.boxplot("y ~ g", d, plot=False).out.sum()
    r.avPlot(fit, variable="x", id={"n": 3})
    assert_type(r.hist(d["x"], "FD", prob=True), Axes)
    assert_type(r.boxplot("y ~ g", data=d, notch=True), Axes)
    assert_type(r.lines("y ~ x", d, lty=2), Axes)
    assert_type(r.interaction_plot(d["a"], d["b"], d["y"], np.median), Axes)
    assert_type(r.pairs(d), Figure)
    assert_type(r.qqPlot(d["x"], "chisq", df=2), pd.Series)
    assert_type(r.influencePlot(fit), pd.DataFrame)
    assert_type(r.termplot(fit, se=True), Axes | Figure)
    assert_type(r.termplot(fit, plot=False), dict[str, pd.DataFrame])
    assert_type(r.crPlots(fit), Axes | Figure)
    r.points(d["x"], d["y"], type="q")  # mistake
    r.qqPlot(fit, line="robsut")  # mistake
