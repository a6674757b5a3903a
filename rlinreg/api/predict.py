"""`predict`, in R's form and in the matrix form."""

from typing import Any

import numpy as np
import pandas as pd

from rlinreg.analysis.prediction import shaped
from rlinreg.api.descent import GradientDescent
from rlinreg.api.result import LinearModel
from rlinreg.errors import DataError, RlinregError, counted, listing
from rlinreg.model.arguments import read_missing_action
from rlinreg.model.matrix_form import check_width, in_order, read_matrix

_MODELS = (LinearModel, GradientDescent)


def predict(
    fit: Any = None,
    newdata: Any = None,
    missing_action: str | None = None,
    *,
    X: Any = None,
    beta: Any = None,
    interval: str | None = None,
    level: float = 0.95,
    se_fit: bool = False,
    weights: Any = None,
) -> Any:
    """Predict, as `predict(fit, newdata)` (R's `predict.lm`) or as `predict(X, beta)`.

    `predict(fit, newdata)` returns a value for each row, in order, and NaN where an input is
    missing. With no `newdata` it gives the fitted values.

    `predict(X, beta)` is X times beta, which is a vector or a fit. Missing values are refused
    unless `missing_action="omit"`. An (n, 1) y or beta gives an (n, 1) prediction.

    Args:
        interval: `"confidence"` or `"prediction"`, for a table of `fit`, `lwr` and `upr`.
        level: The interval's coverage.
        se_fit: True returns `fit`, `se_fit`, `df` and `residual_scale` together.
        weights: The new rows' weights, for the prediction interval of a weighted fit.

    >>> from rlinreg import data, lm, predict
    >>> fit = lm("dist ~ speed", data("cars"))
    >>> predict(fit, {"speed": [10, 20]}, interval="confidence").round(2)
         fit    lwr    upr
    0  21.74  15.46  28.03
    1  61.07  55.25  66.89
    >>> predict([[1, 10], [1, 20]], fit).round(2)
    array([21.74, 61.07])
    """
    first, second = fit if X is None else X, newdata if beta is None else beta
    wants_more = interval is not None or se_fit is not False or weights is not None
    if isinstance(first, _MODELS) and missing_action is not None:
        raise RlinregError(
            "missing_action is for predict(X, beta). predict(fit, newdata) gives NaN for an "
            "incomplete row; call .dropna() on the result to omit it."
        )
    if isinstance(first, LinearModel):
        return first.predict(second, interval=interval, level=level, se_fit=se_fit, weights=weights)
    if wants_more:
        raise RlinregError("Intervals and errors need predict(fit, newdata), with a fit from lm().")
    if isinstance(first, GradientDescent):
        return first.predict(second)
    if first is None or second is None or hasattr(first, "coefficients"):
        raise RlinregError(
            "Call predict(fit, newdata) with a fit from lm(), linreg() or gradient_descent(), or "
            "predict(X, beta)."
        )
    omits = read_missing_action(missing_action or "fail") == "omit"
    if isinstance(second, _MODELS) and _takes(second, first):
        result = second.predict(first)
        return _complete(
            result, np.isnan(np.asarray(result)).reshape(-1), _gaps(first, second), omits
        )
    return _product(
        first, second.coefficients.fillna(0) if isinstance(second, _MODELS) else second, omits
    )


def _takes(model: LinearModel | GradientDescent, x: Any) -> bool:
    """Whether x is in the form that the model was fitted to, and not a formula's design matrix."""
    if model.problem.request.matrix_form:
        return True
    is_table = isinstance(x, dict | pd.DataFrame) or hasattr(x, "schema")
    labels = set(map(str, x)) if isinstance(x, pd.DataFrame) else set()
    is_design = len(labels) == model.problem.design.width and (
        labels == set(model.problem.design.names) or bool((x.iloc[:, 0] == 1).all())
    )
    return is_table and not is_design


def _gaps(x: Any, model: LinearModel | GradientDescent) -> list[str]:
    rows = model.problem.new_rows(x)
    return list(rows.whole("predict(X, beta)").tally.missing)


def _product(x: Any, beta: Any, omits: bool) -> Any:
    matrix, labels, index = read_matrix(x)
    vector, beta_columns, beta_index = read_matrix(beta, "beta")
    if vector.shape[1] != 1 or not np.isfinite(vector).all():
        raise DataError(
            "beta must be a vector of finite numbers, or a fit. For a fit with aliased "
            "coefficients, pass the fit itself."
        )
    check_width(matrix, len(vector))
    if labels and beta_index is not None and not set(labels).isdisjoint(beta_index):
        matrix = in_order(matrix, labels, tuple(map(str, beta_index)))
        labels = tuple(map(str, beta_index))
    with np.errstate(all="ignore"):
        means = matrix @ vector[:, 0]
    incomplete, gaps = ~np.isfinite(means), []
    if incomplete.any():
        if np.isinf(matrix[incomplete]).any() or np.isinf(means).any():
            raise DataError("X has infinite values, or its product overflows. Remove those rows.")
        columns = np.flatnonzero(np.isnan(matrix[incomplete]).any(axis=0))
        gaps = [labels[at] if labels else f"column {at}" for at in columns]
    y_column = (
        (beta_columns or (0,)) if np.ndim(beta) > 1 else getattr(beta, "attrs", {}).get("y_column")
    )
    result = shaped(pd.Series(means, index, copy=False), y_column, index is not None)
    return _complete(result, incomplete, gaps, omits)


def _complete(result: Any, incomplete: Any, gaps: list[str], omits: bool) -> Any:
    if not gaps:
        return result
    if omits:
        return result[~incomplete]
    raise DataError(
        f"X has missing values in {counted(int(incomplete.sum()), 'row')}, in {listing(gaps)}. "
        'Fill them in, or pass missing_action="omit" to drop those rows.'
    )
