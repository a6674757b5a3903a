"""What every search for subsets of columns shares, and the two searches that go step by step."""

from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats, Integers, Mask
from rlinreg.solver.least_squares import echelon
from rlinreg.solver.linear_algebra import column_norms, invert_upper, squared_norms, upper_factor

# Of a column of unit norm, no less than this can be told from rounding.
_LEAST_FLOOR = 1e-11
# Subsets whose RSS agree to about this share are tied, and the one with the earlier columns wins.
_TIE = 1e-11


class Choice(NamedTuple):
    """The columns to choose among and y, less what the forced columns explain, at unit norm.

    A column adds something to a subset if more than its `floor` is left by the others.
    `columns` says where each one came from.
    """

    factor: Floats
    floors: Floats
    columns: Integers

    @classmethod
    def of(cls, factor: Floats, forced: list[int], free: list[int], tol: Floats) -> "Choice":
        """The forced columns must be independent."""
        left = upper_factor(factor[:, [*forced, *free, -1]])[len(forced) :, len(forced) :]
        norms, least = column_norms(left), tol[free] * column_norms(factor[:, free])
        varies = np.flatnonzero(norms[:-1] > least)
        floors = np.maximum(least[varies] / norms[varies], _LEAST_FLOOR)
        scaled = (left / np.where(norms, norms, 1))[:, [*varies, -1]]
        return cls(scaled, floors, np.array(free, dtype=np.intp)[varies])

    def independent(self) -> Integers:
        """The columns that least squares would keep."""
        return echelon(upper_factor(self.factor), self.floors).kept


class Leaders:
    """The `count` best subsets met so far of each size up to `largest`, by size and then by RSS.

    `to_beat` has, for each size, the RSS below which another subset would join them.
    """

    def __init__(self, width: int, largest: int, count: int) -> None:
        self.largest, self.count = largest, count
        self.members: Mask = np.empty((0, width), dtype=bool)
        self.to_beat = np.full(largest + 1, np.inf)
        self._scores = np.empty(0)
        self._lateness = _TIE * np.arange(width) / max(width, 1)

    def offer(self, members: Mask, rss: Floats) -> None:
        """`members` has a row for each subset. None may have been offered before."""
        scores = np.concatenate([self._scores, rss * (1 + members @ self._lateness)])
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
        order = np.argsort(rss * (1 + self._lateness[columns] * np.where(subset[columns], -1, 1)))
        best = order[: self.count]
        members = np.tile(subset, (len(best), 1))
        members[np.arange(len(best)), columns[best]] ^= True
        if members[0].sum() <= self.largest:
            self.offer(members, rss[best])
        return int(best[0])


def forward(choice: Choice, leaders: Leaders) -> None:
    """Add the column that lowers the RSS most, again and again."""
    x, y = choice.factor[:, :-1].T.copy(), choice.factor[:, -1]
    subset = np.zeros(len(x), dtype=bool)
    for _ in range(leaders.largest):
        squares = squared_norms(x)
        columns = np.flatnonzero((squares > choice.floors**2) & ~subset)
        if not len(columns):
            return
        directions = x[columns] / np.sqrt(squares[columns, None])
        residuals = y - directions * (directions @ y)[:, None]
        best = leaders.offer_changes(subset, columns, squared_norms(residuals))
        subset[columns[best]], y = True, residuals[best]
        x -= np.outer(x @ directions[best], directions[best])


def backward(choice: Choice, leaders: Leaders) -> None:
    """From all the independent columns, drop the one that raises the RSS least, again and again."""
    columns = choice.independent()
    subset = np.isin(np.arange(len(choice.floors)), columns)
    factor = choice.factor[:, [*columns, -1]]
    if len(columns) <= leaders.largest:
        leaders.offer(subset[None], np.zeros(1))
    for size in range(len(columns), 1, -1):
        factor = upper_factor(factor)
        inverse, left = invert_upper(factor[:size, :size]), factor[size:, -1]
        rss = left @ left + (inverse @ factor[:size, -1]) ** 2 / squared_norms(inverse)
        best = leaders.offer_changes(subset, columns, rss)
        subset[columns[best]] = False
        columns, factor = np.delete(columns, best), np.delete(factor, best, axis=1)
