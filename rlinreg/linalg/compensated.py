"""Residuals and their cross-products in twice the working precision, from doubles alone."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.linalg.tall import TallMatrix

Pair = tuple[Floats, Floats]


def _two_sum(a: Floats, b: Floats) -> Pair:
    """Knuth's sum: the rounded result and exactly what the rounding lost."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def _halves(a: Floats) -> Pair:
    spread = a * (2.0**27 + 1)
    high = spread - (spread - a)
    return high, a - high


def _two_product(a: Floats, b: Floats) -> Pair:
    """Dekker's product: the rounded result and exactly what the rounding lost."""
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return product, (a_high * b_high - product + a_high * b_low + a_low * b_high) + a_low * b_low


def _dot(a: Floats, b: Floats, axis: int) -> Pair:
    product, lost = _two_product(a, b)
    # Adding and removing a large number rounds the terms to a grid on which they sum exactly.
    ceiling = 4 * np.abs(product).sum(axis, keepdims=True)
    heads = (product + ceiling) - ceiling
    return _two_sum(heads.sum(axis), (product - heads + lost).sum(axis))


class Misfit(NamedTuple):
    """XᵀWr as the sum of `high` and `low`, and rᵀWr, for residuals r. Misfits merge."""

    high: Floats
    low: Floats
    rss: float

    def merge(self, other: "Misfit") -> "Misfit":
        high, lost = _two_sum(self.high, other.high)
        return Misfit(high, self.low + other.low + lost, self.rss + other.rss)


def _plus(one: Pair, other: Pair) -> Pair:
    high, lost = _two_sum(one[0], other[0])
    return _two_sum(high, one[1] + other[1] + lost)


def _scaled(pair: Pair, factors: Floats | None) -> Pair:
    if factors is None:
        return pair
    high, lost = _two_product(pair[0], factors)
    return high, lost + pair[1] * factors


def _sums_by(codes: Integers, count: int, pair: Pair) -> Pair:
    """As exact as `_dot`, and in the same way."""
    total: Callable[[Floats], Any] = partial(np.bincount, codes, minlength=count)
    ceiling = 4 * total(np.abs(pair[0]))[codes]
    heads = (pair[0] + ceiling) - ceiling
    return _two_sum(total(heads), total(pair[0] - heads + pair[1]))


@np.errstate(all="ignore")
def misfit(tall: TallMatrix, coefficients: Floats) -> Misfit:
    """How far the coefficients are from solving the normal equations of [X y]."""
    to_residuals, (dense, columns, groups) = np.append(-coefficients, 1.0), tall.split()
    sums, rss = np.zeros((2, tall.width)), 0.0
    lookups = []
    for span, group in groups:
        cells, places = group.coding.nonzero()
        entries = group.coding[cells, places]
        by_cell = _sums_by(
            cells, len(group.coding), _two_product(entries, to_residuals[span][places])
        )
        lookups.append((span, group, by_cell, cells, places, entries))
    for part in dense.parts():
        block, rows = dense.read(part), tall.source(part)
        residuals = _dot(block, to_residuals[columns], axis=1)
        for _, group, (high, low), *_ in lookups:
            own = group.cells[rows]
            residuals = _plus(residuals, _scaled((high[own], low[own]), group.slopes(rows)))
        high, low = weighted = _scaled(residuals, tall.row_weights(part))
        more = np.empty(sums.shape)
        more[:, columns] = _dot(block, high[:, None], axis=0)
        more[1, columns] += low @ block
        for span, group, _, cells, places, entries in lookups:
            by_cell = _sums_by(
                group.cells[rows], len(group.coding), _scaled(weighted, group.slopes(rows))
            )
            terms = _scaled((by_cell[0][cells], by_cell[1][cells]), entries)
            more[:, span] = _sums_by(places, group.width, terms)
        sums[:] = _plus((sums[0], sums[1]), (more[0], more[1]))
        rss += float(high @ residuals[0])
    return Misfit(sums[0, :-1], sums[1, :-1], rss)
