"""What a robust fit tells the rest of the package: its hooks, its methods, and what is saved."""

import math
from dataclasses import replace
from functools import partial, wraps
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.broom.tidy import tidy
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.diagnostics.influence import Influence, measure
from rlinreg.diagnostics.plot_method import plot_method
from rlinreg.diagnostics.plotting import plot_diagnostics
from rlinreg.errors import DataError
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.criteria import AIC, BIC
from rlinreg.inference.prediction import predict_regression
from rlinreg.inference.term_tests import Anova
from rlinreg.interface import generics, hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import LogLikelihood, logLik, nobs
from rlinreg.interface.hooks import Scores
from rlinreg.interface.model import default_method
from rlinreg.linalg.dense import cholesky, invert_upper
from rlinreg.linalg.least_squares import LeastSquares
from rlinreg.models.robust.fit import RobustFit, Weigher, by_case
from rlinreg.models.robust.solver import reweighted
from rlinreg.regression_tables.description import Statistic
from rlinreg.rows.base import OfFrame
from rlinreg.saving import factors
from rlinreg.saving.codecs import AMOUNT, FLAG, amounts
from rlinreg.saving.column_means import MEANS
from rlinreg.saving.documents import stores

# Estimates and tests

register(hooks.estimates, RobustFit)(lambda fit: fit.solution.coefficients)
register(hooks.solution, RobustFit)(lambda fit: fit.solution)
register(hooks.covariance_root, RobustFit)(lambda fit: fit.solution.covariance_root)
register(hooks.residual_scale, RobustFit)(lambda fit: fit.stddev)
register(hooks.contrast_df, RobustFit)(lambda fit, _: fit.df_cases)
register(hooks.joint_df, RobustFit)(lambda fit, _: fit.df_cases)
register(hooks.large_sample, RobustFit)(
    lambda _: {"summary", "confint", "coeftest", "emmeans", "predict"}
)
register(nobs, RobustFit)(lambda fit: fit.reduced.triangle.observations)
register(generics.df_residual, RobustFit)(lambda fit: fit.df_residual)
register(generics.deviance, RobustFit)(lambda fit: fit.solution.rss)


@register(generics.predict, RobustFit)
@wraps(predict_regression)
def _predict(fit: RobustFit, *arguments: Any, **options: Any) -> Any:
    """As in R, the errors of predictions rest on `s`, and not on the summary's `stddev`."""
    return predict_regression(replace(fit, stddev=fit.s), *arguments, **options)


@register(Anova, RobustFit)
@wraps(Anova)
def _anova(mod: RobustFit, type: Any = "II", test_statistic: Any = None, **options: Any) -> Any:
    statistic: Any = "F" if test_statistic is None else test_statistic
    return default_method(Anova)(mod, type, statistic, **options)


@register(logLik, RobustFit)
def _log_likelihood(fit: RobustFit) -> LogLikelihood:
    """As in R, that of normal errors, which these estimates do not maximise."""
    rows = nobs(fit)
    with np.errstate(divide="ignore"):
        deviance = rows * (np.log(2 * math.pi * fit.solution.rss / rows) + 1)
    return LogLikelihood((fit.reduced.log_weight - deviance) / 2, fit.rank + 1, rows)


# Sandwich covariances

register(hooks.estfun, RobustFit)(lambda fit: partial(_scores, fit.design, fit.weigher()))


def _scores(design: Design, weigher: Weigher, frame: ModelFrame) -> Scores:
    pulls = weigher.robustness(frame) * weigher.pearson(frame)
    return Scores(predictors(design, frame, weighted=True), pulls)


@register(hooks.bread_root, RobustFit)
def _bread_root(fit: RobustFit) -> Floats:
    """Psi's derivative can be negative, so it cannot be the weights of a least-squares fit."""
    frame, solved = fit.rows.whole("sandwich()"), fit.solution
    basis = predictors(fit.design, frame).times(solved.zero_filled(solved.covariance_root))
    derivative = (basis.T * fit.weigher().working(frame, deriv=1)) @ basis
    if (np.linalg.eigvalsh(derivative) < 1e-12).any():
        raise DataError(
            "The fit has no sandwich covariance, since some coefficient rests only on rows at "
            "which psi is level or falling, such as those of a small level. Use vcov(fit)."
        )
    return solved.covariance_root @ invert_upper(cholesky(derivative))


