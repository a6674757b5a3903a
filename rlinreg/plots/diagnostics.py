"""The six diagnostic plots of R's plot.lm."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard

import numpy as np
import pandas as pd
import scipy

from rlinreg.arrays import Floats, Integers
from rlinreg.errors import RlinregError, listing, warn
from rlinreg.plots.canvas import GUIDE, RED, add_endless_line, several_axes
from rlinreg.plots.contours import draw_cook_contours, draw_residual_contours, round_step
from rlinreg.plots.lowess import lowess
from rlinreg.plots.marks import draw_points, draw_spikes
from rlinreg.plots.text import LITERAL, label_points, one_line, write_note

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_NAMED_CELLS = 12


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """What the plots show, for the rows with positive weight.

    As in R, `residuals` are unweighted. `standardized` and `cooks` are NaN where undefined.
    `factor_cells` numbers each row's combination of factor levels, and `cell_names` names them.
    A generalized linear model has standardized `deviances`, and Pearson's residuals in the rest.
    """

    fitted: Floats
    residuals: Floats
    standardized: Floats
    leverage: Floats
    cooks: Floats
    labels: pd.Index
    rank: float
    caption: str
    factor_cells: Integers | None = None
    cell_names: Sequence[str] = ()
    deviances: Floats | None = None

    @property
    def wording(self) -> _Wording:
        return _LINEAR if self.deviances is None else _GENERALIZED


class _Wording(NamedTuple):
    fitted: str
    residuals: str
    standardized: str


_LINEAR = _Wording("Fitted values", "Residuals", "Standardized residuals")
_GENERALIZED = _Wording("Predicted values", "Pearson Residuals", "Std. Pearson resid.")


def draw_diagnostics(
    diagnostics: Diagnostics,
    which: int | Iterable[int] = (1, 2, 3, 5),
    ax: Axes | Sequence[Axes] | np.ndarray | None = None,
    id_n: int | None = 3,
) -> Figure | Axes:
    """Draw the plots numbered in `which`, and name the `id_n` most extreme rows in each.

    Returns the Axes of a single plot, or the Figure of several.
    """
    numbers = _plot_numbers(which)
    if id_n is not None and not (_is_whole(id_n) and id_n >= 0):
        raise RlinregError(
            f"id_n must be a whole number of rows to label, not {listing([id_n])}. "
            "Pass id_n=0 for no labels."
        )
    axes = several_axes(ax, len(numbers))
    undefined = np.isnan(diagnostics.standardized)
    if numbers != [1] and undefined.any() and not undefined.all():
        omitted = listing(diagnostics.labels[undefined])
        warn(f"Not plotting observations with leverage one: {omitted}.")
    panels = [_Panel(panel_axes, diagnostics, id_n or 0) for panel_axes in axes]
    for number, panel in zip(numbers, panels, strict=True):
        _PLOTS[number](panel, panel.ax, diagnostics)
    figure = axes[0].figure.figure  # The second step leads out of a subfigure.
    if ax is None:
        caption = one_line(diagnostics.caption, most=int(11 * figure.get_figwidth()))
        figure.suptitle(caption, size="medium", **LITERAL)
        if layout := figure.get_layout_engine():
            layout.execute(figure)
    for panel in panels:
        panel.finish()
    return axes[0] if len(axes) == 1 else figure


def _is_whole(value: object) -> TypeGuard[int]:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _plot_numbers(which: int | Iterable[int]) -> list[int]:
    numbers = list(which) if np.iterable(which) else [which]
    known = [number for number in numbers if _is_whole(number) and number in _PLOTS]
    if not numbers or len(known) < len(numbers):
        raise RlinregError(
            f"which must hold plot numbers from 1 to 6, not {listing([which])}. "
            "Try which=1 or which=(1, 2, 3, 5)."
        )
    return known


class _Panel:
    """One plot's marks. Their labels wait for `finish`, when the layout is known."""

    def __init__(self, ax: Axes, diagnostics: Diagnostics, id_n: int) -> None:
        self.ax, self.labels, self.id_n = ax, diagnostics.labels, id_n
        self.drawn = self.extremes = np.empty((0, 2))
        self.names = self.labels[:0]
        ax.margins(0.05, 0.12)
        ax.locator_params(axis="x", nbins=6)

    def scatter(self, x: Floats, y: Floats, extremity: Floats, smooth: bool = True) -> None:
        rows, extremes = self._select(x, y, extremity)
        self.drawn = draw_points(self.ax, x, y, keep=extremes)
        if smooth and len(rows):
            self.ax.plot(*lowess(x[rows], y[rows]), color=RED, linewidth=1.4)

    def spikes(self, heights: Floats) -> None:
        x = _row_numbers(self.labels)
        self._select(x, heights, heights)
        self.drawn = draw_spikes(self.ax, x, heights)

    def finish(self) -> None:
        label_points(self.ax, self.extremes, self.names, obstacles=self.drawn)
        if not len(self.drawn):
            write_note(self.ax, "Undefined for this fit", 0.5, 0.6, ha="center")

    def _select(self, x: Floats, y: Floats, extremity: Floats) -> tuple[Integers, Integers]:
        """The rows whose points are finite, and those of them to label."""
        rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
        extremes = rows[_largest(np.abs(extremity[rows]), self.id_n)]
        self.extremes = np.column_stack([x[extremes], y[extremes]])
        self.names = self.labels[extremes]
        return rows, extremes


