"""R's `hist`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args, overload

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.classical.plotted import read_vectors
from rlinreg.classical.samples import name_of
from rlinreg.errors import DataError, LimitError, RlinregError, warn
from rlinreg.plots.canvas import current_axes, fresh_axes, ink
from rlinreg.plots.look import Look
from rlinreg.plots.point_style import recycled_colours
from rlinreg.porting import public

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Rule = Literal["Sturges", "Scott", "FD", "Freedman-Diaconis", "sturges", "scott", "fd"]
Breaks = Rule | int | Sequence[float] | Floats | Integers
_MOST_BINS = 10_000
# A value within this share of a bin's width from a break counts as on it.
_FUZZ = 1e-7


class Histogram(NamedTuple):
    """The bins of a histogram, as R's `hist` returns them."""

    breaks: Floats
    counts: Integers
    density: Floats
    mids: Floats


def pretty(low: float, high: float, count: int) -> Floats:
    """About `count` equal steps that cover the range, each 1, 2 or 5 times a power of ten."""
    is_point = high - low <= 1e-14 * abs(high)
    wanted = (0.75 * abs(high) or 1) if is_point else (high - low) / count
    power = math.floor(math.log10(wanted))
    # R's thresholds favour the larger unit, and 5 over 2.
    digit = (1, 2, 5, 10)[np.searchsorted([1.4, 2.8, 7], wanted / 10.0**power)]
    step = digit * 10.0**power
    first, last = math.floor(low / step + 1e-10), math.ceil(high / step - 1e-10)
    steps = np.arange(min(first, last - 1), last + 1.0) * digit
    ends = steps * 10.0**power if power >= 0 else steps / 10.0**-power
    ends[[0, -1]] = min(ends[0], low), max(ends[-1], high)  # In spite of rounding.
    return ends


def _bin_count(values: Floats, rule: str) -> float:
    if rule == "sturges" or len(values) < 2:
        return math.log2(len(values)) + 1
    width = 3.5 * values.std(ddof=1)
    if rule != "scott":
        # If the quartiles are tied, quantiles further out stand in for them.
        tails = 0.5 ** np.arange(2, 10)
        lower, upper = np.quantile(values, [tails, 1 - tails])
        spreads = (upper - lower) / (1 - 2 * tails)
        width = next(iter(spreads[spreads > 0]), width)
    return max(1, np.ptp(values) / width * len(values) ** (1 / 3)) if width else 1


def _breaks(values: Floats, breaks: Any) -> Floats:
    if isinstance(breaks, str):
        rule = checks.choice("breaks", breaks, get_args(Rule)).lower()
        count = math.ceil(_bin_count(values, rule))
    elif len(given := checks.finite_array("breaks", breaks, "a rule, a count or numbers")) == 1:
        count = int(checks.positive("breaks", given[0])) or 1
    elif (count := len(given) - 1) != len(ends := np.unique(given)) - 1:
        raise RlinregError("breaks must all differ.")
    elif count <= _MOST_BINS:
        return ends
    if count > _MOST_BINS:
        raise LimitError(f"{count:,} bins are past the limit of {_MOST_BINS:,}. Give breaks=.")
    return pretty(values.min(), values.max(), count)


def _binned(values: Floats, breaks: Floats, right: bool, include_lowest: bool) -> Histogram:
    widths = np.diff(breaks)
    # The shifts put a value that is on a break into the bin that is closed there.
    shifts = np.full(len(breaks), 1.0 if right else -1.0)
    if include_lowest:
        shifts[[0, -1]] = -1, 1
    fuzz = _FUZZ * (np.median(widths) if len(widths) > 3 else min(widths.min(), np.ptp(values)))
    ends = breaks + shifts * fuzz
    ordered = np.sort(values)
    below = np.where(shifts > 0, *(ordered.searchsorted(ends, side) for side in ("right", "left")))
    if (counts := np.diff(below)).sum() < len(values):
        raise DataError(
            f"breaks must cover the values, from {ordered[0]:g} to {ordered[-1]:g}. To show only "
            "some of them, give xlim."
        )
    return Histogram(breaks, counts, counts / (len(values) * widths), breaks[:-1] + widths / 2)


