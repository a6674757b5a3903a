"""The estimates' errors, covariance and intervals."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers, ratio, zero_filled
from rlinreg.errors import DataError, LimitError, RlinregError, listing, suggestion
from rlinreg.inference.distributions import t_multiplier, t_p_value
from rlinreg.interface.dispatch import NoMethod, generic, has_method
from rlinreg.interface.generics import deviance, df_residual
from rlinreg.interface.hooks import (
    Tested,
    coefficient_names,
    contrast_df,
    covariance_root,
    design_columns,
    equations,
    estimates,
    large_sample,
    residual_scale,
)
from rlinreg.interface.model import Model
from rlinreg.limits import CELLS
from rlinreg.linalg.dense import column_norms
from rlinreg.porting import check_keywords


@generic
def sigma(fit: Model) -> float:
    """The residual standard error: R's `sigma`.

    Args:
        fit: A fit.

    Returns:
        The root of the deviance over the residual degrees of freedom.

    >>> from rlinreg import data, lm, sigma
    >>> round(sigma(lm("dist ~ speed", data("cars"))), 4)
    15.3796
    """
    df = df_residual(fit)
    return math.sqrt(deviance(fit) / df) if df > 0 else math.nan


def kept(fit: Model) -> Integers:
    """The positions of the coefficients that are not aliased."""
    return (~np.isnan(estimates(fit))).nonzero()[0]


def is_rank_deficient(fit: Model) -> bool:
    return bool(np.isnan(estimates(fit)).any())


def over_all_coefficients(fit: Model, rows: Floats) -> Floats:
    """Something with a row for each kept coefficient, given zero rows for the aliased ones."""
    return zero_filled(rows, kept(fit), len(estimates(fit)))


class Reported(NamedTuple):
    """One of the `equations` of a fit, with its coefficients' `rows` among the `estimates`."""

    fit: Model
    equation: Model
    rows: Integers
    names: pd.Index

    @property
    def response(self) -> str:
        left = self.equation.recipe.written.left
        return left.text if left else ""


def reported(fit: Model) -> list[Reported]:
    """What a table or a plot of coefficients shows, which is no threshold or basis of a smooth."""
    names, parts, columns = coefficient_names(fit), equations(fit), design_columns(fit)
    # A curve's parameters multiply no columns, and are all shown.
    rows = np.flatnonzero((columns >= 0) | (parts[0] is fit and (columns < 0).all()))
    return [
        Reported(fit, part, own, names[own] if part is fit else coefficient_names(part))
        for part, own in zip(parts, np.split(rows, len(parts)), strict=True)
    ]


def require_tests(fit: Model) -> None:
    """Refuse a model, such as a biased one, whose covariance gives no valid tests."""
    if not has_method(contrast_df, fit):
        raise NoMethod(fit)


def require_residual_df(fit: Model) -> None:
    if not df_residual(fit):
        raise RlinregError(
            "The fit has no residual degrees of freedom, so nothing can be tested. Use fewer terms."
        )


def check_singular_ok(fit: Model, singular_ok: bool) -> None:
    if not checks.flag("singular_ok", singular_ok) and is_rank_deficient(fit):
        aliased = listing(coefficient_names(fit)[np.isnan(estimates(fit))])
        raise DataError(
            f"The fit is singular, with aliased coefficients ({aliased}). Drop those terms, or "
            "pass singular_ok=True."
        )


def usual_df(fit: Model, function: Tested, contrasts: Floats | None = None) -> Floats | float:
    """The degrees of freedom that a function takes by default, for these or each coefficient."""
    df = contrast_df(fit, contrasts)
    if fit.errors and contrasts is None:
        return fit.errors.df
    return math.inf if function in large_sample(fit) else df


def read_df(given: Any) -> float:
    """As in lmtest, 0 asks for z tests, as infinity does."""
    asks_for_z = isinstance(given, int | float) and given in (0, math.inf)
    return math.inf if asks_for_z else checks.positive("df", given)


def chosen_covariance(fit: Model, given: Floats | None = None) -> Floats | None:
    """The given matrix, or else the one that a report was asked to use, or None for the fit's."""
    return fit.errors.matrix if given is None and fit.errors else given


def shared_df(fit: Model) -> float:
    """The degrees of freedom, for a purpose that needs the same ones for every contrast."""
    df = contrast_df(fit, None)
    if isinstance(df, np.ndarray):
        raise NoMethod(fit)
    return df


def is_normal(df: Floats | float) -> bool:
    return bool(np.isinf(df).all())


def standard_errors(fit: Model, covariance: Floats | None = None) -> Floats:
    """For every coefficient, with NaN for an aliased one. `covariance` replaces the fit's own."""
    errors = estimates(fit).copy()
    if (covariance := chosen_covariance(fit, covariance)) is None:
        errors[~np.isnan(errors)] = residual_scale(fit) * column_norms(covariance_root(fit).T)
    else:
        errors[~np.isnan(errors)] = np.sqrt(covariance.diagonal())
    return errors


def coefficient_table(fit: Model) -> Floats:
    """The summary's numbers: the estimates, with their errors and tests if those are valid."""
    values = estimates(fit)
    if has_method(contrast_df, fit):
        return coefficient_tests(values, standard_errors(fit), usual_df(fit, "summary"))
    errors = [standard_errors(fit)] if has_method(covariance_root, fit) else []
    return np.column_stack([values, *errors])


def coefficient_headings(df: Floats | float) -> pd.Index:
    letter = "z" if is_normal(df) else "t"
    return _headings("Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)").view()


