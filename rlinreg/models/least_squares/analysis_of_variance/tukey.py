"""`TukeyHSD`: simultaneous intervals for the differences between each term's means."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import ratio
from rlinreg.broom.tidy import tidy
from rlinreg.display.layout import Block, Grid, as_labels, note_blocks
from rlinreg.display.markup import Printout
from rlinreg.display.numbers import format_number, format_numbers, round_decimals
from rlinreg.errors import LimitError, listing
from rlinreg.formula.terms import Term, label
from rlinreg.inference.estimates import require_residual_df
from rlinreg.interface.dispatch import generic, register
from rlinreg.interface.generics import plot
from rlinreg.marginal_means.multiplicity.families import tukey_multiplier, tukey_tail
from rlinreg.marginal_means.weighting import Layout
from rlinreg.models.least_squares.analysis_of_variance.adjusted import AdjustedMeans, predictor_grid
from rlinreg.models.least_squares.analysis_of_variance.cells import factor_terms
from rlinreg.models.least_squares.fit import LeastSquaresFit
from rlinreg.models.least_squares.summary import warn_if_perfect
from rlinreg.plots.intervals import Intervals, plot_intervals

_COLUMNS = ["diff", "lwr", "upr", "p adj"]
_MOST_MEANS = 2000


@dataclass(frozen=True, eq=False, repr=False)
class TukeyComparisons(Printout, Mapping[str, pd.DataFrame]):
    """A DataFrame for each term, as `result["a:b"]` or `result.a`."""

    _tables: dict[str, pd.DataFrame]
    _call: str
    _level: float
    _is_ordered: bool
    _notes: tuple[str, ...]

    def __getitem__(self, term: str) -> pd.DataFrame:
        return self._tables[term]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("_tables", {})
        for term, table in tables.items():
            if name in (term, term.replace(".", "_")):
                return table
        raise AttributeError(f"There is no term {name!r}. The terms are {listing(tables)}.")

    @property
    def _caption(self) -> str:
        return f"{format_number(100 * self._level)}% family-wise confidence level"

    def _blocks(self) -> list[Block]:
        blocks: list[Block] = ["  Tukey multiple comparisons of means", f"    {self._caption}"]
        blocks += ["    factor levels have been ordered"] * self._is_ordered
        blocks.append(f"\nFit: {self._call}\n")
        for term, table in self.items():
            *bounds, p = table[_COLUMNS].to_numpy().T.tolist()
            rounded = [round_decimals(each, 7) for each in p]
            columns = [*map(format_numbers, bounds), format_numbers(rounded)]
            title = f"${term}" if term.replace(".", "_").isidentifier() else f"$`{term}`"
            blocks += [title, Grid(as_labels(table.index), _COLUMNS, columns), ""]
        return [*blocks[:-1], *note_blocks(self._notes)] if self._notes else blocks


@generic
def TukeyHSD(
    x: LeastSquaresFit, which: Any = None, ordered: bool = False, conf_level: float = 0.95
) -> TukeyComparisons:
    """Tukey's honest significant differences between the means of each term: R's `TukeyHSD`.

    The means are adjusted for all the other terms, so the terms' order does not matter. R's are the
    same in a one-way or a balanced design. Where they are not, the printout ends with a note.

    Args:
        x: A fit of `aov` or `lm`.
        which: The terms to compare, by default all that are made of factors.
        ordered: Whether to sort the means, so that every difference is positive.
        conf_level: The joint coverage of each term's intervals.

    Returns:
        A DataFrame of `diff`, `lwr`, `upr` and `p adj` for each term, as `result["a:b"]` or
        `result.a`.

    >>> from rlinreg import TukeyHSD, aov, data
    >>> TukeyHSD(aov("weight ~ group", data("PlantGrowth"))).group.round(3)
                diff    lwr    upr  p adj
    trt1-ctrl -0.371 -1.062  0.320  0.391
    trt2-ctrl  0.494 -0.197  1.185  0.198
    trt2-trt1  0.865  0.174  1.556  0.012
    """
    ordered, level = checks.flag("ordered", ordered), checks.proportion("conf_level", conf_level)
    terms = factor_terms(x, "which", which)
    require_residual_df(x)
    warn_if_perfect(x, "these tables")
    grid = predictor_grid(x)
    results = {label(term): _differences(x, grid, term, ordered, level) for term in terms}
    tables = {term: table for term, (table, _) in results.items()}
    unlike = [term for term, (_, is_as_in_r) in results.items() if not is_as_in_r]
    notes = []
    if x.has_unequal_weights:
        notes.append(
            "these are adjusted means with weighted errors. R's errors ignore the weights."
        )
    elif unlike:
        notes.append(
            "these means are adjusted for all the other terms. R's are sequential, so its results "
            f"for {listing(unlike)} differ."
        )
    return TukeyComparisons(tables, str(x.call), level, ordered, tuple(notes))


def _differences(
    fit: LeastSquaresFit, grid: Layout, term: Term, ordered: bool, level: float
) -> tuple[pd.DataFrame, bool]:
    """A term's table, and whether R's is the same."""
    if (count := math.prod(grid.shape(term))) > _MOST_MEANS:
        raise LimitError(
            f"{label(term)} has {count:,} means, past the limit of {_MOST_MEANS:,} for "
            "comparing every pair. Pick other terms with which=."
        )
    # The first factor changes fastest.
    names = [":".join(cell[::-1]) for cell in product(*(grid.axes[v].labels for v in term[::-1]))]
    means = AdjustedMeans(fit, grid, term)
    order = np.argsort(means.values, kind="stable") if ordered else np.arange(count)
    first, second = order[np.array(np.triu_indices(count, 1))]
    gaps, errors = means.differences(first, second)
    margins = tukey_multiplier(level, count, fit.df_residual) * errors
    p = tukey_tail(ratio(gaps, errors), count, fit.df_residual)
    index = [f"{names[j]}-{names[i]}" for i, j in zip(first.tolist(), second.tolist(), strict=True)]
    numbers = np.column_stack([gaps, gaps - margins, gaps + margins, p])
    return pd.DataFrame(numbers, index, _COLUMNS), means.are_as_in_r(first, second)


@register(tidy, TukeyComparisons)
def _tidy(x: TukeyComparisons) -> pd.DataFrame:
    table = pd.concat(dict(x), names=["term", "contrast"])
    table.columns = pd.Index(["estimate", "conf.low", "conf.high", "adj.p.value"])
    table.insert(0, "null.value", 0.0)
    return table.reset_index()


@register(plot, TukeyComparisons)
def _plot(x: TukeyComparisons, ax: Any = None, col: Any = None, las: int = 1) -> Any:
    """The labels are always level, as R draws them with `las=1`."""
    checks.count("las", las, 0, 3)
    panels = [
        Intervals(
            as_labels(table.index),
            table[_COLUMNS[:3]].to_numpy().T,
            title=x._caption,
            xlabel=f"Differences in mean levels of {term}",
            null=0,
        )
        for term, table in x.items()
    ]
    return plot_intervals(panels, ax, col)
