"""Influence measures and diagnostic plots, by Williams's one-step approximations."""

from functools import partial
from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.diagnostics.captions import with_captions
from rlinreg.diagnostics.influence import Influence, finite, measure, per_row_measure, rstandard
from rlinreg.diagnostics.plotting import diagnostics_of
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import plot
from rlinreg.interface.hooks import Scores, deletion_diagnostics
from rlinreg.models.glm.model import GLM, FittedRows, fitted_rows, row_values
from rlinreg.plots.diagnostics import draw_diagnostics
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import PerRow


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
    def standardized_deviance(self) -> Floats:
        return self.standardized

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


@register(rstandard, GLM)
def _rstandard(fit: GLM, type: str = "deviance") -> PerRow:
    kind = checks.choice("type", type, ("deviance", "pearson"))
    return per_row_measure(fit, f"standardized_{kind}")


@register(plot, GLM)
@with_captions
def _plot(x: GLM, which: Any = (1, 2, 3, 5), ax: Any = None, id_n: int = 3) -> Any:
    diagnostics = diagnostics_of(
        x,
        fitted=row_values(x, "eta"),
        residuals=row_values(x, "pearson"),
        standardized=measure(x, "standardized_pearson"),
        deviances=measure(x, "standardized"),
    )
    return draw_diagnostics(diagnostics, which, ax, id_n)
