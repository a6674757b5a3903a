"""`aov`: a least-squares fit that prints and summarises as an analysis of variance."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import EPSILON, Floats
from rlinreg.broom.tidy import tidy
from rlinreg.design.specification import INTERCEPT
from rlinreg.display.columns import number_cells, p_value_cells, starred, statistic_cells
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import MODEL_DIGITS, Block, Grid, as_labels
from rlinreg.display.numbers import format_number, format_numbers, zap_small
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import FormulaError, RlinregError, counted, listing
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.formula import syntax
from rlinreg.inference.estimates import kept_names, sigma, vcov
from rlinreg.interface.dispatch import generic, register
from rlinreg.interface.generics import anova, coef, glance, summary
from rlinreg.interface.hooks import table_statistics
from rlinreg.models.least_squares.anova import sequential_table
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
        return _printout(self)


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
        sums of squares.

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
    return LeastSquaresFit.of(fit, fit.tally, fit.reduced, fit.solution)


def _fit(call: Call) -> AovFit:
    for node in syntax.walk(call.formula.right):
        if isinstance(node, syntax.Call) and node.function == "Error":
            raise FormulaError(
                f"Strata such as {node.text} are not supported. If every treatment varies within "
                "the blocks or subjects, add them as a factor, as in y ~ subject + treatment. If "
                "one varies between them, test it on their means."
            )
    return _as_aov(fit_least_squares(call))


_AOV = Fitter(aov, _fit)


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


def _deleted(fit: AovFit) -> list[str]:
    dropped = fit.tally.dropped
    return [f"{counted(dropped, 'observation')} deleted due to missingness"] if dropped else []


def _printout(fit: AovFit) -> list[Block]:
    sources = _table(fit, False, {})
    sums = format_numbers(zap_small(sources["Sum Sq"].tolist(), 7))
    cells = list(zip(sums, as_labels(sources["Df"]), strict=True))
    table = Grid(["Sum of Squares", "Deg. of Freedom"], as_labels(sources.index), cells)
    blocks: list[Block] = [f"Call:\n   {wrapped(str(fit.call))}\n\nTerms:", table, ""]
    if fit.df_residual:
        blocks.append(f"Residual standard error: {format_number(sigma(fit))}")
    if aliased := fit.design.width - fit.rank:
        blocks.append(f"{aliased} out of {fit.design.width} effects not estimable")
    if fit.design.terms and fit.rank:
        upper = np.abs(fit.solution.upper)
        is_orthogonal = np.triu(upper, 1).sum() <= math.sqrt(EPSILON) * upper.trace()
        blocks.append(f"Estimated effects {'are ' if is_orthogonal else 'may be un'}balanced")
    return [*blocks, *_deleted(fit)]


class AovSummary(AnovaTable):
    """R's `summary.aov`, which is a list of one table, so `[0]` is the table too."""

    _metadata = [*AnovaTable._metadata, "label_width"]  # noqa: RUF012
    label_width = 0

    def __getitem__(self, key: Any) -> Any:
        return self if isinstance(key, int) and key == 0 else super().__getitem__(key)

    def _printout(self, values: Floats) -> list[Block]:
        names, columns = as_labels(self.columns), values.T.tolist()
        rows = [row.ljust(self.label_width) for row in as_labels(self.index)]
        blank = [row.strip() == "Residuals" for row in rows]
        cells = []
        for name, column in zip(names, columns, strict=True):
            style = {"F value": statistic_cells, "Pr(>F)": p_value_cells}.get(name)
            shown = column if style or name == "Df" else zap_small(column, MODEL_DIGITS)
            cells.append((style or number_cells)(shown, blank, MODEL_DIGITS, ""))
        p_values = columns[-1] if names[-1:] == ["Pr(>F)"] else []
        return [*starred(Grid(rows, names, cells), p_values), *self.heading]


@register(summary, AovFit)
def _summary(fit: AovFit, intercept: bool = False, split: Any = None) -> AovSummary:
    warn_if_perfect(fit, "this table")
    parts = {} if split is None else _read_split(fit, split)
    table = AovSummary.of(_table(fit, checks.flag("intercept", intercept), parts), _deleted(fit))
    # R leaves room for the intercept's row even where it hides it.
    table.label_width = len(INTERCEPT) * fit.design.intercept
    return table


def _table(fit: AovFit, intercept: bool, parts: dict[str, dict[str, list[int]]]) -> pd.DataFrame:
    """With no residual degrees of freedom, it has no row of residuals and no tests."""
    sources: dict[str, Any] = {INTERCEPT: [0]} if intercept and fit.design.intercept else {}
    for label, span in fit.design.labelled_spans():
        sources[label] = span
        sources |= {f"  {label}: {name}": part for name, part in parts.get(label, {}).items()}
    table = sequential_table(fit, sources)
    return table if fit.df_residual else table.iloc[:-1, :3]


def _read_split(fit: AovFit, split: Any) -> dict[str, dict[str, list[int]]]:
    """For each term with a split factor, the design's columns in each of its named parts."""
    if not (isinstance(split, dict) and all(isinstance(each, dict) for each in split.values())):
        raise checks.refusal(
            "split", 'a dict such as {"dose": {"linear": 1, "rest": [2, 3]}}', split
        )
    design, parts = fit.design, {}
    factors = [text for text, each in design.variables.items() if each.levels]
    if unknown := [name for name in split if name not in factors]:
        raise RlinregError(f"split names {listing(unknown)}. The factors are {listing(factors)}.")
    for term, span in zip(design.terms, design.spans, strict=True):
        widths = [len(design.suffixes(term, text)) for text in term.variables]
        # The first variable changes fastest.
        pieces = {"": np.reshape(span, widths, order="F")}
        for axis, text in enumerate(term.variables):
            if text in split and text not in term.dummies:
                chosen = {n: _positions(each, widths[axis]) for n, each in split[text].items()}
                pieces = {
                    f"{earlier}.{name}" if earlier else str(name): columns.take(picks, axis)
                    for name, picks in chosen.items()
                    for earlier, columns in pieces.items()
                }
        parts[term.label] = {name: each.ravel().tolist() for name, each in pieces.items() if name}
    return parts


def _positions(numbers: Any, count: int) -> list[int]:
    listed = numbers if pd.api.types.is_list_like(numbers) else [numbers]
    return sorted({checks.count("A contrast's number in split", n, 1, count) - 1 for n in listed})
