"""The non-central distributions, from scipy.stats, which is imported on first use."""

from functools import partial
from typing import Any

import numpy as np
import scipy
from scipy import special

from rlinreg.classical.central import (
    BETA,
    CHI_SQUARED,
    INF,
    NORMAL,
    POISSON,
    Distribution,
    F,
    T,
    at_end,
)
from rlinreg.classical.incomplete import log_peak

_MOST_NCP = 1e5
_MOST_TERMS = 300_000
_SMALL = 1e-7
_BLOCK = 500


def _call(name: str, method: str, x: Any, *parameters: Any) -> Any:
    # SciPy's F takes no infinite degrees of freedom.
    dfs = [np.minimum(df, 1e10 if name == "ncf" else INF) for df in parameters[:-1]]
    return getattr(getattr(scipy.stats, name), method)(x, *dfs, parameters[-1])


def _log_mixture(central: Distribution, x: float, lower: bool, *parameters: float) -> float:
    """A far tail, as the Poisson mixture of central ones with 2 j more degrees of freedom."""
    first, *rest, ncp = np.array(parameters)
    # The terms peak near j = ncp / 2 or, far in the upper tail, near sqrt(ncp * reach) / 2.
    reach = min([first * x if central is F else x, *rest])
    j = np.arange(min(100 + ncp + np.sqrt(ncp * reach), _MOST_TERMS) if ncp else 1.0)
    given = (x / (1 + 2 * j / first) if central is F else np.full(len(j), x), lower, first + 2 * j)
    logs = np.log(central.tail(*given, *rest))
    if central.log_far_tail:
        logs = np.where(logs > -500, logs, central.log_far_tail(*given, *rest))
    return float(special.logsumexp(logs + POISSON.log_density(j, ncp / 2)))


def _noncentral(central: Distribution, name: str) -> Distribution:
    def is_valid(*given: Any) -> Any:
        *dfs, ncp = given
        return central.is_valid(*dfs) & (dfs[0] > 0) & (ncp >= 0) & (ncp <= _MOST_NCP)

    def log_density(x: Any, *given: Any) -> Any:
        at_zero = central.log_density(x, *given[:-1]) - given[-1] / 2
        return np.where(x == 0, at_zero, np.log(_call(name, "pdf", x, *given)))

    def tail(x: Any, lower: bool, *given: Any) -> Any:
        # Where SciPy gives up, the 0 leaves the tail to the mixture.
        found = _call(name, "cdf" if lower else "sf", x, *given)
        return np.where(np.isnan(found) & ~np.isnan(x), 0.0, found)

    return Distribution(
        f"df > 0, and ncp from 0 to {_MOST_NCP:,.0f}",
        is_valid,
        lambda *_: (0, INF),
        log_density,
        tail,
        lambda p, lower, *rest: _call(name, "ppf" if lower else "isf", p, *rest),
        np.vectorize(partial(_log_mixture, central), [float]),
    )


def _log_mean(log_of: Any, x: Any, df: Any, ncp: Any) -> Any:
    """The log of a mean over s, the standard error's ratio to its true value, of t = (z + ncp) / s.

    `log_of` takes z and log(s). The integrand has one peak, on which a grid closes in.
    """
    if len(x) > _BLOCK:
        parts = (np.array_split(each, 2) for each in np.broadcast_arrays(x, df, ncp))
        return np.concatenate([_log_mean(log_of, *half) for half in zip(*parts, strict=True)])
    a, low, high = np.minimum(df, 1e14) / 2, np.full(len(x), -1500.0), np.full(len(x), 15.0)
    for count in (32,) * 9 + (600,):
        u, step = np.linspace(low, high, count, retstep=True)
        logs = log_of(x * np.exp(u) - ncp, u) + a * (2 * u - np.expm1(2 * u))
        matters = logs >= logs.max(axis=0) - 36
        low = np.where(matters, u, INF).min(axis=0) - step
        high = np.where(matters, u, -INF).max(axis=0) + step
    total = special.logsumexp(logs, axis=0) + np.log(2 * step) + log_peak(a)
    return np.where(np.isnan(total) & ~np.isnan(x), -INF, total)


def _t_tail(x: Any, lower: bool, df: Any, ncp: Any) -> Any:
    """SciPy's cancels, or is NaN, in a small tail that holds zero or lies across it from ncp.

    That is left 0, for the integral to fill.
    """
    tail = np.clip(_call("nct", "cdf" if lower else "sf", x, df, ncp), 0, 1)
    tail = np.where(np.isnan(tail) & ~np.isnan(x), (x > ncp) == lower, tail)
    is_outer = (x * ncp > 0) & ((x < 0) == lower)
    return np.where((tail < _SMALL) & ~is_outer, 0.0, tail)


def _log_t_tail(x: Any, lower: bool, df: Any, ncp: Any) -> Any:
    return _log_mean(lambda z, _: special.log_ndtr(z if lower else -z), x, df, ncp)


def _log_t(x: Any, df: Any, ncp: Any) -> Any:
    x, df, ncp = np.broadcast_arrays(x, df, ncp)
    logs = _log_mean(lambda z, u: NORMAL.log_density(z, 0, 1) + u, *map(np.ravel, (x, df, ncp)))
    return logs.reshape(x.shape)


def _t_quantile(p: Any, lower: bool, df: Any, ncp: Any) -> Any:
    p = np.where(np.minimum(p, 1 - p) < _SMALL, np.nan, p)
    return _call("nct", "ppf" if lower else "isf", p, df, ncp)


_F = _noncentral(F, "ncf")


def _as_f(formula: Any, x: Any, *given: Any) -> Any:
    """A function of F, at the point that corresponds to the beta's x."""
    *lower, a, b, ncp = given
    return formula(x / (1 - x) * b / a, *lower, 2 * a, 2 * b, ncp)


def _log_beta(x: Any, a: Any, b: Any, ncp: Any) -> Any:
    inside = _as_f(_F.log_density, x, a, b, ncp) + np.log(b / a / (1 - x) ** 2)
    return at_end(x == 1, b - 1, np.log(a + ncp / 2), inside)


NONCENTRAL = {
    T: Distribution(
        "df > 0, and ncp from -1,000 to 1,000",
        lambda df, ncp: (df > 0) & (np.abs(ncp) <= 1000),
        lambda *_: (-INF, INF),
        _log_t,
        _t_tail,
        _t_quantile,
        _log_t_tail,
    ),
    CHI_SQUARED: _noncentral(CHI_SQUARED, "ncx2"),
    F: _F,
    BETA: Distribution(
        f"finite shapes > 0, and ncp from 0 to {_MOST_NCP:,.0f}",
        lambda a, b, ncp: BETA.is_valid(a, b) & _F.is_valid(a, b, ncp),
        lambda *_: (0, 1),
        _log_beta,
        partial(_as_f, _F.tail),
        lambda p, lower, a, b, ncp: 1 / (1 + b / a / _F.quantile(p, lower, 2 * a, 2 * b, ncp)),
        partial(_as_f, _F.log_far_tail),
    ),
}
