"""The summary and the plots of a fit from `pcr` or `plsr`."""

from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.broom.plotting import coefplot
from rlinreg.design.pieces import predictors
from rlinreg.diagnostics.plotting import plotted_rows
from rlinreg.display.layout import MODEL_DIGITS, Block, blocks_text, note_blocks
from rlinreg.display.summary import missingness_lines
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import plot, summary
from rlinreg.interface.hooks import mean_function
from rlinreg.models.components.errors import RMSEP, spaced_grid, validationplot
from rlinreg.models.components.estimates import explvar
from rlinreg.models.components.fit import ComponentsFit, count_labels, departures, regressor
from rlinreg.models.components.validation import chosen_folding
from rlinreg.plots.components import draw_predictions
from rlinreg.porting import with_field_hints
from rlinreg.selection.cross_validation.folds import fold_factors, fold_members
from rlinreg.selection.cross_validation.held_out import training_factors

Section = Literal["all", "validation", "training"]


@register(summary, ComponentsFit)
@with_field_hints
class ComponentsSummary:
    """The summary of `pcr` or `plsr`. `what` is `"all"`, `"validation"` or `"training"`.

    Attributes:
        validation: The cross-validated `RMSEP`, as a table, or None.
        training: The percentage of the variance of X and of the response that is explained.
    """

    def __init__(
        self, fit: ComponentsFit, what: Section = "all", digits: int = MODEL_DIGITS
    ) -> None:
        self._fit, self._digits = fit, checks.count("digits", digits, 1, 15)
        self._what = checks.choice("what", what, get_args(Section))
        self.validation = RMSEP(fit).val if fit.validation else None
        explained = [explvar(fit).cumsum().to_numpy(), 100 - 100 * ratio(fit.rss[1:], fit.rss[0])]
        self.training = pd.DataFrame(
            explained, ["X", fit.response], count_labels(range(1, fit.ncomp + 1))
        )

    def __repr__(self) -> str:
        fit, rows = self._fit, self._fit.tally.kept
        blocks: list[Block] = [
            f"Data: \tX dimension: {rows} {fit.design.width - 1} ",
            f"\tY dimension: {rows} 1",
            f"Fit method: {fit.method}",
            f"Number of components considered: {fit.ncomp}",
        ]
        if self.validation is not None and self._what != "training":
            errors = spaced_grid(self.validation, self._digits)
            blocks += ["", "VALIDATION: RMSEP", str(fit.validation), errors]
            blocks += [""] * (self._what == "all")
        if self._what != "validation":
            blocks += ["TRAINING: % variance explained", spaced_grid(self.training, self._digits)]
        blocks += [line.strip() for line in missingness_lines(fit.tally.dropped)]
        return blocks_text([*blocks, *note_blocks(departures(fit))])


@register(plot, ComponentsFit)
def _plot(x: ComponentsFit, plottype: str = "prediction", **options: Any) -> Any:
    plots: dict[str, Any] = {
        "prediction": _predplot,
        "validation": validationplot,
        "coefficients": coefplot,
    }
    return plots[checks.choice("plottype", plottype, plots)](x, **options)


def _predplot(
    fit: ComponentsFit,
    ncomp: int | None = None,
    which: str | None = None,
    main: str | None = None,
    xlab: str = "measured",
    ylab: str = "predicted",
    ax: Any = None,
    **style: Any,
) -> Any:
    count = fit.ncomp if ncomp is None else checks.count("ncomp", ncomp, 1, fit.ncomp)
    kinds = ("train", "validation") if fit.validation else ("train",)
    which = kinds[-1] if which is None else checks.choice("which", which, kinds)
    frame = fit.rows.whole("plot()")
    assert frame.response is not None
    means = (
        mean_function(fit)(frame)[:, count - 1]
        if which == "train"
        else _held_out(fit, frame, count)
    )
    words = (f"{fit.response}, {count} comps, {which}" if main is None else main, xlab, ylab)
    return draw_predictions(frame.response, means, plotted_rows(frame), words, style, ax)


def _held_out(fit: ComponentsFit, frame: ModelFrame, count: int) -> Floats:
    """Each row's prediction from the fit without its fold."""
    chosen, regress = chosen_folding(fit), regressor(type(fit), fit, count)
    assert chosen
    folds, members = fold_factors(fit, chosen[0]), fold_members(fit, chosen[0], "plot()")
    x = predictors(fit.design, frame).held_if_small()
    means = np.zeros(frame.size)
    for label, training in zip(folds.labels, training_factors(folds.triangles), strict=True):
        means[members[label]] = x.take(members[label]).times(regress(training).path()[:, count])
    return means if frame.offset is None else means + frame.offset
