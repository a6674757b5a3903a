"""`predict`, in R's form and in the matrix form."""

from typing import Any

from rlinreg.api.descent import GradientDescent
from rlinreg.api.mass_ridge import RidgeTrace
from rlinreg.api.product import x_times_beta
from rlinreg.api.result import LinearModel
from rlinreg.errors import RlinregError
from rlinreg.model.arguments import read_missing_action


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
        weights: The new rows' weights for a prediction interval: a number, an array or R text.

    >>> from rlinreg import data, lm, predict
    >>> fit = lm("dist ~ speed", data("cars"))
    >>> predict(fit, {"speed": [10, 20]}, interval="confidence").round(2)
         fit    lwr    upr
    0  21.74  15.46  28.03
    1  61.07  55.25  66.89
    >>> predict([[1, 10], [1, 20]], fit).round(2)
    array([21.74, 61.07])
    """
    first = fit if X is None else X
    second = newdata if beta is None else beta
    if isinstance(first, LinearModel | GradientDescent) and missing_action is not None:
        raise RlinregError(
            "missing_action is for predict(X, beta). predict(fit, newdata) gives NaN for an "
            "incomplete row; call .dropna() on the result to omit it. For an interval, write "
            "interval=."
        )
    if isinstance(first, LinearModel):
        return first.predict(second, interval=interval, level=level, se_fit=se_fit, weights=weights)
    if interval is not None or se_fit is not False or weights is not None:
        raise RlinregError("Intervals and errors need predict(fit, newdata), with a fit from lm().")
    if isinstance(first, GradientDescent):
        return first.predict(second)
    if isinstance(first, RidgeTrace) or isinstance(second, RidgeTrace):
        raise RlinregError(
            "As in MASS, lm_ridge() does not predict. Give its lambda to "
            "linreg(..., standardize=True, penalize_intercept=False), which is the same fit."
        )
    if first is None or second is None or hasattr(first, "coefficients"):
        raise RlinregError(
            "Call predict(fit, newdata) with a fit from lm(), linreg() or gradient_descent(), or "
            "predict(X, beta)."
        )
    action = "fail" if missing_action is None else read_missing_action(missing_action)
    return x_times_beta(first, second, action)
