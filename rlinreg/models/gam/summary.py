"""mgcv's `summary` and `anova` of an additive model, and broom's tables of it."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import ratio
from rlinreg.broom.tidy import tidy
from rlinreg.display.columns import coefficient_blocks, p_value_cells, starred, statistic_cells
from rlinreg.display.layout import MODEL_DIGITS, Block, Grid, with_notes
from rlinreg.display.markup import Printout
from rlinreg.display.numbers import format_general, format_numbers, round_to_smallest
from rlinreg.errors import RlinregError
from rlinreg.inference.comparison import Comparison, check_comparable
from rlinreg.inference.criteria import AIC, BIC
from rlinreg.inference.estimates import coefficient_headings, coefficient_tests, intervals
from rlinreg.inference.nested import waldtest
from rlinreg.inference.term_tests import Anova
from rlinreg.interface import generics, hooks
from rlinreg.interface.dispatch import NoMethod, register
from rlinreg.interface.model import all_notes
from rlinreg.linalg.dense import column_norms
from rlinreg.marginal_means.glht import glht
from rlinreg.models.gam.model import AdditiveFit
from rlinreg.models.gam.significance import smooth_test, tail, wald_test
from rlinreg.porting import with_field_hints

_SMOOTH_TITLE = "Approximate significance of smooth terms:"


@register(hooks.contrast_df, AdditiveFit)
def _scale_df(fit: AdditiveFit, _: object = None) -> float:
    return math.inf if fit.statistics.has_known_scale else fit.df_residual


@register(Anova, AdditiveFit)
@register(glht, AdditiveFit)
@register(waldtest, AdditiveFit)
def _has_no_test_of_terms(fit: AdditiveFit, *_: object, **__: object) -> None:
    """They would miss the smooths, or count a whole df for each penalised coefficient."""
    raise NoMethod(fit)


@register(generics.summary, AdditiveFit)
@with_field_hints
class AdditiveSummary(Printout):
    """The summary of an additive model: R's `summary.gam`.

    It has the tables `p_table` of the parametric coefficients, `pTerms_table` of their terms and
    `s_table` of the smooths, and `edf`, `s_pv`, `r_sq`, `dev_expl`, `scale`, `sp_criterion`,
    `residual_df` and `n`.
    """

    def __init__(self, fit: AdditiveFit) -> None:
        self._fit, self._df = fit, _scale_df(fit)
        self._root = fit.estimate.root * math.sqrt(fit.sig2)
        self.r_sq, self.n = fit.statistics.r_squared, fit.statistics.observations
        self.dev_expl = 1 - float(ratio(fit.deviance, fit.null_deviance))
        self.scale, self.sp_criterion, self.residual_df = fit.sig2, fit.gcv_ubre, fit.df_residual

    @cached_property
    def p_table(self) -> pd.DataFrame:
        names = self._fit.design.names
        values = self._fit.estimate.coefficients[: len(names)]
        errors = column_norms(self._root[: len(names)].T) + 0 * values
        table = coefficient_tests(values, errors, self._df)
        return pd.DataFrame(table, names.view(), coefficient_headings(self._df))

    def _tests(self, rows: Sequence[Any], labels: list[str], df: str) -> pd.DataFrame:
        dfs, statistics, p_values = np.reshape(rows, (-1, 3)).T
        shown = {"Chi.sq": statistics} if self._df == math.inf else {"F": ratio(statistics, dfs)}
        return pd.DataFrame({df: dfs, **shown, "p-value": p_values}, labels)

    @cached_property
    def pTerms_table(self) -> pd.DataFrame:
        values, design = self._fit.estimate.coefficients, self._fit.design
        rows = [wald_test(values[span], self._root[span], self._df) for span in design.spans]
        return self._tests(rows, [term.label for term in design.terms], "df")

    @cached_property
    def s_table(self) -> pd.DataFrame:
        fit, (values, _, upper, _, edf, edf1, _) = self._fit, self._fit.estimate
        rows = [
            smooth_test(upper[:, span], values[span], self._root[span], edf1[span].sum(), self._df)
            for span in fit.spans
        ]
        table = self._tests(rows, [each.label for each in fit.smooths], "Ref.df")
        table.insert(0, "edf", np.array([edf[span].sum() for span in fit.spans]))
        return table

    @property
    def edf(self) -> pd.Series:
        return self.s_table["edf"]

    @property
    def s_pv(self) -> pd.Series:
        return self.s_table["p-value"]

    def _notes(self) -> list[str]:
        note = "R finds a smooth's p-value only to about 1e-5, so its smallest differ from these."
        return [*all_notes(self._fit), *[note] * bool(self.s_pv.between(2e-16, 1e-3).any())]

    def _blocks(self) -> list[Block]:
        fit, table, width = self._fit, self.p_table, len(self._fit.names)
        blocks = fit.heading()
        if len(table):
            cells = coefficient_blocks([*table.index], [*table], table.to_numpy(), MODEL_DIGITS)
            blocks += ["\nParametric coefficients:", *cells]
        blocks += [""]
        if fit.smooths:
            blocks += [_SMOOTH_TITLE, *starred(_grid(self.s_table, True), self.s_pv.tolist())]
        name = "-REML" if fit.method == "REML" else fit.method
        blocks += [
            f"\nRank: {fit.rank}/{width}" if fit.rank < width else "",
            f"R-sq.(adj) =  {format_general(self.r_sq, 3):>5}   "
            f"Deviance explained = {format_general(100 * self.dev_expl, 3):>4}%",
            f"{name} = {format_general(self.sp_criterion, 5):>6}  "
            f"Scale est. = {format_general(self.scale, 5).strip():<8}  n = {self.n}",
        ]
        return with_notes(blocks, self._notes())


def _grid(table: pd.DataFrame, first_alone: bool) -> Grid:
    """R's `printCoefmat`, in which the columns of df may share their decimals."""
    *dfs, statistics, p_values = table.to_numpy().T.tolist()
    count, absent = len(table), [True] * len(table)
    cells = format_numbers(round_to_smallest(np.ravel(dfs).tolist(), MODEL_DIGITS), MODEL_DIGITS)
    columns = [cells[at * count : (at + 1) * count] for at in range(len(dfs))]
    if first_alone:
        columns = [format_numbers(round_to_smallest(d, MODEL_DIGITS), MODEL_DIGITS) for d in dfs]
    columns.append(statistic_cells(statistics, absent, MODEL_DIGITS, "NA"))
    columns.append(p_value_cells(p_values, absent, MODEL_DIGITS, "NA"))
    return Grid([*table.index], [*table], columns)


