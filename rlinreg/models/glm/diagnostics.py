"""Influence measures and diagnostic plots, by Williams's one-step approximations."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.diagnostics.influence import Influence, finite, measure, per_row_measure, rstandard
from rlinreg.diagnostics.outliers import influence, lm_influence
from rlinreg.diagnostics.plot_method import plot_method
from rlinreg.diagnostics.plotting import diagnostics_of
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import plot
from rlinreg.interface.hooks import Scores, deletion_diagnostics
from rlinreg.models.glm.model import GLM, FittedRows, fitted_rows, row_values
from rlinreg.plots.diagnostics import Details, draw_diagnostics
from rlinreg.porting import with_field_hints
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import Labelling, PerRow


class _Influence(Influence):
    """As in R, the formulas of least squares get the deviance residuals, save for those here."""

    def __init__(self, fitted: OfFrame[FittedRows], frame: ModelFrame) -> None:
        rows = fitted(frame)
        self.estimate = estimate = rows.estimate
        self.pearson = rows.pearson
        working = Scores(rows.weighted_design(), rows.deviance)
        scale = estimate.dispersion**0.5
        super().__init__(lambda _: working, estimate.solution, estimate.df_residual, scale, frame)

    @property
    def standardized_pearson(self) -> Floats:
        return finite(self.pearson / (self.sigma * np.sqrt(self.slack)))

    @property
    def studentized(self) -> Floats:
        squares = self.residuals**2 + self.leverage * self.pearson**2 / self.slack
        values = np.sign(self.residuals) * np.sqrt(squares)
        is_scaled = not self.estimate.family.has_unit_dispersion
        return finite(values / self.sigma_without if is_scaled else values)

    @property
    def cooks(self) -> Floats:
        return self.standardized_pearson**2 * self.leverage / (self.slack * self.solution.model_df)

    @property
    def dffits(self) -> Floats:
        return super().studentized * np.sqrt(self.leverage / self.slack)

    @property
    def covratio(self) -> Floats:
        ratios = self.sigma_without**2 * self.df / self.solution.rss
        return ratios**self.solution.model_df / self.slack


register(deletion_diagnostics, GLM)(lambda fit: partial(_Influence, fitted_rows(fit)))


@with_field_hints
class GeneralizedInfluence(NamedTuple):
    """What `influence` returns for a GLM, as in R."""

    hat: pd.Series
    coefficients: pd.DataFrame | None
    sigma: pd.Series
    dev_res: pd.Series
    pear_res: pd.Series


@register(influence, GLM)
def _influence(fit: GLM, do_coef: bool = True) -> GeneralizedInfluence:
    pearson = fit.rows.per_row(row_values(fit, "pearson"), Labelling(weighted_only=True))
    return GeneralizedInfluence(*lm_influence(fit, do_coef), pearson)


@register(rstandard, GLM)
def _rstandard(fit: GLM, type: str = "deviance") -> PerRow:
    kind = checks.choice("type", type, ("deviance", "pearson"))
    return per_row_measure(fit, "standardized" if kind == "deviance" else "standardized_pearson")


@register(plot, GLM)
@plot_method
def _plot(x: GLM, which: Any, ax: Any, details: Details) -> Any:
    diagnostics = diagnostics_of(
        x,
        fitted=row_values(x, "eta"),
        residuals=row_values(x, "pearson"),
        standardized=measure(x, "standardized_pearson"),
        deviances=measure(x, "standardized"),
    )
    return draw_diagnostics(diagnostics, which, ax, details)
