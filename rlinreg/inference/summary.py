"""The summary of any model that has a covariance, to which each kind adds its own lines."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.display.checking import correlation_section
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block, call_blocks, with_notes
from rlinreg.display.markup import Printout
from rlinreg.display.summary import coefficient_section, missingness_lines
from rlinreg.inference.estimates import (
    coefficient_headings,
    coefficient_table,
    coefficient_tests,
    kept,
    kept_names,
    standard_errors,
    unscaled_covariance,
    usual_df,
)
from rlinreg.interface.dispatch import has_method, register
from rlinreg.interface.generics import coef, df_residual, summary
from rlinreg.interface.hooks import (
    coefficient_names,
    contrast_df,
    covariance_root,
    estimates,
)
from rlinreg.interface.model import Model, all_notes
from rlinreg.porting import with_field_hints


@register(summary, Model)
@with_field_hints
class ModelSummary(Printout):
    """It has `coefficients`, `df`, `aliased`, `cov_unscaled`, `correlation` and `call`."""

    # Those of the summary alone, beside the fit's.
    _notes: Sequence[str] = ()

    def __init__(self, fit: Model, correlation: bool = False) -> None:
        self._shows_correlation = checks.flag("correlation", correlation)
        covariance_root(fit)  # Without errors, it would say no more than the fit's own printout.
        self._fit, self._table = fit, coefficient_table(fit)
        df = usual_df(fit, "summary") if has_method(contrast_df, fit) else 0
        self._columns = coefficient_headings(df)[: self._table.shape[1]]

    @cached_property
    def df(self) -> tuple[int, float, int]:
        """The rank, the residual degrees of freedom, and the number of coefficients."""
        return len(kept(self._fit)), df_residual(self._fit), len(self._table)

    def _test_under(self, covariance: Floats | None, df: Floats | float) -> None:
        """Put tests with another covariance, or other degrees of freedom, in the table."""
        errors = standard_errors(self._fit, covariance)
        self._table = coefficient_tests(estimates(self._fit), errors, df)
        self._columns = coefficient_headings(df)

    @property
    def call(self) -> str:
        return str(self._fit.call)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """A row for each coefficient that is not aliased."""
        rows = self._table[kept(self._fit)]
        return pd.DataFrame(rows, kept_names(self._fit), self._columns, copy=False)

    @property
    def coef(self) -> pd.DataFrame:
        """R's usual abbreviation of `coefficients`."""
        return self.coefficients

    @cached_property
    def aliased(self) -> pd.Series:
        return pd.Series(np.isnan(self._table[:, 0]), coefficient_names(self._fit).view())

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

    def _closing(self) -> list[Block]:
        """What follows the coefficients."""
        return [*missingness_lines(self._fit.tally.dropped)]

    def _blocks(self) -> list[Block]:
        return with_notes(self._sections(), [*all_notes(self._fit), *self._notes])

    def _sections(self) -> list[Block]:
        table = coefficient_section(coefficient_names(self._fit), self._columns, self._table)
        return [
            *call_blocks(wrapped(self.call)),
            *self._opening(),
            *table,
            "",
            *self._closing(),
            *(correlation_section(self.correlation) if self._shows_correlation else []),
            "",
        ]


@register(coef, ModelSummary)
def _coef(fit: ModelSummary) -> pd.DataFrame:
    return fit.coefficients
