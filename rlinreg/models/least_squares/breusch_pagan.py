"""The Breusch-Pagan test for heteroskedasticity."""

from functools import partial
from operator import attrgetter

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design, code_terms
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.errors import DataError, RlinregError
from rlinreg.fitting.arguments import read_formula
from rlinreg.fitting.preparation import Prepared
from rlinreg.formula.syntax import Formula
from rlinreg.formula.terms import changed_terms
from rlinreg.frame.callers import variable_name
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.generics.dispatch import generic
from rlinreg.generics.primitives import mean_function
from rlinreg.inference.distributions import chi_squared_test, ratio
from rlinreg.models.least_squares.fit import LeastSquaresFit
from rlinreg.models.linear import pearson_residuals
from rlinreg.rows.base import OfFrame
from rlinreg.solver.least_squares import least_squares
from rlinreg.solver.reduction import triangulate
from rlinreg.solver.tall import Stored, TallMatrix
from rlinreg.solver.triangle import Triangle


@generic
def bptest(
    fit: LeastSquaresFit, varformula: str | None = None, studentize: bool = True
) -> HypothesisTest:
    """The Breusch-Pagan test that the variance depends on the predictors: R's `lmtest::bptest`.

    `varformula` names other terms, such as `"~ x + I(x^2)"` for White's test.
    By default it is Koenker's studentized form. For a weighted fit it tests the weighted residuals.

    >>> from rlinreg import bptest, data, lm
    >>> test = bptest(lm("dist ~ speed", data("cars")))
    >>> round(test.statistic, 4), test.parameter, round(test.p_value, 5)
    (3.2149, 1, 0.07297)
    """
    studentize = checks.flag("studentize", studentize)
    if not (fit.rss and fit.df_residual):
        raise RlinregError("bptest() needs residuals, and this fit is perfect. Use fewer terms.")
    rows = fit.reduced.triangle.observations
    model = fit if varformula is None else _on_other_terms(fit, varformula)
    regress = partial(_excess_variance, mean_function(fit), fit.rss / rows, model.design)
    auxiliary = least_squares(model.rows.reduce(regress), model.tolerances)
    explained, df = float(auxiliary.effects @ auxiliary.effects), len(auxiliary.kept) - 1
    if df < 1:
        raise RlinregError("bptest() needs at least two coefficients. Add a predictor.")
    r_squared = float(ratio(explained, explained + auxiliary.rss))
    statistic = rows * r_squared if studentize else explained / 2
    method = "studentized Breusch-Pagan test" if studentize else "Breusch-Pagan test"
    name = variable_name(fit, str(fit.call))
    return HypothesisTest(method, name, "BP", statistic, df, float(chi_squared_test(statistic, df)))


def _on_other_terms(fit: LeastSquaresFit, varformula: str) -> Prepared:
    """The fit's rows with the formula's variables too, and the formula's design."""
    fit.call.form.require_formula("bptest() with varformula")
    change = Formula(None, read_formula("varformula", varformula).right)
    wanted = changed_terms(fit.recipe.formula, change)
    model = fit.with_terms(wanted.terms, wanted) if wanted.terms else fit
    if model.rows.reduce(attrgetter("tally")).kept != fit.tally.kept:
        raise DataError("varformula has missing values in fitted rows. Drop those rows and refit.")
    return model.with_design(code_terms(wanted.terms, wanted.intercept, model.design.variables))


def _excess_variance(
    means: OfFrame[Floats], variance: float, design: Design, frame: ModelFrame
) -> Triangle:
    """The regression of the squared residuals, relative to their mean, on `design`."""
    excess = pearson_residuals(means, frame) ** 2 / variance - 1
    counts = None if frame.weights is None else np.sign(frame.weights)
    pieces = [*predictors(design, frame).pieces, Stored(excess)]
    return triangulate(TallMatrix(pieces, range(frame.size), counts, design.intercept))
