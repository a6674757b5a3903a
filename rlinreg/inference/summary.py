"""The summary of any model that has a covariance, to which each kind adds its own lines."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.display.checking import correlation_section
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block, call_blocks, with_notes
from rlinreg.display.markup import Printout
from rlinreg.display.summary import coefficient_section, missingness_lines
from rlinreg.inference.covariances.reporting import (
    ASKING,
    Method,
    covariance_taken,
    no_coefficient_tests,
)
from rlinreg.inference.estimates import (
    chosen_covariance,
    coefficient_headings,
    coefficient_table,
    kept,
    kept_names,
    unscaled_covariance,
    usual_df,
    vcov,
)
from rlinreg.interface.dispatch import around, has_method, register
from rlinreg.interface.generics import coef, df_residual, summary
from rlinreg.interface.hooks import coefficient_names, contrast_df, covariance_root, design_columns
from rlinreg.interface.model import Model, all_notes
from rlinreg.porting import check_keywords, with_field_hints


@register(summary, Model)
@with_field_hints
class ModelSummary(Printout):
    """It has `coefficients`, `df`, `aliased`, `vcov`, `cov_unscaled`, `correlation` and `call`."""

    # Those of the summary alone, beside the fit's.
    _notes: Sequence[str] = ()
    # What it prints that stays as it is under another covariance.
    _unrobust = ""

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
    def vcov(self) -> pd.DataFrame:
        """The covariance that the tests use."""
        return vcov(self._fit, complete=False)

    @cached_property
    def cov_unscaled(self) -> pd.DataFrame:
        return unscaled_covariance(self._fit)

    @cached_property
    def correlation(self) -> pd.DataFrame:
        """Of the coefficients. It is printed only if the summary was asked to."""
        covariance = self.cov_unscaled if chosen_covariance(self._fit) is None else self.vcov
        spreads = np.sqrt(covariance.to_numpy().diagonal())
        return covariance / np.outer(spreads, spreads)

    def _opening(self) -> list[Block]:
        """What stands between the call and the coefficients."""
        return []

    def _closing(self) -> list[Block]:
        """What follows the coefficients."""
        return [*missingness_lines(self._fit.tally.dropped)]

    def _blocks(self) -> list[Block]:
        notes = [*self._covariance_notes(), *all_notes(self._fit), *self._notes]
        return with_notes(self._sections(), notes)

    def _covariance_notes(self) -> list[str]:
        if not (errors := self._fit.errors) or errors.matrix is None:
            return []
        name = "the given matrix" if errors.name == "matrix" else errors.name
        clusters = f", with {errors.clusters:,} clusters" if errors.clusters else ""
        rest = ""
        slopes = design_columns(self._fit)[kept(self._fit)] >= self._fit.design.intercept
        if errors.clusters and errors.clusters <= slopes.sum():
            rest += " They are too few to test all the slopes at once."
        rest += f" It is not used for {self._unrobust}." if self._unrobust else ""
        return [f"The covariance is {name}{clusters}.{rest}", *errors.notes]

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


@around(summary, Model)
def _summary(method: Method, fit: Model, /, *arguments: Any, **options: Any) -> Any:
    misspelled = [key for key in options if key.startswith(("clus", "cov", "vco"))]
    check_keywords("summary", misspelled, ASKING)
    fit = covariance_taken(fit, method, options)
    result = method(fit, *arguments, **options)
    if fit.errors and not isinstance(result, ModelSummary):
        raise no_coefficient_tests(fit, "summary")
    return result


@register(coef, ModelSummary)
def _coef(fit: ModelSummary) -> pd.DataFrame:
    return fit.coefficients
