"""The best subsets of each size, exactly, by branch and bound on the triangular factor.

A node has some fixed columns and a list of free ones, and stands for every subset that adds two or
more of the free to the fixed. Its factor gives at once the RSS of the first j free columns with any
one later column. Any other subset has the first j, lacks the next, and has two or more of the rest,
so it belongs to the node's child j. No subset there fits better than all of the child's columns
together, and that bound cuts off most children. It cuts most when the free columns that matter most
come first, so every node sorts them.

The tree is that of Gatu and Kontoghiorghes (2006). Here nodes with equally many free columns wait
in a pool, so that one call of NumPy serves hundreds of them.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import EPSILON, Floats, Integers, Mask
from rlinreg.linalg.dense import invert_upper, squared_norms, upper_factor
from rlinreg.models.subsets.solver.sequential import BestSubsets, Candidates

# Rows of this size under the factor make it invertible whatever is aliased, and move no RSS.
_RIDGE = 1e-13
# An RSS below this share of y's sum of squares is a perfect fit, which nothing can beat.
_PERFECT = 1e-24
_BATCH_CELLS = 100_000
_SAMPLE_CELLS = 100_000


class _Nodes(NamedTuple):
    """Nodes with equally many free columns. Each field has a row for each.

    `blocks` have the cross-products of the free columns and y, less what the fixed ones explain.
    In a sample of the tree, a node stands for `weights` nodes.
    """

    blocks: Floats
    free: Integers
    fixed: Mask
    weights: Floats

    def take(self, rows: Integers | Mask | slice) -> "_Nodes":
        return _Nodes._make(field[rows] for field in self)


def _joined(parts: list[_Nodes]) -> _Nodes:
    return _Nodes._make(map(np.concatenate, zip(*parts, strict=True)))


def _work(width: int) -> float:
    """The cost of a node with that many free columns. A core does about 5e7 of these a second."""
    return (width + 4) ** 2 * (1 + width / 500)


def exhaustive(candidates: Candidates, best_subsets: BestSubsets) -> Iterator[float]:
    """Fill in the best subsets, and yield the work done by each batch of nodes."""
    pools = defaultdict[int, list[_Nodes]](list)
    cells = defaultdict[int, int](int)
    nodes, is_root = _root(candidates), True
    while True:
        nodes = _factored(nodes)
        _offer(nodes, candidates.floors, best_subsets, 0 if is_root else 1)
        for children in _children(nodes, candidates.floors, best_subsets):
            pools[children.free.shape[1]].append(children)
            cells[children.free.shape[1]] += children.blocks.size
        yield len(nodes.free) * _work(nodes.free.shape[1])
        if not pools:
            return
        # The widest go first, so that the pools below them fill. A full pool cannot wait.
        width = min((each for each in pools if cells[each] > _BATCH_CELLS), default=max(pools))
        nodes, is_root = _joined(pools.pop(width)), False
        del cells[width]


def estimated_work(candidates: Candidates, known: BestSubsets, enough: float) -> float:
    """The work of the whole search, from a sample of each pool. It stops once past `enough`."""
    random, total = np.random.default_rng(0), 0.0
    pools = defaultdict[int, list[_Nodes]](list, {len(candidates.floors): [_root(candidates)]})
    while pools and total <= enough:
        width = max(pools)
        nodes = _sample(_joined(pools.pop(width)), random)
        total += nodes.weights.sum() * _work(width)
        for children in _children(_factored(nodes), candidates.floors, known):
            pool = pools[children.free.shape[1]]
            pool[:] = [_sample(_joined([*pool, children]), random)]
    return total


def _sample(nodes: _Nodes, random: np.random.Generator) -> _Nodes:
    count, total = 4 + _SAMPLE_CELLS // nodes.blocks[0].size, nodes.weights.sum()
    if len(nodes.free) <= count:
        return nodes
    marks = (random.random() + np.arange(count)) * total / count
    rows = nodes.weights.cumsum()[:-1].searchsorted(marks)
    return nodes.take(rows)._replace(weights=np.full(count, total / count))


def _root(candidates: Candidates) -> _Nodes:
    width = len(candidates.floors)
    factor = upper_factor(np.vstack([candidates.factor, _RIDGE * np.eye(width + 1)]))
    inverse = invert_upper(factor[:-1, :-1])
    order = np.argsort(-((inverse @ factor[:-1, -1]) ** 2) / squared_norms(inverse))
    nothing = np.zeros((1, width), dtype=bool)
    return _Nodes(factor[None, :, [*order, -1]], order[None], nothing, np.ones(1))


def _factored(nodes: _Nodes) -> _Nodes:
    return nodes._replace(blocks=np.asarray(np.linalg.qr(nodes.blocks, mode="r")))


def _independent_prefix(nodes: _Nodes, floors: Floats) -> Integers:
    """How many of each node's first free columns are independent."""
    pivots = np.abs(nodes.blocks.diagonal(axis1=1, axis2=2)[:, :-1])
    return np.logical_and.accumulate(pivots > floors[nodes.free], axis=1).sum(axis=1)


