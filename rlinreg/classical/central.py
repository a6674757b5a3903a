"""The table of central distributions: each one's parameters, density, tails and quantiles."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rlinreg.classical import incomplete
from rlinreg.classical.incomplete import MANY, beta_tail, log_beta_kernel, log_gamma_tail, log_peak
from rlinreg.marginal_means.multiplicity.studentized_range import range_tail

Formula = Callable[..., Any]
INF = math.inf
_LOG_ROOT_2PI = math.log(2 * math.pi) / 2
# In doubles, more degrees of freedom than this are the same as infinitely many.
_INFINITE_DF = 1e30


class Distribution(NamedTuple):
    """Each function takes arrays, and ends with the parameters in R's order.

    Values outside the support, and parameters that are missing or invalid, are left to `evaluate`.
    """

    needs: str  # What `is_valid` asks, in words.
    is_valid: Formula
    support: Formula
    log_density: Formula
    tail: Formula  # Of (x, lower).
    quantile: Formula  # Of (p, lower). It may leave NaN, and a discrete one need only be near.
    log_far_tail: Formula | None = None  # Of (x, lower), for where `tail` underflows.
    point_mass: Formula = lambda *_: np.nan  # The point that has all the mass, if there is one.
    is_discrete: bool = False


def _signed(z: Any, lower: bool) -> Any:
    return z if lower else -z


def _symmetric(
    name: str, log_density: Formula, tail: Formula, quantile: Formula, log_tail: Formula
) -> Distribution:
    """A family of location and scale, from its standard member."""
    return Distribution(
        f"{name} >= 0",
        lambda m, s: s >= 0,
        lambda m, s: (-INF, INF),
        lambda x, m, s: log_density((x - m) / s) - np.log(s),
        lambda x, lower, m, s: tail((x - m) / _signed(s, lower)),
        lambda p, lower, m, s: m + _signed(s, lower) * quantile(p),
        lambda x, lower, m, s: log_tail((x - m) / _signed(s, lower)),
        lambda m, s: np.where(s == 0, m, np.nan),
    )


def _log_normal(z: Any) -> Any:
    return -0.5 * z * z - _LOG_ROOT_2PI


def _log_logistic(z: Any) -> Any:
    below = -np.abs(z)
    return below - 2 * np.log1p(np.exp(below))


NORMAL = _symmetric("sd", _log_normal, special.ndtr, special.ndtri, special.log_ndtr)
LOGISTIC = _symmetric("scale", _log_logistic, special.expit, special.logit, special.log_expit)
LOGNORMAL = Distribution(
    "sdlog >= 0",
    NORMAL.is_valid,
    lambda m, s: (0, INF),
    lambda x, m, s: np.where(x == 0, -INF, NORMAL.log_density(z := np.log(x), m, s) - z),
    lambda x, *rest: NORMAL.tail(np.log(x), *rest),
    lambda *given: np.exp(NORMAL.quantile(*given)),
    lambda x, lower, m, s: special.log_ndtr((np.log(x) - m) / _signed(s, lower)),
    lambda m, s: np.exp(NORMAL.point_mass(m, s)),
)
UNIFORM = Distribution(
    "finite min <= max",
    lambda a, b: np.isfinite(b - a) & (a <= b),
    lambda a, b: (a, b),
    lambda x, a, b: 0 * x - np.log(b - a),
    lambda x, lower, a, b: (x - a if lower else b - x) / (b - a),
    lambda p, lower, a, b: (a if lower else b) + p * _signed(b - a, lower),
    point_mass=lambda a, b: np.where(a == b, a, np.nan),
)
EXPONENTIAL = Distribution(
    "rate >= 0",
    lambda rate: rate >= 0,
    lambda rate: (0, INF),
    lambda x, rate: np.log(rate) - rate * x,
    lambda x, lower, rate: -np.expm1(-rate * x) if lower else np.exp(-rate * x),
    lambda p, lower, rate: (np.log1p(-p) if lower else np.log(p)) / -rate,
    lambda x, lower, rate: np.log(rate) + np.log(x) if lower else -rate * x,
    lambda rate: np.where(rate == INF, 0, np.nan),
)


def at_end(is_end: Any, power: Any, flat: Any, inside: Any) -> Any:
    """A log density that goes as a power of the distance to an end of its support."""
    if not is_end.any():
        return inside
    return np.where(is_end, np.where(power == 0, flat, -power * INF), inside)


def _log_gamma(x: Any, a: Any, s: Any) -> Any:
    return at_end(x == 0, a - 1, -np.log(s), incomplete.log_gamma_kernel(a, x / s) - np.log(x))


def _gamma_quantile(p: Any, lower: bool, a: Any, s: Any) -> Any:
    x = (special.gammaincinv if lower else special.gammainccinv)(a, p)
    return np.where((a > incomplete.LARGE_SHAPE) & (x < a - 4 * np.sqrt(a)), np.nan, s * x)


GAMMA = Distribution(
    "a finite shape >= 0, and a finite rate or scale > 0",
    lambda a, s: (a >= 0) & (s > 0) & (a + s < INF),
    lambda a, s: (0, INF),
    _log_gamma,
    lambda x, lower, a, s: incomplete.gamma_tail(lower, a, x / s),
    _gamma_quantile,
    lambda x, lower, a, s: log_gamma_tail(lower, a, x / s),
    lambda a, s: np.where(a == 0, 0, np.nan),
)
CHI_SQUARED = Distribution(
    "a finite df >= 0",
    lambda df: (df >= 0) & (df < INF),
    lambda df: (0, INF),
    lambda x, df: _log_gamma(x, df / 2, 2),
    lambda x, lower, df: GAMMA.tail(x, lower, df / 2, 2),
    lambda p, lower, df: GAMMA.quantile(p, lower, df / 2, 2),
    lambda x, lower, df: log_gamma_tail(lower, df / 2, x / 2),
    lambda df: GAMMA.point_mass(df, 2),
)


def _log_beta(x: Any, a: Any, b: Any) -> Any:
    inside = log_beta_kernel(a, b, x, 1 - x) - np.log(x * (1 - x))
    return at_end(x == 0, a - 1, np.log(b), at_end(x == 1, b - 1, np.log(a), inside))


def _log_beta_tail(lower: bool, *beta: Any) -> Any:
    return log_beta_kernel(*beta) + incomplete.log_beta_ratio(lower, *beta)


BETA = Distribution(
    "finite shapes > 0",
    lambda a, b: (a > 0) & (b > 0) & (a + b < INF),
    lambda a, b: (0, 1),
    _log_beta,
    lambda x, lower, a, b: beta_tail(lower, a, b, x, 1 - x),
    lambda p, lower, a, b: (special.betaincinv if lower else special.betainccinv)(a, b, p),
    lambda x, lower, a, b: _log_beta_tail(lower, a, b, x, 1 - x),
)


def _log_t(x: Any, df: Any) -> Any:
    a = np.minimum(df, _INFINITE_DF) / 2
    top = (a + 0.5) * np.log1p(0.5 / a) - 0.5 + log_peak(a) - log_peak(a + 0.5) - _LOG_ROOT_2PI
    z = np.abs(x) / np.sqrt(2 * a)
    fall = np.where(z < 1e100, np.log1p(z * z), 2 * np.log(np.abs(x)) - np.log(2 * a))
    return top - (a + 0.5) * fall


def _log_t_tail(x: Any, lower: bool, df: Any) -> Any:
    ratio = incomplete.log_beta_ratio(False, *_f_as_beta(x * x, 1, df))
    return _log_t(x, df) + np.log(np.abs(x) / 2) + ratio


def _t_quantile(p: Any, lower: bool, df: Any) -> Any:
    x = _signed(special.stdtrit(df, p), lower) + 0.0
    return np.where(np.abs(x) < 1e100, x, np.nan)  # SciPy's search stops not far beyond this.


T = Distribution(
    "df > 0",
    lambda df: df > 0,
    lambda df: (-INF, INF),
    _log_t,
    lambda x, lower, df: special.stdtr(df, _signed(x, lower)),
    _t_quantile,
    _log_t_tail,
)


def _f_as_beta(x: Any, df1: Any, df2: Any) -> tuple[Any, Any, Any, Any]:
    a, b = np.minimum(df1, _INFINITE_DF) / 2, np.minimum(df2, _INFINITE_DF) / 2
    return a, b, np.where(x == INF, 1, x / (b / a + x)), b / a / (b / a + x)


def _f_quantile(p: Any, lower: bool, df1: Any, df2: Any) -> Any:
    if p.size < MANY or df1.ndim or df2.ndim or not 1 <= min(df1, df2) <= max(df1, df2) < 1e6:
        return _inverse_f(p, lower, df1, df2)
    # Interpolation gives six digits, and a step of Newton's method doubles them.
    logits, knots = special.logit(p), np.linspace(-9, 9, 2001)
    x = np.exp(np.interp(logits, knots, np.log(_inverse_f(special.expit(knots), lower, df1, df2))))
    x -= _signed(F.tail(x, lower, df1, df2) - p, lower) / np.exp(F.log_density(x, df1, df2))
    beyond = np.abs(logits) > 9
    x[beyond] = _inverse_f(p[beyond], lower, df1, df2)
    return x


def _inverse_f(p: Any, lower: bool, df1: Any, df2: Any) -> Any:
    a, b, *_ = _f_as_beta(1, df1, df2)
    x = BETA.quantile(p, lower, a, b)
    y = np.asarray(1 - x)
    (special.betainccinv if lower else special.betaincinv)(b, a, p, out=y, where=y < 1e-3)
    return np.where(a + b < 1e12, x / y * b / a, np.nan)


F = Distribution(
    "df1 > 0 and df2 > 0",
    lambda df1, df2: (df1 > 0) & (df2 > 0),
    lambda *_: (0, INF),
    lambda x, *df: at_end(x == 0, df[0] - 2, 0, log_beta_kernel(*_f_as_beta(x, *df)) - np.log(x)),
    lambda x, lower, *df: beta_tail(lower, *_f_as_beta(x, *df)),
    _f_quantile,
    lambda x, lower, *df: _log_beta_tail(lower, *_f_as_beta(x, *df)),
    lambda df1, df2: np.where(np.minimum(df1, df2) == INF, 1, np.nan),
)


def _near_count(p: Any, lower: bool, mean: Any, variance: Any, skew: Any) -> Any:
    """Cornish and Fisher's approximation to a quantile."""
    z = _signed(special.ndtri(p), lower)
    return np.rint(mean + np.sqrt(variance) * z + skew * (z * z - 1) / 6)


