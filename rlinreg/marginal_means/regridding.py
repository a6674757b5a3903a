"""A grid's estimates and their covariance, on its own scale or on that of the response."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.inference.estimates import vcov
from rlinreg.interface.dispatch import NoMethod, generic, register
from rlinreg.interface.generics import predict
from rlinreg.marginal_means.averaging import check_size
from rlinreg.marginal_means.grid import Basis, EmmGrid
from rlinreg.marginal_means.labels import mean_names
from rlinreg.marginal_means.steps import Steps, derivative, undone


@generic
def regrid(means: object, transform: Literal["response"] = "response") -> EmmGrid:
    """Means moved to the response's scale, so that contrasts are differences there: `regrid`.

    Their covariance is by the delta method. To move the predictions before they are averaged,
    pass `regrid="response"` to `emmeans`.

    Args:
        means: The result of `emmeans`.
        transform: Of R's choices, only "response".

    Returns:
        An `EmmGrid` on that scale.

    >>> from rlinreg import data, emmeans, lm, pairs, regrid, summary
    >>> means = emmeans(lm("log(breaks) ~ wool + tension", data("warpbreaks")), "wool")
    >>> summary(pairs(regrid(means)))["estimate"].round(2).tolist()
    [3.89]
    """
    raise NoMethod(means)


@register(regrid, EmmGrid)
def _regrid(grid: EmmGrid, transform: str = "response") -> EmmGrid:
    checks.choice("transform", transform, ("response",))
    back = grid.changed("regrid", {"type": "response"}).back_transformation
    if back is None:
        return grid
    rows = linearised(back.invertible(), np.column_stack([grid.linfct, grid.offsets]), grid.basis)
    return replace(
        grid,
        linfct=rows[:, :-1],
        offsets=rows[:, -1],
        column=back.column,
        scale=None,
        notes=grid.notes + back.notes(grid.estimates),
    )


def linearised(steps: Steps, rows: Floats, basis: Basis) -> Floats:
    """The tangents at the estimates of back-transformed linear functions: the delta method.

    A row has the multipliers of the coefficients and then a constant. It is NaN if not estimable.
    """
    eta = basis.estimates(rows[:, :-1], rows[:, -1])
    with np.errstate(invalid="ignore"):
        gradients = derivative(steps, eta)[:, None] * rows[:, :-1]
        constants = undone(steps, eta, eta) - gradients @ basis.coefficients
    return np.where(
        np.isfinite(constants)[:, None], np.column_stack([gradients, constants]), np.nan
    )


@register(predict, EmmGrid)
def _predict(grid: EmmGrid, *, type: str | None = None) -> pd.Series:
    grid = grid.changed("predict", {"type": type})
    return pd.Series(grid.on_shown_scale(grid.estimates), mean_names(grid.labels))


@register(vcov, EmmGrid)
def _vcov(grid: EmmGrid) -> pd.DataFrame:
    check_size(len(grid) ** 2, [*grid.labels])
    root, names = grid.root, mean_names(grid.labels)
    return pd.DataFrame(root @ root.T, names, names)
