"""What a loess fit tells the rest of the package."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import ratio
from rlinreg.broom.augment import Style, augment, augmented_table
from rlinreg.display.layout import Block, with_notes
from rlinreg.display.markup import Printout
from rlinreg.display.numbers import format_number
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import RlinregError
from rlinreg.formula.syntax import Name
from rlinreg.inference.comparison import check_comparable
from rlinreg.inference.distributions import f_p_value
from rlinreg.inference.prediction import rows_to_predict
from rlinreg.interface import generics, hooks
from rlinreg.interface.dispatch import register
from rlinreg.models.loess.fit import MOST_EXACT_ROWS, LoessFit

register(hooks.mean_function, LoessFit)(lambda fit: fit.at)
register(generics.nobs, LoessFit)(lambda fit: fit.n)


@register(hooks.notes, LoessFit)
def _notes(fit: LoessFit) -> list[str]:
    options = fit.call.options
    is_direct_and_robust = (options["surface"], options["family"]) == ("direct", "symmetric")
    notes = {
        "Rows of zero weight do not count. In R they do, in the span.": fit.n < fit.tally.kept,
        "With so many rows, the number of parameters is approximate, as under R's "
        'trace.hat = "approximate".': fit.n > MOST_EXACT_ROWS,
        "Predictions use the weights, and agree with the fitted values. R's do not.": (
            is_direct_and_robust and np.ptp(fit.prior.weights)
        ),
    }
    return [note for note, holds in notes.items() if holds]


@register(generics.predict, LoessFit)
def _predict(fit: LoessFit, newdata: Any = None, se: bool = False, se_fit: bool = False) -> Any:
    """As in R, a vector will do for the one predictor, and the surface is NaN outside the data."""
    first, *others = fit.recipe.spec.predictors.values()
    is_vector = isinstance(newdata, float | int | list | range | np.ndarray | pd.Series)
    if is_vector and isinstance(first, Name) and not others:
        newdata = {first.name: newdata if np.ndim(newdata) else [newdata]}
    rows = rows_to_predict(fit, newdata)
    rows.whole("predict() of a loess fit")
    means = rows.per_row(fit.at)
    if not (checks.flag("se", se) or checks.flag("se_fit", se_fit)):
        return means
    errors = rows.per_row(partial(fit.at, errors=True))
    df = float(ratio(fit.one_delta**2, fit.two_delta))
    return generics.Prediction(means, errors, df, fit.s)


@register(augment, LoessFit)
def _augment(fit: LoessFit, data: Any = None, newdata: Any = None, se_fit: bool = False) -> Any:
    return augmented_table(fit, data, newdata, se_fit, None, 0.95, Style({}, {}))


@register(generics.anova, LoessFit)
def _anova(fit: LoessFit, *others: Any) -> AnovaTable:
    """Cleveland and Grosse's approximate F tests, against the fit with the most parameters."""
    if not others:
        raise RlinregError("A surface has no terms to test in turn. Pass two or more fits.")
    check_comparable(fits := [fit, *others])
    enp, s, one, two, _ = np.array([each.statistics() for each in fits]).T
    largest, rss = enp.argmax(), s**2 * one
    gains, ones, twos = np.abs(np.diff([rss, one, two], prepend=np.nan))
    with np.errstate(all="ignore"):
        f, df = gains / ones / s[largest] ** 2, (one**2 / two)[largest]
        p = f_p_value(f, ones**2 / twos, df)
    table = {"ENP": enp.round(2), "RSS": rss, "F-value": f, "Pr(>F)": p}
    models = [f"Model {at}: {each.call}" for at, each in enumerate(fits, 1)]
    title = f"\nAnalysis of Variance:   denominator df {format_number(round(df, 2))}\n"
    labels = [f"[{at},]" for at in range(1, len(fits) + 1)]
    return AnovaTable.of(pd.DataFrame(table, labels), [*models, title])


@register(generics.summary, LoessFit)
class LoessSummary(Printout):
    """The fit's printout, with its settings."""

    def __init__(self, fit: LoessFit) -> None:
        self._fit = fit

    def _blocks(self) -> list[Block]:
        fit, options = self._fit, self._fit.call.options
        kind = "exact" if fit.n <= MOST_EXACT_ROWS else "approximate"
        iterations = f"\t    iterations = {options['iterations']}" * (
            options["family"] != "gaussian"
        )
        cell, none = (
            "\t  cell = 0.2" * (options["surface"] != "direct"),
            " FALSE" * len(fit.divisor),
        )
        settings = [
            f"Trace of smoother matrix: {format_number(round(fit.trace_hat, 2))}  ({kind})",
            "\nControl settings:",
            f"  span     :  {format_number(options['span'])} ",
            f"  degree   :  {options['degree']} ",
            f"  family   :  {options['family']}{iterations}",
            f"  surface  :  {options['surface']}{cell}",
            f"  normalize:  {str(options['normalize']).upper()}",
            f" parametric: {none}\ndrop.square: {none} ",
        ]
        return with_notes([*fit._blocks(), *settings], hooks.notes(fit))
