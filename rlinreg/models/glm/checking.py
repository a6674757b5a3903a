"""The methods by which a generalized linear model joins the checks that several models share."""

import inspect
import math
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.inference.coefficient_tests import coeftest
from rlinreg.inference.extractors import model_weights
from rlinreg.inference.nested import waldtest
from rlinreg.inference.outliers import influence, lm_influence
from rlinreg.inference.term_plots import residuals_without, working_residuals
from rlinreg.inference.wald import linearHypothesis
from rlinreg.models.glm.model import GLM, FittedRows, row_values
from rlinreg.models.glm.submodels import Submodels
from rlinreg.porting import with_field_hints
from rlinreg.rows.labels import Labelling, PerRow


@with_field_hints
class GeneralizedInfluence(NamedTuple):
    """What `influence` returns for a GLM, as in R."""

    hat: PerRow
    coefficients: PerRow | None
    sigma: PerRow
    dev_res: PerRow
    pear_res: PerRow


waldtest.register(GLM)(partial(inspect.unwrap(waldtest), test="F"))
working_residuals.register(GLM)(lambda fit: row_values(fit, "working"))


@coeftest.register(GLM)
def _coeftest(fit: GLM, vcov: Any = None, df: float | None = None, **options: Any) -> Any:
    """As in lmtest, these are z tests even where the dispersion is estimated."""
    return inspect.unwrap(coeftest)(fit, vcov, math.inf if df is None else df, **options)


@linearHypothesis.register(GLM)
def _linear_hypothesis(
    fit: GLM,
    hypothesis_matrix: Any,
    rhs: Any = None,
    test: str | None = None,
    *more: Any,
    **options: Any,
) -> Any:
    method = inspect.unwrap(linearHypothesis)
    return method(fit, hypothesis_matrix, rhs, "Chisq" if test is None else test, *more, **options)


@model_weights.register(GLM)
def _weights(fit: GLM, type: str = "prior") -> PerRow:
    is_prior = checks.choice("type", type, ("prior", "working")) == "prior"
    return fit.prior_weights if is_prior else fit.weights


@influence.register(GLM)
def _influence(fit: GLM, do_coef: bool = True) -> GeneralizedInfluence:
    pearson = fit.rows.per_row(row_values(fit, "pearson"), Labelling(weighted_only=True))
    return GeneralizedInfluence(*lm_influence(fit, do_coef), pearson)


@residuals_without.register(GLM)
def _residuals_without(fit: GLM, column: int, unexplained: Floats) -> Floats:
    """Pearson's, as in Wang (1985)."""
    others = [each for each in fit.estimate.solution.kept.tolist() if each != column]
    smaller = Submodels.of(fit).estimate(others)
    coefficients = np.zeros(fit.design.width)
    coefficients[others] = smaller.solution.effective
    estimate = smaller._replace(solution=replace(fit.estimate.solution, coefficients=coefficients))
    return FittedRows(fit.design, estimate, fit.rows.whole("avPlots()")).pearson