def _log_binomial(k: Any, n: Any, p: Any) -> Any:
    inside = log_beta_kernel(k, n - k, p, 1 - p) + np.log(n / k / (n - k))
    return np.where(k == 0, n * np.log1p(-p), np.where(k == n, n * np.log(p), inside))


BINOMIAL = Distribution(
    "a whole size >= 0, and prob from 0 to 1",
    lambda n, p: (n >= 0) & (np.abs(n - np.rint(n)) < 1e-7) & (p >= 0) & (p <= 1),
    lambda n, p: (0, np.rint(n)),
    lambda k, n, p: _log_binomial(k, np.rint(n), p),
    lambda k, lower, n, p: beta_tail(not lower, k + 1, n - k, p, 1 - p),
    lambda u, lower, n, p: _near_count(u, lower, n * p, n * p * (1 - p), 1 - 2 * p),
    lambda k, lower, n, p: _log_beta_tail(not lower, k + 1, n - k, p, 1 - p),
    lambda n, p: np.where(n * p * (1 - p) == 0, n * p, np.nan),
    is_discrete=True,
)
POISSON = Distribution(
    "a finite lambda_ >= 0",
    lambda mean: (mean >= 0) & (mean < INF),
    lambda mean: (0, np.where(mean == 0, 0, INF)),
    lambda k, mean: np.where(k == 0, -mean, incomplete.log_gamma_kernel(k, mean) - np.log(k)),
    lambda k, lower, mean: GAMMA.tail(mean, not lower, k + 1, 1),
    lambda p, lower, mean: _near_count(p, lower, mean, mean, 1),
    lambda k, lower, mean: log_gamma_tail(not lower, k + 1, mean),
    lambda mean: np.where(mean == 0, 0, np.nan),
    is_discrete=True,
)


