"""broom's tidy tables, with broom's column names."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.display.tables import AnovaTable, CoefficientTests
from rlinreg.inference.comparison import Comparison
from rlinreg.inference.covariances.reporting import Method, covariance_taken, no_coefficient_tests
from rlinreg.inference.estimates import (
    chosen_covariance,
    coefficient_table,
    confint,
    standard_errors,
    usual_df,
)
from rlinreg.inference.wald import HypothesisTable
from rlinreg.interface.dispatch import around, generic, register
from rlinreg.interface.hooks import coefficient_names
from rlinreg.interface.model import Errors, Model
from rlinreg.porting import check_keywords

_COEFFICIENT_COLUMNS = ["estimate", "std.error", "statistic", "p.value"]
_PARAMETER_COLUMNS = {"num df": "num.df", "denom df": "den.df"}
_ANOVA_COLUMNS = {
    "Df": "df",
    **dict.fromkeys(["Res.Df", "Resid. Df", "Df.res"], "df.residual"),
    "Deviance": "deviance",
    "Resid. Dev": "residual.deviance",
    "RSS": "rss",
    "Mean Sq": "meansq",
    **dict.fromkeys(["Sum Sq", "Sum of Sq"], "sumsq"),
    **dict.fromkeys(["F", "F value", "Chisq", "LR Chisq"], "statistic"),
    **dict.fromkeys(["Pr(>F)", "Pr(>Chi)", "Pr(>Chisq)"], "p.value"),
}


@generic
def tidy(
    x: Any,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """A row for each coefficient of a fit, or for each row of a test's table: R's `broom::tidy`.

    Args:
        x: A fit, a test, a table of tests, or the result of `emmeans`, whose options it then takes.
            A model with no valid tests, such as a ridge fit, has only the columns that hold for it.
        conf_int: Whether to add the bounds of `confint`, which for a GLM profiles the likelihood.
        conf_level: Their coverage.
        exponentiate: For a fit or a `coeftest`: whether to turn the estimates and bounds, but not
            the errors, into odds or rate ratios.

    Other Parameters:
        conf_method (str): For a fit: "Wald" gives Wald's intervals, which are much quicker than a
            profile's, on the degrees of freedom of the table's tests.
        vcov (Any): For a model that has a sandwich: a robust covariance such as "HC3", with
            `cluster` and `df`, as in `coeftest`. The intervals are then Wald's.
        return_zeros (bool): For `glmnet`: whether to keep the coefficients that are 0.

    Returns:
        A plain DataFrame with broom's column names.

    >>> from rlinreg import data, lm, tidy
    >>> tidy(lm("dist ~ speed", data("cars"))).round(3)
              term  estimate  std.error  statistic  p.value
    0  (Intercept)   -17.579      6.758     -2.601    0.012
    1        speed     3.932      0.416      9.464    0.000
    """
    table = coefficient_table(x)
    known = ["x", "conf_int", "conf_level", "exponentiate", "conf_method", "vcov", "cluster"]
    check_keywords("tidy", options, known)
    return _coefficients(x, table, coefficient_names(x), conf_int, conf_level, exponentiate)


@around(tidy, Model)
def _tidy(method: Method, x: Model, /, *arguments: Any, **options: Any) -> Any:
    wald = options.pop("conf_method", None)
    x = covariance_taken(x, method, options)
    if wald is not None and checks.choice("conf_method", wald, ["Wald"]) and not x.errors:
        x = x.with_errors(Errors(usual_df(x, "summary")))
    table = method(x, *arguments, **options)
    if chosen_covariance(x) is not None:
        # A table of terms, or one whose errors are found in another way, must not pass for robust.
        shown = table.get("std.error")
        if shown is None or not shown.dropna().isin(standard_errors(x)).all():
            raise no_coefficient_tests(x, "tidy")
    return table


@register(tidy, CoefficientTests)
def _tidy_tests(
    x: CoefficientTests,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
) -> pd.DataFrame:
    return _coefficients(x, x.to_numpy()[:, :4], x.index, conf_int, conf_level, exponentiate)


def _coefficients(
    x: object, numbers: Floats, names: pd.Index, conf_int: bool, conf_level: float, as_ratios: bool
) -> pd.DataFrame:
    table = pd.DataFrame(numbers, columns=_COEFFICIENT_COLUMNS[: numbers.shape[1]], copy=True)
    level = checks.proportion("conf_level", conf_level)
    if checks.flag("conf_int", conf_int):
        table[["conf.low", "conf.high"]] = confint(x, level=level).to_numpy()
    if checks.flag("exponentiate", as_ratios):
        logs = table.columns.intersection(["estimate", "conf.low", "conf.high"])
        with np.errstate(over="ignore"):
            table[logs] = np.exp(table[logs])
    return _with_terms(table, names)


# As in broom, asking for the intervals of the tests below changes nothing.
@register(tidy, HypothesisTest)
def _tidy_test(x: HypothesisTest, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
    """A lone parameter is `parameter`. Several come first, under their own names."""
    values = list(x.estimates.values())
    row: dict[str, object] = {}
    if len(values) == 1:
        row["estimate"] = values[0]
    else:
        if x.statistic_name == "t" and values:
            row["estimate"] = values[0] - values[1]
        row |= {f"estimate{place}": value for place, value in enumerate(values, 1)}
    if len(x.parameters) > 1:
        row |= {_PARAMETER_COLUMNS.get(name, name): df for name, df in x.parameters.items()}
    row |= ({"statistic": x.statistic} if x.statistic_name else {}) | {"p.value": x.p_value}
    if len(x.parameters) == 1:
        [row["parameter"]] = x.parameters.values()
    if x.interval:
        row["conf.low"], row["conf.high"] = x.interval
    claim = {} if x.alternative is None else {"alternative": x.alternative}
    return pd.DataFrame([row | {"method": x.method} | claim])


@register(tidy, AnovaTable)
def _tidy_anova(x: AnovaTable, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
    terms = x.formulas if isinstance(x, Comparison) else x.index
    return _with_terms(x.rename(columns=_ANOVA_COLUMNS), terms)


@register(tidy, HypothesisTable)
def _tidy_hypothesis(
    x: HypothesisTable, conf_int: bool = False, conf_level: float = 0.95
) -> pd.DataFrame:
    """Each restriction gets a row, and every row repeats the joint test."""
    joint = x.rename(columns=_ANOVA_COLUMNS).iloc[-1]
    order = ["statistic", "p.value", "df.residual", "rss", "df", "sumsq"]
    return x.restrictions.assign(**{name: joint[name] for name in order if name in joint})


def _with_terms(table: pd.DataFrame, terms: Iterable[object]) -> pd.DataFrame:
    result = table.reset_index(drop=True)
    result.insert(0, "term", [str(term) for term in terms])
    return result
