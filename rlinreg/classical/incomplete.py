"""The gamma and beta integrals on the log scale, where SciPy's values underflow or cancel.

The densities are Stirling's series less a deviance, after Loader (2000), "Fast and accurate
computation of binomial probabilities". Each `y` is `1 - x`, given apart so as to keep its digits.
"""

import math
from typing import Any

import numpy as np
from scipy import special

# From four standard deviations out, the continued fraction needs no more terms than this.
_TERMS = 20
# Past this shape, SciPy's series for the gamma's lower tail stops before it has converged.
LARGE_SHAPE = 1e5
# From so many values of one distribution on, a power series is quicker than SciPy.
MANY = 3000


def log_peak(a: Any) -> Any:
    """The log of `a^a exp(-a) / gamma(a)`."""
    s = 1 / (a * a)
    error = (1 / 12 - (1 / 360 - (1 / 1260 - (1 / 1680 - s / 1188) * s) * s) * s) / a
    series = np.log(a / (2 * math.pi)) / 2 - error
    return np.where(a > 15, series, a * np.log(a) - a - special.gammaln(a))


def _deviance(a: Any, mean: Any, gap: Any) -> Any:
    """Half the Poisson deviance of `a` from its mean, which is `a + gap`."""
    return gap - a * np.where(np.abs(gap) < a / 2, np.log1p(gap / a), np.log(mean) - np.log(a))


def log_gamma_kernel(a: Any, x: Any) -> Any:
    """The log of `x^a exp(-x) / gamma(a)`."""
    return log_peak(a) - _deviance(a, x, x - a)


def log_beta_kernel(a: Any, b: Any, x: Any, y: Any) -> Any:
    """The log of `x^a y^b / beta(a, b)`."""
    n, gap = a + b, b * x - a * y
    peak = log_peak(a) + log_peak(b) - log_peak(n)
    return peak - _deviance(a, n * x, gap) - _deviance(b, n * y, -gap)


def beta_tail(lower: bool, a: Any, b: Any, x: Any, y: Any) -> Any:
    if x.size < MANY or np.ndim(a) or np.ndim(b):
        return _beta_tail(lower, a, b, x, y)
    if a > b:
        lower, a, b, x, y = not lower, b, a, y, x
    # Below this point, the upper tail loses at most two digits by being 1 less the lower.
    top, n = special.betaincinv(a, b, 0.99), np.arange(150)
    terms = np.cumprod([1, *(top * (a + b + n) / (a + 1 + n))])
    if not terms[-1] < 1e-18:
        return _beta_tail(lower, a, b, x, y)
    share, tail = x / top, np.zeros(x.shape)
    for term in terms[terms > 1e-18][::-1]:
        tail *= share
        tail += term
    tail *= np.exp(log_beta_kernel(a, b, x, y)) / a
    tail, beyond = tail if lower else 1 - tail, x > top
    tail[beyond] = _beta_tail(lower, a, b, x[beyond], y[beyond])
    return tail


def _beta_tail(lower: bool, a: Any, b: Any, x: Any, y: Any) -> Any:
    """SciPy's, from whichever of `x` and `y` has the digits."""
    if not lower:
        a, b, x, y = b, a, y, x
    tail = np.asarray(special.betainc(a, b, x))
    # betaincc is many times slower, so it is kept for where rounding x would show.
    if (rounded := (y < 1e-3) & (1 - x != y)).any():
        special.betaincc(b, a, y, out=tail, where=rounded)
    return tail


def log_beta_ratio(lower: bool, a: Any, b: Any, x: Any, y: Any) -> Any:
    """The log of a far tail over its kernel: the fraction of DiDonato and Morris (1992)."""
    if not lower:
        a, b, x, y = b, a, y, x
    gap, rest = a * y - b * x + 1, 0.0
    for m in range(_TERMS, 0, -1):
        share = m * (b - m) * x / (a + 2 * m - 1)
        top = share * (a + m - 1) / (a + 2 * m - 1) * ((a + b + m - 1) * x)
        rest = top / (m + share + (a + m) / (a + 2 * m + 1) * (gap + m * (1 + y)) + rest)
    return -np.log(a / (a + 1) * gap + rest)


def log_gamma_tail(lower: bool, a: Any, x: Any) -> Any:
    """Of a far tail. The gamma is the limit of the beta as its second shape grows."""
    b = np.minimum(1e20 * (a + x + 1), 1e306)
    return log_gamma_kernel(a, x) + log_beta_ratio(lower, a, b, x / b, 1.0)


def gamma_tail(lower: bool, a: Any, x: Any) -> Any:
    tail = (special.gammainc if lower else special.gammaincc)(a, x)
    if (a > LARGE_SHAPE).any() and (cut_short := (a > LARGE_SHAPE) & (x < a - 4 * a**0.5)).any():
        small = np.exp(log_gamma_tail(True, a, x))
        return np.where(cut_short, small if lower else 1 - small, tail)
    return tail
