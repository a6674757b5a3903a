"""R's `table` of one or two factors."""

import math
from collections.abc import Sequence
from typing import Any, Literal, get_args, overload

import numpy as np
import pandas as pd

from rlinreg import checks, limits
from rlinreg.arrays import Integers
from rlinreg.classical.variables import check_lengths, columns, is_table, paired, read
from rlinreg.display.layout import Block, NamedVector, blocks_text
from rlinreg.display.markup import Printout
from rlinreg.display.numbers import format_numbers
from rlinreg.display.text_grid import CrossTable, padded
from rlinreg.errors import DataError, LimitError
from rlinreg.frame.factors import as_factor
from rlinreg.frame.values import Excess, Kind, Misuse, Value
from rlinreg.porting import public

UseNA = Literal["no", "ifany", "always"]


def _labels(index: pd.Index) -> list[str]:
    return ["<NA>" if pd.isna(label) else str(label) for label in index]


def _cells(counts: pd.Series) -> list[str]:
    return format_numbers(counts) if counts.dtype.kind == "f" else list(map(str, counts.tolist()))


class Counts(Printout, pd.Series):
    """The counts of one factor, which print as R's. Whatever is derived is a plain Series."""

    def _blocks(self) -> list[Block]:
        if self.empty:
            return ["< table of extent 0 >"]
        return [str(self.index.name or ""), NamedVector(_labels(self.index), _cells(self))]


class CrossCounts(pd.DataFrame):
    """The counts of two factors, which print as R's. Whatever is derived is a plain DataFrame."""

    def __repr__(self) -> str:
        if self.empty:
            return f"< table of extent {len(self)} x {len(self.columns)} >"
        down, across = (str(axis.name or "") for axis in self.axes)
        cells = [_cells(column) for _, column in self.items()]
        width = max(len(cell) for column in cells for cell in column)
        rows = [f"  {label}".rjust(len(down)) for label in padded(_labels(self.index))]
        cells = [[cell.rjust(width) for cell in column] for column in cells]
        return blocks_text([CrossTable(rows, _labels(self.columns), cells, down, across)])


def level_counts(factors: Sequence[Value]) -> Integers:
    """The rows in each cell, with a last level on each axis for those that are missing."""
    shape = [len(factor.labels) + 1 for factor in factors]
    if math.prod(shape) > limits.CELLS:
        raise LimitError(f"A table holds at most {limits.CELLS:,} cells. Group the values first.")
    cells = factors[0].data + 1
    for factor, size in zip(factors[1:], shape[1:], strict=True):
        cells = cells * size + (factor.data + 1)
    counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
    return np.roll(counts, -1, tuple(range(len(shape))))


def read_factor(name: str, value: Value) -> Value:
    try:
        return as_factor(value)
    except Excess:
        raise LimitError(
            f"{name} has more than the limit of {limits.DISTINCT_VALUES:,} distinct values. Group "
            "them first, as with pd.cut."
        ) from None
    except Misuse as error:
        raise DataError(f"{name} cannot be a factor: {error}.") from None


@overload
def table(x: Any, y: Any, /, *, useNA: UseNA = ..., dnn: Sequence[str] = ...) -> CrossCounts: ...
@overload
def table(x: pd.Series, /, *, useNA: UseNA = ..., dnn: Sequence[str] = ...) -> Counts: ...
@overload
def table(*factors: Any, useNA: UseNA = ..., dnn: Sequence[str] = ..., **named: Any) -> Any: ...
@public
def table(*factors: Any, useNA: UseNA = "no", dnn: Sequence[str] = (), **named: Any) -> Any:
    """The count of each level of a factor, or of each pair of levels of two: R's `table`.

    Args:
        *factors: One or two vectors, or a table of as many columns. Two Series are paired by
            their labels. A vector given by keyword takes that name.
        useNA: Whether missing values are counted: "no", "ifany" or "always".
        dnn: A name for each factor.

    Returns:
        A Series or DataFrame of counts, labelled by the levels as text, in R's order.

    >>> from rlinreg import data, table
    >>> mtcars = data("mtcars")
    >>> table(am=mtcars["am"], cyl=mtcars["cyl"])
       cyl
    am   4  6  8
      0  3  4 12
      1  8  3  2
    """
    use = checks.choice("useNA", useNA, get_args(UseNA))
    if "exclude" in named:
        raise DataError('table() has no exclude. To count missing values, write useNA="ifany".')
    pairs = [("", each) for each in factors] + list(named.items())
    if len(pairs) == 1 and is_table(pairs[0][1]):
        pairs = list(columns(pairs[0][1]))
    if not 1 <= len(pairs) <= 2 or any(is_table(each) for _, each in pairs):
        raise DataError(
            "table() takes one or two vectors, or a table of one or two columns. For more, use "
            "pd.crosstab or a DataFrame's .value_counts()."
        )
    names = np.asarray(dnn, dtype=object).ravel().tolist() or [name for name, _ in pairs]
    if len(names) != len(pairs) or not all(isinstance(name, str) for name in names):
        raise checks.refusal("dnn", "one name for each factor", dnn)
    found = {}
    for name, each in paired({f"factor {at}": v for at, (_, v) in enumerate(pairs, 1)})[0].items():
        is_matrix = (value := read(name, each)).kind is Kind.MATRIX
        found[name] = read_factor(name, Value(value.data.ravel()) if is_matrix else value)
    check_lengths({name: each.size for name, each in found.items()})
    counts, axes = level_counts(list(found.values())), []
    for name, factor in zip(names, found.values(), strict=True):
        has_na = use == "always" or (use == "ifany" and not factor.is_finite())
        axes.append(pd.Index([*factor.labels, *[np.nan] * has_na], name=name or None))
    counts = counts[tuple(slice(len(axis)) for axis in axes)]
    return Counts(counts, axes[0]) if len(axes) == 1 else CrossCounts(counts, axes[0], axes[1])
