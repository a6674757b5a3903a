"""Tell the formula form of a call from the matrix form."""

from typing import Any

from rlinreg import checks
from rlinreg.errors import RlinregError
from rlinreg.model.arguments import formula_request, read_missing_action
from rlinreg.model.matrix_form import matrix_request
from rlinreg.model.request import Request


def either_form(
    function: str,
    first: tuple[Any, Any],
    second: tuple[Any, Any],
    missing_action: str,
    intercept: bool | None,
    env: Any,
    **settings: Any,
) -> Request:
    """`first` is what came as (formula, y), and `second` what came as (data, X)."""
    usage = f'Call {function}("y ~ x", data=df) or {function}(y, X).'
    (formula, y), (data, x) = first, second
    if (formula is not None and y is not None) or (data is not None and x is not None):
        raise RlinregError(f"The formula form and the matrix form cannot be mixed. {usage}")
    model = y if formula is None else formula
    table = x if data is None else data
    settings["na_action"] = read_missing_action(missing_action)
    if isinstance(model, str):
        if intercept is not None:
            raise RlinregError("intercept= is for the matrix form. In a formula, write y ~ 0 + x.")
        return formula_request(function, model, table, env, **settings)
    if model is None or table is None:
        raise RlinregError(f"{function}() needs a formula in quotes, or both y and X. {usage}")
    if isinstance(table, str):
        raise RlinregError(f"The formula comes first. {usage}")
    has_intercept = intercept is None or checks.flag("intercept", intercept)
    return matrix_request(function, model, table, has_intercept, **settings)
