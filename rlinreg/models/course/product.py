"""`predict(X, beta)`: the course package's form, which refuses or omits incomplete rows."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Mask
from rlinreg.design.specification import INTERCEPT
from rlinreg.design.variables import Variable
from rlinreg.errors import DataError, RlinregError, counted, listing
from rlinreg.fitting.matrix_form import check_ones, check_width, in_order, read_matrix
from rlinreg.fitting.recipe import Recipe
from rlinreg.frame.fitted_types import changed_type
from rlinreg.frame.model_frame import FrameSpec
from rlinreg.frame.values import Kind
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import coef, predict
from rlinreg.interface.hooks import estimates
from rlinreg.interface.model import Model


class _Missing(NamedTuple):
    """The rows and the columns of X in which values are missing."""

    rows: Mask
    columns: list[str]


@register(predict, object)
def _predict(
    fit: Any,
    newdata: Any = None,
    missing_action: str | None = None,
    *,
    X: Any = None,
    beta: Any = None,
) -> Any:
    """The first two arguments stand for X and beta, which is a vector or a fit."""
    if (fit is not None and X is not None) or (newdata is not None and beta is not None):
        raise RlinregError("X or beta is given twice: by position and by name. Give each once.")
    x, beta = fit if X is None else X, newdata if beta is None else beta
    if x is None or beta is None or isinstance(x, Model):
        raise RlinregError("Call predict(fit, newdata) with a fit, or predict(X, beta).")
    missing_action = "fail" if missing_action is None else missing_action
    missing_action = checks.choice("missing_action", missing_action, ("fail", "omit"))
    if not isinstance(beta, Model):
        result, missing = _product(x, beta)
    elif _is_newdata(x, beta):
        result = predict(beta, x)
        # A missing value always gives NaN, so complete data is evaluated just once.
        missing = (
            _missing_in_newdata(x, beta.recipe) if np.isnan(np.asarray(result)).any() else None
        )
    elif beta.recipe.spec.offsets:
        raise DataError(
            "The fit has an offset, which a design matrix does not hold. Call "
            "predict(fit, newdata) with a table of the variables."
        )
    else:
        estimates(beta)  # A path of fits has no one beta.
        result, missing = _product(x, coef(beta).fillna(0))
    if missing is None:
        return result
    if missing_action == "omit":
        return result[~missing.rows]
    raise DataError(
        f"X has missing values in {counted(int(missing.rows.sum()), 'row')}, in "
        f'{listing(missing.columns)}. Fill them in, or pass missing_action="omit" to drop '
        "those rows."
    )


def _is_newdata(x: Any, fit: Model) -> bool:
    """Whether x is in the form that the model was fitted to, and not a formula's design matrix."""
    if fit.call.form.takes_matrices:
        return True
    if not isinstance(x, pd.DataFrame):
        return isinstance(x, dict) or hasattr(x, "schema")
    labels, design = set(map(str, x)), fit.design
    if len(labels) != design.width:
        return True
    if labels == set(design.names):
        return False
    variables = set(FrameSpec(fit.recipe.spec.predictors).names).difference(fit.recipe.constants)
    return variables <= labels or not (x.iloc[:, 0] == 1).all()


def _missing_in_newdata(x: Any, recipe: Recipe) -> _Missing | None:
    frame = recipe.new_rows(x).whole("predict(X, beta)")
    return None if frame.complete is None else _Missing(~frame.complete, list(frame.tally.missing))


def _product(x: Any, beta: Any) -> tuple[Any, _Missing | None]:
    matrix, labels, index, times = read_matrix(x)
    vector, beta_columns, beta_index, _ = read_matrix(beta, "beta")
    if vector.shape[1] != 1 or not np.isfinite(vector).all():
        raise DataError(
            "beta must be a vector of finite numbers, or a fit. For a fit with aliased "
            "coefficients, pass the fit itself."
        )
    check_width(matrix, len(vector))
    names = () if beta_index is None else tuple(map(str, beta_index))
    wanted = names if labels and not set(labels).isdisjoint(names) else None
    fitted = {name: rest for name, *rest in getattr(beta, "attrs", {}).get("times", ())}
    for at, time in times.items():
        if (name := labels[at] if wanted and labels else names and names[at]) in fitted:
            _check_time(time, *fitted[name])
    matrix, labels = in_order(matrix, labels, wanted), wanted or labels
    if names[:1] == (INTERCEPT,):
        check_ones(matrix)
    with np.errstate(all="ignore"):
        means = matrix @ vector[:, 0]
    missing = _missing_in_matrix(matrix, labels, means)
    if np.ndim(beta) > 1:
        columns: tuple[Any, ...] | None = beta_columns or (0,)
    else:
        columns = getattr(beta, "attrs", {}).get("response_columns")
    if index is None:
        return means[:, None] if columns else means, missing
    series = pd.Series(means, index, copy=False)
    return series.to_frame(columns[0]) if columns else series, missing


def _check_time(given: Variable, kind: str, unit: str) -> None:
    """A column of times must count what its coefficient's column did."""
    if Kind(kind) is not given.kind:
        raise changed_type(given.node, Kind(kind), given.kind)
    if unit != given.unit:
        raise DataError(
            f"{given.node.text} was fitted in {unit}, and a matrix's durations count "
            f"{given.unit}. Give it as a number of {unit}."
        )


def _missing_in_matrix(
    matrix: Floats, labels: tuple[str, ...] | None, means: Floats
) -> _Missing | None:
    """The product shows which rows to look at, so a complete X is read only once."""
    rows = ~np.isfinite(means)
    if not rows.any():
        return None
    if np.isinf(matrix[rows]).any() or np.isinf(means).any():
        raise DataError("X has infinite values, or its product overflows. Remove those rows.")
    columns = np.flatnonzero(np.isnan(matrix[rows]).any(axis=0))
    names = [labels[at] if labels else f"column {at}" for at in columns]
    return _Missing(rows, names) if names else None
