"""The fit of `aov` with `Error()`: least squares in each stratum."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.broom.tidy import tidy
from rlinreg.design.pieces import augmented
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block, with_notes
from rlinreg.display.markup import Printout
from rlinreg.display.numbers import format_number
from rlinreg.errors import DataError, FormulaError, LimitError, RlinregError
from rlinreg.fitting.call import Call
from rlinreg.fitting.preparation import prepare
from rlinreg.fitting.reduced import Reduced
from rlinreg.formula.terms import Terms
from rlinreg.frame.values import CATEGORICAL
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import coef, nobs, summary
from rlinreg.interface.model import Model, all_notes
from rlinreg.limits import CELLS
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.least_squares import least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import Stored, TallMatrix
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.least_squares.analysis_of_variance import sources
from rlinreg.models.least_squares.analysis_of_variance.strata import projections
from rlinreg.models.least_squares.fit import LeastSquaresFit
from rlinreg.saving.codecs import AMOUNT, COUNT, FLAG, TEXT, floats, record, sequence
from rlinreg.saving.documents import stores
from rlinreg.saving.factors import withheld_solution


class Stratum(NamedTuple):
    """`width` counts the columns that vary in it. Those that are not aliased have `effects`."""

    name: str
    df: int
    width: int
    coefficients: Floats
    effects: Floats
    rss: float
    is_balanced: bool

    def as_fit(self, whole: Model) -> LeastSquaresFit:
        """Just enough of one for the table of its sums of squares."""
        solution = withheld_solution(self.coefficients, self.rss)
        solution = replace(solution, rows=self.effects[:, None])
        reduced = Reduced(Triangle(solution.rows, self.effects, self.df, self.df), whole.tally)
        return LeastSquaresFit.of(whole, whole.tally, reduced, solution)


@dataclass(frozen=True, eq=False, repr=False)
class StrataFit(Model):
    """What `aov` returns for a formula with `Error()`."""

    title = "an analysis of variance with Error() strata"
    advice = "Fit the strata as random effects, as in lmer('y ~ a * b + (1 | subject)', data)."

    strata: tuple[Stratum, ...]

    def _blocks(self) -> list[Block]:
        blocks: list[Block] = [f"\nCall:\n{wrapped(str(self.call))}"]
        if self.design.intercept:
            blocks.append(f"\nGrand Mean: {format_number(self.strata[0].coefficients[0])}")
        for number, each in enumerate(self.strata[self.design.intercept :], 1):
            table = sources.term_blocks(each.as_fit(self), each.width, each.is_balanced)
            blocks += [f"\nStratum {number}: {each.name}\n", *table]
        return blocks


def fit_strata(call: Call, error: Terms) -> StrataFit:
    if "weights" in call.per_row:
        raise RlinregError(f"As in R, Error() strata take no weights. {StrataFit.advice}")
    model, codes = prepare(call), {}
    frame = model.rows.whole("aov() with Error()")
    for text, value in zip(error.predictors, frame.extras.values(), strict=True):
        if value.kind not in CATEGORICAL:
            raise FormulaError(
                f"In Error(), {text} is {value.kind.value}, which R takes for a slope. For groups "
                f"write factor({text}), and for a slope in each group use lmer()."
            )
        codes[text] = pd.factorize(value.data)[0]
    if frame.size < 2:
        raise DataError("Error() strata need at least two rows.")
    if frame.size * model.design.width > CELLS:
        raise LimitError(f"Error() holds the whole design, whose limit is {CELLS:,} numbers.")
    columns, intercept = augmented(model.design, frame).read(), model.design.intercept
    # Less than this of a column in a stratum is only rounding.
    least = model.tolerances * column_norms(columns - intercept * columns.mean(axis=0))[:-1]
    least += 1e-13 * column_norms(columns)[:-1]
    strata = []
    for name, df, part in projections(columns, [()] * intercept + [*error.terms], codes):
        triangle = triangulate(TallMatrix([Stored(part)], range(frame.size)))
        varies = column_norms(triangle.shifted)[:-1] > least
        triangle.shifted[:, np.flatnonzero(~varies)] = 0
        solved = least_squares(triangle._replace(observations=df), call.tol)
        estimates = solved.coefficients, solved.effects, solved.rss, sources.is_balanced(solved)
        strata.append(Stratum(name, df, int(varies.sum()), *estimates))
    return StrataFit.of(model, frame.tally, tuple(strata))


class StrataSummary(Printout, dict[str, sources.AovSummary]):
    """A table for each stratum, under R's name, such as "Error: Within", or by position from 0."""

    notes: list[str]

    def __missing__(self, key: Any) -> sources.AovSummary:
        return [*self.values()][key] if isinstance(key, int) else dict(self)[key]

    def _blocks(self) -> list[Block]:
        parts = [[f"\n{name}", *each._printout(each._numbers())] for name, each in self.items()]
        return with_notes([block for part in parts for block in part] or [""], self.notes)


@register(summary, StrataFit)
def _summary(fit: StrataFit, split: Any = None) -> StrataSummary:
    result = StrataSummary()
    for each in fit.strata[fit.design.intercept :]:
        table = sources.source_table(each.as_fit(fit), False, split)
        result[f"Error: {each.name}"] = sources.AovSummary.of(table, [])
    result.notes = all_notes(fit)
    return result


@register(coef, StrataFit)
def _coef(fit: StrataFit) -> pd.Series:
    tables = {each.name: pd.Series(each.coefficients, fit.design.names) for each in fit.strata}
    return pd.concat(tables).dropna()


@register(tidy, StrataFit)
def _tidy(x: StrataFit) -> pd.DataFrame:
    tables = {name.removeprefix("Error: "): tidy(each) for name, each in _summary(x).items()}
    return pd.concat(tables, names=["stratum"]).reset_index(0).reset_index(drop=True)


@register(hooks.notes, StrataFit)
def _notes(fit: StrataFit) -> list[str]:
    offset = ["The offset is subtracted. R ignores it."] * bool(fit.recipe.spec.offsets)
    return [f"{line}." for line in sources.deleted(fit)] + offset


register(nobs, StrataFit)(lambda fit: fit.tally.kept)
_STRATUM = record(
    Stratum,
    name=TEXT,
    df=COUNT,
    width=COUNT,
    coefficients=floats("columns", finite=False),
    effects=floats(None),
    rss=AMOUNT,
    is_balanced=FLAG,
).where(lambda s: len(s.effects) == np.isfinite(s.coefficients).sum() <= s.df, "its rank differs")
_STRATA = sequence(_STRATUM).where(len, "it is empty")
stores("aovlist", StrataFit, functions=("aov",), strata=_STRATA)
