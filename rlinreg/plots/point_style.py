"""R's `col`, `pch` and `cex`, read as a colour, a symbol and a size for each row of a plot."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.errors import RlinregError, counted
from rlinreg.plots.line_style import colour

# R's own number for pch=".".
DOT = 46


class RowSet(NamedTuple):
    """Rows that a vector may describe, such as a table's, and each plotted row's place in them.

    `labels` is None if they have none.
    """

    size: int
    labels: pd.Index | None
    places: Integers


class PointStyle(NamedTuple):
    """Each has an entry for every row, or is None if it was not given. Colours are RGBA."""

    colours: Floats | None = None
    symbols: Floats | None = None
    scales: Floats | None = None

    @classmethod
    def read(cls, col: Any, pch: Any, cex: Any, rows: Sequence[RowSet]) -> "PointStyle":
        """`rows` has the whole table first, and then each smaller set down to the plotted rows."""
        return cls(
            _per_row("col", _factor_as_numbers(col), rows, _rgba),
            _per_row("pch", pch, rows, _symbol),
            _per_row("cex", cex, rows, _scale),
        )

    def take(self, rows: Integers) -> "PointStyle":
        return PointStyle(*(None if each is None else each[rows] for each in self))

    def groups(self, count: int) -> Integers:
        """A number for each row, which is the same for rows that look the same."""
        if not (given := [each for each in self if each is not None]):
            return np.zeros(count, dtype=np.intp)
        table = pd.DataFrame(np.column_stack(given))
        return table.groupby([*table.columns], sort=False).ngroup().to_numpy().astype(np.intp)


NO_STYLE = PointStyle()


def is_several(given: Any) -> bool:
    """A tuple of three or four shares is one of matplotlib's colours."""
    is_rgb = isinstance(given, tuple) and len(given) in (3, 4)
    is_rgb = is_rgb and all(isinstance(each, Real) and 0 <= float(each) <= 1 for each in given)
    return pd.api.types.is_list_like(given) and not is_rgb


def _per_row(
    name: str, given: Any, rows: Sequence[RowSet], read: Callable[[Any], Any]
) -> Floats | None:
    if given is None:
        return None
    if isinstance(given, dict | set | pd.DataFrame):
        raise checks.refusal(name, "one value, or a vector with one for each row", given)
    values = given if is_several(given) else [given]
    if not isinstance(values, pd.Series):
        values = pd.Series(
            [tuple(each) if is_several(each) else each for each in values], dtype=object
        )
    labels = given.index if isinstance(given, pd.Series) else None
    places = _places(name, len(values), labels, rows)
    codes, distinct = pd.factorize(values.iloc[places], use_na_sentinel=False)
    return np.array([read(each) for each in distinct], dtype=float)[codes]


def _places(name: str, size: int, labels: pd.Index | None, rows: Sequence[RowSet]) -> Integers:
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
    """As in R, a factor's levels take the palette's colours, unless they name their own."""
    from matplotlib.colors import is_color_like

    if not isinstance(getattr(col, "dtype", None), pd.CategoricalDtype):
        return col
    # A single letter or a number is more likely to be a group's name.
    if all(
        isinstance(level, str)
        and len(level) > 2
        and not level[0].isdigit()
        and is_color_like(colour(level))
        for level in col.dtype.categories
    ):
        return col
    numbers = pd.Categorical(col).codes.astype(np.intp) + 1
    return pd.Series(numbers, col.index) if isinstance(col, pd.Series) else numbers


def _rgba(col: Any) -> tuple[float, ...]:
    """As in R, a point whose colour is missing is not seen."""
    from matplotlib.colors import to_rgba

    try:
        if isinstance(col, Real | np.bool_) and float(col).is_integer():
            col = int(float(col))
        return to_rgba("none" if pd.isna(col) is True else colour(col))
    except (TypeError, ValueError) as error:
        raise RlinregError(f"col is no colour: {error}.") from None


def _symbol(pch: Any) -> int:
    return DOT if isinstance(pch, str) and pch == "." else checks.count("pch", pch, 0, 25)


def _scale(cex: Any) -> float:
    return checks.positive("cex", cex)
