"""The information criteria."""

import math
from collections.abc import Callable
from typing import Any, overload

import pandas as pd

from rlinreg import checks
from rlinreg.display.tables import CoefficientTests
from rlinreg.errors import warn
from rlinreg.frame.callers import variable_name
from rlinreg.interface.dispatch import generic
from rlinreg.interface.generics import logLik
from rlinreg.interface.model import Model

Fit = Model | CoefficientTests


def _criterion(name: str, fits: tuple[Any, ...], penalty: Callable[[int], float]) -> Any:
    likelihoods = [logLik(fit) for fit in fits]
    values = [-2 * each + penalty(each.nobs) * each.df for each in likelihoods]
    if len(fits) == 1:
        return values[0]
    if len({each.nobs for each in likelihoods}) > 1:
        warn(f"The fits have different numbers of rows, so their {name}s cannot be compared.")
    models: Any = (fit.fit if isinstance(fit, CoefficientTests) else fit for fit in fits)
    labels = list(map(variable_name, fits, (model.call.formula.text for model in models)))
    return pd.DataFrame({"df": [each.df for each in likelihoods], name: values}, labels)


@overload
def AIC(fit: Fit, *, k: float = 2) -> float: ...
@overload
def AIC(fit: Fit, other: Fit, /, *others: Fit, k: float = 2) -> pd.DataFrame: ...
@generic
def AIC(fit: Fit, *others: Fit, k: float = 2) -> Any:
    """Akaike's criterion, or for several fits a table of it: R's `AIC`.

    Args:
        fit: A fit that has a likelihood, or its `coeftest`.
        *others: More fits, to the same rows.
        k: The penalty for each parameter.

    Returns:
        A number, or a table with each fit's `df` and criterion.

    >>> from rlinreg import AIC, data, lm
    >>> round(AIC(lm("mpg ~ wt", data("mtcars"))), 4)
    166.0294
    """
    return _criterion("AIC", (fit, *others), lambda _: checks.non_negative("k", k))


@overload
def BIC(fit: Fit) -> float: ...
@overload
def BIC(fit: Fit, other: Fit, /, *others: Fit) -> pd.DataFrame: ...
@generic
def BIC(fit: Fit, *others: Fit) -> Any:
    """Schwarz's criterion, or for several fits a table of it: R's `BIC`.

    `fit` and `others` are as in `AIC`.

    Returns:
        A number, or a table with each fit's `df` and criterion.

    >>> from rlinreg import BIC, data, lm
    >>> round(BIC(lm("mpg ~ wt", data("mtcars"))), 4)
    170.4266
    """
    return _criterion("BIC", (fit, *others), math.log)
