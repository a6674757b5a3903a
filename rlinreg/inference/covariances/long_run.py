"""The long-run covariance of a series of scores: prewhitening, bandwidths and kernel sums."""

import math

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import Stored, TallMatrix

# With more lags than this, one Fourier transform is quicker than a product for each. On a
# million rows, the products are ten times quicker at 4 lags and six times slower at 200.
_MOST_DIRECT_LAGS = 24
_NEGLIGIBLE_WEIGHT = 1e-7
# A direction with less of the scores' spread is rounding, as from a dummy for one row.
_NEGLIGIBLE_SPREAD = 1e-10


def prewhitened(scores: Floats, order: int) -> tuple[Floats, Floats]:
    """The residuals of a vector autoregression, and the matrix that recolours a row of them.

    This is Andrews and Monahan's (1992) method, by least squares with no intercept.
    """
    count, width = scores.shape
    if not order:
        return scores, np.eye(width)
    lags = [Stored(scores[order - lag : count - lag]) for lag in (*range(1, order + 1), 0)]
    both = TallMatrix(lags, range(count - order))
    factor = triangulate(both).unshifted()
    slopes = np.linalg.lstsq(factor[:, :-width], factor[:, -width:], _NEGLIGIBLE_SPREAD)[0]
    persistence = slopes.reshape(order, width, width).sum(axis=0)
    residuals = both.times(np.vstack([-slopes, np.eye(width)]))
    return residuals, np.linalg.pinv(np.eye(width) - persistence)


def newey_west_lag(series: Floats, count: int, is_prewhitened: bool) -> int:
    """Newey and West's (1994) lag for Bartlett's kernel. `count` rows made the series."""
    longest = int((3 if is_prewhitened else 4) * (count / 100) ** (2 / 9))
    lags = np.arange(1, min(longest + 1, count))
    covariances = np.array([series[lag:] @ series[:-lag] for lag in lags])
    level = series @ series + 2 * covariances.sum()
    slope = 2 * lags @ covariances
    return math.floor(1.1447 * ((slope / level) ** 2 * count) ** (1 / 3)) if level else 0


def andrews_bandwidth(series: Floats) -> float:
    """Andrews's (1991) bandwidth for the quadratic spectral kernel, from each column's AR(1)."""
    before, after = (part - part.mean(axis=0) for part in (series[:-1], series[1:]))
    spreads = np.einsum("ij,ij->j", before, before)
    rho = np.einsum("ij,ij->j", before, after) / np.where(spreads > 0, spreads, 1)
    noise = np.square(after - rho * before).sum(axis=0)
    if not noise.any():
        return 0.0
    shares = np.square(noise / noise.max()) / (1 - rho) ** 4
    curvature = shares @ (4 * rho**2 / (1 - rho) ** 4) / shares.sum()
    return 1.3221 * float(len(series) * curvature) ** 0.2


def quadratic_spectral_weights(bandwidth: float, count: int) -> Floats:
    """From lag 0 to the last whose weight matters."""
    if not bandwidth:
        return np.ones(1)
    angles = 1.2 * np.pi * np.arange(1, count) / bandwidth
    # Near 0 the difference cancels, and the start of its series is exact to rounding.
    exact = 3 * (np.sin(angles) / angles - np.cos(angles)) / angles**2
    weights = np.append(1, np.where(angles < 0.01, 1 - angles**2 / 10 + angles**4 / 280, exact))
    return weights[: np.flatnonzero(~(np.abs(weights) <= _NEGLIGIBLE_WEIGHT))[-1] + 1]


def weighted_autocovariances(scores: Floats, weights: Floats) -> Floats:
    """The sum over all pairs of rows of their outer product, times the weight of their distance."""
    from scipy import fft

    weights = weights[: len(scores)]
    if len(weights) <= _MOST_DIRECT_LAGS:
        half = weights[0] / 2 * (scores.T @ scores)
        for lag, weight in enumerate(weights[1:], 1):
            half += weight * (scores[lag:].T @ scores[:-lag])
    else:
        size = fft.next_fast_len(len(scores) + len(weights), real=True)
        kernel = fft.rfft(np.append(weights[0] / 2, weights[1:]), size)
        smoothed = (fft.irfft(kernel * fft.rfft(column, size), size) for column in scores.T)
        half = np.array([column[: len(scores)] @ scores for column in smoothed])
    return half + half.T
