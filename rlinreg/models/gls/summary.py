"""nlme's tables: the summary, the analysis of variance and the intervals of a `gls` fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.specification import INTERCEPT
from rlinreg.display.abbreviation import abbreviated
from rlinreg.display.layout import (
    Block,
    Grid,
    as_labels,
    matrix_text,
    named_vector_text,
    note_blocks,
)
from rlinreg.display.markup import Printout
from rlinreg.display.numbers import format_numbers, zap_small
from rlinreg.display.tables import PlainTable
from rlinreg.display.text_grid import left_aligned
from rlinreg.errors import RlinregError
from rlinreg.frame.callers import variable_name
from rlinreg.inference import estimates
from rlinreg.inference.comparison import check_comparable
from rlinreg.inference.criteria import AIC, BIC
from rlinreg.inference.distributions import chi_squared_p_value, f_p_value, t_multiplier
from rlinreg.inference.restricted import comparable
from rlinreg.inference.summary import ModelSummary
from rlinreg.interface.dispatch import generic, register
from rlinreg.interface.generics import anova, logLik, resid, summary
from rlinreg.interface.model import Model
from rlinreg.models.gls.fit import GLS, GlsFit
from rlinreg.porting import with_field_hints


def _grid(table: pd.DataFrame, zero: str = "") -> Grid:
    """As nlme prints a table. `zero` stands for a p-value that rounds to 0."""
    columns = []
    for name, column in table.items():
        if column.dtype.kind not in "iuf":
            columns.append(as_labels(column))
        elif name == "p-value":
            cells = zip(format_numbers(column.round(4), nan=""), column.round(4), strict=True)
            columns.append([zero if zero and p == 0 else cell for cell, p in cells])
        else:
            columns.append(format_numbers(zap_small(column.tolist(), 7), nan=""))
    return Grid(as_labels(table.index), as_labels(table.columns), columns)


@register(summary, GlsFit)
@with_field_hints
class GlsSummary(ModelSummary):
    """It has R's `tTable` (or `coefficients`), `corBeta`, `sigma`, `AIC`, `BIC` and `logLik`."""

    _fit: GlsFit

    def __init__(self, fit: GlsFit) -> None:
        super().__init__(fit)
        self._columns = pd.Index(["Value", "Std.Error", "t-value", "p-value"], dtype=object)
        self.tTable, self.corBeta, self.sigma = self.coefficients, self.correlation, fit.sigma
        self.AIC, self.BIC, self.logLik = AIC(fit), BIC(fit), fit.log_likelihood

    def _sections(self) -> list[Block]:
        fit, names = self._fit, self.tTable.index.tolist()
        criteria = np.array([[self.AIC, self.BIC, self.logLik]])
        blocks = [*fit.heading(), matrix_text([" "], ["AIC", "BIC", "logLik"], criteria)]
        if structures := fit.structure_blocks():
            blocks += ["", *structures]
        blocks += ["\nCoefficients:", _grid(self.tTable), ""]
        if len(names) > 1:
            rows = self.corBeta.to_numpy().round(3) + 0.0
            width = 5 + (rows < 0).any()
            columns = [
                [""] * at + [f"{x:{width}.3f}" for x in row[at + 1 :]]
                for at, row in enumerate(rows[:-1])
            ]
            blocks += [
                " Correlation: ",
                left_aligned(names[1:], abbreviated(names, 6)[:-1], columns),
                "",
            ]
        if fit.rows.are_in_memory:
            quartiles = np.nanquantile(resid(fit, "pearson"), np.linspace(0, 1, 5))
            shown = named_vector_text(["Min", "Q1", "Med", "Q3", "Max"], quartiles)
            blocks += ["Standardized residuals:", shown, ""]
        return [*blocks, *fit.closing()[::-1]]


class GlsAnova(PlainTable):
    def _blocks(self) -> list[Block]:
        return [*self.heading, _grid(self, "<.0001"), *note_blocks(self.notes)]


@register(anova, GlsFit)
def _anova(fit: GlsFit, *others: GlsFit, type: str = "sequential") -> GlsAnova:
    is_marginal = checks.choice("type", type, ("sequential", "marginal")) == "marginal"
    if others:
        return _comparison([fit, *others])
    solved, rows = fit.solution, {}
    for label, span in [(INTERCEPT, range(fit.design.intercept)), *fit.design.labelled_spans()]:
        if (own := np.isin(solved.kept, span)).any():
            effects = solved.effects[own]
            if is_marginal:
                effects = solved.effects @ np.linalg.qr(solved.covariance_root[own].T)[0]
            f = np.square(effects).mean() * fit.df_residual / solved.rss
            rows[label] = own.sum(), f, f_p_value(f, own.sum(), fit.df_residual)
    table = pd.DataFrame(list(rows.values()), list(rows), ["numDF", "F-value", "p-value"])
    return GlsAnova.of(table, [f"Denom. DF: {fit.df_residual} "])


