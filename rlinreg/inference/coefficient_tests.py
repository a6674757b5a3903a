"""lmtest's `coeftest` and `coefci`: the coefficient table under any covariance."""

from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.display.tables import CoefficientTests
from rlinreg.errors import RlinregError
from rlinreg.inference.covariances.given import annotated_covariance, failure_notes
from rlinreg.inference.estimates import (
    coefficient_headings,
    coefficient_tests,
    confint,
    interval_table,
    intervals,
    kept,
    kept_names,
    read_df,
    standard_errors,
    usual_df,
)
from rlinreg.interface.dispatch import generic, has_method, register
from rlinreg.interface.generics import LogLikelihood, logLik, nobs
from rlinreg.interface.hooks import coefficient_names, estimates
from rlinreg.interface.model import Model, all_notes


@generic
def coeftest(
    fit: Any, vcov: Any = None, df: float | None = None, *, vcov_: Any = None, **options: Any
) -> CoefficientTests:
    """The coefficient table under any covariance: R's `lmtest::coeftest`.

    Args:
        fit: A fit, or the result of `bgtest`.
        vcov: A matrix, a function of the fit, a type of `vcovHC` such as "HC3", or clusters such as
            "~ firm". R's `vcov.` is also spelled `vcov_`.
        df: Other degrees of freedom. `math.inf` or 0 gives z tests.
        **options: For a function in `vcov`, such as `type`. With no function, `cluster="firm"` asks
            for `vcovCL`, and `vcov` may name its type.

    Returns:
        A DataFrame of estimates, errors, t or z values and p-values, which prints as R's does.

    >>> from rlinreg import coeftest, data, lm, vcovHC
    >>> coeftest(lm("dist ~ speed", data("cars")), vcov=vcovHC)["Std. Error"].round(4).to_dict()
    {'(Intercept)': 5.9318, 'speed': 0.4275}
    """
    own_df = usual_df(fit, "coeftest")
    dfs = own_df if df is None else read_df(df)
    if options.get("type", "") is None:
        del options["type"]
    covariance, _, notes = annotated_covariance(fit, vcov, vcov_, **options)
    tests = coefficient_tests(estimates(fit), standard_errors(fit, covariance), dfs)
    names = coefficient_names(fit).view()
    # As in lmtest, aliased coefficients have a row only under the fit's own covariance.
    if covariance is not None:
        tests, names = tests[kept(fit)], kept_names(fit)
        dfs = dfs[kept(fit)] if isinstance(dfs, np.ndarray) else dfs
    table = pd.DataFrame(tests, names, coefficient_headings(dfs), copy=False)
    # The fit's own notes already tell of any failure.
    result = CoefficientTests.of(table, dfs).noting(
        *all_notes(fit), *notes[len(failure_notes(fit)) :]
    )
    result.fit, left = fit, fit.recipe.written.left
    result.nobs = nobs(fit) if has_method(nobs, fit) else None
    result.response = left.text if left else ""
    return result


@register(logLik, CoefficientTests)
def _log_likelihood(tests: CoefficientTests) -> LogLikelihood:
    if tests.fit is None:
        raise RlinregError("This table does not hold the fit that it tests. Pass that fit instead.")
    return logLik(tests.fit)


@register(confint, CoefficientTests)
def _test_intervals(fit: CoefficientTests, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    level, (values, errors) = checks.proportion("level", level), fit.to_numpy(float)[:, :2].T
    return interval_table(intervals(values, errors, fit.df, level), fit.index, level, parm)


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

    `parm` and `level` are as in `confint`, and `fit`, `vcov`, `df` and the rest as in `coeftest`.

    Returns:
        A row for each coefficient, with its lower and upper bounds.

    >>> from rlinreg import coefci, data, lm, vcovHC
    >>> coefci(lm("dist ~ speed", data("cars")), "speed", vcov=vcovHC, type="HC1").round(3)
           2.5 %  97.5 %
    speed  3.114   4.751
    """
    tests = coeftest(fit, vcov, df, **options)
    # Aliased coefficients keep their places, so that positions mean what they do in `coef`.
    bounds = np.full((len(estimates(fit)), 2), np.nan)
    level, (values, errors) = checks.proportion("level", level), tests.to_numpy()[:, :2].T
    tested = kept(fit) if len(tests) < len(bounds) else ...
    bounds[tested] = intervals(values, errors, tests.df, level)
    return interval_table(bounds, coefficient_names(fit), level, parm)
