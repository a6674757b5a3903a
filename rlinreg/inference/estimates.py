"""The estimates' errors, covariance and intervals."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.errors import LimitError, RlinregError, listing, suggestion
from rlinreg.generics.dispatch import generic
from rlinreg.generics.extractors import deviance, df_residual
from rlinreg.generics.model import Model
from rlinreg.generics.primitives import estimates, require_tests, residual_scale, solution, wald_df
from rlinreg.inference.distributions import ratio, t_multiplier, t_test
from rlinreg.limits import CELLS
from rlinreg.solver.linear_algebra import column_norms

_T_COLUMNS, _Z_COLUMNS = (
    pd.Index(["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"], dtype=object)
    for letter in "tz"
)


@generic
def sigma(fit: Model) -> float:
    """The residual standard error: R's `sigma`.

    >>> from rlinreg import data, lm, sigma
    >>> round(sigma(lm("dist ~ speed", data("cars"))), 4)
    15.3796
    """
    df = df_residual(fit)
    return math.sqrt(deviance(fit) / df) if df > 0 else math.nan


def standard_errors(fit: Model) -> Floats:
    """For every coefficient, with NaN for an aliased one."""
    errors, solved = np.full(fit.design.width, np.nan), solution(fit)
    errors[solved.kept] = residual_scale(fit) * column_norms(solved.covariance_root.T)
    return errors


def coefficient_columns(df: float) -> pd.Index:
    return (_Z_COLUMNS if df == math.inf else _T_COLUMNS).view()


def coefficient_tests(values: Floats, errors: Floats, df: float) -> Floats:
    """The numbers under the `coefficient_columns`."""
    t = ratio(values, errors)
    return np.array([values, errors, t, t_test(t, df)]).T


def intervals(values: Floats, errors: Floats, df: float, level: float) -> Floats:
    margins = t_multiplier(level, df) * errors
    return np.column_stack([values - margins, values + margins])


def kept_names(fit: Model) -> pd.Index:
    names, solved = fit.design.names, solution(fit)
    return names.view() if solved.is_full_rank else names[solved.kept]


def unscaled_covariance(fit: Model) -> pd.DataFrame:
    solved = solution(fit)
    if (rank := len(solved.kept)) ** 2 > CELLS:
        raise LimitError(
            f"The covariance of {rank:,} coefficients is past the limit of {CELLS:,} numbers. "
            "Their standard errors are in summary(fit).coefficients."
        )
    root = solved.covariance_root
    return pd.DataFrame(root @ root.T, kept_names(fit), kept_names(fit), copy=False)


@generic
def vcov(fit: Model, complete: bool = True) -> pd.DataFrame:
    """The covariance matrix of the coefficients: R's `vcov`.

    Aliased coefficients get NaN, or with `complete=False` are left out. For a ridge fit it is the
    ridge estimator's own covariance.

    >>> from rlinreg import data, lm, vcov
    >>> vcov(lm("dist ~ speed", data("cars"))).round(3)
                 (Intercept)  speed
    (Intercept)       45.677 -2.659
    speed             -2.659  0.173
    """
    covariance, solved = unscaled_covariance(fit) * residual_scale(fit) ** 2, solution(fit)
    if not checks.flag("complete", complete) or solved.is_full_rank:
        return covariance
    full = np.full((fit.design.width, fit.design.width), np.nan)
    full[np.ix_(solved.kept, solved.kept)] = covariance
    return pd.DataFrame(full, fit.design.names.view(), fit.design.names.view())


@generic
def confint(fit: Model, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    """Confidence intervals for the coefficients: R's `confint`.

    `parm` picks coefficients by name, or by position counted from 0. A generalized linear model's
    intervals are those of the profile likelihood.

    >>> from rlinreg import confint, data, lm
    >>> confint(lm("dist ~ speed", data("cars"))).round(3)
                  2.5 %  97.5 %
    (Intercept) -31.168  -3.990
    speed         3.097   4.768
    """
    return _wald_intervals(fit, parm, level, wald_df(fit))


@generic
def confint_default(fit: Model, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    """Wald's intervals, from the normal distribution: R's `confint.default`.

    >>> from rlinreg import binomial, confint_default, data, glm
    >>> confint_default(glm("am ~ wt", binomial, data("mtcars")), "wt").round(3)
        2.5 %  97.5 %
    wt -6.839  -1.209
    """
    require_tests(fit)
    return _wald_intervals(fit, parm, level, math.inf)


def _wald_intervals(fit: Model, parm: Any, level: float, df: float) -> pd.DataFrame:
    level = checks.proportion("level", level)
    bounds = intervals(estimates(fit), standard_errors(fit), df, level)
    table = interval_table(bounds, fit.design.names.view(), level)
    return table if parm is None else table.iloc[chosen_coefficients(fit, parm)]


def interval_table(bounds: Floats, names: pd.Index, level: float) -> pd.DataFrame:
    return pd.DataFrame(bounds, names, _percentages(level).copy(deep=True), copy=False)


@lru_cache(maxsize=16)
def _percentages(level: float) -> pd.Index:
    """R gives the lower tail three digits, and the upper as many decimals."""
    tail = 50 * (1 - level)
    decimals = len(np.format_float_positional(tail, 3, fractional=False).rstrip("0").split(".")[1])
    return pd.Index([f"{percent:.{decimals}f} %" for percent in (tail, 100 - tail)])


def chosen_coefficients(fit: Model, parm: Any) -> list[int]:
    names, positions = fit.design.names.tolist(), []
    if parm is None:
        return list(range(len(names)))
    for each in parm if pd.api.types.is_list_like(parm) and not isinstance(parm, dict) else [parm]:
        if not isinstance(each, str):
            positions.append(checks.count("A position in parm", each, 0, len(names) - 1))
        elif each in names:
            positions.append(names.index(each))
        else:
            advice = suggestion(each, names) or f" It has: {listing(names) or 'none'}."
            raise RlinregError(f"The fit has no coefficient {listing([each])}.{advice}")
    return positions
