"""The DataFrame that summarises means or contrasts, and prints as emmeans' does."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, ratio
from rlinreg.display.layout import Block, Grid, as_labels
from rlinreg.display.numbers import format_numbers, round_decimals, zap_small
from rlinreg.display.tables import PrintedTable
from rlinreg.display.text_grid import padded
from rlinreg.marginal_means.grid import groups_of

# The sizes of an estimate, in standard errors, at which emmeans is seen to print another digit.
_MORE_DIGITS = (389, 3_913, 39_130, 391_300)


class MeansTable(PrintedTable):
    """`footer` has the lines under the table, and `by` the variables that split it."""

    _metadata = ["notes", "footer", "by", "estimate_column"]  # noqa: RUF012 (pandas pickles these)
    footer: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    estimate_column: str = ""

    def _has_r_shape(self) -> bool:
        needed = {self.estimate_column, "SE", *self.by}
        return len(self) > 0 and self.columns.is_unique and needed <= set(self.columns)

    def _numbers(self) -> Floats:
        return self[[self.estimate_column, "SE"]].to_numpy(dtype=float)

    def _printout(self, values: Floats) -> list[Block]:
        digits, headers, columns = _digits(*values.T), [], []
        shown = [name for name in self.columns if name not in self.by]
        for name, header in zip(shown, as_labels(shown), strict=True):
            column = self[name]
            if column.dtype.kind not in "iuf":
                header, *cells = padded([header, *_label_cells(column)])
            else:
                absent = "nonEst" if name == self.estimate_column else "NA"
                cells = _number_cells(header, column.tolist(), digits, absent)
            headers.append(header)
            columns.append(np.array(cells, dtype=object))
        by = {name: self._by_labels(name, digits) for name in self.by}
        blocks: list[Block] = []
        for rows in groups_of([self[name].to_numpy() for name in by], len(self)):
            caption = ", ".join(f"{name} = {labels[rows[0]]}" for name, labels in by.items())
            blocks += [f"{caption}:"] if by else []
            blocks += [Grid([""] * len(rows), headers, [[*each[rows]] for each in columns]), ""]
        return [*blocks, *self.footer]

    def _by_labels(self, name: str, digits: int) -> Sequence[str]:
        column = self[name]
        return (
            format_numbers(column, digits) if column.dtype.kind in "iuf" else _label_cells(column)
        )


def _label_cells(column: pd.Series) -> list[str]:
    labels = as_labels(column)
    return [label.rjust(5) for label in labels] if {*labels} == {"TRUE", "FALSE"} else labels


def _digits(estimates: Floats, errors: Floats) -> int:
    """At least three, and enough to tell each estimate from the ends of its interval."""
    sizes = ratio(np.abs(estimates), errors)
    return 3 + int(np.searchsorted(_MORE_DIGITS, sizes[np.isfinite(sizes)].max(initial=0)))


def _number_cells(name: str, values: list[Any], digits: int, absent: str) -> list[str]:
    if name == "p.value":
        return ["NA" if p != p else "<0.0001" if p < 1e-4 else f"{p:.4f}" for p in values]
    if name in ("t.ratio", "z.ratio", "F.ratio"):
        return [
            "NA" if t != t else f"{round(t, 3) + 0.0:.3f}".replace("inf", "Inf") for t in values
        ]
    if name == "df":
        return format_numbers([round_decimals(df, 2) for df in values], 3)
    if name == "SE":
        values = [float(f"{error:.3g}") for error in values]
    elif absent == "nonEst" and not any(map(math.isinf, values)):
        values = zap_small(values, 7)
    return format_numbers(values, digits, nan=absent)
