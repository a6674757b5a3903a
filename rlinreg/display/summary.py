"""The printed summaries of a least-squares fit and of a ridge fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.display.columns import coefficient_blocks
from rlinreg.display.layout import (
    MODEL_DIGITS,
    Block,
    NamedVector,
    as_labels,
    blocks_text,
    call_blocks,
)
from rlinreg.display.markup import blocks_html
from rlinreg.display.numbers import (
    format_general,
    format_number,
    format_numbers,
    format_p_values,
    format_significant,
    zap_small,
)

_COLUMN_NAMES = ("Estimate", "Std. Error", "t value", "Pr(>|t|)")
_QUARTILE_NAMES = ("Min", "1Q", "Median", "3Q", "Max")


@dataclass(frozen=True, eq=False)
class _Report:
    """What both summaries show: the call, the residuals, the coefficients, then the statistics."""

    call: str
    residuals: Floats | None  # Already multiplied by sqrt(weight). None leaves them out.
    residual_names: Iterable[object]
    weighted: bool
    names: Sequence[str]
    table: Floats  # One row for every coefficient. A NaN estimate marks an aliased one.

    def text(self) -> str:
        return blocks_text(self._blocks())

    def html(self) -> str:
        return blocks_html(self._blocks())

    def _residual_block(self, residuals: Floats) -> Block:
        raise NotImplementedError

    def _statistics(self) -> list[str]:
        raise NotImplementedError

    def _blocks(self) -> list[Block]:
        blocks = call_blocks(self.call)
        if self.residuals is not None:
            title = "Weighted Residuals:" if self.weighted else "Residuals:"
            blocks += [title, self._residual_block(self.residuals), ""]
        return [*blocks, *self._coefficient_blocks(), "", *self._statistics(), ""]

    def _coefficient_blocks(self) -> list[Block]:
        if not len(self.names):
            return ["No Coefficients"]
        title = "Coefficients:"
        if n_aliased := self._n_aliased():
            title += f" ({n_aliased} not defined because of singularities)"
        column_names = _COLUMN_NAMES[: self.table.shape[1]]
        names = as_labels(self.names)
        return [title, *coefficient_blocks(names, column_names, self.table, MODEL_DIGITS)]

    def _n_aliased(self) -> int:
        return int(np.isnan(self.table[:, 0]).sum())

    def _every_residual(self, residuals: Floats) -> NamedVector:
        return NamedVector(as_labels(self.residual_names), format_numbers(residuals, MODEL_DIGITS))


@dataclass(frozen=True, eq=False)
class SummaryReport(_Report):
    """R's `print(summary(lm(...)))`. The table holds estimates, errors, t values and p-values."""

    sigma: float
    df_residual: int
    n_missing: int
    r_squared: float
    adj_r_squared: float
    fstatistic: tuple[float, int, int] | None
    f_p_value: float

    def _residual_block(self, residuals: Floats) -> Block:
        if self.df_residual > len(_QUARTILE_NAMES):
            return _quartiles(residuals)
        if self.df_residual > 0:
            return self._every_residual(residuals)
        rank = len(self.names) - self._n_aliased()
        return f"ALL {rank} residuals are 0: no residual degrees of freedom!"

    def _statistics(self) -> list[str]:
        lines = _residual_error_lines(self.sigma, str(self.df_residual), self.n_missing)
        if self.fstatistic is None:
            return lines
        value, numerator_df, denominator_df = self.fstatistic
        return [
            *lines,
            f"Multiple R-squared:  {format_general(self.r_squared, MODEL_DIGITS)},\t"
            f"Adjusted R-squared:  {format_general(self.adj_r_squared, MODEL_DIGITS)} ",
            f"F-statistic: {format_general(value, MODEL_DIGITS)} "
            f"on {format_number(numerator_df)} and {format_number(denominator_df)} DF,  "
            f"p-value: {format_p_values([self.f_p_value], MODEL_DIGITS)[0]}",
        ]


@dataclass(frozen=True, eq=False)
class RidgeReport(_Report):
    """A ridge fit in the style of R's summary. The table holds estimates and errors only."""

    ridge: float
    convention: str
    sigma: float
    df_residual: float
    effective_df: float
    rss: float
    gcv: float
    n_missing: int

    def _residual_block(self, residuals: Floats) -> Block:
        # Unlike least squares, ridge can leave few degrees of freedom to very many rows.
        if len(residuals) > len(_QUARTILE_NAMES):
            return _quartiles(residuals)
        return self._every_residual(residuals)

    def _statistics(self) -> list[str]:
        df_residual, effective_df, rss, gcv = (
            format_number(value, MODEL_DIGITS, nan="NaN")
            for value in (self.df_residual, self.effective_df, self.rss, self.gcv)
        )
        return [
            f"Ridge penalty: lambda = {format_number(self.ridge)} ({self.convention})",
            *_residual_error_lines(self.sigma, df_residual, self.n_missing),
            f"Effective degrees of freedom: {effective_df},  RSS: {rss},  GCV: {gcv}",
            "Ridge estimates are biased, so there are no t tests or p-values.",
        ]


def _quartiles(residuals: Floats) -> NamedVector:
    # np.quantile interpolates by another formula, whose last bit can tip a printed tie.
    positions = np.linspace(0, len(residuals) - 1, len(_QUARTILE_NAMES))
    below, above = np.floor(positions).astype(np.intp), np.ceil(positions).astype(np.intp)
    ordered = np.partition(residuals, np.concatenate([below, above]))
    share = positions - below
    quartiles = (1 - share) * ordered[below] + share * ordered[above]
    shown = zap_small(quartiles.tolist(), MODEL_DIGITS + 1)
    return NamedVector(_QUARTILE_NAMES, format_numbers(shown, MODEL_DIGITS))


def _residual_error_lines(sigma: float, df_residual: str, n_missing: int) -> list[str]:
    error = format_significant(sigma, MODEL_DIGITS)
    lines = [f"Residual standard error: {error} on {df_residual} degrees of freedom"]
    if n_missing:
        noun = "observation" if n_missing == 1 else "observations"
        lines.append(f"  ({n_missing} {noun} deleted due to missingness)")
    return lines
