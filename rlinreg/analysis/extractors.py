"""R's functions that read a part out of a fit."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design import pieces
from rlinreg.design.specification import Design
from rlinreg.errors import LimitError
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.limits import CELLS
from rlinreg.model.fit import Fit, raw_residuals, require_fit
from rlinreg.model.rows import InMemory, Layout, PerRow


def coef(fit: Any) -> Any:
    """The coefficients of a fit, or the coefficient table of a summary: R's `coef`.

    >>> from rlinreg import coef, data, lm
    >>> coef(lm("dist ~ speed", data("cars"))).round(3).to_dict()
    {'(Intercept)': -17.579, 'speed': 3.932}
    """
    if isinstance(fit, pd.DataFrame) or not hasattr(fit, "coefficients"):
        raise checks.refusal("The argument of coef()", "a fit or a summary", fit)
    return fit.coefficients


def fitted(fit: Fit) -> PerRow:
    """The fitted values, on the data's index: R's `fitted`.

    >>> from rlinreg import data, fitted, lm
    >>> fitted(lm("mpg ~ wt", data("mtcars"))).head(2).round(2).to_dict()
    {'Mazda RX4': 23.28, 'Mazda RX4 Wag': 21.92}
    """
    return require_fit(fit, "fitted").fitted_values


def pearson_residuals(design: Design, coefficients: Floats, frame: ModelFrame) -> Floats:
    raw = raw_residuals(design, coefficients, frame)
    return raw if frame.weights is None else raw * np.sqrt(frame.weights)


def resid(fit: Fit, type: str = "response") -> PerRow:
    """The residuals, on the data's index: R's `resid` and `residuals`.

    The types "pearson" and "deviance" multiply them by the square roots of the weights.

    >>> from rlinreg import data, lm, resid
    >>> resid(lm("mpg ~ wt", data("mtcars"))).head(2).round(2).to_dict()
    {'Mazda RX4': -2.28, 'Mazda RX4 Wag': -0.92}
    """
    require_fit(fit, "resid")
    kind = checks.choice("type", type, ("response", "working", "pearson", "deviance"))
    if kind in ("response", "working"):
        return fit.residuals
    return fit.rows.per_row(partial(pearson_residuals, fit.design, fit.solution.effective))


def model_matrix(fit: Fit) -> PerRow:
    """The design matrix, with R's column names: R's `model.matrix`.

    >>> from rlinreg import data, lm, model_matrix
    >>> model_matrix(lm("len ~ supp", data("ToothGrowth"))).iloc[[0, -1]]
        (Intercept)  suppVC
    1           1.0     1.0
    60          1.0     0.0
    """
    design = require_fit(fit, "model_matrix").design
    check_per_row_size(fit, "The model matrix")
    return fit.rows.per_row(
        partial(pieces.model_matrix, design), Layout(design.names, padded=False)
    )


def check_per_row_size(fit: Fit, what: str) -> None:
    """Refuse a table of every row and coefficient that memory is unlikely to hold."""
    rows, most = fit.reduced.tally.kept, 10 * CELLS
    if isinstance(fit.rows, InMemory) and rows * fit.design.width > most:
        raise LimitError(
            f"{what} would have {rows:,} x {fit.design.width:,} numbers, past the limit of "
            f"{most:,}. Fit a subset of the rows, or a Dask DataFrame, for which it is lazy."
        )


def deviance(fit: Fit) -> float:
    """The weighted residual sum of squares: R's `deviance`.

    >>> from rlinreg import data, deviance, lm
    >>> round(deviance(lm("mpg ~ .", data("mtcars"))), 4)
    147.4944
    """
    return require_fit(fit, "deviance").rss


def nobs(fit: Fit) -> int:
    """The number of rows fitted, not counting those of zero weight: R's `nobs`.

    >>> from rlinreg import data, lm, nobs
    >>> nobs(lm("Ozone ~ Wind", data("airquality")))
    116
    """
    return require_fit(fit, "nobs").reduced.triangle.observations


def df_residual(fit: Fit) -> float:
    """The residual degrees of freedom: R's `df.residual`.

    >>> from rlinreg import data, df_residual, lm
    >>> df_residual(lm("dist ~ speed", data("cars")))
    48
    """
    return require_fit(fit, "df_residual").df_residual


def formula(fit: Fit) -> str:
    """The fit's formula as text, with `.` spelled out: R's `formula`.

    >>> from rlinreg import data, formula, lm
    >>> formula(lm("Volume ~ .", data("trees")))
    'Volume ~ Girth + Height'
    """
    return require_fit(fit, "formula").problem.formula.text
