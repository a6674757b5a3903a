"""The Gaussian likelihood of a least-squares fit."""

import math
from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import ratio
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import LogLikelihood, extractAIC, logLik, nobs
from rlinreg.models.least_squares.fit import LeastSquaresFit


def _profile_deviance(rss: Any, rows: int) -> Any:
    """Minus twice the log-likelihood, less a constant."""
    with np.errstate(divide="ignore"):
        return rows * np.log(np.divide(rss, rows))


def selection_score(rss: Any, rank: Any, rows: int, scale: float, k: float) -> Any:
    """The AIC that `step` compares or, with a known error variance `scale`, Mallows' Cp."""
    return (ratio(rss, scale) - rows if scale else _profile_deviance(rss, rows)) + k * rank


@register(logLik, LeastSquaresFit)
def _log_likelihood(fit: LeastSquaresFit, REML: bool = False) -> LogLikelihood:
    """The restricted likelihood is that of the residuals alone."""
    rows = nobs(fit) - checks.flag("REML", REML) * fit.rank
    deviance = _profile_deviance(fit.rss, rows) + rows * (math.log(2 * math.pi) + 1)
    if REML:
        deviance += 2 * np.log(np.abs(fit.solution.upper.diagonal())).sum()
    return LogLikelihood((fit.reduced.log_weight - deviance) / 2, fit.rank + 1, rows)


@register(extractAIC, LeastSquaresFit)
def _extract_aic(fit: LeastSquaresFit, scale: float = 0, k: float = 2) -> tuple[int, float]:
    scale, k = checks.non_negative("scale", scale), checks.non_negative("k", k)
    # As in R, each row of zero weight counts here as one more parameter.
    rows = fit.tally.kept
    edf = rows - fit.df_residual
    return edf, float(selection_score(fit.rss, edf, rows, scale, k))
