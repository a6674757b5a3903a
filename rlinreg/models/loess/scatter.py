"""`lowess`, the smoother of the diagnostic plots, for the user's own points."""

from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.classical.plotted import columns_of, read_vectors
from rlinreg.errors import DataError, counted
from rlinreg.plots import lowess as smoother
from rlinreg.porting import public


@public
def lowess(
    x: Any, y: Any = None, f: float = 2 / 3, iter: int = 3, delta: float | None = None
) -> pd.DataFrame:
    """Smooth a scatter of points by robust local lines: R's `lowess`.

    Args:
        x: A vector, or a table of two columns. A lone vector is smoothed against 1, 2, 3...
        y: A vector. Two Series are paired by their labels.
        f: The share of the points in each neighbourhood.
        iter: How many times to fit again, with less weight on outliers.
        delta: The curve is straight over gaps this wide, by default 1% of the range of x.

    Returns:
        The columns `x`, in rising order, and `y`, which `lines` draws.

    >>> from rlinreg import data, lowess
    >>> lowess(data("cars"), f=0.5).tail(1).round(2)
           x      y
    49  25.0  85.66
    """
    named = [("x", x), ("y", y)] if y is not None else columns_of(x) or [("x", x)]
    *first, last = (each.sample() for each in read_vectors(named[:2], {}).variables)
    x, y = first[0] if first else np.arange(1.0, len(last) + 1), last
    if (gaps := int((~np.isfinite(x) | ~np.isfinite(y)).sum())) or not len(x):
        fault = f"x or y is missing or infinite in {counted(gaps, 'row')}. Drop those first."
        raise DataError(fault if gaps else "There are no points to smooth.")
    span, iterations = checks.positive("f", f), checks.count("iter", iter, 0, 1000)
    delta = checks.optional(checks.non_negative)("delta", delta)
    corners, x = smoother.lowess(x, y, iterations, min(span, 1), delta, pooled=False), np.sort(x)
    return pd.DataFrame({"x": x, "y": np.interp(x, *corners)})
