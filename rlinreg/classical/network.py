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


def _check(size: float, most: float = _MOST_STEPS) -> None:
    if size > most:
        raise LimitError(
            f"The table is too large for the exact test, which takes {_MOST_STEPS:,} partial "
            f"tables and a total of {_MOST_COUNT:,}. Pass simulate_p_value=True, or use "
            "chisq_test()."
        )


def _ranges(starts: Integers, lengths: Integers) -> Integers:
    """Runs of consecutive numbers, end to end."""
    ends = lengths.cumsum()
    _check(ends[-1])
    return np.arange(ends[-1]) + (starts - ends + lengths).repeat(lengths)


def _fill(nodes: Integers, total: int, costs: Integers, is_last: bool) -> tuple[_Edges, Integers]:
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
    _check(math.prod(shape), 2**62)
    target, keys = pd.factorize(np.ravel_multi_index(tuple(reached.T), shape))
    nodes = np.column_stack(np.unravel_index(keys, shape))
    logs -= weight + costs[nodes].sum(axis=1)[target]
    return _Edges(source, target, weight, np.exp(logs * _UNIT)), nodes


def _bounds(nodes: Integers, totals: Integers, costs: Integers) -> tuple[Integers, Integers]:
    """No table with a node's row totals, and these column totals, is lighter or heavier."""
    # With the margins as Lagrange terms, each cell is lightest at the mode of its Poisson law.
    codes, rows = pd.factorize(nodes.ravel())
    _check(len(rows) * len(totals))
    codes, expected = codes.reshape(nodes.shape), np.outer(rows, totals) / totals.sum()
    modes = expected.astype(np.intp)
    cells = costs[modes] * _UNIT + special.xlogy(expected - modes, expected)
    least = (cells.sum(axis=1) / _UNIT).astype(np.int64)[codes].sum(axis=1)
    # A row is heaviest when it fills the largest columns first.
    largest = np.sort(totals)[::-1]
    most = costs[np.clip(rows[:, None] - largest.cumsum() + largest, 0, largest)].sum(axis=1)
    return least - _SLACK, np.minimum(most[codes].sum(axis=1), costs[totals].sum()) + _SLACK


def exact_p_value(table: Integers) -> float:
    """The table is larger than 2 x 2, and has no empty row or column."""
    table = table if table.shape[0] <= table.shape[1] else table.T
    _check(table.sum(), _MOST_COUNT)
    costs = np.round(special.gammaln(np.arange(table.sum() + 1) + 1) / _UNIT).astype(np.int64)
    nodes, totals = np.sort(table.sum(axis=1))[None], np.sort(table.sum(axis=0))
    # Each path has reached a node, and needs to gain some more weight to count.
    node, need = np.zeros(1, dtype=np.int64), np.array([costs[table].sum() - _SLACK])
    chance, p_value, steps = np.ones(1), 0.0, 0
    for column, total in enumerate(totals[:-2], 1):
        edges, nodes = _fill(nodes, total, costs, is_last=False)
        degrees = np.bincount(edges.source)
        ways = degrees[node]
        _check(steps := steps + ways.sum())
        taken = _ranges((degrees.cumsum() - degrees)[node], ways)
        node, need = edges.target[taken], need.repeat(ways) - edges.weight[taken]
        chance = chance.repeat(ways) * edges.chance[taken]
        least, most = _bounds(nodes, totals[column:], costs)
        counts = need <= least[node]
        p_value += chance @ counts
        undecided = np.flatnonzero(~counts & (need <= most[node]))
        if not len(undecided):
            return min(float(p_value), 1.0)
        node, live = pd.factorize(node[undecided])
        nodes, least = nodes[live], least[live]
        # Paths at one node with one need merge. The key orders them by node, and then by need.
        span = int((most[live] - least).max()) + 1
        _check(span * len(nodes), 2**62)
        keys, merged = np.unique(node * span + need[undecided] - least[node], return_inverse=True)
        node, chance = keys // span, np.bincount(merged, chance[undecided])
        need = keys - node * span + least[node]

    # A last edge completes each path at its source that needs no more than the edge's weight.
    reached = pd.Series(chance).groupby(node).cumsum().to_numpy()
    offsets, tables = np.arange(len(nodes)) * span - least, np.minimum(nodes, totals[-2]) + 1.0
    # A few nodes at a time, so that their edges stay in the processor's cache.
    batch = max(1, int(_EDGES_AT_ONCE / tables[:, :-1].prod(axis=1).mean()))
    for start in range(0, len(nodes), batch):
        edges, _ = _fill(nodes[start : start + batch], totals[-2], costs, is_last=True)
        source, steps = edges.source + start, steps + len(edges.source)
        _check(steps)
        paths = np.searchsorted(keys, offsets[source] + edges.weight, side="right") - 1
        p_value += (reached[paths] * ((paths >= 0) & (node[paths] == source))) @ edges.chance
    return min(float(p_value), 1.0)
