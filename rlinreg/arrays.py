"""The kinds of array that pass between the stages, and how they divide and merge."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]

EPSILON = float(np.finfo(np.float64).eps)
# From here on, float64 cannot tell neighbouring integers apart.
EXACT_INTEGERS = 2**53


def are_whole(numbers: Floats) -> bool:
    return bool(((numbers == np.rint(numbers)) & (np.abs(numbers) < EXACT_INTEGERS)).all())


def end_to_end(lengths: Iterable[int]) -> list[slice]:
    """Where parts of these lengths lie when they are joined."""
    return [slice(start, stop) for start, stop in pairwise(accumulate(lengths, initial=0))]


def pooled(one: tuple[int, Any, Any], other: tuple[int, Any, Any]) -> tuple[int, Any, Any]:
    """The count, the mean and the sum of squares about it of two samples, from those of each."""
    (count, mean, spread), (other_count, other_mean, other_spread) = one, other
    gap, share = other_mean - mean, other_count / max(count + other_count, 1)
    return (
        count + other_count,
        mean + gap * share,
        spread + other_spread + gap * gap * count * share,
    )


def ratio(top: Any, bottom: Any) -> Any:
    """Division that gives Inf and NaN quietly, as R's does for a perfect or saturated fit."""
    with np.errstate(all="ignore"):
        return np.divide(top, bottom, dtype=float)


def zero_filled(rows: Floats, positions: Integers, length: int) -> Floats:
    """An array of that length, with the rows at these positions and zeros at the others."""
    if len(positions) == length:
        return rows
    filled = np.zeros((length, *rows.shape[1:]))
    filled[positions] = rows
    return filled