def _as_gls(fit: Any, method: str) -> Any:
    is_lm = isinstance(fit, Model) and fit.call.fitter.name == "lm"
    if is_lm and {*fit.call.per_row} <= {"subset"}:
        return fit.call.but(fitter=GLS, options=GLS.defaults | {"method": method}).fit()
    return fit


def _comparison(given: list[GlsFit]) -> GlsAnova:
    ours = [_as_gls(each, given[0].method) for each in given]
    check_comparable(ours)
    fits, notes = comparable(ours)
    dfs = np.array([logLik(each).df for each in fits])
    values = [each.log_likelihood for each in fits]
    columns: dict[str, Any] = {"Model": range(1, len(fits) + 1), "df": dfs}
    columns |= {"AIC": [*map(AIC, fits)], "BIC": [*map(BIC, fits)], "logLik": values}
    if (steps := np.diff(dfs, prepend=dfs[0])).any():
        # A larger model that fits worse nests no other, and is no evidence against the smaller.
        gains = np.where(steps, 2 * np.diff(values, prepend=np.nan) * np.sign(steps), np.nan)
        columns["Test"] = [f"{at} vs {at + 1}" if step else "" for at, step in enumerate(steps)]
        columns |= {"L.Ratio": gains, "p-value": chi_squared_p_value(gains, np.abs(steps))}
    labels = [variable_name(each, str(at)) for at, each in enumerate(given, 1)]
    return GlsAnova.of(pd.DataFrame(columns, labels), []).noting(*notes)


@with_field_hints
@dataclass(frozen=True, repr=False)
class Intervals(Printout):
    """Each of its parts has the columns `lower`, `est.` and `upper`."""

    level: float
    coef: pd.DataFrame
    corStruct: pd.DataFrame
    varStruct: pd.DataFrame
    sigma: pd.Series

    def _blocks(self) -> list[Block]:
        blocks: list[Block] = [f"Approximate {100 * self.level:g}% confidence intervals"]
        titles = "Coefficients", "Correlation structure", "Variance function"
        for title, part in zip(titles, (self.coef, self.corStruct, self.varStruct), strict=True):
            if len(part):
                blocks += [f"\n {title}:", matrix_text(part.index, part.columns, part.to_numpy())]
        return [
            *blocks,
            "\n Residual standard error:",
            named_vector_text(self.sigma.index, self.sigma),
        ]


@generic
@np.errstate(over="ignore")
def intervals(fit: GlsFit, level: float = 0.95) -> Intervals:
    """Approximate confidence intervals for every parameter of a `gls` fit: R's `nlme::intervals`.

    `fit` and `level` are as in `confint`.

    Returns:
        Tables in `coef`, `corStruct` and `varStruct`, and a Series in `sigma`.

    >>> from rlinreg import data, gls, intervals, varPower
    >>> fit = gls("dist ~ speed", data("cars"), weights=varPower(form="~ speed"))
    >>> intervals(fit).varStruct.round(1)
           lower  est.  upper
    power    0.3   0.8    1.3
    """
    level, (problem, best) = checks.proportion("level", level), fit.problem()
    if not fit.converged or np.isnan(moves := fit.changes(np.asarray)).any():
        raise RlinregError("The likelihood has no proper maximum, so only confint() has intervals.")
    sides, names, free = np.array([-1, 0, 1]), ["lower", "est.", "upper"], problem.likelihood.free
    z, counted = sides * t_multiplier(level, np.inf), problem.likelihood.counted
    errors = np.outer(estimates.standard_errors(fit), sides * t_multiplier(level, fit.df_residual))
    ends = [problem.structures(best + each * np.sqrt((moves**2).sum(axis=0))) for each in z]
    correlation, variance = (pd.concat([e[at] for e in ends], axis=1, keys=names) for at in (0, 1))
    spread = np.sqrt(1 / (2 * counted) + np.square(fit.changes(problem.log_sigma)).sum())
    ratios: Floats = np.exp(z * spread)
    if not len(free):
        ratios = np.sqrt(counted / scipy.special.chdtri(counted, (1 + sides * level) / 2))
        ratios[1] = 1
    return Intervals(
        level,
        pd.DataFrame(fit.solution.coefficients[:, None] + errors, fit.design.names.view(), names),
        correlation.iloc[free[free == 0]],
        variance.iloc[free[free > 0] - 1],
        pd.Series(fit.sigma * ratios, names),
    )
