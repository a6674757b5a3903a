"""The fit that `gam` makes, and its values on rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, end_to_end
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block
from rlinreg.display.numbers import format_number, format_numbers, format_significant
from rlinreg.errors import counted, warn
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.model import Model
from rlinreg.linalg.tall import TallMatrix
from rlinreg.models.gam.smooths import Smooth, beside
from rlinreg.models.glm.families import Family

if TYPE_CHECKING:
    from rlinreg.models.gam.summary import AdditiveSummary


class Estimate(NamedTuple):
    """What the coefficients say, in mgcv's bases.

    `root` is that of their unscaled Bayesian covariance, and `upper` that of XᵀWX. A column of
    `aliases` is a change of them that no row can see. `edf1` is the df that tests refer to, and
    `edf2` allows for the error in the smoothing parameters.
    """

    coefficients: Floats
    root: Floats
    upper: Floats
    aliases: Floats
    edf: Floats
    edf1: Floats
    edf2: float


class Statistics(NamedTuple):
    observations: int
    deviance: float
    null_deviance: float
    scale: float
    has_known_scale: bool
    log_likelihood: float
    r_squared: float
    method: str
    score: float
    steps: int
    slope: float


@dataclass(frozen=True, eq=False, repr=False)
class AdditiveFit(Model):
    """What `gam` returns.

    It has mgcv's fields `coefficients`, `fitted_values`, `linear_predictors`, `residuals`,
    `family`, `sp`, `edf`, `sig2`, `gcv_ubre`, `method`, `deviance`, `null_deviance`,
    `df_residual`, `rank` and `converged`.
    """

    title = "an additive model"

    smooths: tuple[Smooth, ...]
    estimate: Estimate
    statistics: Statistics
    multipliers: dict[str, float]
    failure: str
    notes: tuple[str, ...]

    @property
    def family(self) -> Family:
        return self.call.options["family"].family

    @cached_property
    def spans(self) -> list[slice]:
        """The coefficients of each smooth."""
        return end_to_end([self.design.width, *(each.width for each in self.smooths)])[1:]

    @cached_property
    def names(self) -> pd.Index:
        own = [f"{each.label}.{at + 1}" for each in self.smooths for at in range(each.width)]
        return pd.Index([*self.design.names, *own], dtype=object)

    @property
    def sp(self) -> pd.Series:
        """The smoothing parameters, estimated or given."""
        return pd.Series(self.multipliers, dtype=float)

    @property
    def edf(self) -> pd.Series:
        """Each coefficient's effective degrees of freedom."""
        return pd.Series(self.estimate.edf, self.names, copy=True)

    @property
    def sig2(self) -> float:
        return self.statistics.scale

    @property
    def gcv_ubre(self) -> float:
        """The criterion's least value."""
        return self.statistics.score

    @property
    def method(self) -> str:
        return self.statistics.method

    @property
    def deviance(self) -> float:
        return self.statistics.deviance

    @property
    def null_deviance(self) -> float:
        return self.statistics.null_deviance

    @property
    def df_residual(self) -> float:
        return self.statistics.observations - float(self.estimate.edf.sum())

    @property
    def rank(self) -> int:
        return self.estimate.root.shape[1]

    @property
    def converged(self) -> bool:
        return not self.failure

    @property
    def linear_predictors(self) -> pd.Series:
        return self.rows.per_row(self.predictor().eta)

    @property
    def residuals(self) -> pd.Series:
        """As in R, the working residuals. `resid(fit)` gives the deviance residuals."""
        return self._r_call("residuals", "working")

    def predictor(self) -> "Predictor":
        coefficients, link = np.nan_to_num(self.estimate.coefficients), self.family
        return Predictor(self.design, self.smooths, coefficients, self.estimate.aliases, link)

    def checked(self) -> "AdditiveFit":
        """The fit, for a result that has no note of its own to say that it is unfinished."""
        if self.failure:
            warn(f"This is from a fit that {self.failure}, so its numbers are not final.")
        return self

    def heading(self) -> list[Block]:
        return [repr(self.family), "Formula:", wrapped(self.recipe.formula.text)]

    def _blocks(self) -> list[Block]:
        edf, width = self.estimate.edf, len(self.names)
        shown = f"Total model degrees of freedom {format_number(edf.sum())} "
        if self.smooths:
            each = [float(format_significant(round(edf[span].sum(), 4), 3)) for span in self.spans]
            total = format_number(round(edf.sum(), 2))
            shown = "\nEstimated degrees of freedom:\n"
            shown += f"{' '.join(format_numbers(each, 3))}  total = {total} "
        rank = f"rank: {self.rank}/{width}" * (self.rank < width)
        score = f"\n{self.method} score: {format_number(self.gcv_ubre)}     {rank}"
        return [*self.heading(), shown, score]

    if TYPE_CHECKING:

        def summary(self) -> "AdditiveSummary": ...


@dataclass(frozen=True)
class Predictor:
    """The fit's functions of a frame. Unlike the fit, it holds no rows."""

    design: Design
    smooths: tuple[Smooth, ...]
    coefficients: Floats
    aliases: Floats
    family: Family

    def matrix(self, frame: ModelFrame) -> TallMatrix:
        return beside(predictors(self.design, frame), self.smooths, frame)

    def eta(self, frame: ModelFrame) -> Floats:
        return self.matrix(frame).times(self.coefficients) + (
            0 if frame.offset is None else frame.offset
        )

    @np.errstate(all="ignore")
    def means(self, frame: ModelFrame) -> Floats:
        return self.family.link_functions.inverse(self.eta(frame))

    def where_estimable(self, values: Floats, frame: ModelFrame, warns: bool) -> Floats:
        """With NaN for the rows that a rank-deficient fit says nothing about."""
        for part, block in self.matrix(frame).blocks() if self.aliases.size else ():
            seen = np.abs(block @ self.aliases) > 1e-6 * (1 + np.abs(block) @ np.abs(self.aliases))
            values[part][seen.any(axis=1)] = np.nan
        if warns and self.aliases.size and (count := int(np.isnan(values).sum())):
            warn(f"The fit is rank-deficient, so its prediction is NaN in {counted(count, 'row')}.")
        return values
