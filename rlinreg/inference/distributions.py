"""Tail areas and quantiles, from scipy.special, which SciPy imports when it is first used."""

from typing import Any

import numpy as np
import scipy


def t_p_value(statistic: Any, df: Any) -> Any:
    """Two-sided. Infinite degrees of freedom give the normal test."""
    return 2 * scipy.special.stdtr(df, -np.abs(statistic))


def t_multiplier(level: float, df: Any) -> Any:
    return -scipy.special.stdtrit(df, (1 - level) / 2)


def f_p_value(statistic: Any, numerator_df: Any, denominator_df: Any) -> Any:
    numerator_df = np.where(np.asarray(numerator_df) > 0, numerator_df, np.nan)
    return scipy.special.fdtrc(numerator_df, denominator_df, np.maximum(statistic, 0))


def chi_squared_p_value(statistic: Any, df: Any) -> Any:
    # Older versions of scipy do not pass NaN through.
    is_defined = (np.asarray(df) > 0) & ~np.isnan(statistic)
    return np.where(is_defined, scipy.special.chdtrc(df, np.maximum(statistic, 0)), np.nan)[()]
