"""The likelihood, and the information criteria built on it."""

import inspect
import math
from collections.abc import Callable
from typing import Any, Self

import pandas as pd

from rlinreg import checks
from rlinreg.display.numbers import format_number
from rlinreg.display.tables import CoefficientTests
from rlinreg.errors import warn
from rlinreg.frame.callers import variable_name
from rlinreg.generics.dispatch import NoMethod, generic
from rlinreg.generics.model import Model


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


@generic
def logLik(fit: object) -> LogLikelihood:
    """The log-likelihood: R's `logLik`. Its `df` counts an estimated error variance.

    >>> from rlinreg import data, lm, logLik
    >>> logLik(lm("mpg ~ wt", data("mtcars")))
    'log Lik.' -80.01471 (df=3)
    """
    raise NoMethod(fit)


def _formula_text(fit: Any) -> str:
    model: Any = fit.fit if isinstance(fit, CoefficientTests) else fit
    return model.call.formula.text


def _criterion(name: str, fits: tuple[Model, ...], penalty: Callable[[int], float]) -> Any:
    likelihoods = [logLik(fit) for fit in fits]
    values = [-2 * each + penalty(each.nobs) * each.df for each in likelihoods]
    if len(fits) == 1:
        return values[0]
    if len({each.nobs for each in likelihoods}) > 1:
        warn(f"The fits have different numbers of rows, so their {name}s cannot be compared.")
    labels = [variable_name(fit, _formula_text(fit)) for fit in fits]
    return pd.DataFrame({"df": [each.df for each in likelihoods], name: values}, labels)


@generic
def AIC(fit: Model, *others: Model, k: float = 2) -> Any:
    """Akaike's criterion, or for several fits a table of it: R's `AIC`.

    >>> from rlinreg import AIC, data, lm
    >>> round(AIC(lm("mpg ~ wt", data("mtcars"))), 4)
    166.0294
    """
    return _criterion("AIC", (fit, *others), lambda _: checks.non_negative("k", k))


@generic
def BIC(fit: Model, *others: Model) -> Any:
    """Schwarz's criterion, or for several fits a table of it: R's `BIC`.

    >>> from rlinreg import BIC, data, lm
    >>> round(BIC(lm("mpg ~ wt", data("mtcars"))), 4)
    170.4266
    """
    return _criterion("BIC", (fit, *others), math.log)


AIC.register(CoefficientTests)(inspect.unwrap(AIC))
BIC.register(CoefficientTests)(inspect.unwrap(BIC))


@generic
def extractAIC(fit: object, scale: float = 0, k: float = 2) -> tuple[int, float]:
    """The rank, and the AIC that `step` uses: R's `extractAIC`. A `scale` gives Mallows' Cp.

    >>> from rlinreg import data, extractAIC, lm
    >>> rank, aic = extractAIC(lm("mpg ~ wt", data("mtcars")))
    >>> rank, round(aic, 4)
    (2, 73.2174)
    """
    raise NoMethod(fit)
