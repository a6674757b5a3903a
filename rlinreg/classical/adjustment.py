"""Adjust a family of p-values for their number."""

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np
import pandas as pd

from rlinreg import checks, limits
from rlinreg.classical.samples import present, read_numbers
from rlinreg.errors import DataError
from rlinreg.frame.table import row_labels
from rlinreg.marginal_means.multiplicity import p_values
from rlinreg.porting import public


@public
def p_adjust(p: Any, method: p_values.Method = "holm", n: int | None = None) -> pd.Series:
    """Adjust p-values for multiple comparisons: R's `p.adjust`.

    Args:
        p: The p-values. A missing one stays missing, and does not count as a test.
        method: "holm", "hochberg", "hommel", "bonferroni", "BH" (or "fdr"), "BY" or "none".
        n: The number of tests, if there were more than `p` holds.

    Returns:
        The adjusted p-values, with the labels of `p`.

    >>> from rlinreg import p_adjust
    >>> p_adjust([0.01, 0.04, 0.03, 0.2]).round(2).tolist()
    [0.04, 0.09, 0.09, 0.2]
    """
    p = pd.Series(p) if isinstance(p, Mapping) else p
    kind = checks.choice("method", method, get_args(p_values.Method))
    values = read_numbers("p", p, infinite=True)
    known = present(values)
    if ((known < 0) | (known > 1)).any():
        raise DataError("p must hold p-values, from 0 to 1.")
    count = len(known) if n is None else checks.count("n", n, len(known), limits.SEQUENCE_LENGTH)
    # A test that is not given counts as one with a p-value of 1.
    adjusted = p_values.p_adjust(np.append(values, np.ones(count - len(known))), kind)
    return pd.Series(adjusted[: len(values)], row_labels(p))
