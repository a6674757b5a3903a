"""Plots of a fit: gather its numbers, and hand them to the drawing code."""

from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.analysis.diagnostics.boxcox import BoxCox, profile_likelihood
from rlinreg.analysis.diagnostics.influence import Influence, of_influence
from rlinreg.arrays import Integers
from rlinreg.errors import RlinregError, listing
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.model.fit import Fit, fitted_means, raw_residuals, require_fit
from rlinreg.model.problem import Problem
from rlinreg.plots.curves import draw_boxcox, draw_line
from rlinreg.plots.diagnostics import Diagnostics, draw_diagnostics

DEFAULT_PLOTS = (1, 2, 3, 5)
# With more, the plot of residuals by cell could not be read.
_MOST_CELLS = 1000


def plot(x: Any, *arguments: Any, **options: Any) -> Any:
    """Diagnostic plots of a fit, as `plot(fit, which=(1, 2, 3, 5), ax=None, id_n=3)`: R's `plot`.

    `which` picks from 1 (residuals against fitted), 2 (Q-Q), 3 (scale-location), 4 (Cook's
    distance), 5 (residuals against leverage) and 6 (Cook's distance against leverage). `id_n` rows
    are labelled. It returns the Axes of one plot, or the Figure of several.

    The result of `selectlambda`, `lm_ridge` or `gradient_descent` is drawn by its own `plot`.

    >>> from rlinreg import data, lm, plot
    >>> plot(lm("mpg ~ wt", data("mtcars")), which=1).get_xlabel()
    'Fitted values'
    """
    # A table has a plot method too, but that is pandas'.
    method = getattr(type(x), "plot", None)
    if not str(getattr(method, "__module__", "")).startswith("rlinreg."):
        raise RlinregError(
            f"plot() draws a fit, not a {type(x).__name__}. For a scatter plot, use matplotlib's "
            "plt.scatter(x, y), and then abline(fit)."
        )
    return x.plot(*arguments, **options)


def plot_fit(fit: Fit, which: Any, ax: Any, id_n: int) -> Any:
    frame = fit.rows.whole("plot()")
    rows = slice(None) if frame.weights is None else frame.weights > 0
    cells, cell_names = _factor_cells(fit, frame)

    def gather(influence: Influence) -> Diagnostics:
        return Diagnostics(
            fitted=fitted_means(fit.design, fit.solution.effective, frame)[rows],
            residuals=raw_residuals(fit.design, fit.solution.effective, frame)[rows],
            standardized=influence.standardized[rows],
            leverage=influence.leverage[rows],
            cooks=influence.cooks[rows],
            labels=frame.index[rows],
            rank=fit.solution.model_df,
            caption=f"{fit.problem.request.function}({fit.problem.request.formula.text})",
            factor_cells=None if cells is None else cells[rows],
            cell_names=cell_names,
        )

    return draw_diagnostics(of_influence(fit, gather)(frame), which, ax, id_n)


def _factor_cells(fit: Fit, frame: ModelFrame) -> tuple[Integers | None, list[str]]:
    """Each row's combination of factor levels, and the combinations' names."""
    factors = [frame.predictors[text] for text, each in fit.design.variables.items() if each.levels]
    shape = [len(factor.labels) for factor in factors]
    if not factors or np.prod(shape, dtype=float) > _MOST_CELLS:
        return None, []
    used, cells = np.unique(
        np.ravel_multi_index([f.data for f in factors], shape), return_inverse=True
    )
    names = [
        ":".join(factor.labels[code] for factor, code in zip(factors, codes, strict=True))
        for codes in zip(*np.unravel_index(used, shape), strict=True)
    ]
    return cells, names


def abline(fit: Any, ax: Any = None, **style: Any) -> Any:
    """Add a simple regression's line to the current axes: R's `abline(fit)`.

    `style` takes matplotlib's line keywords, and R's `col`, `lwd` and `lty`. It returns the line.

    >>> import matplotlib.pyplot as plt
    >>> from rlinreg import abline, data, lm
    >>> cars = data("cars")
    >>> points = plt.scatter(cars.speed, cars.dist)
    >>> abline(lm("dist ~ speed", cars), col="red").get_color()
    'red'
    """
    # The result of gradient descent has a problem and coefficients too.
    if not isinstance(getattr(fit, "problem", None), Problem):
        require_fit(fit, "abline")
    design = fit.problem.design
    if not design.width or design.width - design.intercept > 1:
        raise RlinregError(
            "abline() needs a fit with at most one slope, and this has the coefficients "
            f"{listing(design.names)}. For a curve, plot predict(fit, grid) against the grid."
        )
    intercept = fit.coefficients.iloc[0] if design.intercept else 0.0
    slope = fit.coefficients.iloc[-1] if design.width > design.intercept else 0.0
    return draw_line(intercept, slope, ax, **style)


def boxcox(
    fit: Fit, lambda_: Any = None, plotit: bool = True, interp: bool | None = None, ax: Any = None
) -> BoxCox:
    """The profile log-likelihood of a power of the response: R's `MASS::boxcox`.

    `lambda_` is by default -2 to 2 in steps of 0.1. As in R, it draws the curve unless
    `plotit=False`, and a drawn curve is interpolated to 100 points unless `interp=False`.

    >>> from rlinreg import boxcox, data, lm
    >>> profile = boxcox(lm("Volume ~ Girth + Height", data("trees")), plotit=False)
    >>> float(profile.x[profile.y.argmax()])
    0.3
    """
    plotit = checks.flag("plotit", plotit)
    interpolate = plotit if interp is None else checks.flag("interp", interp)
    profile = profile_likelihood(fit, lambda_, interpolate)
    if plotit:
        draw_boxcox(profile.x, profile.y, ax)
    return profile