def _row_numbers(labels: pd.Index) -> Floats:
    """The labels if they read as numbers, so that the axis agrees with them. Else 1, 2, ..."""
    if labels.inferred_type in ("integer", "floating", "string", "categorical"):
        with suppress(ValueError, TypeError):
            if np.isfinite(numbers := labels.to_numpy(float)).all():
                return numbers
    return np.arange(1.0, len(labels) + 1)


def _largest(values: Floats, count: int) -> Integers:
    """The positions of the largest values, largest first; the earlier row wins a tie."""
    rows = np.arange(len(values))
    if count < len(values):
        rows = rows[values >= np.partition(values, -count - 1)[-count - 1]]
    return rows[np.argsort(-values[rows], stable=True)[:count]]


def _residuals_vs_fitted(panel: _Panel, ax: Axes, fit: Diagnostics) -> None:
    ax.set(title="Residuals vs Fitted", xlabel=fit.wording.fitted, ylabel=fit.wording.residuals)
    panel.scatter(fit.fitted, fit.residuals, extremity=fit.residuals)
    ax.axhline(0, **GUIDE)


def _normal_quantiles(panel: _Panel, ax: Axes, fit: Diagnostics) -> None:
    """As in R, deviance residuals are set by their size against the half-normal distribution."""
    values, ylabel, lowest = fit.standardized, fit.wording.standardized, 0.0
    if fit.deviances is not None:
        values, ylabel, lowest = np.abs(fit.deviances), "|Std. Deviance resid.|", 0.5

    def quantile(shares: Any) -> Floats:
        return scipy.special.ndtri(lowest + (1 - lowest) * np.asarray(shares))

    ax.set(title="Q-Q Residuals", xlabel="Theoretical Quantiles", ylabel=ylabel)
    count = np.count_nonzero(~np.isnan(values))
    rows = np.argsort(values)[:count]
    shift = 3 / 8 if count <= 10 else 1 / 2  # As R's ppoints documents.
    quantiles = np.full(len(values), np.nan)
    quantiles[rows] = quantile((np.arange(1, count + 1) - shift) / (count + 1 - 2 * shift))
    panel.scatter(quantiles, values, extremity=values, smooth=False)
    if count:
        (left, right), (lower, upper) = (
            quantile([0.25, 0.75]),
            np.quantile(values[rows], [0.25, 0.75]),
        )
        slope = (upper - lower) / (right - left)
        add_endless_line(ax, lower - slope * left, slope, **GUIDE)


