"""`abline`: add a straight line to a plot."""

from typing import Any

from rlinreg.errors import RlinregError, listing
from rlinreg.generics.dispatch import generic
from rlinreg.generics.model import Model
from rlinreg.generics.primitives import estimates
from rlinreg.plots.curves import draw_line


@generic
def abline(fit: Model, ax: Any = None, **style: Any) -> Any:
    """Add a simple regression's line to the current axes: R's `abline(fit)`.

    `style` takes matplotlib's line keywords, and R's `col`, `lwd` and `lty`. It returns the line.

    >>> import matplotlib.pyplot as plt
    >>> from rlinreg import abline, data, lm
    >>> cars = data("cars")
    >>> points = plt.scatter(cars.speed, cars.dist)
    >>> abline(lm("dist ~ speed", cars), col="red").get_color()
    'red'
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
    return draw_line(intercept, slope, ax, time.one if time else None, **style)
