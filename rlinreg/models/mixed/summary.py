"""The printouts of a mixed model and of its summary."""

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.display.abbreviation import abbreviated
from rlinreg.display.columns import coefficient_blocks
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import MODEL_DIGITS, Block, NamedVector, as_labels
from rlinreg.display.numbers import format_number, format_numbers, round_decimals, zap_small
from rlinreg.display.summary import missingness_lines
from rlinreg.display.text_grid import left_aligned
from rlinreg.errors import RlinregError
from rlinreg.inference.criteria import AIC, BIC
from rlinreg.inference.estimates import is_normal, vcov
from rlinreg.inference.summary import ModelSummary
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import df_residual, fixef, logLik, resid, summary
from rlinreg.interface.printing import styled
from rlinreg.models.mixed.base import MixedFit
from rlinreg.models.mixed.effects import COMPONENTS, VarCorr, variance_blocks
from rlinreg.porting import with_field_hints

_MOST_CORRELATED = 12
_QUARTILES = "Min", "1Q", "Median", "3Q", "Max"


def read_ddf(given: object, name: str = "ddf", *others: str) -> str:
    """R's choice of the degrees of freedom."""
    if str(given).lower().startswith("k"):
        raise RlinregError(
            f"Kenward and Roger's method is not included. Leave {name} out, for Satterthwaite's."
        )
    return checks.choice(name, str(given).lower(), ("satterthwaite", *others))


@register(summary, MixedFit)
@with_field_hints
class MixedSummary(ModelSummary):
    """It has R's `coefficients`, `varcor`, `ngrps`, `sigma`, `logLik`, `AICtab` and `vcov`."""

    _fit: MixedFit
    _digits, _components = MODEL_DIGITS, COMPONENTS

    def __init__(
        self, fit: MixedFit, correlation: bool | None = None, ddf: str = "Satterthwaite"
    ) -> None:
        is_plain = read_ddf(ddf, "ddf", "lme4") == "lme4"
        shown = len(fit.solution.kept) <= _MOST_CORRELATED if correlation is None else correlation
        super().__init__(fit, shown)
        if not is_normal(df := hooks.contrast_df(fit, None)):
            self._table = self._table[:, :3] if is_plain else np.insert(self._table, 2, df, axis=1)
            self._columns = self._columns[:3] if is_plain else self._columns.insert(2, "df")
        self._is_plain, self.varcor, self.vcov = is_plain, VarCorr(fit), vcov(fit, complete=False)
        self.ngrps, self.sigma = fit.ngrps, fit.scale
        self.logLik, self.AICtab = logLik(fit), _criteria(fit)

    @cached_property
    def residuals(self) -> pd.Series:
        """Pearson's, over `sigma`."""
        return resid(self._fit, "pearson") / self._fit.scale

    def _sections(self) -> list[Block]:
        fit, table, digits = self._fit, self.coefficients, self._digits
        random = _random_blocks(fit, digits, self._components)
        heading = fit.heading(not self._is_plain)
        blocks = [*heading, *_call_lines(fit), "", _criteria_block(fit, 1), ""]
        if fit.rows.are_in_memory:
            quartiles = np.nanquantile(self.residuals, np.linspace(0, 1, 5)).tolist()
            cells = format_numbers(zap_small(quartiles, digits + 1), digits)
            blocks += ["Scaled residuals: ", NamedVector(_QUARTILES, cells), ""]
        blocks += [*random, ""]
        names = as_labels(table.index)
        if not names:
            return [*blocks, "No fixed effect coefficients"]
        headings, values = as_labels(table.columns), table.to_numpy()
        blocks += ["Fixed effects:", *coefficient_blocks(names, headings, values, max(digits, 2))]
        if self._shows_correlation and len(names) > 1:
            columns = [
                [""] * at + [f"{round_decimals(r, 3) + 0:6.3f}" for r in column[at + 1 :]]
                for at, column in enumerate(self.correlation.to_numpy()[:-1].tolist())
            ]
            grid = left_aligned(
                abbreviated(names, 11)[1:], abbreviated(abbreviated(names, 11), 6)[:-1], columns
            )
            blocks += ["\nCorrelation of Fixed Effects:", grid]
        return [*blocks, *_left_out(fit)]


@register(styled, MixedSummary)
def _styled_summary(
    x: MixedSummary,
    digits: int = MODEL_DIGITS,
    ranef_comp: Any = COMPONENTS,
    correlation: bool | None = None,
) -> list[Block]:
    twin = copy(x)
    twin._digits, twin._components = digits, ranef_comp
    if correlation is not None:
        twin._shows_correlation = checks.flag("correlation", correlation)
    return twin._blocks()


@register(styled, MixedFit)
def _styled_fit(
    fit: MixedFit, digits: int = MODEL_DIGITS, ranef_comp: Any = "Std.Dev."
) -> list[Block]:
    random, fixed = _random_blocks(fit, digits, ranef_comp), fixef(fit)
    cells = format_numbers(fixed, digits)
    estimates: list[Block] = ["Fixed Effects:", NamedVector(as_labels(fixed.index), cells, gap=2)]
    return [
        *fit.heading(False),
        *_call_lines(fit),
        _criteria_block(fit, 4),
        *random,
        *(estimates if cells else ["No fixed effect coefficients"]),
        *_left_out(fit),
    ]


def _call_lines(fit: MixedFit) -> list[str]:
    given = {"Formula": wrapped(fit.call.formula.text), "Data": fit.call.data_name}
    for name in ("weights", "offset", "subset"):
        given[name.title()] = fit.call.per_row[name].text if name in fit.call.per_row else None
    return [f"{name:>7}: {text}" for name, text in given.items() if text]


def _criteria(fit: MixedFit) -> pd.Series:
    if fit.is_reml:
        return pd.Series({"REML": fit.criterion})
    values = [AIC(fit), BIC(fit), -fit.criterion / 2, fit.criterion, df_residual(fit)]
    return pd.Series(values, ["AIC", "BIC", "logLik", "-2*log(L)", "df.resid"])


def _criteria_block(fit: MixedFit, decimals: int) -> Block:
    criteria = _criteria(fit)
    values = [round_decimals(value, decimals) for value in criteria]
    if fit.is_reml:
        return f"REML criterion at convergence: {format_number(values[0])}"
    return NamedVector(
        as_labels(criteria.index), [*format_numbers(values[:-1]), f"{values[-1]:.0f}"]
    )


def _random_blocks(fit: MixedFit, digits: int, comp: Any) -> list[Block]:
    groups = "; ".join(f"{name}, {count}" for name, count in fit.ngrps.items())
    sizes = f"Number of obs: {fit.observations}, groups:  {groups}"
    return ["Random effects:", *variance_blocks(VarCorr(fit), digits, comp), sizes]


def _left_out(fit: MixedFit) -> list[str]:
    lines = missingness_lines(fit.tally.dropped)
    if aliased := fit.design.width - len(fit.solution.kept):
        what = "1 column / coefficient" if aliased == 1 else f"{aliased} columns / coefficients"
        lines += [
            "fit warnings:",
            f"fixed-effect model matrix is rank deficient so dropping {what}",
        ]
    return lines