def _scale_location(panel: _Panel, ax: Axes, fit: Diagnostics) -> None:
    ylabel = r"$\sqrt{|\mathrm{" + fit.wording.standardized.replace(" ", r"\ ") + "}|}$"
    ax.set(title="Scale-Location", xlabel=fit.wording.fitted, ylabel=ylabel)
    panel.scatter(fit.fitted, np.sqrt(np.abs(fit.standardized)), extremity=fit.standardized)
    ax.set_ylim(bottom=0)


def _cooks_distance(panel: _Panel, ax: Axes, fit: Diagnostics) -> None:
    ax.set(title="Cook's distance", xlabel="Obs. number", ylabel="Cook's distance")
    panel.spikes(fit.cooks)
    ax.locator_params(axis="x", integer=True)
    ax.set_ylim(bottom=0)


def _residuals_vs_leverage(panel: _Panel, ax: Axes, fit: Diagnostics) -> None:
    ax.set_ylabel(fit.wording.standardized)
    ax.axhline(0, **GUIDE)
    if fit.factor_cells is not None and np.ptp(fit.leverage) <= 1e-10 * fit.leverage.mean():
        ax.set_title("Constant Leverage:\nResiduals vs Factor Levels")
        ax.set_xlabel("Factor Level Combinations")
        panel.scatter(fit.factor_cells.astype(float), fit.standardized, extremity=fit.cooks)
        _name_cells(ax, fit.cell_names)
        return
    ax.set(title="Residuals vs Leverage", xlabel="Leverage")
    panel.scatter(fit.leverage, fit.standardized, extremity=fit.cooks)
    ax.update_datalim([(0, 0)])
    ax.axvline(0, **GUIDE)
    ax.autoscale_view()
    if fit.rank and len(panel.drawn):
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
        draw_cook_contours(ax, fit.rank)


def _name_cells(ax: Axes, names: Sequence[str]) -> None:
    if not len(names):
        return
    cells = range(0, len(names), -(-len(names) // MOST_NAMED_CELLS))
    shown = [one_line(names[cell]) for cell in cells]
    crowded = len(shown) * max(map(len, shown)) > 40
    tilt: dict[str, Any] = (
        {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    )
    ax.set_xticks(cells, shown, size="small", **LITERAL | tilt)
    ax.set_xlim(-0.5, len(names) - 0.5)


def _cooks_vs_leverage(panel: _Panel, ax: Axes, fit: Diagnostics) -> None:
    ax.set_title(r"Cook's dist vs Leverage* $h_{ii}/(1-h_{ii})$")
    ax.set(xlabel="Leverage $h_{ii}$", ylabel="Cook's distance")
    panel.scatter(_odds(np.where(fit.leverage < 1, fit.leverage, np.nan)), fit.cooks, fit.cooks)
    if not len(panel.drawn):
        return
    right, top = (float(edge) or 1 for edge in panel.drawn.max(axis=0))
    ax.set(xlim=(0, 1.1 * right), ylim=(-0.04 * top, 1.12 * top))
    _mark_leverages(ax)
    draw_residual_contours(ax, fit.rank, largest=np.nanmax(np.abs(fit.standardized)))


def _odds(leverage: Any) -> Any:
    return leverage / (1 - leverage)


def _mark_leverages(ax: Axes) -> None:
    """Put ticks at round leverages on an axis of their odds, skipping any that would collide."""
    right = ax.get_xlim()[1]
    highest = right / (1 + right)
    evenly = np.arange(0, highest, round_step(highest))
    near_one = 1 - np.outer(0.1 ** np.arange(1, 10), [2, 1, 0.5]).ravel()
    ticks = [0.0]
    for leverage in np.union1d(evenly, near_one):
        if _odds(ticks[-1]) + right / 8 < _odds(leverage) <= right:
            ticks.append(leverage)
    ax.set_xticks([_odds(tick) for tick in ticks], [f"{tick:.10g}" for tick in ticks])


_PLOTS = {
    1: _residuals_vs_fitted,
    2: _normal_quantiles,
    3: _scale_location,
    4: _cooks_distance,
    5: _residuals_vs_leverage,
    6: _cooks_vs_leverage,
}
