"""The coefficients and predictions of a path, at any λ."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.pieces import linear_predictor
from rlinreg.design.specification import Design
from rlinreg.display.numbers import format_number
from rlinreg.errors import DataError, RlinregError, warn
from rlinreg.fitting.matrix_form import read_matrix
from rlinreg.formula.syntax import Name
from rlinreg.frame.columns import read_object
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.links import Curve
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import coef, predict
from rlinreg.interface.hooks import mean_function
from rlinreg.models.glmnet.estimation import family_of, whole_path
from rlinreg.models.glmnet.fit import Chosen, PathModel
from rlinreg.models.glmnet.options import settings_of
from rlinreg.rows.base import OfFrame, Rows
from rlinreg.rows.sources import is_partitioned

_TYPES = ("link", "response", "coefficients", "nonzero", "class")


def _coefficients(fit: PathModel, chosen: Chosen, exact: bool = False) -> Floats:
    """A column for each λ, or a vector for just one."""
    path = fit.path
    if exact:
        settings = settings_of(fit)._replace(lambdas=np.unique(chosen.lambdas)[::-1])
        path = whole_path(fit, settings)[0]
    else:
        _warn_beyond_ends(fit, chosen.lambdas)
    coefficients = path.at(chosen.lambdas)
    return coefficients if len(chosen.lambdas) > 1 else coefficients[:, 0]


def _warn_beyond_ends(fit: PathModel, lambdas: Floats) -> None:
    top, bottom = fit.path.lambdas[[0, -1]]
    if bottom <= lambdas.min() and lambdas.max() <= top:
        return
    # Above a fit whose penalised slopes are all zero, nothing changes.
    penalised = fit.path.coefficients[1:, 0][settings_of(fit).factors > 0]
    ceiling = top * (1 + 1e-6) if penalised.any() else np.inf
    if len(beyond := lambdas[(lambdas > ceiling) | (lambdas < bottom * (1 - 1e-6))]):
        asked, end = beyond[0], top if beyond[0] > top else bottom
        warn(
            f"s={format_number(asked, 4)} is beyond the path, so as in R this is the fit at its "
            f"end, lambda={format_number(end, 4)}. Pass exact=True to solve at s itself."
        )


@register(coef, PathModel)
def _coef(fit: PathModel, s: Any = None, exact: bool = False, x: Any = None, y: Any = None) -> Any:
    chosen, names = fit.chosen(s), fit.design.names.view()
    _check_own_rows(fit, x, y)
    values = _coefficients(fit, chosen, checks.flag("exact", exact))
    if values.ndim > 1:
        return pd.DataFrame(values, names, chosen.labels)
    return pd.Series(values, names, name=chosen.labels[0])


def _check_own_rows(fit: PathModel, x: Any, y: Any) -> None:
    """R needs the data again to refit, and takes whatever it is given. This fit has its own."""
    table = fit.call.table
    for name, given, variable in (("x", x, "X"), ("y", y, "y")):
        if given is not None and not (
            fit.recipe.form.takes_matrices and _is_same(given, table.column(variable), name)
        ):
            raise DataError(f"{name} is not the fit's own. Leave it out: the fit has its rows.")


def _is_same(given: Any, own: Any, name: str) -> bool:
    one, other = (read_object(each, name).data.ravel() for each in (given, own))
    return np.array_equal(one, other, equal_nan=True)


@register(predict, PathModel)
def _predict(
    fit: PathModel,
    newx: Any = None,
    s: Any = None,
    type: str = "link",
    exact: bool = False,
    newoffset: Any = None,
    *,
    newdata: Any = None,
    x: Any = None,
    y: Any = None,
) -> Any:
    kind = checks.choice("type", type, _TYPES)
    if kind in ("coefficients", "nonzero"):
        estimates = _coef(fit, s, exact, x, y)
        return estimates if kind == "coefficients" else _nonzero(estimates)
    if newx is not None and newdata is not None:
        raise RlinregError("newx and newdata are the same argument. Pass only one.")
    if kind == "class" and not fit.classnames:
        raise RlinregError('type="class" is for family="binomial".')
    _check_own_rows(fit, x, y)
    new, chosen = newdata if newx is None else newx, fit.chosen(s)
    coefficients = _coefficients(fit, chosen, checks.flag("exact", exact))
    rows, offset = _rows(fit, new, newoffset)
    curve = family_of(fit.call).mean if kind == "response" else np.asarray
    result = rows.per_row(
        partial(_values, fit.design, coefficients, curve, offset), chosen.labelling
    )
    if kind == "class":
        result = _classes(result, fit.classnames)
    if coefficients.ndim == 1:
        result = result.rename(chosen.labels[0])
    return fit.recipe.form.shaped(result, new)


def _nonzero(estimates: pd.Series | pd.DataFrame) -> Any:
    slopes = pd.DataFrame(estimates).iloc[1:]
    names = {label: slopes.index[column != 0] for label, column in slopes.items()}
    return names if estimates.ndim > 1 else names[slopes.columns[0]]


def _rows(fit: PathModel, new: Any, newoffset: Any) -> tuple[Rows, Floats | None]:
    """The rows to predict, and their offset if it cannot be computed from them."""
    recipe, given = fit.recipe, fit.call.per_row.get("offset")
    is_array = isinstance(given, Name) and given.name == "(offset)"
    needs_offset = new is not None and given and (is_array or recipe.form.takes_matrices)
    if newoffset is None and needs_offset:
        raise DataError("The fit has an offset, so the new rows need theirs. Pass newoffset.")
    if newoffset is None:
        return fit.rows if new is None else recipe.new_rows(new, env=fit.call.env), None
    if new is None or not given or is_partitioned(new):
        raise DataError("newoffset is for new rows in memory, of a fit that was given an offset.")
    offsets = tuple(node for node in recipe.spec.offsets if node != given)
    rows = replace(recipe, spec=replace(recipe.spec, offsets=offsets)).new_rows(
        new, env=fit.call.env
    )
    frame, (numbers, _, index, _) = rows.whole("newoffset"), read_matrix(newoffset, "newoffset")
    if numbers.shape != (len(frame.selected), 1):
        raise DataError(f"newoffset needs one value for each of the {len(frame.selected):,} rows.")
    if index is not None and isinstance(new, pd.DataFrame) and not index.equals(frame.selected):
        raise DataError(
            "newoffset has other row labels than the new rows. Reindex it, or to pair them by "
            "position pass newoffset.to_numpy()."
        )
    return rows, numbers[:, 0] if frame.complete is None else numbers[frame.complete, 0]


def _values(
    design: Design, coefficients: Floats, curve: Curve, offset: Floats | None, frame: ModelFrame
) -> Floats:
    eta = linear_predictor(design, coefficients, frame)
    with np.errstate(over="ignore"):
        return curve(eta if offset is None else (eta.T + offset).T)


def _classes(links: Any, names: tuple[Any, Any]) -> Any:
    failure, success = names
    classes = links.astype(object).mask(links > 0, success).mask(links <= 0, failure)
    # As objects, True and False would be negated as integers.
    return classes if is_partitioned(classes) else classes.infer_objects()


@register(mean_function, PathModel)
def _means(fit: PathModel) -> OfFrame[Floats]:
    inverse = family_of(fit.call).mean
    return partial(_values, fit.design, _coefficients(fit, fit.chosen(None)), inverse, None)
