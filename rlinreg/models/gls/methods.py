"""What a `gls` fit tells the rest of the package: its hooks, its methods, and what is saved."""

import math
from dataclasses import replace
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.errors import RlinregError
from rlinreg.inference.criteria import AIC, BIC
from rlinreg.inference.estimates import sigma
from rlinreg.inference.extractors import response_residuals
from rlinreg.inference.prediction import predict_regression
from rlinreg.inference.restricted import by_ml, is_restricted
from rlinreg.inference.update import update
from rlinreg.interface import generics, hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import LogLikelihood
from rlinreg.interface.model import default_method
from rlinreg.linalg.dense import invert_upper, squared_norms
from rlinreg.models.gls.fit import GlsFit
from rlinreg.models.gls.structures import TITLES, structure
from rlinreg.plots.canvas import GUIDE, fresh_axes
from rlinreg.plots.marks import draw_points
from rlinreg.regression_tables.description import Statistic
from rlinreg.saving import codecs, factors
from rlinreg.saving.documents import stores
from rlinreg.saving.plain import PLAIN

register(hooks.estimates, GlsFit)(lambda fit: fit.solution.coefficients)
register(hooks.solution, GlsFit)(lambda fit: fit.solution)
register(hooks.covariance_root, GlsFit)(lambda fit: fit.solution.covariance_root)
# As in R, the errors of the coefficients allow for their number even under ML.
register(hooks.residual_scale, GlsFit)(lambda fit: math.sqrt(fit.solution.rss / fit.df_residual))
register(hooks.large_sample, GlsFit)(
    lambda _: {"confint", "coeftest", "linearHypothesis", "waldtest"}
)
register(hooks.df_method, GlsFit)(lambda _: "satterthwaite")
register(hooks.notes, GlsFit)(lambda fit: fit.notes)
register(hooks.fit_failure, GlsFit)(lambda fit: "" if fit.converged else "did not converge")
register(hooks.method_name, GlsFit)(lambda _: ("generalized", "least squares"))
register(hooks.table_statistics, GlsFit)(lambda fit, known: known | {"bic": Statistic(BIC(fit))})
register(generics.nobs, GlsFit)(lambda fit: fit.tally.kept)
register(generics.df_residual, GlsFit)(lambda fit: fit.df_residual)
register(is_restricted, GlsFit)(lambda fit: fit.method == "REML")
register(by_ml, GlsFit)(lambda fit: fit if fit.method == "ML" else update(fit, method="ML"))
register(sigma, GlsFit)(lambda fit: fit.sigma)


@register(hooks.contrast_df, GlsFit)
def _contrast_df(fit: GlsFit, contrasts: Floats | None) -> Floats | float:
    """As in R, coefficients have the residual degrees of freedom, and means Satterthwaite's."""
    if not (fit.estimated and fit.converged):
        return fit.df_residual
    if contrasts is None:
        return np.full(fit.design.width, float(fit.df_residual))
    rows = contrasts[:, fit.solution.kept] @ fit.solution.covariance_root
    variations = _variations(fit).reshape(fit.estimated, rows.shape[1], -1)
    moves = np.einsum("ri,kij,rj->kr", rows, variations, rows)
    spread = np.square(np.nan_to_num(ratio(moves, squared_norms(rows)))).sum(axis=0)
    return 2 / (2 / generics.logLik(fit).nobs + spread)


def _variations(fit: GlsFit) -> Floats:
    """The `changes` of `vcov`, in the coordinates in which it is the identity."""
    if fit.variations is not None:
        return fit.variations
    problem, best = fit.problem()
    upper = problem.likelihood.factor(best)

    def covariance(parameters: Floats) -> Floats:
        moved = problem.likelihood.factor(parameters)
        root = upper[:-1, :-1] @ invert_upper(moved[:-1, :-1]) * moved[-1, -1] / upper[-1, -1]
        return root @ root.T

    return fit.changes(covariance).ravel()


@register(generics.logLik, GlsFit)
def _log_likelihood(fit: GlsFit) -> LogLikelihood:
    rows = fit.df_residual if fit.method == "REML" else fit.tally.kept
    return LogLikelihood(fit.log_likelihood, len(fit.solution.kept) + fit.estimated + 1, rows)


@register(generics.predict, GlsFit)
@wraps(predict_regression)
def _predict(fit: GlsFit, *arguments: Any, **options: Any) -> Any:
    if str(options.get("interval")) == "prediction":
        raise RlinregError('gls() fits have intervals only for means. Use interval="confidence".')
    return predict_regression(replace(fit, estimated=0), *arguments, **options)


@register(generics.resid, GlsFit)
def _resid(fit: GlsFit, type: str = "response") -> Any:
    if checks.choice("type", type, ("response", "pearson", "normalized")) == "response":
        return default_method(generics.resid)(fit)
    problem, best = fit.problem()
    order, frame, likelihood = problem.order, problem.frame, problem.likelihood
    logs = likelihood.log_deviations(best) + problem.log_sigma(best)
    values = response_residuals(hooks.mean_function(fit), frame)[order] * np.exp(-logs)
    if type == "normalized":
        values = likelihood.correlation.normalized(best[0], values)
    return fit.rows.per_row(lambda _: values[np.argsort(order)])


@register(generics.plot, GlsFit)
def _plot(x: GlsFit, ax: Any = None) -> Any:
    points = generics.fitted(x).to_numpy(), _resid(x, "pearson").to_numpy()
    axes = fresh_axes(ax)
    draw_points(axes, *points)
    axes.axhline(0, **GUIDE)
    axes.set(xlabel="Fitted values", ylabel="Standardized residuals")
    return axes


@register(generics.glance, GlsFit)
def _glance(fit: GlsFit) -> pd.DataFrame:
    row = {"sigma": fit.sigma, "df": len(fit.solution.kept), "logLik": fit.log_likelihood}
    return pd.DataFrame([row | {"AIC": AIC(fit), "BIC": BIC(fit), "df.residual": fit.df_residual}])


_STRUCTURE = codecs.record(
    structure,
    kind=codecs.choice(TITLES),
    form=codecs.TEXT.of(lambda asked: asked.form.text),
    value=PLAIN,
    fixed=PLAIN,
)
_NAMED = codecs.mapping(codecs.NUMBER).via(dict, lambda known: pd.Series(known, dtype=float))
stores(
    "gls",
    GlsFit,
    options=dict.fromkeys(["correlation", "weights"], codecs.optional(_STRUCTURE)),
    solution=factors.solution(),
    parameters=codecs.floats(None),
    estimated=codecs.COUNT,
    correlation=_NAMED.of("corStruct"),
    variance=_NAMED.of("varStruct"),
    sigma=codecs.AMOUNT,
    log_likelihood=codecs.NUMBER,
    converged=codecs.FLAG,
    notes=codecs.sequence(codecs.TEXT),
    variations=codecs.floats(None, finite=False).of(_variations),
)