@register(hooks.sandwich_notes, RobustFit)
def _sandwich_notes(fit: RobustFit, _: bool) -> list[str]:
    frame, notes = fit.rows.whole("sandwich()"), []
    if frame.weights is not None and (frame.weights != 1).any():
        notes.append("The sandwich's parts take the weights as the estimates do. R's do not.")
    if (fit.weigher().working(frame, deriv=1) < 0).any():
        notes.append("Where psi falls, its derivative keeps its sign. In R it does not.")
    return notes


# Leverage and plots, which as in R are those of least squares under the final weights


def final_solution(fit: RobustFit) -> LeastSquares:
    frame = fit.rows.whole("The final weights")
    x = predictors(fit.design, frame).select(fit.solution.kept.tolist()).read()
    rows = np.zeros_like(fit.solution.rows)
    rows[:, fit.solution.kept] = reweighted(x, fit.weigher().working(frame)).upper
    return replace(fit.solution, rows=rows)


@register(hooks.deletion_diagnostics, RobustFit)
def _influence(fit: RobustFit) -> OfFrame[Influence]:
    rows = partial(_final_rows, fit.design, fit.weigher())
    return partial(Influence, rows, final_solution(fit), fit.df_residual, fit.unit)


def _final_rows(design: Design, weigher: Weigher, frame: ModelFrame) -> Scores:
    weighted = predictors(design, replace(frame, weights=weigher.working(frame)), weighted=True)
    return Scores(weighted, weigher.pearson(frame))


register(hooks.leverages, RobustFit)(lambda fit: measure(fit, "leverage"))
register(generics.plot, RobustFit)(plot_method(plot_diagnostics))

# Printouts and tables

register(hooks.method_name, RobustFit)(lambda _: ("robust", "linear"))
register(hooks.fit_failure, RobustFit)(lambda fit: "" if fit.converged else "did not converge")


@register(hooks.notes, RobustFit)
def _notes(fit: RobustFit) -> list[str]:
    has_weightless = nobs(fit) < fit.tally.kept and not by_case(fit.call)
    notes = {
        "The fit did not converge, so these estimates are not final. Raise maxit or, if they keep "
        'cycling, pass scale_est="Huber".': not fit.converged,
        "R stops before the estimates settle, so its numbers differ. These solve the estimating "
        "equations.": fit.converged and fit.r_stops_short,
        "Most rows are fitted exactly, so the scale is 0, and tests mean nothing.": not fit.s,
        "Rows of zero weight do not count. In R they shrink the scale.": has_weightless,
    }
    return [note for note, holds in notes.items() if holds]


@register(hooks.table_statistics, RobustFit)
def _table_statistics(fit: RobustFit, glanced: dict[str, Statistic]) -> dict[str, Statistic]:
    return {"n": glanced["n"], "ser": Statistic(fit.s, (fit.df_cases,))}


@register(tidy, RobustFit)
@wraps(tidy)
def _tidy(x: RobustFit, *arguments: Any, **options: Any) -> pd.DataFrame:
    """As in R, it has no p-values."""
    return default_method(tidy)(x, *arguments, **options).drop(columns="p.value")


@register(generics.glance, RobustFit)
def _glance(fit: RobustFit) -> pd.DataFrame:
    row = {"sigma": fit.s, "converged": fit.converged, "logLik": float(logLik(fit))}
    row |= {"AIC": AIC(fit), "BIC": BIC(fit), "deviance": fit.solution.rss, "nobs": nobs(fit)}
    return pd.DataFrame([row])


stores(
    "rlm",
    RobustFit,
    restore=factors.restored_with_sums(RobustFit),
    sums=factors.SUMS,
    column_means=MEANS,
    solution=factors.solution(),
    unit=AMOUNT,
    scale=AMOUNT.of("s"),
    stddev=AMOUNT,
    changes=amounts(None).of("conv"),
    converged=FLAG,
    r_stops_short=FLAG,
)
