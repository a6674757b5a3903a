"""`aov`: a least-squares fit that prints and summarises as an analysis of variance."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from rlinreg import checks
from rlinreg.broom.tidy import tidy
from rlinreg.design.specification import INTERCEPT
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block
from rlinreg.errors import RlinregError
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.inference.estimates import kept_names, vcov
from rlinreg.interface.dispatch import generic, register
from rlinreg.interface.generics import anova, coef, glance, summary
from rlinreg.interface.hooks import table_statistics
from rlinreg.models.least_squares.analysis_of_variance import sources
from rlinreg.models.least_squares.analysis_of_variance.sources import AovSummary
from rlinreg.models.least_squares.analysis_of_variance.strata import Strata, separated
from rlinreg.models.least_squares.analysis_of_variance.stratified import StrataFit, fit_strata
from rlinreg.models.least_squares.fit import LeastSquaresFit, fit_least_squares
from rlinreg.models.least_squares.summary import Summary, warn_if_perfect
from rlinreg.porting import public
from rlinreg.regression_tables.description import glanced_statistics


@dataclass(frozen=True, eq=False, repr=False)
class AovFit(LeastSquaresFit):
    """What `aov` returns."""

    if TYPE_CHECKING:

        def summary(self, intercept: bool = False, split: Any = None) -> "AovSummary": ...  # type: ignore[override]

    @property
    def coefficients(self) -> pd.Series:
        """With NaN for an aliased column, which `coef` leaves out."""
        return pd.Series(self.solution.coefficients, self.design.names.view(), copy=True)

    def _blocks(self) -> list[Block]:
        terms = sources.term_blocks(self, self.design.width, sources.is_balanced(self.solution))
        return [f"Call:\n   {wrapped(str(self.call))}\n", *terms, *sources.deleted(self)]


@public
def aov(
    formula: str | LeastSquaresFit,
    data: Any = None,
    *,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction = "omit",
    offset: Any = None,
    contrasts: Any = None,
    tol: float = 1e-7,
    env: Any = None,
) -> AovFit:
    """Fit an analysis of variance: R's `aov`.

    `formula`, `data`, `subset`, `weights`, `na_action`, `offset`, `contrasts`, `tol` and `env` are
    as in `lm`. `aov(fit)` converts a fit from `lm`.

    Returns:
        A fit that every function of an `lm` fit takes. Its `summary` is the table of sequential
        sums of squares. With strata, as in `y ~ a * b + Error(subject / a)`, it is a `StrataFit`,
        which has only `coef`, `tidy` and a `summary` with a table for each stratum.

    >>> from rlinreg import aov, data, summary
    >>> summary(aov("weight ~ group", data("PlantGrowth")))["Pr(>F)"].round(4).to_dict()
    {'group': 0.0159, 'Residuals': nan}
    """
    given = dict(locals())
    if not isinstance(formula, LeastSquaresFit):
        return _AOV.call(formula, data, given).fit()
    formula.call.form.require_formula("aov()")
    if data is not None or any(given[name] is not each for name, each in _AOV.defaults.items()):
        raise RlinregError("aov(fit) takes no other argument. Change the fit with update() first.")
    return _as_aov(formula)


def _as_aov(fit: LeastSquaresFit) -> AovFit:
    call = replace(fit.call, fitter=_AOV, options={})
    return AovFit(call, fit.recipe, fit.rows, fit.tally, fit.reduced, fit.solution)


def _as_lm(fit: LeastSquaresFit) -> LeastSquaresFit:
    return LeastSquaresFit.of(fit, fit.tally, fit.reduced, fit.solution, errors=fit.errors)


def _fit(call: Call) -> AovFit | StrataFit:
    _, error, terms = separated(call.formula)
    return fit_strata(call, terms) if error else _as_aov(fit_least_squares(call))


_AOV = Fitter(aov, _fit, extension=Strata())


@generic
def summary_lm(fit: LeastSquaresFit, correlation: bool = False) -> Summary:
    """The coefficient table of an `aov` fit, as `summary` gives for `lm`: R's `summary.lm`.

    Args:
        fit: A fit of `aov` or `lm`.
        correlation: Whether to print the coefficients' correlations.

    Returns:
        The `Summary` of the same fit by `lm`.

    >>> from rlinreg import aov, data, summary_lm
    >>> round(summary_lm(aov("weight ~ group", data("PlantGrowth"))).r_squared, 4)
    0.2641
    """
    return Summary(fit, correlation)


@register(coef, AovFit)
def _coef(fit: AovFit, complete: bool = False) -> pd.Series:
    if checks.flag("complete", complete):
        return fit.coefficients
    return pd.Series(fit.solution.coefficients[fit.solution.kept], kept_names(fit))


@register(vcov, AovFit)
def _vcov(fit: AovFit, complete: bool = False) -> pd.DataFrame:
    return vcov(_as_lm(fit), complete)


@register(tidy, AovFit)
def _tidy(x: AovFit) -> pd.DataFrame:
    table: Any = anova(x)
    return tidy(table)


@register(glance, AovFit)
def _glance(fit: AovFit) -> pd.DataFrame:
    whole = glance(_as_lm(fit))
    return whole[["logLik", "AIC", "BIC", "deviance", "nobs", "r.squared"]]


register(table_statistics, AovFit)(lambda fit, _: glanced_statistics(_as_lm(fit)))


@register(summary, AovFit)
def _summary(fit: AovFit, intercept: bool = False, split: Any = None) -> AovSummary:
    warn_if_perfect(fit, "this table")
    rows = sources.source_table(fit, checks.flag("intercept", intercept), split)
    table = AovSummary.of(rows, sources.deleted(fit))
    # R leaves room for the intercept's row even where it hides it.
    table.label_width = len(INTERCEPT) * fit.design.intercept
    return table
