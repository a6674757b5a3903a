"""The non-central distributions, from scipy.stats, which is imported on first use."""

from functools import partial
from typing import Any

import numpy as np
import scipy
from scipy import special

from rlinreg.classical.laws import BETA, CHI_SQUARED, INF, POISSON, F, Law, T, at_end

_MOST_NCP = 1e5
_MOST_TERMS = 300_000


def _call(name: str, method: str, x: Any, *parameters: Any) -> Any:
    # SciPy's F takes no infinite degrees of freedom.
    dfs = [np.minimum(df, 1e10 if name == "ncf" else INF) for df in parameters[:-1]]
    return getattr(getattr(scipy.stats, name), method)(x, *dfs, parameters[-1])


def _log_mixture(central: Law, x: float, lower: bool, *parameters: float) -> float:
    """A far tail, as the Poisson mixture of central ones with 2 j more degrees of freedom."""
    first, *rest, ncp = np.array(parameters)
    pull = min([first * x if central is F else x, *rest])
    j = np.arange(min(100 + ncp + np.sqrt(ncp * pull), _MOST_TERMS) if ncp else 1.0)
    given = (x / (1 + 2 * j / first) if central is F else np.full(len(j), x), lower, first + 2 * j)
    logs = np.log(central.tail(*given, *rest))
    if central.log_far_tail:
        logs = np.where(logs > -500, logs, central.log_far_tail(*given, *rest))
    return float(special.logsumexp(logs + POISSON.log_density(j, ncp / 2)))


def _noncentral(central: Law, name: str) -> Law:
    least = -_MOST_NCP if central is T else 0

    def is_valid(*given: Any) -> Any:
        *dfs, ncp = given
        return central.is_valid(*dfs) & (dfs[0] > 0) & (ncp >= least) & (ncp <= _MOST_NCP)

    def log_density(x: Any, *given: Any) -> Any:
        at_zero = central.log_density(x, *given[:-1]) - given[-1] ** (2 if central is T else 1) / 2
        return np.where(x == 0, at_zero, np.log(_call(name, "pdf", x, *given)))

    return Law(
        f"df > 0, and ncp from {least:,.0f} to {_MOST_NCP:,.0f}",
        is_valid,
        lambda *given: central.support(*given[:-1]),
        log_density,
        lambda x, lower, *rest: _call(name, "cdf" if lower else "sf", x, *rest),
        lambda p, lower, *rest: _call(name, "ppf" if lower else "isf", p, *rest),
        None if central is T else np.vectorize(partial(_log_mixture, central), [float]),
    )


_F = _noncentral(F, "ncf")


def _as_f(formula: Any, x: Any, *given: Any) -> Any:
    """A function of F, at the point that corresponds to the beta's x."""
    *lower, a, b, ncp = given
    return formula(x / (1 - x) * b / a, *lower, 2 * a, 2 * b, ncp)


def _log_beta(x: Any, a: Any, b: Any, ncp: Any) -> Any:
    inside = _as_f(_F.log_density, x, a, b, ncp) + np.log(b / a / (1 - x) ** 2)
    return at_end(x == 1, b - 1, np.log(a + ncp / 2), inside)


NONCENTRAL = {
    T: _noncentral(T, "nct"),
    CHI_SQUARED: _noncentral(CHI_SQUARED, "ncx2"),
    F: _F,
    BETA: Law(
        f"finite shapes > 0, and ncp from 0 to {_MOST_NCP:,.0f}",
        lambda a, b, ncp: BETA.is_valid(a, b) & _F.is_valid(a, b, ncp),
        lambda *_: (0, 1),
        _log_beta,
        partial(_as_f, _F.tail),
        lambda p, lower, a, b, ncp: 1 / (1 + b / a / _F.quantile(p, lower, 2 * a, 2 * b, ncp)),
        partial(_as_f, _F.log_far_tail),
    ),
}
