"""The methods by which a generalized linear model joins the checks that several models share."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.diagnostics.outliers import influence, lm_influence
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.hooks import residuals_without, working_residuals
from rlinreg.models.glm.model import GLM, FittedRows, row_values
from rlinreg.models.glm.submodels import Submodels
from rlinreg.porting import with_field_hints
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import Labelling, PerRow


@with_field_hints
class GeneralizedInfluence(NamedTuple):
    """What `influence` returns for a GLM, as in R."""

    hat: PerRow
    coefficients: PerRow | None
    sigma: PerRow
    dev_res: PerRow
    pear_res: PerRow


register(working_residuals, GLM)(lambda fit: row_values(fit, "working"))


@register(hooks.row_weights, GLM)
def _weights(fit: GLM, kind: str) -> OfFrame[Floats]:
    return row_values(fit, "prior" if kind == "prior" else "weights")


@register(influence, GLM)
def _influence(fit: GLM, do_coef: bool = True) -> GeneralizedInfluence:
    pearson = fit.rows.per_row(row_values(fit, "pearson"), Labelling(weighted_only=True))
    return GeneralizedInfluence(*lm_influence(fit, do_coef), pearson)


@register(residuals_without, GLM)
def _residuals_without(fit: GLM, column: int, unexplained: Floats) -> Floats:
    """Pearson's, as in Wang (1985)."""
    others = [each for each in fit.estimate.solution.kept.tolist() if each != column]
    smaller = Submodels.of(fit).estimate(others)
    coefficients = np.zeros(fit.design.width)
    coefficients[others] = smaller.solution.effective
    estimate = smaller._replace(solution=replace(fit.estimate.solution, coefficients=coefficients))
    return FittedRows(fit.design, estimate, fit.rows.whole("avPlots()")).pearson
