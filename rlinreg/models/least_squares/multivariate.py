"""What a fit of several responses answers. It has no `estimates`, and so refuses every test."""

from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.broom.tidy import tidy
from rlinreg.design.pieces import linear_predictor
from rlinreg.display.layout import Block, with_notes
from rlinreg.display.markup import Printout
from rlinreg.errors import LimitError, RlinregError
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.estimates import chosen_coefficients, confint, sigma, vcov
from rlinreg.inference.extractors import residuals_by
from rlinreg.inference.prediction import LinearPredictor, read_interval, rows_to_predict
from rlinreg.interface import generics, hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.model import all_notes
from rlinreg.limits import CELLS
from rlinreg.linalg.dense import column_norms
from rlinreg.models.least_squares.fit import each_response
from rlinreg.models.least_squares.responses import MultivariateFit
from rlinreg.models.least_squares.summary import Summary
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import PerRow

register(generics.nobs, MultivariateFit)(lambda fit: fit.reduced.triangle.observations)
register(generics.df_residual, MultivariateFit)(lambda fit: fit.df_residual)
register(hooks.notes, MultivariateFit)(lambda fit: hooks.notes(each_response(fit)[0]))
register(hooks.mean_function, MultivariateFit)(
    lambda fit: partial(linear_predictor, fit.design, fit.effective)
)


@register(generics.coef, MultivariateFit)
def _coef(fit: MultivariateFit) -> pd.DataFrame:
    values = np.column_stack([each.coefficients for each in fit.solutions])
    return pd.DataFrame(values, fit.design.names.view(), list(fit.responses))


@register(generics.deviance, MultivariateFit)
def _deviance(fit: MultivariateFit) -> pd.Series:
    return pd.Series([each.rss for each in fit.solutions], list(fit.responses))


@register(sigma, MultivariateFit)
def _sigma(fit: MultivariateFit) -> pd.Series:
    return (_deviance(fit) / (fit.df_residual or np.nan)) ** 0.5


@register(generics.resid, MultivariateFit)
def _resid(fit: MultivariateFit, type: str = "response") -> PerRow:
    is_raw = checks.choice("type", type, get_args(generics.Residuals)) in ("response", "working")
    return residuals_by(partial(_residuals, is_raw), fit)


def _residuals(is_raw: bool, means: OfFrame[Floats], frame: ModelFrame) -> Floats:
    assert frame.response is not None
    # The outline of a Dask frame does not show how many columns a user's function gives.
    raw = frame.response - means(frame) if frame.size else means(frame)
    return raw if is_raw or frame.weights is None else raw * np.sqrt(frame.weights)[:, None]


@register(generics.predict, MultivariateFit)
def _predict(
    fit: MultivariateFit,
    newdata: Any = None,
    *,
    type: str = "response",
    se_fit: bool = False,
    interval: str | None = None,
) -> PerRow:
    checks.choice("type", type, ("link", "response"))
    if checks.flag("se_fit", se_fit) or read_interval(interval) != "none":
        raise RlinregError(
            'Errors and intervals are for one response. Fit it, as with update(fit, "y1 ~ .").'
        )
    aliased = fit.solutions[0] if newdata is not None and fit.rank < fit.design.width else None
    predictor = LinearPredictor(fit.design, fit.effective, None, aliased, fit.call.tol)
    return rows_to_predict(fit, newdata).per_row(predictor.values, fit.labelling)


def _stacked_names(fit: MultivariateFit, names: pd.Index) -> pd.Index:
    return pd.Index([f"{each}:{name}" for each in fit.responses for name in names], dtype=object)


@register(vcov, MultivariateFit)
def _vcov(fit: MultivariateFit, complete: bool = True) -> pd.DataFrame:
    """The responses' residual covariance, times the one unscaled covariance of the design."""
    if (size := len(fit.responses) * fit.design.width) ** 2 > CELLS:
        raise LimitError(
            f"The covariance of {size:,} coefficients is past the limit of {CELLS:,} numbers. "
            "Their standard errors are in tidy(fit)."
        )
    first, factor = each_response(fit)[0], fit.reduced.triangle.unshifted()
    residuals = factor[:, fit.design.width :] - factor[:, : fit.design.width] @ fit.effective
    # Their sizes are known to more digits than this difference has.
    residuals *= _sigma(fit).to_numpy() * np.nan_to_num(ratio(1, column_norms(residuals)), posinf=0)
    root, names = first.solution.covariance_root, fit.design.names
    unscaled = pd.DataFrame(root @ root.T, first.solution.kept, first.solution.kept)
    if checks.flag("complete", complete):
        unscaled = unscaled.reindex(index=range(len(names)), columns=range(len(names)))
    labels = _stacked_names(fit, names[unscaled.index])
    return pd.DataFrame(np.kron(residuals.T @ residuals, unscaled), labels, labels.view())


@register(confint, MultivariateFit)
def _confint(fit: MultivariateFit, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    table = pd.concat([confint(each, level=level) for each in each_response(fit)])
    table.index = _stacked_names(fit, fit.design.names)
    return table.iloc[chosen_coefficients(table.index, parm)]


@register(tidy, MultivariateFit)
def _tidy(x: MultivariateFit, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
    tables = [tidy(each, conf_int, conf_level) for each in each_response(x)]
    table = pd.concat(tables, ignore_index=True)
    table.insert(0, "response", np.repeat(x.responses, x.design.width).tolist())
    return table


@register(generics.summary, MultivariateFit)
class Summaries(Printout, dict[str, Summary]):
    """The `Summary` of each response, under R's names, such as "Response mpg"."""

    def __init__(self, fit: MultivariateFit, correlation: bool = False) -> None:
        self._notes = all_notes(fit)
        for name, each in zip(fit.responses, each_response(fit), strict=True):
            self[f"Response {name}"] = Summary(each, correlation)

    def _blocks(self) -> list[Block]:
        parts = ([f"{name} :", *each._sections(), ""] for name, each in self.items())
        return with_notes([block for part in parts for block in part], self._notes)


@register(generics.coef, Summaries)
def _coefficient_tables(fit: Summaries) -> dict[str, pd.DataFrame]:
    return {name: each.coefficients for name, each in fit.items()}
