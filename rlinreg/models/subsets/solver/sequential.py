"""What every search for subsets of columns shares, and the two searches that go step by step."""

from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats, Integers, Mask
from rlinreg.linalg.dense import (
    column_norms,
    invert_upper,
    reflect,
    squared_norms,
    upper_factor,
)
from rlinreg.linalg.least_squares import echelon

# Of a column of unit norm, no less than this can be told from rounding.
_LEAST_FLOOR = 1e-11
# Subsets whose RSS agree to about this share are tied, and the one with the earlier columns wins.
_TIE = 1e-11
_RENEWAL = 32


class Candidates(NamedTuple):
    """The columns to choose among and y, less what the forced columns explain, at unit norm.

    A column adds something to a subset if more than its `floor` is left by the others.
    `columns` says where each one came from, and `total` is the sum of squares that y had.
    """

    factor: Floats
    floors: Floats
    columns: Integers
    total: float

    @classmethod
    def of(cls, factor: Floats, forced: list[int], free: list[int], tol: Floats) -> "Candidates":
        """The forced columns must be independent."""
        left = upper_factor(factor[:, [*forced, *free, -1]])[len(forced) :, len(forced) :]
        norms, least = column_norms(left), tol[free] * column_norms(factor[:, free])
        varies = np.flatnonzero(norms[:-1] > least)
        floors = np.maximum(least[varies] / norms[varies], _LEAST_FLOOR)
        scaled = (left / np.where(norms, norms, 1))[:, [*varies, -1]]
        return cls(scaled, floors, np.array(free, dtype=np.intp)[varies], float(norms[-1]) ** 2)

    def independent(self) -> Integers:
        """The columns that least squares would keep."""
        return echelon(upper_factor(self.factor), self.floors).kept


class BestSubsets:
    """The `count` best subsets met so far of each size up to `largest`, by size and then by RSS.

    `to_beat` has, for each size, the RSS below which another subset would join them.
    """

    def __init__(self, width: int, largest: int, count: int) -> None:
        self.largest, self.count = largest, count
        self.members: Mask = np.empty((0, width), dtype=bool)
        self.to_beat = np.full(largest + 1, np.inf)
        self._scores = np.empty(0)
        self._tie_breaks = _TIE * np.arange(width) / max(width, 1)

    @property
    def rss(self) -> Floats:
        return self._scores / (1 + self.members @ self._tie_breaks)

    def offer(self, members: Mask, rss: Floats) -> None:
        """`members` has a row for each subset. None may have been offered before."""
        scores = np.concatenate([self._scores, rss * (1 + members @ self._tie_breaks)])
        members = np.concatenate([self.members, members])
        sizes = members.sum(axis=1)
        order = np.lexsort((scores, sizes))
        sizes = sizes[order]
        places = np.arange(len(order)) - sizes.searchsorted(sizes)
        is_last, kept = places == self.count - 1, order[places < self.count]
        self.to_beat[sizes[is_last]] = scores[order[is_last]]
        self.members, self._scores = members[kept], scores[kept]

    def offer_changes(self, subset: Mask, columns: Integers, rss: Floats) -> int:
        """Offer the subset with each column in turn put in or taken out. Gives the best's place."""
        order = np.argsort(rss * (1 + self._tie_breaks[columns] * np.where(subset[columns], -1, 1)))
        best = order[: self.count]
        members = np.tile(subset, (len(best), 1))
        members[np.arange(len(best)), columns[best]] ^= True
        if members[0].sum() <= self.largest:
            self.offer(members, rss[best])
        return int(best[0])


def forward(candidates: Candidates, best_subsets: BestSubsets) -> None:
    """Add the column that lowers the RSS most, again and again."""
    factor, subset = candidates.factor.copy(), np.zeros(len(candidates.floors), dtype=bool)
    columns = np.arange(len(subset))
    for _ in range(best_subsets.largest):
        x, y = factor[:, :-1], factor[:, -1]
        squares = squared_norms(x.T)
        places = np.flatnonzero(squares > candidates.floors[columns] ** 2)
        if not len(places):
            return
        slopes = (y @ x)[places] / squares[places]
        rss = y @ y - slopes**2 * squares[places]
        # Where a column leaves very little, that difference has cancelled.
        if len(near := np.flatnonzero(rss < 1e-3 * (y @ y))):
            rss[near] = squared_norms(y - x.T[places[near]] * slopes[near, None])
        best = places[best_subsets.offer_changes(subset, columns[places], rss)]
        subset[columns[best]] = True
        factor[:, [0, best]], columns[[0, best]] = factor[:, [best, 0]], columns[[best, 0]]
        reflect(factor, float(np.sqrt(squares[best])))
        factor, columns = factor[1:, 1:], columns[1:]


def backward(candidates: Candidates, best_subsets: BestSubsets) -> None:
    """From all the independent columns, drop the one that raises the RSS least, again and again."""
    columns = candidates.independent()
    subset = np.isin(np.arange(len(candidates.floors)), columns)
    factor = candidates.factor[:, [*columns, -1]]
    if len(columns) <= best_subsets.largest:
        left = upper_factor(factor)[len(columns) :, -1]
        best_subsets.offer(subset[None], np.array([left @ left]))
    for size in range(first := len(columns), 1, -1):
        # A large inverse is updated, and only now and then formed anew to shed its rounding.
        if size == first or size < _RENEWAL or not size % _RENEWAL:
            factor = upper_factor(factor)
            inverse, effects = invert_upper(factor[:size, :size]), factor[:size, -1]
            left = factor[size:, -1] @ factor[size:, -1]
        rss = left + (inverse @ effects) ** 2 / squared_norms(inverse)
        best = best_subsets.offer_changes(subset, columns, rss)
        subset[columns[best]] = False
        columns, factor = np.delete(columns, best), np.delete(factor, best, axis=1)
        if size > _RENEWAL:
            window = np.vstack([inverse[best], np.delete(inverse, best, axis=0), effects]).T
            reflect(window, float(np.linalg.norm(inverse[best])))
            inverse, effects, left = window[1:, 1:-1].T, window[1:, -1], rss[best]
