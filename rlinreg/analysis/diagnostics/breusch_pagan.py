"""The Breusch-Pagan test for heteroskedasticity."""

from functools import partial
from operator import attrgetter

import numpy as np

from rlinreg import checks
from rlinreg.analysis.distributions import chi_squared_test, ratio
from rlinreg.analysis.extractors import pearson_residuals
from rlinreg.analysis.update import require_formula, widened
from rlinreg.arrays import Floats
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design, code_terms
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.errors import DataError, RlinregError
from rlinreg.formula.syntax import Formula
from rlinreg.formula.terms import changed_terms
from rlinreg.frame.callers import variable_name
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.model.arguments import read_formula
from rlinreg.model.fit import Fit, require_least_squares
from rlinreg.model.rows import Rows
from rlinreg.solver.least_squares import least_squares
from rlinreg.solver.reduction import triangulate
from rlinreg.solver.tall import Stored, TallMatrix
from rlinreg.solver.triangle import Triangle


def bptest(fit: Fit, varformula: str | None = None, studentize: bool = True) -> HypothesisTest:
    """The Breusch-Pagan test that the variance depends on the predictors: R's `lmtest::bptest`.

    `varformula` names other terms, such as `"~ x + I(x^2)"` for White's test.
    By default it is Koenker's studentized form. For a weighted fit it tests the weighted residuals.

    >>> from rlinreg import bptest, data, lm
    >>> test = bptest(lm("dist ~ speed", data("cars")))
    >>> round(test.statistic, 4), test.parameter, round(test.p_value, 5)
    (3.2149, 1, 0.07297)
    """
    solution = require_least_squares(fit, "bptest")
    studentize = checks.flag("studentize", studentize)
    if not (fit.rss and fit.df_residual):
        raise RlinregError("bptest() needs residuals, and this fit is perfect. Use fewer terms.")
    rows = fit.reduced.triangle.observations
    source, design = (fit.rows, fit.design) if varformula is None else _other_terms(fit, varformula)
    triangle = source.reduce(
        partial(_excess_variance, fit.design, solution.effective, fit.rss / rows, design)
    )
    auxiliary = least_squares(triangle, fit.problem.request.tol)
    explained, df = float(auxiliary.effects @ auxiliary.effects), len(auxiliary.kept) - 1
    if df < 1:
        raise RlinregError("bptest() needs at least two coefficients. Add a predictor.")
    r_squared = float(ratio(explained, explained + auxiliary.rss))
    statistic = rows * r_squared if studentize else explained / 2
    method = "studentized Breusch-Pagan test" if studentize else "Breusch-Pagan test"
    name = variable_name(fit, fit.problem.request.call)
    return HypothesisTest(method, name, "BP", statistic, df, float(chi_squared_test(statistic, df)))


def _other_terms(fit: Fit, varformula: str) -> tuple[Rows, Design]:
    """The fit's rows with the formula's variables too, and the formula's design."""
    require_formula(fit, "bptest() with varformula")
    problem = fit.problem
    wanted = changed_terms(
        problem.formula, Formula(None, read_formula(varformula, "varformula").right)
    )
    if wanted.terms:
        problem = widened(problem, wanted.terms, wanted)
    if problem.rows.reduce(attrgetter("tally")).kept != fit.reduced.tally.kept:
        raise DataError("varformula has missing values in fitted rows. Drop those rows and refit.")
    return problem.rows, code_terms(wanted.terms, wanted.intercept, problem.design.variables)


def _excess_variance(
    fitted: Design, coefficients: Floats, variance: float, design: Design, frame: ModelFrame
) -> Triangle:
    """The regression of the squared residuals, relative to their mean, on `design`."""
    excess = pearson_residuals(fitted, coefficients, frame) ** 2 / variance - 1
    counts = None if frame.weights is None else np.sign(frame.weights)
    pieces = [*predictors(design, frame).pieces, Stored(excess)]
    return triangulate(TallMatrix(pieces, range(frame.size), counts, design.intercept))