@lru_cache(maxsize=16)
def _headings(*names: str) -> pd.Index:
    """Making an Index takes as long as the numbers of a small table do."""
    return pd.Index(names, dtype=object)


def coefficient_tests(values: Floats, errors: Floats, df: Floats | float) -> Floats:
    """The numbers under the `coefficient_headings`."""
    t = ratio(values, errors)
    return np.array([values, errors, t, t_p_value(t, df)]).T


def intervals(values: Floats, errors: Floats, df: Floats | float, level: float) -> Floats:
    margins = t_multiplier(level, df) * errors
    return np.column_stack([values - margins, values + margins])


def kept_names(fit: Model) -> pd.Index:
    names, positions = coefficient_names(fit), kept(fit)
    return names.view() if len(positions) == len(names) else names[positions]


def unscaled_covariance(fit: Model) -> pd.DataFrame:
    if (rank := len(kept(fit))) ** 2 > CELLS:
        raise LimitError(
            f"The covariance of {rank:,} coefficients is past the limit of {CELLS:,} numbers. "
            "Their standard errors are in summary(fit).coefficients."
        )
    root = covariance_root(fit)
    return pd.DataFrame(root @ root.T, kept_names(fit), kept_names(fit), copy=False)


@generic
def vcov(fit: Any, complete: bool = True, **options: Any) -> pd.DataFrame:
    """The covariance matrix of the coefficients: R's `vcov`.

    Args:
        fit: A fit, or the result of `emmeans`. For ridge it is the ridge estimator's own.
        complete: Whether aliased coefficients get NaN, or are left out.

    Other Parameters:
        id (int): For `regsubsets`: which model, unless `size` chooses it.

    Returns:
        A row and a column for each coefficient.

    >>> from rlinreg import data, lm, vcov
    >>> vcov(lm("dist ~ speed", data("cars"))).round(3)
                 (Intercept)  speed
    (Intercept)       45.677 -2.659
    speed             -2.659  0.173
    """
    covariance, names = unscaled_covariance(fit) * residual_scale(fit) ** 2, coefficient_names(fit)
    if (chosen := chosen_covariance(fit)) is not None:
        covariance.iloc[:, :] = chosen
    check_keywords("vcov", options, ["fit", "complete"])
    if not checks.flag("complete", complete) or len(covariance) == len(names):
        return covariance
    full = np.full((len(names), len(names)), np.nan)
    full[np.ix_(kept(fit), kept(fit))] = covariance
    return pd.DataFrame(full, names.view(), names.view())


@generic
def confint(fit: Any, parm: Any = None, level: float = 0.95, **options: Any) -> pd.DataFrame:
    """Confidence intervals for the coefficients: R's `confint`.

    Args:
        fit: A fit, or the result of `coeftest` or of `emmeans`, whose options it then takes. A
            generalized linear model's intervals are those of the profile likelihood.
        parm: Some coefficients, by name or by position counted from 0.
        level: The intervals' coverage.

    Other Parameters:
        vcov (Any): A robust covariance, with `cluster` and `df`, as in `coeftest`. The intervals
            are then Wald's, as `coefci`'s are.
        method (str): For `lmer`: "profile", "Wald" or "boot", which takes `nsim` and `seed`. Its
            first rows are the variances' parameters, which `oldNames=False` names in full.
            `glmer` takes the first two.

    Returns:
        A row for each coefficient, with its lower and upper bounds.

    >>> from rlinreg import confint, data, lm
    >>> confint(lm("dist ~ speed", data("cars"))).round(3)
                  2.5 %  97.5 %
    (Intercept) -31.168  -3.990
    speed         3.097   4.768
    """
    df = usual_df(fit, "confint")
    check_keywords("confint", options, ["fit", "parm", "level", "vcov", "cluster"])
    return _wald_intervals(fit, parm, level, df)


@generic
def confint_default(fit: Model, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    """Wald's intervals, from the normal distribution: R's `confint.default`.

    `fit`, `parm` and `level` are as in `confint`.

    Returns:
        A row for each coefficient, with its lower and upper bounds.

    >>> from rlinreg import binomial, confint_default, data, glm
    >>> confint_default(glm("am ~ wt", binomial, data("mtcars")), "wt").round(3)
        2.5 %  97.5 %
    wt -6.839  -1.209
    """
    require_tests(fit)
    return _wald_intervals(fit, parm, level, math.inf)


def _wald_intervals(fit: Model, parm: Any, level: float, df: Floats | float) -> pd.DataFrame:
    level = checks.proportion("level", level)
    bounds = intervals(estimates(fit), standard_errors(fit), df, level)
    return interval_table(bounds, coefficient_names(fit), level, parm)


def interval_table(bounds: Floats, names: pd.Index, level: float, parm: Any = None) -> pd.DataFrame:
    # R gives the lower tail three digits, and the upper as many decimals.
    tail = 50 * (1 - level)
    decimals = len(np.format_float_positional(tail, 3, fractional=False).rstrip("0").split(".")[1])
    headings = [f"{percent:.{decimals}f} %" for percent in (tail, 100 - tail)]
    table = pd.DataFrame(bounds, names.view(), _headings(*headings).view(), copy=False)
    return table if parm is None else table.iloc[chosen_coefficients(names, parm)]


def chosen_coefficients(every: pd.Index, parm: Any) -> list[int]:
    names, positions = every.tolist(), []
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


def one_number(name: str, given: Any) -> float:
    """As in R, a vector of one number will do, such as a coefficient picked by a list."""
    numbers = checks.finite_array(name, given, "a number")
    if numbers.size > 1:
        raise checks.refusal(name, "one number", given)
    return float(numbers[0])
