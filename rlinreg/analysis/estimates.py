"""The estimates' errors, covariance and intervals."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.analysis.distributions import ratio, t_multiplier, t_test
from rlinreg.arrays import Floats
from rlinreg.errors import LimitError, RlinregError, listing, suggestion
from rlinreg.limits import CELLS
from rlinreg.model.fit import Fit, require_fit, require_least_squares
from rlinreg.solver.linear_algebra import column_norms

TEST_COLUMNS = pd.Index(["Estimate", "Std. Error", "t value", "Pr(>|t|)"], dtype=object)


def sigma(fit: Fit) -> float:
    """The residual standard error: R's `sigma`.

    >>> from rlinreg import data, lm, sigma
    >>> round(sigma(lm("dist ~ speed", data("cars"))), 4)
    15.3796
    """
    df = require_fit(fit, "sigma").df_residual
    return math.sqrt(fit.rss / df) if df > 0 else math.nan


def standard_errors(fit: Fit) -> Floats:
    """For every coefficient, with NaN for an aliased one."""
    errors = np.full(fit.design.width, np.nan)
    errors[fit.solution.kept] = sigma(fit) * column_norms(fit.solution.covariance_root.T)
    return errors


def coefficient_tests(estimates: Floats, errors: Floats, df: float) -> Floats:
    """The four columns of `TEST_COLUMNS`."""
    t = ratio(estimates, errors)
    return np.array([estimates, errors, t, t_test(t, df)]).T


def intervals(estimates: Floats, errors: Floats, df: float, level: float) -> Floats:
    margins = t_multiplier(level, df) * errors
    return np.column_stack([estimates - margins, estimates + margins])


def kept_names(fit: Fit) -> pd.Index:
    names = fit.design.names
    return names.view() if fit.rank == len(names) else names[fit.solution.kept]


def unscaled_covariance(fit: Fit) -> pd.DataFrame:
    if fit.rank**2 > CELLS:
        raise LimitError(
            f"The covariance of {fit.rank:,} coefficients is past the limit of {CELLS:,} numbers. "
            "Their standard errors are in summary(fit).coefficients."
        )
    root = fit.solution.covariance_root
    return pd.DataFrame(root @ root.T, kept_names(fit), kept_names(fit), copy=False)


def vcov(fit: Fit, complete: bool = True) -> pd.DataFrame:
    """The covariance matrix of the coefficients: R's `vcov`.

    Aliased coefficients get NaN, or with `complete=False` are left out. For a ridge fit it is the
    ridge estimator's own covariance.

    >>> from rlinreg import data, lm, vcov
    >>> vcov(lm("dist ~ speed", data("cars"))).round(3)
                 (Intercept)  speed
    (Intercept)       45.677 -2.659
    speed             -2.659  0.173
    """
    covariance = unscaled_covariance(require_fit(fit, "vcov")) * sigma(fit) ** 2
    if not checks.flag("complete", complete) or fit.solution.is_full_rank:
        return covariance
    full = np.full((fit.design.width, fit.design.width), np.nan)
    full[np.ix_(fit.solution.kept, fit.solution.kept)] = covariance
    return pd.DataFrame(full, fit.design.names.view(), fit.design.names.view())


def confint(fit: Fit, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    """Confidence intervals for the coefficients: R's `confint`.

    `parm` picks coefficients by name, or by position counted from 0.

    >>> from rlinreg import confint, data, lm
    >>> confint(lm("dist ~ speed", data("cars"))).round(3)
                  2.5 %  97.5 %
    (Intercept) -31.168  -3.990
    speed         3.097   4.768
    """
    solution = require_least_squares(fit, "confint")
    level = checks.proportion("level", level)
    bounds = intervals(solution.coefficients, standard_errors(fit), fit.df_residual, level)
    table = pd.DataFrame(bounds, fit.design.names.view(), _percentages(level), copy=False)
    return table if parm is None else table.iloc[_chosen(parm, fit.design.names.tolist())]


def _percentages(level: float) -> list[str]:
    """R gives the lower tail three digits, and the upper as many decimals."""
    tail = 50 * (1 - level)
    decimals = len(np.format_float_positional(tail, 3, fractional=False).rstrip("0").split(".")[1])
    return [f"{percent:.{decimals}f} %" for percent in (tail, 100 - tail)]


def _chosen(parm: Any, names: list[str]) -> list[int]:
    positions = []
    for each in parm if pd.api.types.is_list_like(parm) else [parm]:
        if not isinstance(each, str):
            positions.append(checks.count("A position in parm", each, 0, len(names) - 1))
        elif each in names:
            positions.append(names.index(each))
        else:
            advice = suggestion(each, names) or f" It has: {listing(names) or 'none'}."
            raise RlinregError(f"The fit has no coefficient {listing([each])}.{advice}")
    return positions
