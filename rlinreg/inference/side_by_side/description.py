"""What a table of models says of each one.

These generics have a method for any model, so a new one registers only what is its own.
"""

import math
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.generics.dispatch import generic
from rlinreg.generics.extractors import nobs
from rlinreg.generics.model import Model
from rlinreg.generics.primitives import estimates, solution, wald_df
from rlinreg.generics.reports import glance
from rlinreg.inference.estimates import coefficient_tests, standard_errors


class Statistic(NamedTuple):
    """`note` says how R's value differs, if it does."""

    value: float
    df: tuple[float, ...] = ()
    p_value: float = math.nan
    error: float = math.nan
    note: str = ""


@generic
def method_name(fit: Model) -> tuple[str, ...]:
    """The estimator's name, on one line or two."""
    return (fit.call.fitter.name,)


@generic
def coefficient_table(fit: Model) -> Floats:
    """Estimates, errors, t and p. A model with no valid tests has NaN for those that it lacks."""
    values = estimates(fit)
    errors = standard_errors(fit) if solution.handles(fit) else np.full(len(values), np.nan)
    numbers = coefficient_tests(values, errors, wald_df(fit) if wald_df.handles(fit) else math.inf)
    if not wald_df.handles(fit):
        numbers[:, 2:] = np.nan
    return numbers


@generic
def interval_df(fit: Model) -> float:
    """The degrees of freedom of the Wald intervals, as in `confint`. NaN if it has none."""
    return wald_df(fit) if wald_df.handles(fit) else math.nan


@generic
def fit_failure(fit: Model) -> str:
    """Why the estimates are not final, such as "did not converge", or "" if they are."""
    return ""


@generic
def fit_statistics(fit: Model) -> dict[str, Statistic]:
    """The statistics under a model's column, by stargazer's codes."""
    return glanced_statistics(fit)


def glanced_statistics(fit: Model) -> dict[str, Statistic]:
    """Those that `glance` has. As in R, the likelihood stands in where there is no R squared."""
    row = glance(fit).iloc[0].to_dict() if glance.handles(fit) else {}

    def statistic(name: str, *df: str, p_value: str = "") -> Statistic:
        known = tuple(row[each] for each in df) if all(each in row for each in df) else ()
        return Statistic(row.get(name, math.nan), known, row.get(p_value, math.nan))

    found = {"n": Statistic(nobs(fit))} if nobs.handles(fit) else {}
    if "r.squared" not in row:
        return found | {"ll": statistic("logLik"), "aic": statistic("AIC")}
    return found | {
        "rsq": statistic("r.squared"),
        "adj.rsq": statistic("adj.r.squared"),
        "ser": statistic("sigma", "df.residual"),
        "f": statistic("statistic", "df", "df.residual", p_value="p.value"),
    }
