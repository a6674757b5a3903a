"""What a model tells `cv_glm`, and what cross-validation adds up."""

from operator import add
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats


class Losses(NamedTuple):
    """Sums over folds, each times its count of rows, of the cost on the fold and on all the rows.

    `short` counts the folds without which some coefficient cannot be estimated.
    """

    folds: int = 0
    rows: int = 0
    held_out: float = 0.0
    overall: float = 0.0
    short: int = 0

    def merge(self, other: "Losses") -> "Losses":
        return Losses._make(map(add, self, other))


def short_of(rank: int, coefficients: Floats) -> int:
    """How many of the columns of coefficients estimate fewer than `rank`."""
    return int(np.sum((~np.isnan(coefficients)).sum(axis=0) < rank))
