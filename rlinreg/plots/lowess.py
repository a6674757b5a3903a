"""The robust locally weighted smoother of Cleveland (1979), with the defaults of R's lowess()."""

import numpy as np

from rlinreg.arrays import EPSILON, Floats, Integers

SPAN = 2 / 3
ROBUSTNESS_ITERATIONS = 3
DELTA = 0.01
MOST_EXACT_ROWS = 5000
RUNS = 500
# The most pairs of a knot and a point that are worked on at once, so as to stay in the cache.
BLOCK = 20_000


def lowess(
    x: Floats,
    y: Floats,
    iterations: int = ROBUSTNESS_ITERATIONS,
    span: float = SPAN,
    delta: float | None = None,
    pooled: bool = True,
) -> tuple[Floats, Floats]:
    """The corners of the smooth through finite points; it is straight between them.

    If `pooled`, then past `MOST_EXACT_ROWS` short runs of neighbours enter the local fits as their
    weighted mean, which moves the curve by far less than a pixel.
    """
    exact = len(x) <= MOST_EXACT_ROWS or not pooled
    order = np.argsort(x, stable=len(x) <= MOST_EXACT_ROWS)
    x, y = x[order], y[order]
    anchors = _anchors(x, DELTA * (x[-1] - x[0]) if delta is None else delta)
    knots = x[anchors]
    radii = _radii(x, knots, span)
    starts = None if exact else _run_starts(x)

    def smooth(weights: Floats) -> Floats:
        points = (x, y, weights) if starts is None else _pooled(x, y, weights, starts)
        heights = _heights(*points, knots, radii)
        return np.where(np.isnan(heights), y[anchors], heights)

    heights = smooth(np.ones(len(x)))
    for _ in range(iterations):
        residuals = np.abs(y - np.interp(x, knots, heights))
        cutoff = 6 * np.median(residuals)
        if cutoff <= max(1e-7 * residuals.mean(), 100 * EPSILON * np.abs(heights).max()):
            break  # The weights would be made of rounding error.
        heights = smooth(_taper(residuals, cutoff, power=2))
    return knots, heights


def _anchors(x: Floats, delta: float) -> Integers:
    """The rows that get a local fit: each the farthest within delta of the one before."""
    rows = [0]
    while (here := x[rows[-1]]) < x[-1]:
        past_ties, past_delta = np.searchsorted(x, [here, here + delta], side="right")
        rows.append(max(past_ties, past_delta - 1))
    return np.array(rows)


def _radii(x: Floats, knots: Floats, span: float) -> Floats:
    """The distance from each knot to the farthest of its nearest neighbours."""
    neighbours = min(len(x), max(2, int(span * len(x) + 1e-7)))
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


def _heights(x: Floats, y: Floats, weights: Floats, knots: Floats, radii: Floats) -> Floats:
    """The height at each knot of its weighted line, or NaN where no neighbour has weight."""
    # A power of 2 keeps the squares in range, and changes no digit.
    power = np.frexp(knots[-1] - knots[0])[1]
    x, knots, radii = (np.ldexp(each, -power) for each in (x, knots, radii))
    # Points this far away have no weight.
    firsts = np.searchsorted(x, knots - 0.9995 * radii)
    lasts = np.searchsorted(x, knots + 0.9995 * radii, side="right")
    count, sums = max(1, BLOCK // len(x)), np.zeros((5, len(knots)))
    for at in range(0, len(knots), count):
        some = slice(at, at + count)
        last = lasts[some].max()
        for first in range(firsts[some].min(), last, BLOCK):
            near = slice(first, min(first + BLOCK, last))
            offsets = x[near] - knots[some, None]
            shares = _taper(np.abs(offsets), radii[some, None], power=3)
            shares *= weights[near]
            moments = shares * offsets
            sums[:2, some] += shares.sum(axis=1), moments.sum(axis=1)
            sums[2:, some] += np.vecdot(moments, offsets), shares @ y[near], moments @ y[near]
    centres, squares, means, products = _ratio(sums[1:], sums[0])
    variances = squares - centres**2
    spread_enough = variances > (0.001 * (knots[-1] - knots[0])) ** 2
    slopes = _ratio(products - centres * means, variances * spread_enough)
    return np.where(sums[0] > 0, means - slopes * centres, np.nan)


@np.errstate(over="ignore")
def _taper(distances: Floats, reach: Floats | np.floating, power: int) -> Floats:
    """Biweight (power 2) or tricube (power 3) weights, rounded to 1 and 0 at the very ends."""
    # Products in place are many times quicker than a power.
    weights = distances * _ratio(np.ones(1), reach)
    weights *= weights * weights if power == 3 else weights
    np.subtract(1, weights, out=weights)
    weights *= weights * weights if power == 3 else weights
    weights[distances <= 0.001 * reach] = 1
    weights[distances > 0.999 * reach] = 0
    return weights


def _ratio(top: Floats, bottom: Floats | np.floating) -> Floats:
    """The quotient, or 0 where `bottom` is 0."""
    return top / np.where(bottom > 0, bottom, np.inf)
