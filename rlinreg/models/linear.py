"""What least squares and ridge share, as estimates that are linear in the response."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.diagnostics.influence import Influence
from rlinreg.diagnostics.plot_method import plot_method
from rlinreg.diagnostics.plotting import plot_diagnostics
from rlinreg.display.layout import Block
from rlinreg.display.summary import residual_section
from rlinreg.fitting.reduced import Reduced
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.contributions import partial_residuals
from rlinreg.inference.estimates import sigma
from rlinreg.inference.extractors import (
    model_matrix,
    residuals_by,
    response_residuals,
    weights,
)
from rlinreg.inference.summary import ModelSummary
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import Residuals, deviance, df_residual, nobs, plot, resid
from rlinreg.interface.hooks import Scores, deletion_diagnostics, mean_function
from rlinreg.interface.model import Regression, remembered
from rlinreg.linalg.least_squares import Solution
from rlinreg.porting import public_field
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import Labelling, PerRow


@dataclass(frozen=True, eq=False, repr=False)
class LinearModel(Regression):
    """What `lm` and `linreg` return: a least-squares fit or a ridge fit.

    It has R's fields `coefficients` (or `coef`), `residuals`, `fitted_values`, `rank`,
    `df_residual`, `weights`, `xlevels`, `model`, `x` and `y`, and also
    `rss` and `ridge`. `summary`, `predict` and `plot` are methods as well.
    Everything else is a function of a fit, as in R.
    """

    reduced: Reduced
    solution: Solution

    @property
    def rss(self) -> float:
        """The residual sum of squares, weighted if the fit is."""
        return self.solution.rss

    @property
    def ridge(self) -> float:
        return self.call.options.get("ridge", 0.0)

    @property
    def rank(self) -> int:
        """The number of coefficients that were estimated."""
        return len(self.solution.kept)

    @property
    def df_residual(self) -> float:
        """Observations less the rank or, for ridge, less the effective degrees of freedom."""
        return self.reduced.triangle.observations - self.solution.model_df

    @property
    @public_field
    def weights(self) -> pd.Series | None:
        """The same as `weights(fit)`."""
        return weights(self)

    @property
    def has_unequal_weights(self) -> bool:
        return self.reduced.lightest < self.reduced.heaviest

    @property
    @public_field
    def x(self) -> pd.DataFrame:
        """The same as `model_matrix(fit)`."""
        return model_matrix(self)

    @property
    @public_field
    def y(self) -> pd.Series:
        """The response, on the rows that were fitted."""
        return self.rows.per_row(_response, Labelling(padded=False))


def _response(frame: ModelFrame) -> Floats:
    assert frame.response is not None
    return frame.response.copy()


register(hooks.estimates, LinearModel)(lambda fit: fit.solution.coefficients)
register(hooks.solution, LinearModel)(lambda fit: fit.solution)
register(hooks.covariance_root, LinearModel)(lambda fit: fit.solution.covariance_root)
register(hooks.residual_scale, LinearModel)(sigma)
register(deletion_diagnostics, LinearModel)(Influence.of)
register(deviance, LinearModel)(lambda fit: fit.rss)
register(df_residual, LinearModel)(lambda fit: fit.df_residual)
register(nobs, LinearModel)(lambda fit: fit.reduced.triangle.observations)
register(plot, LinearModel)(plot_method(plot_diagnostics))


@register(hooks.estfun, LinearModel)
def _estfun(fit: LinearModel) -> OfFrame[Scores]:
    return partial(_weighted, fit.design, mean_function(fit))


def _weighted(design: Design, means: OfFrame[Floats], frame: ModelFrame) -> Scores:
    return Scores(predictors(design, frame, weighted=True), pearson_residuals(means, frame))


def pearson_residuals(means: OfFrame[Floats], frame: ModelFrame) -> Floats:
    raw = response_residuals(means, frame)
    return raw if frame.weights is None else raw * np.sqrt(frame.weights)


@register(resid, LinearModel)
def _resid(fit: LinearModel, type: str = "response") -> PerRow:
    kind = checks.choice("type", type, (*get_args(Residuals), "partial"))
    if kind == "partial":
        return partial_residuals(fit, partial(response_residuals, remembered(mean_function, fit)))
    is_raw = kind in ("response", "working")
    return residuals_by(response_residuals if is_raw else pearson_residuals, fit)


class LinearSummary(ModelSummary):
    _fit: LinearModel

    @property
    def sigma(self) -> float:
        return sigma(self._fit)

    @cached_property
    def residuals(self) -> pd.Series:
        """Times the square roots of the weights, as in R."""
        return self._fit.rows.per_row(self._residuals(), Labelling(padded=False))

    def _residuals(self) -> OfFrame[Floats]:
        return partial(pearson_residuals, remembered(mean_function, self._fit))

    def _residual_section(self, df: float) -> list[Block]:
        fit = self._fit
        residuals = fit.rows.if_in_memory(self._residuals())
        return residual_section(residuals, fit.has_unequal_weights, df, fit.rank)
