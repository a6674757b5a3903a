"""The likelihood, and the information criteria built on it."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.analysis.distributions import ratio
from rlinreg.display.numbers import format_number
from rlinreg.errors import warn
from rlinreg.frame.callers import variable_name
from rlinreg.model.fit import Fit, require_least_squares


class LogLikelihood(float):
    """A number that also has `df`, the count of parameters, and `nobs`."""

    df: int
    nobs: int

    def __new__(cls, value: float, df: int = 0, nobs: int = 0) -> Self:
        number = super().__new__(cls, value)
        number.df, number.nobs = df, nobs
        return number

    def __repr__(self) -> str:
        return f"'log Lik.' {format_number(float(self))} (df={self.df})"


def misfit_score(rss: Any, rows: int) -> Any:
    """Minus twice the log-likelihood, less a constant."""
    with np.errstate(divide="ignore"):
        return rows * np.log(np.divide(rss, rows))


def logLik(fit: Fit) -> LogLikelihood:
    """The Gaussian log-likelihood: R's `logLik`. Its `df` counts the error variance.

    >>> from rlinreg import data, lm, logLik
    >>> logLik(lm("mpg ~ wt", data("mtcars")))
    'log Lik.' -80.01471 (df=3)
    """
    return _log_likelihood(fit, "logLik")


def _log_likelihood(fit: Fit, function: str) -> LogLikelihood:
    require_least_squares(fit, function)
    rows = fit.reduced.triangle.observations
    deviance = misfit_score(fit.rss, rows) + rows * (math.log(2 * math.pi) + 1)
    return LogLikelihood((fit.reduced.log_weight - deviance) / 2, fit.rank + 1, rows)


def _criterion(name: str, fits: tuple[Fit, ...], penalty: Callable[[int], float]) -> Any:
    likelihoods = [_log_likelihood(fit, name) for fit in fits]
    values = [-2 * each + penalty(each.nobs) * each.df for each in likelihoods]
    if len(fits) == 1:
        return values[0]
    if len({each.nobs for each in likelihoods}) > 1:
        warn(f"The fits have different numbers of rows, so their {name}s cannot be compared.")
    labels = [variable_name(fit, fit.problem.request.formula.text) for fit in fits]
    return pd.DataFrame({"df": [each.df for each in likelihoods], name: values}, labels)


def AIC(fit: Fit, *others: Fit, k: float = 2) -> Any:
    """Akaike's criterion, or for several fits a table of it: R's `AIC`.

    >>> from rlinreg import AIC, data, lm
    >>> round(AIC(lm("mpg ~ wt", data("mtcars"))), 4)
    166.0294
    """
    return _criterion("AIC", (fit, *others), lambda _: checks.non_negative("k", k))


def BIC(fit: Fit, *others: Fit) -> Any:
    """Schwarz's criterion, or for several fits a table of it: R's `BIC`.

    >>> from rlinreg import BIC, data, lm
    >>> round(BIC(lm("mpg ~ wt", data("mtcars"))), 4)
    170.4266
    """
    return _criterion("BIC", (fit, *others), math.log)


def selection_score(rss: Any, rank: Any, rows: int, scale: float, k: float) -> Any:
    """The AIC that `step` compares or, with a known error variance `scale`, Mallows' Cp."""
    return (ratio(rss, scale) - rows if scale else misfit_score(rss, rows)) + k * rank


def extractAIC(fit: Fit, scale: float = 0, k: float = 2) -> tuple[int, float]:
    """The rank, and the AIC that `step` uses: R's `extractAIC`. A `scale` gives Mallows' Cp.

    >>> from rlinreg import data, extractAIC, lm
    >>> rank, aic = extractAIC(lm("mpg ~ wt", data("mtcars")))
    >>> rank, round(aic, 4)
    (2, 73.2174)
    """
    require_least_squares(fit, "extractAIC")
    scale, k = checks.non_negative("scale", scale), checks.non_negative("k", k)
    # As in R, each row of zero weight counts here as one more parameter.
    rows = fit.reduced.tally.kept
    edf = rows - int(fit.df_residual)
    return edf, float(selection_score(fit.rss, edf, rows, scale, k))
