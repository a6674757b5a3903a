"""What the summaries of all models with a coefficient table share."""

from abc import abstractmethod
from functools import cached_property

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.display.checking import correlation_section
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block, call_blocks
from rlinreg.display.markup import Printout
from rlinreg.display.summary import coefficient_section
from rlinreg.generics.extractors import coef, df_residual
from rlinreg.generics.model import Model
from rlinreg.generics.primitives import solution
from rlinreg.inference.estimates import kept_names, unscaled_covariance
from rlinreg.porting import with_field_hints


@with_field_hints
class ModelSummary(Printout):
    """`table` has a row for every coefficient. Each other part is found when it is asked for."""

    def __init__(
        self, fit: Model, table: Floats, columns: pd.Index, correlation: bool = False
    ) -> None:
        self._shows_correlation = checks.flag("correlation", correlation)
        self._fit, self._table, self._columns = fit, table, columns
        self.df = (len(solution(fit).kept), df_residual(fit), fit.design.width)

    @property
    def call(self) -> str:
        return str(self._fit.call)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """A row for each coefficient that is not aliased."""
        rows = self._table[solution(self._fit).kept]
        return pd.DataFrame(rows, kept_names(self._fit), self._columns, copy=False)

    @property
    def coef(self) -> pd.DataFrame:
        """R's usual abbreviation of `coefficients`."""
        return self.coefficients

    @cached_property
    def aliased(self) -> pd.Series:
        return pd.Series(np.isnan(self._table[:, 0]), self._fit.design.names.view())

    @cached_property
    def cov_unscaled(self) -> pd.DataFrame:
        return unscaled_covariance(self._fit)

    @cached_property
    def correlation(self) -> pd.DataFrame:
        """Of the coefficients. It is printed only if the summary was asked to."""
        spreads = np.sqrt(self.cov_unscaled.to_numpy().diagonal())
        return self.cov_unscaled / np.outer(spreads, spreads)

    def _opening(self) -> list[Block]:
        """What stands between the call and the coefficients."""
        return []

    @abstractmethod
    def _closing(self) -> list[Block]:
        """What follows the coefficients."""

    def _blocks(self) -> list[Block]:
        table = coefficient_section(self._fit.design.names, self._columns, self._table)
        return [
            *call_blocks(wrapped(self.call)),
            *self._opening(),
            *table,
            "",
            *self._closing(),
            *(correlation_section(self.correlation) if self._shows_correlation else []),
            "",
        ]


@coef.register(ModelSummary)
def _coef(fit: ModelSummary) -> pd.DataFrame:
    return fit.coefficients
