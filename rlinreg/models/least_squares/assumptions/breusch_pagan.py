"""The Breusch-Pagan test for heteroskedasticity, in lmtest's form and in car's."""

from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.design.pieces import regressors
from rlinreg.design.specification import code_terms
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.display.layout import blocks_text, note_blocks
from rlinreg.display.numbers import format_number, format_p_values
from rlinreg.errors import DataError, RlinregError
from rlinreg.fitting.arguments import read_formula
from rlinreg.fitting.preparation import Prepared
from rlinreg.formula.parser import parse_formula
from rlinreg.formula.syntax import Formula
from rlinreg.formula.terms import changed_terms
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.distributions import chi_squared_p_value
from rlinreg.interface.dispatch import generic
from rlinreg.interface.generics import nobs
from rlinreg.interface.hooks import mean_function
from rlinreg.interface.model import remembered
from rlinreg.linalg.least_squares import least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import Stored, TallMatrix
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.least_squares.assumptions.subject import (
    FitOrFormula,
    has_weights_other_than_one,
    ignored_by_r,
    tested_fit,
)
from rlinreg.models.least_squares.fit import ZERO_WEIGHTS_NOTE, LeastSquaresFit
from rlinreg.models.linear import pearson_residuals
from rlinreg.rows.base import OfFrame

# Fitted values are constant only if they differ by no more than this share of their size.
_ROUNDING = 1e-12


@generic
def bptest(
    formula: FitOrFormula, varformula: str | None = None, studentize: bool = True, data: Any = None
) -> HypothesisTest:
    """The Breusch-Pagan test that the variance depends on the predictors: R's `lmtest::bptest`.

    Args:
        formula: A least-squares fit, or a formula for `data`. If it is weighted, so are the
            residuals.
        varformula: Other terms on which the variance may depend, such as `"~ x + I(x^2)"` for
            White's test.
        studentize: Whether to use Koenker's form, which does not need normal errors.
        data: The formula's table or, beside a fit, its own table with further columns.

    Returns:
        A test with `statistic`, `parameter` and `p_value`.

    >>> from rlinreg import bptest, data, lm
    >>> test = bptest(lm("dist ~ speed", data("cars")))
    >>> round(test.statistic, 4), test.parameter, round(test.p_value, 5)
    (3.2149, 1, 0.07297)
    """
    studentize = checks.flag("studentize", studentize)
    fit, name = tested_fit("bptest", formula, data)
    model = fit if varformula is None else _on_other_terms(fit, varformula)
    explained, left, df = _regressed(
        fit, model, partial(regressors, model.design), model.tolerances
    )
    r_squared = float(ratio(explained, explained + left))
    statistic = nobs(fit) * r_squared if studentize else explained / 2
    method = "studentized Breusch-Pagan test" if studentize else "Breusch-Pagan test"
    notes = ignored_by_r(fit, weights=False)
    is_zero_or_one = fit.reduced.heaviest == 1 and not fit.reduced.log_weight
    if has_weights_other_than_one(fit) and (studentize or not is_zero_or_one):
        notes += (
            "This tests the weighted residuals. R's statistic changes with the weights' unit.",
        )
    p_value = float(chi_squared_p_value(statistic, df))
    return HypothesisTest(method, name, "BP", statistic, df, p_value, notes=notes)


@dataclass(frozen=True)
class VarianceTest:
    """The result of `ncvTest`, with car's names."""

    formula: str
    ChiSquare: float
    Df: int
    p: float
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        text = (
            f"Non-constant Variance Score Test \nVariance formula: ~ {self.formula[1:]} \n"
            f"Chisquare = {format_number(self.ChiSquare)}, Df = {self.Df}, "
            f"p = {format_p_values([self.p], 5)[0]}"
        )
        return blocks_text([text, *note_blocks(self.notes)])


@generic
def ncvTest(fit: LeastSquaresFit, var_formula: str | None = None, data: Any = None) -> VarianceTest:
    """The score test that the variance depends on the fitted values: R's `car::ncvTest`.

    Args:
        fit: A least-squares fit.
        var_formula: Terms on which the variance may depend instead, such as `"~ x + z"`.
        data: The fit's table, with further columns for those terms.

    Returns:
        A test with `ChiSquare`, `Df` and `p`.

    >>> from rlinreg import data, lm, ncvTest
    >>> ncvTest(lm("dist ~ speed", data("cars")))
    Non-constant Variance Score Test
    Variance formula: ~ fitted.values
    Chisquare = 4.650233, Df = 1, p = 0.031049
    """
    fit, _ = tested_fit("ncvTest", fit, data)
    if var_formula is None:
        text, columns = "~fitted.values", partial(_fitted, remembered(mean_function, fit))
        explained, _, df = _regressed(fit, fit, columns, _ROUNDING)
    else:
        model = _on_other_terms(fit, var_formula)
        text, columns = (
            f"~{parse_formula(var_formula).right.text}",
            partial(regressors, model.design),
        )
        explained, _, df = _regressed(fit, model, columns, model.tolerances)
    notes = (ZERO_WEIGHTS_NOTE,) if nobs(fit) < fit.tally.kept else ()
    p_value = float(chi_squared_p_value(explained / 2, df))
    return VarianceTest(text, explained / 2, df, p_value, notes)


def _regressed(
    fit: LeastSquaresFit, model: Prepared, columns: OfFrame[TallMatrix], tol: float | Floats
) -> tuple[float, float, int]:
    """The sums of squares that the columns explain and leave, and the degrees of freedom."""
    means = remembered(mean_function, fit) if model is fit else mean_function(fit)
    regress = partial(_excess_variance, means, fit.rss / nobs(fit), columns)
    auxiliary = least_squares(model.rows.reduce(regress), tol)
    if len(auxiliary.kept) < 2:
        raise RlinregError("The test needs at least two coefficients. Add a predictor.")
    return float(auxiliary.effects @ auxiliary.effects), auxiliary.rss, len(auxiliary.kept) - 1


def _fitted(means: OfFrame[Floats], frame: ModelFrame) -> TallMatrix:
    pieces = [Stored(np.ones(frame.size)), Stored(means(frame))]
    return TallMatrix(pieces, range(frame.size), None, True)


def _on_other_terms(fit: LeastSquaresFit, varformula: str) -> Prepared:
    """The fit's rows with the formula's variables too, and the formula's design."""
    fit.call.form.require_formula("A test with a formula for the variance")
    change = Formula(None, read_formula("varformula", varformula).right)
    wanted = changed_terms(fit.recipe.formula, change)
    model = fit.with_terms(wanted.terms, wanted) if wanted.terms else fit
    if model.rows.reduce(attrgetter("tally")).kept != fit.tally.kept:
        raise DataError("varformula has missing values in fitted rows. Drop those rows and refit.")
    return model.with_design(code_terms(wanted.terms, wanted.intercept, model.design.variables))


def _excess_variance(
    means: OfFrame[Floats], variance: float, columns: OfFrame[TallMatrix], frame: ModelFrame
) -> Triangle:
    """The regression of the squared residuals, relative to their mean, on the columns."""
    excess = pearson_residuals(means, frame) ** 2 / variance - 1
    counts = None if frame.weights is None else np.sign(frame.weights)
    x = columns(frame)
    return triangulate(TallMatrix([*x.pieces, Stored(excess)], x.rows, counts, x.has_constant))
