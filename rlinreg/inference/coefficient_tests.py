"""lmtest's `coeftest` and `coefci`: the coefficient table under any covariance."""

import math
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.display.tables import CoefficientTests
from rlinreg.errors import RlinregError
from rlinreg.generics.dispatch import generic
from rlinreg.generics.model import Model
from rlinreg.generics.primitives import solution, wald_df
from rlinreg.inference.criteria import logLik
from rlinreg.inference.estimates import (
    chosen_coefficients,
    coefficient_columns,
    coefficient_tests,
    confint,
    interval_table,
    intervals,
    kept_names,
    standard_errors,
)
from rlinreg.inference.given_covariance import annotated_covariance


@singledispatch
def coefficient_notes(fit: Model) -> list[str]:
    """How R's coefficients or their errors differ from the fit's, for `Note:` lines."""
    return []


@generic
def coeftest(
    fit: Model,
    vcov: Any = None,
    df: float | None = None,
    *,
    vcov_: Any = None,
    type: str | None = None,
    **options: Any,
) -> CoefficientTests:
    """The coefficient table under any covariance: R's `lmtest::coeftest`.

    `vcov` (also spelled `vcov_`, for R's `vcov.`) is a matrix, or a function of the fit.
    `type`, and any further keyword such as `cluster`, is passed on to such a function.
    `df=math.inf` gives z tests.

    >>> from rlinreg import coeftest, data, lm, vcovHC
    >>> coeftest(lm("dist ~ speed", data("cars")), vcov=vcovHC)["Std. Error"].round(4).to_dict()
    {'(Intercept)': 5.9318, 'speed': 0.4275}
    """
    own_df, solved = wald_df(fit), solution(fit)
    df = own_df if df is None else df
    is_normal = isinstance(df, int | float) and df in (0, math.inf)
    df = math.inf if is_normal else checks.positive("df", df)
    options |= {} if type is None else {"type": type}
    vcov, _, notes = annotated_covariance(fit, vcov, vcov_, **options)
    # As in lmtest, aliased coefficients have a row only under the fit's own covariance.
    if vcov is None:
        shown, errors = np.arange(fit.design.width), standard_errors(fit)
    else:
        shown, errors = solved.kept, np.sqrt(vcov.diagonal())
    tests = coefficient_tests(solved.coefficients[shown], errors, df)
    names = fit.design.names.view() if vcov is None else kept_names(fit)
    table = pd.DataFrame(tests, names, coefficient_columns(df), copy=False)
    result = CoefficientTests.of(table, df).noting(*coefficient_notes(fit), *notes)
    result.fit = fit
    return result


def _tested_fit(tests: CoefficientTests) -> Any:
    if tests.fit is None:
        raise RlinregError("This table does not hold the fit that it tests. Pass that fit instead.")
    return tests.fit


logLik.register(CoefficientTests)(lambda tests: logLik(_tested_fit(tests)))


@confint.register(CoefficientTests)
def _test_intervals(fit: CoefficientTests, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    level, (values, errors) = checks.proportion("level", level), fit.to_numpy(float)[:, :2].T
    table = interval_table(intervals(values, errors, fit.df, level), fit.index.view(), level)
    if parm is None:
        return table
    names, wanted = fit.index.tolist(), parm if pd.api.types.is_list_like(parm) else [parm]
    positions = (
        names.index(each) if isinstance(each, str) and each in names else each for each in wanted
    )
    subject = "parm must name a coefficient, or its position"
    return table.iloc[[checks.count(subject, each, 0, len(names) - 1) for each in positions]]


@generic
def coefci(
    fit: Model,
    parm: Any = None,
    level: float = 0.95,
    vcov: Any = None,
    df: float | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Wald intervals under any covariance: R's `lmtest::coefci`, and `confint` of a `coeftest`.

    >>> from rlinreg import coefci, data, lm, vcovHC
    >>> coefci(lm("dist ~ speed", data("cars")), "speed", vcov=vcovHC, type="HC1").round(3)
           2.5 %  97.5 %
    speed  3.114   4.751
    """
    tests = coeftest(fit, vcov, df, **options)
    # Aliased coefficients keep their places, so that positions mean what they do in `coef`.
    bounds = np.full((fit.design.width, 2), np.nan)
    level, (values, errors) = checks.proportion("level", level), tests.to_numpy()[:, :2].T
    tested = solution(fit).kept if len(tests) < len(bounds) else ...
    bounds[tested] = intervals(values, errors, tests.df, level)
    table = interval_table(bounds, fit.design.names.view(), level)
    return table if parm is None else table.iloc[chosen_coefficients(fit, parm)]
