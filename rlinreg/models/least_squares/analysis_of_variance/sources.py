"""The sources of variation, as `aov` prints them for a whole fit or for one stratum."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import EPSILON, Floats
from rlinreg.design.specification import INTERCEPT
from rlinreg.display.columns import number_cells, p_value_cells, starred, statistic_cells
from rlinreg.display.layout import MODEL_DIGITS, Block, Grid, as_labels
from rlinreg.display.numbers import format_number, format_numbers, zap_small
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import RlinregError, counted, listing
from rlinreg.inference.estimates import sigma
from rlinreg.interface.model import Model
from rlinreg.linalg.least_squares import LeastSquares
from rlinreg.models.least_squares.anova import sequential_table
from rlinreg.models.least_squares.fit import LeastSquaresFit


def deleted(fit: Model) -> list[str]:
    dropped = fit.tally.dropped
    return [f"{counted(dropped, 'observation')} deleted due to missingness"] if dropped else []


def is_balanced(solution: LeastSquares) -> bool:
    upper = np.abs(solution.upper)
    return bool(np.triu(upper, 1).sum() <= math.sqrt(EPSILON) * upper.trace())


def term_blocks(fit: LeastSquaresFit, width: int, balanced: bool) -> list[Block]:
    """`width` counts the columns that might have been estimated."""
    sources = source_table(fit, False, None)
    sums = format_numbers(zap_small(sources["Sum Sq"].tolist(), 7))
    cells = list(zip(sums, as_labels(sources["Df"]), strict=True))
    table = Grid(["Sum of Squares", "Deg. of Freedom"], as_labels(sources.index), cells)
    blocks: list[Block] = ["Terms:", table, ""]
    if fit.df_residual:
        blocks.append(f"Residual standard error: {format_number(sigma(fit))}")
    if aliased := width - fit.rank:
        blocks.append(f"{aliased} out of {width} effects not estimable")
    if fit.design.terms and fit.rank:
        blocks.append(f"Estimated effects {'are ' if balanced else 'may be un'}balanced")
    return blocks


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


def source_table(fit: LeastSquaresFit, intercept: bool, split: Any) -> pd.DataFrame:
    """With no residual degrees of freedom, it has no row of residuals and no tests."""
    parts = {} if split is None else _read_split(fit, split)
    sources: dict[str, Any] = {INTERCEPT: [0]} if intercept and fit.design.intercept else {}
    for label, span in fit.design.labelled_spans():
        sources[label] = span
        sources |= {f"  {label}: {name}": part for name, part in parts.get(label, {}).items()}
    table = sequential_table(fit, sources)
    return table if fit.df_residual else table.iloc[:-1, :3]


def _read_split(fit: LeastSquaresFit, split: Any) -> dict[str, dict[str, list[int]]]:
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
