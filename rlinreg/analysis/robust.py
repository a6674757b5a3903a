"""Heteroskedasticity: covariances that allow for it, and a test for it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.analysis.distributions import chi_squared_test, ratio
from rlinreg.analysis.estimates import kept_names, vcov
from rlinreg.analysis.extractors import pearson_residuals
from rlinreg.analysis.influence import Influence, leverages, of_influence, slacks
from rlinreg.arrays import Floats
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.errors import RlinregError, warn
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.model.arguments import variable_name
from rlinreg.model.fit import Fit, require_least_squares
from rlinreg.model.rows import Total
from rlinreg.solver.least_squares import least_squares
from rlinreg.solver.reduction import triangulate
from rlinreg.solver.tall import Stored, TallMatrix
from rlinreg.solver.triangle import Triangle

# The power of 1 - leverage that divides a squared residual, from the leverage over its mean.
_DISCOUNTS: dict[str, Callable[[Floats], Any]] = {
    "HC2": lambda relative: 1,
    "HC3": lambda relative: 2,
    "HC4": lambda relative: np.minimum(4, relative),
    "HC4m": lambda relative: np.minimum(1, relative) + np.minimum(1.5, relative),
}


def vcovHC(fit: Fit, type: str = "HC3") -> pd.DataFrame:
    """A heteroskedasticity-consistent covariance matrix: R's `sandwich::vcovHC`.

    `type` is "HC0" (or "HC") to "HC4", "HC4m", or "const" for the ordinary covariance.

    >>> from rlinreg import data, lm, vcovHC
    >>> vcovHC(lm("dist ~ speed", data("cars"))).round(3)
                 (Intercept)  speed
    (Intercept)       35.186 -2.390
    speed             -2.390  0.183
    """
    solution = require_least_squares(fit, "vcovHC")
    kind = checks.choice("type", type, ("const", "HC", "HC0", "HC1", *_DISCOUNTS))
    if kind == "const":
        return vcov(fit, complete=False)
    meat = fit.rows.reduce(of_influence(fit, partial(_meat, kind))).value
    if kind == "HC1":
        meat *= ratio(fit.reduced.triangle.observations, fit.df_residual or np.nan)
    if np.isnan(meat).any():
        warn(f"{kind} is undefined, since a row has leverage 1. Use HC0 or HC1, or drop that row.")
    covariance = solution.covariance_root @ meat @ solution.covariance_root.T
    return pd.DataFrame((covariance + covariance.T) / 2, kept_names(fit), kept_names(fit))


def _meat(kind: str, influence: Influence) -> Total:
    """The middle of the sandwich, in the basis in which the design is orthonormal."""
    solution, scores = influence.solution, influence.residuals
    mean_leverage = solution.model_df / (solution.model_df + influence.df)
    meat = np.zeros((len(solution.kept), len(solution.kept)))
    tall = predictors(influence.design, influence.frame, weighted=True)
    for part, basis in tall.products(solution.widened(solution.leverage_root)):
        scale = scores[part]
        if kind in _DISCOUNTS:
            leverage = leverages(solution, basis)
            scale = scale / slacks(leverage) ** (_DISCOUNTS[kind](leverage / mean_leverage) / 2)
        basis *= scale[:, None]
        meat += basis.T @ basis
    return Total(meat)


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
        raise RlinregError("bptest() needs a model with a predictor beside the intercept.")
    if not (fit.rss and fit.df_residual):
        raise RlinregError("bptest() needs residuals, and this fit is perfect.")
    rows = fit.reduced.triangle.observations
    triangle = fit.rows.reduce(
        partial(_excess_variance, fit.design, solution.effective, fit.rss / rows)
    )
    auxiliary = least_squares(triangle, fit.problem.request.tol)
    explained, df = float(auxiliary.effects @ auxiliary.effects), len(auxiliary.kept) - 1
    statistic = (
        float(ratio(rows * explained, explained + auxiliary.rss)) if studentize else explained / 2
    )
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
