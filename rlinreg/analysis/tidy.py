"""broom's tidy tables, with broom's column names."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from rlinreg import checks
from rlinreg.analysis.distributions import f_test
from rlinreg.analysis.estimates import coefficient_tests, intervals, standard_errors
from rlinreg.analysis.inference.anova import Comparison
from rlinreg.analysis.inference.criteria import AIC, BIC, logLik
from rlinreg.analysis.inference.wald import HypothesisTable
from rlinreg.analysis.summary import RidgeSummary, summary
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.display.tables import AnovaTable, CoefficientTests
from rlinreg.model.fit import Fit, require_fit, require_least_squares

_COEFFICIENT_COLUMNS = ["estimate", "std.error", "statistic", "p.value"]
_ANOVA_COLUMNS = {
    "Df": "df",
    "Res.Df": "df.residual",
    "RSS": "rss",
    "Mean Sq": "meansq",
    **dict.fromkeys(["Sum Sq", "Sum of Sq"], "sumsq"),
    **dict.fromkeys(["F", "F value", "Chisq"], "statistic"),
    **dict.fromkeys(["Pr(>F)", "Pr(>Chi)", "Pr(>Chisq)"], "p.value"),
}


def tidy(x: Any, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
    """A row for each coefficient of a fit, or for each row of a test's table: R's `broom::tidy`.

    A ridge fit has only estimates and their standard errors.

    >>> from rlinreg import data, lm, tidy
    >>> tidy(lm("dist ~ speed", data("cars"))).round(3)
              term  estimate  std.error  statistic  p.value
    0  (Intercept)   -17.579      6.758     -2.601    0.012
    1        speed     3.932      0.416      9.464    0.000
    """
    conf_int = checks.flag("conf_int", conf_int)
    level = checks.proportion("conf_level", conf_level)
    if isinstance(x, HypothesisTest):
        row = {"statistic": x.statistic, "p.value": x.p_value, "parameter": x.parameter}
        return pd.DataFrame([row | {"method": x.method}])
    if isinstance(x, AnovaTable):
        return _tidy_anova(x)
    if isinstance(x, CoefficientTests):
        tests, names, df = x.to_numpy()[:, :4], x.index, x.df
    else:
        fit = require_fit(x, "tidy")
        if conf_int:
            require_least_squares(fit, "confint")
        names, df = fit.design.names, fit.df_residual
        tests = coefficient_tests(fit.solution.coefficients, standard_errors(fit), df)
        tests = tests[:, :2] if fit.ridge else tests
    table = pd.DataFrame(tests, columns=_COEFFICIENT_COLUMNS[: tests.shape[1]])
    if conf_int:
        table[["conf.low", "conf.high"]] = intervals(tests[:, 0], tests[:, 1], df, level)
    return _with_terms(table, names)


def _tidy_anova(anova: AnovaTable) -> pd.DataFrame:
    table = anova.rename(columns=_ANOVA_COLUMNS)
    if isinstance(anova, HypothesisTable):
        # Each restriction gets a row, and every row repeats the joint test.
        joint = table.iloc[-1]
        order = ["statistic", "p.value", "df.residual", "rss", "df", "sumsq"]
        return anova.restrictions.assign(**{name: joint[name] for name in order if name in joint})
    return _with_terms(table, anova.formulas if isinstance(anova, Comparison) else anova.index)


def _with_terms(table: pd.DataFrame, terms: Iterable[object]) -> pd.DataFrame:
    result = table.reset_index(drop=True)
    result.insert(0, "term", [str(term) for term in terms])
    return result


def glance(fit: Fit) -> pd.DataFrame:
    """One row of statistics about a fit: R's `broom::glance`.

    A ridge fit has its penalty, effective degrees of freedom and GCV in place of the tests.

    >>> from rlinreg import data, glance, lm
    >>> glance(lm("dist ~ speed", data("cars")))[["r.squared", "AIC", "nobs"]].round(3)
       r.squared      AIC  nobs
    0      0.651  419.157    50
    """
    result = summary(require_fit(fit, "glance"))
    if isinstance(result, RidgeSummary):
        row = {
            "lambda": fit.ridge,
            "sigma": result.sigma,
            "df": result.effective_df,
            "GCV": result.gcv,
        }
    else:
        f, df, _ = [math.nan] * 3 if result.fstatistic is None else result.fstatistic
        row = {
            "r.squared": result.r_squared,
            "adj.r.squared": result.adj_r_squared,
            "sigma": result.sigma,
            "statistic": f,
            "p.value": float(f_test(f, df, fit.df_residual)),
            "df": df,
            "logLik": float(logLik(fit)),
            "AIC": AIC(fit),
            "BIC": BIC(fit),
        }
    observations = fit.reduced.triangle.observations
    return pd.DataFrame(
        [row | {"deviance": fit.rss, "df.residual": fit.df_residual, "nobs": observations}]
    )
