"""The p-value of Fisher's test in a table past 2 x 2, by Mehta and Patel's network (1983).

A table is filled a column at a time. A node is what is then left of the row totals, in any order,
and an edge is a way to fill the next column. A table's weight is the sum of its cells' log
factorials, and the heavier it is, the less likely. The p-value is the chance of one as heavy.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from rlinreg.arrays import Floats, Integers
from rlinreg.errors import LimitError

# Tables whose probabilities differ by a smaller share than this count as equally likely.
TIE = 1e-7
# Weights are whole multiples of this, so that equal sums are equal exactly.
_UNIT = 2.0**-31
_SLACK = round(TIE / _UNIT)
_MOST_STEPS = 10_000_000
_MOST_COUNT = 1_000_000
_EDGES_AT_ONCE = 30_000


class _Edges(NamedTuple):
    """They are in the order of their sources. `chance` is conditional on the source."""

    source: Integers
    target: Integers
    weight: Integers
    chance: Floats


def _check_size(size: float, most: float = _MOST_STEPS) -> None:
    if size > most:
        raise LimitError(
            f"The table is too large for the exact test, which takes {_MOST_STEPS:,} partial "
            f"tables and a total of {_MOST_COUNT:,}. Pass simulate_p_value=True, or use "
            "chisq_test()."
        )


def _ranges(starts: Integers, lengths: Integers) -> Integers:
    """Runs of consecutive numbers, end to end."""
    ends = lengths.cumsum()
    _check_size(ends[-1])
    return np.arange(ends[-1]) + (starts - ends + lengths).repeat(lengths)


def _fill_column(
    nodes: Integers, total: int, costs: Integers, is_last: bool
) -> tuple[_Edges, Integers]:
    """Every way to fill a column, and the nodes reached. The last fills the one after it too."""
    source, left = np.arange(len(nodes)), np.full(len(nodes), total)
    weight, rests = np.zeros(len(nodes), dtype=np.int64), list[Integers]()
    for row in range(nodes.shape[1]):
        room, cells = nodes[:, row][source], left
        if row < nodes.shape[1] - 1:
            least = np.maximum(left - nodes[:, row + 1 :].sum(axis=1)[source], 0)
            ways = np.minimum(left, room) - least + 1
            cells = _ranges(least, ways)
            source, left, weight, room, *rests = (
                each.repeat(ways) for each in (source, left, weight, room, *rests)
            )
            left -= cells
        weight += costs[cells]
        if is_last:
            weight += costs[room - cells]
        else:
            rests.append(room - cells)
    size = nodes[0].sum()
    logs = (costs[nodes].sum(axis=1) - costs[size] + costs[total] + costs[size - total])[source]
    if is_last:
        return _Edges(source, source, weight, np.exp((logs - weight) * _UNIT)), nodes
    reached = np.sort(np.column_stack(rests), axis=1)
    shape = (nodes.max(axis=0) + 1).tolist()
    _check_size(math.prod(shape), 2**62)
    target, keys = pd.factorize(np.ravel_multi_index(tuple(reached.T), shape))
    nodes = np.column_stack(np.unravel_index(keys, shape))
    logs -= weight + costs[nodes].sum(axis=1)[target]
    return _Edges(source, target, weight, np.exp(logs * _UNIT)), nodes


def _bounds(nodes: Integers, totals: Integers, costs: Integers) -> tuple[Integers, Integers]:
    """No table with a node's row totals, and these column totals, is lighter or heavier."""
    # With the margins as Lagrange terms, each cell is lightest at the mode of its Poisson density.
    flat, rows = pd.factorize(nodes.ravel())
    _check_size(len(rows) * len(totals))
    codes, expected = flat.reshape(nodes.shape), np.outer(rows, totals) / totals.sum()
    modes = expected.astype(np.intp)
    cells = costs[modes] * _UNIT + special.xlogy(expected - modes, expected)
    least = (cells.sum(axis=1) / _UNIT).astype(np.int64)[codes].sum(axis=1)
    # A row is heaviest when it fills the largest columns first.
    largest = np.sort(totals)[::-1]
    most = costs[np.clip(rows[:, None] - largest.cumsum() + largest, 0, largest)].sum(axis=1)
    return least - _SLACK, np.minimum(most[codes].sum(axis=1), costs[totals].sum()) + _SLACK


class _Paths:
    """Partial tables. Each has reached a node, and needs to gain some more weight to count."""

    def __init__(self, node: Integers, need: Integers, chance: Floats) -> None:
        # Those at one node with one need merge. The key orders them by node, and then by need.
        self.least, self.span = need.min(), int(np.ptp(need)) + 1
        _check_size(self.span * (int(node.max()) + 1), 2**62)
        self.keys, merged = np.unique(node * self.span + (need - self.least), return_inverse=True)
        node, self.need = self.keys // self.span, self.keys % self.span + self.least
        self.chance = np.bincount(merged, chance)
        self.starts = np.searchsorted(node, np.arange(node[-1] + 1))
        # Summed node by node, since a difference of two running sums would lose a small chance.
        self.running = pd.Series(self.chance).groupby(node).cumsum().to_numpy()

    def ends(self, node: Integers, gain: Integers) -> Integers:
        """Where each node's paths that need no more than the gain end."""
        keys = node * self.span + np.clip(gain - self.least, -1, self.span - 1)
        return np.searchsorted(self.keys, keys, side="right")

    def chance_before(self, node: Integers, ends: Integers) -> Floats:
        return self.running[ends - 1] * (ends > self.starts[node])


def exact_p_value(table: Integers) -> float:
    """The table has no empty row or column."""
    table = table if table.shape[0] <= table.shape[1] else table.T
    _check_size(table.sum(), _MOST_COUNT)
    costs = np.round(special.gammaln(np.arange(table.sum() + 1) + 1) / _UNIT).astype(np.int64)
    nodes, totals = np.sort(table.sum(axis=1))[None], np.sort(table.sum(axis=0))
    paths = _Paths(np.zeros(1, dtype=np.intp), np.array([costs[table].sum() - _SLACK]), np.ones(1))
    p_value, steps = 0.0, 0
    for column, total in enumerate(totals[:-2], 1):
        (source, target, weight, chance), nodes = _fill_column(nodes, total, costs, is_last=False)
        # Along an edge, some paths are sure to count, some cannot, and those between go on.
        least, most = _bounds(nodes, totals[column:], costs)
        sure = paths.ends(source, weight + least[target])
        p_value += float(paths.chance_before(source, sure) @ chance)
        ways = paths.ends(source, weight + most[target]) - sure
        if not ways.any():
            return min(p_value, 1.0)
        _check_size(steps := steps + len(ways) + ways.sum())
        taken, ways, going = _ranges(sure, ways), ways[ways > 0], ways > 0
        target, live = pd.factorize(target[going])
        nodes, need = nodes[live], paths.need[taken] - weight[going].repeat(ways)
        paths = _Paths(target.repeat(ways), need, paths.chance[taken] * chance[going].repeat(ways))

    # The last edges are many. They are made a few nodes at a time, to stay in the cache.
    fillings = (np.minimum(nodes[:, :-1], totals[-2]) + 1.0).prod(axis=1).mean()
    batch = max(1, int(_EDGES_AT_ONCE / fillings))
    for start in range(0, len(nodes), batch):
        edges, _ = _fill_column(nodes[start : start + batch], totals[-2], costs, is_last=True)
        source = edges.source + start
        _check_size(steps := steps + len(source))
        sure = paths.ends(source, edges.weight)
        p_value += float(paths.chance_before(source, sure) @ edges.chance)
    return min(p_value, 1.0)
