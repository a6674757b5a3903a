"""broom's tidy tables, with broom's column names."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.analysis.criteria import AIC, BIC, logLik
from rlinreg.analysis.distributions import f_test
from rlinreg.analysis.estimates import coefficient_tests, confint, standard_errors
from rlinreg.analysis.influence import Influence, of_influence
from rlinreg.analysis.prediction import predict_fit
from rlinreg.analysis.summary import RidgeSummary, summary
from rlinreg.arrays import Floats
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.display.tables import AnovaTable, CoefficientTests
from rlinreg.errors import DataError
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.table import open_table
from rlinreg.frame.values import CODED, Kind, Value
from rlinreg.model.fit import Fit, fitted_means, require_fit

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
    if isinstance(x, HypothesisTest):
        row = {"statistic": x.statistic, "p.value": x.p_value, "parameter": x.parameter}
        return pd.DataFrame([row | {"method": x.method}])
    if isinstance(x, AnovaTable):
        return _with_terms(x.rename(columns=_ANOVA_COLUMNS))
    if isinstance(x, CoefficientTests):
        return _with_terms(pd.DataFrame(x).set_axis(_COEFFICIENT_COLUMNS, axis=1))
    fit = require_fit(x, "tidy")
    tests = coefficient_tests(fit.solution.coefficients, standard_errors(fit), fit.df_residual)
    table = pd.DataFrame(tests, fit.design.names, _COEFFICIENT_COLUMNS)
    if checks.flag("conf_int", conf_int):
        table[["conf.low", "conf.high"]] = confint(fit, level=conf_level).to_numpy()
    return _with_terms(table.iloc[:, :2] if fit.ridge else table)


def _with_terms(table: pd.DataFrame) -> pd.DataFrame:
    result = table.reset_index(drop=True)
    result.insert(0, "term", [str(label) for label in table.index])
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
        row = {"r.squared": result.r_squared, "adj.r.squared": result.adj_r_squared}
        row |= {
            "sigma": result.sigma,
            "statistic": f,
            "p.value": float(f_test(f, df, fit.df_residual)),
        }
        row |= {"df": df, "logLik": float(logLik(fit)), "AIC": AIC(fit), "BIC": BIC(fit)}
    observations = fit.reduced.triangle.observations
    return pd.DataFrame(
        [row | {"deviance": fit.rss, "df.residual": fit.df_residual, "nobs": observations}]
    )


def augment(
    fit: Fit,
    data: Any = None,
    newdata: Any = None,
    se_fit: bool = False,
    interval: str | None = None,
    conf_level: float = 0.95,
) -> pd.DataFrame:
    """The model's variables with fitted values, residuals and diagnostics: R's `broom::augment`.

    With `data`, the table that was fitted, it keeps all of that table's columns. With `newdata`
    it adds predictions to those rows. Rows keep their index.

    >>> from rlinreg import augment, data, lm
    >>> augment(lm("dist ~ speed", data("cars"))).head(2).round(3)
       dist  speed  .fitted  .resid   .hat  .sigma  .cooksd  .std.resid
    1   2.0    4.0   -1.849   3.849  0.115  15.531    0.005       0.266
    2  10.0    4.0   -1.849  11.849  0.115  15.433    0.044       0.819
    """
    require_fit(fit, "augment")
    if newdata is not None:
        table = _as_pandas(newdata, "newdata")
        added = _predictions(fit, newdata, se_fit, interval, conf_level, slice(None))
        response = fit.problem.terms.response
        if (
            response
            and response.text in table
            and pd.api.types.is_numeric_dtype(table[response.text])
        ):
            added[".resid"] = (
                table[response.text].to_numpy(float, na_value=np.nan) - added[".fitted"]
            )
        return table.assign(**added)

    frame = fit.rows.whole("augment()")
    table = (
        _variables(fit, frame) if data is None else _fitted_rows(_as_pandas(data, "data"), frame)
    )
    rows = frame.complete if frame.padded and frame.complete is not None else slice(None)
    added = _predictions(fit, None, se_fit, interval, conf_level, rows)
    assert frame.response is not None
    added[".resid"] = frame.response - fitted_means(fit.design, fit.solution.effective, frame)
    return table.assign(
        **added, **of_influence(fit, _leverage if fit.ridge else _diagnostics)(frame)
    )


def _leverage(influence: Influence) -> dict[str, Floats]:
    return {".hat": influence.leverage}


def _diagnostics(influence: Influence) -> dict[str, Floats]:
    return _leverage(influence) | {
        ".sigma": influence.sigma_without,
        ".cooksd": influence.cooks,
        ".std.resid": influence.standardized,
    }


def _predictions(
    fit: Fit, newdata: Any, se_fit: bool, interval: str | None, level: float, rows: Any
) -> dict[str, Floats]:
    result = predict_fit(fit, newdata, interval, level, se_fit, None)
    columns = np.column_stack([result.fit if se_fit else result]).T
    added = dict(zip([".fitted", ".lower", ".upper"], columns, strict=False))
    added |= {".se.fit": np.asarray(result.se_fit)} if se_fit else {}
    return {name: values[rows] for name, values in added.items()}


def _as_pandas(given: Any, argument: str) -> pd.DataFrame:
    if isinstance(given, pd.DataFrame):
        return given
    if hasattr(given, "dask"):
        raise DataError("augment() needs its rows in memory. For a Dask frame, use predict().")
    table = open_table(given, argument)
    columns = {name: table.column(name) for name in table.names}
    try:
        return pd.DataFrame(columns, range(table.longest()) if table.index is None else table.index)
    except ValueError:
        raise DataError(f"The columns of {argument} must be vectors of one length.") from None


def _fitted_rows(table: pd.DataFrame, frame: ModelFrame) -> pd.DataFrame:
    index = frame.index
    if table.index.equals(index):
        return table
    if table.index.equals(frame.selected) and frame.complete is not None:
        return table[frame.complete]
    if not (table.index.is_unique and index.isin(table.index).all()):
        raise DataError("data must be the table that was fitted. For other rows, pass newdata=.")
    return table.loc[index]


def _variables(fit: Fit, frame: ModelFrame) -> pd.DataFrame:
    """R's model frame, with a column for each column of a matrix variable."""
    response = fit.problem.terms.response
    columns: dict[str, Any] = {response.text: frame.response} if response else {}
    for text, variable in fit.design.variables.items():
        value, name = frame.predictors[text], getattr(variable.node, "name", text)
        if value.data.ndim == 1:
            columns[name] = _for_pandas(value)
        else:
            prefix = "" if variable.kind is Kind.COLUMNS else name
            columns.update(zip((prefix + c for c in variable.columns), value.data.T, strict=True))
    extras = {"(weights)": frame.weights, "(offset)": frame.offset}
    return pd.DataFrame(columns | {k: v for k, v in extras.items() if v is not None}, frame.index)


def _for_pandas(value: Value) -> Any:
    if value.kind in CODED:
        return pd.Categorical.from_codes(
            value.data, pd.Index(value.labels), value.kind is Kind.ORDERED
        )
    return value.data.astype(bool) if value.kind is Kind.LOGICAL else value.data
