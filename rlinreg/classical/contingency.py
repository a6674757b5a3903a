"""Read a table of counts, and draw tables with the same margins."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.classical.counts import level_counts
from rlinreg.classical.samples import coded, complete_pairs, name_of
from rlinreg.classical.variables import check_lengths, in_memory, read
from rlinreg.errors import DataError, LimitError, listing
from rlinreg.frame.values import CODED, Kind, Value

_TOTALS = ("all", "total", "sum")
_MOST_REPLICATES = _MOST_SIMULATED = 10_000_000
_CELLS_AT_ONCE = 1_000_000


class Observed(NamedTuple):
    """A vector or a matrix of counts, with the labels of each axis if it has any."""

    values: Floats
    axes: list[pd.Index]
    name: str

    def labelled(self, values: Floats) -> pd.Series | pd.DataFrame:
        kind: Any = pd.Series if values.ndim == 1 else pd.DataFrame
        return kind(values, *self.axes)

    def whole(self) -> Floats:
        rounded = self.values.round()
        if np.abs(self.values - rounded).max() > 1e-7:
            raise DataError(f"{self.name} must hold whole counts, not shares or weights.")
        return rounded

    def matched(self, name: str, given: Any) -> Floats:
        """A number for each count. Where both have labels, they are matched by them."""
        given = pd.Series(given) if isinstance(given, Mapping) else given
        if isinstance(given, pd.Series) and self.axes and not given.index.equals(self.axes[0]):
            own, theirs = self.axes[0].map(str), given.index.map(str)
            if not theirs.is_unique or sorted(own) != sorted(theirs):
                raise DataError(
                    f"{name} has the labels {listing(theirs)}, and the counts {listing(own)}. "
                    "Give them the same labels, or pass a list to match them by position."
                )
            given = given.set_axis(theirs)[own]
        values = checks.finite_array(name, given, "numbers")
        check_lengths({"x": len(self.values), name: len(values)})
        return values


def are_counts(values: Floats) -> bool:
    """As in R, they may be fractions. Within these bounds, no square overflows or vanishes."""
    return bool(((values == 0) | ((values > 1e-100) & (values <= 1e15))).all())


def read_counts(x: Any, y: Any = None) -> Observed:
    """Counts as they are or, with `y`, those of each combination of two factors."""
    if y is not None:
        return _cross_tabulated(x, y)
    name, x = name_of(x, "x"), in_memory(pd.Series(x) if isinstance(x, Mapping) else x)
    if isinstance(x, pd.Series) and x.index.nlevels > 1:
        raise DataError("x counts several factors. Make a table with x.unstack(fill_value=0).")
    value = read("x", x)
    if value.kind in CODED or value.kind is Kind.LOGICAL:
        raise DataError(f"x must hold counts, not {value.kind.value}. Count them with table(x).")
    values = value.data
    if not (values.size and are_counts(values)):
        raise DataError("x must hold counts: one or more, none negative, missing or past 1e15.")
    axes = list(x.axes) if isinstance(x, pd.Series | pd.DataFrame) else []
    for axis, labels in enumerate(axes):
        is_total = len(labels) > 2 and str(labels[-1]).lower() in _TOTALS
        if is_total and np.allclose(2 * values.take(-1, axis), values.sum(axis)):
            raise DataError(f"{labels[-1]!r} is the total of the others. Leave out the margins.")
    return Observed(values, axes, name)


def _cross_tabulated(x: Any, y: Any) -> Observed:
    if not pd.api.types.is_list_like(y):
        raise DataError("y must be a factor. After a table of counts, name the other arguments.")
    names, values = [name_of(x, "x"), name_of(y, "y")], complete_pairs(x=x, y=y)
    (rows, down), (columns, across) = map(coded, values, names)
    if min(len(down), len(across)) < 2:
        raise DataError("x and y must each have two or more levels in the complete rows.")
    counts = level_counts([Value(rows, Kind.FACTOR, down), Value(columns, Kind.FACTOR, across)])
    axes = [pd.Index(down, name=names[0]), pd.Index(across, name=names[1])]
    return Observed(counts[:-1, :-1].astype(float), axes, " and ".join(names))


def simulated_p_value(
    counts: Floats, score: Callable[[Any], Any], replicates: int, seed: int, p: Floats | None = None
) -> tuple[float, str]:
    """The share of random tables that score as high, and the words that say so.

    They have the margins of the counts or, for a vector, its total and the probabilities `p`.
    """
    replicates = checks.count("B", replicates, 1, _MOST_REPLICATES)
    rng = np.random.default_rng(checks.count("seed", seed, 0, 2**63))
    if p is None and counts.sum() > _MOST_SIMULATED:
        raise LimitError(f"Simulation takes a total of {_MOST_SIMULATED:,}. Use chisq_test(x).")
    whole, as_high = counts.astype(np.int64), 0
    least, batch = score(whole.reshape(1, -1))[0] * (1 - 1e-13), _CELLS_AT_ONCE // whole.size + 1
    for start in range(0, replicates, batch):
        size = min(batch, replicates - start)
        if p is None:
            from scipy.stats import random_table

            drawn: Any = random_table.rvs(whole.sum(1), whole.sum(0), size=size, random_state=rng)
        else:
            drawn = rng.multinomial(whole.sum(), p, size)
        as_high += int(np.count_nonzero(score(drawn.reshape(size, -1)) >= least))
    words = f" with simulated p-value (based on {replicates} replicates)"
    return (as_high + 1) / (replicates + 1), words
