"""broom's `augment`: a fit's per-row results, beside the data."""

from typing import Any

import numpy as np
import pandas as pd

from rlinreg.analysis.diagnostics.influence import Influence, of_influence
from rlinreg.analysis.prediction import predict_fit
from rlinreg.arrays import Floats
from rlinreg.errors import DataError
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.table import open_table
from rlinreg.frame.values import CODED, Kind, Value
from rlinreg.model.fit import Fit, fitted_means, require_fit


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
