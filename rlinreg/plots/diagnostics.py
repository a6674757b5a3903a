"""The six diagnostic plots of R's plot.lm."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.errors import listing, warn
from rlinreg.plots.canvas import GUIDE, RED, add_endless_line, several_axes
from rlinreg.plots.contours import draw_cook_contours, draw_residual_contours, round_step
from rlinreg.plots.look import Look
from rlinreg.plots.lowess import lowess
from rlinreg.plots.marks import draw_points, draw_spikes, largest, row_positions
from rlinreg.plots.text import LITERAL, label_points, name_levels, one_line, write_note

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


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


class Details(NamedTuple):
    """The choices of R's `plot.lm`, checked. `captions` is by plot, or None for the usual ones."""

    id_n: int = 3
    labels_id: pd.Index | None = None
    cex_id: float = 0.75
    captions: Mapping[int, object] | None = None
    heading: str | None = None
    qqline: bool = True
    cook_levels: Iterable[float] = (0.5, 1.0)
    add_smooth: bool = True
    iter_smooth: int | None = None
    look: Look = Look()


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
    details: Details = Details(),  # noqa: B008 (It is immutable.)
) -> Figure | Axes:
    """Draw the plots numbered in `which`, and name the most extreme rows in each.

    Returns the Axes of a single plot, or the Figure of several.
    """
    numbers = _plot_numbers(which)
    axes = several_axes(ax, len(numbers))
    undefined = np.isnan(diagnostics.standardized)
    if numbers != [1] and undefined.any() and not undefined.all():
        omitted = listing(diagnostics.labels[undefined])
        warn(f"Not plotting observations with leverage one: {omitted}.")
    panels = [_Panel(panel_axes, diagnostics, details) for panel_axes in axes]
    for number, panel in zip(numbers, panels, strict=True):
        _PLOTS[number](panel, panel.ax, diagnostics)
        if details.captions is not None:
            panel.ax.set_title(str(details.captions.get(number) or ""), **LITERAL)
        details.look.apply(panel.ax)
    figure = axes[0].figure.figure  # The second step leads out of a subfigure.
    if details.heading is not None:
        axes[0].figure.suptitle(details.heading, size="medium", **LITERAL)
    elif ax is None:
        caption = one_line(diagnostics.caption, most=int(11 * figure.get_figwidth()))
        figure.suptitle(caption, size="medium", **LITERAL)
    if ax is None and (layout := figure.get_layout_engine()):
        layout.execute(figure)
    for panel in panels:
        panel.finish()
    return axes[0] if len(axes) == 1 else figure


def _plot_numbers(which: Any) -> list[int]:
    numbers = list(which) if np.iterable(which) else [which]
    return [checks.count("which", number, 1, len(_PLOTS)) for number in numbers or [None]]


class _Panel:
    """One plot's marks. Their labels wait for `finish`, when the layout is known."""

    def __init__(self, ax: Axes, diagnostics: Diagnostics, details: Details) -> None:
        self.ax, self.labels, self.details = ax, diagnostics.labels, details
        # Residuals of a GLM are far from symmetric, so R does not treat any as outliers.
        usual = 3 if diagnostics.deviances is None else 0
        self.iterations = usual if details.iter_smooth is None else details.iter_smooth
        self.drawn = self.extremes = np.empty((0, 2))
        self.names = self.labels[:0]
        ax.margins(0.05, 0.12)
        ax.locator_params(axis="x", nbins=6)

    def scatter(self, x: Floats, y: Floats, extremity: Floats, smooth: bool = True) -> None:
        rows, extremes = self._select(x, y, extremity)
        self.drawn = draw_points(self.ax, x, y, extremes, self.details.look.points)
        if smooth and self.details.add_smooth and len(rows):
            self.ax.plot(*lowess(x[rows], y[rows], self.iterations), color=RED, linewidth=1.4)

    def spikes(self, heights: Floats) -> None:
        x = _row_numbers(self.labels)
        self._select(x, heights, heights)
        self.drawn = draw_spikes(self.ax, x, heights, self.details.look.points)

    def finish(self) -> None:
        label_points(self.ax, self.extremes, self.names, self.drawn, self.details.cex_id / 0.75)
        if not len(self.drawn):
            write_note(self.ax, "Undefined for this fit", 0.5, 0.6, ha="center")

    def _select(self, x: Floats, y: Floats, extremity: Floats) -> tuple[Integers, Integers]:
        """The rows whose points are finite, and those of them to label."""
        rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
        extremes = rows[largest(np.abs(extremity[rows]), self.details.id_n)]
        self.extremes = np.column_stack([x[extremes], y[extremes]])
        names = self.details.labels_id
        self.names = (self.labels if names is None else names)[extremes]
        return rows, extremes


def _row_numbers(labels: pd.Index) -> Floats:
    """The labels if they read as numbers, so that the axis agrees with them. Else 1, 2, ..."""
    if labels.inferred_type in ("integer", "floating", "string", "categorical"):
        with suppress(ValueError, TypeError):
            if np.isfinite(numbers := labels.to_numpy(float)).all():
                return numbers
    return np.arange(1.0, len(labels) + 1)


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
    panel.scatter(quantile(row_positions(values)), values, extremity=values, smooth=False)
    if len(panel.drawn) and panel.details.qqline:
        left, right = quantile([0.25, 0.75])
        lower, upper = np.nanquantile(values, [0.25, 0.75])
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
        if len(fit.cell_names):
            name_levels(ax.xaxis, fit.cell_names)
            ax.set_xlim(-0.5, len(fit.cell_names) - 0.5)
        return
    ax.set(title="Residuals vs Leverage", xlabel="Leverage")
    panel.scatter(fit.leverage, fit.standardized, extremity=fit.cooks)
    ax.update_datalim([(0, 0)])
    ax.axvline(0, **GUIDE)
    ax.autoscale_view()
    if fit.rank and len(panel.drawn):
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
        draw_cook_contours(ax, fit.rank, panel.details.cook_levels)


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
