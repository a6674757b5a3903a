"""What `glm` returns, and its residuals and weights row by row."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.specification import Design
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import MODEL_DIGITS, Block, estimate_blocks
from rlinreg.display.numbers import format_significant
from rlinreg.display.summary import missingness_lines
from rlinreg.errors import warn
from rlinreg.fitting.preparation import Prepared
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.model import Regression, remembered
from rlinreg.linalg.tall import TallMatrix
from rlinreg.models.glm.estimation import MORE_ITERATIONS, Estimate, estimate
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.likelihood import Likelihood, Terms
from rlinreg.models.glm.problem import Problem, observations
from rlinreg.porting import public_field
from rlinreg.rows.base import OfFrame

if TYPE_CHECKING:
    from rlinreg.models.glm.summary import GeneralizedSummary


@dataclass(frozen=True, eq=False, repr=False)
class GeneralizedLinearModel(Regression):
    """What `glm` returns.

    It has R's fields `coefficients`, `fitted_values`, `linear_predictors`, `residuals` and
    `weights` (the working ones), `prior_weights`, `y`, `deviance`, `null_deviance`, `aic`,
    `df_residual`, `df_null`, `rank`, `family`, `iter`, `converged` and `boundary`. `infinite` names
    the coefficients that have no finite estimate, and `notes` has the printout's `Note:` lines.
    """

    title = "a generalized linear model"

    estimate: Estimate
    null_deviance: float
    infinite: tuple[str, ...]
    notes: tuple[str, ...]

    if TYPE_CHECKING:

        def summary(
            self, dispersion: float | None = None, correlation: bool = False, **covariance: Any
        ) -> "GeneralizedSummary": ...

    @property
    def family(self) -> Family:
        return self.estimate.family

    @property
    def deviance(self) -> float:
        return self.estimate.deviance

    @property
    def aic(self) -> float:
        return self.estimate.aic

    @property
    def rank(self) -> int:
        return self.estimate.rank

    @property
    def df_residual(self) -> int:
        return self.estimate.df_residual

    @property
    def df_null(self) -> int:
        return self.estimate.observations - self.design.intercept

    @property
    def iter(self) -> int:
        return self.estimate.iterations

    @property
    def converged(self) -> bool:
        return self.estimate.converged

    @property
    def boundary(self) -> bool:
        return self.estimate.boundary

    @property
    @public_field
    def linear_predictors(self) -> pd.Series:
        return self.rows.per_row(row_values(self, "eta"))

    @property
    @public_field
    def residuals(self) -> pd.Series:
        """As in R, the working residuals. `resid(fit)` gives the deviance residuals."""
        return self.rows.per_row(row_values(self, "working"))

    @property
    @public_field
    def weights(self) -> pd.Series:
        """As in R, the working weights of the last iteration."""
        return self.rows.per_row(row_values(self, "weights"))

    @property
    @public_field
    def prior_weights(self) -> pd.Series:
        return self.rows.per_row(row_values(self, "prior"))

    @property
    @public_field
    def y(self) -> pd.Series:
        return self.rows.per_row(row_values(self, "y"))

    def estimate_again(self, problem: Problem) -> Estimate:
        """The same kind of fit, to other columns or rows."""
        return estimate(problem)

    def _blocks(self) -> list[Block]:
        blocks: list[Block] = ["", f"Call:  {wrapped(str(self.call))}", ""]
        blocks += estimate_blocks(self.design.names, self.estimate.solution.coefficients)
        blocks += [] if self.design.width else [""]
        null, residual, aic = (
            "NA" if math.isnan(each) else format_significant(each, MODEL_DIGITS)
            for each in (self.null_deviance, self.deviance, self.aic)
        )
        blocks += [
            f"\nDegrees of Freedom: {self.df_null} Total (i.e. Null);  {self.df_residual} Residual",
            *missingness_lines(self.tally.dropped),
            f"Null Deviance:\t    {null} \nResidual Deviance: {residual} \tAIC: {aic}",
        ]
        return blocks


class FittedRows:
    """One frame's rows under an estimate. Each attribute is found when it is first asked for."""

    def __init__(self, design: Design, estimate: Estimate, frame: ModelFrame) -> None:
        self.rows, self.estimate = observations(design, frame), estimate
        self.likelihood, self.y = Likelihood(estimate.family), self.rows.y.values

    @cached_property
    def eta(self) -> Floats:
        return self.rows.predictor(self.estimate.coefficients)

    @cached_property
    @np.errstate(all="ignore")
    def terms(self) -> Terms:
        return self.likelihood.terms(self.y, self.eta)

    @cached_property
    def weights(self) -> Floats:
        return self.where_weighted(self.likelihood.weights(self.rows, self.estimate.previous))

    @property
    def prior(self) -> Floats:
        return np.ones_like(self.y) if self.rows.y.weights is None else self.rows.y.weights

    @property
    @np.errstate(all="ignore")
    def response(self) -> Floats:
        return self.y - self.estimate.family.link_functions.inverse(self.eta)

    @property
    @np.errstate(all="ignore")
    def working(self) -> Floats:
        if self.estimate.family.is_power:
            return self.response / self.estimate.family.link_functions.derivative(self.eta)
        return self.terms.scores / self.terms.information

    @property
    @np.errstate(all="ignore")
    def pearson(self) -> Floats:
        residuals = self.working * np.sqrt(self.prior * self.terms.information)
        return self.where_weighted(np.copysign(residuals, self.response))

    @property
    @np.errstate(all="ignore")
    def deviance(self) -> Floats:
        if not self.estimate.df_residual:
            return np.zeros_like(self.y)
        squares = np.maximum(self.prior * self.terms.deviances, 0)
        return self.where_weighted(np.copysign(np.sqrt(squares), self.response))

    def where_weighted(self, values: Floats) -> Floats:
        """0 for a row of zero weight, whose mean may be out of any range."""
        return values if self.rows.y.weights is None else np.where(self.prior > 0, values, 0)

    def weighted_design(self) -> TallMatrix:
        x = self.rows.x
        return TallMatrix(x.pieces, x.rows, self.weights)


def problem_of(fit: GeneralizedLinearModel, pool: Prepared | None = None) -> Problem:
    """That of the fit's family, on its own columns or on those of a pool."""
    return Problem.of(pool or fit, final_estimate(fit).family)


def _fitted_rows(fit: GeneralizedLinearModel) -> OfFrame[FittedRows]:
    return partial(FittedRows, fit.design, fit.estimate)


def fitted_rows(fit: GeneralizedLinearModel) -> OfFrame[FittedRows]:
    final_estimate(fit)
    return remembered(_fitted_rows, fit)


def row_values(fit: GeneralizedLinearModel, name: str) -> OfFrame[Floats]:
    """An attribute of `FittedRows`."""
    rows = fitted_rows(fit)
    return lambda frame: getattr(rows(frame), name).copy()


def with_dispersion(
    fit: GeneralizedLinearModel, dispersion: float | None
) -> GeneralizedLinearModel:
    """The fit with its dispersion taken as known, if one is given."""
    if dispersion is None:
        return fit
    known = checks.positive("dispersion", dispersion)
    return replace(fit, estimate=fit.estimate._replace(dispersion=known, has_known_dispersion=True))


def final_estimate(fit: GeneralizedLinearModel) -> Estimate:
    """The estimate, for a result that has no note of its own to say that it is unfinished."""
    if not fit.converged:
        cause = "Some estimates are infinite." if fit.infinite else MORE_ITERATIONS
        warn(f"This is from a fit that did not converge, so its numbers are not final. {cause}")
    return fit.estimate


GLM = GeneralizedLinearModel
