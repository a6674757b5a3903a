"""The kinds of array that pass between the stages, and how they are divided."""

from collections.abc import Iterable
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]

EPSILON = float(np.finfo(np.float64).eps)


def end_to_end(lengths: Iterable[int]) -> list[slice]:
    """Where parts of these lengths lie when they are joined."""
    return [slice(start, stop) for start, stop in pairwise(accumulate(lengths, initial=0))]
