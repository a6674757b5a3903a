"""The diagnostic plots of a fit: gather its numbers, and hand them to the drawing code."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.diagnostics.influence import measure
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.extractors import response_residuals
from rlinreg.interface.hooks import mean_function, solution
from rlinreg.interface.model import Model, remembered
from rlinreg.plots.diagnostics import Details, Diagnostics, draw_diagnostics
from rlinreg.plots.point_style import RowSet
from rlinreg.porting import check_keywords
from rlinreg.rows.base import OfFrame

Identify = bool | int | Mapping[str, int]
# With more, the plot of residuals by cell could not be read.
_MOST_CELLS = 1000


def plot_diagnostics(x: Model, which: Any, ax: Any, details: Details) -> Any:
    """R's `plot.lm`, for a model whose residuals are the response less its mean."""
    means = remembered(mean_function, x)
    residuals, standardized = partial(response_residuals, means), measure(x, "standardized")
    diagnostics = diagnostics_of(x, fitted=means, residuals=residuals, standardized=standardized)
    return draw_diagnostics(diagnostics, which, ax, details)


def diagnostics_of(fit: Model, **own: OfFrame[Floats]) -> Diagnostics:
    """`own` gives the fields that differ between models."""
    frame = fit.rows.whole("plot()")
    rows = np.arange(frame.size) if frame.weights is None else np.flatnonzero(frame.weights)
    cells, cell_names = _factor_cells(fit, frame)
    own |= {name: measure(fit, name) for name in ("leverage", "cooks")}
    return Diagnostics(
        labels=frame.index[rows],
        rank=solution(fit).model_df,
        caption=f"{fit.call.fitter.name}({fit.call.formula.text})",
        factor_cells=None if cells is None else cells[rows],
        cell_names=cell_names,
        **{name: compute(frame)[rows] for name, compute in own.items()},
    )


def identified_count(id: Identify) -> int:
    """How many extreme points car's plots name."""
    if isinstance(id, Mapping):
        check_keywords("id", id, ["n"])
        id = id.get("n", 2)
    return 2 * id if isinstance(id, bool) else checks.count("id", id, 0, 1000)


def plotted_rows(frame: ModelFrame) -> list[RowSet]:
    """The table's rows, the subset's, the complete ones, and those of positive weight."""
    fitted = np.arange(frame.size) if frame.weights is None else np.flatnonzero(frame.weights)
    selected = fitted if frame.complete is None else np.flatnonzero(frame.complete)[fitted]
    sets = [
        (frame.labels, selected if frame.picks is None else frame.picks[selected]),
        (frame.selected, selected),
        (frame.index, fitted),
        (frame.index[fitted], np.arange(len(fitted))),
    ]
    return [RowSet(len(labels), labels, places) for labels, places in sets]


def _factor_cells(fit: Model, frame: ModelFrame) -> tuple[Integers | None, list[str]]:
    """Each row's combination of factor levels, and the combinations' names."""
    factors = [frame.predictors[text] for text, each in fit.design.variables.items() if each.levels]
    shape = [len(factor.labels) for factor in factors]
    if not factors or np.prod(shape, dtype=float) > _MOST_CELLS:
        return None, []
    used, cells = np.unique(
        np.ravel_multi_index([f.data for f in factors], shape), return_inverse=True
    )
    names = [
        ":".join(factor.labels[code] for factor, code in zip(factors, codes, strict=True))
        for codes in zip(*np.unravel_index(used, shape), strict=True)
    ]
    return cells, names
