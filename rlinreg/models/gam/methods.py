"""How an additive model answers the hooks and generics that models share."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.broom.augment import Style, augment, augmented_table
from rlinreg.errors import RlinregError, listing
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.extractors import model_matrix
from rlinreg.interface import generics, hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import LogLikelihood, Prediction, Residuals, Scale
from rlinreg.linalg.dense import squared_norms
from rlinreg.models.gam.model import AdditiveFit, Predictor
from rlinreg.models.glm.likelihood import Likelihood
from rlinreg.rows.base import Rows
from rlinreg.rows.labels import Labelling, PerRow

register(hooks.estimates, AdditiveFit)(lambda fit: fit.checked().estimate.coefficients)
register(hooks.coefficient_names, AdditiveFit)(lambda fit: fit.names)
register(hooks.residual_scale, AdditiveFit)(lambda fit: math.sqrt(fit.sig2))
register(hooks.mean_function, AdditiveFit)(lambda fit: fit.checked().predictor().means)
register(hooks.notes, AdditiveFit)(lambda fit: fit.notes)
register(hooks.fit_failure, AdditiveFit)(lambda fit: fit.failure)
register(hooks.distribution_name, AdditiveFit)(lambda fit: str(fit.call.options["family"]))
register(generics.nobs, AdditiveFit)(lambda fit: fit.statistics.observations)
register(generics.deviance, AdditiveFit)(lambda fit: fit.checked().deviance)
register(generics.df_residual, AdditiveFit)(lambda fit: fit.df_residual)


@register(hooks.design_columns, AdditiveFit)
def _design_columns(fit: AdditiveFit) -> np.ndarray:
    places = np.arange(len(fit.names))
    return np.where(places < fit.design.width, places, -1)


@register(hooks.covariance_root, AdditiveFit)
def _covariance_root(fit: AdditiveFit) -> Floats:
    """As in mgcv, `vcov` is the Bayesian covariance."""
    return fit.estimate.root[~np.isnan(fit.estimate.coefficients)]


@register(generics.logLik, AdditiveFit)
def _log_likelihood(fit: AdditiveFit) -> LogLikelihood:
    found = fit.checked().statistics
    df: Any = fit.estimate.edf2 + (not found.has_known_scale)
    return LogLikelihood(found.log_likelihood, df, found.observations)


@np.errstate(all="ignore")
def row_residuals(predictor: Predictor, kind: str, frame: ModelFrame) -> Floats:
    assert frame.response is not None
    family, eta = predictor.family, predictor.eta(frame)
    means, weights = family.linkinv(eta), 1 if frame.weights is None else frame.weights
    raw = frame.response - means
    if kind in ("response", "working"):
        return raw if kind == "response" else raw / family.mu_eta(eta)
    if kind == "pearson":
        squares = raw * raw / family.variance(means)
    else:
        squares = np.maximum(Likelihood(family).deviances(eta, frame.response), 0)
    return np.where(weights > 0, np.copysign(np.sqrt(weights * squares), raw), 0)


@register(generics.resid, AdditiveFit)
def _resid(fit: AdditiveFit, type: str = "deviance") -> PerRow:
    kind = checks.choice("type", type, get_args(Residuals))
    return fit.rows.per_row(partial(row_residuals, fit.checked().predictor(), kind))


def _rows(fit: AdditiveFit, newdata: Any) -> Rows:
    designs = [part.design for part in fit.recipe.further]
    return fit.rows if newdata is None else fit.recipe.new_rows(newdata, designs=designs)


@register(model_matrix, AdditiveFit)
def _model_matrix(fit: AdditiveFit, data: Any = None) -> PerRow:
    labelling = Labelling(fit.names, padded=False)
    return _rows(fit, data).per_row(partial(_whole_matrix, fit.predictor()), labelling)


@np.errstate(all="ignore")
def _whole_matrix(predictor: Predictor, frame: ModelFrame) -> Floats:
    return predictor.matrix(frame).read()


@register(generics.predict, AdditiveFit)
def _predict(
    fit: AdditiveFit,
    newdata: Any = None,
    type: str = "link",
    se_fit: bool = False,
    terms: Any = None,
) -> Any:
    kind = checks.choice("type", type, ("link", "response", "terms", "lpmatrix"))
    se_fit, predictor = checks.flag("se_fit", se_fit), fit.checked().predictor()
    rows, root = _rows(fit, newdata), fit.estimate.root * math.sqrt(fit.sig2)
    if terms is not None and kind != "terms":
        raise RlinregError('terms applies only to type="terms".')
    if kind == "lpmatrix":
        return rows.per_row(partial(_whole_matrix, predictor), Labelling(fit.names))
    labelling, compute = Labelling(), partial(_predictions, predictor, kind == "response")
    if kind == "terms":
        spans = _chosen(fit, terms)
        labelling = Labelling(pd.Index(list(spans), dtype=object))
        compute = partial(_terms, predictor, list(spans.values()))
    values = rows.per_row(partial(compute, None), labelling)
    if isinstance(values, pd.DataFrame):
        values.attrs["constant"] = float(predictor.coefficients[0]) * fit.design.intercept
    if not se_fit:
        return values
    errors = rows.per_row(partial(compute, root), labelling)
    return Prediction(values, errors, fit.df_residual, math.sqrt(fit.sig2))


def _chosen(fit: AdditiveFit, terms: Any) -> dict[str, slice]:
    spans = {label: slice(span.start, span.stop) for label, span in fit.design.labelled_spans()}
    spans |= {each.label: span for each, span in zip(fit.smooths, fit.spans, strict=True)}
    labels = {label.replace(" ", ""): label for label in spans}
    wanted = spans if terms is None else terms if pd.api.types.is_list_like(terms) else [terms]
    keys = [str(each).replace(" ", "") for each in wanted]
    if strays := [key for key in keys if key not in labels]:
        raise RlinregError(f"The fit has no term {listing(strays)}. It has: {listing(spans)}.")
    return {labels[key]: spans[labels[key]] for key in keys}


@np.errstate(all="ignore")
def _predictions(
    predictor: Predictor, is_mean: bool, root: Floats | None, frame: ModelFrame
) -> Floats:
    """The values or, given the root of the covariance, their errors."""
    if root is None:
        values = predictor.means(frame) if is_mean else predictor.eta(frame)
    else:
        values = np.sqrt(predictor.matrix(frame).times(root, squared_norms))
        values *= np.abs(predictor.family.mu_eta(predictor.eta(frame))) if is_mean else 1
    return predictor.where_estimable(values, frame, warns=root is None)


@np.errstate(all="ignore")
def _terms(
    predictor: Predictor, spans: Sequence[slice], root: Floats | None, frame: ModelFrame
) -> Floats:
    """Likewise for each term. As in mgcv, a parametric term is not centred."""
    values = np.empty((frame.size, len(spans)))
    for part, block in predictor.matrix(frame).blocks():
        for at, span in enumerate(spans):
            if root is None:
                values[part, at] = block[:, span] @ predictor.coefficients[span]
            else:
                values[part, at] = np.sqrt(squared_norms(block[:, span] @ root[span]))
    return values


@register(augment, AdditiveFit)
def _augment(
    fit: AdditiveFit,
    data: Any = None,
    newdata: Any = None,
    type_predict: str = "link",
    type_residuals: str = "deviance",
    se_fit: bool = True,
) -> pd.DataFrame:
    scale = checks.choice("type_predict", type_predict, get_args(Scale))
    style = Style({"type": scale}, {"type": type_residuals}, has_new_residuals=False)
    table = augmented_table(fit, data, newdata, se_fit, None, 0.95, style)
    if data is None and newdata is None:
        variables = fit.model
        for name in variables.columns.intersection([*fit.recipe.further[0].design.variables]):
            if name not in table:
                table.insert([*table].index(".fitted"), name, variables[name].array)
    return table
