"""R's `col`, `pch` and `cex`, read as a colour, a symbol and a size for each row of a plot."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.errors import RlinregError, counted
from rlinreg.frame import foreign
from rlinreg.plots.canvas import read_size
from rlinreg.plots.colours import is_colour, rgba

# As in R, a character that is drawn as a symbol has its own code for a number.
DOT = ord(".")
# As in R, a point is not seen if its colour, symbol or size is missing.
UNSEEN = -1
PARAMETERS = ("col", "bg", "pch", "cex")


class RowSet(NamedTuple):
    """Rows that a vector may describe, such as a table's, and each plotted row's place in them.

    `labels` is None if they have none.
    """

    size: int
    labels: pd.Index | None
    places: Integers


class PointStyle(NamedTuple):
    """Rows that look the same share a number in `looks`, by which the other fields are read.

    What was not given is None. Colours and fills are RGBA.
    """

    looks: Integers | None = None
    colours: Floats | None = None
    fills: Floats | None = None
    symbols: Floats | None = None
    scales: Floats | None = None

    @classmethod
    def read(cls, style: Mapping[str, Any], rows: Sequence[RowSet]) -> "PointStyle":
        """`rows` has the whole table first, and then each smaller set down to the plotted rows."""
        given = {n: _coded(n, style[n], rows) for n in PARAMETERS if style.get(n) is not None}
        if not given:
            return NO_STYLE
        looks = np.zeros(len(rows[-1].places), dtype=np.intp)
        for codes, distinct in given.values():
            looks = pd.factorize(looks * len(distinct) + codes)[0]
        examples = np.empty(looks.max(initial=-1) + 1, dtype=np.intp)
        examples[looks] = np.arange(len(looks))

        def of_looks(name: str, read: Callable[[Any], Any]) -> Floats | None:
            if name not in given:
                return None
            codes, distinct = given[name]
            return np.array([*map(cache(read), distinct[codes[examples]])], dtype=float)

        return cls(looks, *map(of_looks, PARAMETERS, (rgba, rgba, _symbol, _scale)))

    def looks_of(self, rows: Integers) -> Integers:
        return np.zeros(len(rows), dtype=np.intp) if self.looks is None else self.looks[rows]


NO_STYLE = PointStyle()


def is_several(given: Any) -> bool:
    """A tuple of three or four shares is one of matplotlib's colours."""
    is_rgb = isinstance(given, tuple) and len(given) in (3, 4)
    is_rgb = is_rgb and all(isinstance(each, Real) and 0 <= float(each) <= 1 for each in given)
    return pd.api.types.is_list_like(given) and not is_rgb


def nth_style(style: Mapping[str, Any], at: int) -> dict[str, Any]:
    """The style of one of several lines, over which R repeats `col`, `lty` and `lwd`."""
    several = {n: list(style[n]) for n in ("col", "lty", "lwd") if is_several(style.get(n))}
    return {**style, **{name: each[at % len(each)] for name, each in several.items() if each}}


def recycled_colours(col: Any, count: int) -> list[Any]:
    """For bars, boxes or lines, over which R repeats a short vector."""
    col = _factor_as_numbers(col)
    colours = [*map(rgba, col if is_several(col) else [col])] or [rgba(None)]
    return [colours[at % len(colours)] for at in range(count)]


def _coded(name: str, given: Any, rows: Sequence[RowSet]) -> tuple[Integers, pd.Index]:
    """The distinct values, and each plotted row's place among them."""
    wanted = "one value, or a vector with one for each row"
    if isinstance(given, dict | set | pd.DataFrame) or foreign.is_foreign_table(given):
        raise checks.refusal(name, wanted, given)
    given = _factor_as_numbers(given)
    values = given if is_several(given) else [given]
    if len(getattr(values, "shape", ())) != 1:
        values = pd.Series([tuple(v) if is_several(v) else v for v in values], dtype=object)
    labels = given.index if isinstance(given, pd.Series) else None
    try:
        codes, distinct = pd.factorize(pd.Series(values), use_na_sentinel=False)
    except TypeError:
        raise checks.refusal(name, wanted, given) from None
    return codes[row_places(name, len(values), labels, rows)], distinct


def row_places(name: str, size: int, labels: pd.Index | None, rows: Sequence[RowSet]) -> Integers:
    """Where each plotted row's value is: by label if both have labels, and else by position."""
    table, plotted = rows[0], rows[-1]
    if labels is not None and plotted.labels is not None:
        for each in rows:
            if each.labels is not None and labels.equals(each.labels):
                return each.places
        if labels.is_unique and (found := labels.get_indexer(plotted.labels)).min(initial=0) >= 0:
            return found
        raise RlinregError(
            f"{name} is matched by its labels, and must have each plotted row's label once. "
            "To match it by position, pass its to_numpy()."
        )
    if readings := [each.places for each in rows if each.size == size]:
        if not np.array_equal(readings[0], readings[-1]):
            raise RlinregError(
                f"{name} could follow the table's order or the subset's. Pass it as a Series with "
                "the table's index."
            )
        return readings[0]
    # As in R, a short vector is repeated, but only over rows of which none was left out.
    if size == 1 or (size and table.size == plotted.size and table.size % size == 0):
        return table.places % size
    sizes = " or ".join(f"{each:,}" for each in dict.fromkeys([table.size, plotted.size]))
    raise RlinregError(
        f"{name} has {counted(size, 'value')}. Give one, or one for each of the {sizes} rows."
    )


def _factor_as_numbers(col: Any) -> Any:
    """As in R, a factor's levels count from 1, unless they are the names of colours."""
    if foreign.is_foreign(col) and not foreign.is_foreign_table(col):
        col = foreign.to_pandas(col, "col").array
    if not isinstance(getattr(col, "dtype", None), pd.CategoricalDtype):
        return col
    # A single letter or a number is more likely to be a group's name.
    if all(
        isinstance(level, str) and len(level) > 2 and not level[0].isdigit() and is_colour(level)
        for level in col.dtype.categories
    ):
        return col
    codes = pd.Categorical(col).codes
    numbers = np.where(codes < 0, np.nan, codes + 1.0)
    return pd.Series(numbers, col.index) if isinstance(col, pd.Series) else numbers


def symbol_number(pch: Any) -> int:
    if isinstance(pch, str) and len(pch) == 1 and pch > " ":
        return ord(pch)
    return checks.count("pch", int(pch) if isinstance(pch, bool | np.bool_) else pch, 0, 25)


def _symbol(pch: Any) -> float:
    return UNSEEN if pd.isna(pch) is True else symbol_number(pch)


def _scale(cex: Any) -> float:
    return 0 if pd.isna(cex) is True else read_size("cex", checks.positive("cex", cex))
