"""`abline`: add a straight line to a plot."""

from numbers import Real
from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.errors import RlinregError, counted, listing
from rlinreg.inference.comparison import response_text
from rlinreg.interface.dispatch import generic, register
from rlinreg.interface.hooks import estimates
from rlinreg.interface.model import Model, Regression
from rlinreg.plots.curves import draw_line, draw_rule
from rlinreg.plots.point_style import nth_style

if TYPE_CHECKING:
    from matplotlib.lines import AxLine


@overload
def abline(fit: Regression, ax: Any = None, **style: Any) -> "AxLine": ...
@overload
def abline(*line: Any, **style: Any) -> Any: ...
@generic
def abline(fit: Regression, ax: Any = None, **style: Any) -> Any:
    """Add a straight line to a plot: R's `abline`.

    Args:
        fit: A simple regression. Or give the intercept and slope, as `abline(a, b)` or `coef=`. Or
            give `h=` and `v=` for level and upright lines, one or several. On a log axis, the fit
            must be to the `log10` of that variable.
        ax: The Axes to draw on, by default the current ones.
        **style: R's `col`, `lwd` and `lty`, and matplotlib's line keywords.

    Returns:
        The line, or a list of several.

    >>> import matplotlib.pyplot as plt
    >>> from rlinreg import abline, data, lm
    >>> cars = data("cars")
    >>> points = plt.scatter(cars.speed, cars.dist)
    >>> abline(lm("dist ~ speed", cars), col="red").get_color()
    'red'
    >>> len(abline(h=[0, 100], lty=2))
    2
    """
    design, coefficients = fit.design, estimates(fit)
    if not design.width or design.width - design.intercept > 1:
        raise RlinregError(
            "abline() needs a fit with at most one slope, and this has the coefficients "
            f"{listing(design.names)}. For a curve, plot predict(fit, grid) against the grid."
        )
    intercept = coefficients[0] if design.intercept else 0.0
    slope = coefficients[-1] if design.width > design.intercept else 0.0
    time = design.times.get(design.width - 1)
    texts = {"x": design.names[-1], "y": response_text(fit)}
    logs = "".join(axis for axis, text in texts.items() if text.startswith("log10("))
    return draw_line(intercept, slope, ax, time.one if time else None, logs, **style)


@register(abline, Real, list, tuple, np.ndarray, pd.Series)
def _from_numbers(
    a: Any = None,
    b: Any = None,
    h: Any = None,
    v: Any = None,
    reg: Any = None,
    coef: Any = None,
    ax: Any = None,
    **style: Any,
) -> Any:
    slanted = [each for each in (a, reg, coef) if each is not None]
    if (
        len(slanted) > 1
        or (a is None and b is not None)
        or not (slanted or h is not None or v is not None)
    ):
        raise RlinregError("abline() needs one of a fit, a and b, or coef=. Or give h= or v=.")
    lines: list[Any] = []
    if slanted and b is None and isinstance(slanted[0], Model):
        lines.append(abline(cast(Regression, slanted[0]), ax, **style))
    elif slanted:
        numbers = slanted[0] if b is None else [a, b]
        ends = checks.finite_array("The line", numbers, "an intercept and a slope").tolist()
        if len(ends) != 2:
            raise RlinregError(
                f"A line needs an intercept and a slope, not {counted(len(ends), 'number')}."
            )
        lines.append(draw_line(ends[0], ends[1], ax, **style))
    for is_upright, places in enumerate((h, v)):
        if places is not None:
            for at, place in enumerate(places if pd.api.types.is_list_like(places) else [places]):
                lines.append(draw_rule(place, bool(is_upright), ax, **nth_style(style, at)))
    return lines[0] if len(lines) == 1 else lines


@register(abline, type(None))
def _from_keywords(_: None, /, *given: Any, a: Any = None, **named: Any) -> Any:
    return _from_numbers(a, *given, **named)