class AdditiveAnova(AdditiveSummary):
    """`anova` of one additive model: a test of each term, in `pTerms_table` and `s_table`."""

    def _blocks(self) -> list[Block]:
        blocks = self._fit.heading()
        for title, table in ("Parametric Terms:", self.pTerms_table), (_SMOOTH_TITLE, self.s_table):
            blocks += ["", title, _grid(table, False)] if len(table) else []
        return with_notes([*blocks, *[""] * (not self._fit.smooths)], self._notes())


@register(generics.anova, AdditiveFit)
def _anova(
    fit: AdditiveFit, *others: AdditiveFit, test: str | bool | None = None
) -> AdditiveAnova | Comparison:
    if test is not None and test is not False:
        checks.choice("test", test, ("Chisq", "LRT", "F"))
    if not others:
        return AdditiveAnova(fit)
    fits = [fit, *others]
    check_comparable(fits)
    dfs = np.array([_test_df(each) for each in fits])
    deviances, largest = np.array([each.deviance for each in fits]), fits[dfs.argmin()]
    gained, explained = (0 - np.diff(each, prepend=np.nan) for each in (dfs, deviances))
    columns = {"Resid. Df": dfs, "Resid. Dev": deviances, "Df": gained, "Deviance": explained}
    scaled = ratio(explained * np.sign(gained), largest.sig2)
    # Such a step nests neither model in the other, or leaves it as it was.
    scaled[(np.abs(gained) < 1e-4) | (scaled < 0)] = np.nan
    scale_df = math.inf if largest.statistics.has_known_scale else dfs.min()
    if test == "F" or (test is None and scale_df < math.inf):
        columns["F"] = ratio(scaled, np.abs(gained))
        columns["Pr(>F)"] = tail(scaled, np.abs(gained), scale_df)
    elif test is not False:
        columns["Pr(>Chi)"] = tail(scaled, np.abs(gained), math.inf)
    notes = [f"Model {at} {each.failure}." for at, each in enumerate(fits, 1) if each.failure]
    return Comparison.between(fits, "Analysis of Deviance Table\n", columns).noting(*notes)


def _test_df(fit: AdditiveFit) -> float:
    """The residual df of comparisons, which allow for the bias and the choice of the smoothing."""
    return (
        fit.df_residual + 2 * fit.estimate.edf.sum() - fit.estimate.edf1.sum() - fit.estimate.edf2
    )


@register(tidy, AdditiveFit)
def _tidy(
    x: AdditiveFit,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    *,
    parametric: bool | None = None,
) -> pd.DataFrame:
    """The smooths, or the parametric coefficients if they are asked for or are all there is."""
    summary = AdditiveSummary(x.checked())
    if not (not x.smooths if parametric is None else checks.flag("parametric", parametric)):
        if checks.flag("conf_int", conf_int) or checks.flag("exponentiate", exponentiate):
            raise RlinregError("A smooth has no one estimate. Pass parametric=True.")
        table = summary.s_table.set_axis(["edf", "ref.df", "statistic", "p.value"], axis=1)
        return table.reset_index(names="term")
    table = summary.p_table.set_axis(["estimate", "std.error", "statistic", "p.value"], axis=1)
    if checks.flag("conf_int", conf_int):
        (values, errors, *_), level = (
            table.to_numpy().T,
            checks.proportion("conf_level", conf_level),
        )
        table[["conf.low", "conf.high"]] = intervals(values, errors, math.inf, level)
    if checks.flag("exponentiate", exponentiate):
        logs = table.columns.intersection(["estimate", "conf.low", "conf.high"])
        table[logs] = np.exp(table[logs])
    return table.reset_index(names="term")


@register(generics.glance, AdditiveFit)
def _glance(fit: AdditiveFit) -> pd.DataFrame:
    row = {"df": fit.estimate.edf.sum(), "logLik": fit.statistics.log_likelihood}
    row |= {"AIC": AIC(fit), "BIC": BIC(fit), "deviance": fit.deviance}
    row |= {"df.residual": fit.df_residual, "nobs": fit.statistics.observations}
    return pd.DataFrame([row | {"adj.r.squared": fit.statistics.r_squared, "npar": len(fit.names)}])