def _range_tail(q: Any, lower: bool, means: Any, df: Any) -> Any:
    q, means, df = np.broadcast_arrays(q, means, df)
    upper = np.full(q.shape, np.nan)
    for pair in set(zip(means.flat, df.flat, strict=True)):
        if pair[0] < INF and (alike := (means == pair[0]) & (df == pair[1])).any():
            upper[alike] = range_tail(q[alike], *pair)
    return 1 - upper if lower else upper


def _range_quantile(p: Any, lower: bool, means: Any, df: Any) -> Any:
    """The secant method, from the quantile for one pair and from Bonferroni's bound."""
    upper = 1 - p if lower else p
    old, new = (np.log(-(2**0.5) * special.stdtrit(df, upper / k)) for k in (2, means**2 - means))

    def miss(log_q: Any) -> Any:
        return special.logit(_range_tail(np.exp(log_q), False, means, df)) - special.logit(upper)

    old_miss = miss(old)
    for _ in range(20):
        if not (moving := np.abs(new - old) > 1e-9).any():
            break
        new_miss = miss(new)
        step = np.where(moving, new_miss * (new - old) / (new_miss - old_miss), 0)
        old, old_miss, new = new, new_miss, new - step
    return np.where(np.abs(old_miss) < 1e-6, np.exp(new), np.nan)


STUDENTIZED_RANGE = Distribution(
    "nmeans from 2 to 1,000,000, and df >= 0.1",
    lambda means, df: (means >= 2) & (means <= 1e6) & (df >= 0.1),
    lambda *_: (0, INF),
    NotImplemented,  # R has no dtukey.
    _range_tail,
    _range_quantile,
)
