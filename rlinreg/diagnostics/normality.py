"""Whether a vector, such as a fit's residuals, looks normal."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.errors import DataError, RlinregError
from rlinreg.frame.callers import variable_name
from rlinreg.frame.columns import read_object
from rlinreg.frame.table import row_labels
from rlinreg.frame.values import CODED
from rlinreg.interface.model import Model
from rlinreg.plots.canvas import check_drawable, fresh_axes
from rlinreg.plots.curves import draw_line
from rlinreg.plots.look import Look
from rlinreg.plots.marks import draw_points, row_positions
from rlinreg.plots.point_style import RowSet
from rlinreg.porting import public
from rlinreg.rows.sources import is_partitioned

if TYPE_CHECKING:
    from matplotlib.lines import Line2D

_MOST_SHAPIRO_VALUES = 5000
# NumPy's names for R's types of quantile, from 1 to 9.
_QUANTILE_TYPES: tuple[Any, ...] = (
    *("inverted_cdf", "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf"),
    *("hazen", "weibull", "linear", "median_unbiased", "normal_unbiased"),
)


class QuantilePoints(NamedTuple):
    """As in R, the points of a Q-Q plot in the data's order."""

    x: pd.Series
    y: pd.Series

    def __repr__(self) -> str:
        return f"<x and y of {len(self.x):,} points>"


def read_sample(function: str, given: Any) -> Floats:
    """The numbers, missing ones included."""
    if isinstance(given, Model):
        raise RlinregError(f"{function}() takes a vector, not a fit. Pass resid(fit).")
    if is_partitioned(given):
        raise DataError(f"{function}() sorts the values, so it needs them all. Call .compute().")
    value = read_object(given, f"The argument of {function}()")
    if value.kind in CODED or value.data.size != value.size:
        raise DataError(f"{function}() needs one column of numbers, not {value.kind.value}.")
    if np.isinf(value.data).any() or np.isnan(value.data).all():
        raise DataError(f"{function}() needs at least one number, and none that is infinite.")
    check_drawable(f"The argument of {function}()", value.data)
    return value.data.reshape(-1)


@public
def shapiro_test(x: Any) -> HypothesisTest:
    """The Shapiro-Wilk test of normality, for 3 to 5,000 values: R's `shapiro.test`.

    Args:
        x: A vector of numbers. Missing ones are left out.

    Returns:
        A test, with its `statistic` and `p_value`.

    >>> from rlinreg import data, lm, resid, shapiro_test
    >>> test = shapiro_test(resid(lm("dist ~ speed", data("cars"))))
    >>> round(test.statistic, 5), round(test.p_value, 5)
    (0.94509, 0.02152)
    """
    # Importing it takes longer than importing all of rlinreg.
    from scipy.stats import shapiro

    values = read_sample("shapiro_test", x)
    values = values[~np.isnan(values)]
    if not 3 <= len(values) <= _MOST_SHAPIRO_VALUES:
        raise DataError(
            f"shapiro_test() holds for 3 to {_MOST_SHAPIRO_VALUES:,} values, and there are "
            f"{len(values):,}. Look at qqnorm() instead."
        )
    if not (spread := np.ptp(values)):
        raise DataError("shapiro_test() needs values that differ, and these are all the same.")
    # SciPy takes a range below 1e-19 for none.
    statistic, p_value = map(float, shapiro((values - values.min()) / spread))
    name = variable_name(x, str(getattr(x, "name", None) or "x"))
    return HypothesisTest("Shapiro-Wilk normality test", name, "W", statistic, None, p_value)


@public
def qqnorm(
    y: Any, *, plot_it: bool = True, datax: bool = False, ax: Any = None, **style: Any
) -> QuantilePoints:
    """Draw a vector against the quantiles of the normal distribution: R's `qqnorm`.

    Args:
        y: A vector of numbers.
        plot_it: Whether to draw.
        datax: Whether to put the data on the x axis.
        ax: The Axes to draw on. By default, the current ones if empty, or else a new figure's.
        **style: R's `main`, `xlab`, `ylab`, `xlim`, `ylim`, `col`, `pch`, `cex` and the like.

    Returns:
        The points' `x` and `y`.

    >>> from rlinreg import qqnorm
    >>> qqnorm([3, 1, 2], main="Three values").x.round(3).tolist()
    [0.869, -0.869, 0.0]
    """
    values, datax = read_sample("qqnorm", y), checks.flag("datax", datax)
    words = {"main": "Normal Q-Q Plot", "xlab": "Theoretical Quantiles", "ylab": "Sample Quantiles"}
    style = words | style
    if datax:
        # As in R, the labels and limits follow their variables.
        swaps = {"xlab": "ylab", "ylab": "xlab", "xlim": "ylim", "ylim": "xlim"}
        style = {swaps.get(name, name): each for name, each in style.items()}
    rows = RowSet(len(values), row_labels(y), np.arange(len(values)))
    look = Look.read("qqnorm", style, qqnorm, [rows])
    quantiles = special.ndtri(row_positions(values))
    across, up = (values, quantiles) if datax else (quantiles, values)
    if checks.flag("plot_it", plot_it):
        draw_points(look.apply(fresh_axes(ax)), across, up, style=look.points)
    return QuantilePoints(*(pd.Series(each, row_labels(y), copy=True) for each in (across, up)))


@public
def qqline(
    y: Any,
    datax: bool = False,
    distribution: Callable[[Floats], Any] = special.ndtri,
    probs: Any = (0.25, 0.75),
    qtype: int = 7,
    ax: Any = None,
    **style: Any,
) -> "Line2D":
    """Add to a Q-Q plot the line through two quantiles, by default the quartiles: R's `qqline`.

    `y` and `datax` are as in `qqnorm`, and `ax` and `style` as in `abline`.

    Args:
        distribution: A quantile function, such as `qnorm`.
        probs: The two probabilities.
        qtype: R's type of sample quantile, from 1 to 9.

    Returns:
        The line.

    >>> from rlinreg import qqline, qqnorm
    >>> points = qqnorm([3, 1, 2])
    >>> round(float(qqline([3, 1, 2], col="red").get_slope()), 4)
    0.7413
    """
    values = read_sample("qqline", y)
    probs = checks.finite_array("probs", probs, "two probabilities")
    if len(probs) != 2 or not 0 < probs.min() < probs.max() < 1:
        raise RlinregError("probs must be two different numbers between 0 and 1.")
    quantiles = distribution(probs) if callable(distribution) else None
    if np.shape(quantiles) != (2,):
        raise checks.refusal("distribution", "a quantile function", distribution)
    method = _QUANTILE_TYPES[checks.count("qtype", qtype, 1, 9) - 1]
    ends = np.asarray(quantiles), np.nanquantile(values, probs, method=method)
    across, up = ends[::-1] if checks.flag("datax", datax) else ends
    with np.errstate(all="ignore"):
        slope = (up[1] - up[0]) / (across[1] - across[0])
        return draw_line(up[0] - slope * across[0], slope, ax, **style)
