"""The leave-one-out diagnostics gathered together, and the rows that they single out."""

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
import pandas as pd
from scipy import special

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.diagnostics.influence import (
    Influence,
    check_infl,
    dfbeta,
    hatvalues,
    measure,
    sigmas_without,
)
from rlinreg.display.abbreviation import abbreviated, syntactic
from rlinreg.display.checking import rounded_columns
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block, Grid, as_labels, blocks_text, note_blocks
from rlinreg.display.numbers import format_number, format_numbers
from rlinreg.display.tables import AnovaTable
from rlinreg.display.text_grid import left_aligned
from rlinreg.errors import RlinregError
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.distributions import t_p_value
from rlinreg.inference.estimates import kept_names, require_tests
from rlinreg.interface.dispatch import generic, register
from rlinreg.interface.generics import df_residual, nobs, summary
from rlinreg.interface.hooks import deletion_diagnostics
from rlinreg.interface.model import Model, remembered
from rlinreg.porting import with_field_hints
from rlinreg.rows.base import OfFrame, Total
from rlinreg.rows.labels import Labelling

if TYPE_CHECKING:
    from rlinreg.models.linear import LinearModel

# Each column after those of `dfbetas`: its measure, and its value for a row left out of the fit.
_MEASURES = {
    "dffit": ("dffits", np.nan),
    "cov.r": ("covratio", 1),
    "cook.d": ("cooks", np.nan),
    "hat": ("leverage", 0),
}
_MOST_PRINTED = 99_999  # R's max.print.


@with_field_hints
class LinearInfluence(NamedTuple):
    """What `lm_influence` returns, as in R."""

    hat: pd.Series
    coefficients: pd.DataFrame | None
    sigma: pd.Series
    wt_res: pd.Series


@generic
def lm_influence(fit: Model, do_coef: bool = True) -> LinearInfluence:
    """What the leave-one-out diagnostics are made from: R's `lm.influence`.

    Args:
        fit: A fit of `lm` or `glm`.
        do_coef: False leaves out the `coefficients`.

    Returns:
        For each row, the leverage `hat`, the change in the `coefficients` and the `sigma` of the
        fit without it, and the weighted residual `wt_res`.

    >>> from rlinreg import data, lm, lm_influence
    >>> lm_influence(lm("mpg ~ wt", data("mtcars"))).sigma.nsmallest(1).round(3).to_dict()
    {'Fiat 128': 2.802}
    """
    require_tests(fit)
    return LinearInfluence(
        hatvalues(fit),
        dfbeta(fit) if checks.flag("do_coef", do_coef) else None,
        sigmas_without(fit),
        fit.rows.per_row(measure(fit, "residuals"), Labelling(weighted_only=True)),
    )


@overload
def influence(fit: "LinearModel", do_coef: bool = True) -> LinearInfluence: ...
@overload
def influence(fit: Model, do_coef: bool = True) -> Any: ...
@generic
def influence(fit: Model, do_coef: bool = True) -> Any:
    """The parts of the leave-one-out diagnostics, by the kind of model: R's `influence`.

    `fit` and `do_coef` are as in `lm_influence`.

    Returns:
        What `lm_influence` does, but that a GLM has `dev_res` and `pear_res` in place of `wt_res`.

    >>> from rlinreg import data, influence, lm
    >>> influence(lm("mpg ~ wt", data("mtcars"))).hat.idxmax()
    'Lincoln Continental'
    """
    return lm_influence(fit, do_coef)