@overload
def hist(x: Any, breaks: Breaks = ..., *, plot: Literal[False], **options: Any) -> Histogram: ...
@overload
def hist(
    x: Any,
    breaks: Breaks = ...,
    freq: bool | None = ...,
    *,
    plot: Literal[True] = ...,
    **options: Any,
) -> Axes: ...
@public
def hist(
    x: Any,
    breaks: Breaks = "Sturges",
    freq: bool | None = None,
    *,
    probability: bool | None = None,
    prob: bool | None = None,
    include_lowest: bool = True,
    right: bool = True,
    nclass: int | None = None,
    col: Any = "lightgray",
    border: Any = None,
    labels: bool = False,
    plot: bool = True,
    add: bool = False,
    ax: Axes | None = None,
    **style: Any,
) -> Axes | Histogram:
    """A histogram, with R's round breaks and its bins that are closed on the right: R's `hist`.

    Args:
        x: A vector of numbers. Those that are missing or infinite are left out.
        breaks: The ends of the bins, about how many to make, or a rule for that: "Sturges",
            "Scott" or "FD". `nclass` is another name for the number.
        freq: Whether to show counts and not densities. By default, if the bins are equal.
            `probability`, or `prob`, is its opposite.
        include_lowest: Whether the outermost bin is closed at both ends.
        right: Whether the bins are closed on the right.
        col: The bars' colours, as `border` has their outlines'.
        labels: Whether to write each bar's height on it.
        plot: Whether to draw.
        add: Whether to draw over the current plot.
        ax: The Axes to draw on. By default, the current ones if empty, or else a new figure's.
        **style: R's `main`, `xlab`, `ylab`, `xlim`, `ylim`, `las` and the like.

    Returns:
        The Axes or, with `plot=False`, R's `breaks`, `counts`, `density` and `mids`.

    >>> from rlinreg import data, hist
    >>> hist(data("cars")["dist"], plot=False).counts.tolist()
    [10, 18, 11, 6, 4, 1]
    """
    [variable] = read_vectors([(name_of(x, "x"), x)], {}).variables
    values = variable.sample()
    values = values[np.isfinite(values)]
    if not len(values):
        raise DataError(f"hist() needs at least one finite number, and {variable.name} has none.")
    if (largest := max(values.max(), -values.min())) and not 1e-150 < largest < 1e150:
        raise DataError(f"{variable.name} is too large or too small to bin. Rescale it.")
    closed = checks.flag("right", right), checks.flag("include_lowest", include_lowest)
    bins = _binned(values, _breaks(values, breaks if nclass is None else nclass), *closed)
    if not checks.flag("plot", plot):
        return bins
    flags = {"freq": freq, "probability": probability, "prob": prob}
    asked = {checks.flag(n, on) == (n == "freq") for n, on in flags.items() if on is not None}
    if len(asked) > 1:
        raise RlinregError("probability is the opposite of freq. Pass only one.")
    widths = np.diff(bins.breaks)
    is_even = np.ptp(widths) < _FUZZ * widths.sum()
    if (counts := asked.pop() if asked else is_even) and not is_even:
        warn("The bins differ in width, so the bars' areas mislead. Pass freq=False.")
    words = {"main": f"Histogram of {variable.name}", "xlab": variable.name}
    words |= {"ylab": "Frequency" if counts else "Density"}
    add = checks.flag("add", add)
    look = Look.read("hist", style if add else words | style, hist)
    axes = current_axes(ax) if add else fresh_axes(ax)
    faces = recycled_colours(col, len(widths))
    edges = recycled_colours(ink(axes) if border is None else border, len(widths))
    heights = bins.counts if counts else bins.density
    bars = axes.bar(bins.mids, heights, widths, color=faces, edgecolor=edges, linewidth=0.7)
    if axes.get_yscale() == "linear":
        axes.locator_params(axis="y", integer=counts, steps=[1, 2, 5, 10])
    if checks.flag("labels", labels):
        axes.bar_label(bars, fmt="%d" if counts else "%.3g")
    return look.apply(axes)
