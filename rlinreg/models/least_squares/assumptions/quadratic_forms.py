"""The distribution of a weighted sum of squared normal variables."""

import numpy as np

from rlinreg.arrays import Floats

# The trapezoid rule's error is about exp(-5 / step), since the integrand is analytic in a strip.
_STEP = 0.125
_SADDLE_GRID = 1 / (1 + np.exp(np.linspace(-14, 14, 57)))


def probability_negative(weights: Floats) -> float:
    """P(Σ w z² < 0) for independent standard normal z, with full relative accuracy in the tail.

    The moment generating function M is inverted along a vertical line near the saddle point of
    M(s)/s, where the integrand hardly oscillates (Rice, 1980).
    """
    if weights.min() >= 0 or weights.max() <= 0:
        return float(weights.min() < 0)
    if weights.sum() < 0:
        return 1 - probability_negative(-weights)
    # Scaled so, M(-s) = Π (1 + s w)^(-1/2) exists for s between 0 and 1.
    weights = weights / -weights.min()
    log_integrand = -np.log1p(np.outer(_SADDLE_GRID, weights)).sum(axis=1) / 2 - np.log(
        _SADDLE_GRID
    )
    saddle = _SADDLE_GRID[log_integrand.argmin()]
    tilted = weights / (1 + saddle * weights)
    width = (tilted @ tilted / 2 + saddle**-2) ** -0.5
    # The substitution t = width * sinh(u) makes the tails fall exponentially.
    u = np.arange(0, 6 + 80 / len(weights) + (len(weights) < 30) * 6, _STEP)
    t = width * np.sinh(u)
    angles = np.outer(t, tilted)
    logs = np.log1p(angles**2).sum(axis=1) / 4 + 0.5j * np.arctan(angles).sum(axis=1)
    terms = (np.exp(-logs) / (1 + 1j * t / saddle)).real * np.cosh(u)
    return float(np.exp(log_integrand.min()) * width * _STEP * (terms.sum() - terms[0] / 2) / np.pi)
