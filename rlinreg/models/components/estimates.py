"""The coefficients and predictions of `pcr` and `plsr`, for any count of components."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import ratio
from rlinreg.broom.plotting import coefplot
from rlinreg.design.pieces import linear_predictor
from rlinreg.interface.dispatch import generic, register
from rlinreg.interface.generics import coef, predict
from rlinreg.interface.hooks import mean_function
from rlinreg.models.components.fit import ComponentsFit, count_labels
from rlinreg.models.components.new_data import products
from rlinreg.plots.components import draw_coefficients

if TYPE_CHECKING:
    from matplotlib.axes import Axes

register(mean_function, ComponentsFit)(
    lambda fit: partial(linear_predictor, fit.design, fit.regression.path()[:, 1:])
)


def read_counts(fit: ComponentsFit, ncomp: Any, fewest: int = 0) -> list[int]:
    """One count of components or several. By default, all from 1."""
    if ncomp is None:
        return list(range(1, fit.ncomp + 1))
    given = list(ncomp) if pd.api.types.is_list_like(ncomp) else [ncomp]
    return [checks.count("ncomp", each, fewest, fit.ncomp) for each in given or [None]]


@register(coef, ComponentsFit)
def _coef(fit: ComponentsFit, ncomp: Any = None, *, intercept: bool = False) -> Any:
    counts = read_counts(fit, fit.ncomp if ncomp is None else ncomp)
    # As in R, the slopes are those of the scaled columns.
    path = np.vstack([fit.regression.path()[0], fit.regression.scaled_path()])
    first = int(not checks.flag("intercept", intercept))
    table = pd.DataFrame(path[first:, counts], fit.design.names[first:], count_labels(counts))
    return table if pd.api.types.is_list_like(ncomp) else table.iloc[:, 0]


@register(predict, ComponentsFit)
def _predict(
    fit: ComponentsFit, newdata: Any = None, ncomp: Any = None, *, type: str = "response"
) -> Any:
    if checks.choice("type", type, ("response", "scores")) == "scores":
        places = [each - 1 for each in read_counts(fit, ncomp, fewest=1)]
        weights = fit.regression.score_weights()[:, places]
        return products(fit, newdata, weights, fit.component_names[places], with_offset=False)
    counts = read_counts(fit, ncomp)
    path = fit.regression.path()[:, counts]
    if ncomp is None or pd.api.types.is_list_like(ncomp):
        return products(fit, newdata, path, count_labels(counts), with_offset=True)
    return products(fit, newdata, path[:, 0], None, with_offset=True)


@generic
def explvar(fit: ComponentsFit) -> pd.Series:
    """The percentage of the columns' variance that each component holds: R's `pls::explvar`.

    Args:
        fit: A fit from `pcr` or `plsr`.

    Returns:
        A Series by component.

    >>> from rlinreg import data, explvar, pcr
    >>> explvar(pcr("mpg ~ .", data=data("mtcars"), ncomp=2, scale=True)).round(1).to_dict()
    {'Comp 1': 57.6, 'Comp 2': 26.5}
    """
    return fit.Xvar * float(ratio(100, fit.Xtotvar))


@register(coefplot, ComponentsFit)
def _coefplot(
    fit: ComponentsFit,
    ncomp: Any = None,
    *,
    intercept: bool = False,
    main: str | None = None,
    xlab: str = "variable",
    ylab: str = "regression coefficient",
    ax: Any = None,
    **style: Any,
) -> "Axes":
    table = pd.DataFrame(_coef(fit, ncomp, intercept=intercept))
    return draw_coefficients(table, (fit.response if main is None else main, xlab, ylab), style, ax)
