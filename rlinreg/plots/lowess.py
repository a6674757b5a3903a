"""The robust locally weighted smoother of Cleveland (1979), with the defaults of R's lowess()."""

import numpy as np

from rlinreg.arrays import EPSILON, Floats, Integers

SPAN = 2 / 3
ROBUSTNESS_ITERATIONS = 3
DELTA = 0.01
MOST_EXACT_ROWS = 5000
RUNS = 500


def lowess(x: Floats, y: Floats, iterations: int = ROBUSTNESS_ITERATIONS) -> tuple[Floats, Floats]:
    """The corners of the smooth through finite points; it is straight between them.

    Past `MOST_EXACT_ROWS`, short runs of neighbours enter the local fits as their weighted mean,
    which moves the curve by far less than a pixel.
    """
    exact = len(x) <= MOST_EXACT_ROWS
    order = np.argsort(x, stable=exact)
    x, y = x[order], y[order]
    anchors = _anchors(x)
    knots = x[anchors]
    radii = _radii(x, knots)
    starts = np.arange(len(x)) if exact else _run_starts(x)

    def smooth(weights: Floats) -> Floats:
        heights = _local_lines(*_pooled(x, y, weights, starts), knots, radii)
        return np.where(np.isnan(heights), y[anchors], heights)

    heights = smooth(np.ones(len(x)))
    for _ in range(iterations):
        residuals = np.abs(y - np.interp(x, knots, heights))
        cutoff = 6 * np.median(residuals)
        if cutoff <= max(1e-7 * residuals.mean(), 100 * EPSILON * np.abs(heights).max()):
            break  # The weights would be made of rounding error.
        heights = smooth(_taper(residuals, cutoff, power=2))
    return knots, heights


def _anchors(x: Floats) -> Integers:
    """The rows that get a local fit: each the farthest within delta of the one before."""
    delta = DELTA * (x[-1] - x[0])
    rows = [0]
    while (here := x[rows[-1]]) < x[-1]:
        past_ties, past_delta = np.searchsorted(x, [here, here + delta], side="right")
        rows.append(max(past_ties, past_delta - 1))
    return np.array(rows)


def _radii(x: Floats, knots: Floats) -> Floats:
    """The distance from each knot to the farthest of its nearest neighbours."""
    neighbours = min(len(x), max(2, int(SPAN * len(x) + 1e-7)))
    first = np.searchsorted(x[:-neighbours] + x[neighbours:], 2 * knots)
    return np.maximum(knots - x[first], x[first + neighbours - 1] - knots)


def _run_starts(x: Floats) -> Integers:
    """Cuts that leave each run both few in rows and narrow, and each large tie on its own."""
    cuts = np.concatenate([x[:: len(x) // RUNS], np.linspace(x[0], x[-1], RUNS)])
    starts = np.union1d(np.searchsorted(x, cuts), np.searchsorted(x, cuts, side="right"))
    return starts[starts < len(x)]


def _pooled(
    x: Floats, y: Floats, weights: Floats, starts: Integers
) -> tuple[Floats, Floats, Floats]:
    """The mean x, mean y and total weight of each run."""
    totals = np.add.reduceat(weights, starts)
    mean_x, mean_y = (_ratio(np.add.reduceat(weights * v, starts), totals) for v in (x, y))
    # Rounding must not move a tie off its own value.
    return mean_x.clip(x[starts], np.maximum.reduceat(x, starts)), mean_y, totals


def _local_lines(x: Floats, y: Floats, weights: Floats, knots: Floats, radii: Floats) -> Floats:
    """The height at each knot of its weighted line, or NaN where no neighbour has weight."""
    offsets = x - knots[:, None]
    shares = weights * _taper(np.abs(offsets), radii[:, None], power=3)
    totals = shares.sum(axis=1, keepdims=True)
    shares = _ratio(shares, totals)
    centres = np.vecdot(shares, offsets)
    offsets -= centres[:, None]
    variances = np.vecdot(shares, offsets * offsets)
    spread_enough = np.sqrt(variances) > 0.001 * (knots[-1] - knots[0])
    slopes = _ratio((shares * offsets) @ y, variances * spread_enough)
    return np.where(totals[:, 0] > 0, shares @ y - slopes * centres, np.nan)


def _taper(distances: Floats, reach: Floats | np.floating, power: int) -> Floats:
    """Biweight (power 2) or tricube (power 3) weights, rounded to 1 and 0 at the very ends."""
    weights = (1 - _ratio(np.minimum(distances, reach), reach) ** power) ** power
    weights[distances <= 0.001 * reach] = 1
    weights[distances > 0.999 * reach] = 0
    return weights


def _ratio(top: Floats, bottom: Floats | np.floating) -> Floats:
    """The quotient, or 0 where `bottom` is 0."""
    return top / np.where(bottom > 0, bottom, np.inf)