def _with_prefix(nodes: _Nodes, rows: Integers, lengths: Integers) -> Mask:
    """For each of the rows, the fixed columns and that many of the free."""
    members, free = nodes.fixed[rows], nodes.free[rows]
    members[np.arange(len(rows))[:, None], free] = np.arange(free.shape[1]) < lengths[:, None]
    return members


def _offer(nodes: _Nodes, floors: Floats, best_subsets: BestSubsets, first: int) -> None:
    """Offer each prefix of `first` or more free columns, with each one later column."""
    factors, width = nodes.blocks, nodes.free.shape[1]
    fixed = nodes.fixed.sum(axis=1)
    stop = min(width, best_subsets.largest - int(fixed.min()))
    lengths = np.arange(first, stop)
    # Sums over the rows from j on are cross-products with the first j columns regressed out.
    from_row = (np.arange(width + 1) >= lengths[:, None]).astype(float)
    squares, products = from_row @ np.square(factors), from_row @ (factors * factors[:, :, -1:])
    sizes = fixed[:, None] + lengths + 1
    to_beat = np.append(best_subsets.to_beat, -np.inf).take(sizes, mode="clip")
    to_beat[lengths > _independent_prefix(nodes, floors)[:, None]] = -np.inf
    # This difference can cancel, so it only screens, and those that pass are worked out in full.
    needed = squares[:, :, -1] * (1 - 8 * width * EPSILON) - (to_beat - _PERFECT)
    squares, products = squares[:, :, :-1], products[:, :, :-1]
    with np.errstate(invalid="ignore"):
        passes = products * products >= needed[:, :, None] * squares
    passes &= squares > floors[nodes.free][:, None] ** 2
    passed, step = np.flatnonzero(passes), 1 + _BATCH_CELLS // width
    for start in range(0, len(passed), step):
        rows, at, added = np.unravel_index(passed[start : start + step], passes.shape)
        slopes = products[rows, at, added] / squares[rows, at, added]
        residuals = factors[rows, :, -1] - slopes[:, None] * factors[rows, :, added]
        members = _with_prefix(nodes, rows, lengths[at])
        members[np.arange(len(rows)), nodes.free[rows, added]] = True
        best_subsets.offer(members, squared_norms(residuals * from_row[at]))


def _children(nodes: _Nodes, floors: Floats, best_subsets: BestSubsets) -> Iterator[_Nodes]:
    """Those that may hold a best subset, in groups of equal width, with their columns sorted."""
    factors, width = nodes.blocks, nodes.free.shape[1]
    if width < 3 or best_subsets.largest < 2:
        return
    inverses = _inverted(factors[:, :-1, :-1])
    slopes = (inverses @ factors[:, :-1, -1:])[:, :, 0]
    variances = np.einsum("nij,nij->ni", inverses, inverses)
    bounds = (factors[:, -1:, -1] ** 2 + slopes**2 / variances)[:, :-2]
    lengths, fixed = np.arange(width - 2), nodes.fixed.sum(axis=1)[:, None]
    is_open = bounds < _easiest(best_subsets, fixed + lengths + 2, fixed + width - 1) - _PERFECT
    is_open &= lengths <= _independent_prefix(nodes, floors)[:, None]
    dropped, rows = np.nonzero(is_open.T)
    if not len(rows):
        return

    # What dropping each column would add to the child's RSS. It only orders them, so may be rough.
    covariances = (inverses @ inverses.mT)[rows, dropped]
    shares = covariances / variances[rows, dropped, None]
    left = np.maximum(variances[rows] - shares * covariances, EPSILON * variances[rows])
    importance = (slopes[rows] - shares * slopes[rows, dropped, None]) ** 2 / left
    importance[np.arange(width) <= dropped[:, None]] = -1
    order = np.argsort(-importance, axis=1)
    free, members = nodes.free[rows[:, None], order], _with_prefix(nodes, rows, dropped)
    weights = nodes.weights[rows]
    order[np.arange(len(rows)), width - 1 - dropped] = width  # y follows the free columns.
    edges = dropped.searchsorted(np.arange(width - 1)).tolist()
    for j, part in enumerate(map(slice, edges, edges[1:])):
        if part.start < part.stop:
            blocks = factors[rows[part, None], j:, order[part, : width - j]].mT
            yield _Nodes(blocks, free[part, : width - j - 1], members[part], weights[part])


def _inverted(uppers: Floats) -> Floats:
    """By back substitution, which for many is three times as quick as NumPy's general inverse."""
    count, width, _ = uppers.shape
    if count < width:
        return np.asarray(np.linalg.inv(uppers), dtype=float)
    inverses = np.eye(width) / uppers.diagonal(axis1=1, axis2=2)[:, None]
    for j in range(1, width):
        column = uppers[:, :j, j, None] * -inverses[:, j, j, None, None]
        inverses[:, :j, j, None] = inverses[:, :j, :j] @ column
    return inverses


def _easiest(best_subsets: BestSubsets, smallest: Integers, largest: Integers) -> Floats:
    """The highest RSS to beat among the sizes in each range, or 0 if none of them is wanted."""
    top = best_subsets.largest
    sizes = np.arange(top + 2)
    table = np.maximum.accumulate(
        np.where(sizes[:, None] <= sizes[:-1], best_subsets.to_beat, 0), axis=1
    )
    return table[np.minimum(smallest, top + 1), np.minimum(largest, top)]
