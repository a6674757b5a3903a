"""Wood's (2013) test that a smooth is zero, and Wald tests of the parametric terms."""

import math
from typing import Any

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy.special import chdtrc, fdtrc

from rlinreg.arrays import Floats
from rlinreg.linalg.dense import upper_factor

_NODES, _WEIGHTS = leggauss(24)


def tail(statistic: Floats | float, df: Floats | float, residual_df: float) -> Any:
    """Of chi-squared, or of F times its numerator's df if the scale has finite df."""
    if residual_df == math.inf:
        return chdtrc(df, statistic)
    return fdtrc(df, residual_df, statistic / df)


def _fractional_tail(statistic: float, whole: int, fraction: float, residual_df: float) -> float:
    """That of χ²(whole - 1) + a z² + b z², which has the mean and variance of χ² of the whole df.

    It is χ²(whole + 1) times a function of a random direction, over which this averages.
    """
    nodes, weights = (_NODES + 1) / 2, _WEIGHTS / 2
    spread = math.sqrt(1 - fraction**2)
    sizes = (1 + fraction + spread * np.cos(math.pi * nodes)) / 2
    if whole > 1:
        # The share of the last two dimensions is 1 - u², where u has density ∝ u^(whole - 2).
        density = weights * nodes ** (whole - 2)
        sizes = (1 + np.outer(1 - nodes**2, sizes - 1)).ravel()
        weights = np.outer(density / density.sum(), weights).ravel()
    return float(weights @ tail(statistic / sizes, whole + 1, residual_df))


def smooth_test(
    columns: Floats, coefficients: Floats, root: Floats, df: float, residual_df: float
) -> tuple[float, float, float]:
    """The df, statistic and p-value, from a pseudo-inverse of the fitted values' covariance.

    `columns` has the cross-products of the smooth's own, and `root` is that of its covariance.
    """
    factor = upper_factor(columns)
    vectors, spreads, _ = np.linalg.svd(factor @ root, full_matrices=False)
    rank = int(np.count_nonzero(spreads > 1e-7 * spreads[0]))
    if not rank:
        return 0.0, math.nan, math.nan
    signed = vectors[:, :rank] * np.copysign(1, vectors[0, :rank])
    scores, df = factor @ coefficients @ signed / spreads[:rank], min(max(df, 1), rank)
    whole = math.floor(df + 1e-6)
    if (fraction := df - whole) < 1e-6:
        statistic = float(scores[:whole] @ scores[:whole])
        return df, statistic, float(tail(statistic, whole, residual_df))
    # Unpenalised directions can tie, and rounding must not choose which of them comes last.
    if (is_tied := np.isclose(spreads[:whole], spreads[whole - 1], 1e-6, 0)).sum() > 1:
        scores[:whole][is_tied] = np.sqrt(np.mean(scores[:whole][is_tied] ** 2))
    plain = scores[:whole] @ scores[:whole] + fraction * scores[whole] ** 2
    crossed = math.sqrt(2 * fraction * (1 - fraction)) * scores[whole - 1] * scores[whole]
    # An eigenvector's sign is arbitrary, so mgcv averages over both. It rounds the scale's df.
    rounded = max(1.0, float(np.round(residual_df)))
    both = [_fractional_tail(plain + side * crossed, whole, fraction, rounded) for side in (1, -1)]
    return df, plain + crossed * (is_tied.sum() == 1), sum(both) / 2


@np.errstate(over="ignore")
def wald_test(coefficients: Floats, root: Floats, residual_df: float) -> tuple[float, float, float]:
    """Likewise, of the coefficients that are not aliased."""
    kept = ~np.isnan(coefficients)
    if not kept.any() or not root.any():
        return float(kept.sum()), math.nan, math.nan
    scores = np.linalg.solve(upper_factor(root[kept].T).T, coefficients[kept])
    statistic = float(scores @ scores)
    return len(scores), statistic, tail(statistic, len(scores), residual_df)