@dataclass(frozen=True, eq=False)
class InfluenceMeasures:
    """The result of `influence_measures`: the measures in `infmat`, and their flags in `is_inf`."""

    infmat: pd.DataFrame
    is_inf: pd.DataFrame
    call: str
    notes: tuple[str, ...] = ()

    def summary(self) -> "InfluentialRows":
        """The same as `summary(result)`."""
        flagged = self.is_inf.any(axis=1)
        table, flags = self.infmat[flagged], self.is_inf[flagged]
        if not isinstance(table, pd.DataFrame):
            table, flags = table.compute(), flags.compute()
        heading = f"Potentially influential observations of\n\t {self.call} :"
        rows = InfluentialRows.of(table, [heading])
        rows.is_inf = flags
        return rows.noting(*self.notes)

    def __repr__(self) -> str:
        heading = f"Influence measures of\n\t {self.call} :\n"
        if not isinstance(self.infmat, pd.DataFrame):
            return f"{heading}\n{self.infmat!r}"
        shown = self.infmat.iloc[: _MOST_PRINTED // (self.infmat.shape[1] + 1)]
        columns = [format_numbers(each, 3, "NaN") for each in shown.to_numpy().T.tolist()]
        stars = ["*" if flag else " " for flag in self.is_inf.iloc[: len(shown)].any(axis=1)]
        names = [*syntactic(as_labels(shown.columns)), "inf"]
        grid = Grid(as_labels(shown.index), names, [*columns, stars])
        omitted = len(self.infmat) - len(shown)
        ending = [f" [ omitted {omitted} rows ]"] * bool(omitted)
        return blocks_text([heading, grid, *ending, *note_blocks(self.notes)])


register(summary, InfluenceMeasures)(InfluenceMeasures.summary)


class InfluentialRows(AnovaTable):
    """The summary of influence measures: the flagged rows, with each flag shown."""

    _metadata = [*AnovaTable._metadata, "is_inf"]  # noqa: RUF012
    is_inf: pd.DataFrame

    def _has_r_shape(self) -> bool:
        is_whole = self.shape == self.is_inf.shape and self.size <= _MOST_PRINTED
        return is_whole and super()._has_r_shape()

    def _printout(self, values: Floats) -> list[Block]:
        if not len(self):
            return [*self.heading, "NONE"]
        marks = np.where(self.is_inf.T, "_*", "")
        columns = np.char.add(rounded_columns(values, 2), marks).tolist()
        grid = left_aligned(as_labels(self.index), as_labels(self.columns), columns)
        return [*self.heading, "", grid]


@generic
def influence_measures(fit: Model, infl: object = None) -> InfluenceMeasures:
    """The diagnostics in one table, with the influential rows flagged: R's `influence.measures`.

    `fit` is from `lm` or `glm`, and `infl` is as in `hatvalues`.

    Returns:
        The table `infmat`, and its flags `is_inf`. Its `summary` has only the flagged rows.

    >>> from rlinreg import data, influence_measures, lm, summary
    >>> summary(influence_measures(lm("dist ~ speed", data("cars")))).index.tolist()
    [1, 2, 23, 49, 50]
    """
    require_tests(fit)
    check_infl(fit, infl)
    names, compute = kept_names(fit), partial(_all_measures, remembered(deletion_diagnostics, fit))
    rank, rows = len(names), nobs(fit)
    short = abbreviated(["1_" if name == "(Intercept)" else name for name in names])
    columns = [*(f"dfb.{name}" for name in short), *_MEASURES]
    fill: Any = np.array([0] * rank + [absent for _, absent in _MEASURES.values()])
    table = fit.rows.per_row(compute, Labelling(columns, fill, weighted_only=True))
    # Belsley, Kuh and Welsch's cut-offs, and for Cook's distance the median of F.
    share, median = ratio(rank, rows - rank), special.fdtri(rank, rows - rank, 0.5)
    cutoffs = [*[1] * rank, 3 * math.sqrt(share), 3 * share, median, 3 * rank / rows]
    usual = [*[0] * rank, *(name == "cov.r" for name in _MEASURES)]
    flag = partial(_flags, np.array(usual), np.array(cutoffs))
    flags = flag(table) if isinstance(table, pd.DataFrame) else table.map_partitions(flag)
    note = "Leaving out a row leaves no residual variance, so R shows rounding error for NaN."
    notes = (note,) if df_residual(fit) == 1 else ()
    return InfluenceMeasures(table, flags, wrapped(str(fit.call)), notes)


def _flags(usual: Floats, cutoffs: Floats, table: pd.DataFrame) -> pd.DataFrame:
    flags = np.abs(table.to_numpy() - usual) > cutoffs
    return pd.DataFrame(flags, table.index, table.columns, copy=False)


def _all_measures(influence: OfFrame[Influence], frame: ModelFrame) -> Floats:
    found, names = influence(frame), ["dfbetas", *(name for name, _ in _MEASURES.values())]
    with np.errstate(all="ignore"):
        return np.vstack([getattr(found, name).T for name in names]).T


def _extremes(compute: OfFrame[Floats], most: int, frame: ModelFrame) -> Total:
    """A list of one pair: how many rows have a value, and the `most` largest in their order."""
    values = compute(frame)
    rows = np.flatnonzero(~np.isnan(values) & (frame.weights is None or frame.weights > 0))
    count = len(rows)
    if count > most:
        rows = np.sort(rows[np.argpartition(-np.abs(values[rows]), most)[:most]])
    return Total([(count, pd.Series(values[rows], frame.index[rows]))])


@dataclass(frozen=True, eq=False)
class OutlierTest:
    """The result of `outlierTest`. If no row is an outlier, it holds the most extreme one."""

    rstudent: pd.Series
    p: pd.Series
    bonf_p: pd.Series
    signif: bool
    cutoff: float

    def __repr__(self) -> str:
        p_values = [
            [float(f"{p:.5g}") if p <= 1 else math.nan for p in each]
            for each in (self.p, self.bonf_p)
        ]
        names = ["rstudent", "unadjusted p-value", "Bonferroni p"]
        columns = [format_numbers(each) for each in (self.rstudent.tolist(), *p_values)]
        none = f"No Studentized residuals with Bonferroni p < {format_number(self.cutoff)}"
        heading = [] if self.signif else [none, "Largest |rstudent|:"]
        return blocks_text([*heading, Grid(as_labels(self.rstudent.index), names, columns)])


@generic
def outlierTest(
    fit: Model, cutoff: float = 0.05, n_max: float = 10, order: bool = True
) -> OutlierTest:
    """Bonferroni tests of the largest studentized residuals: R's `car::outlierTest`.

    Args:
        fit: A fit of `lm` or `glm`.
        cutoff: The largest adjusted p-value to report.
        n_max: The most rows to report.
        order: True puts the most extreme first, and False leaves them as they come.

    Returns:
        `rstudent`, `p` and `bonf_p` of the outliers or, if there are none, of the most extreme row.

    >>> from rlinreg import data, lm, outlierTest
    >>> outlierTest(lm("dist ~ speed", data("cars")))
    No Studentized residuals with Bonferroni p < 0.05
    Largest |rstudent|:
       rstudent unadjusted p-value Bonferroni p
    49 3.184993          0.0025707      0.12853
    """
    require_tests(fit)
    cutoff = math.inf if _is_infinite(cutoff) else checks.positive("cutoff", cutoff)
    most = nobs(fit) if _is_infinite(n_max) else checks.count("n_max", n_max, 1, 10**12)
    order = checks.flag("order", order)
    wanted = most if order else nobs(fit)
    gathered = fit.rows.reduce(partial(_extremes, measure(fit, "studentized"), wanted))
    counts, parts = zip(*gathered.value, strict=True)
    count, extremes = sum(counts), pd.concat(parts)
    values, labels = extremes.to_numpy(), extremes.index
    if not count:
        raise RlinregError("outlierTest() needs two residual degrees of freedom. Use fewer terms.")
    ranked = np.argsort(-np.abs(values), stable=True)[:wanted]
    # car takes the residuals of glm() to be normal, but not those of its kin, such as glm.nb().
    df = math.inf if fit.call.fitter.name == "glm" else df_residual(fit) - 1
    p = t_p_value(values[ranked], df)
    outliers = np.flatnonzero(count * p <= cutoff)
    shown = outliers if order else outliers[np.argsort(ranked[outliers])[:most]]
    shown = shown if len(shown) else np.arange(1)
    index = labels.take(ranked[shown])
    rstudent, unadjusted, adjusted = (
        pd.Series(each[shown], index, copy=False) for each in (values[ranked], p, count * p)
    )
    return OutlierTest(rstudent, unadjusted, adjusted, bool(len(outliers)), cutoff)


def _is_infinite(given: Any) -> bool:
    return isinstance(given, float | np.floating) and bool(given == math.inf)
