"""The Breusch-Pagan test for heteroskedasticity."""

from functools import partial

import numpy as np

from rlinreg import checks
from rlinreg.analysis.distributions import chi_squared_test, ratio
from rlinreg.analysis.extractors import pearson_residuals
from rlinreg.arrays import Floats
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.errors import RlinregError
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.model.arguments import variable_name
from rlinreg.model.fit import Fit, require_least_squares
from rlinreg.solver.least_squares import least_squares
from rlinreg.solver.reduction import triangulate
from rlinreg.solver.tall import Stored, TallMatrix
from rlinreg.solver.triangle import Triangle


def bptest(fit: Fit, studentize: bool = True) -> HypothesisTest:
    """The Breusch-Pagan test that the variance depends on the predictors: R's `lmtest::bptest`.

    By default it is Koenker's studentized form. For a weighted fit it tests the weighted residuals.

    >>> from rlinreg import bptest, data, lm
    >>> test = bptest(lm("dist ~ speed", data("cars")))
    >>> round(test.statistic, 4), test.parameter, round(test.p_value, 5)
    (3.2149, 1, 0.07297)
    """
    solution = require_least_squares(fit, "bptest")
    studentize = checks.flag("studentize", studentize)
    if fit.rank < 2:
        raise RlinregError("bptest() needs at least two coefficients. Add a predictor.")
    if not (fit.rss and fit.df_residual):
        raise RlinregError("bptest() needs residuals, and this fit is perfect. Use fewer terms.")
    rows = fit.reduced.triangle.observations
    triangle = fit.rows.reduce(
        partial(_excess_variance, fit.design, solution.effective, fit.rss / rows)
    )
    auxiliary = least_squares(triangle, fit.problem.request.tol)
    explained, df = float(auxiliary.effects @ auxiliary.effects), len(auxiliary.kept) - 1
    r_squared = float(ratio(explained, explained + auxiliary.rss))
    statistic = rows * r_squared if studentize else explained / 2
    method = "studentized Breusch-Pagan test" if studentize else "Breusch-Pagan test"
    name = variable_name(fit, fit.problem.request.call)
    return HypothesisTest(method, name, "BP", statistic, df, float(chi_squared_test(statistic, df)))


def _excess_variance(
    design: Design, coefficients: Floats, variance: float, frame: ModelFrame
) -> Triangle:
    """The regression of the squared residuals, relative to their mean, on the design."""
    excess = pearson_residuals(design, coefficients, frame) ** 2 / variance - 1
    counts = None if frame.weights is None else np.sign(frame.weights)
    pieces = [*predictors(design, frame).pieces, Stored(excess)]
    return triangulate(TallMatrix(pieces, range(frame.size), counts, design.intercept))
