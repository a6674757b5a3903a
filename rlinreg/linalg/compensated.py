"""Residuals and their cross-products in twice the working precision, from doubles alone."""

from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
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


@np.errstate(all="ignore")
def misfit(tall: TallMatrix, coefficients: Floats) -> Misfit:
    """How far the coefficients are from solving the normal equations of [X y]."""
    to_residuals = np.append(-coefficients, 1.0)
    total = Misfit(np.zeros(len(coefficients)), np.zeros(len(coefficients)), 0.0)
    for part in tall.parts():
        block, weights = tall.read(part), tall.row_weights(part)
        high, low = residuals, residuals_low = _dot(block, to_residuals, axis=1)
        if weights is not None:
            high, low = _two_product(weights, residuals)
            low += weights * residuals_low
        gradient, gradient_low = _dot(block[:, :-1], high[:, None], axis=0)
        gradient_low += low @ block[:, :-1]
        total = total.merge(Misfit(gradient, gradient_low, float(high @ residuals)))
    return total
