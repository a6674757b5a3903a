"""Which rows or elements an R index picks: by condition, by position or by label."""

import numpy as np
import pandas as pd

from rlinreg.arrays import Integers, Mask
from rlinreg.errors import DataError, listing
from rlinreg.frame.factors import strings
from rlinreg.frame.learning import Stage
from rlinreg.frame.values import CODED, Kind, Misuse, Value, column_numbers


def positions(index: Value, count: int) -> Integers:
    """What an R index picks from `count` things, counted from 0."""
    if index.kind in (Kind.LOGICAL, Kind.MISSING):
        if index.size not in (1, count):
            raise Misuse(f"it has {index.size:,} values for {count:,} rows")
        return np.flatnonzero(np.broadcast_to(index.data != 0, count))
    picks = column_numbers(index)
    if not picks.size:
        return np.empty(0, np.intp)
    if np.count_nonzero(picks) < picks.size:
        raise Misuse(
            "R text counts positions from 1, and this has a 0. Pass Python positions without "
            "quotes, and write a 0/1 column as x == 1"
        )
    leaves_out = picks[0] < 0
    sizes = -picks if leaves_out else picks
    if np.count_nonzero(np.floor(np.abs(picks)) != sizes):
        raise Misuse("positions must be whole numbers, all positive or all negative")
    if np.count_nonzero(sizes > count):
        raise Misuse(f"a position lies beyond the last of the {count:,} there are")
    found = sizes.astype(np.intp) - 1
    return np.delete(np.arange(count), found) if leaves_out else found


def subset_rows(subset: Value, index: pd.Index, stage: Stage) -> tuple[Integers, Mask]:
    """The chosen rows, and among them those where a condition is NA, which count as missing."""
    is_condition = subset.kind in (Kind.LOGICAL, Kind.MISSING)
    if stage is Stage.OUTLINE and not (is_condition and subset.size <= 1):
        raise Misuse(
            "rows cannot be picked by position, label or array from partitioned data. Use a "
            'condition on its columns, such as subset="x > 0"'
        )
    if subset.kind in CODED:
        rows = labelled_rows(index.map(str), pd.Index(strings(subset, "a row label")))
    else:
        rows = positions(Value(column_numbers(subset), subset.kind), len(index))
    if not is_condition:
        return rows, np.zeros(len(rows), dtype=bool)
    return rows, np.broadcast_to(subset.missing(), len(index))[rows]


def labelled_rows(index: pd.Index, labels: pd.Index) -> Integers:
    rows = index.get_indexer_for(labels)
    if (rows < 0).any():
        raise DataError(
            f"subset names rows that are not in the index: {listing(labels[~labels.isin(index)])}."
        )
    return rows
