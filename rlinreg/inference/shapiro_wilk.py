"""The Shapiro-Wilk statistic and its p-value, by the approximations of Royston (1992).

SciPy has them too, but importing it takes longer than thousands of these tests.
"""

import math
from functools import lru_cache

import numpy as np
import scipy
from numpy.polynomial.polynomial import polyval

from rlinreg.arrays import Floats

# Polynomials in 1 / sqrt(n), which correct the largest weight and the next.
_CORRECTIONS = (
    (0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)
# The mean and the log of the deviation of the transformed W: in n up to 11, and then in log(n).
_FEW = (0.5440, -0.39978, 0.025054, -0.0006714), (1.3822, -0.77857, 0.062767, -0.0020322)
_MANY = (-1.5861, -0.31082, -0.083751, 0.0038915), (-0.4803, -0.082676, 0.0030302)


def shapiro_wilk(ordered: Floats) -> tuple[float, float]:
    """W and its p-value, for three or more ascending values that are not all the same."""
    # On a unit range, no square overflows or vanishes.
    values = (ordered - ordered[0]) / (ordered[-1] - ordered[0])
    values -= values.sum() / len(values)
    weights = _weights(len(values))
    # The p-value depends on 1 - W, which as a sum of squares loses no digits.
    left = values - (weights @ values) * weights
    misfit = float(left @ left / (values @ values))
    return 1 - misfit, _p_value(misfit, len(values))


@lru_cache(maxsize=16)
def _weights(n: int) -> Floats:
    """Of unit norm."""
    scores = scipy.special.ndtri((np.arange(1, n + 1) - 3 / 8) / (n + 1 / 4))
    scores /= np.linalg.norm(scores)
    if n == 3:
        return scores
    count = 1 if n <= 5 else 2
    ends = [polyval(n**-0.5, each) for each in _CORRECTIONS[:count]] - scores[:count]
    inner = scores[count:-count]
    inner *= math.sqrt((1 - 2 * ends @ ends) / (inner @ inner))
    return np.concatenate([-ends, inner, ends[::-1]])


@lru_cache(maxsize=16)
def _moments(n: int) -> tuple[float, float]:
    at, (mean, log_deviation) = (n, _FEW) if n <= 11 else (math.log(n), _MANY)
    return float(polyval(at, mean)), math.exp(polyval(at, log_deviation))


def _p_value(misfit: float, n: int) -> float:
    if n == 3:
        return max(1 - 6 / math.pi * math.asin(math.sqrt(misfit)), 0)
    if not misfit:
        return 1.0
    transformed = math.log(misfit)
    if n <= 11:
        transformed = -math.log(0.459 * n - 2.273 - transformed)
    mean, deviation = _moments(n)
    return math.erfc((transformed - mean) / deviation / math.sqrt(2)) / 2
